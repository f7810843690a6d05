import json
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.runs import storage
from pathtracer_core.runs.annotation import add_columns
from pathtracer_core.runs.ranking import ranked
from pathtracer_core.settings import METHOD_NAMES

FORMATS = Path(__file__).parent / "formats"


def read(path):
    return pd.read_csv(path, sep="\t", index_col=0)


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_a_stored_run_comes_back_whole(runs, method, tmp_path):
    run = runs[method]
    core.save_run(run, tmp_path / "run")
    again = core.load_run(tmp_path / "run")
    assert (again.settings, again.findings, again.cohort.findings) == (run.settings, run.findings, run.cohort.findings)
    assert again.study_design == run.study_design
    assert (again.cohort.gene_sets, list(again.layers)) == (run.cohort.gene_sets, list(run.layers))
    for part in (lambda r: r.pathways, lambda r: r.phenotype, lambda r: r.cohort.expression, lambda r: r.loadings):
        pd.testing.assert_frame_equal(
            part(again).fillna(np.inf), part(run).fillna(np.inf), check_names=False, check_exact=True
        )
    for name, layer in run.layers.items():
        np.testing.assert_array_equal(again.layers[name], layer)
    for pathway, model in run.models.items():
        np.testing.assert_equal(again.models[pathway], dict(model))


@pytest.mark.parametrize(
    ("method", "tables", "columns"),
    [
        ("pathtracer", {"pds"}, {"r_pts_pds", "loop_index", "shape", "auc_chance", "direction"}),
        ("pathifier", set(), set()),
        ("aespca", {"loadings"}, {"n_selected"}),
        ("superpca", {"loadings", "scores_cv", "scores_fitted"}, {"n_selected"}),
    ],
)
def test_the_folder_holds_the_documented_tables(runs, method, tables, columns, tmp_path):
    core.save_run(runs[method], tmp_path)
    assert {path.stem for path in tmp_path.glob("*.tsv")} == {"scores", "pathways", "skipped", "changed"} | tables
    common = {"description", "n_genes", "auc", "p_reference", "fdr_reference", "n", "coef", "se", "p", "fdr"}
    assert common | columns <= set(read(tmp_path / "pathways.tsv"))
    pd.testing.assert_frame_equal(
        read(tmp_path / "scores.tsv").astype("float32"), runs[method].scores, check_names=False
    )
    assert {path.suffix for path in (tmp_path / "store").iterdir()} == {".npy", ".json"}


def test_a_result_is_overwritten_only_when_asked(runs, tmp_path):
    core.save_run(runs["pathtracer"], tmp_path / "run")
    with pytest.raises(core.InputError, match="already holds a result"):
        core.save_run(runs["aespca"], tmp_path / "run")
    assert core.load_run(tmp_path / "run").settings.method == "pathtracer"
    core.save_run(runs["aespca"], tmp_path / "run", overwrite=True)
    assert core.load_run(tmp_path / "run").settings.method == "aespca"
    assert not (tmp_path / "run" / "pds.tsv").exists()
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize("beside_a_result", [False, True])
def test_a_users_own_files_are_never_overwritten(runs, tmp_path, beside_a_result):
    if beside_a_result:
        core.save_run(runs["aespca"], tmp_path)
    (tmp_path / "thesis.docx").write_text("years of work")
    with pytest.raises(core.InputError, match=r"thesis\.docx"):
        core.save_run(runs["aespca"], tmp_path, overwrite=True)
    assert (tmp_path / "thesis.docx").read_text() == "years of work"


@pytest.mark.parametrize("step", ["write_run_tables", "checksums"], ids=["tables", "store"])
def test_a_failed_write_leaves_the_old_result_and_nothing_else(runs, tmp_path, monkeypatch, step):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    core.save_run(runs["pathtracer"], tmp_path / "run")
    monkeypatch.setattr(storage, step, full_disk)
    with pytest.raises(OSError, match="No space"):
        core.save_run(runs["aespca"], tmp_path / "run", overwrite=True)
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
    assert core.load_run(tmp_path / "run").settings.method == "pathtracer"


def test_a_newer_format_is_refused(runs, tmp_path):
    core.save_run(runs["aespca"], tmp_path)
    manifest = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps({**manifest, "format_version": storage.FORMAT_VERSION + 1}))
    with pytest.raises(core.InputError, match="newer PathTracer"):
        core.load_run(tmp_path)


