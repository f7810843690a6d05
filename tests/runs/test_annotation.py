"""Tables added to a stored run, and columns taken away again."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.errors import InputError
from pathtracer_core.runs.annotation import add_columns, add_table, removable_columns, remove_column


@pytest.fixture
def folder(runs, tmp_path):
    """Of a run whose samples' names say nothing of their patients."""
    run = runs["pathtracer"]
    phenotype = run.phenotype.assign(patient=run.phenotype["patient"].str.replace("SIM-", "P"))
    core.save_run(replace(run, cohort=replace(run.cohort, phenotype=phenotype)), tmp_path / "run")
    return tmp_path / "run"


def add(folder, table):
    table.to_csv(path := folder.parent / "more.tsv", sep="\t", index=False)
    return add_table(folder, path), core.load_run(folder).phenotype


@pytest.mark.parametrize("heading", ["patient", "Case ID", "id"])
def test_a_table_of_patients_reaches_all_their_samples(folder, heading):
    patients = core.load_run(folder).phenotype["patient"]
    assert patients.duplicated().any()
    doses = pd.Series(np.arange(patients.nunique()) / 2, sorted(patients.unique(), reverse=True))[3:]
    said, phenotype = add(folder, pd.DataFrame({heading: doses.index, "dose": doses.to_numpy()}))
    np.testing.assert_array_equal(phenotype["dose"], patients.map(doses))
    assert said[0] == "Added 'dose'."
    assert said[-1].startswith(f"{phenotype['dose'].isna().sum()} samples whose patient is not in the table")


def test_a_table_of_tumours_that_names_their_patients_says_nothing_of_the_normals(folder):
    tumours = core.load_run(folder).phenotype.query("tissue == 'tumour'")[["patient"]].assign(purity=0.5)
    phenotype = add(folder, tumours.reset_index()[["patient", "sample", "purity"]])[1]
    assert phenotype["purity"].notna().equals(phenotype["tissue"] == "tumour")


def test_a_table_of_strangers_is_refused(folder):
    with pytest.raises(InputError, match="has none of the matrix's samples"):
        add(folder, pd.DataFrame({"patient": ["X1", "X2", "X3"], "dose": [1, 2, 3]}))


def test_only_added_columns_that_no_setting_names_can_be_removed(folder):
    before = core.load_run(folder).phenotype
    halves = pd.Series(np.where(np.arange(len(before)) % 2, "a", "b"), before.index, object)
    add_columns(folder, halves.to_frame("site"))
    add_columns(folder, halves.to_frame("cluster"), derived=True)
    assert removable_columns(core.load_run(folder)) == ["site", "cluster"]
    assert removable_columns(core.change_reference(core.load_run(folder), "site=a")) == ["cluster"]
    with pytest.raises(InputError, match="was made with"):
        remove_column(folder, "age")

    remove_column(folder, "site")
    remove_column(folder, "cluster")
    after = core.load_run(folder)
    pd.testing.assert_frame_equal(after.phenotype, before)
    assert (after.study_design.derived, after.cohort.added) == ((), frozenset())
