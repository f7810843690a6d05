"""Which columns are samples, and where a table keeps its phenotype: through the command and through the form."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.cli import main
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.formats.parsing import parse_matrix
from pathtracer_core.inputs.ids.identifiers import human_symbols
from pathtracer_core.inputs.orientation import orient
from pathtracer_core.inputs.shapes.sample_columns import unlike_columns
from pathtracer_core.settings import Settings
from tests.inputs.tables import assert_same, named

pytestmark = pytest.mark.slow

FILES = Path(__file__).with_name("files")
SETS = FILES / "maxquant/sets.gmt"
GENES = sorted({gene for found in core.read_gene_sets(SETS).values() for gene in found.genes})
SAMPLES = [f"{group}{number}" for group in ("ctl", "trt") for number in range(1, 5)]
_RANDOM = np.random.default_rng(0)
LOGS = pd.DataFrame(
    (_RANDOM.normal(8, 2, (40, 1)) + _RANDOM.normal(0, 0.5, (40, 8))).round(2), pd.Index(GENES, name="gene"), SAMPLES
)
COUNTS = (2**LOGS).round().astype(int)
GROUPS = pd.DataFrame({"group": [name[:3] for name in SAMPLES]}, pd.Index(SAMPLES, name="sample"))


def noise(low=0.0, high=1.0, size=40):
    return np.random.default_rng(1).uniform(low, high, size).round(4)


def clean(frame):
    return core.aespca(frame, SETS).cohort.expression


def test_statistics_are_not_samples(run, save):
    limma = dict.fromkeys(["logFC", "AveExpr", "t", "P.Value", "adj.P.Val", "B"], noise())
    contrasts = {f"{kind}_{drug}_vs_DMSO": noise() for drug in ("A", "B", "C", "D") for kind in ("log2FC", "FDR")}
    for path in (
        FILES / "statistics-as-samples/deseq2.csv",
        save(pd.DataFrame(limma, GENES), "limma.txt", index_label=False),
        save(pd.DataFrame(contrasts, LOGS.index), "contrasts.xlsx"),
    ):
        with pytest.raises(InputError, match="has no samples"):
            run(path)


def test_statistics_beside_samples_are_set_aside(run, save):
    merged = LOGS.assign(
        mean_ctl=LOGS.iloc[:, :4].mean(axis=1), log2FoldChange=noise(-2, 2), stat=noise(), padj=noise()
    )
    result = run(save(merged, "merged.csv"))
    assert_same(result.cohort.expression, LOGS)
    assert named(result.findings, "not taken as samples") == ("mean_ctl", "log2FoldChange", "stat", "padj")


def test_fold_changes_without_tests_and_samples_named_like_summaries_are_samples(run, save):
    for names in (
        [f"log2FC_drug{at}" for at in range(8)],
        [f"{w}_weight_{at}" for w in ("low", "high") for at in "1234"],
    ):
        assert run(save(LOGS.set_axis(names, axis=1), "x.tsv")).samples.tolist() == names


@pytest.mark.parametrize("values", [LOGS, LOGS.sub(LOGS.mean(axis=1), axis=0).round(2)], ids=["logs", "centred"])
def test_a_column_unlike_the_rest_is_asked_about(run, save, values):
    values = pd.concat([values.rename(index=lambda gene, at=at: gene + "X" * at) for at in range(4)]).sort_index()
    path = save(values.assign(hydropathy=noise(size=160)), "x.tsv")
    with pytest.raises(InputError, match="unlike its samples in name and values: 'hydropathy'"):
        run(path)
    assert run(path, ignore_columns=["hydropathy"]).samples.tolist() == SAMPLES
    assert run(path, take_columns=["hydropathy"]).samples.tolist() == [*SAMPLES, "hydropathy"]
    assert run(path, save(GROUPS, "p.tsv")).samples.tolist() == SAMPLES


def test_one_samples_file_is_one_sample(run, save):
    salmon = pd.DataFrame({"Length": 900, "EffectiveLength": 750.5, "TPM": LOGS["ctl1"], "NumReads": COUNTS["ctl1"]})
    rsem = pd.DataFrame({"expected_count": COUNTS["ctl1"], "TPM": LOGS["ctl1"], "FPKM": LOGS["ctl2"]})
    for path in (FILES / "gdc-star-one-sample/star.tsv", save(salmon, "quant.sf"), save(rsem, "a.genes.results")):
        with pytest.raises(InputError, match="only 1 sample"):
            run(path)
    star = FILES / "gdc-star-one-sample/star.tsv"
    assert core.read_expression(star).iloc[4].to_dict() == {"star": 171}
    assert core.read_expression(star, quantity="tpm_unstranded").iloc[4, 0] == np.float32(23.4247)


def test_a_gdc_download_is_one_cohort_that_its_sample_sheet_describes(run, save, tmp_path):
    star = pd.read_table(FILES / "gdc-star-one-sample/star.tsv", skiprows=1, index_col=0)
    counts = {f"f{at}0e-4c": star["unstranded"] + noise(0, 99, 124 + at)[at:].round() for at in range(6)}
    sheet = pd.DataFrame({"File ID": [f"d{at}" for at in range(6)], "Case ID": [f"C{at}" for at in range(6)]})
    sheet.insert(1, "File Name", [f"{name}.rna_seq.augmented_star_gene_counts.tsv" for name in counts])
    for (folder, name, _), values in zip(sheet.to_numpy(), counts.values(), strict=True):
        save("# gene-model: v36\n" + star.assign(unstranded=values).to_csv(sep="\t"), f"cart/{folder}/{name}")
    save("id\tfilename\tmd5\tsize\tstate\nd0\tf0.tsv\tab\t88\tvalidated\n", "cart/MANIFEST.txt")
    result = run(tmp_path / "cart")
    assert_same(result.cohort.expression, clean(pd.DataFrame(counts)))
    assert named(result.findings, "were not read") == ("MANIFEST.txt",)
    described = run(tmp_path / "cart", save(sheet[::-1], "sheet.tsv", index=False))
    assert described.phenotype["Case ID"].tolist() == sheet["Case ID"].tolist()


def test_files_without_headers_in_any_order_of_genes(run, save, tmp_path):
    for at, name in enumerate(SAMPLES):
        text = COUNTS[name].sample(frac=1, random_state=at).to_csv(sep="\t", header=False)
        save(text + "__no_feature\t5000\n", f"raw/GSM{at}_{name}.htseq.txt.gz")
    by_accession = GROUPS.set_axis([f"GSM{at}" for at in range(8)]).rename_axis("geo_accession")
    result = run(tmp_path / "raw", save(by_accession, "p.csv"), reference="group=ctl")
    assert_same(result.cohort.expression, clean(COUNTS).set_axis(by_accession.index, axis=1))


def test_a_folder_for_each_sample(run, save, tmp_path):
    for name in SAMPLES:
        table = pd.DataFrame({"Length": 900, "TPM": LOGS[name], "NumReads": COUNTS[name]}).rename_axis("Name")
        save(table, f"salmon/{name}/quant.sf")
        save('{"salmon_version": "1.10"}', f"salmon/{name}/cmd_info.json")
    assert_same(run(tmp_path / "salmon").cohort.expression, clean(COUNTS))
    assert_same(run(tmp_path / "salmon", quantity="TPM").cohort.expression, LOGS)
    save(table.astype(object).assign(NumReads=[*COUNTS[name][:-1], "oops"]), f"salmon/{name}/quant.sf")
    with pytest.raises(InputError, match=r"'trt4/quant\.sf' has 'oops' on line 41"):
        run(tmp_path / "salmon")


def test_long_tables(run, save):
    olink = pd.read_csv(FILES / "long-format/npx.csv")
    expected = olink.pivot(index="Assay", columns="SampleID", values="NPX")
    for phenotype in (None, FILES / "long-format/p.csv"):
        assert_same(run(FILES / "long-format/npx.csv", phenotype).cohort.expression, expected)

    melted = LOGS.reset_index().melt("gene", var_name="variable").sample(frac=1, random_state=0)
    result = run(save(melted.assign(arm=melted["variable"].str[:3]), "melted.csv"), reference="arm=ctl")
    assert_same(result.cohort.expression[SAMPLES], LOGS)

    numbered = melted.assign(
        mouse=melted["variable"].map(SAMPLES.index) + 101, area=melted["value"], rt=noise(size=320)
    )
    path = save(numbered[["gene", "rt", "mouse", "area"]], "mice.xlsx", index=False)
    with pytest.raises(InputError, match="several kinds of value for each sample: 'rt', 'area'"):
        run(path)
    assert_same(run(path, quantity="area").cohort.expression.sort_index(axis=1).set_axis(SAMPLES, axis=1), LOGS)

    with pytest.raises(InputError, match="long table, with several rows for each gene and 'patient'"):
        run(save(melted.assign(patient=melted.pop("variable").str[3:]), "visits.csv", index=False))


def test_only_the_columns_that_the_phenotype_names_can_refuse_a_file(run, save):
    folder = FILES / "maxquant"
    expected = run(folder / "lfq_only.tsv", folder / "p.csv").cohort.expression.copy()
    assert expected.shape[1] == 12
    assert_same(run(folder / "proteinGroups.txt", folder / "p.csv").cohort.expression, expected)
    assert_same(run(folder / "proteinGroups.txt").cohort.expression, expected)

    extras = {"sites": ["1,234", *["7"] * 39], "note": [*[3] * 39, "redo"], "shift": noise(-900, 900), "": 4}
    texts = {f"GO {at}": "binding" for at in range(20)}
    annotated = pd.concat([COUNTS.assign(**texts, **extras), pd.DataFrame({"shift": 1}, COUNTS.index)], axis=1)
    for name in ("annotated.tsv", "annotated.xlsx"):
        assert_same(run(save(annotated, name), save(GROUPS, "p.tsv")).cohort.expression, clean(COUNTS))


def test_several_quantities_for_each_sample(run, save):
    both = pd.concat([COUNTS.add_suffix("_count"), LOGS.add_suffix("_FPKM"), COUNTS.add_prefix("Peptides ")], axis=1)
    path, phenotype = save(both, "both.csv"), save(GROUPS, "p.csv")
    for table in (None, phenotype):
        with pytest.raises(InputError, match="several kinds of value for each sample: 'count', 'fpkm'"):
            run(path, table)
    result = run(path, phenotype, quantity="fpkm", reference="group=ctl")
    assert_same(result.cohort.expression, LOGS.add_suffix("_FPKM"))


def test_one_table_holds_genes_and_clinical_columns(run, save):
    folder = FILES / "all-in-one-table"
    result = run(folder / "cohort.csv", sets=folder / "sets.gmt", reference="er_status=Positive")
    assert result.cohort.expression.shape == (40, 60)
    assert sorted(result.phenotype) == ["age", "er_status", "integrative_cluster", "tp53_mut"]

    clinical = pd.DataFrame(
        {"Smoker": [0, 1] * 4, "OS_DAYS": noise(90, 3000, 8).round(1), "node": [*range(7), "X"], "Ki67 index": 12.5},
        SAMPLES,
    )
    mixed = pd.concat([GROUPS, clinical.iloc[:, :1], COUNTS.T[GENES[:20]], clinical.iloc[:, 1:2]], axis=1)
    mixed = pd.concat([mixed, COUNTS.T[GENES[20:]], clinical.iloc[:, 2:]], axis=1).rename_axis("Sample")
    for path, phenotype in [(save(mixed, "study.xlsx"), None), (save(mixed, "study.tsv"),) * 2]:
        result = run(path, phenotype, reference="Smoker=0")
        assert_same(result.cohort.expression, clean(COUNTS))
        assert result.phenotype["OS_DAYS"].tolist() == clinical["OS_DAYS"].tolist()
        assert result.phenotype["node"].tolist() == [*"0123456", "X"]


def test_no_gene_is_taken_for_a_clinical_variable():
    genes = ["ZAK", *sorted(human_symbols()), "MUT", "age-1", "collagen type I (COL1A1)", "AARS"]
    values = pd.DataFrame(noise(size=(len(genes), 3)), genes, SAMPLES[:3])
    for frame in (values, values.T):
        assert len(orient(parse_matrix(frame, Settings()), Settings()).values) == len(genes)


@pytest.mark.parametrize("cohort", ["sheffer_colon", "liver_clock_24", "ovarian_proteome"])
def test_real_samples_are_like_each_other_whatever_their_names(shared, cohort):
    values = core.read_expression(shared / "data/cohorts" / cohort / "expression.tsv.gz")
    names = [chr(97 + at // 26) + chr(97 + at % 26) for at in range(values.shape[1])]
    for scaled in (values, values.sub(values.mean(axis=1), axis=0).div(values.std(axis=1), axis=0)):
        assert unlike_columns(scaled.to_numpy(), np.arange(len(names)), names) == []
        with_sizes = np.column_stack([scaled, noise(1, 9, len(values))])
        assert unlike_columns(with_sizes, np.arange(len(names) + 1), [*names, "size"]) == ["size"]


def test_rows_that_describe_the_samples(run, save):
    result = run(FILES / "pathifier-normals-row/x.tsv", method="pathifier", reference="NORMALS=1")
    assert (result.phenotype["NORMALS"].sum(), len(result.cohort.expression)) == (6, 40)

    rows = pd.DataFrame({"age": range(60, 68), "tissue": ["N", "T"] * 4, "infected": [0, 0, 1, 1] * 2}, SAMPLES).T
    for table in (pd.concat([rows, COUNTS]), pd.concat([COUNTS, rows])):
        result = run(save(table, "x.csv"), reference="infected=0")
        assert_same(result.cohort.expression, clean(COUNTS))
        assert result.phenotype.loc["trt4"].to_dict() == {"age": 67, "tissue": "T", "infected": 1}


def sizes(result):
    return set(result.pathways["n"])


def test_gcts_code_for_missing(run, save):
    folder = FILES / "gct-missing-code"
    assert sizes(run(folder / "x.gct", sets=folder / "sets.gmt", outcome="age")) == {20}

    header, *rows = LOGS.to_csv(sep="\t").splitlines()
    described = ["dose\t-666.0\t1.5\t2\t3\t4\t5\t6\t7", "arm\t" + "\t".join(["a", "b"] * 3 + ["-666"] * 2)]
    path = save("\n".join(["#1.3", "40\t8\t0\t2", header, *described, *rows]), "doses.gct.gz")
    for expression, phenotype in [(path, None), (save(LOGS, "x.tsv"), path)]:
        assert run(expression, phenotype).phenotype.count().to_dict() == {"dose": 7, "arm": 6}


def associated(folder, tmp_path, *options):
    files = ["--scores", str(folder / "scores.tsv"), "--phenotype", str(folder / "clinical.tsv")]
    assert main(["associate", *files, *options, "--out", str(tmp_path / "tests"), "--overwrite"]) == 0
    return set(pd.read_table(tmp_path / "tests/pathways.tsv")["n"])


def matrix_for(folder, save):
    samples = pd.read_table(folder / "scores.tsv", index_col=0).columns
    return save(pd.DataFrame(noise(4, 9, (40, 90)), GENES, samples), "tcga.tsv")


def test_a_phenotype_with_its_ids_in_any_row(run, save, tmp_path):
    folder, ids = FILES / "firehose-clinical", "patient.bcr_patient_barcode"
    assert associated(folder, tmp_path, "--outcome", "patient.gender", "--sample-column", ids) == {90}
    for chosen in ({}, {"sample_column": ids}):
        assert sizes(run(matrix_for(folder, save), folder / "clinical.tsv", outcome="patient.gender", **chosen)) == {90}

    rows = {"admin.batch": ["7.1"] * 8, "site": ["Oslo", "Bergen"] * 4, "tube": SAMPLES, "age": range(50, 58)}
    across = pd.DataFrame(rows)[::-1].T
    for path in (save(across, "merged.txt", header=False), save(across.rename({"tube": "Sample ID"}), "p.xlsx")):
        assert run(save(LOGS, "x.tsv"), path).phenotype["age"].tolist() == list(range(50, 58))


def test_a_phenotype_with_several_rows_for_each_patient(run, save, tmp_path):
    folder, status = FILES / "gdc-row-per-treatment", "demographic.vital_status"
    assert associated(folder, tmp_path, "--outcome", status) == {90}
    result = run(matrix_for(folder, save), folder / "clinical.tsv", outcome=status)
    assert (sizes(result), named(result.findings, "several rows")) == ({90}, ("treatments.treatment_type",))
    with pytest.raises(InputError, match=r"differ in the column 'treatments\.treatment_type'"):
        core.associate(folder / "scores.tsv", folder / "clinical.tsv", outcome="treatments.treatment_type")

    visits = pd.concat([GROUPS.assign(visit=at, weight=60 + at, stage="II" if at == 2 else "'--") for at in range(3)])
    one_more = pd.concat([GROUPS.assign(stage="II", drug="A"), GROUPS[:1].assign(stage="II", drug="B")])
    for path in (save(visits.rename_axis("animal"), "visits.csv"), save(one_more, "drugs.xlsx")):
        result = run(save(LOGS, "x.tsv"), path, reference="group=ctl")
        pd.testing.assert_frame_equal(result.phenotype, GROUPS.assign(stage="II"))
