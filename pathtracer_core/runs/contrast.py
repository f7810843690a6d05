"""Each pathway's scores against the reference group."""

import numpy as np
import pandas as pd

from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.clinical.batches import (
    allowance_remark,
    no_p_remark,
    reference_batches,
    reference_confounding,
)
from pathtracer_core.inputs.clinical.patients import matched_pairs, repeats_within_groups
from pathtracer_core.inputs.columns import condition, reference_groups
from pathtracer_core.methods.base import Study
from pathtracer_core.runs.direction import all_members, directions, shares_up
from pathtracer_core.runs.provenance import Verdict, judge
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.linear.competitive import Competition, compete
from pathtracer_core.stats.linear.moderated import GroupFit, GroupModel, fit_groups, normal_scores
from pathtracer_core.stats.reference import rank_sum_within, signed_rank_p
from pathtracer_core.stats.strata import batch_codes
from pathtracer_core.stats.stratified import two_groups


def against_references(run: Run, study: Study) -> pd.DataFrame:
    """Tests of scores and genes. A method's own AUC and p, which allow for how it used the labels, come first."""
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    own, table = run.pathways, pd.DataFrame(index=run.pathways.index)
    verdict = _verdict(run)
    scores = verdict.scores.to_numpy()
    if run.method.needs_reference:
        table[["auc", "auc_chance", "p_reference"]] = own[["auc", "auc_chance", "p_reference"]]
        paired = None if study.pairs is None else own["p_paired"]
    else:
        table["auc"], p = rank_sum_within(scores, two_groups(others, references, batches=study.batches))
        # A sample adds no evidence if its patient has another in the same group.
        if (repeats := repeats_within_groups(run.phenotype, run.study_design)).any():
            _, p = rank_sum_within(scores, two_groups(others & ~repeats, references & ~repeats, batches=study.batches))
        table["p_reference"] = p if not verdict.circular else np.nan if verdict.own_p is None else verdict.own_p
        paired = None if study.pairs is None or verdict.circular else signed_rank_p(scores, study.pairs)
    if verdict.circular == "batch":
        table["p_reference"], paired = np.nan, None
    table["fdr_reference"] = adjust(table["p_reference"].to_numpy())
    if paired is not None:
        table["p_paired"], table["fdr_paired"] = paired, adjust(np.asarray(paired))
    table = table.join(gene_tests(run))
    return table.assign(direction=directions(table["share_up"].to_numpy()))


def batch_findings(run: Run, study: Study) -> list[Finding]:
    """What batches did to the tests against the references."""
    remarks = []
    if reason := reference_confounding(run.phenotype, run.study_design):
        remarks.append(no_p_remark(reason))
    elif study.batches is not None:
        tested = np.flatnonzero(np.logical_or(*reference_groups(run.phenotype, run.settings.reference or "")))
        remarks.append(allowance_remark(study.batches, tested, "The comparison with the references"))
        pairs = matched_pairs(run.phenotype, run.study_design)
        if apart := np.not_equal(*batch_codes(study.batches, pairs.ravel()).reshape(-1, 2).T).sum():
            remarks.append(f"{apart:,} of {len(pairs):,} patients are not paired, as their samples are in two batches")
    return list(map(remark, remarks))


def gene_tests(run: Run) -> pd.DataFrame:
    """Whether each pathway's genes move more from the references than the other genes do, and which way."""
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    counted = ~repeats_within_groups(run.phenotype, run.study_design)
    compared = two_groups(
        others & counted, references & counted, batches=reference_batches(run.phenotype, run.study_design)
    )
    genes = fit_groups(run.cohort.expression.to_numpy(), GroupModel.of_two(compared))
    found, share_up = gene_evidence(run, genes, np.array([[-1.0, 1.0]]), _verdict(run))
    p = found.p[:, 0]
    columns = {"p_specific": p, "fdr_specific": adjust(p), "p_either_way": found.either_way[:, 0]}
    return pd.DataFrame({**columns, "share_up": share_up[:, 0]}, run.pathways.index)


def gene_evidence(run: Run, genes: GroupFit, contrasts: np.ndarray, verdict: Verdict) -> tuple[Competition, np.ndarray]:
    """Pathways by contrasts: the competitive test, and the upward share of the genes' shift."""
    members, spread = all_members(run), run.scaling.spread
    shares = shares_up(members, genes.effects(contrasts) / np.where(spread > 0, spread, np.inf)[:, None])
    # Groups that were made from the genes, or are batches, are no more fit to test the genes than to test the scores.
    if verdict.circular in ("derived", "batch"):
        return Competition(shares * np.nan, shares * np.nan), shares
    return compete(normal_scores(genes.t(contrasts), genes.df), members), shares


def _verdict(run: Run) -> Verdict:
    if reason := reference_confounding(run.phenotype, run.study_design):
        return Verdict(run.scores, "batch", reason)
    return judge(run, run.phenotype[condition(run.phenotype, run.settings.reference or "")[0]])
