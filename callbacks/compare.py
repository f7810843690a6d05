"""Two runs side by side."""

from dataclasses import replace
from typing import Any
from weakref import ReferenceType, ref

import numpy as np
import pandas as pd
from dash import html

from callbacks.components.panels import Chart, Click, Table, panel
from pages.compare import FIRST, IN_BOTH, MEASURE, SECOND, THRESHOLD, Panel, what_each_adds
from pages.components.choices import CORRELATION, GENE, PATHWAY, default_group, score_label
from pages.components.controls import Choice
from pages.components.grid import Column
from pages.components.models import name_columns
from pages.components.panels import facts, link_button, notice
from pages.components.view import View, address
from pathtracer_core.downstream.overlap import OPPOSITE, SAME_SCORE, TEST_COLUMNS, Overlap, tested_against
from pathtracer_core.downstream.screens import titles
from pathtracer_core.errors import InputError, examples
from pathtracer_core.figures import overlap as figures
from pathtracer_core.figures.theme import format_p
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.run import Run
from pathtracer_core.workspace.current import workspace

_BY_PATHWAY, _BY_GENE = Click(PATHWAY.key), Click(GENE.key)
#: In separation: an AUC of 0.9 against 0.8.
_CLEAR_LEAD = 0.2


class _Pair:
    """The two runs and the choices that an address makes, each worked out once for a panel."""

    def __init__(self, view: View) -> None:
        self.view, known = view, FIRST.choices(view)
        if len(known) < 2:
            raise InputError("Comparing needs two finished runs. Make them with other data or another method.")
        self.ids = FIRST.value(view), SECOND.value(view)
        if self.ids[0] == self.ids[1]:
            raise InputError("This is the same run twice. Choose another as the second.")
        self.names = [known[run_id] for run_id in self.ids]
        self.runs = [workspace().open(run_id) for run_id in self.ids]
        self.overlap = Overlap(self.runs[0], self.runs[1], CORRELATION.value(view))

    @property
    def test(self) -> Choice:
        counts = {test: sum(bool(tested_against(run, test)) for run in self.runs) for test in TEST_COLUMNS}
        options = {"outcome": "Outcome", "reference": "Reference group"}
        return Choice("test", "Tested against", options, max(counts, key=counts.__getitem__))

    @property
    def threshold(self) -> float:
        return THRESHOLD.value(self.view) or 0.05

    def significance(self) -> pd.DataFrame:
        return self.overlap.significance(self.test.value(self.view), MEASURE.value(self.view), self.threshold)

    def agreement(self) -> pd.DataFrame:
        return _agreement(self.runs[0], ref(self.runs[1]), self.overlap.correlation)

    def table(self) -> pd.DataFrame:
        """Strongest in both first; without a test, those whose scores agree best."""
        agreement = self.agreement()
        try:
            return self.significance().join(agreement)
        except InputError:
            return agreement.sort_values("r", key=np.abs, ascending=False, kind="stable")

    def pathway(self) -> str:
        name = self.view.get(PATHWAY.key)
        return str(name if name in self.overlap.pathways else self.table().index[0])

    def named_scores(self, table: pd.DataFrame) -> pd.DataFrame:
        sides = zip(("first", "second"), self.runs, self.names, strict=True)
        return table.rename(columns={side: f"{score_label(run)}, {name}" for side, run, name in sides})

    def colour(self) -> pd.Series:
        run, column = self.runs[0], default_group(View(self.ids[0]))
        return run.phenotype[column] if column else pd.Series("all samples", run.samples, name="group")


@per_run
def _agreement(first: Run, second: ReferenceType[Run], correlation: str) -> pd.DataFrame:
    """The second run is held weakly, so that the cache keeps neither alive."""
    other = second()
    assert other is not None
    overlap = Overlap(first, other, correlation)
    selected = overlap.count_selected_in_both()
    return overlap.agreement()[["r"]].assign(likeness=overlap.likeness(), genes_in_both=selected)


@panel(Panel.CONTROLS)
def controls(view: View) -> list[Any]:
    FIRST.value(view), SECOND.value(view)  # each one's default follows the other
    menus = [menu.render(view, w=None, flex=1, maw=380, miw=200) for menu in (FIRST, SECOND)]
    try:
        test = _Pair(view).test
    except InputError:
        return menus
    return [*menus, test.render(view, w=150)]


