"""Every pathway's score between groups by a moderated linear model, and its genes against the other genes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import Progress
from pathtracer_core.downstream.groups.shuffles import SHUFFLES, shuffled_p
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.clinical.batches import no_p_remark
from pathtracer_core.modelling.groups import REST, GroupDesign, GroupSpec, build_group_design
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.contrast import gene_evidence
from pathtracer_core.runs.direction import directions
from pathtracer_core.runs.provenance import Verdict, judge
from pathtracer_core.runs.ranking import LEVEL, best_first, stands_out
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.themes import with_themes
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.linear.moderated import GroupFit, fit_groups
from pathtracer_core.stats.models.design import Design


@dataclass(frozen=True, eq=False)
class GroupComparison:
    """What `groups` returns."""

    #: A row for each contrast and pathway, indexed by pathway; within a contrast, best first.
    contrasts: pd.DataFrame
    #: A row for each pathway, smallest p first: the test of any difference, and each group's mean score.
    pathways: pd.DataFrame
    #: The name of the test behind each contrast's `p`, by its group; empty where there is no valid one.
    tests: dict[str, str]
    #: Why the linear model's p was not valid, and what replaced it; empty if it was.
    caution: str
    design: GroupDesign

    def __repr__(self) -> str:
        return f"<{len(self.pathways):,} pathways between the groups {', '.join(self.design.levels)}>"

    @property
    def findings(self) -> tuple[Finding, ...]:
        """Which samples were left out of the model, and the caution."""
        return self.design.findings + (remark(self.caution),) * bool(self.caution)

    def contrast(self, group: str) -> pd.DataFrame:
        return self.contrasts[self.contrasts["group"] == group]


@dataclass(frozen=True)
class _Tests:
    #: Pathways by contrasts, with each contrast's test by name; and per pathway, for any difference.
    p: np.ndarray
    names: list[str]
    overall: np.ndarray
    caution: str = ""


@per_run
def group_design(run: Run, spec: GroupSpec) -> GroupDesign:
    return build_group_design(run.phenotype, spec, run.study_design)


@per_run
def needs_shuffles(run: Run, spec: GroupSpec) -> bool:
    """Whether the comparison has to score pathways again, which takes seconds."""
    design = group_design(run, spec)
    return any(
        verdict.circular in ("references", "outcome") and _own_p(design, verdict) is None
        for verdict in _verdicts(run, design)
    )


def compare_groups(
    run: Run, spec: GroupSpec, *, workers: int | None = None, progress: Progress | None = None
) -> GroupComparison:
    design = group_design(run, spec)
    verdicts = _verdicts(run, design)
    scores = verdicts[0].scores.to_numpy()
    fit, genes = fit_groups(scores, design.model), fit_groups(run.cohort.expression.to_numpy(), design.model)
    tests, weights = _tests(run, design, fit, verdicts, workers, progress), design.contrasts
    competition, share_up = gene_evidence(run, genes, weights, verdicts[0])
    p_specific = competition.p
    if design.confounded:
        lost = np.isin(design.compared, design.confounded)
        tests, p_specific = _withheld(tests, lost, design.confounding), np.where(lost, np.nan, p_specific)
    cells = {
        "effect": fit.effects(weights),
        "t": fit.t(weights),
        "p": tests.p,
        "direction": directions(share_up),
        "p_specific": p_specific,
    }
    contrasts = [
        _contrast(run, design, group, {name: values[:, at] for name, values in cells.items()}, tests.overall)
        for at, group in enumerate(design.compared)
    ]
    means = {f"mean_{level}": scores[:, design.labels == level].mean(axis=1, dtype=float) for level in design.levels}
    overall = pd.DataFrame({"f": fit.f, "p": tests.overall, "fdr": adjust(tests.overall), **means}, run.pathways.index)
    return GroupComparison(
        pd.concat(contrasts),
        overall.sort_values(["p", "f"], ascending=[True, False]),
        dict(zip(design.compared, tests.names, strict=True)),
        tests.caution,
        design,
    )


def _contrast(
    run: Run, design: GroupDesign, group: str, cells: dict[str, np.ndarray], overall: np.ndarray
) -> pd.DataFrame:
    table = pd.DataFrame({"group": group, "against": design.against or REST, **cells}, run.pathways.index)
    table.insert(table.columns.get_loc("p") + 1, "fdr", adjust(table["p"]))
    table["fdr_specific"] = adjust(table["p_specific"])
    # Each contrast is another chance of a false finding, so the groups must also differ as a whole.
    table["stands_out"] = stands_out(table["fdr"], table["fdr_specific"]) & (adjust(overall) < LEVEL)
    return with_themes(run, best_first(run, table, table["t"]))


def _verdicts(run: Run, design: GroupDesign) -> list[Verdict]:
    """For each contrast. Two tumour subtypes can be compared as they are, even if a third group is the references."""
    model, name, verdicts = design.model, str(design.labels.name), []
    shared: dict[str, Any] = {
        "covariate_names": tuple(name for term in design.covariates for name in term.coefficient_names),
        "terms": tuple((term.name, term.levels) for term in design.covariates),
        "batches": design.batches,
        "confounded": design.confounding if len(design.confounded) == len(design.compared) else "",
    }
    for weights in design.contrasts[:, model.groups]:
        used = weights != 0
        response, covariates = (weights[used] > 0).astype(float), model.covariates[used]
        verdicts.append(
            judge(run, Design("binary", (name,), model.rows[used], response, np.empty(0), covariates, **shared))
        )
    if design.against is None:  # A group that made the scores is part of every other group's rest.
        return [max(verdicts, key=lambda verdict: (bool(verdict.circular), verdict.own_p is not None))] * len(verdicts)
    return verdicts


def _withheld(tests: _Tests, lost: np.ndarray, reason: str) -> _Tests:
    """Without the contrasts that batches could pass for. The test of any difference is Bonferroni's over the rest."""
    p = np.where(lost, np.nan, tests.p)
    overall = np.minimum(np.fmin.reduce(p, axis=1) * np.count_nonzero(~lost), 1)
    names = ["" if gone else name for gone, name in zip(lost, tests.names, strict=True)]
    return _Tests(
        p, names, overall, ". ".join(filter(None, ["" if lost.all() else tests.caution, no_p_remark(reason)]))
    )


