"""Any table of pathways, collapsed to one row a theme."""

from dataclasses import replace

from dash import html

from callbacks.components.panels import Table, note_of
from pages.components.controls import set_button
from pages.components.grid import Column
from pages.components.themes import BY_THEME, OPENED
from pages.components.view import View
from pathtracer_core.runs.themes import common_genes, one_per_theme

_COUNT = Column("n_pathways", "In theme", "count", "The pathways in its theme. Click to list them", 62, sets=OPENED.key)


def collapsible(view: View, table: Table) -> Table:
    """For a table whose rows have their `theme` and come best first."""
    return collapsed(view, table) if BY_THEME.value(view) else table


def collapsed(view: View, table: Table) -> Table:
    """Each theme's best row; or, once its count has been clicked, all the rows of that theme."""
    rows, opened = table.data, OPENED.value(view)
    if opened not in rows.index:
        themes, (name, *others) = one_per_theme(rows), table.columns
        count = html.P(f"{len(themes):,} themes: click a count to list one.", className="hint")
        note = html.Div([count, note_of(table)], className="notes")
        return replace(table, data=themes, columns=[name, _COUNT, *others], note=note)
    members = rows[rows["theme"] == rows.at[opened, "theme"]]
    genes = common_genes(view.run, members.index)
    back = set_button("‹ All themes", {OPENED.key: ""}, size="compact-xs", mr="xs")
    told = f"{len(members):,} in the theme of {opened}" + (f", with genes such as {genes}." if genes else ".")
    return replace(table, data=members, note=html.P([back, told], className="hint"), subject=opened)
