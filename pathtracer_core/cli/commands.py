"""What each command does. Each takes its parsed arguments and the settings among them."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pathtracer_core as core
from pathtracer_core.compute.parallel import Progress
from pathtracer_core.findings import LOG, Finding
from pathtracer_core.runs.store.folders import new_folder

if TYPE_CHECKING:  # `serve` starts its worker before it imports anything slow.
    import pandas as pd

# A command lists the findings itself, once its progress bar is gone.
LOG.addHandler(logging.NullHandler())


def serve(arguments: Namespace, options: dict[str, Any]) -> None:
    package = Path(__file__).parents[1]
    installed = package / "dashboard"
    sys.path.insert(0, str(installed if installed.is_dir() else package.parent))
    import_module("server.main").serve(
        import_module("app").create_app, arguments.host, arguments.port, arguments.data_dir
    )


def run(arguments: Namespace, options: dict[str, Any]) -> None:
    with _progress_bar() as progress:
        progress("Reading", 0)
        keywords = _execution(arguments, progress) | options
        result = core.score(arguments.expression, arguments.gene_sets, arguments.phenotype, **keywords)
        progress("Saving", 1)
        core.save_run(result, arguments.out, overwrite=arguments.overwrite)
    done = f"Scored {len(result.samples):,} samples on {len(result.pathways):,} pathways with {result.method.title}"
    _report([*result.findings, *_noted(result.pathways)], done, arguments.out)


def associate(arguments: Namespace, options: dict[str, Any]) -> None:
    from pathtracer_core.runs.tables import write_findings, write_tsv

    with _progress_bar() as progress:
        table = core.associate(arguments.scores, arguments.phenotype, **_execution(arguments, progress), **options)
    findings = table.attrs.pop("findings")
    with new_folder(arguments.out, overwrite=arguments.overwrite) as staging:
        write_tsv(table, staging / "pathways.tsv")
        write_findings(findings, staging)
    _report([*findings, *_noted(table)], f"Tested {len(table):,} pathways", arguments.out)


def groups(arguments: Namespace, options: dict[str, Any]) -> None:
    from pathtracer_core.runs.tables import write_findings, write_tsv

    asked = {name: getattr(arguments, name) for name in ("group", "against", "paired", "workers")}
    with _progress_bar() as progress:
        result = core.groups(arguments.run_dir, progress=progress, **asked, **options)
    with new_folder(arguments.out, overwrite=arguments.overwrite) as staging:
        write_tsv(result.contrasts, staging / "contrasts.tsv")
        write_tsv(result.pathways, staging / "pathways.tsv")
        write_findings(result.findings, staging)
    _report(result.findings, f"Tested {len(result.pathways):,} pathways in {result.design.summary}", arguments.out)


def project(arguments: Namespace, options: dict[str, Any]) -> None:
    from pathtracer_core.runs.tables import listed_layers, write_findings, write_layers, write_tsv

    stored, files = core.load_run(arguments.run_dir), (arguments.expression, arguments.phenotype)
    asked = {name: getattr(arguments, name) for name in ("align", "like", "workers")} | options
    placed = core.project(stored, *files, **asked)
    if arguments.refit:
        with _progress_bar() as progress:
            stored = core.refit(stored, placed.absent, workers=arguments.workers, progress=progress)
        placed = core.project(stored, *files, **asked)
    with new_folder(arguments.out, overwrite=arguments.overwrite) as staging:
        layers = listed_layers(placed.layers, stored.method)
        write_layers({**layers, "distance": placed.distance, "measured": placed.measured}, staging)
        write_findings(placed.findings, staging)
        if placed.pathways is not None:
            write_tsv(placed.pathways, staging / "pathways.tsv")
        if arguments.refit:
            core.save_run(stored, staging / "refitted")
    findings = [*placed.findings, *([] if placed.pathways is None else _noted(placed.pathways))]
    _report(findings, "Placed {1:,} samples on {0:,} pathways".format(*placed.scores.shape), arguments.out)


def _execution(arguments: Namespace, progress: Progress) -> dict[str, Any]:
    return {"workers": arguments.workers, "scheduler": arguments.scheduler, "progress": progress}


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and nothing in a log."""
    if not sys.stderr.isatty():
        yield lambda stage, fraction: None
        return
    from tqdm import tqdm

    with tqdm(total=1, leave=False, bar_format="{l_bar}{bar}| {elapsed}<{remaining}") as bar:
        # The one message that comes meanwhile, that kernels are being compiled, needs a line of its own.
        logging.getLogger("pathtracer_core.compute.compiled").addFilter(lambda _: bar.clear() or True)

        def show(stage: str, fraction: float) -> None:
            if stage != bar.desc:
                bar.set_description_str(stage)
                bar.reset()
            bar.update(fraction - bar.n)

        yield show


def _noted(table: "pd.DataFrame") -> list[Finding]:
    """The table's notes by kind, so that a missing p or a sample set aside does not wait to be found in the file."""
    if "note" not in table:
        return []
    notes = table["note"].dropna()
    kinds = notes.groupby([note.split(" of '")[0] for note in notes]).groups
    return [Finding("pathway", f"with a note ({kind})", tuple(names), False) for kind, names in kinds.items() if kind]


def _report(findings: Iterable[object], done: str, folder: Path) -> None:
    for finding in findings:
        print(f"- {finding}", file=sys.stderr)
    print(f"{done}. Results are in {folder}")
