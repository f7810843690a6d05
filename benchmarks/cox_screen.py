"""The Cox screen of 1,659 pathways on overall survival in TCGA-BRCA and TCGA-LUAD, against a loop over lifelines.

A fit costs the same whatever its score came from, so genes stand in for pathways. lifelines is timed on a sample
of them and scaled up. Both use one thread.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from lifelines import CoxPHFitter
from threadpoolctl import threadpool_limits

from benchmarks.common import cohort_files, timed
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.association import associate
from pathtracer_core.stats.models.design import Design

PATHWAYS = 1_659
LIFELINES_SAMPLE = 20
TARGET = 100


def lifelines_loop(scores: pd.DataFrame, design: Design) -> np.ndarray:
    """Each score's coefficient per SD."""
    table = pd.DataFrame(design.covariates, columns=design.covariate_names)
    table = table.assign(time=design.time, event=design.response)
    return np.array(
        [
            CoxPHFitter().fit(table.assign(score=score), "time", "event").params_["score"] * score.std(ddof=1)
            for score in scores.to_numpy()[:, design.rows]
        ]
    )


def compare(label: str, scores: pd.DataFrame, phenotype: pd.DataFrame, settings: Settings) -> None:
    design = build_design(phenotype, settings)
    assert design is not None
    associate(scores[:2], design, settings)  # loads the compiled solver
    ours, table = timed(lambda: associate(scores, design, settings, workers=1), repeats=5)
    sampled, coefficients = timed(lambda: lifelines_loop(scores[:LIFELINES_SAMPLE], design))
    theirs = sampled * len(scores) / LIFELINES_SAMPLE
    gap = np.abs(table["coef"][:LIFELINES_SAMPLE] - coefficients).max()
    shuffled, _ = timed(lambda: associate(scores, design, replace(settings, permutations=1_000), workers=1))
    print(f"{label}: {len(scores):,} scores, {len(design.rows):,} patients")
    print(f"  {ours:.2f} s against lifelines' {theirs:.0f} s: {theirs / ours:,.0f} times faster (target {TARGET})")
    print(
        f"  coefficients within {gap:.0e} of lifelines at its default precision; 1,000 permutations in {shuffled:.2f} s"
    )


def main() -> None:
    for name, survival in {"tcga_brca": "os_months,os_event", "tcga_luad": "os_days,os_event"}.items():
        expression_file, phenotype_file = cohort_files(name)
        phenotype = pd.read_csv(phenotype_file, sep="\t", index_col=0)
        scores = pd.read_csv(expression_file, sep="\t", index_col=0, nrows=PATHWAYS)[phenotype.index]
        with threadpool_limits(1):
            for label, covariates in {"alone": (), "with age and stage": ("age", "stage")}.items():
                compare(f"{name}, {label}", scores, phenotype, Settings(survival=survival, covariates=covariates))


if __name__ == "__main__":
    main()
