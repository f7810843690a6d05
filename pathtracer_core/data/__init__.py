"""Bundled gene sets, gene IDs, probe tables and example cohorts. SOURCES.md gives their origins and licences."""

from pathlib import Path

FOLDER = Path(__file__).parent
GENE_IDS = FOLDER / "gene_ids"
ENDOMETRIAL = FOLDER / "endometrial"

#: Each bundled array's table of probe and symbol.
PLATFORMS = {
    "Affymetrix U133": FOLDER / "probes" / "affymetrix_u133.tsv.gz",
    "Affymetrix U95": FOLDER / "probes" / "affymetrix_u95.tsv.gz",
    "Illumina HT-12": FOLDER / "probes" / "illumina_ht12.tsv.gz",
}

#: The built-in collections, by the name users type.
GENE_SET_TITLES = {
    "reactome": "Reactome",
    "wikipathways": "WikiPathways",
    "hallmark": "Hallmark",
    "progeny": "PROGENy",
    "progeny500": "PROGENy, 500 genes each",
}
GENE_SET_FILES = {name: next(FOLDER.glob(f"gene_sets/{name}.*")) for name in GENE_SET_TITLES}
REACTOME_HIERARCHY = FOLDER / "gene_sets" / "reactome_hierarchy.tsv"

#: Every collection that has been built in, by its file's SHA-256, which a run records. Stored runs outlive releases.
GENE_SET_RELEASES = {
    "0eb7e38ed148dbe1ab88cf71d286358af015275eb4ac3dc0f206f70d4422c089": "Reactome (January 2025)",
    "e61eda5d8c4d53229389bc571abf2067876ee8bd33db48c21ff781228b2775d0": "Reactome (MSigDB 7.5.1)",
    "0f8b49acd118886ef6dfeae2ae74b4b48cd91dac38bb161ee6ac40723349d4c9": "WikiPathways (MSigDB 7.5.1)",
    "d9c906d4a2698dbc8e9e9c51054eeb9fb98fd8258474ced19b155e64009b809a": "the Hallmark collection (MSigDB 7.5.1)",
    "c9fad00f1ee55c0aa2eb106fae8cf43bd2b7539692ff0100a2360bce36fad8f4": "PROGENy, 500 genes each (version 1.20)",
    "9eabe98036e4a69122986c15104d0f44b6c0d8b1d926f071bc86ec3066b77571": "PROGENy, 100 genes each (version 1.20)",
}
