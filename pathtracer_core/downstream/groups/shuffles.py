"""Valid p-values for scores that were made from the grouping: score again, with samples shuffled within strata.

A stratum holds the samples of one patient, or those alike in batch and covariates, so a shuffle breaks only the tie
between expression and group. Scoring is slow, so each shuffle scores one pathway, and all pathways pool their draws.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import Progress, run_batches
from pathtracer_core.inputs.copies import originals
from pathtracer_core.methods.base import Skip
from pathtracer_core.methods.null import pooled_p
from pathtracer_core.modelling.groups import GroupDesign
from pathtracer_core.runs.analysis import make_study
from pathtracer_core.runs.run import Run
from pathtracer_core.stats.linear.moderated import GroupFit, fit_groups, normal_scores
from pathtracer_core.stats.shuffling import shuffles
from pathtracer_core.stats.strata import batch_codes

SHUFFLES = 400
#: A number is cut into at most this many strata, of at least so many samples.
_MOST_BINS, _FEWEST_IN_BIN = 5, 12


def shuffled_p(
    run: Run, design: GroupDesign, fit: GroupFit, *, workers: int | None = None, progress: Progress | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """For the scores' `fit`: each contrast's p, as pathways by contrasts, and the p of any difference."""
    strata, sizes = _strata(design), run.pathways["n_genes"].to_numpy()
    # Evenly through the sizes, since larger pathways reach larger statistics by chance.
    chosen = np.lexsort((fit.f, sizes))[np.arange(SHUFFLES) * len(sizes) // SHUFFLES]
    rescorer = _Rescorer.of(run, design, strata)
    draws = list(enumerate(run.pathways.index[chosen]))
    scores = np.array(run_batches(rescorer, draws, workers=workers, progress=progress, stage="Shuffling groups"))
    scored = np.isfinite(scores).all(axis=1)
    null = replace(fit_groups(scores[scored], design.model), prior_variance=fit.prior_variance, prior_df=fit.prior_df)

    def tail(observed: np.ndarray, drawn: np.ndarray) -> np.ndarray:
        trend = _trend(np.log(sizes), chosen[scored], drawn)
        return pooled_p(observed - trend, drawn - trend[chosen[scored]], 0)

    z, null_z = (normal_scores(each.t(design.contrasts), fit.df).T for each in (fit, null))
    two_sided = np.transpose(
        [tail(abs(own), drawn) + tail(abs(own), -drawn) for own, drawn in zip(z, null_z, strict=True)]
    )
    overall = two_sided[:, 0] if len(design.levels) == 2 else tail(_as_z(fit), _as_z(null))
    least = _least_p(strata, design.model.groups)
    return np.clip(two_sided, least, 1), np.clip(overall, least, 1)


@dataclass(frozen=True)
class _Rescorer:
    """Moving the expression under fixed labels comes to the same as moving the labels, and serves every method."""

    run: Run
    shared: Any
    #: The modelled samples' positions, by stratum and then by name so that the matrix's order plays no part.
    rows: np.ndarray
    strata: np.ndarray
    #: For each sample, the one whose values it takes: a copy of a modelled sample moves with it.
    sources: np.ndarray

    @classmethod
    def of(cls, run: Run, design: GroupDesign, strata: np.ndarray) -> "_Rescorer":
        # The method's own tests are not wanted here, so it is spared their pairs and permutations.
        study = replace(make_study(run.phenotype, replace(run.settings, permutations=0), run.study_design), pairs=None)
        order = np.lexsort((run.samples[design.model.rows].to_numpy(str), strata))
        rows, first = design.model.rows, originals(run.cohort.expression.to_numpy())
        modelled = np.full(len(first), -1)
        modelled[first[rows]] = rows
        sources = np.where(modelled[first] < 0, np.arange(len(first)), modelled[first])
        sources[rows] = rows
        return cls(run, run.method.prepare(study), rows[order], strata[order], sources)

    def __call__(self, draw: tuple[int, str]) -> np.ndarray:
        (number, pathway), run, method = draw, self.run, self.run.method
        random = np.random.default_rng([run.settings.seed, number])
        moves = np.arange(len(self.sources))
        moves[self.rows] = self.rows[shuffles(random, 1, len(self.rows), self.strata)[0]]
        block = run.block(pathway).take(moves[self.sources], axis=1)
        try:
            if method.rescore and method.can_rescore(run.settings):
                return method.rescore(block, run.models[pathway], self.shared).layers[run.testable_layer]
            return method.fit(block, self.shared).layers[run.testable_layer]
        except (Skip, np.linalg.LinAlgError):
            return np.full(block.shape[1], np.nan)


def _strata(design: GroupDesign) -> np.ndarray:
    """A number for each modelled sample."""
    if design.paired:
        return design.model.blocks
    bins = min(max(len(design.model.rows) // _FEWEST_IN_BIN, 1), _MOST_BINS)
    keys = [
        values if len(np.unique(values)) <= max(bins, 2) else np.ceil(pd.Series(values).rank(pct=True) * bins)
        for values in design.model.covariates.T
    ]
    return np.unique(
        np.column_stack([batch_codes(design.batches, design.model.rows), *keys]), axis=0, return_inverse=True
    )[1]


def _trend(log_sizes: np.ndarray, chosen: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """For every pathway, what the draws average at its size."""
    terms = np.column_stack([np.ones(len(log_sizes)), log_sizes])
    return terms @ np.linalg.lstsq(terms[chosen], drawn)[0]


def _as_z(fit: GroupFit) -> np.ndarray:
    """F on the normal scale, where the draws' tail can be continued."""
    from scipy import special

    return -special.ndtri(np.clip(fit.f_p, 1e-300, 1 - 1e-6))


def _least_p(strata: np.ndarray, groups: np.ndarray) -> float:
    """One over the number of ways to deal the groups within the strata."""
    cells = np.unique(np.column_stack([strata, groups]), axis=0, return_counts=True)[1]
    return max(math.exp(sum(map(math.lgamma, cells + 1)) - sum(map(math.lgamma, np.bincount(strata) + 1))), 1e-300)
