"""Samples with their phenotype, and genes with their sets."""

import datetime

import numpy as np
import pandas as pd
import pytest

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.clinical.patients import one_per_patient, patient_ids
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.inputs.gene_sets import pasted_gene_set
from pathtracer_core.inputs.genes import resolve_genes
from pathtracer_core.inputs.loading import match_phenotype
from pathtracer_core.inputs.scores import load_scores
from pathtracer_core.settings import Settings
from tests.inputs.tables import GENES, SAMPLES, assert_same, load, matrix, named, phenotype

THREE = {"set": ["EGFR", "MYC", "TP53"]}


def test_names_that_r_changed_are_matched_and_kept():
    in_matrix = ["X2day", "TCGA.A1.01", "bams/s3.bam", "7"]
    cohort = load(matrix(samples=in_matrix), traits=phenotype(["2day", "TCGA-A1-01", "S3", "007"]))
    assert cohort.expression.columns.tolist() == cohort.phenotype.index.tolist() == in_matrix
    assert named(cohort.findings, "spelled otherwise")[0] == "X2day → 2day"


def test_a_spelling_that_fits_two_ids_matches_neither():
    cohort = load(matrix(samples=["a.1", "CD4+", *SAMPLES]), traits=phenotype(["a-1", "a_1", "CD4-", *SAMPLES]))
    assert named(cohort.findings, "not in the phenotype") == ("a.1", "CD4+")


def test_rows_are_joined_by_id_and_both_leftovers_listed():
    cohort = load(traits=phenotype([*SAMPLES[:-1], "other"])[::-1])
    pd.testing.assert_frame_equal(cohort.phenotype, phenotype()[:-1])
    assert named(cohort.findings, "not in the phenotype") == ("S10",)
    assert named(cohort.findings, "phenotype table but not") == ("other",)


def test_numbered_samples_are_matched_by_id_and_not_by_row_number(write):
    names = [str(number) for number in range(1, 11)]
    text = phenotype(names)[::-1].drop("4").reset_index().rename(index=lambda at: at + 1).to_csv()
    assert load(matrix(samples=names), traits=write(text)).phenotype.loc["1", "age"] == 40.25


def test_patient_rows_serve_sample_barcodes_and_vials_serve_samples():
    patients = [f"TCGA-A1-000{at}" for at in range(4)]
    samples = [f"{patient}-01" for patient in patients]
    cohort = load(matrix(samples=[*samples, "TCGA-A1-0000-11A"]), traits=phenotype(patients).rename_axis("PATIENT_ID"))
    assert cohort.phenotype["age"].tolist() == [40.25, 43.25, 46.25, 49.25, 40.25]
    assert cohort.phenotype["PATIENT_ID"].tolist() == [*patients, patients[0]]
    vials = phenotype([*(f"{sample}A" for sample in samples), "TCGA-A1-0003-01B"])
    assert load(matrix(samples=samples), traits=vials).phenotype.index.tolist() == samples[:3]


@pytest.mark.parametrize("title", ["case_barcode", "Case", "patient_submitter_id", "cases.submitter_id", "PATIENT_ID"])
def test_the_column_that_joins_samples_to_patients_also_counts_them(title):
    samples = [f"P{patient}-{part}" for patient in range(4) for part in "TM"]
    cohort = load(matrix(samples=samples), traits=phenotype(["P0", "P1", "P2", "P3"]).rename_axis(title))
    assert patient_ids(cohort.phenotype, cohort.study_design).tolist() == [name[:2] for name in samples]
    assert one_per_patient(cohort.phenotype, cohort.study_design).sum() == 4


def test_cases_and_controls_are_not_patients():
    table = pd.DataFrame({"case": ["case", "control", "unsure"] * 10})
    assert patient_ids(table, resolve(table, Settings())).nunique() == 30


def test_contradicting_phenotype_rows_are_refused():
    assert len(load(traits=pd.concat([phenotype(), phenotype()[:1]])).phenotype) == 10
    with pytest.raises(InputError, match="more than one row for 'S01'"):
        load(traits=phenotype([*SAMPLES, "S01"]))


