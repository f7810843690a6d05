"""Which column or file is what, and messages that name the cause: through the command and through the form."""

import shutil
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.errors import InputError
from pathtracer_core.inputs.formats.files import input_file
from pathtracer_core.inputs.formats.parsing import parse_matrix, part_names
from pathtracer_core.inputs.ids.identifiers import human_symbols
from pathtracer_core.inputs.orientation import orient
from pathtracer_core.settings import Settings
from tests.inputs.tables import named

pytestmark = pytest.mark.slow

FILES = Path(__file__).with_name("files")
SETS = FILES / "maxquant/sets.gmt"
GENES = sorted({gene for found in core.read_gene_sets(SETS).values() for gene in found.genes})
SAMPLES = [f"S{number}" for number in range(8)]
COUNTS = pd.DataFrame(np.random.default_rng(0).poisson(300, (40, 8)), pd.Index(GENES, name="gene"), SAMPLES)


def oriented(frame):
    return orient(parse_matrix(frame, Settings()), Settings())


def test_known_genes_are_the_matrix_and_other_columns_the_phenotype(run):
    folder = FILES / "clinical-genes-and-mutations"
    result = run(folder / "table.csv.xz", sets=folder / "sets.gmt", method="zscore", survival="months,died")
    table = pd.read_csv(folder / "table.csv.xz", index_col=0)
    genes = [name for name in table if name.upper() in human_symbols()]
    assert result.cohort.expression.shape == (len(genes), 1500)
    assert sorted(result.phenotype) == sorted(table.columns.difference(genes))
    assert result.phenotype["abca1_mut"].tolist() == table["abca1_mut"].tolist()


def test_variables_are_known_by_not_being_genes_whatever_their_headings():
    variables = {"Pack years": 1.5, "Ki67": 20.5, "SEX": [1, 2] * 4, "ER": [0, 1] * 4, "driver": ["KRAS", "EGFR"] * 4}
    wide = COUNTS.T.rename(columns={GENES[0]: "AARS", GENES[-1]: "ZAK"})
    for at in (0, 20, 40):
        table = pd.concat([wide.iloc[:, :at], pd.DataFrame(variables, SAMPLES), wide.iloc[:, at:]], axis=1)
        matrix = oriented(table)
        assert (set(matrix.annotations), len(matrix.values)) == (set(variables), 40)
    beside = pd.concat([pd.DataFrame({gene: wide[gene], f"{gene}_MUT": 0}) for gene in GENES[1:-1]], axis=1)
    assert oriented(beside).feature_labels[""] == GENES[1:-1]


def test_ids_may_stand_in_any_column_and_be_numbered_with_a_point(save):
    table = pd.read_csv(FILES / "clinical-genes-and-mutations/table.csv.xz", nrows=200)
    expected = core.read_expression(save(table, "table.csv", index=False))
    moved = table[["abca1", *table.columns.drop("abca1")]]
    for changed in (table.astype({"patient_id": float}), moved):
        np.testing.assert_array_equal(core.read_expression(save(changed, "changed.csv", index=False)), expected)
    # R leaves out the heading of its row names. This is not that, and its headings must not move along by one.
    with pytest.raises(InputError, match="cells on line 2"):
        core.read_expression(save(moved.assign(**{"": range(200)}), "unnamed.csv", index=False))


def test_unknown_genes_that_are_named_in_words_stay_genes():
    names = list(GENES)
    names[5::7] = ["Y_RNA", "Metazoa_SRP", "snoZ", "Vault", "pRNA"]
    for frame in (COUNTS.set_axis(names), COUNTS.set_axis(names).T):
        assert len(oriented(frame).values) == 40
    for at in (0, 20, 39):
        withdrawn = COUNTS.rename({GENES[at]: "QARS"})
        assert len(oriented(withdrawn).values) == len(oriented(withdrawn.T).values) == 40
    probes = COUNTS.set_axis([*(f"{number}_at" for number in range(39)), "AFFX-TrpnX-M_at"])
    assert len(oriented(probes).values) == 40


@pytest.mark.parametrize("repeated", ["refuse", "number"])
def test_the_entry_marked_as_default_is_kept(run, repeated):
    folder = FILES / "depmap-default-entry"
    files = folder / "x.csv.gz", folder / "models.csv", folder / "sets.gmt"
    result = run(*files, method="zscore", repeated_samples=repeated)
    marked = pd.read_csv(files[0]).query("IsDefaultEntryForModel == 'Yes'").set_index("ModelID")
    assert result.cohort.expression.loc["ABCA8"].to_dict() == pytest.approx(marked["ABCA8"].to_dict())
    assert named(result.findings, "another entry") == ("ACH-900000", "ACH-900001")


def test_a_column_of_directions_gives_signed_weights(run, save):
    folder = FILES / "direction-column"
    table = pd.read_csv(folder / "dir.csv")
    signs = dict(zip(table["gene"], table["direction"], strict=True))
    result = run(folder / "x.csv.gz", folder / "p.csv", folder / "dir.csv", method="zscore", reference="arm=a")
    assert (result.pathways.loc["SIG", "auc"], result.cohort.gene_sets["SIG"].weights) == (1, signs)
    for up, down in (("Up-regulated", "Down-regulated"), ("+", "-")):
        words = table.assign(Regulation=table["direction"].map({1: up, -1: down})).drop(columns="direction")
        assert core.read_gene_sets(save(words, "words.csv", index=False))["SIG"].weights == signs

    with pytest.raises(InputError, match="the weight of ABCA8 is 'unknown'"):
        core.read_gene_sets(save(table.assign(direction=["unknown", *table["direction"][1:]]), "gap.csv", index=False))

    other = save(table.rename(columns={"direction": "logFC"}), "other.csv", index=False)
    result = run(folder / "x.csv.gz", sets=other, method="zscore")
    assert (result.cohort.gene_sets["SIG"].weights, named(result.findings, "without weights")) == ({}, ("logFC",))
    result = run(folder / "x.csv.gz", sets=other, method="zscore", set_layout="signature,gene,logFC")
    assert result.cohort.gene_sets["SIG"].weights == signs


