"""What the PathTracer and Pathifier benchmarks share."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.methods.pathtracer import loop_test


def sample_by_size(gene_sets: Mapping[str, GeneSet], count: int) -> dict[str, GeneSet]:
    """Sets of 10 genes or more, at evenly spaced quantiles of size.

    The very largest are missed, and they cost R most, so a time scaled up from this sample flatters R.
    """
    ranked = sorted((n for n in gene_sets if len(gene_sets[n].genes) >= 10), key=lambda n: len(gene_sets[n].genes))
    names = [ranked[int((i + 0.5) * len(ranked) / count)] for i in range(count)] if count < len(ranked) else ranked
    return {name: gene_sets[name] for name in names}


def forget_loop_nulls() -> None:
    """So that a repeat draws them again, as a new process would."""
    loop_test._pool.cache_clear()
    loop_test._draws.cache_clear()


def run_r(script: str, files: tuple[Path, Path], gene_sets: Mapping[str, GeneSet], *arguments: float) -> list[str]:
    """The words that one of our R scripts prints, given a cohort's files and these sets."""
    with tempfile.TemporaryDirectory() as folder:
        sets = Path(folder, "sets.gmt")
        sets.write_text("".join("\t".join([name, "-", *found.genes]) + "\n" for name, found in gene_sets.items()))
        command = ["Rscript", *map(str, (Path(__file__).with_name(script), *files, sets, *arguments))]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.split()
