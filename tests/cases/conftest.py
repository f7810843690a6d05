"""Writing files, and running them through the command and through the form."""

import gzip
import shlex
import shutil
from pathlib import Path
from urllib.parse import urlencode

import pytest

import pathtracer_core as core
from app import create_app
from pages.components.view import View
from pages.new.form import checked_draft
from pathtracer_core.cli.grammar import main, run_command
from pathtracer_core.errors import InputError
from pathtracer_core.runs.analysis import analyse
from pathtracer_core.settings import Settings
from pathtracer_core.workspace.current import workspace
from pathtracer_core.workspace.deferred import when_ready
from pathtracer_core.workspace.stored_inputs import read_cohort

SETS = Path(__file__).with_name("files") / "maxquant/sets.gmt"


@pytest.fixture
def save(tmp_path):
    """Writes a frame, or text, under a name whose extension says how."""

    def write(content, name, **options):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            path.write_bytes(gzip.compress(content.encode()) if name.endswith(".gz") else content.encode())
        elif name.endswith(".xlsx"):
            content.to_excel(path, **options)
        else:
            content.to_csv(path, **{"sep": "," if name.endswith(".csv") else "\t", **options})
        return path

    return write


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATHTRACER_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        workspace.cache_clear()
        yield create_app()
    workspace.cache_clear()


@pytest.fixture(params=["command", "form"])
def run(request, tmp_path, capsys):
    """The run that these files give, or InputError."""

    def by_command(files, settings):
        words = shlex.split(run_command({role: str(path) for role, path in files.items()}, Settings(**settings)))
        if main([*words[1:-1], str(tmp_path / "out"), "--overwrite", "--workers", "1"]):
            raise InputError(capsys.readouterr().err)
        return core.load_run(tmp_path / "out")

    def by_form(files, settings):
        with request.getfixturevalue("app").server.test_request_context():
            uploads = workspace().uploads
            # A browser uploads a folder as a zip.
            named = {role: name for role, name in files.items() if isinstance(name, str)}
            files = {role: path for role, path in files.items() if role not in named}
            files = {role: Path(shutil.make_archive(p, "zip", p)) if p.is_dir() else p for role, p in files.items()}
            files |= {"probe_table": settings.pop("probe_table")} if "probe_table" in settings else {}
            keys = {role: uploads.add(path.name, role, path.read_bytes()).key for role, path in files.items()}
            view = View(None, urlencode({"reference": ""} | named | keys | settings, doseq=True))
            return analyse(*read_cohort(uploads, when_ready(lambda: checked_draft(view)).task), workers=1)

    def start(expression, phenotype=None, sets=SETS, **settings):
        files = {"expression": expression, "gene_sets": sets} | ({"phenotype": phenotype} if phenotype else {})
        return (by_command if request.param == "command" else by_form)(files, {"method": "aespca"} | settings)

    return start
