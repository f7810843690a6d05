"""What a method gives the runner, and what it gets from it.

A method either has `steps`, which score all pathways at once, or it will `fit` and `transform` one block at a time.
A *block* is one pathway's expression after `Scaling`: genes by samples, float32, C-ordered, genes sorted by name.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NoReturn, final

import numpy as np
import pandas as pd

from pathtracer_core.compute.compiled import compiler
from pathtracer_core.inputs.preprocessing.moments import row_moments
from pathtracer_core.methods.steps import Step
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.design import Design

#: What a method learned about one pathway: plain numeric arrays, each key of one dtype and rank.
#: A method that `has_loadings` keeps them as "loadings", genes by components.
Model = Mapping[str, np.ndarray]


class Skip(Exception):
    """A pathway cannot be scored. The message reads on from a count: "with fewer than 3 components"."""


@dataclass(frozen=True)
class Study:
    """What a method may know about the samples."""

    #: With `components` and `min_genes` filled in.
    settings: Settings
    n_samples: int
    #: Masks of the reference samples and of those compared with them; None without a reference group.
    references: np.ndarray | None = None
    others: np.ndarray | None = None
    #: (reference, other) sample positions of each patient who has both; None if too few do.
    pairs: np.ndarray | None = None
    design: Design | None = None
    #: A number for each sample, shared by the samples of one patient.
    patients: np.ndarray | None = None
    #: Each sample's batch, if references are to be compared with the others only within batches.
    batches: pd.Series | None = None


@final
@dataclass(frozen=True)
class Scaling:
    """Per gene: scaled = (max(value, floor) - centre) / spread. A spread of 0 marks a gene to leave out."""

    centre: np.ndarray
    spread: np.ndarray
    floor: float | None = None

    def apply(self, values: np.ndarray, genes: np.ndarray) -> np.ndarray:
        """The block for these rows of a genes-by-samples matrix."""
        if len(values) != len(self.centre):  # the kernel checks no bounds
            raise ValueError("the matrix has other genes than the scaling")
        floor = np.float32(-np.inf if self.floor is None else self.floor)
        return _scaled(values, genes, floor, *np.array([self.centre[genes], self.spread[genes]], np.float32))


@compiler()
def _scaled(values: np.ndarray, genes: np.ndarray, floor: float, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    block = np.empty((len(genes), values.shape[1]), np.float32)
    for row in range(len(genes)):
        gene, own_centre, own_spread = genes[row], centre[row], spread[row]
        for i in range(values.shape[1]):
            value = np.float32(values[gene, i])
            block[row, i] = ((floor if value < floor else value) - own_centre) / own_spread
    return block


def standardise(values: np.ndarray, study: Study) -> Scaling:
    return Scaling(*row_moments(values, ddof=1))


@dataclass(frozen=True)
class Fit:
    """One scored pathway."""

    #: One value per sample for each of the method's layers; "scores" is always there.
    layers: Mapping[str, np.ndarray]
    #: Its cells in the pathway table.
    columns: Mapping[str, float | int | str]
    model: Model
    #: Small arrays for `Method.finish`, such as draws from the null. Not stored.
    evidence: Mapping[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class CurveTrace:
    """Samples on one curve, which is oriented as it is scored."""

    #: Vertices by components, and the distance along the curve at each vertex.
    vertices: np.ndarray
    vertex_positions: np.ndarray
    #: Per sample: its nearest point on the curve, and the distance along the curve to that point.
    projections: np.ndarray
    positions: np.ndarray
    reference_point: np.ndarray
    reference_position: float
    #: Per sample: the score by this curve alone.
    scores: np.ndarray
    #: Its last vertex repeats its first, and positions run from 0 at the reference point once round.
    closed: bool = False


@dataclass(frozen=True)
class Trace:
    """A pathway's geometry, for drawing."""

    #: Samples by components.
    points: np.ndarray
    #: The share of the pathway's variance in each component, and the components' own numbers (from 1).
    variance: np.ndarray
    component_numbers: np.ndarray
    #: The lead curve first.
    curves: tuple[CurveTrace, ...]