def _own_p(design: GroupDesign, verdict: Verdict) -> np.ndarray | None:
    return None if verdict.own_p is None or len(design.levels) > 2 or design.paired else verdict.own_p.to_numpy()


def _tests(
    run: Run,
    design: GroupDesign,
    fit: GroupFit,
    verdicts: list[Verdict],
    workers: int | None,
    progress: Progress | None,
) -> _Tests:
    p, count = fit.t_p(design.contrasts), len(verdicts)
    moderated = "paired moderated t-test" if design.paired else "moderated t-test"
    guard = next((verdict for verdict in verdicts if verdict.circular), None)
    if guard is None:
        return _Tests(p, [moderated] * count, fit.f_p)
    why = f"A linear model's p for '{design.labels.name}' would be too small, as {guard.reason}"
    if guard.circular in ("derived", "batch"):
        return _Tests(p * np.nan, [""] * count, fit.f * np.nan, f"{why}, so none is given")
    if (own := _own_p(design, guard)) is not None:
        return _Tests(np.column_stack([own] * count), [guard.own_test] * count, own, f"{why}; p is {guard.own_test}")
    within = " within patients" if design.paired else " within strata of the covariates" if design.covariates else ""
    name = f"{SHUFFLES} shuffles{within}, each scored afresh, with a fitted tail"
    shuffled, overall = shuffled_p(run, design, fit, workers=workers, progress=progress)
    circular = [bool(verdict.circular) for verdict in verdicts]
    names = [name if each else moderated for each in circular]
    return _Tests(np.where(circular, shuffled, p), names, overall, f"{why}; p comes from {name}")
