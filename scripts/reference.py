"""Writes what derives from the declarations: the keyword options' types, each method's function, and the API reference.

Run it as `make reference`. A test fails while any of these files is out of step.
"""

import ast
import dataclasses
import inspect
import json
import re
import textwrap
from collections.abc import Iterable, Iterator
from importlib import import_module, reload
from pathlib import Path
from typing import Any

import pathtracer_core
from pathtracer_core.cli.grammar import settings_of
from pathtracer_core.methods import get_method
from pathtracer_core.options.signatures import HEADING, SHARED, meaning
from pathtracer_core.settings import METHOD_NAMES, OPTIONS, Settings

ROOT = Path(__file__).parents[1]
_EXECUTION = {"workers": "int | None", "scheduler": "str | None", "progress": "Progress | None"}
_KEYWORDS_HEAD = '''"""The keyword options of the public functions, for editors and type checkers.

Written from settings.py by `make reference`: do not edit.
"""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

from pathtracer_core.compute.parallel import Progress

# fmt: off
'''
_METHODS_HEAD = '''"""One function for each method.

Written from the methods' records by `make reference`: do not edit.
"""

from typing import Unpack

from pathtracer_core.interface.scoring import Expression, GeneSets, Table, score
from pathtracer_core.options import keywords
from pathtracer_core.options.signatures import documented
from pathtracer_core.runs.run import Run

# fmt: off
'''
_METHOD = '''

@documented
def {name}(
    expression: Expression,
    gene_sets: GeneSets,
    phenotype: Table | None = None,
    **options: Unpack[keywords.{options}Options],
) -> Run:
    """Scores by {title}.

{text}
    """
    return score(expression, gene_sets, phenotype, method="{name}", **options)
'''
_PUBLIC_NAMES = "pathtracer_core/__init__.pyi"
_REFERENCE_HEAD = """# Python reference

Made from the docstrings by `make reference`. With `import pathtracer_core as pt`, `help(pt.NAME)` also lists each of
a function's [options](#options). The transformers' parameters are [options too](methods/sparse.md#in-scikit-learn).
For a start, see [command line and Python](command-line.md#python).
"""


def _annotation(name: str) -> str:
    if name in _EXECUTION:
        return _EXECUTION[name]
    option = OPTIONS[name]
    kinds = ["str | Sequence[str]" if option.kind is tuple else option.kind.__name__]
    if option.choices:
        choices = ", ".join(map(json.dumps, option.choices))
        wrapped = textwrap.fill(
            choices + ",", 116, initial_indent=" " * 8, subsequent_indent=" " * 8, break_on_hyphens=False
        )
        kinds = [f"Literal[{choices}]" if len(choices) < 80 else f"Literal[\n{wrapped}\n    ]"]
    kinds += ["Sequence[str | float]"] * bool(option.joint) + ["PathLike[str]"] * (option.metavar == "FILE")
    return " | ".join(kinds + ["float"] * (option.metavar == "VALUE") + ["None"] * (getattr(Settings, name) is None))


def _typed_dict(name: str, keys: Iterable[str], base: str = "TypedDict") -> str:
    body = "".join(f"    {key}: {_annotation(key)}\n" for key in keys) or "    pass\n"
    return f"\n\nclass {name}Options({base}, total=False):\n{body}"


def keywords() -> str:
    own = {name: get_method(name).options for name in METHOD_NAMES}
    particular = [name for name in OPTIONS if any(name in options for options in own.values())]
    # What a script sets most often comes first.
    order = sorted(OPTIONS, key=lambda name: ("samples", "method", "outcome", "reading").index(OPTIONS[name].group))
    common = [name for name in order if name not in (*particular, "method")]
    parts = [
        _typed_dict("Run", [*common, *_EXECUTION]),
        *(_typed_dict(name.capitalize(), options, "RunOptions") for name, options in own.items() if options),
        _typed_dict("Score", ["method", *particular], "RunOptions"),
        _typed_dict("Associate", [*(name for name in order if name in settings_of("associate")), *_EXECUTION]),
        _typed_dict("Project", settings_of("project")),
        _typed_dict("Reading", [name for name in order if OPTIONS[name].group == "reading"]),
        _typed_dict("Survival", ["survival", "event_value", "subset"]),
        _typed_dict("Cox", ["covariates", "slopes"], "SurvivalOptions"),
    ]
    return _KEYWORDS_HEAD + "".join(parts)[1:]


