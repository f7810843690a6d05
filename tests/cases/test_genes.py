"""Gene IDs, probes and gene sets as files really hold them: through the command and through the form."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import GENE_IDS, PLATFORMS
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.errors import InputError
from tests.inputs.tables import load, matrix

pytestmark = pytest.mark.slow

FILES = Path(__file__).with_name("files")
SETS = FILES / "gene-assignment/sets.gmt"
X = FILES / "msigdb-json/x.tsv"
A, B = (list(found.genes) for found in core.read_gene_sets(SETS).values())
HGNC = pd.read_table(GENE_IDS / "hgnc_human.tsv.gz", index_col="symbol", dtype=str).loc[A + B]
PAIRS = pd.DataFrame({"set": ["one"] * 20 + ["two"] * 20, "gene": A + B})


def members(result):
    return {name: list(found.genes) for name, found in result.cohort.gene_sets.items()}


def test_feature_numbers_are_probes(run, save):
    numbered = matrix(range(13, 400, 2))
    entrez = save(
        "".join(f"{name}\t\t" + "\t".join(HGNC["entrez_id"][genes]) + "\n" for name, genes in [("A", A)]), "e.gmt"
    )
    for path, sets in [
        (FILES / "feature-numbers/series_matrix.txt", "hallmark"),
        (save(numbered.rename_axis("FeatureNum"), "filtered.csv"), entrez),
        (save(matrix(range(1, 300)).T.rename_axis("sample"), "spots.tsv"), "hallmark"),
    ]:
        with pytest.raises(InputError, match=r"numbered, as an array's probes are\. Supply a probe table"):
            run(path, sets=sets)
    table = save(pd.DataFrame({"ID": range(13, 93, 2), "COL": 266, "GENE_SYMBOL": A + B}), "gpl.txt", index=False)
    assert members(run(save(numbered, "x.tsv"), probe_table=table)) == {"A": A, "B": B}


def test_the_lowest_entrez_ids_are_still_genes():
    ids = pd.read_table(GENE_IDS / "hgnc_human.tsv.gz")["entrez_id"].dropna().astype(int).nsmallest(300)
    assert load(matrix(ids), "hallmark").reading["id_type"] == "Entrez IDs"


def test_a_pseudogene_or_a_paralogue_is_no_rival_orthologue(run, save):
    folder = FILES / "mouse-genes"
    values = pd.read_table(folder / "x.tsv", index_col=0)
    ids = pd.read_table(GENE_IDS / "mgi_mouse.tsv.gz", index_col="symbol")["ensembl_gene_id"][values.index]
    for path in (folder / "x.tsv", save(values.set_axis(ids + ".7"), "ensembl.csv"), save(values.T, "mice.xlsx")):
        assert len(members(run(path, sets=folder / "sets.gmt"))["A"]) == 12
    assert load(matrix(["Cyp21a1", "H2-K1", "Myc"]), {"s": ["CYP21A2", "HLA-A"]}).gene_sets["s"].genes == ("CYP21A2",)


def test_ncbis_names_for_mitochondrial_genes(run, save):
    folder = FILES / "ncbi-mito-names"
    values = pd.read_table(folder / "x.tsv", index_col=0)
    mouse = values.rename(lambda gene: gene if gene in values.index[-13:] else gene.capitalize())
    both = values.rename({"ABCA1": "PTGS1", "ABCB8": "PTGS2"}).T
    for path in (folder / "x.tsv", save(mouse, "mouse.csv"), save(both, "both.xlsx")):
        assert len(members(run(path, sets=folder / "sets.gmt"))["MITO"]) == 13
    assert not load(matrix(["COX1", "COX2", "MYC"]), {"s": ["MT-CO2"], "t": ["MYC"]}).gene_sets["s"].genes


def test_a_probe_table_with_its_genes_among_other_fields(run, save):
    folder = FILES / "gene-assignment"
    probes = pd.read_table(folder / "gpl.txt")["ID"]
    records = [
        f"{at} // RefSeq // a gene, of sorts // {gene} /// --- // --- // --- // ---" for at, gene in enumerate(A + B)
    ]
    fields = pd.DataFrame({"start": HGNC["entrez_id"].to_numpy()[::-1], "mrna_assignment": records, "cluster": probes})
    by_entrez = pd.DataFrame({"ID": probes, "GB_ACC": "NM_1", "GENE": HGNC["entrez_id"].to_numpy()})
    for table in (folder / "gpl.txt", save(fields, "na36.csv", index=False), save(by_entrez, "gpl.xlsx", index=False)):
        origins = run(folder / "x.tsv", probe_table=table).cohort.origins
        assert origins == dict(zip(A + B, probes.astype(str), strict=True))
    with pytest.raises(InputError, match="The probe table gives them other genes"):
        run(folder / "x.tsv", probe_table=save(by_entrez.iloc[:, :2], "refseq.txt", index=False))


@pytest.mark.parametrize("platform", PLATFORMS)
def test_a_common_array_needs_no_table(run, save, platform):
    table = pd.read_table(PLATFORMS[platform]).query("symbol in @A").drop_duplicates("symbol")
    values = matrix(table["probe"]).rename_axis("ID_REF")
    result = run(save(f"!Series_title\tx\n!series_matrix_table_begin\n{values.to_csv(sep=chr(9))}", "series.txt.gz"))
    assert result.cohort.origins == dict(zip(table["symbol"], table["probe"], strict=True))
    assert platform in methods_paragraph(result)
    assert core.project(result, values.iloc[:, :1] + 0.1).scores.notna().all(axis=None)


def test_probes_named_after_entrez_ids_and_probes_of_another_array():
    assert load(matrix(HGNC["entrez_id"] + "_at"), SETS).expression.index.tolist() == sorted(A + B)
    with pytest.raises(InputError, match="Supply a probe table"):
        load(matrix([f"{1415670 + at}_at" for at in range(40)]), SETS)


def test_real_arrays(shared):
    for name, platform, gene, probe in [
        ("geo_GSE14520-GPL571_series_matrix.txt", "Affymetrix U133", "RFC2", "1053_at"),
        ("gct12_Leukemia_hgu95av2.gct", "Affymetrix U95", None, None),
    ]:
        cohort = load(shared / "data/formats" / name, "reactome")
        assert (cohort.reading["platform"], cohort.origins.get(gene)) == (platform, probe)
        assert len(cohort.expression) > 100


def set_files(save):
    """Each holds the sets A and B, under the names that follow it."""
    ids, names = HGNC["entrez_id"].to_numpy(), ("one", "two")
    markers = pd.DataFrame(
        {"p_val": 1e-9, "avg_log2FC": np.linspace(1, 3, 40), "pct.1": 0.5, "cluster": [0] * 20 + [1] * 20}
    )
    yield FILES / "set-table-as-gmx/NCBI2Reactome.txt", ("Pathway a", "Pathway b")
    yield FILES / "set-table-as-gmx/write_csv.csv", ("Pathway a", "Pathway b")
    yield save(markers.assign(gene=A + B).set_axis(A + B), "markers.csv"), ("0", "1")
    odd = {"Organ": "fat", "Official": A + B, "What": HGNC["name"].to_numpy(), "NCBI": ids, "Programme": PAIRS["set"]}
    yield save(pd.DataFrame(odd), "programmes.xlsx", index=False), names
    yield save(PAIRS.replace({"one": "MYC", "two": "TP53"}), "regulons.txt", index=False, header=False), ("MYC", "TP53")
    yield save(pd.DataFrame({"one": A, "two": B}, range(1, 21)), "columns.csv"), names

    yield save(pd.get_dummies(PAIRS.set_index("gene")["set"]).astype(int), "membership.tsv"), names
    yield save(pd.DataFrame({"Genes up": A, "Target": B}), "lists.csv", index=False), ("Genes up", "Target")

    yield FILES / "msigdb-json/sets.json", ("SET_A", "SET_B")
    yield save(json.dumps({"one": A, "two": B}), "sets.txt.gz"), names
    records = [
        {"pmids": list(range(30)), "name": name, "members": genes} for name, genes in zip(names, (A, B), strict=True)
    ]
    yield save(json.dumps(records, indent=1), "records.json"), names

    yield FILES / "genes-in-one-cell/go.csv", ("first process", "second process")
    enriched = {"ID": ["hsa00010", "hsa00020"], "Description": names, "p.adjust": [0.01, 0.02], "Count": 20}
    yield save(pd.DataFrame(enriched).assign(geneID=["/".join(A), "/".join(B)]), "kegg.tsv"), names
    yield save(pd.DataFrame({"Hits": ["; ".join(A), "; ".join(B)], "Theme": names}), "themes.xlsx", index=False), names


def test_sets_are_found_by_where_the_genes_are(run, save):
    for path, names in set_files(save):
        assert members(run(X, sets=path)) == dict(zip(names, (A, B), strict=True)), path.name


def test_weights(run, save):
    net = pd.read_csv(FILES / "progeny-weights/net.csv")
    expected = {name: dict(zip(rows["target"], rows["weight"], strict=True)) for name, rows in net.groupby("source")}
    regulons = net.set_axis(["tf", "target", "mor", "likelihood"], axis=1).assign(confidence=[*"AB"] * 20)
    signature = net.set_axis(["Signature", "Symbol", "Coefficient", "p"], axis=1).iloc[:, ::-1]
    for path in (FILES / "progeny-weights/net.csv", save(regulons, "r.tsv"), save(signature, "s.xlsx", index=False)):
        sets = run(X, sets=path, method="zscore").cohort.gene_sets
        assert {name: found.weights for name, found in sets.items()} == {
            name: pytest.approx(weights) for name, weights in expected.items()
        }
    assert list(expected) == ["EGFR", "MAPK"]
    assert core.read_gene_sets(save(net[:20][["target", "weight"]], "mine.csv"))["mine"].weights == expected["EGFR"]


def test_two_readings_are_asked_about(run, save):
    crossed = save(
        pd.DataFrame({"Gene": A + B, "Programme": PAIRS["set"], "Arm": ["p", "q"] * 20}), "two.csv", index=False
    )
    with pytest.raises(InputError, match="'Programme,Gene', 'Arm,Gene'"):
        run(X, sets=crossed)
    assert members(run(X, sets=crossed, set_layout="Programme,Gene")) == {"one": A, "two": B}

    square = save(pd.DataFrame({"MYC": A, "TP53": B, "JUN": A}), "targets.txt", index=False)
    with pytest.raises(InputError, match="in each row or in each column"):
        run(X, sets=square)
    assert members(run(X, sets=square, set_layout="columns")) == {"MYC": A, "TP53": B, "JUN": A}


def test_a_dataframe_of_set_and_gene():
    for frame in (
        PAIRS,
        PAIRS.set_index("set"),
        PAIRS.set_index("gene"),
        PAIRS.set_axis([0, 1], axis=1)[::-1],
        PAIRS.set_axis(["Programme", "Official"], axis=1),
        PAIRS.groupby("set").agg(list),
        pd.DataFrame({"one": A, "two": B}),
    ):
        assert members(core.aespca(X, frame)) == {"one": A, "two": B}
    with pytest.raises(InputError, match="holds measurements"):
        core.read_gene_sets(matrix())
