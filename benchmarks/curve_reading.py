"""Do the genes' trends and the arm screen find nothing where there is nothing? python -m benchmarks.curve_reading"""

from dataclasses import replace

import numpy as np
import pandas as pd

import pathtracer_core as core
from benchmarks.common import cohort_files
from pathtracer_core.downstream.loops.arms import arms_of, screen_arms, with_arms
from pathtracer_core.downstream.loops.differences import Trait
from pathtracer_core.downstream.loops.trends import gene_trends
from pathtracer_core.runs.run import Run

SHUFFLES = 20


def scored(blocks: list[np.ndarray]) -> Run:
    """A run with a pathway for each block of genes by samples. The first fifth are the references."""
    n = blocks[0].shape[1]
    sets = {f"set {at}": [f"G{at}x{gene}" for gene in range(len(block))] for at, block in enumerate(blocks)}
    samples = [f"S{at}" for at in range(n)]
    expression = pd.DataFrame(8 + np.vstack(blocks), np.concatenate(list(sets.values())), samples)
    phenotype = pd.DataFrame({"tissue": np.where(np.arange(n) < n / 5, "normal", "tumour")}, samples)
    return core.pathtracer(expression, sets, phenotype, reference="tissue=normal", transform="none")


def calls(blocks: list[np.ndarray]) -> pd.Series:
    run = scored(blocks)
    return pd.concat([gene_trends(run, name)["trend"] for name in run.pathways.index])


def trends(random: np.random.Generator) -> None:
    for n in (24, 100, 1000):
        sizes, along = [10, 20, 50, 150] * 15, np.linspace(-1.7, 1.7, n)
        normal = calls([random.normal(size=(size, n)) for size in sizes])
        skewed = calls([random.exponential(size=(size, n)) for size in sizes])
        straight = calls([random.choice([-1, 1], (20, 1)) * along + random.normal(size=(20, n)) for _ in range(30)])
        print(
            f"{n:,} samples: a trend in {(normal != 'none').mean():.2%} of normal and {(skewed != 'none').mean():.2%} "
            f"of skewed noise genes; of genes that only rise or fall, {(straight != 'none').mean():.0%} are found and "
            f"{(straight == 'transient').mean():.1%} called transient"
        )


def shuffled(run: Run, names: list[str], random: np.random.Generator) -> Run:
    phenotype = run.phenotype.copy()
    rows = np.flatnonzero(phenotype["tissue"] == "tumour")
    phenotype.loc[phenotype.index[rows], names] = phenotype[names].iloc[random.permutation(rows)].to_numpy()
    return replace(run, cohort=replace(run.cohort, phenotype=phenotype))


def arms(run: Run, random: np.random.Generator) -> None:
    table = screen_arms(run, "pam50")
    print(f"PAM50: {(table['fdr'] < 0.05).sum()} of {len(table)} curves\n{table.loc['RA biosynthesis pathway']}")
    questions = {name: {"column": name} for name in ("pam50", "histology", "age")}
    questions["os_months,os_event"] = {"survival": "os_months,os_event"}
    screens: dict[str, list[pd.DataFrame]] = {name: [] for name in questions}
    for _ in range(SHUFFLES):
        other = shuffled(run, ",".join(questions).split(","), random)
        for name, question in questions.items():
            screens[name].append(screen_arms(other, subset=["tissue=tumour"], **question))
    for name, tables in screens.items():
        p, hits = pd.concat(tables)["p"].dropna(), sum((table["fdr"] < 0.05).any() for table in tables)
        print(f"Shuffled {name}: p < 0.05 in {(p < 0.05).mean():.1%}; any FDR < 0.05 in {hits} of {SHUFFLES} screens")
    everyone, found = np.ones(len(run.samples), bool), []
    for name in with_arms(run):
        pts = run.scores.loc[name].to_numpy()
        follower = pts + 0.3 * pts.std() * random.normal(size=len(pts))
        found.append(arms_of(run, name).test(Trait(follower, (), everyone, "")).get("p", 1.0))
    print(f"A number that follows PTS at r = 0.96, whatever the arm: p < 0.05 in {np.mean(np.less(found, 0.05)):.1%}")


if __name__ == "__main__":
    trends(np.random.default_rng(0))
    expression, phenotype = cohort_files("tcga_brca")
    arms(core.pathtracer(expression, "reactome", phenotype, reference="tissue=normal"), np.random.default_rng(0))