def _takes_no_blocks(block: np.ndarray, context: Any) -> NoReturn:
    raise NotImplementedError("A method without steps needs `fit` and `transform`.")


@dataclass(frozen=True, kw_only=True)
class Method:
    """One method. Pages, checks and the runner read what this record declares, never a method's name or its results."""

    title: str
    #: One plain line that helps a biologist choose.
    summary: str
    citation: str
    #: The methods paragraph's sentence on how scores came about.
    describe: Callable[[Settings], str]
    #: Short labels of the layers it can produce; "scores" is the main one.
    layers: Mapping[str, str]
    #: The fields of Settings in the group "method" that it reads, besides min_genes and seed.
    options: tuple[str, ...]
    min_genes: int
    components: int | None = None

    #: Its scores are measured from the references, so it brings its own test against them: the columns "auc",
    #: "auc_chance", "p_reference" and, given pairs, "p_paired".
    needs_reference: bool = False
    #: Its scores have seen the outcome: it needs one, and gives the layer "scores_cv" and the columns "p" and "note".
    supervised: bool = False
    #: Its score rises when the pathway's genes go up, and falls when they go down.
    signed: bool = False
    #: Its score says how high the pathway's genes rank among all genes, so it moves when the others do.
    ranks_genes: bool = False
    has_loadings: bool = True
    #: A gene counts by its weight in the set.
    uses_weights: bool = False
    #: Some loadings may be zero; the column "n_selected" counts the others.
    selects_genes: bool = False
    #: Its score is a distance from the references, so only a high one is deregulation.
    one_sided: bool = False
    #: It gives each curve a shape, and the lead curve's two distances as the layers "pds" and "pts_lead".
    finds_loops: bool = False
    #: The layers of further components; of a second score, shown beside the main one; and of the main score's lowest
    #: and highest value over several fits.
    component_layers: tuple[str, ...] = ()
    companion_layers: tuple[str, ...] = ()
    range_layers: tuple[str, ...] = ()

    #: From the whole matrix, unscaled, to the main score: pathways by samples.
    steps: tuple[type[Step], ...] = ()

    scale: Callable[[np.ndarray, Study], Scaling] = standardise
    #: Once per run: checks the study (InputError) and returns what `fit` and `finish` share. Picklable.
    prepare: Callable[[Study], Any] = lambda study: study
    #: (block, shared). Runs on many threads at once; may raise Skip.
    fit: Callable[[np.ndarray, Any], Fit] = _takes_no_blocks
    #: (fits, a pathway's block by name, shared) -> the fits, changed where that needs all pathways at once.
    revise: Callable[[Mapping[str, Fit], Callable[[str], np.ndarray], Any], Mapping[str, Fit]] = lambda fits, *_: fits
    #: (fits, shared) -> table columns that need all pathways at once, such as p from a pooled null.
    finish: Callable[[Sequence[Fit], Any], Mapping[str, np.ndarray]] = lambda fits, shared: {}
    #: (block, model) -> layers for any samples. Curve methods add "distance", from the lead curve.
    transform: Callable[[np.ndarray, Model], Mapping[str, np.ndarray]] = _takes_no_blocks
    #: (the references' block, model, settings) -> the score that each would get as a new sample. It is needed only
    #: where a reference's own values pull its score towards the others'.
    score_left_out: Callable[[np.ndarray, Model, Settings], np.ndarray] | None = None
    #: (block, model) -> geometry; None for a method without curves.
    trace: Callable[[np.ndarray, Model], Trace] | None = None
    #: Whether, with these settings, `rescore` can serve another reference group.
    can_rescore: Callable[[Settings], bool] = lambda settings: False
    #: (block, model, shared) -> the fit under another reference group, with the curves kept.
    rescore: Callable[[np.ndarray, Model, Any], Fit] | None = None
