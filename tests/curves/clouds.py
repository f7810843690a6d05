"""Pathways whose shape is known, as blocks of genes by samples, and the loop test's table for them."""

from functools import cache

import numpy as np
import pandas as pd

from pathtracer_core.curves.rings import is_closed
from pathtracer_core.methods.pathtracer import method as pathtracer
from tests.curves.cohorts import standardised, study_of

N_GENES = 20


def in_genes(latent, rng):
    """The latent coordinates laid in random directions of the genes, with noise of SD 1 in every direction."""
    directions = np.linalg.qr(rng.normal(size=(N_GENES, len(latent))))[0]
    return directions @ latent + rng.normal(size=(N_GENES, latent.shape[1]))


def skewed(n, rng):
    return in_genes(rng.uniform(2, 5, (3, 1)) * rng.gamma(rng.uniform(0.7, 2), size=(3, n)), rng)


def clusters(count, n, rng):
    """At random places in space, typically 4 to 12 SDs apart."""
    centres = rng.normal(0, rng.uniform(1.7, 5), (3, count))
    return in_genes(centres[:, rng.integers(count, size=n)], rng)


def rays(n, rng):
    """Three, 8 to 16 SDs long, in random directions from one point."""
    ends = rng.normal(size=(3, 3))
    ends *= rng.uniform(8, 16) / np.linalg.norm(ends, axis=0)
    return in_genes(ends[:, rng.integers(3, size=n)] * rng.random(n), rng)


def arc(degrees, n, rng):
    """Of an ellipse whose half-axes are 4 to 8 SDs."""
    angle = np.radians(degrees) * np.sort(rng.random(n)) + rng.uniform(0, 2 * np.pi)
    return in_genes(rng.uniform(4, 8, (2, 1)) * np.array([np.cos(angle), np.sin(angle)]), rng)


FILLED = {
    "skewed": skewed,
    "three clusters": lambda n, rng: clusters(3, n, rng),
}
BRANCHED = {"four clusters": lambda n, rng: clusters(4, n, rng), "three rays": rays}
HOLLOW = {"ring": lambda n, rng: arc(360, n, rng), "horseshoe": lambda n, rng: arc(270, n, rng)}


def like(cohort, kind):
    """Clouds with the covariance of one of the cohort's pathways: Gaussian, or uniform in four components."""
    sets = [list(found.genes) for found in cohort.gene_sets.values() if 10 <= len(found.genes) <= 60]

    @cache
    def components(number):
        return np.linalg.eigh(np.corrcoef(cohort.expression.loc[sets[number]]))

    def draw(n, rng):
        variances, axes = components(rng.integers(len(sets)))
        latent = rng.normal(size=(len(axes), n))
        if kind == "uniform":
            latent[-4:] *= np.sqrt(6) * rng.random(n) ** (1 / 4) / np.linalg.norm(latent[-4:], axis=0)
        return axes * np.sqrt(variances.clip(0)) @ latent

    return draw


def loop_table(draw, n, count, seed=0, **settings):
    """`count` pathways as one run, whose references are the first tenth of the samples."""
    rng = np.random.default_rng([seed, n])
    blocks = {i: standardised(draw(n, rng)) for i in range(count)}
    groups = pathtracer.prepare(study_of(np.arange(n) < max(n // 10, 3), **settings))
    fits = pathtracer.revise({i: pathtracer.fit(block, groups) for i, block in blocks.items()}, blocks.get, groups)
    closed = [is_closed(fit.model["vertices"][0]) for fit in fits.values()]
    return pd.DataFrame([fit.columns for fit in fits.values()]).assign(closed=closed)
