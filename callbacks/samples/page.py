"""One sample's profile, whatever the method."""

from dataclasses import replace
from typing import Any
from urllib.parse import parse_qs

import numpy as np
import pandas as pd
from dash import html

from callbacks.components.panels import Chart, Click, Table, panel
from callbacks.samples.new_samples import projection_of
from pages.components.choices import COLOUR, PATHWAY, SAMPLE, colour_column, default_group, score_label
from pages.components.controls import Choice, set_button
from pages.components.grid import Column
from pages.components.models import name_columns
from pages.components.panels import facts, toolbar
from pages.components.view import View, address
from pages.pathways import SEARCH
from pages.samples.new_samples import SOURCE
from pages.samples.page import Panel, caption
from pathtracer_core.downstream.filters import passing
from pathtracer_core.downstream.profile import Sample, profile, summary
from pathtracer_core.downstream.screens import titles
from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.figures.curves.curve import (
    CurveStyle,
    add_new_sample,
    curve_data,
    curve_figure,
    farther_back,
    score_hover,
)
from pathtracer_core.figures.profile import place_in_distribution, profile_figure, render_sheet
from pathtracer_core.inputs.columns import grouping_columns, labels
from pathtracer_core.workspace.current import workspace

_DRAWN, _PRINTED = 10, 18
#: Phenotype values that fit on the printed page, and other samples that are offered as buttons.
_MOST_PRINTED_FACTS, _MOST_RELATIVES = 25, 12


def _new_names(view: View) -> pd.Index:
    projection = projection_of(view)
    return projection.scores.columns if projection else pd.Index([])


def _first_compared(view: View) -> str:
    references = view.run.references
    return str(view.run.samples[0 if references is None else references.argmin()])


_OWN = Choice(SAMPLE.key, "Sample", SAMPLE.options, _first_compared, lapsed="unknown")
#: Under a key of its own, since a new sample may be named like one of the run's.
_NEW = Choice("placed", "New sample", _new_names, lapsed="unknown")
_PATHWAY = Choice(PATHWAY.key, "Pathway", lambda view: titles(view.run)[_profile(view).index].to_dict())


def _groupings(view: View) -> dict[str, str]:
    names = grouping_columns(view.run.phenotype)
    return {key: name for key, name in COLOUR.choices(view).items() if name in names and key != name}


_COLOUR = Choice(COLOUR.key, COLOUR.label, _groupings, COLOUR.default)


def _sample(view: View) -> Sample:
    projection = projection_of(view)
    name, known = (_NEW if projection else _OWN).value(view), _new_names(view) if projection else view.run.samples
    if name not in known:
        raise InputError(f"There is no sample {examples([name])} here. {suggestion(name, known)}")
    return Sample(view.run, name, projection)


def _profile(view: View) -> pd.DataFrame:
    return profile(_sample(view))


def _leading(view: View, count: int) -> pd.DataFrame:
    table = _profile(view).dropna(subset="unusual").head(count)
    if table.empty:
        raise InputError("No pathway has a score for this sample: too many of the run's genes are missing from it.")
    return table


@panel(Panel.CHOOSER, quiet=True)
def chooser(view: View) -> Any:
    menu = _NEW if projection_of(view) else _OWN
    return [menu.render(view, w=200), menu.stepper(-1, "‹ Previous"), menu.stepper(1, "Next ›")]


@panel(Panel.ANSWER, quiet=True)
def answer(view: View) -> Any:
    return html.P(summary(view.run, _profile(view)), className="sample-answer")


@panel(Panel.PROFILE)
def leading_pathways(view: View) -> Chart:
    table = _leading(view, _DRAWN)
    figure = profile_figure(_sample(view), table, view.get(PATHWAY.key) or table.index[0])
    saved = table.rename(columns={"score": score_label(view.run)})
    return Chart(figure, saved, click=Click(PATHWAY.key), subject=_sample(view).name)


