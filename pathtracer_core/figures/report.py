"""A run as one HTML file that needs no server and no network."""

from base64 import b64encode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import jinja2
import pandas as pd
import plotly.graph_objects as go
from plotly.offline import get_plotlyjs

from pathtracer_core.downstream.wording import methods_paragraph, stated_settings
from pathtracer_core.figures.theme import CONFIG, FONT
from pathtracer_core.runs.run import Run

TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"), autoescape=True)


@dataclass(frozen=True)
class Section:
    title: str
    #: By caption. The first is drawn large.
    figures: Mapping[str, go.Figure]
    facts: Mapping[str, str] = field(default_factory=dict)
    remark: str = ""


@dataclass(frozen=True)
class Validated:
    """What a report says of the run's validation cohorts."""

    paragraph: str
    facts: Mapping[str, str]
    #: The leading pathways that were carried forward, as text.
    table: pd.DataFrame
    #: By caption.
    figures: Mapping[str, go.Figure]


def render_report(
    run: Run,
    title: str,
    table: pd.DataFrame,
    sections: Sequence[Section],
    *,
    simulated: bool,
    validated: Validated | None = None,
) -> str:
    """`table` holds the leading pathways, as text."""
    return TEMPLATES.get_template("report.html").render(
        title=title,
        simulated=simulated,
        paragraph=methods_paragraph(run),
        validated=validated,
        settings=stated_settings(run),
        sources=run.cohort.sources,
        findings=run.findings,
        table=table,
        total=len(run.pathways),
        sections=sections,
        still=_still,
        font=FONT,
        config=CONFIG,
        plotly=get_plotlyjs(),
    )


def _still(figure: go.Figure) -> str:
    """The address of a 3D figure's picture for paper. A browser would print only the scenes near the window."""
    from pathtracer_core.figures.curves.vector import vector_image

    return "data:image/svg+xml;base64," + b64encode(vector_image(figure, "svg", aspect=1.15)).decode()
