"""How frozen scores travel to other platforms, and how often noise replicates: python -m benchmarks.validation"""

from dataclasses import replace

import numpy as np

import pathtracer_core as core
from benchmarks.common import cohort_files
from pathtracer_core.downstream.validation import CARRIED, REPLICATED, Validation
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.associations import required_design
from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import ValidationCohort, scored_cohort
from pathtracer_core.settings import METHOD_NAMES, Settings

DISCOVERY = Settings(reference="tissue=normal", survival="os_months,os_event")
BREAST = ("breast_gse3143", "breast_gse1992", "breast_scanb")
SHUFFLES = 300


def across_platforms() -> None:
    expression, phenotype = cohort_files("tcga_luad")
    cohort = load_cohort(expression, "hallmark", phenotype, Settings())
    for method in METHOD_NAMES:
        run = analyse(cohort, replace(DISCOVERY, method=method, survival="os_days,os_event"))
        placed = core.project(run, cohort_files("tcga_luad_array")[0], align=True).layers["scores"]
        varied = placed[placed.std(axis=1) > 0]
        r = varied.corrwith(run.layers["scores"].loc[varied.index, varied.columns], axis=1)
        print(f"{method}: median r {r.median():.3f} over {r.count()} pathways", flush=True)


def in_breast_cohorts() -> None:
    expression, phenotype = cohort_files("tcga_brca")
    run, settings = (
        analyse(load_cohort(expression, "hallmark", phenotype, DISCOVERY), DISCOVERY),
        Settings(survival="time,event"),
    )
    report(run, [scored_cohort(run, read_for(run, *cohort_files(name), settings), name, settings) for name in BREAST])


def report(run: core.Run, cohorts: list[ValidationCohort]) -> None:
    design, random = required_design(run.phenotype, DISCOVERY, run.study_design), np.random.default_rng(0)
    for name in "HALLMARK_E2F_TARGETS", "HALLMARK_G2M_CHECKPOINT":
        effects = Validation(run.pathways, design, cohorts).effects(name)
        print(name, effects.assign(ratio=np.exp(effects["coef"]))[["ratio", "p", "i2"]], sep="\n", flush=True)
    hits = dict.fromkeys(CARRIED, 0)
    for _ in range(SHUFFLES):
        shuffled = [
            replace(cohort, scores=cohort.scores.sample(frac=1, axis=1, random_state=random)) for cohort in cohorts
        ]
        for rule in hits:
            hits[rule] += (Validation(run.pathways, design, shuffled, rule).pathways["verdict"] == REPLICATED).any()
    for rule, count in hits.items():
        print(f"{CARRIED[rule]}: something replicates in {count} of {SHUFFLES} shuffles")


if __name__ == "__main__":
    across_platforms()
    in_breast_cohorts()
