"""Survival views of a run. They withhold the tests that supervised scores would make too small."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathtracer_core.downstream.groups.directions import group_directions
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.columns import levels
from pathtracer_core.modelling.survival_groups import (
    SurvivalComparison,
    survival_by_group,
    survival_by_score,
    within_levels,
)
from pathtracer_core.runs.provenance import Verdict, judge
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import Settings
from pathtracer_core.stats.distributions import Significance
from pathtracer_core.stats.models.association import SET_ASIDE, associate, extreme_sample
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import restrict
from pathtracer_core.stats.models.terms import without_batches
from pathtracer_core.stats.strata import batch_codes
from pathtracer_core.stats.survival.cox import CoxModel, cox_model
from pathtracer_core.stats.survival.kaplan_meier import log_rank

_NO_TEST = Significance("", np.nan, 0, np.nan)


@dataclass(frozen=True)
class SurvivalView:
    """One Kaplan-Meier comparison, or one within each level of a second factor."""

    design: Design
    #: By level, or under '' without a factor. A level that allows no comparison holds the reason.
    parts: Mapping[str, SurvivalComparison | str]
    factor: str | None = None
    #: The test over all levels, where there is a valid one.
    stratified: Significance | None = None
    #: Whether the groups come from scores that were trained on this outcome, or chosen by it.
    trained: bool = False

    def __repr__(self) -> str:
        return repr(self.table)

    def _repr_html_(self) -> str:
        return self.table.to_html(float_format="{:.3g}".format, na_rep="", border=0, index=False)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each curve, with the name and p of the test between the curves."""
        return self.stacked(lambda part: part.table.assign(test=part.test.name, p_test=part.test.p).reset_index())

    @property
    def comparisons(self) -> dict[str, SurvivalComparison]:
        return {level: part for level, part in self.parts.items() if not isinstance(part, str)}

    def stacked(self, table_of: Callable[[SurvivalComparison], pd.DataFrame]) -> pd.DataFrame:
        """A table of each comparison, one under the other; led by the column `within` if there is a factor."""
        tables = {level: table_of(part) for level, part in self.comparisons.items()}
        stack = pd.concat(tables, names=["within"]).reset_index(level="within", drop=self.factor is None)
        return stack.reset_index(drop=True)


def by_groups(
    design: Design, groups: pd.Series, within: pd.Series | None = None, reference: str | None = None
) -> SurvivalView:
    """Where no patient is in the `reference` group, hazard ratios are against the first group."""

    def compare(part: Design) -> SurvivalComparison:
        present = reference in levels(known_values(groups).iloc[part.rows])
        return survival_by_group(part, groups, reference=reference if present else None)

    return _with_stratified_test(_view(design, within, compare))


def by_values(design: Design, values: pd.Series, split: str, within: pd.Series | None = None) -> SurvivalView:
    """A score or a gene, cut afresh in each level."""
    view = _view(design, within, lambda part: survival_by_score(part, values, split))
    return view if split == "best" else _with_stratified_test(view)


def by_pathway(
    run: Run,
    design: Design,
    pathway: str,
    layer: str = "scores",
    split: str = "median",
    within: pd.Series | None = None,
) -> SurvivalView:
    verdict = judge(run, design, layer)
    view = by_values(design, _tested_score(verdict, pathway), split, within)
    return _withheld(view) if verdict.circular else view


def split_directions(run: Run, view: SurvivalView, pathway: str) -> dict[str, str]:
    """Which way the pathway's genes go in each curve's patients, by the curve's name."""
    directions: dict[str, str] = {}
    for level, part in view.comparisons.items():
        groups = part.patients.set_index("row")["group"].astype(str).reindex(range(len(run.samples)))
        found = group_directions(run, groups, [pathway]).loc[pathway]
        directions |= {f"{level}, {group}" if level else group: found[group] for group in part.curves if group in found}
    return directions


def by_clusters(
    run: Run,
    design: Design,
    clusters: pd.Series,
    within: pd.Series | None = None,
    reference: str | None = None,
    chosen_on: Collection[str] = (),
) -> SurvivalView:
    """Groups that were made from the run's scores. `chosen_on` is as for `judge`."""
    view = by_groups(design, clusters, within, reference)
    return _withheld(view) if judge(run, design, chosen_on=chosen_on).circular else view