def _function(name: str) -> str:
    method = get_method(name)
    layers = ", ".join(f"`{layer}` ({label})" for layer, label in method.layers.items())
    sentences = {
        method.summary: True,
        'Give the reference group as `reference="COLUMN=VALUE"`.': method.needs_reference,
        "Give the outcome as `survival=(TIME, EVENT)` or `outcome=COLUMN`.": method.supervised,
        "A gene set may also be a mapping of gene to weight.": method.uses_weights,
        f"`run.layers` can hold {layers}.": bool(method.companion_layers) or method.supervised,
    }
    text = textwrap.fill(" ".join(sentence for sentence, applies in sentences.items() if applies), 116)
    options = name.capitalize() if method.options else "Run"
    return _METHOD.format(name=name, options=options, title=method.title, text=textwrap.indent(text, " " * 4))


def methods() -> str:
    return _METHODS_HEAD + "".join(map(_function, METHOD_NAMES))[1:]


def public_names() -> str:
    """The list as it stands, with a line for each method's function."""
    lines = "".join(f"from .interface.methods import {name} as {name}\n" for name in sorted(METHOD_NAMES))
    return re.sub(r"(from \.interface\.methods .*\n)+", lines, (ROOT / _PUBLIC_NAMES).read_text(encoding="utf-8"))


def _call(name: str, thing: Any) -> str:
    """Its parameters as they are written, with defaults and without types."""
    if inspect.isclass(thing):
        parameters = inspect.signature(thing).parameters if hasattr(thing, "fit_transform") else ()
        return f"{name}({', '.join(parameters)})" if parameters else name
    written = ast.parse(inspect.getsource(thing)).body[0]
    assert isinstance(written, ast.FunctionDef)
    shown = inspect.signature(thing).parameters
    own = [argument.arg for argument in (*written.args.args, *written.args.kwonlyargs)]
    bare = [shown[key].replace(annotation=inspect.Parameter.empty) for key in own]
    options = [inspect.Parameter("options", inspect.Parameter.VAR_KEYWORD)] * bool(written.args.kwarg)
    return f"{name}{inspect.Signature(bare + options)}"


def _entry(name: str, thing: Any) -> str:
    text, _, listed = (inspect.getdoc(thing) or "").partition(HEADING)
    meanings = {
        key: " ".join(lines.split()) for key, lines in re.findall(r"^(\w+)\n((?: .*\n?)*)", listed, re.MULTILINE)
    }
    own = [f" `{key}`: {told}" for key, told in meanings.items() if told != meaning(key)]
    if dataclasses.is_dataclass(thing) and thing is not Settings and not hasattr(thing, "fit_transform"):
        members = dict.fromkeys([*thing.__annotations__, *vars(thing)])
        own.append(f" Has {', '.join(f'`{key}`' for key in members if not key.startswith('_'))}.")
    return f"- **`{_call(name, thing)}`**  \n  {' '.join(text.split())}{''.join(own)}\n"


def _sections() -> Iterator[tuple[str, dict[str, Any]]]:
    public = {name: getattr(pathtracer_core, name) for name in vars(pathtracer_core)["__all__"]}
    plot = import_module("pathtracer_core.plot")
    yield "Functions", {name: thing for name, thing in public.items() if inspect.isfunction(thing)}
    yield "Figures", {f"plot.{name}": getattr(plot, name) for name in plot.__all__}
    yield "Classes", {name: thing for name, thing in public.items() if inspect.isclass(thing)}


def reference() -> str:
    sections = [
        f"\n## {title}\n\n" + "".join(_entry(name, thing) for name, thing in things.items())
        for title, things in _sections()
    ]
    rows = [f"| `{name}` | | {told} |" for name, told in SHARED.items()]
    for name, option in OPTIONS.items():
        default = getattr(Settings, name)
        choices = f" One of {', '.join(option.choices)}." * bool(option.choices)
        told = (meaning(name) + choices).replace("|", "\\|")
        rows.append(f"| `{name}` | {'' if default in (None, ()) else f'`{default!r}`'} | {told} |")
    table = "\n".join(["\n## Options\n", "| Name | Default | Meaning |", "|---|---|---|", *rows, ""])
    return _REFERENCE_HEAD + "".join(sections) + table


#: In this order: the reference imports the functions, which import their options.
GENERATED = {
    "pathtracer_core/options/keywords.py": keywords,
    "pathtracer_core/interface/methods.py": methods,
    _PUBLIC_NAMES: public_names,
    "docs/python-reference.md": reference,
}

if __name__ == "__main__":
    for path, content in GENERATED.items():
        (ROOT / path).write_text(content(), encoding="utf-8")
        reload(pathtracer_core)  # It reads its public names on import, and they may just have changed.
