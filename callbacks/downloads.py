"""Any panel as a file, drawn afresh from the same address that the page shows."""

import io
import math

from flask import Blueprint, Response, abort, request, send_file

from callbacks.components.panels import PANELS, Chart, Table, file_stem
from pages.components.view import View
from pathtracer_core.errors import InputError
from pathtracer_core.runs.tables import spreadsheet_tsv, spreadsheet_xlsx
from pathtracer_core.workspace.deferred import when_ready

blueprint = Blueprint("downloads", __name__)

_TABLE_WRITERS = {"tsv": spreadsheet_tsv, "xlsx": spreadsheet_xlsx}


@blueprint.get("/download/<name>.<file_format>")
@blueprint.get("/runs/<run_id>/download/<name>.<file_format>")
def download(name: str, file_format: str, run_id: str | None = None) -> Response:
    if name not in PANELS:
        abort(404)
    view = View(run_id, request.query_string.decode(errors="replace"))
    content = when_ready(lambda: PANELS[name](view))
    file_name = f"{file_stem(name, content, view)}.{file_format}"
    saved = "inline" not in request.args  # a sheet to print opens in the browser instead
    return send_file(io.BytesIO(_exported(content, file_format)), as_attachment=saved, download_name=file_name)


@blueprint.errorhandler(InputError)
def refuse(error: InputError) -> Response:
    return Response(str(error), 400, mimetype="text/plain")


def _exported(content: object, file_format: str) -> bytes:
    if isinstance(content, bytes) and file_format == "html":
        return content
    if isinstance(content, Chart | Table) and file_format in _TABLE_WRITERS:
        return _TABLE_WRITERS[file_format](content.data() if callable(content.data) else content.data)
    if isinstance(content, Chart) and file_format in ("svg", "pdf") and content.figure.data[0].type == "scatter3d":
        from pathtracer_core.figures.curves.vector import vector_image

        return vector_image(content.figure, file_format, _eye(), content.subject)
    raise InputError("There is nothing to download here in that format.")


def _eye() -> tuple[float, ...] | None:
    try:
        eye = tuple(map(float, request.args.get("eye", "").split(",")))
    except ValueError:
        return None
    return eye if len(eye) == 3 and all(map(math.isfinite, eye)) else None
