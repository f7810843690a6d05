import subprocess
import sys
import tracemalloc
from pathlib import Path
from zipfile import ZipFile

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import pathtracer_core as pt
from pathtracer_core import InputError, Settings
from pathtracer_core.cli import main
from pathtracer_core.inputs.formats import annotated
from pathtracer_core.inputs.formats.matrix import load_matrix, save_matrix
from pathtracer_core.inputs.formats.parsing import parse_matrix

each_storage = pytest.mark.parametrize("storage", [np.asarray, sparse.csr_matrix, sparse.csc_array])


def cells(storage=sparse.csr_matrix):
    """Counts of 240 cells from 6 donors, in two cell types."""
    rng = np.random.default_rng(0)
    donors = np.repeat([f"D{number}" for number in range(6)], 40)
    obs = pd.DataFrame(
        {
            "donor": pd.Categorical(donors),
            "type": pd.Categorical(["B", "T"] * 120),
            "response": pd.Categorical(np.repeat(["poor", "fair", "good"], 80), ["poor", "fair", "good"], ordered=True),
            "depth": rng.normal(size=240),
        },
        [f"cell{number}" for number in range(240)],
    )
    counts = rng.poisson(rng.gamma(1, 4, 60), (240, 60)).astype(np.float32)
    data = anndata.AnnData(storage(counts), obs, pd.DataFrame(index=[f"G{number}" for number in range(60)]))
    data.layers["logged"] = storage(np.log1p(counts))
    return data


@pytest.fixture(params=["memory", "file"])
def given(request, tmp_path, monkeypatch):
    """Turns an AnnData into what a user would pass. Blocks are small, so that there are several."""
    monkeypatch.setattr(annotated, "_BLOCK_VALUES", 4000)

    def passed(data):
        data.write_h5ad(tmp_path / "cells.h5ad")
        return data if request.param == "memory" else tmp_path / "cells.h5ad"

    return passed


@each_storage
def test_it_gives_the_run_of_the_same_tables(simulated, runs, given, storage):
    values = simulated.expression.T
    data = anndata.AnnData(storage(values.to_numpy()), simulated.phenotype.copy(), values.T[[]])
    run = pt.aespca(given(data), simulated.gene_sets, reference="tissue=normal", survival=("os_months", "os_event"))
    pd.testing.assert_frame_equal(run.scores, runs["aespca"].scores)
    pd.testing.assert_frame_equal(run.pathways, runs["aespca"].pathways)


def test_layers_and_raw_have_their_own_values_and_genes(given):
    data = cells()
    data.raw = data.copy()
    source = given(data[:, :20].copy())
    np.testing.assert_array_equal(pt.read_expression(source, layer="raw"), data.to_df().T)
    np.testing.assert_array_equal(pt.read_expression(source, layer="logged"), data.to_df("logged").T[:20])
    with pytest.raises(InputError, match="Did you mean 'logged'"):
        pt.read_expression(source, layer="loged")


@each_storage
@pytest.mark.parametrize(
    ("layer", "asked", "how"), [(None, "auto", "sum"), ("logged", "auto", "mean"), (None, "mean", "mean")]
)
def test_pools_are_the_sums_or_means_of_their_cells(given, storage, layer, asked, how):
    data = cells(storage)
    pooled = pt.read_expression(given(data), layer=layer, aggregate_by=["donor", "type"], aggregate=asked)
    expected = data.to_df(layer).groupby(data.obs["donor"].astype(str) + "_" + data.obs["type"].astype(str)).agg(how)
    pd.testing.assert_frame_equal(pooled, expected.T, check_names=False)


def test_a_pool_keeps_what_its_cells_share_and_small_pools_are_reported(given):
    data = cells()[35:].copy()
    data.obs.loc["cell239", "donor"] = np.nan
    run = pt.zscore(given(data), {"set": data.var_names[:9]}, aggregate_by="donor")
    assert run.phenotype["n_cells"].to_dict() == {"D1": 40, "D2": 40, "D3": 40, "D4": 40, "D5": 39}
    assert list(run.phenotype.columns) == ["donor", "response", "n_cells"]
    assert list(run.phenotype["response"].cat.categories) == ["poor", "fair", "good"]
    assert ("sample", "D0", "with fewer than 10 cells") in list(run.skipped.itertuples(index=False, name=None))
    assert any(found.names == ("cell239",) for found in run.findings)


