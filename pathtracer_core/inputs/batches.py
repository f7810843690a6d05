"""Which samples were processed together. Every test of expression compares samples only within these batches."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathtracer_core.errors import examples
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.patients import repeats_within_groups
from pathtracer_core.settings import Settings

#: Part of every finding that says a test was made within batches.
ALLOWS_FOR = "allows for the"

_NAME = re.compile(
    r"batch|\bplate(s|id|no)?\b|flow ?cell|\b(seq|sequencing|ms) run\b"
    r"|\b(scan|run|seq|sequencing|processing|extraction|hybridi[sz]ation) date\b"
)
_NOT_A_NAME = re.compile(r"\b(well|position|row|column|size|corrected|adjusted)\b")
_UNKNOWN = "unknown"


def batch_columns(phenotype: pd.DataFrame) -> list[str]:
    """Those that could hold batches. Plates and dates may be far more numerous than the groups of any other column."""
    return [str(name) for name, values in phenotype.items() if _could_be_batches(values)]


def _could_be_batches(values: pd.Series) -> bool:
    return 2 <= len(values.unique()) <= len(values) / 2


def _names_batches(title: str) -> bool:
    words = columns.words(title)
    return bool(_NAME.search(words)) and not _NOT_A_NAME.search(words)


def batch_names(phenotype: pd.DataFrame, settings: Settings) -> list[str]:
    """Any column that is corrected for; and the batch column, or else those named like one, the coarsest first."""
    named = {
        "correct_batch": settings.correct_batch,
        "batch": None if (settings.batch or "").casefold() == "none" else settings.batch,
    }
    names = [str(columns.column(phenotype, name, setting=key).name) for key, name in named.items() if name]
    if settings.batch is None:
        found = batch_columns(phenotype[[name for name in phenotype if _names_batches(name)]])
        names += sorted(found, key=lambda name: phenotype[name].nunique())
    return list(dict.fromkeys(names))


def batch_labels(values: pd.Series) -> pd.Series:
    """As text. Samples without a batch share one."""
    return columns.labels(values).where(values.notna(), _UNKNOWN)


def batches_of(
    phenotype: pd.DataFrame, settings: Settings, tested: Collection[object] = (), adjusted: Collection[object] = ()
) -> pd.Series | None:
    """Each sample's batch, under the names of its columns.

    None if there is none to allow for: a batch column is itself `tested`, or all are `adjusted` for already.
    """
    names = batch_names(phenotype, settings)
    if any(name in tested for name in names):
        return None
    batches = None
    for name in (name for name in names if name not in adjusted):
        labels = batch_labels(phenotype[name])
        if batches is None:
            batches = labels
        elif batches.nunique() < (both := batches + " / " + labels).nunique() <= len(both) / 2:
            batches = both.rename(f"{batches.name} / {name}")
    return batches


def batch_codes(batches: pd.Series | None, rows: np.ndarray) -> np.ndarray:
    """A number from 0 for the batch of each of these samples, given by position or as a mask. All 0 without batches."""
    if batches is None:
        return np.zeros(np.count_nonzero(rows) if rows.dtype == bool else len(rows), np.int64)
    return pd.factorize(batches.to_numpy()[rows], sort=True)[0]


def confounding(batches: pd.Series | None, rows: np.ndarray, values: ArrayLike, what: str) -> str:
    """Why these samples' values cannot be tested, if they differ only between batches. Otherwise empty."""
    tested = pd.Series(np.asarray(values))
    if batches is None or tested.nunique() < 2 or tested.groupby(batch_codes(batches, rows)).nunique().max() > 1:
        return ""
    return cannot_tell(batches, what)


def cannot_tell(batches: pd.Series, what: str) -> str:
    return f"{what} cannot be told from the batches in '{batches.name}'"


def reference_confounding(phenotype: pd.DataFrame, settings: Settings) -> str:
    if (
        batches := batches_of(phenotype, settings, [columns.condition(phenotype, settings.reference or "")[0]])
    ) is None:
        return ""
    references, others = columns.reference_groups(phenotype, settings.reference or "")
    counted = (references | others) & ~repeats_within_groups(phenotype, settings)
    return confounding(batches, counted, references[counted], "the reference group")


def reference_batches(phenotype: pd.DataFrame, settings: Settings) -> pd.Series | None:
    """The batches within which the references are compared with the others. None also if no batch has both."""
    name, _ = columns.condition(phenotype, settings.reference or "")
    return None if reference_confounding(phenotype, settings) else batches_of(phenotype, settings, [name])


def no_p_remark(reason: str) -> str:
    return f"No p is given, as {reason}. If that column marks no technical batch, set the batch column to none"


def allowance_remark(batches: pd.Series, rows: np.ndarray, what: str) -> str:
    present = columns.levels(batches.iloc[rows])
    return f"{what} {ALLOWS_FOR} {len(present):,} batches in '{batches.name}' ({examples(present, 3)})"
