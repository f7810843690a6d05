"""The rule on extreme scores beside plain Cox regression: power on rare groups, and false findings on shuffles."""

import argparse
import logging
from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import pathtracer_core as core
from benchmarks.common import GENE_SETS, cohort_files
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.models.association import associate
from pathtracer_core.stats.models.design import Design

#: Patients, the size of the group, how many SDs its scores lie from the others', and its hazard ratio.
_RARE_GROUPS = ((200, 8, 10, 5), (200, 6, 12, 6), (400, 8, 20, 3.5), (100, 4, 12, 8), (200, 3, 20, 10))
_SMALL_COHORT = 80


def cox_p(scores: np.ndarray, time: np.ndarray, event: np.ndarray, plain: bool) -> np.ndarray:
    n = len(time)
    design = Design("survival", ("time", "event"), np.arange(n), event.astype(float), time, np.empty((n, 0)))
    return associate(pd.DataFrame(scores), design, Settings(), keep_extremes=plain, workers=1)["p"].to_numpy()


def rare_group_p(n: int, size: int, shift: float, hazard_ratio: float, trials: int, plain: bool = False) -> np.ndarray:
    """The p of one score in each of many cohorts, in which 60% of the other patients have an event."""
    random, rare, p = np.random.default_rng(0), np.arange(n) < size, np.empty(trials)
    for trial in range(trials):
        death, censoring = random.exponential(np.where(rare, 1 / hazard_ratio, 1)), random.exponential(1.5, n)
        scores = random.normal(shift * rare)[None]
        p[trial] = cox_p(scores, np.minimum(death, censoring), death < censoring, plain)[0]
    return p


def shuffled_screens(
    scores: np.ndarray, time: ArrayLike, event: ArrayLike, count: int, n: int | None = None, plain: bool = False
) -> np.ndarray:
    """Screens by pathways: the p of `n` random patients' scores against the outcomes of `n` drawn afresh."""
    random, time, event, screens = np.random.default_rng(0), np.asarray(time, float), np.asarray(event), []
    for _ in range(count):
        scored, followed = (random.permutation(len(time))[:n] for _ in range(2))
        screens.append(cox_p(scores[:, scored], time[followed], event[followed], plain))
    return np.array(screens)


def main() -> None:
    logging.disable()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000)
    parser.add_argument("--shuffles", type=int, default=200)
    arguments = parser.parse_args()
    for n, size, shift, hazard_ratio in _RARE_GROUPS:
        draw = partial(rare_group_p, n, size, shift, hazard_ratio, arguments.trials)
        print(
            f"{size} of {n} patients, {shift} SD out, with a hazard ratio of {hazard_ratio}: "
            f"power {(draw() < 0.05).mean():.0%}; plain {(draw(plain=True) < 0.05).mean():.0%}"
        )

    expression, phenotype = cohort_files("tcga_luad")
    run = core.pathtracer(expression, GENE_SETS / "reactome_2026.gmt", phenotype, reference="tissue=normal")
    tumours = run.phenotype.query("tissue != 'normal'").dropna(subset=["os_days", "os_event"])
    outcome = tumours["os_days"], tumours["os_event"]
    unlogged = 2 ** run.cohort.expression.iloc[::20]
    for name, scores in ("PTS", run.scores), ("Unlogged genes", unlogged):
        for n in len(tumours), _SMALL_COHORT:
            for plain in False, True:
                p = shuffled_screens(scores[tumours.index].to_numpy(), *outcome, arguments.shuffles, n, plain)
                found = np.mean([(adjust(screen) < 0.05).any() for screen in p])
                print(
                    f"{name} of {n} TCGA-LUAD tumours{', plain' * plain}: p < 0.05 in {(p < 0.05).mean():.1%}; "
                    f"any FDR < 0.05 in {found:.1%} of {len(p)} shuffles",
                    flush=True,
                )


if __name__ == "__main__":
    main()