@panel(Panel.TABLE)
def all_pathways(view: View) -> Table:
    table, run = _profile(view), view.run
    table = table[passing(view.run, SEARCH.value(view), None, None)[table.index]]
    from_references = Column("direction", "Against references", "direction", "Which way its genes lie from theirs")
    shown = [
        *name_columns(run),
        Column(
            "unusual", "Unusual", help="SDs from the cohort, of the score or of the genes if that is more", width=74
        ),
        Column(
            "direction_cohort", "Against the cohort", "direction", "Which way this sample's genes lie from the cohort's"
        ),
        Column("score", score_label(run), "score", width=68),
        Column("percentile", "Percentile", "count", "The share of the cohort that scores lower", 82),
        Column("deregulated", "Deregulated", "mark", "The score is outside the reference range", 94),
        *[from_references] * (run.references is not None),
        Column(
            "measured",
            "Measured",
            help="The share of its genes, by any loadings or weights, that were not filled in",
            width=82,
        ),
        Column("distance", "Distance", help="Above 1, it lies farther out than every sample of the run", width=76),
    ]
    return Table(
        table.round({"percentile": 1}), shown, click=Click(PATHWAY.key), height=340, subject=_sample(view).name
    )


@panel(Panel.PATHWAY_MENU)
def pathway_menu(view: View) -> list[Any]:
    _sample(view)  # read on the watched view first, so that a refusal here is cleared by the change that settles it
    colour = _COLOUR.render(view, w=130) if _COLOUR.choices(view) else None
    return [_PATHWAY.render(view, w=None, flex=1), colour]


@panel(Panel.PLACE)
def place(view: View) -> Chart:
    run, sample, table = view.run, _sample(view), _profile(view)
    pathway = Choice(PATHWAY.key, PATHWAY.label, table.index).value(view)
    if np.isnan(table.at[pathway, "score"]):
        raise InputError(f"This sample has no score for this pathway. {_filled_in(sample, pathway)}")
    column = colour_column(view) if COLOUR.value(view) in _groupings(view) else default_group(view)
    colour = run.phenotype[column] if column else pd.Series("the run's samples", run.samples, name="group")
    note = _place_note(view, sample, table.loc[pathway])
    if run.method.trace:
        return replace(_on_curve(sample, pathway, colour, note), subject=pathway)
    scores = run.layers[run.testable_layer].loc[pathway].rename(score_label(run))
    figure = place_in_distribution(scores, colour, sample.name, sample.scores[pathway])
    new = sample.projection and pd.DataFrame({scores.name: sample.scores[pathway]}, [sample.name])
    return Chart(
        figure, pd.concat([pd.concat([scores, colour], axis=1), new]).rename_axis("sample"), note, subject=pathway
    )


def _on_curve(sample: Sample, pathway: str, colour: pd.Series, note: Any) -> Chart:
    run, trace = sample.run, sample.run.trace(pathway)
    position = None if sample.projection else run.samples.get_loc(sample.name)
    figure = curve_figure(trace, colour, CurveStyle(sample=position), score_hover(run, pathway))
    if not sample.projection:
        return Chart(farther_back(figure), lambda: curve_data(trace, colour), note, Click(SAMPLE.key))
    new, marked = run.trace(pathway, sample.expression), pd.Series("new sample", [sample.name], name=colour.name)
    add_new_sample(figure, trace, new, sample.name)
    return Chart(farther_back(figure), lambda: pd.concat([curve_data(trace, colour), curve_data(new, marked)]), note)


def _place_note(view: View, sample: Sample, row: pd.Series) -> Any:
    run, pathway = sample.run, str(row.name)
    shown = {score_label(run): f"{row['score']:.3f}"}
    if run.method.range_layers:
        shown["Range over curves"] = f"{row['low']:.3f} to {row['high']:.3f}"
    for label, z in ("Score in cohort", row["z_cohort"]), ("Genes in cohort", row["z_genes"]):
        shown[label] = f"{z:+.1f} SD" if pd.notna(z) else "–"
    if "deregulated" in row:
        shown["Deregulated"] = "yes" if row["deregulated"] else "no"
    own = {} if sample.projection else {SAMPLE.key: sample.name}
    link = html.A("Open the pathway", href=view.href("pathway", name=pathway, **own), className="route")
    far = row.get("far") and (
        f"Far from the {'curve' if run.method.trace else 'component'}: {row['distance']:.1f} times as far as any "
        "sample of the run, so its score is not reliable."
    )
    return [
        html.Div([facts(shown), link], className="place-note"),
        html.P(far, className="doubt", role="status") if far else None,
        html.P(filled, className="hint") if (filled := _filled_in(sample, pathway)) else None,
    ]


