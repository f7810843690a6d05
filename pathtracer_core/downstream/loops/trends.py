"""How each gene of a pathway changes along its curve."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pathtracer_core.curves.components import top_components
from pathtracer_core.inputs.clinical.patients import further_copies
from pathtracer_core.methods.base import CurveTrace
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.distributions import upper_tail
from pathtracer_core.stats.loess import Loess, loess

RISING, FALLING, TRANSIENT, NO_TREND = "rising", "falling", "transient", "none"
#: A gene has a trend if the place explains this share of it, and it follows the other genes at this FDR.
LEAST_EXPLAINED, MOST_FDR = 0.1, 0.01
#: The places at which trends are drawn.
GRID = np.linspace(0, 1, 101)

#: A transient gene comes back by this share of its largest move, and by this many standard errors.
_WAY_BACK, _SURE = 0.5, 3.0
#: The outermost samples, this share at each end, are too few to say where a gene peaks.
_FRINGE = 0.02
#: Genes times refits: each gene is held out alone from a small pathway, and with others from a large one.
_HELD_OUT_WORK = 400
_COMPONENTS = 4
#: In the test a value counts as at most so far out, or one sample could give a small p.
_MOST_SDS = 2


@dataclass(frozen=True)
class Trends:
    #: Each sample's place on the curve, from 0 to 1. On PathTracer's lead curve it is PDS.
    places: pd.Series
    closed: bool
    #: Genes by samples, and genes by `GRID`; both in SDs from the gene's mean.
    values: pd.DataFrame
    smooth: pd.DataFrame
    #: By gene, best explained first: trend, turn, explained, peak, trough and fdr.
    table: pd.DataFrame

    @property
    def examples(self) -> list[str]:
        """The best explained gene of each trend; if none has one, the best of all."""
        best = self.table.drop_duplicates(["trend", "turn"])["trend"]
        return best.index[best != NO_TREND].tolist() or best.index.tolist()


def gene_trends(run: Run, pathway: str) -> pd.DataFrame:
    """How each gene of a pathway changes along its lead curve, best explained first.

    `explained` is the share of the gene's variance that the place on the curve explains, and `peak` and `trough`
    are places from 0 to 1. `trend` is rising, falling, transient (it comes back, after the `turn` peak or dip) or none.
    Even noise follows a curve that was fitted to it, so a trend also needs `fdr` < 0.01, in a test of the gene
    against the pathway's other genes.
    """
    return trends_along(run, pathway, 0).table.copy()


def curve_length(curve: CurveTrace) -> float:
    """The position whose place is 1: once round a closed curve, and the last sample on another."""
    return float(curve.vertex_positions[-1] if curve.closed else curve.positions.max())


@per_run
def trends_along(run: Run, pathway: str, curve: int) -> Trends:
    drawn, genes = run.trace(pathway).curves[curve], run.genes(pathway).rename("gene")
    places, block = drawn.positions / curve_length(drawn), run.block(pathway)
    values = block - block.mean(axis=1, keepdims=True)
    values /= np.maximum(values.std(axis=1, ddof=1, keepdims=True), 1e-12)
    smoother = loess(places, closed=drawn.closed)
    fdr = adjust(held_out_p(values.compress(~further_copies(run.phenotype, run.study_design), axis=1)))
    table = _shapes(values, places, smoother).set_index(genes).assign(fdr=fdr)
    table["trend"] = table["trend"].where((table["explained"] >= LEAST_EXPLAINED) & (table["fdr"] < MOST_FDR), NO_TREND)
    turn = np.where(abs(table["trough"] - 0.5) < abs(table["peak"] - 0.5), "dip", "peak")
    table.insert(1, "turn", np.where(table["trend"] == TRANSIENT, turn, ""))
    return Trends(
        places=pd.Series(places, run.samples, name="place"),
        closed=drawn.closed,
        values=pd.DataFrame(values, genes, run.samples),
        smooth=pd.DataFrame(values @ smoother.at(GRID).T.astype(np.float32), genes, GRID.round(2)),
        table=table.sort_values("explained", ascending=False, kind="stable"),
    )


def _shapes(values: np.ndarray, places: np.ndarray, smoother: Loess) -> pd.DataFrame:
    """What each row's smooth does, whether or not it is to be believed. Rows have variance 1."""
    fitted, joining = values @ smoother.weights.T.astype(np.float32), smoother.joining(places).astype(np.float32)
    freedom = max(len(places) - np.sum(joining * smoother.weights.T), 1)
    left = np.sum((values - fitted @ joining.T) ** 2, axis=1) / freedom
    low, high = np.quantile(smoother.anchors if smoother.period else places, [_FRINGE, 1 - _FRINGE])
    inner = np.unique(np.clip(smoother.anchors, low, high))
    course, noise = fitted @ smoother.joining(inner).T, np.sum(smoother.at(inner) ** 2, axis=1)
    (rise, rise_noise), (fall, fall_noise) = _largest_rise(course, noise), _largest_rise(-course, noise)
    back, error = np.minimum(rise, fall), np.sqrt(left * np.where(rise < fall, rise_noise, fall_noise))
    returns = bool(smoother.period) | (back > np.maximum(_WAY_BACK * np.maximum(rise, fall), _SURE * error))
    columns = {
        "trend": np.select([returns, rise > fall], [TRANSIENT, RISING], FALLING),
        "explained": np.clip(1 - left, 0, 1),
        "peak": inner[course.argmax(axis=1)],
        "trough": inner[course.argmin(axis=1)],
    }
    return pd.DataFrame(columns)


def _largest_rise(course: np.ndarray, noise: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per row: the largest gain from one place to a later one, and the sum of `noise` at the two."""
    gains = course - np.minimum.accumulate(course, axis=1)
    top = gains.argmax(axis=1)
    foot = np.where(np.arange(course.shape[1]) <= top[:, None], course, np.inf).argmin(axis=1)
    return gains.max(axis=1), noise[top] + noise[foot]


def held_out_p(values: np.ndarray) -> np.ndarray:
    """Per gene: the F test against a surface over the components of other genes, which never saw it."""
    n_genes, n = values.shape
    folds = np.arange(n_genes) % max(_HELD_OUT_WORK // n_genes, 2)
    tamed, p = np.clip(values, -_MOST_SDS, _MOST_SDS), np.ones(n_genes)
    tamed -= tamed.mean(axis=1, keepdims=True)
    for fold in np.unique(folds):
        others, held = values[folds != fold], tamed[folds == fold]
        loadings = top_components(others, min(_COMPONENTS, len(others), n - 1))[0]
        terms = _surface(loadings.T.astype(np.float32) @ others).astype(np.float32)
        total, fitted = np.sum(held**2, axis=1), np.sum((held @ terms) ** 2, axis=1)
        freedom = n - 1 - terms.shape[1]
        p[folds == fold] = upper_tail(freedom * fitted / np.maximum(total - fitted, 1e-12), terms.shape[1], freedom)
    return p


def _surface(components: np.ndarray) -> np.ndarray:
    """Samples by orthonormal terms: the components' ranks, then bends in the first two, as far as the samples allow."""
    components = pd.DataFrame(components).rank(axis=1).to_numpy() / (components.shape[1] + 1) - 0.5
    first, second = components[0], components[:2][-1]
    terms = [first, second, first**2, *components[2:], first * second, second**2, first**3, first**4]
    kept = np.column_stack(terms[: max(len(first) // 4, 1)])
    basis, sizes, _ = np.linalg.svd(kept - kept.mean(axis=0), full_matrices=False)
    return basis[:, sizes > 1e-9 * sizes[0]]
