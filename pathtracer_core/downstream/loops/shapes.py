"""The shapes of a run's curves: in order, and in words."""

import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.methods.pathtracer.shapes import LOOP_FDR, SHAPES
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run

_COLUMNS = [
    "n_genes", "set_size", "shape", "hollowness", "p_loop", "fdr_loop", "loop_index", "r_pts_pds", "references_split",
]  # fmt: skip


def require_shapes(run: Run) -> None:
    if not run.method.finds_loops:
        raise InputError(f"This run used {run.method.title}, which gives its pathways no shape. Use PathTracer.")


@per_run
def by_evidence(run: Run) -> pd.DataFrame:
    """Loops first, by their test; then folds, two-sided and open curves, by how far they double back."""
    require_shapes(run)
    table = run.pathways[_COLUMNS].rename_axis("pathway")
    keys = table.assign(shape=table["shape"].map(SHAPES.index))
    keys.loc[table["shape"] != "loop", ["p_loop", "hollowness"]] = 0
    order = keys.sort_values(["shape", "p_loop", "hollowness", "loop_index"], ascending=[True, True, False, False])
    return table.loc[order.index]


def answer(run: Run) -> str:
    """Whether the run has loops, in a sentence."""
    loops, folds = (int((run.pathways["shape"] == shape).sum()) for shape in ("loop", "fold"))
    folded = {0: "no curve folds", 1: "1 curve folds"}.get(folds, f"{folds:,} curves fold")
    if not run.loops_tested:
        return f"This run was not tested for loops; {folded}"
    whose = {0: "No pathway's", 1: "1 pathway's"}.get(loops, f"{loops:,} pathways'")
    return f"{whose} samples trace a loop; {folded}"


def explanation(run: Run) -> str:
    """What the words of `answer` mean."""
    fold = "A fold is a curve that doubles back through a filled cloud: no loop, but it is where PDS misleads."
    if not run.loops_tested:
        return "It is older than the test, so a curve that doubles back may be a loop or not. Score it again to know."
    tested = f"FDR < {LOOP_FDR} over {len(run.pathways):,} pathway{'s' * (len(run.pathways) > 1)}"
    return f"In a loop the samples go round a hole ({tested}). {fold}"


def references_remark(run: Run, pathway: str) -> str:
    """A warning where the references lie at both ends of the lead curve; else empty."""
    if not run.method.finds_loops:
        return ""
    if run.trace(pathway).curves[0].closed:
        return "This curve is closed. PDS goes once round it from the references, so 0 and 1 are the same place."
    if not run.pathways.at[pathway, "references_split"]:
        return ""
    pds = run.layers["pds"].loc[pathway][run.references]
    return (
        f"The references are split between this curve's two ends ({(pds < 0.5).sum():,} and {(pds >= 0.5).sum():,}), "
        "so a high PDS may be like them."
    )
