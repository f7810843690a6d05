"""Signatures and docstrings for the public functions, with each option taken from its declaration."""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, TypeVar, get_args

from pathtracer_core.settings import OPTIONS, Settings

Function = TypeVar("Function", bound=Callable[..., Any])

#: The parameters that several functions have, and that are no settings.
SHARED = {
    "expression": "Genes by samples: a DataFrame or a file. Or an AnnData, whose obs is then the default phenotype.",
    "gene_sets": "A mapping of name to genes, a file, or reactome, wikipathways, hallmark, progeny or progeny500.",
    "phenotype": "A row for each sample: a DataFrame indexed by sample, or a file.",
    "run": "What a scoring function or `load_run` returned.",
    "pathway": "A name in `run.pathways`.",
    "pathways": "Names in `run.pathways`.",
    "group": "The phenotype column that holds the groups.",
    "against": "The group that the others are compared with.",
    "k": "The number of clusters of samples.",
    "how": "What `clustering` returned. By default, `clustering(run)`.",
    "by": "A phenotype column, or groups indexed by sample, such as those of `clusters`.",
    "split": "Where the score is cut. The p of `best` allows for the search.",
    "within": "A phenotype column. Curves are compared in each of its levels, and by a stratified test.",
    "cap": "Censor all follow-up at this time.",
    "workers": "Threads. By default, the CPUs available. The numbers do not depend on it.",
    "scheduler": "The address of a Dask scheduler to hand the work to.",
    "progress": "Is called with the stage, and the fraction of it that is done.",
}
HEADING = "Parameters\n----------"


def documented(function: Function) -> Function:
    """Spells out `**options: Unpack[...]` as keyword-only parameters, and lists all parameters in the docstring.

    A line "name: meaning" there describes a parameter that is the function's own.
    """
    signature = inspect.signature(function)
    parameters = {parameter.name: parameter for parameter in _spelt_out(signature)}
    own = re.compile(rf"^({'|'.join(parameters)}): (.*)\n?", re.MULTILINE)
    text = inspect.getdoc(function) or ""
    meanings = {name: meaning(name) for name in parameters} | dict(own.findall(text))
    listed = (f"{name}\n{_paragraph(meaning)}" for name, meaning in meanings.items())
    function.__doc__ = "\n".join([own.sub("", text).strip(), "", HEADING, *listed])
    function.__signature__ = signature.replace(parameters=list(parameters.values()))  # type: ignore[attr-defined]
    return function


@cache
def _paragraph(text: str) -> str:
    return textwrap.indent(textwrap.fill(text, 100), "    ")


def _spelt_out(signature: inspect.Signature) -> Iterator[inspect.Parameter]:
    for parameter in signature.parameters.values():
        if parameter.kind is not parameter.VAR_KEYWORD:
            yield parameter
            continue
        for name, kind in get_args(parameter.annotation)[0].__annotations__.items():
            yield inspect.Parameter(
                name, parameter.KEYWORD_ONLY, default=getattr(Settings, name, None), annotation=kind
            )


def meaning(name: str) -> str:
    if name not in OPTIONS:
        return SHARED.get(name, "")
    option = OPTIONS[name]
    if option.kind is tuple:
        return f"{option.help} One {option.metavar}, or a list of them."
    in_parts = bool(option.joint) and option.joint in str(option.metavar)
    return option.help + f" As {option.metavar}, or a tuple of the parts." * in_parts
