"""Bundled gene sets, gene IDs and example cohorts. SOURCES.md gives their origins and licences."""

from pathlib import Path

FOLDER = Path(__file__).parent
GENE_IDS = FOLDER / "gene_ids"
ENDOMETRIAL = FOLDER / "endometrial"

#: The built-in collections, by the name users type.
GENE_SET_TITLES = {"reactome": "Reactome", "wikipathways": "WikiPathways", "hallmark": "Hallmark"}
GENE_SET_FILES = {name: FOLDER / "gene_sets" / f"{name}.gmt" for name in GENE_SET_TITLES}

#: The PathTracer paper's proliferation score, under today's symbols (KNTC2 is NDC80, CDCA1 is NUF2).
PROLIFERATION_GENES = (
    "BIRC5", "CCNB1", "CDC20", "CEP55", "MKI67", "NDC80", "NUF2", "PTTG1", "RRM2", "TYMS", "UBE2C",
)  # fmt: skip
