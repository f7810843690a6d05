"""What sets two groups of samples apart, where the groups were made from the expression: arms, or a selection."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.numbers import holds_groups
from pathtracer_core.inputs.clinical.patients import one_per_patient
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.provenance import Verdict, judge
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.stratified import TwoGroups, exact_p, rank_p, two_groups

#: What `Split.test` gives. `first` and `second` are the groups' shares of `level`, or their means of a number.
TEST_COLUMNS = ["n_first", "n_second", "level", "first", "second", "p", "note"]
TOO_FEW = "too few samples to compare"


@dataclass(frozen=True)
class Trait:
    """A phenotype column, ready to be tested many times."""

    #: A number for each sample: its value, or its place in `levels`.
    values: np.ndarray
    levels: tuple[str, ...]
    #: The samples that have a value, less a patient's repeats of it.
    counted: np.ndarray
    #: Why a test against groups made from the expression would not be valid; empty if it is.
    circular: str
    batches: pd.Series | None = None


@dataclass(frozen=True)
class Split:
    """Two masks of a run's samples. With `like`, only samples that are alike in that score are compared."""

    first: np.ndarray
    second: np.ndarray
    like: np.ndarray | None = None

    def among(self, keep: np.ndarray) -> "Split":
        return Split(self.first & keep, self.second & keep, self.like)

    @property
    def groups(self) -> TwoGroups:
        return two_groups(self.first, self.second, self.like)

    def test(self, trait: Trait) -> dict[str, Any]:
        """For groups, the level that differs most surely, with its p multiplied by the levels that were tried."""
        groups = two_groups(self.first & trait.counted, self.second & trait.counted, self.like, trait.batches)
        counts = {"n_first": int(groups.first.sum()), "n_second": int((~groups.first).sum())}
        if not len(groups.rows):
            return {**counts, "note": TOO_FEW}
        values, level = trait.values[groups.rows], "mean"
        if trait.levels:
            present, sizes = np.unique(values, return_counts=True)
            tried = present[[sizes.argmin()]] if len(present) == 2 else present
            p, _, code = min((exact_p(groups, values == c), -abs(groups.contrast @ (values == c)), c) for c in tried)
            p, level, values = min(p * len(tried), 1.0), trait.levels[code], values == code
        else:
            p = rank_p(groups, values)
        first, second = values @ groups.weights
        found = {"level": level, "first": first, "second": second, "p": np.nan if trait.circular else p}
        return {**counts, **found, "note": trait.circular}


def with_fdr(rows: dict[str, dict[str, Any]], index: str, names: list[str] = TEST_COLUMNS) -> pd.DataFrame:
    """Tests by name, surest first, with their FDR."""
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name=index), names).astype({"p": float})
    table.insert(names.index("p") + 1, "fdr", adjust(table["p"]))
    return table.sort_values("p", kind="stable")


def circularity(run: Run, against: Design) -> str:
    return _objection(judge(run, against))


def _objection(verdict: Verdict) -> str:
    return f"no valid p: {verdict.reason}" if verdict.circular else ""


@per_run
def trait_names(run: Run) -> list[str]:
    """The columns that can be compared. A follow-up time or its event means nothing without the other."""
    phenotype = run.phenotype
    survival = {name for endpoint in run.study_design.endpoints for name in (endpoint.time, endpoint.event)}
    usable = {*columns.grouping_columns(phenotype), *columns.numeric_columns(phenotype)} - survival
    return [name for name in phenotype if name in usable]


@per_run
def trait_of(run: Run, name: str, only: tuple[str, ...]) -> Trait:
    column = known_values(run.phenotype[name])
    if not columns.is_numeric(column) and column.nunique() > columns.MOST_LEVELS:
        raise InputError(f"The column '{name}' has {column.nunique():,} different values. Choose groups or a number.")
    levels = (
        ()
        if columns.is_numeric(column) and not holds_groups(column, run.study_design)
        else tuple(columns.levels(column))
    )
    values = pd.Categorical(columns.labels(column), levels).codes if levels else column.to_numpy(float)
    known = column.notna().to_numpy() & columns.matching(run.phenotype, only)
    counted = one_per_patient(run.phenotype, run.study_design, known, within=values)
    verdict = judge(run, column.where(known), matched=True)
    return Trait(values, levels, counted, _objection(verdict), verdict.batches)


def phenotype_differences(run: Run, split: Split, only: tuple[str, ...] = ()) -> pd.DataFrame:
    """A row for each phenotype column. The FDR is over these columns."""
    return with_fdr({name: split.test(trait_of(run, name, only)) for name in trait_names(run)}, "column")


def gene_differences(run: Run, split: Split, only: tuple[str, ...] = (), pathway: str | None = None) -> pd.DataFrame:
    """The pathway's genes, or all: the groups' means, and the first less the second, also in SDs; largest first.

    There is no p. The genes made the groups, so they would differ even in noise.
    """
    groups, expression = split.among(columns.matching(run.phenotype, only)).groups, run.cohort.expression
    if not len(groups.rows):
        raise InputError("There are too few samples to compare.")
    rows = run.rows(pathway) if pathway else slice(None)
    weights = np.zeros((len(run.samples), 2), np.float32)
    weights[groups.rows] = groups.weights
    first, second = (expression.to_numpy()[rows] @ weights).T
    table = pd.DataFrame({"first": first, "second": second, "difference": first - second}, expression.index[rows])
    table["in_sds"] = table["difference"] / _gene_sds(run)[rows]
    return table.rename_axis("gene").sort_values("in_sds", key=np.abs, ascending=False, kind="stable")


@per_run
def _gene_sds(run: Run) -> np.ndarray:
    values = run.cohort.expression.to_numpy()
    sds = np.concatenate([part.std(axis=1, ddof=1) for part in np.array_split(values, 1 + values.size // 200_000)])
    return np.where(sds > 0, sds, np.nan)
