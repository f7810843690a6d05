"""How frozen scores travel to other platforms, and how often noise replicates: python -m benchmarks.validation"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

import pathtracer_core as core
from benchmarks.common import cohort_files
from pathtracer_core.downstream.validation import CARRIED, REPLICATED, Validation
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.runs.associations import required_design
from pathtracer_core.runs.cohorts.alignment import read_for
from pathtracer_core.runs.cohorts.attached import ValidationCohort, scored_cohort
from pathtracer_core.settings import METHOD_NAMES, Settings
from pathtracer_core.stats.pooling import pool, replication_p

DISCOVERY = Settings(reference="tissue=normal", survival="os_months,os_event")
BREAST = ("breast_gse3143", "breast_gse1992", "breast_scanb")
SHUFFLES = 300


def pooling() -> None:
    """Made-up cohorts, of one size or with standard errors that span a factor of three."""
    random, rows = np.random.default_rng(0), {}
    for k, sizes in product((2, 3, 5), ("alike", "unlike")):
        errors = np.tile(np.full(k, 0.12) if sizes == "alike" else np.geomspace(0.07, 0.21, k), (10_000, 1))
        # A common-effect test would find this effect in four of five draws.
        effect = 2.8 * np.sum(errors[0] ** -2) ** -0.5
        for truth, between in (0, 0), (0, 0.1), (0, 0.2), (0, 0.4), (effect, 0):
            pooled = pool(pd.DataFrame(random.normal(truth, np.hypot(errors, between))), pd.DataFrame(errors))
            passed = pooled[["p", "p_normal"]].assign(replicates=replication_p(pooled).where(pooled["coef"] > 0)) < 0.05
            rows[k, sizes, "effect" if truth else "null", between] = passed.mean()
    print(pd.DataFrame(rows).T.rename_axis(["cohorts", "sizes", "truth", "SD between"]).to_string(), flush=True)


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
        validation = Validation(run.pathways, design, cohorts, "all")
        effects, verdict = validation.effects(name), validation.pathways.loc[name, ["p_replication", "fdr", "verdict"]]
        print(name, np.exp(effects[["coef", "ci_low", "ci_high"]]).join(effects["p"]), verdict, sep="\n", flush=True)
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
    pooling()
    across_platforms()
    in_breast_cohorts()
