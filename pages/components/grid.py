"""The one sortable table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import dash_ag_grid as dag
import numpy as np
import pandas as pd
from dash.development.base_component import Component

from pathtracer_core.runs.direction import IN_WORDS

_ROW_HEIGHT, _HEADER_HEIGHT = 30, 36


@dataclass(frozen=True)
class Column:
    field: str
    label: str
    #: "name" is the wide first column, which wraps and carries the link. A "score" is downloaded under its label.
    kind: Literal["name", "text", "count", "number", "score", "p", "mark", "direction"] = "number"
    help: str = ""
    width: int | None = None
    #: The key of the address that a click on this cell sets to the row's name, instead of the row's own click.
    sets: str = ""


def grid(
    table: pd.DataFrame,
    columns: Sequence[Column],
    *,
    height: int | str,
    click: Mapping[str, Any] | None,
    sort_key: str,
    sort: str,
) -> Component:
    """Those of `columns` that the table has. `sort` is a field, with a minus for descending."""
    flat = table.reset_index(drop=table.index.name is None)
    shown = [column for column in columns if column.field in flat]
    cells = flat[[column.field for column in shown]].replace([np.inf, -np.inf], np.nan).astype(object)
    # A short table takes the height of its rows, which long names make taller.
    short = isinstance(height, int) and _ROW_HEIGHT * len(flat) < height - _HEADER_HEIGHT - 24
    return dag.AgGrid(
        id={"grid": sort_key},
        rowData=cells.where(cells.notna(), None).to_dict("records"),
        columnDefs=[_definition(column, click is not None, sort) for column in shown],
        defaultColDef={
            "comparator": {"function": "missingLast"},
            "wrapHeaderText": True,
            "autoHeaderHeight": True,
            "suppressMovable": True,
        },
        dashGridOptions={
            "theme": {"function": "gridTheme(themeQuartz)"},
            "context": {"click": click, "field": shown[0].field, "sortKey": sort_key},
            "domLayout": "autoHeight" if short else "normal",
            "rowHeight": _ROW_HEIGHT,
            "headerHeight": _HEADER_HEIGHT,
            "suppressFieldDotNotation": True,
            "enableCellTextSelection": click is None,
            # The arrow keys move within the table. Tab leaves it, or it would have to pass every cell.
            **{name: {"function": "leaveTable(params)"} for name in ("tabToNextCell", "tabToNextHeader")},
            "animateRows": False,
            "tooltipShowDelay": 300,
            "localeText": {"noRowsToShow": "Nothing matches these filters"},
        },
        eventListeners={event: [f"{event}(params)"] for event in ("cellClicked", "cellKeyDown", "sortChanged")},
        className="grid grid-clickable" if click else "grid",
        style={"height": None if short else height},
    )


def sorted_as_shown(table: pd.DataFrame, sort: str) -> pd.DataFrame:
    """The rows in the order that the browser gives them for this `sort`."""
    field, named = sort.removeprefix("-"), [*table.items(), (table.index.name, table.index)]
    if (values := dict(named).get(field)) is None:
        return table
    cells = pd.Series(values.to_numpy()).replace([np.inf, -np.inf], np.nan)
    return table.iloc[cells.sort_values(ascending=field == sort, kind="stable").index]


def _definition(column: Column, linked: bool, sort: str) -> dict[str, Any]:
    definition: dict[str, Any] = {"field": column.field, "headerName": column.label, "headerTooltip": column.help}
    if sort.removeprefix("-") == column.field:
        definition["sort"] = "desc" if sort.startswith("-") else "asc"
    if column.sets:
        definition |= {"context": {"key": column.sets}, "cellClass": "cell-link cell-sets ag-right-aligned-cell"}
    if column.kind == "name":
        wrapping = {"wrapText": True, "autoHeight": True, "cellClass": "cell-name" + " cell-link" * linked}
        return {**definition, **wrapping, "flex": 1, "minWidth": column.width or 220, "cellDataType": "text"}
    if column.kind == "text":
        return {**definition, "width": column.width or 110, "tooltipField": column.field, "cellDataType": "text"}
    if column.kind == "direction":
        arrows = {f"goes-{way}": f"params.value == '{way}'" for way in ("up", "down", "mixed", "unclear")}
        told = {"function": f"params.value == 'mixed' ? '{IN_WORDS['mixed']}' : params.value"}
        return {**definition, "width": 94, "cellClassRules": arrows, "cellDataType": "text", "valueFormatter": told}
    return {
        **definition,
        "width": column.width or 88,
        "type": "rightAligned",
        "cellDataType": False,
        "valueFormatter": {"function": f"formatNumber(params.value, '{column.kind}')"},
    }
