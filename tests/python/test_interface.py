"""The package as a script or a notebook meets it."""

import inspect
import json
import os
import re
import shutil
import subprocess
import sys

import anndata
import numpy as np
import pandas as pd
import pytest

import pathtracer_core as pt
from pathtracer_core.settings import METHOD_NAMES, OPTIONS
from scripts.reference import GENERATED
from tests.serving import CHECKOUT

PUBLIC = [getattr(pt, name) for name in pt.__all__] + [getattr(pt.plot, name) for name in pt.plot.__all__]


@pytest.mark.parametrize("path", GENERATED)
def test_what_is_generated_is_in_step(path):
    assert (CHECKOUT / path).read_text(encoding="utf-8") == GENERATED[path](), "Run `make reference`."


@pytest.mark.slow
def test_a_new_method_needs_only_its_module_and_its_name(tmp_path):
    for folder in ("pathtracer_core", "scripts"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)
    (tmp_path / "docs").mkdir()
    (tmp_path / "pathtracer_core/methods/summed.py").write_text(
        "from dataclasses import replace\n"
        "from pathtracer_core.methods import zscore\n"
        "METHOD = replace(zscore.METHOD, title='Summed', options=('min_sd',))\n"
    )
    settings = tmp_path / "pathtracer_core/settings.py"
    settings.write_text(settings.read_text().replace("METHOD_NAMES = (", 'METHOD_NAMES = ("summed", '))
    use = (
        "import inspect, pathtracer_core as pt; cohort = pt.simulate_cohort(30, 3); "
        "print(pt.summed(cohort.expression, cohort.gene_sets), *inspect.signature(pt.summed).parameters)"
    )
    there = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(tmp_path)}, "text": True}
    subprocess.check_call([sys.executable, "scripts/reference.py"], **there)
    output = subprocess.check_output([sys.executable, "-c", use], **there)
    assert output.startswith("<Summed run: 3 pathways, 30 samples>")
    assert "min_sd" in output.split()
    assert "import summed as summed" in (tmp_path / "pathtracer_core/__init__.pyi").read_text()
    assert "`summed(" in (tmp_path / "docs/python-reference.md").read_text(encoding="utf-8")


def test_every_option_is_a_typed_keyword_with_its_default_and_its_meaning():
    parameters = inspect.signature(pt.score).parameters
    for name, option in OPTIONS.items():
        assert parameters[name].kind is inspect.Parameter.KEYWORD_ONLY
        assert parameters[name].default == getattr(pt.Settings, name)
        assert option.help in " ".join(pt.score.__doc__.split())
    assert "fit" in inspect.signature(pt.pathtracer).parameters
    assert "fit" not in inspect.signature(pt.gsva).parameters


@pytest.mark.parametrize("function", [*filter(inspect.isfunction, PUBLIC)], ids=lambda function: function.__name__)
def test_no_public_function_hides_or_leaves_unexplained_an_option(function):
    assert all(one.kind is not one.VAR_KEYWORD for one in inspect.signature(function).parameters.values())
    assert not re.search(r"^\w+\n$", function.__doc__.partition("----------")[2] + "\n", re.MULTILINE)


def test_text_of_several_parts_may_be_a_tuple():
    parts = pt.Settings(survival=("time", "event"), reference=("case", 0), event_value=[1, 2])
    assert parts == pt.Settings(survival="time,event", reference="case=0", event_value="1,2")


@pytest.mark.slow
def test_mypy_rejects_a_misspelt_option_and_accepts_the_right_one(tmp_path):
    lines = [
        "import pathtracer_core as pt",
        'run = pt.pathtracer("x.tsv", "hallmark", reference="a=b", survival=("time", "event"), fit="published")',
        'pt.plot.forest(run, "A", covariates=["age"])',
        'pt.pathtracer("x.tsv", "hallmark", refrence="a=b")',
        'pt.pathtracer("x.tsv", "hallmark", fit="publishd")',
        'pt.associate(run, covariate=["age"])',
        'pt.plot.kaplan_meier(run, "A", survial="time,event")',
    ]
    (tmp_path / "script.py").write_text("\n".join(lines))
    checked = subprocess.run(
        [sys.executable, "-m", "mypy", tmp_path / "script.py"], cwd=CHECKOUT, capture_output=True, text=True
    )
    assert set(re.findall(r"(\w+\.pyi?):(\d+): error", checked.stdout)) == {("script.py", line) for line in "4567"}


@pytest.mark.slow
def test_importing_loads_nothing_heavy_and_plotting_neither_dash_nor_anndata():
    script = (
        "import sys, pathtracer_core as pt; print(*sys.modules); "
        "cohort = pt.simulate_cohort(30, 3); pt.plot.heatmap(pt.zscore(cohort.expression, cohort.gene_sets), 2); "
        "print(*sys.modules)"
    )
    output = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    first, later = (set(line.split()) for line in output.splitlines())
    assert not first & {"numpy", "pandas", "plotly"}
    assert not later & {"dash", "flask", "anndata"}


def test_what_changes_a_result_is_logged(simulated, caplog):
    counts = np.round(2**simulated.expression).astype(int)
    pt.zscore(counts, simulated.gene_sets, simulated.phenotype[3:])
    assert "3 samples left out, not in the phenotype table" in caplog.text
    assert "counts per million" in caplog.text


def test_summaries_are_short_and_keep_names_as_text(simulated):
    sets = {f"<b>{name}": found for name, found in simulated.gene_sets.items()}
    run = pt.zscore(simulated.expression, sets | {f"<i>{number}": ["none"] for number in range(2000)})
    assert "2,000 pathways left out" in repr(run.findings)
    assert len(repr(run.findings)) < 1000
    assert len(shown := run._repr_html_()) < 4000
    assert "&lt;b&gt;Simulated" in shown
    assert "<i>" not in shown


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_run_as_anndata_can_be_written_and_read(runs, method, tmp_path):
    run = runs[method]
    pt.to_anndata(run).write_h5ad(tmp_path / "scores.h5ad")
    data = anndata.read_h5ad(tmp_path / "scores.h5ad")
    pd.testing.assert_frame_equal(data.to_df(), run.scores.T, check_names=False)
    assert len(data.layers) == len(run.layers) - 1
    assert list(data.obs["tissue"]) == list(run.phenotype["tissue"])
    np.testing.assert_array_equal(data.var["p"], run.pathways["p"])
    assert pt.Settings(**data.uns["pathtracer"]["settings"]).survival == run.settings.survival


@pytest.mark.slow
def test_the_example_notebook_runs():
    cells = json.loads((CHECKOUT / "docs/example.ipynb").read_text())["cells"]
    names = {}
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names)
    assert names["scores"].var.at[names["pathway"], "shape"] == "loop"


@pytest.mark.slow
def test_the_calls_in_the_manual_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(re.search(r"```python\n(.*?)```", (CHECKOUT / "docs/command-line.md").read_text(), re.DOTALL)[1], names)
    pd.testing.assert_frame_equal(pt.load_run("results").scores, names["run"].scores)
