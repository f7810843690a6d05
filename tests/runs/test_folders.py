"""Replacing a result: what may go, and what a kill or a second writer leaves."""

import itertools
import os
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import pytest

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.runs.store import folders
from pathtracer_core.runs.store.folders import finish_replacing, new_folder

OLD = {"run.json": "old", "scores.tsv": "old", "pds.tsv": "old", "store/a.npy": "old", "store/b.npy": "old"}
NEW = {"run.json": "new", "scores.tsv": "new", "unheard-of.tsv": "new", "store/a.npy": "new"}

#: Replaces OLD by NEW, and dies just before its nth change to the disk.
_KILLED = f"""
import itertools, os, sys
from pathlib import Path
from pathtracer_core.runs.store.folders import new_folder

def die(event, _, changes=itertools.count()):
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir") and next(changes) == int(sys.argv[2]):
        os._exit(9)

with new_folder(Path(sys.argv[1]), overwrite=True) as staging:
    (staging / "store").mkdir()
    for name, text in {NEW}.items():
        (staging / name).write_text(text)
    sys.addaudithook(die)
"""


def fill(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(exist_ok=True, parents=True)
        (folder / name).write_text(text)


def write(folder, files):
    with new_folder(folder, overwrite=True) as staging:
        fill(staging, files)


def shown(folder):
    found = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    return {name: path.read_text() for name, path in found.items() if not name.startswith(".")}


@pytest.mark.parametrize("place", ["elsewhere", "current"])
@pytest.mark.slow
def test_a_kill_at_any_step_leaves_the_old_result_or_the_new(tmp_path, place):
    out, outcomes = tmp_path / "out", []
    for step in itertools.count():
        write(out, OLD)
        assert (list(tmp_path.iterdir()), shown(out)) == ([out], OLD)
        cwd = out if place == "current" else tmp_path
        code = subprocess.run([sys.executable, "-c", _KILLED, out, str(step)], cwd=cwd).returncode
        assert "run.json" not in shown(out) or shown(out) in (OLD, NEW)
        finish_replacing(out)
        outcomes.append(shown(out))
        if code != 9:
            break
    assert (code, outcomes[-1], len(outcomes) > 5) == (0, NEW, True)
    assert [outcome for outcome in outcomes if outcome not in (OLD, NEW)] == []


def test_writers_take_turns(tmp_path):
    results = [{f"{part}/{writer}.tsv": str(writer) for part in "abc"} for writer in range(6)]
    threads = [threading.Thread(target=write, args=(tmp_path / "out", files)) for files in results]
    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    assert shown(tmp_path / "out") in results
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@pytest.fixture(params=["recorded", "released"])
def result(request, runs, tmp_path):
    if request.param == "recorded":
        core.save_run(runs["aespca"], tmp_path / "out")
        return tmp_path / "out"
    with zipfile.ZipFile(Path(__file__).parent / "formats" / "version-1.zip") as archive:
        archive.extractall(tmp_path)
    return sorted(tmp_path.iterdir())[0]


@pytest.mark.parametrize("name", ["tests/test_mine.py", "store/mine.npy", "tests", "thesis.draft", ".git/HEAD"])
def test_a_users_file_anywhere_in_a_result_keeps_it(result, name):
    fill(result, {name: "years of work"})
    with pytest.raises(core.InputError, match=f"holds '{name}'"):
        write(result, NEW)
    assert (result / name).read_text() == "years of work"


def test_a_result_is_replaced_with_what_the_dashboard_and_a_file_browser_added(result):
    fill(result, {"tests/test-0123456789abcdef.json": "{}", "store/.DS_Store": ""})
    write(result, NEW)
    assert shown(result) == NEW
    fill(result, {"pds.tsv": "not written by this command"})
    with pytest.raises(core.InputError, match=r"pds\.tsv"):
        write(result, OLD)


@pytest.mark.parametrize("kind", ["plain", "link", "current", "mount"])
def test_the_folder_keeps_its_permissions_and_its_place(tmp_path, monkeypatch, kind):
    named = out = tmp_path / "out"
    out.mkdir(0o710)
    if kind == "link":
        (named := tmp_path / "link").symlink_to(out)
    if kind == "current":
        monkeypatch.chdir(out)
        named = Path()
    if kind == "mount":
        monkeypatch.setattr(os.path, "ismount", lambda path: path == out)
    for files in (OLD, NEW):
        write(named, files)
        assert (shown(named), shown(out), out.stat().st_mode & 0o777) == (files, files, 0o710)
        assert [path.name for path in out.glob(".*")] == [".pathtracer-files"]


def test_saving_keeps_to_what_windows_allows(tmp_path, monkeypatch):
    """An imitation: only files that are open for writing may be flushed."""
    flushed = []
    write(tmp_path / "out", OLD)
    monkeypatch.setattr(folders, "sys", type("sys", (), {"platform": "win32"}))
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.append(os.write(descriptor, b"")))
    write(tmp_path / "out", NEW)
    assert (shown(tmp_path / "out"), len(flushed) > len(NEW)) == (NEW, True)


@pytest.mark.parametrize(
    "command",
    [
        "project b --expression {expression}",
        "project link --expression {expression}",
        "groups b --group tissue",
        "associate --scores b/scores.tsv --phenotype {phenotype} --outcome age",
    ],
)
def test_no_command_overwrites_its_input(runs, files, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    core.save_run(runs["aespca"], "b")
    Path("link").symlink_to("b")
    assert main([*command.format(**files).split(), "--out", "b", "--overwrite"]) == 2
    assert "The input" in capsys.readouterr().err
    assert core.load_run("b").scores.equals(runs["aespca"].scores)