def test_any_missing_or_cut_file_is_noticed(runs, tmp_path):
    core.save_run(runs["pathtracer"], tmp_path)
    for path in list((tmp_path / "store").iterdir()):
        whole = path.read_bytes()
        for damage in (path.unlink, lambda path=path, whole=whole: path.write_bytes(whole[: len(whole) // 2])):
            damage()
            with pytest.raises(core.InputError, match="incomplete or damaged"):
                core.load_run(tmp_path)
        path.write_bytes(whole)


def test_a_zeroed_part_of_any_array_is_noticed(runs, tmp_path):
    core.save_run(runs["pathtracer"], tmp_path)
    arrays = [path for path in (tmp_path / "store").glob("*.npy") if np.load(path).any()]
    assert len(arrays) > 10
    for path in arrays:
        whole = path.read_bytes()
        end = len(whole.rstrip(b"\0"))
        path.write_bytes(whole[: end - 1] + bytes(len(whole) - end + 1))
        with pytest.raises(core.InputError, match="incomplete or damaged"):
            core.load_run(tmp_path)
        path.write_bytes(whole)


def npy_header(text):
    return b"\x93NUMPY\x01\x00" + len(text).to_bytes(2, "little") + text.encode()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("run.json", b"[" * 100_000),
        ("run.json", b'{"format_version": 1, "reading": ' + b"[" * 500 + b"]" * 500 + b"}"),
        ("run.json", b'{"format_version": 1e999}'),
        ("store/contents.json", b"[" * 100_000),
        ("store/phenotype.json", b'[{"name": "a", "derived": 0, "type": "U500000000", "values": [1, 2, 3]}]'),
        ("store/imputed.npy", npy_header("(" * 5000)),
        ("store/imputed.npy", npy_header("-" * 9000 + "1")),
        *(
            ("store/imputed.npy", npy_header(str({"descr": kind, "fortran_order": False, "shape": shape})))
            for kind, shape in [("<f4", (10**30,)), ("<f4", (2**62, 4)), ("<f4", (0, 10**30)), ("|V0", (10**18,))]
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_absurd_file_is_refused_even_without_checksums(runs, tmp_path, name, content):
    core.save_run(runs["aespca"], tmp_path)
    manifest = json.loads((tmp_path / "run.json").read_text())
    (tmp_path / "run.json").write_text(json.dumps(manifest | {"checksums": {}}))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(core.InputError, match=r"damaged|no readable"):
        core.load_run(tmp_path)


@pytest.mark.parametrize("cut", [np.s_[:, :1], np.s_[:, :, :1], np.s_[:, :, :0]])
def test_curves_of_the_wrong_shape_reach_no_kernel(runs, cut):
    run, name = runs["pathtracer"], runs["pathtracer"].pathways.index[0]
    model = {**run.models[name], "vertices": run.models[name]["vertices"][cut]}
    with pytest.raises(ValueError, match="do not fit"):
        replace(run, models={name: model}).trace(name)


def test_opening_a_run_finishes_a_replacement_that_was_cut_short(runs, tmp_path, monkeypatch):
    core.save_run(runs["pathtracer"], tmp_path)
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        patch.setattr(Path, "rmdir", lambda _: sys.exit())
        with pytest.raises(SystemExit):
            core.save_run(runs["aespca"], ".", overwrite=True)
    assert not (tmp_path / "run.json").exists()
    assert core.load_run(tmp_path).scores.equals(runs["aespca"].scores)


def test_added_columns_replace_nothing(runs, tmp_path):
    run = runs["aespca"]
    core.save_run(run, tmp_path)
    new = run.phenotype[["sex", "age"]].assign(age=run.phenotype["age"] + 1, site="A").iloc[::-1]
    assert add_columns(tmp_path, new) == {"age": "age (2)", "site": "site"}
    assert add_columns(tmp_path, new) == {}
    stored = core.load_run(tmp_path).phenotype
    np.testing.assert_array_equal(stored["age"], run.phenotype["age"])
    np.testing.assert_array_equal(stored["age (2)"], run.phenotype["age"] + 1)


def test_infinite_statistics_survive(runs, tmp_path):
    run = replace(runs["aespca"], pathways=runs["aespca"].pathways.assign(se=np.inf, coef=-np.inf))
    core.save_run(run, tmp_path)
    assert core.load_run(tmp_path).pathways[["se", "coef"]].iloc[0].tolist() == [np.inf, -np.inf]


@pytest.mark.parametrize("version", range(1, storage.FORMAT_VERSION + 1))
def test_runs_of_every_format_version_open_whole(version, tmp_path):
    """The archives are never remade: each stands for what users have stored."""
    with zipfile.ZipFile(FORMATS / f"version-{version}.zip") as archive:
        archive.extractall(tmp_path)
    assert len(list(tmp_path.iterdir())) >= 4
    for folder in tmp_path.iterdir():
        fitted = folder / "scores_fitted.tsv"  # where scores.tsv holds cross-validated scores
        run, written = core.load_run(folder), read(fitted if fitted.exists() else folder / "scores.tsv")
        np.testing.assert_array_equal(run.layers["scores"].loc[written.index], written.astype("float32"))
        columns = list(read(folder / "pathways.tsv"))
        assert list(ranked(run))[: len(columns)] == columns  # later formats add columns
        given = run.cohort.expression if run.cohort.unlogged is None else run.cohort.unlogged
        np.testing.assert_allclose(core.project(run, given).layers["scores"].loc[written.index], written, atol=1e-4)
        if run.method.trace:
            assert len(run.trace(run.pathways.index[0]).points) == len(run.samples)