def test_too_many_cells_are_refused_while_still_sparse(given):
    obs = pd.DataFrame({"donor": np.arange(30_000) % 5}, np.arange(30_000).astype(str))
    source = given(anndata.AnnData(sparse.eye_array(30_000, 2_000, format="csr"), obs))
    tracemalloc.start()
    with pytest.raises(InputError, match=r"limit of 20,000 samples.*pooled") as refusal:
        pt.read_expression(source)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 24e6  # dense, it would take ten times that
    assert (refusal.value.setting, refusal.value.choices) == ("aggregate_by", ("donor",))


def test_the_command_gives_the_numbers_of_python(tmp_path):
    data, sets = cells(), {"first": [f"G{number}" for number in range(12)]}
    data.write_h5ad(tmp_path / "cells.h5ad")
    (tmp_path / "sets.gmt").write_text("\t".join(["first", "", *sets["first"]]) + "\n")
    files = [f"--expression={tmp_path / 'cells.h5ad'}", f"--gene-sets={tmp_path / 'sets.gmt'}"]
    pooling = ["--aggregate-by=donor", "--aggregate-by=type"]
    assert main(["run", *files, *pooling, "--method=zscore", f"--out={tmp_path / 'out'}"]) == 0
    expected = pt.zscore(data, sets, aggregate_by=["donor", "type"])
    pd.testing.assert_frame_equal(pt.load_run(tmp_path / "out").scores, expected.scores)


def test_files_that_are_no_whole_anndata_are_explained(tmp_path):
    path = tmp_path / "cells.h5ad"
    cells().write_h5ad(path)
    with h5py.File(tmp_path / "other.h5", "w") as other, h5py.File(path, "a") as store:
        other["values"] = np.ones((240, 60))
        store["layers/elsewhere"] = h5py.ExternalLink("other.h5", "values")
    (tmp_path / "short.h5ad").write_bytes(path.read_bytes()[:3000])
    for name, message in {"cells.h5ad": "has links", "other.h5": "no AnnData", "short.h5ad": "cut short"}.items():
        with pytest.raises(InputError, match=message):
            pt.read_expression(tmp_path / name)
    with pytest.raises(InputError, match="only serve as"):
        pt.read_gene_sets(tmp_path / "other.h5")
    with pytest.raises(InputError, match="neither layers nor cells"):
        pt.read_expression(cells().to_df(), aggregate_by="donor")


@pytest.fixture
def by_anndata_0_14(tmp_path):
    """Six samples whose values count up from 0, written by default, with compat="0.14", and with zstd."""
    with ZipFile(Path(__file__).with_name("anndata-0.14.zip")) as archive:
        archive.extractall(tmp_path)
    return tmp_path


@pytest.mark.parametrize(("name", "layer", "column"), [("default", "twice", "ER"), ("new", "log/2", "ER/PR")])
def test_both_layouts_of_anndata_0_14_are_read(by_anndata_0_14, name, layer, column):
    path, values = by_anndata_0_14 / f"{name}.h5ad", np.arange(24).reshape(6, 4).T
    for chosen, expected in (("X", values), ("raw", values), (layer, 2 * values)):
        np.testing.assert_array_equal(pt.read_expression(path, layer=chosen), expected)
    assert pt.read_expression(path, gene_column="symbol").index.tolist() == ["TP53", "EGFR", "MYC", "KRAS"]
    assert pt.read_phenotype(path).loc["S2"].to_dict() == {column: "pos", "age": 52, "note": "c", "n": 3}


def test_a_locked_a_zstd_compressed_and_a_newer_file_are_not_called_damaged(by_anndata_0_14):
    with pytest.raises(InputError, match="compressed with zstd"):
        pt.read_expression(by_anndata_0_14 / "zstd.h5ad")
    path = by_anndata_0_14 / "new.h5ad"
    holding = "import h5py, sys; store = h5py.File(sys.argv[1], 'r+'); print(flush=True); sys.stdin.read()"
    with subprocess.Popen(
        [sys.executable, "-c", holding, path], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as other:
        other.stdout.readline()
        with pytest.raises(InputError, match="locked by a program"):
            pt.read_expression(path)
    with h5py.File(path, "r+") as store:
        store["obs"].attrs["encoding-version"] = "0.4.0"
    with pytest.raises(InputError, match="newer anndata"):
        pt.read_expression(path)


@pytest.mark.parametrize(("system", "mapped"), [("linux", True), ("win32", False)])
def test_a_saved_matrix_is_not_mapped_where_that_would_lock_its_folder(tmp_path, monkeypatch, system, mapped):
    matrix = parse_matrix(cells(), Settings())
    save_matrix(matrix, tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", system)
        loaded = load_matrix(tmp_path)
    assert isinstance(loaded.values.base, np.memmap) == mapped
    assert loaded.label_orders == matrix.label_orders
    np.testing.assert_array_equal(loaded.values, matrix.values)
