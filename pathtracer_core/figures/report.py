"""A run as one HTML file that needs no server and no network."""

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


def render_report(run: Run, title: str, table: pd.DataFrame, sections: Sequence[Section], *, simulated: bool) -> str:
    """`table` holds the leading pathways, as text."""
    return TEMPLATES.get_template("report.html").render(
        title=title,
        simulated=simulated,
        paragraph=methods_paragraph(run),
        settings=stated_settings(run),
        sources=run.cohort.sources,
        findings=run.findings,
        table=table,
        total=len(run.pathways),
        sections=sections,
        font=FONT,
        config=CONFIG,
        plotly=get_plotlyjs(),
    )
