"""The routes that are not Dash's: uploads, a run's state, and its archive."""

from contextlib import suppress
from dataclasses import asdict
from typing import Any

import orjson
from flask import Blueprint, request, send_file
from werkzeug import Response
from werkzeug.utils import secure_filename

from pathtracer_core.errors import InputError
from pathtracer_core.workspace.archive import export_run, import_run
from pathtracer_core.workspace.cohorts import add_uploaded_columns
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.jobs import signature, status_line

blueprint = Blueprint("workspace", __name__, url_prefix="/api")

_LONGEST_BEGINNING = 10_000


@blueprint.errorhandler(InputError)
def _refuse(error: InputError) -> tuple[dict[str, str], int]:
    return {"error": str(error)}, 400


@blueprint.get("/ping")
def ping() -> dict[str, str]:
    """Unlike /healthz it lies behind the gate, so it also tells a page whether its login holds."""
    return {}


@blueprint.post("/uploads")
def begin_upload() -> dict[str, str]:
    with suppress(orjson.JSONDecodeError):
        match orjson.loads(request.stream.read(_LONGEST_BEGINNING)):
            case {"name": str(name), "role": str(role), "size": int(size)}:
                return {"id": workspace().uploads.begin(name, role, size)}
    raise InputError("An upload begins with its name, role and size.")


@blueprint.put("/uploads/<upload_id>")
def receive_slice(upload_id: str) -> dict[str, str | None]:
    whole = workspace().uploads.write(upload_id, request.args.get("offset", 0, int), request.stream)
    return {"key": whole.key if whole else None}


@blueprint.delete("/uploads/<upload_id>")
def abandon_upload(upload_id: str) -> dict[str, str]:
    workspace().remove_upload(f"upload:{upload_id}")
    return {}


@blueprint.post("/imports/<upload_id>")
def receive_archive(upload_id: str) -> dict[str, list[str]]:
    file = workspace().uploads.get(f"upload:{upload_id}")
    try:
        import_run(workspace(), file.path, file.name)
    finally:
        if file.role == "archive":
            workspace().uploads.remove(file.key)
    return {"said": [f"“{file.name}” was imported."]}


@blueprint.post("/runs/<run_id>/columns/<upload_id>")
def receive_columns(run_id: str, upload_id: str) -> dict[str, list[str]]:
    return {"said": add_uploaded_columns(workspace(), run_id, f"upload:{upload_id}")}


@blueprint.get("/runs")
@blueprint.get("/runs/<run_id>")
def run_states(run_id: str | None = None) -> dict[str, Any]:
    entries = workspace().entries() if run_id is None else list(filter(None, [workspace().entry(run_id)]))
    runs = [asdict(entry) | {"line": status_line(entry)} for entry in entries]
    return {"runs": runs, "signature": signature(entries)}


@blueprint.get("/tests/<job_id>")
def outcome_test_state(job_id: str) -> dict[str, Any]:
    """A finished test has left the queue, so its list is empty."""
    found = list(filter(None, [workspace().queue.statuses().get(job_id)]))
    return {"runs": [asdict(status) | {"line": status_line(status)} for status in found], "signature": signature(found)}


@blueprint.get("/runs/<run_id>/archive")
def run_archive(run_id: str) -> Response:
    entry = workspace().entry(run_id)
    name = secure_filename(entry.name if entry else "")[:100] or "run"
    return send_file(export_run(workspace(), run_id), as_attachment=True, download_name=f"{name}.pathtracer.zip")
