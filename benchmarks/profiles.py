"""Patients' profiles in TCGA's cohorts, on Hallmark: what leads them, and how normals and planted changes fare."""

import argparse
import logging

import numpy as np
import pandas as pd

import pathtracer_core as core
from benchmarks.common import cohort_files
from pathtracer_core.downstream.profile import Sample, profile
from pathtracer_core.runs.run import Run

_RANDOM = np.random.default_rng(0)
_FOLDS, _REPEATS, _PLANTED = 5, 10, 100


def _on(run: Run, samples: pd.Index) -> Run:
    given = run.cohort.expression[samples], run.cohort.gene_sets, run.phenotype.loc[samples, ["tissue"]]
    return getattr(core, run.settings.method)(*given, reference="tissue=normal", transform="none")


def _placed(run: Run, expression: pd.DataFrame) -> dict[str, pd.DataFrame]:
    placed = core.project(run, expression)
    return {name: profile(Sample(run, name, placed)) for name in placed.scores}


def leaders(run: Run, tumours: pd.Index) -> None:
    tables = [profile(Sample(run, name)) for name in tumours]
    shares = pd.Series([table.index[0] for table in tables]).value_counts(normalize=True)
    print(f"  Most often first: {shares.index[0]}, in {shares.iloc[0]:.1%} of tumours")
    print(f"  Tumours with any deregulated pathway: {np.mean([table['deregulated'].any() for table in tables]):.1%}")


def held_out_normals(run: Run, tumours: pd.Index, normals: pd.Index) -> None:
    folds = np.array_split(_RANDOM.permutation(normals), _FOLDS)
    few = [pd.Index(_RANDOM.choice(normals, 10, replace=False)) for _ in range(_REPEATS)]
    for design, choices in {"four fifths of them": map(normals.drop, folds), "ten of them": few}.items():
        found = []
        for references in choices:
            without = _on(run, references.append(pd.Index(_RANDOM.choice(tumours, 200, replace=False))))
            tables = _placed(without, run.cohort.expression[normals.drop(references)])
            found += [table["deregulated"].any() for table in tables.values()]
        print(f"  Held-out normals with any deregulated pathway, with {design} as references: {np.mean(found):.1%}")


def planted(run: Run, tumours: pd.Index) -> None:
    """In each of some tumours, one pathway's genes are moved by 2 SD: all up, all down, or half each way."""
    new, sds = run.cohort.expression[tumours[:_PLANTED]].astype(float), run.cohort.expression[tumours].std(axis=1)
    chosen = dict(zip(new, _RANDOM.choice(run.pathways.index, _PLANTED), strict=True))
    for at, (name, pathway) in enumerate(chosen.items()):
        genes = run.genes(pathway)
        new.loc[genes, name] += 2 * sds[genes] * np.resize([[1], [-1], [1, -1]][at % 3], len(genes))
    first = [table.index[0] == chosen[name] for name, table in _placed(run, new).items()]
    print(f"  The planted pathway is first in {np.mean(first):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("methods", nargs="*", default=["pathtracer", "pathifier", "gsva"])
    logging.getLogger("pathtracer_core").setLevel("ERROR")
    for method in parser.parse_args().methods:
        for cohort in "tcga_luad", "tcga_brca":
            expression, phenotype = cohort_files(cohort)
            run = core.score(expression, "hallmark", phenotype, method=method, reference="tissue=normal")
            tumours, normals = (run.samples[run.phenotype["tissue"] == kind] for kind in ("tumour", "normal"))
            print(f"{run.method.title} on {cohort}", flush=True)
            leaders(run, tumours)
            held_out_normals(run, tumours, normals)
            planted(run, tumours)


if __name__ == "__main__":
    main()
