"""Moving a run from one server to another."""

import io
import json
import shutil
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pytest

from pathtracer_core.errors import InputError
from pathtracer_core.workspace.archive import export_run, import_run
from pathtracer_core.workspace.workspace import Workspace
from tests.hosting.lab import HOSTILE, finished_run

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("source"))
    run_id = finished_run(workspace, HOSTILE)
    workspace.label(run_id, name=HOSTILE, simulated=True)
    archive = workspace.data_dir / "run.zip"
    with export_run(workspace, run_id) as file:
        archive.write_bytes(file.read())
    return workspace.folder(run_id), archive


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def npy(array):
    np.save(buffer := io.BytesIO(), array, allow_pickle=True)
    return buffer.getvalue()


def rezip(archive, target, changes, method=zipfile.ZIP_DEFLATED):
    """With these members replaced, or left out if None. Without checksums, as from someone who means the changes."""
    with zipfile.ZipFile(archive) as good, zipfile.ZipFile(target, "w", method, compresslevel=1) as bad:
        members = {name: good.read(name) for name in good.namelist()}
        members["run.json"] = json.dumps(json.loads(members["run.json"]) | {"checksums": {}})
        for name, value in (members | changes).items():
            if value is not None:
                bad.writestr(name, value)
    return target


def test_an_imported_run_is_the_same_byte_for_byte(source, workspace):
    folder, archive = source
    run_id = import_run(workspace, archive, "run.zip")
    assert contents(workspace.folder(run_id)) == contents(folder)
    assert (workspace.entry(run_id).name, workspace.entry(run_id).simulated) == (HOSTILE, True)
    with zipfile.ZipFile(archive) as opened:
        assert {Path(name).parts[0] for name in opened.namelist()} == {"run.json", "store"}


def test_a_zipped_output_folder_imports_without_its_own_tables(source, workspace, tmp_path):
    copy = shutil.copytree(source[0], tmp_path / "zipped" / "lung")
    (copy / "scores.tsv").write_text("=SUM(A1)")
    (copy / "notes.html").write_text("<script>")
    run_id = import_run(workspace, Path(shutil.make_archive(tmp_path / "lung", "zip", copy.parent)), "lung.zip")
    assert workspace.entry(run_id).name == "lung"
    assert contents(workspace.folder(run_id)) == contents(source[0])


@pytest.mark.parametrize(
    ("member", "content", "message"),
    [
        ("../outside.txt", b"a", "lead out of the archive"),
        ("run.json", None, "no run.json"),
        ("second/run.json", b"{}", "more than one run"),
        ("run.json", json.dumps({"format_version": 99}).encode(), "newer PathTracer"),
        ("run.json", b"[]", "'bad.zip' is not a PathTracer run"),
        ("store/layer.scores.npy", None, "'bad.zip' is incomplete or damaged"),
        ("store/layer.scores.npy", npy(np.zeros((2, 2))), "damaged"),
        ("store/scaling.npy", npy(np.ones((2, 3))), "damaged"),
        ("store/imputed.npy", npy(np.array([{}], object)), "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_archive_is_refused_and_leaves_nothing(source, workspace, tmp_path, member, content, message):
    rezip(source[1], tmp_path / "bad.zip", {member: content})
    with pytest.raises(InputError, match=message):
        import_run(workspace, tmp_path / "bad.zip", "bad.zip")
    assert contents(workspace.data_dir) == {}


@pytest.mark.parametrize(
    ("changes", "method", "message"),
    [
        (lambda: {"run.json": b"[" + b"{}," * 10**7 + b"{}]"}, zipfile.ZIP_DEFLATED, "far too large"),
        (lambda: {"store/contents.json": b"[" + b"{}," * 10**7 * 2 + b"{}]"}, zipfile.ZIP_DEFLATED, "of memory"),
        (lambda: {str(number) * 10_000: b"" for number in range(200)}, zipfile.ZIP_STORED, "not a zip file"),
        (dict, zipfile.ZIP_BZIP2, "unusual method"),
    ],
)
def test_a_small_archive_cannot_take_the_servers_memory(source, workspace, tmp_path, changes, method, message):
    archive = rezip(source[1], tmp_path / "bad.zip", changes(), method)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=message):
            import_run(workspace, archive, "bad.zip")
        assert tracemalloc.get_traced_memory()[1] < 5e6
    finally:
        tracemalloc.stop()
    assert contents(workspace.data_dir) == {}


def test_a_damaged_run_is_not_exported(source, workspace):
    folder = shutil.copytree(source[0], workspace.folder("damaged"))
    (folder / "store/scaling.npy").write_bytes(npy(np.zeros_like(np.load(folder / "store/scaling.npy"))))
    with pytest.raises(InputError, match="damaged"):
        export_run(workspace, "damaged")


def test_a_cut_or_altered_download_is_refused(source, workspace, tmp_path):
    whole = source[1].read_bytes()
    middle = len(whole) // 2
    for damaged in (whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]):
        (tmp_path / "bad.zip").write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            import_run(workspace, tmp_path / "bad.zip", "bad.zip")