def _filled_in(sample: Sample, pathway: str) -> str:
    if not (placed := sample.projection):
        return ""
    genes = sample.run.genes(pathway)
    filled = genes[placed.filled[sample.run.rows(pathway), placed.scores.columns.get_loc(sample.name)]]
    share = 1 - placed.measured.at[pathway, sample.name]
    text = (
        f"Filled in: {len(filled):,} of {len(genes):,} genes ({examples(filled, 3)}), with {share:.0%} of the weight."
    )
    return text if len(filled) else ""


def _cautions(sample: Sample) -> list[str]:
    """What makes a new sample's whole profile doubtful."""
    if not (placed := sample.projection):
        return []
    return [
        f"This sample is {finding.reason}."
        for finding in placed.findings
        if finding.reason.endswith("read with care") and sample.name in finding.names
    ]


@panel(Panel.WARNINGS)
def warnings(view: View) -> Any:
    return html.P(" ".join(cautions), className="doubt") if (cautions := _cautions(_sample(view))) else None


def _about(view: View, sample: Sample) -> dict[str, str]:
    if not (placed := sample.projection):
        row = sample.run.phenotype.loc[[sample.name]]
        return {str(name): labels(values).iloc[0] for name, values in row.dropna(axis=1).items()}
    filled = placed.filled[:, placed.scores.columns.get_loc(sample.name)]
    return {
        "New sample from": workspace().uploads.get(view.get(SOURCE.key) or "").name,
        "Genes filled in": f"{filled.sum():,} of {len(filled):,}",
        "Pathways scored": f"{sample.scores.count():,} of {len(sample.scores):,}",
        "Far out on": f"{placed.far[sample.name].sum():,} of those",
    }


@panel(Panel.ABOUT)
def about(view: View) -> list[Any]:
    sample, column = _sample(view), default_group(view)
    described = facts(values) if (values := _about(view, sample)) else html.P("The run has no phenotype for it.")
    if sample.projection:
        return [described]
    kinds = labels(view.run.phenotype[column]).dropna() if column else pd.Series()
    buttons = [
        set_button(f"{name} ({kinds[name]})" if name in kinds else name, {SAMPLE.key: name})
        for name in sample.relatives[:_MOST_RELATIVES]
    ]
    heading = "The patient's other samples" if buttons else "The patient has no other sample in this run."
    return [described, html.P(heading, className="hint relatives"), toolbar(*buttons)]


@panel(Panel.PRINT, quiet=True)
def sheet_link(view: View) -> Any:
    _sample(view)  # the link is made afresh when the sample changes
    href = address(f"/runs/{view.run_id}/download/{Panel.SHEET}.html", parse_qs(view.query) | {"inline": ["true"]})
    return html.A("Printable profile", href=href, target="_blank", className="link-button")


@panel(Panel.SHEET)
def sheet(view: View) -> bytes:
    run, sample, entry = view.run, _sample(view), workspace().entry(view.run_id or "")
    assert entry is not None
    against = f", with {run.settings.reference[:80]} as references" if run.settings.reference else ""
    relatives = {"Other samples": ", ".join(sample.relatives)} if len(sample.relatives) else {}
    far = " “Far out” marks a score that is not reliable: no sample of the run lies as far from the pathway's model."
    return render_sheet(
        sample.name,
        profile_figure(sample, _leading(view, _PRINTED), letters=100),
        source=f"Run: {entry.name}. {run.method.title} on {len(run.samples):,} samples and "
        f"{len(run.pathways):,} pathways{against}.",
        facts=dict(list((relatives | _about(view, sample)).items())[:_MOST_PRINTED_FACTS]),
        warnings=_cautions(sample),
        caption=f"{summary(run, _profile(view))} Pathways are ranked by how far their score or their genes lie from "
        f"the cohort's, in standard deviations (SD). {caption(view)} Ticks mark medians."
        + far
        * bool(sample.projection),
        simulated=entry.simulated,
    ).encode()
