"""What two runs share: two omics layers of the same patients, or two methods on one cohort."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from weakref import ReferenceType, ref

import numpy as np
import pandas as pd

from pathtracer_core.downstream.drivers import gene_drivers
from pathtracer_core.errors import InputError, examples
from pathtracer_core.inputs.clinical.barcodes import is_normal
from pathtracer_core.inputs.clinical.batches import batches_of
from pathtracer_core.inputs.clinical.patients import one_per_patient
from pathtracer_core.inputs.columns import reference_groups
from pathtracer_core.inputs.samples import pair_samples
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.cohorts.alignment import FEWEST_TO_ALIGN, align
from pathtracer_core.runs.projection import place
from pathtracer_core.runs.run import Run, member_rows
from pathtracer_core.stats.comparison import correlate_tables

#: The pathway table's columns, by test and measure.
TEST_COLUMNS = {"outcome": {"p": "p", "fdr": "fdr"}, "reference": {"p": "p_reference", "fdr": "fdr_reference"}}
#: Where a pathway is significant, indexed by first + 2 * second.
CALLS = ("neither", "first", "second", "both")

#: Significant in both, but with effects of opposite sign.
OPPOSITE = "opposite"
#: Two scores that correlate less than this share under half of their variance, and are not one score.
SAME_SCORE = 0.7

#: Two points always lie on a line.
_FEWEST_SAMPLES = 3


def tested_against(run: Run, test: str) -> str | None:
    """The run's outcome or its reference group, as text; None if it has no such test."""
    return run.settings.reference if test == "reference" else run.settings.survival or run.settings.outcome


def shared_samples(first: pd.Index, second: pd.Index) -> pd.Series:
    """The second's name for each sample of the first that it has, one to one, matched as in a phenotype table."""
    # Of a patient's several barcodes, the lowest is the primary tumour's.
    pairing = pair_samples(sorted(first), second, agree=lambda barcodes: True)
    alike = {ours: theirs for ours, theirs in pairing.by_barcode.items() if is_normal(ours) == is_normal(theirs)}
    matches = pd.Series(pairing.exact | pairing.respelled | alike, dtype=object).drop_duplicates()
    return matches[first[first.isin(matches.index)]]


