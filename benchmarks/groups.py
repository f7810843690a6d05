"""What stands out in TCGA's cohorts where there is nothing to find, and where a pathway's genes go both ways."""

import argparse
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import pathtracer_core as core
from benchmarks.common import cohort_files, timed
from pathtracer_core.runs.contrast import gene_tests
from pathtracer_core.runs.run import Run

_RANDOM = np.random.default_rng(0)


def _with_column(run: Run, values: Iterable[object]) -> Run:
    return replace(run, cohort=replace(run.cohort, phenotype=run.phenotype.assign(label=np.array(values, object))))


def random_sets(run: Run) -> None:
    genes = run.cohort.expression.index
    sets = {
        name: core.GeneSet(tuple(_RANDOM.choice(genes, size, replace=False)))
        for name, size in run.pathways["n_genes"].items()
    }
    seconds, tests = timed(lambda: gene_tests(replace(run, cohort=replace(run.cohort, gene_sets=sets))), 3)
    print(f"Random sets with p_specific < 0.05: {(tests['p_specific'] < 0.05).mean():.1%} ({seconds:.2f} s)")


def planted_both_ways(run: Run, repeats: int) -> None:
    """Among 100 tumours, half are cases. In them, half of one pathway's genes go 1.5 SD up and half go as far down."""
    tumours, names, places = run.samples[run.phenotype["tissue"] != "normal"], run.pathways.index, []
    for _ in range(repeats):
        expression = run.cohort.expression[_RANDOM.choice(tumours, 100, replace=False)].copy()
        sets = {name: run.cohort.gene_sets[name] for name in _RANDOM.choice(names, 248, replace=False)}
        planted = next(iter(sets))
        genes, cases = run.genes(planted), expression.columns[50:]
        shifts = 1.5 * expression.loc[genes].std(axis=1) * (-1) ** np.arange(len(genes))
        expression.loc[genes, cases] = expression.loc[genes, cases].add(shifts, axis=0).astype(np.float32)
        phenotype = pd.DataFrame({"group": np.repeat(["control", "case"], 50)}, expression.columns)
        table = core.ranked(core.pathtracer(expression, sets, phenotype, reference="group=control"))
        places.append(table.index.get_loc(planted) + 1 if table.at[planted, "stands_out"] else np.inf)
    print(f"A pathway whose genes go both ways stands out at these places among 248: {sorted(places)}")


def shuffled_groups(run: Run, column: str, shuffles: int) -> None:
    values, known = run.phenotype[column].to_numpy(copy=True), run.phenotype[column].notna().to_numpy()
    found = []
    for _ in range(shuffles):
        values[known] = _RANDOM.permutation(values[known])
        found.append(core.groups(_with_column(run, values), "label").contrasts["stands_out"].any())
    print(f"{run.method.title}, shuffles of {column} in which anything stands out: {np.mean(found):.1%} of {shuffles}")


def shuffled_references(run: Run, shuffles: int) -> None:
    """References drawn at random among 60 tumours, but mostly from one ER status, which is the covariate."""
    tumours = run.phenotype[run.phenotype["er_ihc"].isin(["positive", "negative"])].groupby("er_ihc").head(30)
    sets = {name: run.cohort.gene_sets[name] for name in run.pathways.index[::8]}
    small = core.pathtracer(run.cohort.expression[tumours.index], sets, tumours, reference="er_ihc=negative")
    positive, rows = (small.phenotype["er_ihc"] == "positive").to_numpy(), []
    for _ in range(shuffles):
        plain, confounded = (np.where(_RANDOM.random(60) < share, "a", "b") for share in (0.3, 0.5 - 0.4 * positive))
        own = core.ranked(core.change_reference(_with_column(small, plain), "label=a"))
        again = core.change_reference(_with_column(small, confounded), "label=a")
        adjusted = core.groups(again, "label", against="a", covariates=["er_ihc"]).contrasts
        rows.append([own["stands_out"].any(), adjusted["stands_out"].any(), (adjusted["p"] < 0.05).mean()])
    shares = pd.DataFrame(rows, dtype=float).mean()
    print(f"Random references in which anything stands out: {shares[0]:.1%} of {shuffles}")
    print(f"The same, confounded and adjusted: {shares[1]:.1%}, with {shares[2]:.1%} of all p below 0.05")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--run", type=Path, help="a stored run of it against its normals, in place of a new one")
    parser.add_argument("--shuffles", type=int, default=200)
    arguments, (expression, phenotype) = parser.parse_args(), cohort_files("tcga_brca")
    if arguments.run:
        run = core.load_run(arguments.run)
    else:
        run = core.pathtracer(expression, "reactome", phenotype, reference="tissue=normal")
    print("First ten:", "; ".join(core.ranked(run).index[:10]))
    random_sets(run)
    lung, lung_phenotype = cohort_files("tcga_luad")
    print("TCGA-LUAD:", end=" ")
    random_sets(core.zscore(lung, "reactome", lung_phenotype, reference="tissue=normal", min_genes=10))
    planted_both_ways(run, 20)
    ssgsea = core.score(run.cohort.expression, run.cohort.gene_sets, run.phenotype, method="ssgsea")
    for scored, column in product((run, ssgsea), ("tissue", "pam50")):
        shuffled_groups(scored, column, arguments.shuffles)
    shuffled_references(run, arguments.shuffles)


if __name__ == "__main__":
    main()
