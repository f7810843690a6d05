"""The two arms of a curve: stretches on either side of a turn, whose samples have like PTS and yet lie apart."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.downstream.loops import differences
from pathtracer_core.downstream.loops.differences import Split
from pathtracer_core.downstream.loops.shapes import require_shapes
from pathtracer_core.downstream.screens import ModelSpec, design_of, endpoint_alone
from pathtracer_core.downstream.survival import SurvivalView, by_groups
from pathtracer_core.errors import InputError
from pathtracer_core.inputs import columns
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.distributions import Significance, critical_value, upper_tail
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.regression import fit_each, restrict
from pathtracer_core.stats.models.terms import batch_terms

#: In the order of PDS.
ARMS = ("first arm", "second arm")

_SURVIVAL_COLUMNS = ["n_first", "n_second", "events", "hazard_ratio", "ci_low", "ci_high", "p", "note"]


@dataclass(frozen=True)
class ArmComparison:
    """The two arms of one curve. Columns named `first` and `second` are the arms', at like PTS."""

    #: Each sample's arm; missing for one that lies on neither.
    arms: pd.Series
    #: By column: the level that differs most with its share in each arm, or the means of a number; p and fdr.
    phenotypes: pd.DataFrame
    #: By endpoint: the hazard ratio of the second arm to the first.
    survival: pd.DataFrame
    #: The pathway's genes. They made the arms, so their differences describe the arms and have no p.
    genes: pd.DataFrame


def compare_arms(run: Run, pathway: str, *, subset: Iterable[str] = ()) -> ArmComparison:
    """What differs between samples of like PTS on the two arms of a loop, a fold or a two-sided curve.

    `subset` keeps only some samples, as in ["tissue=tumour"].
    """
    run.rows(pathway)  # refuses an unknown name
    only, split = tuple(subset), arms_of(run, pathway)
    tests = {}
    for pair in (endpoint.name for endpoint in run.study_design.endpoints):
        try:
            design = design_of(run, ModelSpec(endpoint_alone(run, pair, only)))
            tests[pair] = _cox(split, design, differences.circularity(run, design))
        except InputError as error:  # one endpoint without events does not spoil the rest
            tests[pair] = {"note": str(error)}
    return ArmComparison(
        arms=arm_labels(run, split),
        phenotypes=differences.phenotype_differences(run, split, only),
        survival=differences.with_fdr(tests, "endpoint", _SURVIVAL_COLUMNS),
        genes=differences.gene_differences(run, split, only, pathway),
    )


def screen_arms(
    run: Run, column: str | None = None, *, survival: str | None = None, subset: Iterable[str] = ()
) -> pd.DataFrame:
    """Where does a curve hide a split by this phenotype column, or by `survival` ("TIME,EVENT")?

    One row for each loop, fold and two-sided curve, surest first, with the columns of `compare_arms`.
    """
    if (column is None) == (survival is None):
        raise InputError("Give either a phenotype column or survival='TIME,EVENT' to compare the arms by.")
    if survival is not None:
        return survival_screen(run, ModelSpec(endpoint_alone(run, survival, tuple(subset)))).copy()
    return column_screen(run, str(columns.column(run.phenotype, str(column)).name), tuple(subset)).copy()


@per_run
def column_screen(run: Run, column: str, only: tuple[str, ...]) -> pd.DataFrame:
    trait = differences.trait_of(run, column, only)
    return _screen(run, {name: arms_of(run, name).test(trait) for name in with_arms(run)}, differences.TEST_COLUMNS)


@per_run
def survival_screen(run: Run, spec: ModelSpec) -> pd.DataFrame:
    design = design_of(run, spec)
    circular = differences.circularity(run, design)
    return _screen(
        run, {name: _cox(arms_of(run, name), design, circular) for name in with_arms(run)}, _SURVIVAL_COLUMNS
    )


def screen_answer(table: pd.DataFrame, trait: str) -> str:
    """What a screen found, in a sentence."""
    hits, tested = int((table["fdr"] < LEVEL).sum()), int(table["p"].count())
    found = {0: "No curve hides", 1: "1 curve hides"}.get(hits, f"{hits:,} curves hide")
    return f"{found} a split by {trait}, of {tested:,} tested"


def _screen(run: Run, tests: dict[str, dict[str, Any]], names: list[str]) -> pd.DataFrame:
    table = differences.with_fdr(tests, "pathway", names)
    table.insert(0, "shape", run.pathways["shape"])
    return table