def test_descriptions_are_not_gene_ids(run):
    with pytest.raises(InputError, match=r"column 'Name' holds probe IDs of an array .* Supply a probe table"):
        run(FILES / "gct-prose-description/x.gct.gz", sets="hallmark", method="zscore")


def test_the_probe_tables_column_that_maps_most_is_used(run):
    folder = FILES / "geo-annot-unigene"
    result = run(folder / "x.tsv.gz", sets=folder / "sets.gmt", method="zscore", probe_table=folder / "platform.annot")
    symbols = pd.read_table(folder / "platform.annot", skiprows=4)["Gene symbol"].dropna()
    assert human_symbols().intersection(result.cohort.expression.index) == human_symbols().intersection(symbols)
    assert len(human_symbols().intersection(symbols)) >= 175


def test_a_geo_series_without_values_is_a_phenotype(run, save):
    folder = FILES / "geo-series-as-phenotype"
    series, counts = folder / "series_matrix.txt", pd.read_csv(folder / "counts.csv", index_col=0)
    by_title = save(counts.set_axis([f"lib{at}" for at in range(8)], axis=1), "titles.csv")
    for matrix in (folder / "counts.csv", by_title):
        result = run(matrix, series, folder / "sets.gmt", method="zscore", reference="treatment=vehicle")
        assert result.references.tolist() == [True] * 4 + [False] * 4
    with pytest.raises(InputError, match="this one as the phenotype"):
        run(series)


def test_two_kinds_of_file_for_each_sample_are_not_twice_the_samples(run):
    folder = FILES / "zip-with-two-kinds"
    with ZipFile(folder / "samples.zip") as archive:
        counts, fpkm = (
            pd.read_table(archive.open(f"S3{ending}"), header=None, index_col=0)[1]
            for ending in (".htseq.counts", ".FPKM.txt")
        )
    result = run(folder / "samples.zip", sets=folder / "sets.gmt", method="zscore")
    assert (result.samples.tolist(), result.cohort.reading["scale"]) == (SAMPLES, "counts")
    for chosen, expected in (({}, counts), ({"quantity": "FPKM"}, fpkm), ({"sheet": ".FPKM.txt"}, fpkm)):
        read = core.read_expression(folder / "samples.zip", **chosen)["S3"]
        assert read.to_dict() == pytest.approx(expected.to_dict())


def test_a_patients_two_tissues_are_two_samples(save, tmp_path):
    for at, name in enumerate(SAMPLES):
        save(COUNTS[name], f"pairs/P{at // 2}.{('tumour', 'normal')[at % 2]}.counts", header=False)
        save(COUNTS[name], f"mice/{('ctl', 'low_weight')[at % 2]}_{at // 2}.txt", header=False)
    for folder in ("pairs", "mice"):
        assert core.read_expression(tmp_path / folder).shape == (40, 8)


def test_the_menu_for_a_zip_offers_the_endings_that_its_refusal_names(run, save, tmp_path):
    for name in SAMPLES:
        genes = pd.DataFrame({"length": 900, "expected_count": COUNTS[name], "TPM": 1.5}).rename_axis("gene_id")
        save(genes, f"rsem/{name}.genes.results")
        save(genes.rename_axis("transcript_id").assign(IsoPct=100), f"rsem/{name}.isoforms.results")
    archive = Path(shutil.make_archive(tmp_path / "rsem", "zip", tmp_path / "rsem"))
    with pytest.raises(InputError, match=r"several kinds of file for each sample: '\.genes\.results', '\.isoforms"):
        run(archive)
    endings = part_names(input_file(archive, "expression", Settings()))
    assert endings == [".genes.results", ".isoforms.results"]
    assert run(archive, sheet=endings[0]).samples.tolist() == SAMPLES


@pytest.mark.parametrize("name", ["pointers_go_down", "declares_too_many_values", "column_outside_obs"])
def test_a_damaged_anndata_is_refused(run, name):
    with pytest.raises(InputError, match="is damaged"):
        run(FILES / f"damaged-h5ad/{name}.h5ad", sets="hallmark", method="zscore")


def test_the_matrix_market_format_is_named(run, save, tmp_path):
    path = FILES / "matrix-market/matrix.mtx"
    save(path.read_text(), "10x/matrix.mtx.gz")
    save("AAACCTG-1\nAAACGGG-1\n", "10x/barcodes.tsv.gz")
    for matrix in (path, tmp_path / "10x/matrix.mtx.gz", tmp_path / "10x"):
        with pytest.raises(InputError, match=r"Matrix Market format.* write it as \.h5ad"):
            run(matrix)


def test_another_species_ids_are_named(run, save):
    path = FILES / "rat-ensembl/rat.csv.gz"
    with pytest.raises(InputError, match=r"IDs of the rat, and only human and mouse .* column of gene symbols works"):
        run(path, sets="hallmark", method="zscore")
    with_symbols = pd.read_csv(path, index_col=0)[:40].assign(symbol=[gene.capitalize() for gene in GENES])
    assert len(run(save(with_symbols, "symbols.csv")).cohort.expression) == 40
