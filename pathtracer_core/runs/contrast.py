"""Each pathway's scores against the reference group."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

from pathtracer_core.inputs.columns import condition, reference_groups
from pathtracer_core.methods.base import Study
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
    own, scores = run.pathways, run.layers[run.testable_layer].to_numpy()
    table = pd.DataFrame(index=own.index)

    def add(name: str, test: Callable[..., np.ndarray], *groups: np.ndarray | None) -> None:
        table[name] = own[name] if name in own else test(scores, *groups)

    add("auc", auc, study.references, study.others)
    if "auc_chance" in own:
        table["auc_chance"] = own["auc_chance"]
    trained_on_labels = _trained_on_labels(run, study)
    counted = (study.references & ~repeats, study.others & ~repeats)
    add("p_reference", (lambda *_: own["p"]) if trained_on_labels else rank_sum_p, *counted)
    table["fdr_reference"] = adjust(table["p_reference"].to_numpy())
    # The plain signed-rank test holds its level only for scores that never saw the labels.
    if "p_paired" in own or (study.pairs is not None and not (run.method.needs_reference or trained_on_labels)):
        add("p_paired", signed_rank_p, study.pairs)
        table["fdr_paired"] = adjust(table["p_paired"].to_numpy())
    shifts = _gene_shifts(run)
    table["share_up"] = [_share_up(shifts[members[name]]) for name in own.index]
    table["direction"] = directions(table["share_up"].to_numpy())
    return table


def directions(share_up: np.ndarray) -> np.ndarray:
    """Up, down or mixed, by the share of each pathway's total shift that is upward."""
    return np.select([share_up >= _MOSTLY, share_up <= 1 - _MOSTLY], ["up", "down"], "mixed").astype(object)


def _trained_on_labels(run: Run, study: Study) -> bool:
    name, _ = condition(run.phenotype, run.settings.reference or "")
    return run.method.supervised and study.design is not None and name in study.design.columns


def _share_up(shifts: np.ndarray) -> float:
    """Weighted by size, so that genes that barely move do not vote."""
    total = np.abs(shifts).sum()
    return float(shifts[shifts > 0].sum() / total) if total else 0.5
