"""How closely scores return to the clean ones, after batch effects are planted in a real cohort and corrected."""

import argparse
import logging

import numpy as np
import pandas as pd

import pathtracer_core as core
from benchmarks.common import cohort_files
from pathtracer_core.settings import METHOD_NAMES

#: For references and for the others, the chance of being in each batch.
LAYOUTS = {"balanced": ([1 / 3] * 3, [1 / 3] * 3), "unbalanced": ([0.8, 0.2, 0], [0.1, 0.3, 0.6])}


def planted(values: pd.DataFrame, references: np.ndarray, layout: str, seed: int = 0) -> tuple[pd.DataFrame, list[str]]:
    """Each gene is moved in each batch by about twice its SD, and stretched by about 15%. Also gives the batches."""
    random, (own, others) = np.random.default_rng(seed), LAYOUTS[layout]
    batch = np.where(references, *(random.choice(3, len(references), p=chances) for chances in (own, others)))
    shift, stretch = random.normal(size=(2, len(values), 3))[..., batch]
    mean, sd = (each.to_numpy()[:, None] for each in (values.mean(axis=1), values.std(axis=1)))
    return mean + (values - mean) * np.exp(0.15 * stretch) + 2 * sd * shift, [f"B{number + 1}" for number in batch]


def main() -> None:
    logging.disable()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=METHOD_NAMES)
    expression, table = cohort_files("tcga_luad")
    phenotype, sets = core.read_phenotype(table), core.read_gene_sets("hallmark")
    values = core.read_expression(expression)[phenotype.index]
    for method in parser.parse_args().methods:
        options = {"method": method, "reference": "tissue=normal", "survival": "os_days,os_event", "transform": "none"}
        clean = core.score(values, sets, phenotype, **options).scores
        for layout in LAYOUTS:
            shifted, batches = planted(values, (phenotype["tissue"] == "normal").to_numpy(), layout)
            before, after = (
                core.score(
                    shifted, sets, phenotype.assign(batch=batches), correct_batch=name, **options
                ).scores.corrwith(clean, axis=1)
                for name in (None, "batch")
            )
            print(
                f"{method}, {layout}: median r {before.median():.2f} before and {after.median():.3f} after, "
                f"and 0.9 or more in {(after >= 0.9).mean():.0%} of pathways",
                flush=True,
            )


if __name__ == "__main__":
    main()
