"""Columns that nobody has named change no number, unless the design shows them in the role that their heading names."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.formats.headings import heading

N = 90
TABLES = [
    "cbioportal_metabric_data_clinical_patient.txt",
    "cbioportal_web_export_brca_clinical_data.tsv",
    "linkedomics_colon_clinical.tsi",
    "xena_TCGA-BRCA.survival.tsv",
    "geo_GSE14520-GPL571_series_matrix.txt",
]
#: The headings of those tables that name a role as a whole.
ROLES = {
    "patient": {"patient", "patientid", "individual", "sampleid", "sample"},
    "tissue": {"tissue", "sampletype", "diseasestate", "sourcename"},
}
MODELS = {"survival": "followup_days,event", "covariates": ("score_at_entry", "arm")}


@pytest.fixture(scope="module")
def real_columns(shared):
    tables = (core.read_phenotype(shared / "data/formats" / name) for name in TABLES)
    return [values for table in tables for _, values in table.items()]


def cohort():
    random, samples = np.random.default_rng(0), [f"S{at}" for at in range(N)]
    values = pd.DataFrame(random.normal(8, 1, (120, N)), [f"G{at}" for at in range(120)], samples)
    table = {
        "followup_days": random.integers(10, 3000, N),
        "event": random.integers(2, size=N),
        "arm": random.choice(["a", "b"], N),
        "score_at_entry": random.normal(size=N),
    }
    return values, {f"P{at}": values.index[12 * at : 12 * at + 12] for at in range(6)}, pd.DataFrame(table, samples)


def numbers(table):
    values, sets, _ = cohort()
    run = core.zscore(values, sets, table, reference="arm=a", **MODELS)
    others = core.associate(run, outcome="score_at_entry"), core.groups(run, "arm", against="a").contrasts.sort_index()
    return run.study_design, pd.concat([each.select_dtypes("number") for each in (run.pathways, *others)], axis=1)


def roles_of(design):
    """The columns that have a role which can change a number, by that role."""
    tissues = {name for name, _ in (*design.normal, *design.secondary)}
    others = {*design.batches, *design.endpoints[0].columns} - {"followup_days", "event"}
    return {"patient": {design.patient} - {None}, "tissue": tissues, "other": others}


def test_adding_renaming_and_reordering_unused_columns(real_columns):
    own = cohort()[2]
    plain, unchanged = numbers(own)[1], 0
    for seed in range(30):
        random = np.random.default_rng(seed)
        chosen = random.choice(len(real_columns), 12, replace=False)
        # Every other table has its columns under the headings of others.
        titles = random.choice(len(real_columns), 12, replace=False) if seed % 2 else chosen
        added = {
            real_columns[title].name: random.choice(real_columns[at], N)
            for at, title in zip(chosen, titles, strict=True)
        }
        table = own.assign(**added)
        try:
            design, found = numbers(table[random.permutation(table.columns)])
        except InputError as refusal:  # Two columns that both name patients may disagree.
            assert (refusal.setting, len(set(map(heading, added)) & ROLES["patient"]) > 0) == ("patient", True)  # noqa: PT017
            continue
        again, reordered = numbers(table[random.permutation(table.columns)])
        assert replace(again, endpoints=()) == replace(design, endpoints=())
        pd.testing.assert_frame_equal(found, reordered, check_exact=True)
        roles = roles_of(design)
        for role, names in roles.items():
            assert set(map(heading, names)) <= ROLES.get(role, set()), seed
        if not any(roles.values()):
            pd.testing.assert_frame_equal(found, plain, check_exact=True)
            unchanged += 1
    assert unchanged >= 15


def test_every_real_column_at_once_but_those_that_name_a_role(real_columns):
    own, random = cohort()[2], np.random.default_rng(0)
    named = set().union(*ROLES.values())
    added = {values.name: random.choice(values, N) for values in real_columns if heading(values.name) not in named}
    assert len(added) > 100
    table = pd.concat([own, pd.DataFrame(added, own.index)], axis=1)
    pd.testing.assert_frame_equal(numbers(table)[1], numbers(own)[1], check_exact=True)