def test_phenotype_values_are_tidied(write):
    rows = ["sample,tissue,days,patient,er,drug", "S01,Normal,[Not Available],007,+,None", "S02,normal ,5,008,-,x"]
    cohort = load(traits=write("\n".join([*rows, "S03,normal,-,9,NA,x", "S04,N/A,0,10,-,x"])))
    table = cohort.phenotype.fillna("missing")
    assert table["tissue"].tolist() == ["normal", "normal", "normal", "missing"]
    assert table["days"].tolist() == ["missing", 5, "missing", 0]
    assert table["patient"].tolist() == ["007", "008", "9", "10"]
    assert table["er"].tolist() == ["+", "-", "missing", "-"]
    assert table["drug"].iloc[0] == "None"
    assert named(cohort.findings, "merged") == ("tissue: Normal → normal",)


def test_a_sample_name_twice_is_refused_or_numbered():
    twice = matrix(samples=["A", "B", "A", "C"])
    with pytest.raises(InputError, match="more than one sample named 'A'"):
        load(twice)
    assert load(twice, repeated_samples="number").expression.columns.tolist() == ["A", "B", "A (2)", "C"]


@pytest.mark.parametrize(
    "ids",
    [
        ["ENSG00000146648.18", "ENSG00000136997.21", "ENSG00000141510.17"],
        ["1956", "4609", "7157"],
        [1956.0, 4609.0, 7157.0],
        ["P00533", "sp|P01106|MYC_HUMAN", "P04637-2"],
        ["ERBB", "MYC", "LFS1"],
        ["egfr", "myc", "tp53"],
        ["EGFR|1956", "MYC (4609)", "?|7157"],
        ["EGFR (1)", "MYC (2)", "TP53 (12)"],
        ["Egfr", "Myc", "Trp53"],
        ["ENSMUSG00000020122.3", "ENSMUSG00000022346", "ENSMUSG00000059552"],
    ],
)
def test_ids_are_mapped_in_matrix_and_sets_alike(ids):
    assert_same(load(matrix(ids), THREE).expression, matrix(THREE["set"]))
    assert load(sets={"set": ids}).gene_sets["set"].genes == tuple(THREE["set"])


def test_entrez_ids_stay_text_beside_a_blank(write):
    cohort = load(write("gene,A,B,C\n7157,1.5,2,3\n,1,2,4\n4609,3,2,1\n"), {"set": ["7157"]}, gene_ids="exact")
    assert cohort.expression.index.tolist() == ["4609", "7157"]
    assert named(cohort.findings, "no ID") == ("number 2",)


def test_an_exact_match_wins_and_an_ambiguous_alias_is_left_out():
    cohort = load(matrix(["KNTC2", "NDC80", "CDKN2A", "TP53"]), {"old": ["KNTC2"], "new": ["NDC80"], "alias": ["p16"]})
    assert [found.genes for found in cohort.gene_sets.values()] == [("KNTC2",), ("NDC80",), ()]


def test_mouse_genes_go_by_orthologue_unless_the_sets_are_mouse_too():
    mouse = ["Trp53", "Trp63", "Myc"]
    assert load(matrix(mouse), {"set": ["TP53", "TP63", "TRP53"]}).gene_sets["set"].genes == ("TP53", "TP63")
    assert load(matrix(mouse), {"set": mouse}).gene_sets["set"].genes == ("Myc", "Trp53", "Trp63")


def test_probes_are_explained_and_a_table_maps_them(write):
    probes = matrix(["1_at", "2_at", "3_at", "4_at"])
    with pytest.raises(InputError, match=r"'1_at'.*'EGFR'.*probe table") as refusal:
        load(probes, THREE)
    assert refusal.value.setting == "probe_table"
    table = write(
        "#ID = probe\nID\tTitle\tGene Symbol\n1_at\ta\tEGFR\n2_at\tb\tMYC\n3_at\tc\tTP53 /// MYC\n4_at\td\t\n"
    )
    cohort = load(probes, THREE, probe_table=table)
    assert cohort.origins == {"EGFR": "1_at", "MYC": "2_at"}
    assert named(cohort.findings, "probe table") == ("3_at", "4_at")


