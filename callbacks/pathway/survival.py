"""The pathway page's lower section: survival by the pathway's score, and by each of its genes."""

from typing import Any

from callbacks.components.kaplan_meier import curves_chart, cuts_remark, factor, score_chart
from callbacks.components.panels import Chart, Click, Table, panel
from pages.components.choices import PATHWAY
from pages.components.grid import Column
from pages.components.kaplan_meier import SPLIT
from pages.components.models import missing_survival, reason_column, survival_spec
from pages.components.view import View
from pages.pathway.loadings import COMPONENT, loading_column
from pages.pathway.survival import CUT_GENE, OPEN, Panel, cards, opened
from pathtracer_core.downstream.screens import design_of, with_ratios
from pathtracer_core.downstream.survival import by_values, genes_cox
from pathtracer_core.runs.provenance import judge
from pathtracer_core.stats.models.design import Design


@panel(Panel.SECTION)
def section(view: View) -> Any:
    return opened(view) if OPEN.value(view) else None


@panel(Panel.BODY)
def body(view: View) -> Any:
    return missing_survival(view) or cards(view)


@panel(Panel.BY_SCORE)
def by_score(view: View) -> Chart:
    return score_chart(view, COMPONENT.value(view), 370)


@panel(Panel.GENE_MENU)
def gene_menu(view: View) -> Any:
    return CUT_GENE.render(view, w=140)


@panel(Panel.GENES)
def gene_models(view: View) -> Table:
    run, pathway, design = view.run, PATHWAY.value(view), design_of(view.run, survival_spec(view))
    table = with_ratios(genes_cox(run, design, pathway)).sort_values("p", kind="stable")
    if run.method.selects_genes:
        table["loading"] = run.pathway_loadings(pathway)[loading_column(view)]
        table = table.sort_values("loading", key=lambda weights: weights == 0, kind="stable")
    shown = [
        Column("gene", "Gene", "name", width=80),
        Column("loading", "Loading", help="Selected genes come first", width=72),
        Column("ratio", "HR", help="Hazard ratio per SD of the gene", width=60),
        Column("ratio_low", "95% CI from", width=62),
        Column("ratio_high", "to", width=60),
        Column("p", "p", "p", "Cox score test", 64),
        Column("fdr", "FDR", "p", "Benjamini-Hochberg, over this pathway's genes", 64),
        *reason_column(table),
    ]
    note = f"The FDR is over these {len(table):,} genes. {_selection_remark(view, design)}"
    return Table(table, shown, note, Click(CUT_GENE.key), height=380)


@panel(Panel.BY_GENE)
def by_gene(view: View) -> Chart:
    run, gene, design = view.run, CUT_GENE.value(view), design_of(view.run, survival_spec(view))
    result = by_values(design, run.cohort.expression.loc[gene], SPLIT.value(view), factor(view))
    return curves_chart(view, result, gene, [cuts_remark(result, gene), _selection_remark(view, design)], height=350)


def _selection_remark(view: View, design: Design) -> str:
    if judge(view.run, design).circular != "outcome":
        return ""
    return (
        f"{view.run.method.title} selected genes for their link with this outcome. A selected gene's own p is not "
        "adjusted for that selection, so it does not confirm it."
    )
