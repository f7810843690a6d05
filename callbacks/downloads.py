"""Any panel as a file, drawn afresh from the same address that the page shows."""

import io

from flask import Blueprint, Response, abort, request, send_file

from callbacks.components.camera import aspect, is_3d, turned
from callbacks.components.panels import PANELS, Chart, Table, file_stem, saved_table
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
    exported = _exported(name, content, view, file_format)
    return send_file(io.BytesIO(exported), as_attachment=saved, download_name=file_name)


@blueprint.errorhandler(InputError)
def refuse(error: InputError) -> Response:
    return Response(str(error), 400, mimetype="text/plain")


def _exported(name: str, content: object, view: View, file_format: str) -> bytes:
    if isinstance(content, bytes) and file_format == "html":
        return content
    if isinstance(content, Chart | Table) and file_format in _TABLE_WRITERS:
        return _TABLE_WRITERS[file_format](saved_table(name, content, view))
    if isinstance(content, Chart) and file_format in ("svg", "pdf") and is_3d(content.figure):
        from pathtracer_core.figures.curves.vector import vector_image

        return vector_image(turned(content.figure, view), file_format, content.subject, aspect(view))
    raise InputError("There is nothing to download here in that format.")
