"""The share of p-values under 0.05 in simulated data that hold nothing to find, each with one trap."""

import argparse
import logging
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

import pathtracer_core as core
from pathtracer_core.downstream.clusters import Clustering
from pathtracer_core.downstream.heatmap import track_tests
from pathtracer_core.downstream.overlap import Overlap
from pathtracer_core.downstream.screens import ModelSpec, design_of
from pathtracer_core.downstream.survival import by_pathway
from pathtracer_core.runs.run import Run

_SETS, _SIZE = 40, 20


class Noise:
    """Independent genes, and a phenotype that has nothing to do with them."""

    def __init__(self, seed: int, n: int = 60, references: int = 20) -> None:
        self.random = random = np.random.default_rng(seed)
        genes, samples = [f"G{i}" for i in range(_SIZE * _SETS)], [f"S{i:03}" for i in range(n)]
        self.values = pd.DataFrame(
            random.normal(8, 2, (len(genes), 1)) + random.normal(size=(len(genes), n)), genes, samples
        )
        self.sets = {f"P{k}": genes[_SIZE * k : _SIZE * (k + 1)] for k in range(_SETS)}
        columns = {
            "arm": ["control"] * references + ["treated"] * (n - references),
            "time": random.exponential(30, n),
            "event": (random.random(n) < 0.6).astype(int),
            "response": random.choice(["no", "yes"], n),
            "age": random.normal(60, 10, n),
        }
        self.phenotype = pd.DataFrame(columns, samples)
        self.options: dict[str, Any] = {"reference": "arm=control", "workers": 1}

    def run(self, method: Any = "pathtracer", **options: Any) -> Run:
        return core.score(self.values, self.sets, self.phenotype, method=method, **self.options | options)

    def twice(self, noise: float = 0) -> "Noise":
        """Every sample again. With `noise` the second is a replicate, and a column names the patients."""
        if noise:
            self.phenotype["patient"] = self.phenotype.index
        again = self.values + self.random.normal(0, noise, self.values.shape)
        self.values = self.values.join(again.add_suffix("b"))
        self.phenotype = pd.concat([self.phenotype, self.phenotype.add_suffix("b", axis=0)])
        return self

    def in_batches(self, count: int = 3, imbalance: float = 1.5, correct: bool = False) -> "Noise":
        """Batches that shift every gene, and with `imbalance` go with the arm and with every outcome."""
        table, random = self.phenotype, self.random
        self.options |= {"correct_batch": "batch"} if correct else {}
        rank = (imbalance * (table["arm"] == "treated") + random.normal(size=len(table))).rank().to_numpy() - 1
        batch = (rank * count // len(table)).astype(int)
        pull = imbalance * (batch / (count - 1) - 0.5)
        self.values += random.normal(0, 0.7, (len(self.values), count))[:, batch]
        self.phenotype = table.assign(
            batch=[f"B{number}" for number in batch],
            time=table["time"] * np.exp(pull),
            response=np.where(random.logistic(size=len(table)) < 2 * pull, "yes", "no"),
            age=table["age"] + 10 * pull,
        )
        return self


def survivors_as_references(seed: int) -> ArrayLike:
    """There should be no p where they are. In every other study the references have nothing to do with survival."""
    data = Noise(seed)
    return data.run("pathifier", reference="arm=control" if seed % 2 else "event=0", survival="time,event").pathways[
        "p"
    ]


def a_runs_own_scores(seed: int) -> ArrayLike:
    data = Noise(seed, 60, 15)
    return core.associate(data.run("pathifier").scores, data.phenotype, outcome="arm")["p"]


def cells_of_six_donors(seed: int) -> ArrayLike:
    data, donor = Noise(seed, 600, 300), np.arange(600) // 100
    data.values += data.random.normal(0, 0.4, (len(data.values), 6))[:, donor]
    data.phenotype = data.phenotype[["arm"]].assign(**{"orig.ident": [f"D{number}" for number in donor]})
    return core.groups(data.run("zscore"), "arm", against="control").contrasts["p"]


def paired_outcome(seed: int, **options: Any) -> ArrayLike:
    data = Noise(seed, 20, 0).twice(noise=0.3)
    data.phenotype["response"] = ["no"] * 20 + ["yes"] * 20
    return core.associate(data.run("zscore", reference=None), outcome="response", workers=1, **options)["p"]


def _references(run: Run) -> ArrayLike:
    return run.pathways["p_reference"]


def _survival(run: Run) -> ArrayLike:
    return core.associate(run, survival="time,event", workers=1)["p"]


def _scores_table(run: Run, phenotype: pd.DataFrame) -> ArrayLike:
    bare = pd.DataFrame(run.scores.to_numpy(), run.scores.index, run.scores.columns)
    return core.associate(bare, phenotype, survival="time,event", workers=1)["p"]


def _outcome(name: str, run: Run) -> ArrayLike:
    return core.associate(run, outcome=name, workers=1)["p"]


def _groups(run: Run) -> ArrayLike:
    return core.groups(run, "response", against="no", workers=1).contrasts["p"]


def _log_rank(split: str, run: Run) -> ArrayLike:
    design = design_of(run, ModelSpec(run.settings).changed(survival="time,event"))
    return [by_pathway(run, design, name, split=split).comparisons[""].test.p for name in run.pathways.index[:10]]


def _tracks(run: Run) -> ArrayLike:
    parts = (Clustering(search=f"P{digit}") for digit in range(1, 6))
    return pd.concat([track_tests(run, how, 3, ["response", "age"])["p"] for how in parts])


def _arms(run: Run) -> ArrayLike:
    return pd.concat([core.screen_arms(run, "age"), core.screen_arms(run, survival="time,event")])["p"]


def supervised_scores_tested_again(seed: int) -> ArrayLike:
    data = Noise(seed, 80)
    return _scores_table(data.run("superpca", survival="time,event"), data.phenotype)


def gaps_in_the_references(seed: int) -> ArrayLike:
    data = Noise(seed, references=10)
    data.values = data.values.mask((data.random.random(data.values.shape) < 0.5) & (np.arange(60) < 10))
    return _references(data.run())


def a_number_that_marks_the_references(seed: int) -> ArrayLike:
    data = Noise(seed, 40, 5)
    data.phenotype["purity"] = np.where(data.phenotype["arm"] == "treated", data.random.uniform(0.6, 0.9, 40), 0)
    return core.associate(data.run("pathifier"), outcome="purity", covariates="arm", workers=1)["p"]


def shallow_counts(seed: int) -> ArrayLike:
    data = Noise(seed)
    depth = np.where(data.phenotype["arm"] == "control", 1, 2)
    data.values[:] = data.random.poisson(data.random.gamma(0.8, 1.2, (len(data.values), 1)) * depth)
    return _references(data.run())


def copies_in_a_table_of_scores(seed: int) -> ArrayLike:
    data = Noise(seed).twice()
    return _scores_table(data.run("zscore"), data.phenotype)


def compare(trap: Callable[[Noise], Noise], seed: int) -> ArrayLike:
    first, second = trap(Noise(seed)), trap(Noise(seed))
    second.values = second.values.set_axis(np.roll(second.values.index, _SIZE))
    return Overlap(first.run("zscore"), second.run("zscore")).agreement()["p"]


def _trapped(
    trap: Callable[[Noise], Noise], test: Callable[[Run], ArrayLike], method: str, seed: int, **options: Any
) -> ArrayLike:
    return test(_run(trap, method, seed, **options))


@lru_cache(200)
def _run(trap: Callable[[Noise], Noise], method: str, seed: int, **options: Any) -> Run:
    return trap(Noise(seed, 90, 30)).run(method, **options)


#: By name: the method, its test, and further settings.
_TESTS: dict[str, tuple[str, Callable[[Run], ArrayLike], dict[str, Any]]] = {
    "references, PathTracer": ("pathtracer", _references, {}),
    "references, Pathifier": ("pathifier", _references, {}),
    "references, AES-PCA": ("aespca", _references, {}),
    "references, GSVA": ("gsva", _references, {}),
    "genes": ("zscore", lambda run: run.pathways["p_specific"], {}),
    "survival": ("pathtracer", _survival, {}),
    "survival, SuperPCA": ("superpca", _survival, {"survival": "time,event"}),
    "two-level outcome": ("aespca", partial(_outcome, "response"), {}),
    "numeric outcome": ("aespca", partial(_outcome, "age"), {}),
    "log-rank": ("aespca", partial(_log_rank, "median"), {}),
    "best cut-point": ("aespca", partial(_log_rank, "best"), {}),
    "groups": ("aespca", _groups, {}),
    "heatmap": ("aespca", _tracks, {}),
    "arms": ("pathtracer", _arms, {}),
    "loops": ("pathtracer", lambda run: run.pathways["p_loop"], {}),
}
_TRAPS: dict[str, Callable[[Noise], Noise]] = {
    "copies": Noise.twice,
    "replicates": partial(Noise.twice, noise=0.3),
    "unbalanced batches": Noise.in_batches,
    "small batches": partial(Noise.in_batches, count=18),
    "corrected, balanced": partial(Noise.in_batches, imbalance=0, correct=True),
    "corrected, unbalanced": partial(Noise.in_batches, imbalance=2.5, correct=True),
}

#: By name: from a seed to p-values.
NULLS: dict[str, Callable[[int], ArrayLike]] = {
    **{
        null.__name__.replace("_", " "): null
        for null in (
            supervised_scores_tested_again,
            gaps_in_the_references,
            a_number_that_marks_the_references,
            shallow_counts,
            copies_in_a_table_of_scores,
            paired_outcome,
            survivors_as_references,
            a_runs_own_scores,
            cells_of_six_donors,
        )
    },
    **{
        f"{kind}: {name}": partial(_trapped, trap, test, method, **options)
        for kind, trap in _TRAPS.items()
        for name, (method, test, options) in _TESTS.items()
    },
    **{f"{kind}: compare": partial(compare, trap) for kind, trap in _TRAPS.items()},
}


def p_values(null: str, seeds: int) -> pd.Series:
    return pd.Series(np.concatenate([np.asarray(NULLS[null](seed), float) for seed in range(seeds)])).dropna()


def main() -> None:
    logging.disable()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="only the nulls whose name has one of these")
    parser.add_argument("--seeds", type=int, default=30)
    arguments = parser.parse_args()
    for null in sorted(NULLS):
        if any(word in null for word in arguments.words or [""]):
            p = p_values(null, arguments.seeds)
            print(f"{null}: {(p < 0.05).mean():.1%} of {len(p):,}", flush=True)


if __name__ == "__main__":
    main()