@panel(Panel.SUMMARY)
def summary(view: View) -> Any:
    try:
        pair = _Pair(view)
        shown = {"Shared samples": f"{len(pair.overlap.samples):,}", "Pathways": f"{len(pair.overlap.pathways):,}"}
    except InputError as error:
        return html.Div(notice(str(error), "", link_button("New run", address("/new"))), className="card blocking")
    if (r := pair.agreement()["r"]).notna().any():
        shown["Median r of scores"] = _number(r.median())
    lines = [html.P(text, className="doubt") for text in (*_unlike(pair), *_cautions(pair))]
    return html.Div([facts(shown | _counts(pair)), *lines], className="card compare-summary")


def _counts(pair: _Pair) -> dict[str, str]:
    try:
        calls = pair.significance()["significant_in"]
    except InputError:
        return {}
    counts = [int(calls.isin([side, "both", OPPOSITE]).sum()) for side in ("first", "second")]
    shown = {
        f"{side}: {run.method.title}, {tested_against(run, pair.test.value(pair.view))}": f"{count:,} significant"
        for side, run, count in zip(("First", "Second"), pair.runs, counts, strict=True)
    }
    chance = counts[0] * counts[1] / len(calls)
    both = {
        "Significant in both": f"{(calls == 'both').sum():,}",
        "With opposite effects": f"{(calls == OPPOSITE).sum():,}",
    }
    return {**shown, **both, "If unrelated": f"about {chance:,.0f} in all"}


def _unlike(pair: _Pair) -> list[str]:
    """Says where a pathway's name stands for another score in each run."""
    likeness = pair.agreement()["likeness"].dropna()
    unlike = likeness.index[likeness < SAME_SCORE]
    if unlike.empty or not any(run.method.has_loadings for run in pair.runs):
        return []
    pathway = pair.pathway()
    chosen = f", {titles(pair.runs[0])[pathway]} among them (r = {likeness[pathway]:z.2f})" if pathway in unlike else ""
    advice = " To test the very same score in another cohort, attach it on the first run's Validate page."
    return [
        f"In {len(unlike):,} of {len(likeness):,} pathways the two runs do not have the same score (r < {SAME_SCORE})"
        f"{chosen}.{advice * pair.overlap.samples.empty}"
    ]


def _cautions(pair: _Pair) -> list[str]:
    cautions = [
        f"There is no finished run '{given[:60]}', so another is shown."
        for menu, run_id in zip((FIRST, SECOND), pair.ids, strict=True)
        if (given := pair.view.get(menu.key)) and given != run_id
    ]
    simulated = [entry.name for run_id in pair.ids if (entry := workspace().entry(run_id)) and entry.simulated]
    return cautions + [f"Simulated data, of no real patient or gene: {examples(simulated)}."] * bool(simulated)


@panel(Panel.SIGNIFICANCE)
def significance(view: View) -> Chart:
    pair = _Pair(view)
    table, measure = pair.significance(), MEASURE.choices(view)[MEASURE.value(view)]
    figure = figures.significance_scatter(table, pair.names, measure, pair.threshold, pair.pathway())
    return Chart(figure, table, click=_BY_PATHWAY)


@panel(Panel.TABLE)
def pathways(view: View) -> Table:
    pair, measure = _Pair(view), MEASURE.value(view)
    table, label = pair.table(), MEASURE.choices(view)[measure]
    if IN_BOTH.value(view) and "significant_in" in table:
        table = table[table["significant_in"] == "both"]
    effect = Column("", "Effect", help="The log hazard ratio, log odds ratio or slope, per SD", width=68)
    if pair.test.value(view) == "reference":
        effect = Column("", "Genes", "direction", "How the genes go from the references")
    alike = "The correlation of the two scores in the same samples. Under 0.7, they are not the same score"
    shown = [
        *(replace(column, width=76 if column.kind == "text" else 110) for column in name_columns(pair.runs[0])),
        *(
            column
            for side in ("first", "second")
            for column in (
                replace(effect, field=f"effect_{side}", label=f"{effect.label}, {side}"),
                Column(f"{measure}_{side}", f"{label}, {side}", "p", width=68),
            )
        ),
        Column("likeness", "r of scores", help=alike, width=64),
        Column("genes_in_both", "Genes in both", "count", "Genes that both runs selected", 66),
    ]
    return Table(table.join(pair.runs[0].pathways["description"]), shown, click=_BY_PATHWAY, height=372)


@panel(Panel.PATHWAY_MENU)
def pathway_menu(view: View) -> Any:
    pair = _Pair(view)
    return Choice(PATHWAY.key, "Pathway", titles(pair.runs[0])[pair.table().index].to_dict()).render(
        view, w=None, flex=1
    )


@panel(Panel.RINGS)
def rings(view: View) -> Chart:
    pair = _Pair(view)
    table = figures.with_percentiles(pair.overlap.scores(pair.pathway()))
    return Chart(figures.activity_rings(table, pair.names), pair.named_scores(table), subject=pair.pathway())


