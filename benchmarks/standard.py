"""ssGSEA and GSVA beside GSEApy and decoupler, on TCGA-BRCA with Reactome: from a matrix in memory to scores.

The peers take minutes, so they score the first `--samples` samples and their times are scaled in proportion. That
favours their GSVA, whose kernel grows with the square of the samples.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.common import cohort_files, timed
from pathtracer_core.compute.parallel import available_workers
from pathtracer_core.inputs.loading import load_cohort
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings

#: By our method: its peers, and how many times faster it is meant to be. decoupler has no ssGSEA; its GSEA without
#: permutations is the nearest, and AUCell its quickest score by ranks.
PEERS = {
    "ssgsea": {"gseapy.ssgsea": 100, "decoupler.gsea": 2, "decoupler.aucell": 2},
    "gsva": {"gseapy.gsva": 50, "decoupler.gsva": 2},
}


def time_peer(python: str, peer: str, folder: str, n_samples: int) -> float:
    script = Path(__file__).with_name("standard_peers.py")
    command = [python, "-P", str(script), peer, folder, str(n_samples), str(available_workers())]
    return float(subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.split()[-1])


def compare_with_peers(python: str, n_samples: int) -> None:
    cohort = load_cohort(cohort_files("tcga_brca")[0], "reactome", None, Settings())
    n_samples = min(n_samples, len(cohort.phenotype))
    for method, peers in PEERS.items():
        ours, run = timed(partial(analyse, cohort, Settings(method=method)), 3)
        print(f"{run}: {ours:.2f} s")
        names = {"genes": list(cohort.expression.index), "sets": {name: list(run.genes(name)) for name in run.models}}
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "expression.npy"), cohort.expression.to_numpy())
            Path(folder, "names.json").write_text(json.dumps(names))
            for peer, target in peers.items():
                theirs = time_peer(python, peer, folder, n_samples) * len(run.samples) / n_samples
                print(
                    f"  {peer}: {theirs:.1f} s, from {n_samples} samples; {theirs / ours:.0f} times (target {target})"
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", default=sys.executable, metavar="PYTHON", help="one with gseapy and decoupler")
    parser.add_argument("--samples", type=int, default=300, metavar="N", help="how many the peers score")
    arguments = parser.parse_args()
    compare_with_peers(arguments.peers, arguments.samples)


if __name__ == "__main__":
    main()
