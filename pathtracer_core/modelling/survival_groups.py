"""All the numbers of one Kaplan-Meier figure.

Groups and scores have one value per sample of the phenotype table, in its order. The design picks the
patients; those with no group or score are left out.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathtracer_core.errors import InputError
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.batches import confounding
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.modelling.batches import outcome_term
from pathtracer_core.stats.distributions import Significance
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import restrict
from pathtracer_core.stats.models.terms import Term
from pathtracer_core.stats.strata import batch_codes
from pathtracer_core.stats.survival.cox import require_events, term_ratios
from pathtracer_core.stats.survival.kaplan_meier import Curve, kaplan_meier, log_rank
from pathtracer_core.stats.survival.splits import split_score

_RATIO_COLUMNS = ["hazard_ratio", "ci_low", "ci_high", "p", "note"]


@dataclass(frozen=True)
class SurvivalComparison:
    #: By group, in the order to draw them.
    curves: Mapping[str, Curve]
    #: By group: n, events, median, median_low, median_high (NaN if not reached); then hazard_ratio, ci_low, ci_high,
    #: p and note against the reference group, adjusted for batches alone.
    table: pd.DataFrame
    reference: str
    test: Significance
    #: One row per patient: row (the position in the phenotype table), time, event and group.
    patients: pd.DataFrame
    #: Where a score was cut.
    cuts: tuple[float, ...] = ()

    def at_risk(self, times: ArrayLike) -> pd.DataFrame:
        """Groups by times."""
        counts = {group: curve.at_risk_at(times) for group, curve in self.curves.items()}
        return pd.DataFrame(counts, np.asarray(times)).T


def survival_by_group(design: Design, groups: pd.Series, *, reference: str | None = None) -> SurvivalComparison:
    """Curves by a phenotype column or by cluster."""
    groups = known_values(groups)
    design = _with_values(design, groups)
    groups = groups.iloc[design.rows]
    levels = columns.levels(groups)
    if len(levels) > columns.MOST_LEVELS:
        raise InputError(
            f"The column '{groups.name}' has {len(levels):,} different values, too many for a curve each. "
            f"Choose a column with at most {columns.MOST_LEVELS} groups."
        )
    reference = levels[0] if reference is None else columns.level(groups, reference)
    return _compare(design, pd.Categorical(columns.labels(groups), levels), reference)


def survival_by_score(design: Design, score: ArrayLike, split: str = "median", *, seed: int = 0) -> SurvivalComparison:
    """Curves by a score, cut in one of the ways of `splits.SPLITS`. Hazard ratios are against the lowest group."""
    values = known_values(pd.Series(np.asarray(score, float)))
    design = _with_values(design, values)
    cut = split_score(values.to_numpy()[design.rows], design, split, seed=seed)
    result = replace(_compare(design, cut.groups, cut.groups.categories[0]), cuts=cut.cuts)
    if cut.corrected is None:
        return result
    table = result.table.assign(p=np.nan, ci_low=np.nan, ci_high=np.nan)  # A Wald p or interval ignores the search.
    table.loc["high", "note"] = table.loc["high", "note"] or "overstated, as the cut was chosen to make it large"
    return replace(result, table=table, test=cut.corrected)


def within_levels(design: Design, factor: pd.Series) -> dict[str, Design]:
    """The design for each level of a second factor, such as sex, to draw a figure for each."""
    values = known_values(factor).iloc[design.rows]
    return {level: restrict(design, (columns.labels(values) == level).to_numpy()) for level in columns.levels(values)}


def _with_values(design: Design, values: pd.Series) -> Design:
    design = restrict(design, values.notna().to_numpy()[design.rows])
    require_events(design)
    return design


def _compare(design: Design, groups: pd.Categorical, reference: str) -> SurvivalComparison:
    time, event = design.time, design.response
    strata = None if design.batches is None else batch_codes(design.batches, design.rows)
    curves = {level: kaplan_meier(time[groups == level], event[groups == level]) for level in groups.categories}
    table = pd.DataFrame(
        [(curve.at_risk[0], curve.events.sum(), *curve.median) for curve in curves.values()],
        pd.Index(list(curves), name="group"),
        ["n", "events", "median", "median_low", "median_high"],
    )
    ratios = _hazard_ratios(design, groups, reference)
    if reason := confounding(design.batches, design.rows, groups.codes, "the groups"):
        ratios = ratios.assign(p=np.nan, note=f"no valid p: {reason}")
    return SurvivalComparison(
        curves=curves,
        table=table.join(ratios),
        reference=reference,
        test=log_rank(time, event, groups.codes, strata),
        patients=pd.DataFrame({"row": design.rows, "time": time, "event": event.astype(int), "group": groups}),
    )


def _hazard_ratios(design: Design, groups: pd.Categorical, reference: str) -> pd.DataFrame:
    others = [level for level in groups.categories if level != reference]
    if not others:
        return pd.DataFrame([(1.0, np.nan, np.nan, np.nan, "")], [reference], _RATIO_COLUMNS)
    term = Term("group", np.column_stack([groups == level for level in others]).astype(float), (reference, *others))
    batches = [] if design.batches is None else [outcome_term(design.batches, design, term.values)]
    table = term_ratios(design, [term, *(each for each in batches if each.values.size)])
    return table[: len(term.levels)].set_index("level")[_RATIO_COLUMNS]