def test_dates_are_repaired_only_where_one_gene_fits(tmp_path):
    mangled = matrix(["1-Mar", "1-Mar", "2-Sep", datetime.datetime(2024, 3, 5), datetime.datetime(2024, 3, 2), "TP53"])
    mangled.to_excel(tmp_path / "dates.xlsx")
    cohort = load(tmp_path / "dates.xlsx", {"set": ["MARCHF1", "MTARC1", "SEPTIN2", "MARCHF5"]})
    assert cohort.expression.index.tolist() == ["MARCHF5", "SEPTIN2", "TP53"]
    assert named(cohort.findings, "dates") == ("1-Mar", "2024-03-02")


def test_a_gene_on_several_rows_keeps_the_highest():
    cohort = load(pd.concat([matrix(), matrix()[:1] + 1, matrix()[:1] - 1]))
    assert_same(cohort.expression[:1], matrix()[:1] + 1)
    assert named(cohort.findings, "several rows") == ("AKT1",)


def test_repeats_in_gene_sets(write):
    cohort = load(sets=write("A\t\tMYC\tMYC\tMYC\tTP53\nA\t\tEGFR\n", "sets.gmt"))
    assert {name: found.genes for name, found in cohort.gene_sets.items()} == {"A": ("MYC", "TP53"), "A (2)": ("EGFR",)}


def test_typed_genes():
    cohort = load(sets=pasted_gene_set("TP53, myc;\nEGFR"))
    assert resolve_genes("tp53 p53 4609, ERBB1 nothing", cohort) == (["TP53", "MYC", "EGFR"], ["nothing"])
    assert cohort.gene_sets["Pasted genes"].genes == ("EGFR", "MYC", "TP53")


def test_one_lost_sample_comes_before_600_constant_genes():
    constant = pd.DataFrame(1.5, [f"flat{at}" for at in range(600)], SAMPLES)
    findings = load(pd.concat([matrix(), constant]), traits=phenotype()[1:]).findings
    assert str(findings[0]) == "1 sample left out, not in the phenotype table: 'S01'"
    assert len(named(findings, "same value")) == 600


def test_frames_are_not_changed():
    expression, traits = matrix().astype(np.float32), phenotype()
    expression.iloc[0, 0] = np.inf
    before = expression.copy()
    load(expression, traits=traits, transform="log2")
    pd.testing.assert_frame_equal(expression, before)
    pd.testing.assert_frame_equal(traits, phenotype())


def test_scores_are_taken_as_written(write):
    scores = 100 * matrix(["'=SUM(A1)", "1-Mar", "Total", "KNTC2", "gap"]).rename_axis("pathway")
    scores.iloc[-1, 0] = np.nan
    read, traits, _, findings = load_scores(write(scores.to_csv(sep="\t")), phenotype()[::-1], Settings())
    assert_same(read, scores.rename({"'=SUM(A1)": "=SUM(A1)"}))
    assert (traits.index.tolist(), named(findings, "lack a score")) == (SAMPLES, ("gap",))


def test_a_later_phenotype_has_a_row_for_every_sample():
    table, findings = match_phenotype(phenotype()[1:], SAMPLES, Settings())
    assert (table.index.tolist(), table.iloc[0].isna().all(), findings[0].names) == (SAMPLES, True, ("S01",))


def test_unknown_genes_in_columns_are_told_by_the_phenotype():
    features = [f"f{at}" for at in range(len(GENES))]
    cohort = load(matrix(features).T, {"set": features[:3]}, phenotype())
    assert (cohort.reading["orientation"], cohort.expression.columns.tolist()) == ("genes-in-columns", SAMPLES)