def arm_survival(run: Run, pathway: str, design: Design) -> tuple[SurvivalView, str]:
    """Kaplan-Meier curves of the patients who are compared, with the screen's hazard ratio and p; and why, if no p."""
    split = arms_of(run, pathway)
    test, rows = _cox(split, design, differences.circularity(run, design)), _patients(split, design).rows
    if not len(rows):
        raise InputError("No patients of like PTS lie on both arms.")
    view = by_groups(design, arm_labels(run, split).where(np.isin(np.arange(len(run.samples)), rows)))
    part = view.comparisons[""]
    table = part.table.copy()
    for name in ("hazard_ratio", "ci_low", "ci_high", "p"):
        table.loc[ARMS[1], name] = test.get(name, np.nan)
    adjusted = Significance("adjusted for PTS", np.nan, 1, test.get("p", np.nan))
    return replace(view, parts={"": replace(part, table=table, test=adjusted)}), test["note"]


def _patients(split: Split, design: Design) -> Design:
    """The design, for the patients who have someone of like PTS on the other arm."""
    modelled = np.zeros(len(split.first), bool)
    modelled[design.rows] = True
    return restrict(design, np.isin(design.rows, split.among(modelled).groups.rows))


def _cox(split: Split, design: Design, circular: str) -> dict[str, Any]:
    """The second arm against the first, beside PTS, its square and batch. Wald's test holds for a short arm too."""
    design = _patients(split, design)
    second, pts = split.second[design.rows], np.asarray(split.like, float)[design.rows]
    row = {"n_first": int((~second).sum()), "n_second": int(second.sum()), "events": int(design.response.sum())}
    if not row["events"]:
        return {**row, "note": differences.TOO_FEW}
    terms = [pts, (pts - pts.mean()) ** 2, *(term.values for term in batch_terms(design))]
    fit = fit_each(second[None], replace(design, covariates=np.column_stack(terms)))
    ratio, low, high = np.exp(fit.coef[0] + np.array([0, -1, 1]) * critical_value() * fit.se[0])
    p = np.nan if circular else float(upper_tail(fit.z[0] ** 2, 1))
    return {**row, "hazard_ratio": ratio, "ci_low": low, "ci_high": high, "p": p, "note": circular or fit.notes[0]}


def with_arms(run: Run) -> pd.Index:
    """The pathways whose curve is a loop, a fold or two-sided."""
    require_shapes(run)
    return run.pathways.index[run.pathways["shape"] != "open"]


def arm_labels(run: Run, split: Split) -> pd.Series:
    labels = pd.Series(np.where(split.first, *ARMS), run.samples, object, "arm")
    return labels.where(split.first | split.second)


@per_run
def arms_of(run: Run, pathway: str) -> Split:
    """Of the neighbouring stretches between turns, the two in which most samples find others of like PTS."""
    require_shapes(run)
    row = run.pathways.index.get_loc(pathway)
    pts, pds, lead = (run.layers[layer].to_numpy()[row] for layer in ("scores", "pds", "pts_lead"))
    if run.pathways.at[pathway, "shape"] == "open":
        raise InputError(f"The curve of '{pathway}' is open, so it has one arm. Choose a loop, fold or two-sided one.")
    stretch = np.searchsorted(_turns(pds, lead), pds)
    splits = [Split(stretch == one, stretch == other, pts) for one, other in pairwise(np.union1d(stretch, [0, 1]))]
    if len(splits) == 1:
        return splits[0]
    # The references lie on both sides of the reference point on any curve, so they have no say.
    others = ~np.asarray(run.references)
    return max(splits, key=lambda split: np.abs(split.among(others).groups.contrast).sum())


def _turns(pds: np.ndarray, lead_pts: np.ndarray) -> np.ndarray:
    """The PDS at which the lead curve's PTS turns: at the reference point, and round each side's deepest fall."""
    order = np.argsort(pds)
    nearest = lead_pts[order].argmin()
    turns = [order[nearest]]
    for outwards in (order[nearest:], order[nearest::-1]):
        distances = lead_pts[outwards]
        falls = np.maximum.accumulate(distances) - distances
        if falls.any():
            foot = falls.argmax()
            turns.append(outwards[distances[:foot].argmax()])
            if distances[-1] - distances[foot] > falls[foot] / 2:  # it sets out again
                turns.append(outwards[foot])
    return np.setdiff1d(pds[turns], pds.min())
