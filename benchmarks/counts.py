"""How often anything stands out between two like groups whose libraries differ in composition or depth."""

import argparse
import logging
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

import pathtracer_core as core
from benchmarks.common import cohort_files
from pathtracer_core.inputs.ids.identifiers import to_symbols
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.settings import METHOD_NAMES

#: By name: the second group's depth as a share of the first's, and the share of its reads that haemoglobin takes.
TRAPS = {"alike": (1, 0), "30% HBB": (1, 0.3), "a tenth of the depth": (0.1, 0)}
_PLANTED = "HALLMARK_HYPOXIA"


@cache
def _airway() -> pd.Series:
    counts = core.read_expression(cohort_files("airway")[0])
    return counts.rename(to_symbols(set(counts.index))).groupby(level=0).sum().mean(axis=1)


@cache
def _breast_tumours() -> pd.DataFrame:
    expression, phenotype = cohort_files("tcga_brca")
    tissue = core.read_phenotype(phenotype)["tissue"]
    return (2 ** core.read_expression(expression)[tissue.index[tissue != "normal"]] - 1).clip(lower=0)


def replicates(means: pd.Series, n: int, random: np.random.Generator) -> pd.DataFrame:
    """Samples whose genes vary independently about these means, by about 30%."""
    return pd.DataFrame(means.to_numpy()[:, None] * random.gamma(10, 0.1, (len(means), n)), means.index)


#: By name: from a number of samples to their true abundances, genes by samples.
SOURCES: dict[str, Callable[[int, np.random.Generator], pd.DataFrame]] = {
    "airway": lambda n, random: replicates(_airway(), n, random),
    "breast": lambda n, random: _breast_tumours().sample(n, axis=1, random_state=random),
}


def sequenced(abundances: pd.DataFrame, trap: str, depth: float, random: np.random.Generator) -> pd.DataFrame:
    """Counts, with the trap set for the second half of the samples."""
    depth_share, haemoglobin = TRAPS[trap]
    second = np.arange(abundances.shape[1]) >= abundances.shape[1] // 2
    shares = abundances.astype(float) / abundances.sum() * (1 - haemoglobin * second)
    shares.loc["HBB"] = shares.reindex(["HBB"], fill_value=0).iloc[0] + haemoglobin * second
    counts = random.poisson(shares * depth * np.where(second, depth_share, 1))
    return pd.DataFrame(counts, shares.index, [f"S{at}" for at in range(len(second))])


def by_method(values: pd.DataFrame, sets: Any, methods: Iterable[Any], **options: Any) -> dict[str, pd.DataFrame]:
    """By method: the pathways' tests of the second half of the samples against the first."""
    half = values.shape[1] // 2
    phenotype = pd.DataFrame({"group": ["a"] * half + ["b"] * (values.shape[1] - half)}, values.columns)
    phenotype["age"] = np.random.default_rng(0).normal(60, 10, len(phenotype))
    tables = {}
    for method in methods:
        outcome: dict[str, Any] = {"outcome": "age"} if method == "superpca" else {}
        run = core.score(values, sets, phenotype, method=method, reference="group=a", workers=1, **outcome, **options)
        tables[method] = core.ranked(run)
    return tables


def _repeat(arguments: argparse.Namespace, trap: str, seed: int) -> pd.DataFrame:
    random, sets = np.random.default_rng(seed), core.read_gene_sets("hallmark")
    abundances = SOURCES[arguments.source](arguments.samples, random)
    if arguments.planted:
        abundances.iloc[abundances.index.isin(sets[_PLANTED].genes), arguments.samples // 2 :] *= arguments.planted
    values = sequenced(abundances, trap, 30e6, random)
    if arguments.fractional:
        values *= random.uniform(0.9, 1.1, values.shape)
    rows = {
        method: {
            "anything stands out": table["stands_out"].any(),
            "sets with FDR < 0.05": (table["fdr_reference"] < LEVEL).sum(),
            **({"the planted set stands out": table.loc[_PLANTED, "stands_out"]} if arguments.planted else {}),
        }
        for method, table in by_method(values, sets, arguments.methods, transform=arguments.transform).items()
    }
    return pd.DataFrame(rows, dtype=float).T


def main() -> None:
    logging.disable()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--source", choices=SOURCES, default="airway", help="whose abundances are sequenced")
    parser.add_argument("--samples", type=int, default=20)
    parser.add_argument("--repeats", type=int, default=60)
    parser.add_argument("--methods", nargs="+", default=METHOD_NAMES)
    parser.add_argument("--traps", nargs="+", default=list(TRAPS))
    parser.add_argument("--transform", default="auto")
    parser.add_argument("--fractional", action="store_true", help="scale each count a little, as tximport does")
    parser.add_argument("--planted", type=float, help=f"multiply {_PLANTED}'s genes by this in the second group")
    arguments = parser.parse_args()
    for trap in arguments.traps:
        mean = sum(_repeat(arguments, trap, seed) for seed in range(arguments.repeats)) / arguments.repeats
        print(f"{trap}, mean of {arguments.repeats} repeats\n{mean.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    main()
