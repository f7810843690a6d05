"""Each pathway's scores against the reference group."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from pathtracer_core.inputs.columns import condition, reference_groups
from pathtracer_core.methods.base import Study
from pathtracer_core.runs.provenance import judge
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.reference import auc, rank_sum_p, signed_rank_p

#: The share of a pathway's total shift that must go one way for it to be called up or down.
_MOSTLY = 2 / 3


def _gene_shifts(run: Run) -> np.ndarray:
    """Per gene, the other samples' mean less the references', in the method's scaled units."""
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    weights = (others / others.sum() - references / references.sum()).astype(np.float32)
    spread = run.scaling.spread
    return run.cohort.expression.to_numpy() @ weights / np.where(spread > 0, spread, np.inf)


def against_references(run: Run, study: Study, members: Mapping[str, np.ndarray], repeats: np.ndarray) -> pd.DataFrame:
    """AUC, p, FDR and direction. A method's own AUC and p, which allow for how it used the labels, come first.

    `repeats` masks the samples that add no evidence, as their patient has another in the same group.
    """
    references, others = reference_groups(run.phenotype, run.settings.reference or "")
    own, table = run.pathways, pd.DataFrame(index=run.pathways.index)
    verdict = judge(run, run.phenotype[condition(run.phenotype, run.settings.reference or "")[0]])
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
    shifts = _gene_shifts(run)
    table["share_up"] = [_share_up(shifts[members[name]]) for name in own.index]
    table["direction"] = directions(table["share_up"].to_numpy())
    return table


def directions(share_up: np.ndarray) -> np.ndarray:
    """Up, down or mixed, by the share of each pathway's total shift that is upward."""
    return np.select([share_up >= _MOSTLY, share_up <= 1 - _MOSTLY], ["up", "down"], "mixed").astype(object)


def _share_up(shifts: np.ndarray) -> float:
    """Weighted by size, so that genes that barely move do not vote."""
    total = np.abs(shifts).sum()
    return float(shifts[shifts > 0].sum() / total) if total else 0.5
