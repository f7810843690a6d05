"""Times one of GSEApy's or decoupler's methods for benchmarks/standard.py, in an interpreter that has them."""

import json
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd


def score(peer: str, expression: pd.DataFrame, sets: dict[str, list[str]], threads: int) -> None:
    package, method = peer.split(".")
    if package == "gseapy":
        import gseapy

        getattr(gseapy, method)(expression, sets, outdir=None, min_size=1, max_size=len(expression), threads=threads)
    else:
        import decoupler

        net = pd.Series(sets).explode().rename_axis("source").reset_index(name="target")
        scores_only = {"times": 0} if method == "gsea" else {}
        getattr(decoupler.mt, method)(expression.T, net, tmin=1, **scores_only)


def main(peer: str, folder: str, n_samples: str, threads: str) -> None:
    names = json.loads(Path(folder, "names.json").read_text())
    values = np.load(Path(folder, "expression.npy"))[:, : int(n_samples)]
    expression = pd.DataFrame(values, names["genes"]).add_prefix("sample ")
    score(peer, expression.iloc[:, :4], dict(list(names["sets"].items())[:3]), int(threads))  # imports and compiles
    start = time.perf_counter()
    score(peer, expression, names["sets"], int(threads))
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main(*sys.argv[1:])
