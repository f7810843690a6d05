"""The command line's grammar. It imports nothing heavy, so that help and usage errors come at once."""

import argparse
import atexit
import gc
import os
import shlex
import sys
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pathtracer_core import __version__
from pathtracer_core.data import GENE_SET_FILES
from pathtracer_core.errors import InputError
from pathtracer_core.runs.store.folders import check_free
from pathtracer_core.settings import OPTIONS, Settings, flag_of

_GROUP_TITLES = {"reading": "reading the files", "samples": "samples", "method": "method", "outcome": "outcome"}
_OF_GENE_SETS = ("gene_set_sheet", "set_layout")
_NOT_FOR_NEW_SAMPLES = (*_OF_GENE_SETS, "reference", "correct_batch")
_NOT_FOR_SCORES = (
    "transform",
    "gene_ids",
    "keep_low_genes",
    "max_missing",
    "gene_column",
    "probe_table",
    *_OF_GENE_SETS,
    "correct_batch",
)


def main(arguments: Sequence[str] | None = None) -> int:
    parsed = _parser().parse_args(arguments)
    options = {name: value for name, value in vars(parsed).items() if name in OPTIONS and value is not None}
    try:
        Settings.from_mapping(options)
        if arguments is None:  # The process is ours.
            _tune_interpreter(lasting=parsed.command == "serve")
        if "out" in parsed:
            check_free(parsed.out, overwrite=parsed.overwrite, inputs=_inputs(parsed))
        from pathtracer_core.cli import commands

        getattr(commands, parsed.command)(parsed, options)
    except InputError as error:
        hint = f" (see {flag_of(error.setting)})" if error.setting and hasattr(parsed, error.setting) else ""
        return _failed(f"{error}{hint}", 2)
    except OSError as error:
        return _failed(
            f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}. Nothing was written.", 2
        )
    except KeyboardInterrupt:
        return _failed("stopped. Nothing was written.", 130)
    return 0


def _tune_interpreter(*, lasting: bool) -> None:
    """Python's defaults spend a third of a small job on searching the libraries for garbage, most of it at exit."""
    gc.set_threshold(50_000 if lasting else 1_000_000)
    atexit.register(gc.freeze)


def run_command(inputs: Mapping[str, str], settings: Settings) -> str:
    """The shell command for a run of these files, by role, with the settings that are not at their defaults."""
    changed = {name: value for name, value in vars(settings).items() if value != getattr(Settings, name)}
    words = ["pathtracer", "run"]
    for name, given in {**inputs, **changed, "out": "results"}.items():
        for value in given if isinstance(given, tuple) else [given]:
            # Set apart by a space, a value that starts with a hyphen would be taken for an option.
            joint = "=" if str(value).startswith("-") else " "
            words.append(flag_of(name) + ("" if value is True else joint + shlex.quote(str(value))))
    return " ".join(words)


def _inputs(parsed: argparse.Namespace) -> list[Path]:
    """Every argument that names a file, so that no command's input can be overlooked."""
    given = [value for name, value in vars(parsed).items() if name not in ("command", "out")]
    return [Path(value) for value in given if isinstance(value, str | Path) and os.path.lexists(value)]


def _failed(message: str, status: int) -> int:
    print(f"pathtracer: {message}", file=sys.stderr)
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="pathtracer", description="Per-sample pathway analysis.")
    parser.add_argument("--version", action="version", version=f"pathtracer {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands", metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")

    serve = command("serve", "start the dashboard")
    serve.add_argument("--host", help="The address to listen on (default: 127.0.0.1).")
    serve.add_argument("--port", type=int, help="(default: 8050)")
    serve.add_argument("--data-dir", type=Path, metavar="DIR", help="The folder that holds all runs and uploads.")

    run = command("run", "score every sample on every pathway")
    run.add_argument("--expression", required=True, metavar="FILE", help="The matrix of genes and samples.")
    run.add_argument("--gene-sets", required=True, metavar="|".join(["FILE", *GENE_SET_FILES]))
    run.add_argument("--phenotype", metavar="FILE", help="A table with a row for each sample.")
    _add_output(run)
    _add_settings(run, OPTIONS)

    associate = command("associate", "test any table of scores against an outcome")
    associate.add_argument("--scores", required=True, metavar="FILE", help="Pathways in rows, samples in columns.")
    associate.add_argument("--phenotype", required=True, metavar="FILE", help="A table with a row for each sample.")
    _add_output(associate)
    _add_settings(associate, settings_of("associate"))

    groups = command("groups", "find the pathways that differ between groups of a stored run")
    groups.add_argument("run_dir", type=Path, metavar="RUN_DIR", help="The folder that `pathtracer run` wrote.")
    groups.add_argument("--group", required=True, metavar="COLUMN", help="The phenotype column that holds the groups.")
    groups.add_argument("--against", metavar="VALUE", help="The group to compare with (default: each with the rest).")
    groups.add_argument("--paired", action="store_true", help="Compare each patient's samples with one another.")
    _add_output(groups, scheduler=False)
    _add_settings(groups, ["subset", "exclude", "batch", "patient", "normal", "covariates", "slopes", "categorical"])

    project = command("project", "score new samples on a stored run")
    project.add_argument("run_dir", type=Path, metavar="RUN_DIR", help="The folder that `pathtracer run` wrote.")
    project.add_argument("--expression", required=True, metavar="FILE", help="The new samples' matrix.")
    project.add_argument("--phenotype", metavar="FILE", help="A table with a row for each new sample.")
    project.add_argument(
        "--align", action="store_true", help="Bring a cohort from another platform onto the run's scale."
    )
    like = "With --align: the run's samples that the cohort resembles. May be repeated."
    project.add_argument("--like", action="append", default=[], metavar="COLUMN=VALUE", help=like)
    refit = "First fit the run again on the genes that both have, and write it to DIR/refitted."
    project.add_argument("--refit", action="store_true", help=refit)
    _add_output(project, scheduler=False)
    _add_settings(project, settings_of("project"))
    return parser


def _add_output(parser: argparse.ArgumentParser, *, scheduler: bool = True) -> None:
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="A new or empty folder.")
    parser.add_argument("--overwrite", action="store_true", help="Replace a result that is already in --out.")
    parser.add_argument("--workers", type=int, metavar="N", help="Threads (default: the CPUs available).")
    if scheduler:
        parser.add_argument("--scheduler", metavar="ADDRESS", help="Hand the work to this Dask scheduler.")


def settings_of(command: str) -> list[str]:
    """What `associate` or `project` takes, here and in Python. Neither fits a method."""
    but = {"associate": _NOT_FOR_SCORES, "project": _NOT_FOR_NEW_SAMPLES}[command]
    return [*(name for name, option in OPTIONS.items() if option.group != "method" and name not in but), "seed"]


def _add_settings(parser: argparse.ArgumentParser, names: Iterable[str]) -> None:
    groups = {group: parser.add_argument_group(title) for group, title in _GROUP_TITLES.items()}
    for name in names:
        option, default = OPTIONS[name], getattr(Settings, name)
        details: dict[str, Any] = {"action": "store_true", "default": None}
        if option.kind is not bool:
            metavar = option.metavar or "|".join(option.choices) or ("N" if option.kind is int else "X")
            details = {"action": "append" if option.kind is tuple else "store", "metavar": metavar}
        note = " May be repeated." if option.kind is tuple else f" (default: {default})" if default else ""
        groups[option.group].add_argument(
            flag_of(name), dest=name, help=option.help.replace("%", "%%") + note, **details
        )
