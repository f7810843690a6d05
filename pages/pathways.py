"""The table of all pathways."""

from enum import StrEnum
from typing import Any

from pages.components.choices import BY_AUC
from pages.components.controls import Choice, Number, Text
from pages.components.grid import Column
from pages.components.panels import card, download_menu, slot, toolbar
from pages.components.themes import BY_THEME
from pages.components.view import View
from pages.registry import Page
from pathtracer_core.downstream.filters import fdr_column
from pathtracer_core.methods.pathtracer.shapes import SHAPES
from pathtracer_core.runs.direction import IN_WORDS


class Panel(StrEnum):
    TABLE = "pathways"
    SCORES = "scores"
    FINDINGS = "findings"
    FINDINGS_LIST = "left-out-and-changed"


SEARCH = Text("search", "Name contains")
HAS_GENE = Text("has", "Has the gene")
LEAST_AUC = Number("auc", "AUC at least", 0, 1, 0.05)
MOST_FDR = Number("fdr", "FDR at most", 0, 1, 0.01)
SHAPE = Choice("shape", "Shape", SHAPES, blank="Any")
DIRECTION = Choice("direction", "Direction", {way: told.capitalize() for way, told in IN_WORDS.items()}, blank="Any")

#: A table shows those that its run has.
COLUMNS = (
    Column("pathway", "Pathway", "name"),
    Column("n_genes", "Genes", "count", "Measured genes in the pathway", 58),
    Column("set_size", "out of", "count", "All the genes that its gene set lists", 54),
    Column("n_selected", "Selected", "count", "Genes with a loading other than zero", 78),
    Column("stands_out", "Stands out", "mark", "Both the FDR and the specific FDR are below 0.05", 62),
    Column("direction", "Direction", "direction", "Which way most of the genes' shift from the references goes"),
    Column("auc", "AUC", help="The chance that a sample scores higher than a reference sample", width=60),
    Column("auc_random", "Random sets", help="The median AUC of random gene sets of this size", width=72),
    Column("auc_chance", "Chance AUC", help="The AUC expected if the groups did not differ", width=72),
    Column("fdr_reference", "FDR", "p", "That the score differs from the references'", 70),
    Column("fdr_specific", "Specific FDR", "p", "That its genes move more than other genes, one way or both", 72),
    Column("fdr_paired", "Paired FDR", "p", "Within patients who have a sample in both groups", 70),
    Column("shape", "Shape", "text", "loop: samples ring a hole. fold: only the curve bends back. See Loops", 78),
    Column("r_pts_pds", "r PTS, PDS", help="Correlation of the two scores on the lead curve", width=64),
    Column("loop_index", "Loop index", help="Above 0.25, the curve doubles back", width=60),
    Column("fdr", "Outcome FDR", "p", "For the outcome chosen when the run was made; see the Outcomes page", 78),
)
#: The last column. Where there is a hierarchy, the descriptions are only its IDs.
CATEGORY = Column("category", "Top level", "text", "Where Reactome lists this pathway", 120)
DESCRIPTION = Column("description", "Description", "text", width=96)


def layout(view: View) -> list[Any]:
    run = view.run
    filters = [
        SEARCH.render(view, placeholder="cell cycle", w=220),
        HAS_GENE.render(view, placeholder="TP53", w=130),
        LEAST_AUC.render(view) if run.settings.reference else None,
        MOST_FDR.render(view) if fdr_column(run) else None,
        DIRECTION.render(view, w=110) if run.settings.reference else None,
        SHAPE.render(view, w=120) if run.method.finds_loops else None,
        BY_AUC.render(view) if run.settings.reference else None,
        BY_THEME.render(view),
    ]
    downloads = toolbar(download_menu(Panel.SCORES, label="Scores of these pathways"), download_menu(Panel.TABLE))
    against = f", against {run.settings.reference.replace('=', ' = ', 1)}" if run.settings.reference else ""
    hint = f"{run.method.title} on {len(run.samples):,} samples{against}. Click a pathway to open it."
    left_out = "What was dropped or altered on the way from your files to these scores."
    return [
        card("Pathways", hint, slot(Panel.TABLE, view), controls=filters, action=downloads),
        card("Left out and changed", left_out, slot(Panel.FINDINGS, view), action=download_menu(Panel.FINDINGS_LIST)),
    ]


PAGE = Page("pathways", "Pathways", layout, order=10)
