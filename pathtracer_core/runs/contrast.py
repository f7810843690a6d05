"""Each pathway's scores against the reference group."""

import numpy as np
import pandas as pd

from pathtracer_core.inputs.columns import condition, reference_groups
from pathtracer_core.inputs.patients import repeats_within_groups
from pathtracer_core.methods.base import Study
from pathtracer_core.runs.direction import all_members, named_directions, shares_up
from pathtracer_core.runs.provenance import Verdict, judge
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.linear.competitive import camera
from pathtracer_core.stats.linear.moderated import GroupFit, GroupModel, fit_groups
from pathtracer_core.stats.reference import auc, rank_sum_p, signed_rank_p


def against_references(run: Run, study: Study, repeats: np.ndarray) -> pd.DataFrame:
    """Tests of scores and genes. A method's own AUC and p, which allow for how it used the labels, come first.

    `repeats` masks the samples that add no evidence, as their patient has another in the same group.
    """
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    own, table = run.pathways, pd.DataFrame(index=run.pathways.index)
    verdict = _verdict(run)
    scores = verdict.scores.to_numpy()
    if run.method.needs_reference:
        table[["auc", "auc_chance", "p_reference"]] = own[["auc", "auc_chance", "p_reference"]]
        paired = None if study.pairs is None else own["p_paired"]
    elif verdict.circular:
        table["auc"] = auc(scores, references, others)
        table["p_reference"], paired = np.nan if verdict.own_p is None else verdict.own_p, None
    else:
        table["auc"] = auc(scores, references, others)
        table["p_reference"] = rank_sum_p(scores, references & ~repeats, others & ~repeats)
        paired = None if study.pairs is None else signed_rank_p(scores, study.pairs)
    table["fdr_reference"] = adjust(table["p_reference"].to_numpy())
    if paired is not None:
        table["p_paired"], table["fdr_paired"] = paired, adjust(np.asarray(paired))
    table = table.join(gene_tests(run))
    return table.assign(direction=named_directions(run, table["share_up"].to_numpy(), table["auc"].to_numpy() - 0.5))


def gene_tests(run: Run) -> pd.DataFrame:
    """Whether each pathway's genes move more from the references than the other genes do, and which way."""
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    counted = ~repeats_within_groups(run.phenotype, run.settings)
    genes = fit_groups(run.cohort.expression.to_numpy(), GroupModel.of_two(references & counted, others & counted))
    p, share_up = (column[:, 0] for column in gene_evidence(run, genes, np.array([[-1.0, 1.0]]), _verdict(run)))
    return pd.DataFrame({"p_specific": p, "fdr_specific": adjust(p), "share_up": share_up}, run.pathways.index)


def gene_evidence(run: Run, genes: GroupFit, contrasts: np.ndarray, verdict: Verdict) -> tuple[np.ndarray, np.ndarray]:
    """Pathways by contrasts: the competitive test's p, and the upward share of the genes' shift."""
    members, spread = all_members(run), run.scaling.spread
    shares = shares_up(members, genes.effects(contrasts) / np.where(spread > 0, spread, np.inf)[:, None])
    # Groups that were made from the genes are no more fit to test the genes than to test the scores.
    return np.where(verdict.circular == "derived", np.nan, camera(genes, contrasts, members)), shares


def _verdict(run: Run) -> Verdict:
    return judge(run, run.phenotype[condition(run.phenotype, run.settings.reference or "")[0]])
