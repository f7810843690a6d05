"""Public files, against pandas told exactly where each one keeps its table."""

import numpy as np
import pandas as pd
import pytest

from pathtracer_core.data import GENE_IDS
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.roles import propose_reference
from pathtracer_core.inputs.loading import read_expression, read_gene_sets, read_phenotype
from pathtracer_core.inputs.preprocessing.scale import summarise
from tests.inputs.tables import load

GEO = "geo_GSE14520-GPL571_series_matrix.txt"
COUNTS = "r_write_csv_ensembl_versions_counts.csv"
MATRICES = {
    "cbioportal_brca_data_expression_median.txt": ((6, 526), {}),
    "featurecounts_airway_counts.txt": ((20, 8), {"skiprows": 1}),
    "gct12_Leukemia_hgu95av2.gct": ((300, 48), {"skiprows": 2}),
    "gct13_lincs_p100.gct": ((96, 96), {"skiprows": [0, 1, *range(3, 22)]}),
    GEO: ((300, 43), {"comment": "!"}),
    "linkedomics_colon_proteome_tumor.cct": ((300, 97), {}),
    COUNTS: ((500, 13), {"sep": ","}),
    "r_write_table_short_header.txt": ((300, 80), {}),
}
PHENOTYPES = {
    "cbioportal_metabric_data_clinical_patient.txt": ((400, 23), "MB-0000", "OS_MONTHS", 140.5),
    "cbioportal_web_export_brca_clinical_data.tsv": ((300, 62), "TCGA-3C-AALI-01", "Diagnosis Age", 50),
    "cls_Leukemia.cls": ((48, 1), "25", "class", "AML"),
    "gct13_lincs_p100.gct": ((96, 19), "PM7-27493-004A04-3", "pert_dose", 0.4),
    GEO: ((43, 6), "GSM362951", "Tissue", "Liver Non-Tumor Tissue"),
    "linkedomics_colon_clinical.tsi": ((110, 27), "01CO005", "Age", 838),
    "xena_TCGA-BRCA.survival.tsv": ((1268, 5), "TCGA-A8-A082-01A", "_OS", -31),
}


@pytest.mark.parametrize("name", MATRICES)
def test_matrix(shared, name):
    (shape, options), path = MATRICES[name], shared / "data/formats" / name
    read = read_expression(path, repeated_samples="number")
    assert read.shape == shape
    expected = pd.read_csv(path, **{"sep": "\t", **options}).iloc[:, -shape[1] :]
    np.testing.assert_allclose(read, expected, rtol=2e-7)  # float32
    assert read.columns[0] == expected.columns[0]


@pytest.mark.parametrize("name", PHENOTYPES)
def test_phenotype(shared, name):
    shape, sample, column, value = PHENOTYPES[name]
    read = read_phenotype(shared / "data/formats" / name)
    assert (read.shape, read.loc[sample, column]) == (shape, value)


def test_gene_sets(shared):
    by_row = read_gene_sets(shared / "data/formats/enrichr_GO_Biological_Process_2021.gmt")
    assert (len(by_row), len(by_row["2-oxoglutarate metabolic process (GO:0006103)"].genes)) == (300, 14)
    by_column = read_gene_sets(shared / "data/formats/gmx_hallmark_v7.4.gmx")
    assert (len(by_column), len(by_column["HALLMARK_ANGIOGENESIS"].genes)) == (50, 36)


def test_a_real_repeated_sample_is_refused(shared):
    with pytest.raises(InputError, match="TCGA-BH-A0DD"):
        read_expression(shared / "data/formats" / COUNTS)


def test_geo_controls_are_proposed(shared):
    assert propose_reference(read_phenotype(shared / "data/formats" / GEO)) == "Tissue=Liver Non-Tumor Tissue"


@pytest.fixture(scope="module")
def luad(shared):
    return read_expression(shared / "data/cohorts/tcga_luad/expression.tsv.gz").iloc[:, :60]


def test_entrez_sets_find_the_genes_of_their_symbol_twins(shared, luad):
    by_entrez = load(luad, shared / "data/gene_sets/wikipathways_2018_entrez.gmt").gene_sets
    by_symbol = load(luad, shared / "data/gene_sets/wikipathways_2018.gmt").gene_sets
    same = [found.genes == by_symbol[name.split("%")[2]].genes for name, found in by_entrez.items()]
    # The symbols are those of 2018, a few of which have since been split or given to another gene.
    assert np.mean(same) > 0.95


def test_versioned_ensembl_ids_give_the_same_rows(shared, luad):
    table = pd.read_csv(GENE_IDS / "hgnc_human.tsv.gz", sep="\t", index_col="symbol")
    ids = table["ensembl_gene_id"].dropna().drop_duplicates(keep=False)
    mapped = luad[luad.index.isin(ids.index)]
    assert len(mapped) > 0.99 * len(luad)
    sets = shared / "data/gene_sets/reactome_2026.gmt"
    plain, relabelled = load(mapped, sets), load(mapped.set_axis(ids[mapped.index] + ".12")[::-1], sets)
    pd.testing.assert_frame_equal(relabelled.expression, plain.expression, check_exact=True)
    assert relabelled.gene_sets == plain.gene_sets


def test_herpes_proteins_are_not_taken_for_human_aliases(shared, luad):
    sets = load(luad, shared / "data/gene_sets/reactome_2026.gmt").gene_sets
    assert {"RPL12", "RPS14", "PCSK1", "KMT2A"}.isdisjoint(sets["HCMV Early Events"].genes)


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("gct12_Leukemia_hgu95av2.gct", "unlogged values"),
        ("featurecounts_airway_counts.txt", "counts"),
        ("gct13_lincs_p100.gct", "log ratios or z-scores"),
        ("linkedomics_colon_proteome_tumor.cct", "log ratios or z-scores"),
        ("r_write_table_short_header.txt", "log values"),
        (GEO, "log values"),
    ],
)
def test_the_scale_is_recognised(shared, name, scale):
    assert summarise(read_expression(shared / "data" / "formats" / name).to_numpy()).scale == scale
