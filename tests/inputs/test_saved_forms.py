"""A file as people save it gives the same result as a clean one."""

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pathtracer_core import aespca
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.columns import levels
from pathtracer_core.inputs.ids.identifiers import human_symbols
from pathtracer_core.inputs.loading import match_phenotype, read_expression, read_gene_sets, read_phenotype
from pathtracer_core.runs.storage import load_run, save_run
from pathtracer_core.settings import Settings
from tests.inputs.tables import GENES, SAMPLES, SETS, assert_same, counts, load, matrix, named, phenotype


def tsv(frame, **options):
    return frame.to_csv(sep="\t", **options)


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return packed.getvalue()


def workbook(sheets, **options):
    packed = io.BytesIO()
    with pd.ExcelWriter(packed) as writer:
        for name, frame in sheets.items():
            frame.to_excel(writer, sheet_name=name, **options)
    return packed.getvalue()


def parquet(frame):
    packed = io.BytesIO()
    pl.DataFrame({name: cells.tolist() for name, cells in frame.reset_index().items()}).write_parquet(packed)
    return packed.getvalue()


def by_r(frame, separator):
    return frame.to_csv(sep=separator, index_label=False, quoting=csv.QUOTE_NONNUMERIC).replace('""', "NA")


TEXT_FORMS = {
    "clean": lambda text: text,
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "no last line end": lambda text: text.rstrip("\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "title rows": lambda text: "Supplementary table 2, final\nExported 2024\n\n" + text,
    "padded title": lambda text: "Our study\t\t\t\n\t\t\t\n" + text,
    "comments": lambda text: "# made by a pipeline\n" + text + "# end\n",
    "empty rows": lambda text: "\n" + text.replace("\n", "\n\n\t\t\n"),
    "spaces": lambda text: text.replace("\t", " \t ").replace("\n", " \n"),
    "trailing tabs": lambda text: text.replace("\n", "\t\t\n"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "bzip2 in small blocks": lambda text: bz2.compress(text.encode(), 1),
    "xz": lambda text: lzma.compress(text.encode()),
    "zip": lambda text: zipped({"a/table.txt": text, "__MACOSX/a/._table.txt": "x", "README.txt": "x"}),
}
TABLE_FORMS = {
    **{name: lambda frame, form=form: form(tsv(frame)) for name, form in TEXT_FORMS.items()},
    "csv": lambda frame: frame.to_csv(),
    "windows encoding": lambda frame: frame.to_csv().encode("cp1252"),
    "all quoted": lambda frame: frame.to_csv(quoting=csv.QUOTE_ALL),
    "semicolons": lambda frame: frame.to_csv(sep=";", decimal=","),
    "separator line": lambda frame: "sep=;\n" + frame.to_csv(sep=";", decimal=","),
    "decimal commas in tsv": lambda frame: tsv(frame, decimal=","),
    "decimal commas in csv": lambda frame: frame.to_csv(decimal=","),
    "write.table": lambda frame: by_r(frame, " "),
    "write.table with tabs": lambda frame: by_r(frame, "\t"),
    "write.csv": lambda frame: frame.to_csv(index_label=""),
    "row numbers": lambda frame: frame.reset_index().to_csv(),
    "row numbers by R": lambda frame: by_r(frame.reset_index().rename(index=lambda at: at + 1), "\t"),
    "commented header": lambda frame: "#" + tsv(frame),
    "ids last": lambda frame: tsv(frame.assign(**{frame.index.name: frame.index}), index=False),
    "transposed": lambda frame: tsv(frame.T),
    "xlsx": lambda frame: workbook({"Sheet1": frame}),
    "xlsx from C4": lambda frame: workbook({"Sheet1": frame}, startrow=3, startcol=2),
    "parquet": parquet,
    "parquet by pandas": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_matrix(write, form):
    written = matrix()
    written.iloc[2, 3] = written.iloc[4, -1] = np.nan
    assert_same(read_expression(write(TABLE_FORMS[form](written))), written)


@pytest.mark.parametrize("form", TABLE_FORMS)
def test_phenotype(write, form):
    path = write(TABLE_FORMS[form](phenotype()))
    pd.testing.assert_frame_equal(load(traits=path).phenotype, phenotype())
    pd.testing.assert_frame_equal(read_phenotype(path), phenotype())


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_phenotype_of_two_columns(write, form):
    written = phenotype()[["tissue"]]
    pd.testing.assert_frame_equal(read_phenotype(write(TEXT_FORMS[form](tsv(written)))), written)


def test_a_first_sample_unlike_the_others_is_not_the_header(write):
    read = read_phenotype(write("mouse,group,age\nControl,a,old\nT1,b,3\nT2,b,4\n"))
    assert (read.index.tolist(), read.columns.tolist()) == (["Control", "T1", "T2"], ["group", "age"])


GMT = "".join("\t".join([name, "", *genes]) + "\n" for name, genes in SETS.items())
COLUMNS = pd.DataFrame({name: ["na", *genes] for name, genes in SETS.items()})
PAIRS = pd.DataFrame([(name, gene) for name, genes in SETS.items() for gene in genes], columns=["pathway", "gene"])
SET_FORMS = {
    **{name: (form(GMT), "sets.gmt") for name, form in TEXT_FORMS.items()},
    "gmt by another name": (GMT, "sets.txt"),
    "gmt as csv": (COLUMNS.T.to_csv(header=False), "sets.csv"),
    "gmt as xlsx": (workbook({"Sheet1": COLUMNS.T}, header=False), "sets.xlsx"),
    "gmt without descriptions": (GMT.replace("\t\t", "\t"), "sets.gmt"),
    "gmt with weights": (GMT.replace("EGFR", "EGFR,1.0"), "sets.gmt"),
    "gmx": (tsv(COLUMNS, index=False), "sets.gmx"),
    "gmx by another name": (COLUMNS.to_csv(index=False), "sets.csv"),
    "gmx without descriptions": (tsv(COLUMNS[1:], index=False), "sets.txt"),
    "pairs": (PAIRS.to_csv(index=False), "sets.csv"),
    "pairs by write.csv": (PAIRS.to_csv(), "sets.csv"),
    "pairs, gene first, no header": (tsv(PAIRS[["gene", "pathway"]], index=False, header=False), "sets.txt"),
}


@pytest.mark.parametrize("form", SET_FORMS)
def test_gene_sets(write, form):
    assert {name: list(found.genes) for name, found in read_gene_sets(write(*SET_FORMS[form])).items()} == SETS


@pytest.mark.parametrize("separator", ["\n", ", ", " "])
def test_gene_list(write, separator):
    assert read_gene_sets(write(separator.join(GENES), "mine.txt"))["mine"].genes == tuple(GENES)


@pytest.mark.parametrize(("mark", "separator"), [(",", ","), (",", "\t"), (".", ";"), (".", "\t"), ("\u00a0", ";")])
def test_thousands(write, mark, separator):
    text = counts().map(lambda count: f"{count:,}".replace(",", mark)).to_csv(sep=separator)
    assert_same(read_expression(write(text)), counts())


def test_an_unclear_mark_is_asked_about_and_then_obeyed(write):
    path = write("gene\tA\tB\nTP53\t1,234\t5,678\nMYC\t2,345\t6,789\n")
    with pytest.raises(InputError, match="1,234") as refusal:
        read_expression(path)
    assert refusal.value.setting == "decimal"
    assert read_expression(path, decimal="point").iloc[0, 0] == 1234
    assert read_expression(path, decimal="comma").iloc[0, 0] == np.float32(1.234)


def test_a_stray_comma_among_log_values_is_not_thousands(write):
    with pytest.raises(InputError, match="'7,123' on line 3, in the column 'B'"):
        read_expression(write("gene\tA\tB\nTP53\t1.5\t5.25\nMYC\t2.5\t7,123\n"))


def test_utf8_that_would_also_pass_for_windows_text(write):
    assert_same(read_expression(write(tsv(matrix() - 6).replace("-", "−"))), (matrix() - 6))


@pytest.mark.parametrize(
    ("site", "encoding"), [("Łódź", "cp1250"), ("Tromsø", "cp1252"), ("10 µM", "cp1252"), ("Москва", "cp1251")]
)
def test_windows_code_pages(write, site, encoding):
    written = phenotype().assign(site=[site, "Oslo"] * 5)
    pd.testing.assert_frame_equal(read_phenotype(write(written.to_csv().encode(encoding))), written)
    assert read_expression(write(matrix(samples=[site, *SAMPLES]).to_csv().encode(encoding))).columns[0] == site


def test_ordered_categories_keep_their_order(write):
    order = ["low", "medium", "high"]
    written = phenotype().assign(grade=pd.Categorical(["high", "low", None, "medium", "low"] * 2, order, ordered=True))
    enum = pl.DataFrame({"sample": SAMPLES, "grade": pl.Series((order * 4)[1:11], dtype=pl.Enum(order))})
    enum.write_parquet(by_polars := write(b"", "polars.parquet"))
    for source in (written, write(written.to_parquet()), by_polars):
        assert levels(load(traits=source).phenotype["grade"]) == order
    pd.testing.assert_frame_equal(load(traits=written).phenotype, written)


def test_a_stored_run_keeps_the_order_of_categories(tmp_path):
    written = phenotype().assign(grade=pd.Categorical(["a", "b", None, "c", "a"] * 2, ["c", "a", "b"], ordered=True))
    save_run(aespca(matrix(), SETS, written, reference="grade=c"), tmp_path / "run")
    pd.testing.assert_frame_equal(load_run(tmp_path / "run").phenotype, written)


def test_typed_numbers_do_not_depend_on_the_decimal_mark(write):
    written = phenotype().assign(age=1.234)
    for source in (written, write(workbook({"a": written}), "a.xlsx"), write(written.to_parquet())):
        assert load(traits=source, decimal="comma").phenotype["age"].tolist() == [1.234] * 10


def test_a_sheet_may_mix_numbers_with_text_and_notes(write):
    written = matrix().astype(object)
    written.iloc[0, :2], written.loc["# see the methods"] = ["NA", "6.5"], None
    expected = matrix()
    expected.iloc[0, :2] = [np.nan, 6.5]
    assert_same(read_expression(write(workbook({"a": written}))), expected)


def test_quotation_marks(write):
    text = 'sample,note,age\nS1,"two\nlines, ""quoted""",1\nS2,5" wide,2\nS3,"as said" here,3\n'
    assert read_phenotype(write(text))["note"].tolist() == ['two lines, "quoted"', '5" wide', "as said here"]
    with pytest.raises(InputError, match="not closed, in the row 'S0"):
        read_phenotype(write(text.replace("S1", 'S0,"open,0\nS1')))


def test_sheets(write):
    path = write(workbook({"Expression": matrix(), "Clinical": phenotype(), "Other": matrix(seed=1)}), "all.xlsx")
    cohort = load(path, traits=path)
    assert_same(cohort.expression, matrix())
    pd.testing.assert_frame_equal(cohort.phenotype, phenotype())
    assert_same(read_expression(path, sheet="other"), matrix(seed=1))
    with pytest.raises(InputError, match="several sheets: 'A', 'B'") as refusal:
        read_expression(write(workbook({"A": matrix(), "B": matrix()})))
    assert refusal.value.setting == "sheet"


def test_annotation_columns_are_never_samples(write):
    annotated = counts().reset_index(names="Hugo_Symbol")
    annotated.insert(1, "Entrez_Gene_Id", range(100, 112))
    annotated.insert(2, "Length", range(900, 912))
    annotated.insert(3, "about", "a kinase, or\nnot")
    for source in (write(annotated.to_csv(index=False)), annotated):
        cohort = load(source, transform="none")
        assert_same(cohort.expression, counts())
        assert named(cohort.findings, "not samples") == ("Entrez_Gene_Id", "Length", "about")


def test_gct_and_geo_bring_their_own_phenotype(write):
    header, *rows = tsv(matrix()).splitlines()
    tissues = phenotype()["tissue"].tolist()
    gct = ["#1.3", "12\t10\t0\t1", header, "\t".join(["tissue", *tissues]), *rows]
    described = "\t".join(["!Sample_characteristics_ch1", *(f'"tissue: {tissue}"' for tissue in tissues)])
    geo = ['!Series_title\t"A"', described, "!series_matrix_table_begin", header, *rows, "!series_matrix_table_end"]
    for lines in (gct, geo):
        cohort = load(write("\n".join(lines)))
        assert_same(cohort.expression, matrix())
        assert cohort.phenotype["tissue"].tolist() == tissues


def test_cls(write):
    for labels in ("N " * 3 + "T " * 7, "0 " * 3 + "1 " * 7):
        assert load(traits=write(f"10 2 1\n# N T\n{labels}")).phenotype["class"].tolist() == ["N"] * 3 + ["T"] * 7
    with pytest.raises(InputError, match="which of the labels"):
        load(traits=write("10 2 1\n# N T\n" + "1 " * 3 + "0 " * 7))
    with pytest.raises(InputError, match="4 labels and the matrix has 10"):
        load(traits=write("4 2 1\n# N T\nN N T T"))


def test_a_large_file_is_read_across_blocks_and_its_faults_are_placed(write):
    written = matrix([f"g{at}" for at in range(3000)], [f"s{at}" for at in range(150)])
    lines = tsv(written).splitlines()
    assert_same(read_expression(write("\n".join(lines))), written)
    # One row too long and the next too short keep the number of values right.
    lines[2500], lines[2501] = lines[2500] + "\t1", lines[2501].rsplit("\t", 1)[0]
    with pytest.raises(InputError, match="152 cells on line 2,501"):
        read_expression(write("\n".join(lines)))


@pytest.mark.parametrize("name", ["<script>", "=SUM(A1)", "../x", '5" wide'])
def test_names_stay_text(write, name):
    samples = [name, *SAMPLES[1:]]
    traits = write(tsv(phenotype(samples).assign(tissue=name)), "traits.txt")
    cohort = load(write(matrix(samples=samples).to_csv()), write("\t".join([name, "", *GENES]), "sets.gmt"), traits)
    assert [cohort.expression.columns[0], cohort.phenotype["tissue"].iloc[0], *cohort.gene_sets] == [name] * 3


def test_no_gene_is_taken_for_a_heading(write):
    written = matrix(["IDS", *sorted(human_symbols() - {"IDS"})], SAMPLES[:2])
    for frame in (written, written.T):
        assert_same(read_expression(write(tsv(frame))), written)


def test_windows_text_whose_first_accent_comes_late(write):
    lines = [f"set {number}\t{'x' * 1000}\tTP53\tMDM2" for number in range(1500)] + ["Sjögren\t\tTP53\tMDM2"]
    assert list(read_gene_sets(write("\n".join(lines).encode("cp1252"), "sets.gmt")))[-1] == "Sjögren"


def test_unnamed_sample_ids_win_over_patient_ids_that_match_some_samples(write):
    table = write(",patient,tissue\nP1,P1,tumour\nP1N,P1,normal\nP2,P2,tumour\nP3,P3,tumour\n", "traits.csv")
    matched, _ = match_phenotype(table, ["P1", "P1N", "P2", "P3"], Settings())
    assert matched["tissue"].tolist() == ["tumour", "normal", "tumour", "tumour"]


def test_the_code_page_is_reported_and_can_be_set(write):
    path = write(phenotype().assign(site=["肿瘤", "正常"] * 5).to_csv().encode("gb18030"))
    assert any("set the encoding" in finding.reason for finding in load(traits=path).findings)
    assert read_phenotype(path, encoding="gb18030")["site"].iloc[0] == "肿瘤"


def test_two_files_for_each_sample_need_a_choice_and_a_damaged_one_is_refused(write):
    genes = {f"{name}/quant.genes.sf": tsv(counts()[name].rename("NumReads")) for name in SAMPLES}
    transcripts = {name.replace(".genes", ""): text.replace("\nA", "\ntx") for name, text in genes.items()}
    path = write(zipped(genes | transcripts))
    with pytest.raises(InputError, match="several kinds of file for each sample") as refusal:
        read_expression(path)
    assert_same(read_expression(path, sheet=refusal.value.choices[0]), counts())
    with pytest.raises(InputError, match=r"'S03/quant\.genes\.sf' is damaged"):
        read_expression(write(zipped(genes | {"S03/quant.genes.sf": ""})))
