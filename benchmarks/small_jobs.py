"""What should feel instant: help, a small job as a command and in Python, and a second start of the server."""

import tempfile

import pathtracer_core as core
from benchmarks.common import cohort_files, pathtracer, time_command, timed
from tests.serving import serving

_REPEATS = 5


def main() -> None:
    print(f"pathtracer --help: {timed(lambda: pathtracer('--help'), _REPEATS)[0]:.2f} s (target 0.3)")
    expression, phenotype = cohort_files("sheffer_colon")
    options = {"expression": expression, "gene-sets": "reactome", "phenotype": phenotype, "reference": "tissue=normal"}
    print(f"sheffer_colon with Reactome, as a command: {time_command(options, _REPEATS):.2f} s (target 3)")
    seconds, _ = timed(lambda: core.pathtracer(expression, "reactome", phenotype, reference="tissue=normal"), _REPEATS)
    print(f"The same in a Python session: {seconds:.2f} s")
    with tempfile.TemporaryDirectory() as folder, serving(folder, examples=True) as server:
        server.wait_until_idle()
        restarts = []
        for _ in range(_REPEATS):
            server.stop()
            restarts.append(timed(server.start)[0])
    print(f"A second start of the server: {sorted(restarts)[_REPEATS // 2]:.2f} s (target 5)")


if __name__ == "__main__":
    main()