def by_column(
    run: Run, design: Design, groups: pd.Series, within: pd.Series | None = None, reference: str | None = None
) -> SurvivalView:
    """A phenotype column. One that was saved from the run's scores has seen all that they have."""
    if groups.name in run.study_design.derived:
        return by_clusters(run, design, groups, within, reference)
    return by_groups(without_batches(design), groups, within, reference)


def pathways_cox(run: Run, design: Design, pathways: Sequence[str], layer: str = "scores") -> CoxModel:
    """The design's covariates with these pathways' scores."""
    if clash := set(pathways) & {name for name, _ in design.terms}:
        raise InputError(f"'{min(clash)}' names both a pathway and a covariate. Leave one of them out.")
    verdict = judge(run, design, layer)
    if not pathways:
        return cox_model(without_batches(design))
    scores = {name: _tested_score(verdict, name) for name in pathways}
    if not verdict.circular:
        return _cox_without_extreme(design, scores)
    model = cox_model(design, scores)
    covariates = [name for name, _ in design.terms]
    return replace(
        model,
        table=model.table.assign(p=model.table["p"].where(model.table["term"].isin(covariates))),
        terms=model.terms.assign(p=model.terms["p"].where(model.terms.index.isin(covariates))),
        likelihood_ratio=_NO_TEST,
        concordance=np.nan,
    )


def _cox_without_extreme(design: Design, scores: Mapping[str, pd.Series]) -> CoxModel:
    """Sets aside the patient that a screen would, so that a pathway's model agrees with its row there."""
    found = extreme_sample(np.array(list(scores.values()), float), design)
    if found is None:
        return cox_model(design, scores)
    pathway, sample = list(scores)[found[0]], found[1]
    model = cox_model(restrict(design, design.rows != sample), scores)
    row = (model.table["term"] == pathway).idxmax()
    notes = [model.table.at[row, "note"], f"{SET_ASIDE} '{scores[pathway].index[sample]}'"]
    model.table.at[row, "note"] = "; ".join(filter(None, notes))
    return model


def genes_cox(run: Run, design: Design, pathway: str) -> pd.DataFrame:
    """A model for each of the pathway's genes alone, per SD. The FDR is over these genes."""
    return associate(run.cohort.expression.iloc[run.rows(pathway)], design, Settings()).rename_axis("gene")


def _tested_score(verdict: Verdict, pathway: str) -> pd.Series:
    score = verdict.scores.loc[pathway]
    if score.nunique() < 2:
        raise InputError(
            f"Every sample has the same score for '{pathway}', as no gene was selected. Choose another pathway."
        )
    return score


def _view(design: Design, within: pd.Series | None, compare: Callable[[Design], SurvivalComparison]) -> SurvivalView:
    if within is None:
        return SurvivalView(design, {"": compare(design)})
    parts: dict[str, SurvivalComparison | str] = {}
    for level, part in within_levels(design, within).items():
        try:
            parts[level] = compare(part) if part.response.any() else f"No events among {len(part.rows):,} patients."
        except InputError as error:
            parts[level] = str(error)
    view = SurvivalView(design, parts, str(within.name))
    if not view.comparisons:
        reason = next(iter(parts.values()), "No patient has a value there.")
        raise InputError(f"No level of '{within.name}' allows a comparison. {reason}")
    return view


def _with_stratified_test(view: SurvivalView) -> SurvivalView:
    if view.factor is None:
        return view
    patients = view.stacked(lambda part: part.patients.astype({"group": str}))
    strata = patients.groupby(["within", batch_codes(view.design.batches, patients["row"].to_numpy())]).ngroup()
    return replace(
        view,
        stratified=log_rank(
            *(each.to_numpy() for each in (patients["time"], patients["event"], patients["group"], strata))
        ),
    )


def _withheld(view: SurvivalView) -> SurvivalView:
    """Even on cross-validated scores, log-rank and Wald tests against the training outcome are too liberal."""
    untested = {
        level: replace(part, table=part.table.assign(p=np.nan), test=_NO_TEST)
        for level, part in view.comparisons.items()
    }
    return replace(view, parts={**view.parts, **untested}, stratified=None, trained=not view.design.confounded)