@panel(Panel.ADDED, quiet=True)
def added(view: View) -> Any:
    return what_each_adds(view) if _Pair(view).overlap.share_references else None


@panel(Panel.SEPARATION)
def separation(view: View) -> Chart:
    pair = _Pair(view)
    table = pair.overlap.separation()
    leads = [f"{(sign * table['difference'] > _CLEAR_LEAD).sum():,}" for sign in (1, -1)]
    sides = zip(("First", "Second"), pair.runs, leads, strict=True)
    note = facts({f"{side}, {run.method.title}: ahead by over {_CLEAR_LEAD}": lead for side, run, lead in sides})
    return Chart(figures.separation_scatter(table, pair.names, pair.pathway()), table, note, _BY_PATHWAY)


@panel(Panel.DIFFERENCES)
def differences(view: View) -> Table:
    pair = _Pair(view)
    shown = [
        *name_columns(pair.runs[0]),
        Column("separation_first", "First", width=70),
        Column("separation_second", "Second", width=76),
        Column("difference", "Difference", width=94),
        Column("direction", "Direction", "direction", "In the first run's samples, from the references"),
    ]
    table = pair.overlap.separation().join(pair.runs[0].pathways["description"])
    return Table(table, shown, click=_BY_PATHWAY, height=380)


@panel(Panel.AGREEMENT)
def agreement(view: View) -> Chart:
    pair = _Pair(view)
    pair.overlap.require_samples()
    return Chart(figures.agreement_histogram(pair.agreement()["r"], pair.pathway()), pair.overlap.agreement)


@panel(Panel.SCORES)
def scores(view: View) -> Chart:
    pair = _Pair(view)
    pathway, units = pair.pathway(), [score_label(run) for run in pair.runs]
    values, r = pair.overlap.scores(pathway), pair.agreement().at[pathway, "r"]
    note = facts({"r": _number(r), "Samples": f"{len(values):,}", "Pathway": titles(pair.runs[0])[pathway]})
    figure = figures.paired_scatter(values, pair.colour(), pair.names, units)
    return Chart(figure, pair.named_scores(values), note, subject=pathway)


def _genes(pair: _Pair) -> tuple[pd.DataFrame, bool]:
    """The genes selected in both, and whether the runs hold the same measurements of them."""
    table = pair.overlap.genes(pathway := pair.pathway())
    if table.empty:
        raise InputError(f"No gene of '{pathway}' was selected in both runs. Choose a pathway with genes in both.")
    if not pair.overlap.same_values(table.index):
        return table, False
    roles = table.drop(columns=["n", "r", "p"])
    return roles.loc[roles.filter(like="correlation").abs().min(axis=1).sort_values(ascending=False).index], True


@panel(Panel.GENES)
def genes(view: View) -> Table:
    pair = _Pair(view)
    table, same = _genes(pair)
    weight, label = ("correlation", "r with score") if same else ("loading", "Loading")
    shown = [
        Column("gene", "Gene", "name", width=100),
        Column("r", "r across the runs", help="Over the shared samples, without imputed values"),
        Column("p", "p", "p", "For that correlation", 78),
        Column("n", "Samples", "count", width=78),
        *(Column(f"{weight}_{side}", f"{label}, {side}", width=100) for side in ("first", "second")),
    ]
    whole = dict.fromkeys(run.method.title for run in pair.runs if not run.method.selects_genes)
    remarks = [
        f"In {titles(pair.runs[0])[pair.pathway()]}.",
        *(f"{title} selects no genes, so all of them count." for title in whole),
    ]
    return Table(table, shown, " ".join(remarks), _BY_GENE, height=330)


@panel(Panel.GENE)
def gene(view: View) -> Chart:
    pair = _Pair(view)
    table, same = _genes(pair)
    chosen = Choice(GENE.key, "Gene", table.index).value(view)
    if same:
        text = (
            f"Both runs hold the same values, so each dot is a gene, placed by its r with each score. Ringed: {chosen}."
        )
        figure = figures.gene_roles(table, pair.names, chosen)
        return Chart(figure, table, text, _BY_GENE)
    values, row = pair.overlap.gene_values(chosen), table.loc[chosen]
    note = facts({"Gene": chosen, "r": _number(row["r"]), "p": format_p(row["p"]), "Samples": f"{len(values):,}"})
    return Chart(figures.paired_scatter(values, pair.colour(), pair.names, [chosen] * 2), values, note)


def _number(r: float) -> str:
    return "–" if pd.isna(r) else f"{r:z.2f}"
