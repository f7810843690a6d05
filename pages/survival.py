"""Kaplan-Meier curves, a Cox screen of all pathways, and a Cox model with covariates."""

from enum import StrEnum
from typing import Any

from pages.components.choices import PATHWAY
from pages.components.controls import Choice, MultiChoice, Switch
from pages.components.kaplan_meier import BANDS, WITHIN, Shared, endpoint_controls
from pages.components.models import COVARIATES, INTERACTION, groupings, has_endpoints, score_control
from pages.components.panels import card, columns, download_menu, figure_card, slot, stack, table_card, toolbar
from pages.components.themes import BY_THEME
from pages.components.view import View
from pages.pathway.page import chooser
from pages.registry import Page
from pathtracer_core.inputs.columns import levels

SCORE, CLUSTERS, COLUMN = "score", "clusters", "column:"


class Panel(StrEnum):
    BODY = "survival-cards"
    GROUPING = "grouping-controls"
    REFERENCE = "reference-menu"
    CURVES = "kaplan-meier"
    GROUPS = "survival-groups"
    PATIENTS = "survival-patients"
    SCREEN = "cox-screen"
    BASELINES = "cox-baseline-menu"
    FOREST = "cox-model"
    HAZARDS = "proportional-hazards"


def _ways(view: View) -> dict[str, str]:
    return {SCORE: "Pathway score", CLUSTERS: "Cluster", **{COLUMN + name: name for name in groupings(view)}}


def _baselines(view: View) -> dict[str, str]:
    terms = {*COVARIATES.value(view), INTERACTION.value(view)}
    factors = [name for name in groupings(view) if name in terms]
    return {f"{name}={level}": f"{name} = {level}" for name in factors for level in levels(view.run.phenotype[name])}


BY = Choice("by", "Group by", _ways)
WITH_PATHWAY = Switch("scored", "This pathway", True)
FURTHER = MultiChoice("further", "Further pathways", PATHWAY.choices)
BASELINES = MultiChoice("baseline", "Reference levels", _baselines)


def layout(view: View) -> list[Any]:
    return [
        toolbar(*endpoint_controls(view), *chooser(view), score_control(view)),
        slot(Shared.SUMMARY, view),
        cards(view) if has_endpoints(view) else slot(Panel.BODY, view),
    ]


def cards(view: View) -> Any:
    curves = figure_card(
        Panel.CURVES,
        view,
        "Kaplan-Meier curves",
        "The curve that falls sooner does worse. Ticks mark patients who were censored.",
        height=380,
        controls=[
            BY.render(view, w=130),
            slot(Panel.GROUPING, view),
            slot(Panel.REFERENCE, view),
            WITHIN.render(view, w=120),
            BANDS.render(view),
        ],
    )
    downloads = toolbar(download_menu(Panel.PATIENTS, label="Patients"), download_menu(Panel.GROUPS))
    groups = card(
        "Groups", "A hazard ratio (HR) above 1 is worse than the reference.", slot(Panel.GROUPS, view), action=downloads
    )
    screen = card(
        "Cox screen of all pathways",
        "HR per SD of each score. Click one to see its curves.",
        slot(Panel.SCREEN, view),
        action=toolbar(BY_THEME.render(view, pb=0), download_menu(Panel.SCREEN)),
    )
    return stack(columns(curves, stack(groups, screen), widths="11fr 10fr"), _model_cards(view))


def _model_cards(view: View) -> Any:
    controls = [
        COVARIATES.render(view, w=210, placeholder="Add"),
        slot(Panel.BASELINES, view),
        INTERACTION.render(view, w=112),
        FURTHER.render(view, w=160, placeholder="Add"),
        WITH_PATHWAY.render(view),
    ]
    hint = "Each hazard ratio allows for all the other rows. Scores are per SD, other numbers per unit."
    check = "A small p in the last column means that the term's hazard ratio changes over time."
    return columns(
        figure_card(Panel.FOREST, view, "Multivariable Cox model", hint, height=144, controls=controls),
        table_card(Panel.HAZARDS, view, "Terms and proportional hazards", check),
        widths="2fr 1fr",
    )


PAGE = Page("survival", "Survival", layout, order=50)