@dataclass(frozen=True, eq=False)
class Overlap:
    """Two runs side by side. Samples go by the first run's names, and paired columns end in _first and _second."""

    first: Run
    second: Run
    #: One of `stats.comparison.CORRELATIONS`.
    correlation: str = "pearson"

    @property
    def samples(self) -> pd.Series:
        return _matched(self.first, ref(self.second))[0]

    @property
    def patients(self) -> pd.Series:
        """Of those samples, one for each patient of either run: the ones that are drawn and correlated."""
        return _matched(self.first, ref(self.second))[1]

    @cached_property
    def batches(self) -> pd.Series | None:
        """A number for each sample, shared by those that are in one batch in each run that has batches."""
        ours, theirs = (batches_of(run.phenotype, run.study_design) for run in (self.first, self.second))
        found = [
            each[names].to_numpy()
            for each, names in ((ours, self.patients.index), (theirs, self.patients))
            if each is not None
        ]
        return self.patients.groupby(found).ngroup() if found else None

    @cached_property
    def pathways(self) -> pd.Index:
        shared = self.first.pathways.index.intersection(self.second.pathways.index, sort=False)
        if shared.empty:
            ours, theirs = (examples(run.pathways.index[:2]) for run in (self.first, self.second))
            raise InputError(
                f"These runs have no pathway in common: the first has {ours}, the second {theirs}. "
                "Make both runs with the same gene sets."
            )
        return shared

    def require_samples(self) -> None:
        if (count := len(self.samples)) < _FEWEST_SAMPLES:
            ours, theirs = (examples(run.samples[:2]) for run in (self.first, self.second))
            raise InputError(
                f"These runs have {count or 'no'} sample{'' if count == 1 else 's'} in common, and this needs "
                f"{_FEWEST_SAMPLES}. The first has {ours}, the second {theirs}. If they are the same patients, "
                "name them alike in both matrices."
            )

    def significance(self, test: str, measure: str, threshold: float) -> pd.DataFrame:
        """Each run's own p or FDR and effect, and where it is under the threshold. Strongest in both first.

        An effect is the outcome's coefficient per SD, or the way that the genes go from the references.
        """
        column = TEST_COLUMNS[test][measure]
        runs = {"first": self.first, "second": self.second}
        if lacking := [side for side, run in runs.items() if not tested_against(run, test)]:
            which = "Neither run has" if len(lacking) == 2 else f"The {lacking[0]} run lacks"
            remedy = {
                "outcome": "a test against an outcome. Make a new run with survival or another outcome.",
                "reference": "a test against a reference group. Choose a group on the run's Details page.",
            }
            raise InputError(f"{which} {remedy[test]}")
        values = np.array([run.pathways[column].loc[self.pathways] for run in runs.values()], float)
        table = pd.DataFrame(values.T, self.pathways, [f"{measure}_{side}" for side in runs])
        table["significant_in"] = np.array(CALLS, object)[np.array([1, 2]) @ (values < threshold)]
        effects = [run.pathways["coef" if test == "outcome" else "direction"][self.pathways] for run in runs.values()]
        signs = [np.sign(each) if test == "outcome" else each.map({"up": 1, "down": -1}) for each in effects]
        # The sign of an effect on survival says nothing of that on another outcome.
        comparable = test != "outcome" or bool(self.first.settings.survival) == bool(self.second.settings.survival)
        opposite = (table["significant_in"] == "both") & (signs[0] * signs[1] < 0) & comparable
        table.loc[opposite, "significant_in"] = OPPOSITE
        table["effect_first"], table["effect_second"] = effects
        return table.iloc[np.lexsort((values.min(axis=0), values.max(axis=0), table["significant_in"] != "both"))]

    def likeness(self) -> pd.Series:
        """Per pathway, the r of the two scores in the same samples. Each run learns its own, so they may differ.

        With few samples in common, the first run's scores are carried to the second's samples, if those can be aligned.
        """
        if len(self.patients) < FEWEST_TO_ALIGN:
            with suppress(InputError):
                placed = place(self.first, align(self.first, self.second.cohort), self.second.phenotype)
                ours, theirs = (each.layers["scores"].loc[self.pathways] for each in (placed, self.second))
                return correlate_tables(ours, theirs, self.correlation)["r"]
        return self.agreement()["r"]

    @property
    def share_references(self) -> bool:
        return (
            self.first.settings.reference is not None
            and self.first.settings.reference == self.second.settings.reference
        )

    def separation(self) -> pd.DataFrame:
        """How well each run's score tells the references from the others; where the runs differ most first."""
        if not self.share_references:
            raise InputError("This needs two runs with the same reference group. Choose it on their Details pages.")
        table = pd.DataFrame(
            {"separation_first": _separation(self.first), "separation_second": _separation(self.second)}
        ).loc[self.pathways]
        table["difference"] = table["separation_first"] - table["separation_second"]
        return table.join(self.first.pathways["direction"]).sort_values(
            "difference", key=np.abs, ascending=False, kind="stable"
        )

    def agreement(self) -> pd.DataFrame:
        """Per pathway, the correlation of the two runs' scores: n, r, p and fdr."""
        return self._agreement.copy()

    @cached_property
    def _agreement(self) -> pd.DataFrame:
        return correlate_tables(*self._scores(self.pathways), self.correlation, self.batches)

    def scores(self, pathway: str) -> pd.DataFrame:
        """Each shared sample's two scores."""
        self.require_samples()
        return _side_by_side(*(scores.loc[pathway] for scores in self._scores([pathway])))

    def _scores(self, pathways: pd.Index | list[str]) -> tuple[pd.DataFrame, pd.DataFrame]:
        # Scores that were both fitted to one outcome would agree for that reason alone.
        return self._aligned(*(run.layers[run.testable_layer].loc[pathways] for run in (self.first, self.second)))

    def selected_in_both(self, pathway: str) -> pd.Index:
        ours, theirs = (run.cohort.expression.index[_selected(run, [pathway])[0]] for run in (self.first, self.second))
        return ours.intersection(theirs)

    def count_selected_in_both(self) -> list[int]:
        """For each of `pathways`."""
        in_first = self.first.cohort.expression.index.get_indexer(self.second.cohort.expression.index)
        pairs = zip(_selected(self.first, self.pathways), _selected(self.second, self.pathways), strict=True)
        return [len(set(ours.tolist()).intersection(in_first[theirs].tolist())) for ours, theirs in pairs]

    def genes(self, pathway: str) -> pd.DataFrame:
        """The genes selected in both runs, those that agree best across the runs first."""
        genes = self.selected_in_both(pathway)
        ours, theirs = (
            gene_drivers(run, pathway).reindex(columns=["loading", "correlation"]) for run in (self.first, self.second)
        )
        table = ours.loc[genes].join(theirs, lsuffix="_first", rsuffix="_second").rename_axis("gene")
        across = correlate_tables(*self._measured(genes), self.correlation, self.batches)[["n", "r", "p"]]
        return table.join(across.rename_axis("gene")).sort_values("r", ascending=False, kind="stable")

    def gene_values(self, gene: str) -> pd.DataFrame:
        """The gene in each shared sample where both runs measured it."""
        self.require_samples()
        return _side_by_side(*(values.loc[gene] for values in self._measured(pd.Index([gene])))).dropna()

    def same_values(self, genes: pd.Index) -> bool:
        """Whether both runs hold the same measurements of these genes, as two methods on one matrix do."""
        ours, theirs = self._measured(genes)
        return ours.size > 0 and np.allclose(ours, theirs, equal_nan=True)

    def _measured(self, genes: pd.Index) -> tuple[pd.DataFrame, pd.DataFrame]:
        return self._aligned(_without_imputed(self.first, genes), _without_imputed(self.second, genes))

    def _aligned(self, ours: pd.DataFrame, theirs: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
        names = self.patients.index
        return ours[names], theirs[self.patients.to_numpy()].set_axis(names, axis=1)


@per_run
def _matched(first: Run, second: ReferenceType[Run]) -> tuple[pd.Series, pd.Series]:
    """The samples and the patients in both. The second run is held weakly, so that the cache keeps neither alive."""
    other = second()
    assert other is not None
    samples = shared_samples(first.samples, other.samples)
    shared = samples[_counted(first, samples.index)]
    return samples, shared[_counted(other, pd.Index(shared))]


def _counted(run: Run, names: pd.Index) -> np.ndarray:
    return one_per_patient(run.phenotype, run.study_design, run.samples.isin(names))[run.samples.get_indexer(names)]


def _separation(run: Run) -> pd.Series:
    """The AUC on a scale from 0, which shuffled labels give, to 1. A signed score may be high or low."""
    auc = run.pathways["auc"]
    if run.method.needs_reference:
        chance = run.pathways["auc_chance"]
    else:
        m, n = (group.sum() for group in reference_groups(run.phenotype, run.settings.reference or ""))
        # The mean size of a normal deviate with the SD that the AUC has by chance.
        auc, chance = np.maximum(auc, 1 - auc), 0.5 + np.sqrt((m + n + 1) / (6 * np.pi * m * n))
    return ((auc - chance) / (1 - chance)).clip(lower=0)


def _selected(run: Run, pathways: Iterable[str]) -> list[np.ndarray]:
    """For each, the rows of the genes behind the main score: all of them, for a method that makes no selection."""
    return [
        rows[run.models[name]["loadings"][:, 0] != 0] if run.method.selects_genes else rows
        for name, rows in member_rows(run.cohort, run.scaling, pathways).items()
    ]


def _without_imputed(run: Run, genes: pd.Index) -> pd.DataFrame:
    """An imputed value says nothing of whether one layer follows the other, so it is missing here."""
    expression, imputed = run.cohort.expression, run.cohort.imputed
    rows, width = expression.index.get_indexer(genes), expression.shape[1]
    values = expression.to_numpy()[rows]
    for row, (start, stop) in zip(values, np.searchsorted(imputed, (rows[:, None] + [0, 1]) * width), strict=True):
        row[imputed[start:stop] % width] = np.nan
    return pd.DataFrame(values, genes, expression.columns)


def _side_by_side(first: pd.Series, second: pd.Series) -> pd.DataFrame:
    return pd.DataFrame({"first": first, "second": second}).rename_axis("sample")
