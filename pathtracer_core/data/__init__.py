"""Bundled gene sets, gene IDs and example cohorts. SOURCES.md gives their origins and licences."""

from pathlib import Path

FOLDER = Path(__file__).parent
GENE_IDS = FOLDER / "gene_ids"
ENDOMETRIAL = FOLDER / "endometrial"

#: The built-in collections, by the name users type.
GENE_SET_TITLES = {"reactome": "Reactome", "wikipathways": "WikiPathways", "hallmark": "Hallmark"}
GENE_SET_FILES = {name: FOLDER / "gene_sets" / f"{name}.gmt" for name in GENE_SET_TITLES}
