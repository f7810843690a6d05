"""The built-in collections, and how a run names them."""

import shutil

import pandas as pd
import pytest

import pathtracer_core as core
from pathtracer_core.data import ENDOMETRIAL, GENE_SET_FILES, GENE_SET_RELEASES, GENE_SET_TITLES, REACTOME_HIERARCHY
from pathtracer_core.downstream.wording import methods_paragraph
from pathtracer_core.inputs.gene_sets import parse_gene_sets
from pathtracer_core.settings import Settings


@pytest.mark.parametrize("name", GENE_SET_TITLES)
def test_every_built_in_collection_has_a_named_release(name):
    assert GENE_SET_TITLES[name] in GENE_SET_RELEASES[parse_gene_sets(name, Settings()).source["sha256"]]


def test_reactome_is_a_tree_of_distinct_names_whose_genes_are_carried_up():
    collection = parse_gene_sets("reactome", Settings())
    assert len(collection.sets) == 2705
    assert collection.findings == ()
    tree = pd.read_csv(REACTOME_HIERARCHY, sep="\t", index_col="id")
    assert tree["name"].to_dict() == {found.description: name for name, found in collection.sets.items()}
    assert tree["parent"].isna().sum() == 29
    genes = {found.description: set(found.genes) for found in collection.sets.values()}
    assert all(genes[child] <= genes[parent] for child, parent in tree["parent"].dropna().items())


@pytest.mark.slow
def test_the_methods_paragraph_names_a_release_by_its_content_and_not_its_file_name(tmp_path):
    def paragraph(gene_sets):
        return methods_paragraph(core.score(ENDOMETRIAL / "rna.tsv.gz", gene_sets, method="aespca", min_genes=190))

    copy = shutil.copy(GENE_SET_FILES["hallmark"], tmp_path / "reactome.gmt")
    assert "Of 50 gene sets from the Hallmark collection (MSigDB 7.5.1)," in paragraph(copy)
    copy.write_text("".join(copy.read_text().splitlines(keepends=True)[:40]))
    assert "Of 40 gene sets from reactome.gmt," in paragraph(copy)
