import hashlib
import json
import os
import pty
import subprocess
import sys
import termios
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.cli import main

SURVIVAL = {"survival": "os_months,os_event"}


def flags(options):
    return [str(part) for name, value in options.items() for part in (f"--{name}", value)]


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


def test_run_gives_what_python_gives(files, runs, tmp_path, capsys):
    assert main(["run", *flags({**files, **SURVIVAL, "reference": "tissue=normal", "out": tmp_path})]) == 0
    assert "Scored 120 samples on 18 pathways" in capsys.readouterr().out
    np.testing.assert_array_equal(read(tmp_path / "scores.tsv").astype("float32"), runs["pathtracer"].scores)
    manifest = json.loads((tmp_path / "run.json").read_text())
    assert manifest["inputs"]["expression"]["sha256"] == hashlib.sha256(files["expression"].read_bytes()).hexdigest()
    assert (manifest["settings"]["components"], manifest["seed"], manifest["format_version"]) == (4, 0, 3)


@pytest.mark.parametrize("method", ["pathtracer", "superpca"])
def test_associate_and_project_work_on_a_stored_run(files, runs, method, tmp_path):
    run, folder = runs[method], tmp_path / "run"
    core.save_run(run, folder)
    tested = {"scores": folder / "scores.tsv", "phenotype": files["phenotype"], "reference": "tissue=normal"}
    assert main(["associate", *flags({**tested, **SURVIVAL, "out": tmp_path / "tested"})]) == 0
    table = read(tmp_path / "tested" / "pathways.tsv")
    np.testing.assert_allclose(table[["coef", "p"]], run.pathways[["coef", "p"]], rtol=1e-5)  # float32 as text
    assert main(["project", str(folder), *flags({"expression": files["expression"], "out": tmp_path / "placed"})]) == 0
    fitted = "scores_fitted.tsv" if run.method.supervised else "scores.tsv"
    np.testing.assert_allclose(read(tmp_path / "placed" / fitted), run.layers["scores"], atol=1e-4)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"expression": "absent.tsv"}, ["absent.tsv"]),
        ({"reference": "tisue=normal"}, ["no column 'tisue'", "Did you mean 'tissue'", "--reference"]),
        ({"reference": "tissue=healthy"}, ["'healthy'", "'normal', 'tumour'"]),
        ({"phenotype": "strangers.tsv"}, ["strangers.tsv", "sample", "nobody1"]),
        ({"gene-sets": "other.gmt"}, ["gene", "NOTHING1"]),
        ({"components": "many"}, ["whole number", "--components"]),
    ],
)
def test_bad_input_gives_a_message_and_no_output(files, change, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "strangers.tsv").write_text("sample\ttissue\nnobody1\tnormal\nnobody2\ttumour\nnobody3\ttumour\n")
    (tmp_path / "other.gmt").write_text("set\tdescription\tNOTHING1\tNOTHING2\n")
    assert main(["run", *flags({**files, "reference": "tissue=normal", "out": "out", **change})]) == 2
    message = capsys.readouterr().err
    assert [word for word in words if word not in message] == [], message
    assert sorted(path.name for path in tmp_path.iterdir()) == ["other.gmt", "strangers.tsv"]


def test_a_result_is_kept_unless_overwriting_is_asked_for(files, tmp_path, capsys):
    command = ["run", *flags({**files, "method": "aespca", "out": tmp_path})]
    assert [main(command), main(command), main([*command, "--overwrite"])] == [0, 2, 0]
    assert "--overwrite" in capsys.readouterr().err


def imported_by(arguments):
    script = (
        "import sys, contextlib\nfrom pathtracer_core.cli import main\n"
        f"with contextlib.suppress(SystemExit): main({arguments!r})\nprint(*sys.modules)"
    )
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


@pytest.mark.slow
def test_commands_import_only_what_they_need(files, tmp_path):
    assert not imported_by(["run", "--help"]) & {"numpy", "pandas", "numba"}
    modules = imported_by(["run", *flags({**files, **SURVIVAL, "reference": "tissue=normal", "out": tmp_path})])
    assert "pathtracer_core.methods.pathtracer.method" in modules
    assert not modules & {"dash", "flask", "plotly", "sklearn", "lifelines", "scipy.stats", "matplotlib"}


@pytest.mark.slow
def test_a_terminal_gets_a_progress_bar(files, tmp_path):
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (24, 80))
    arguments = ["run", *flags({**files, "method": "aespca", "out": tmp_path})]
    script = f"from pathtracer_core.cli import main; main({arguments!r})"
    subprocess.run([sys.executable, "-c", script], stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    with suppress(OSError):  # how Linux ends a terminal's output
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    assert b"Scoring pathways" in shown
    assert b"%|" in shown


def test_the_terminal_says_why_there_is_no_p(files, runs, tmp_path, capsys):
    core.save_run(runs["superpca"], tmp_path / "run")
    tested = {"scores": tmp_path / "run" / "scores.tsv", "phenotype": files["phenotype"], "covariate": "age"}
    assert main(["associate", *flags({**tested, **SURVIVAL, "out": tmp_path / "tested"})]) == 0
    assert "18 pathways with a note (no valid p: genes were chosen" in capsys.readouterr().err


def test_one_pathways_scores_can_be_tested(runs):
    run = runs["pathtracer"]
    table = core.associate(run.scores.iloc[0], run.phenotype, **SURVIVAL)
    np.testing.assert_allclose(table["p"], run.pathways["p"].iloc[:1])
