"""Which gene sets have enough of their genes measured to be scored."""

from collections.abc import Mapping, Sized
from typing import TypeVar

from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.cohort import GeneSet
from pathtracer_core.settings import Settings

Genes = TypeVar("Genes", bound=Sized)


def well_measured(
    members: Mapping[str, Genes], gene_sets: Mapping[str, GeneSet], settings: Settings
) -> tuple[dict[str, Genes], list[Finding]]:
    """Of the sets with these measured `members`: those that can be scored, and findings for the others."""
    fewest, least = settings.min_genes or 0, settings.min_coverage
    large = {name: genes for name, genes in members.items() if len(genes) >= fewest}
    if not large:
        raise InputError(
            f"No gene set has {fewest} measured genes; the largest has "
            f"{max(map(len, members.values()), default=0)}. Lower the fewest genes, or use other gene sets.",
            source="gene_sets",
            setting="min_genes",
        )
    kept = _covered(large, gene_sets, least) if least else large
    left_out = {
        f"with fewer than {fewest} measured genes": tuple(name for name in members if name not in large),
        f"with under {least:g}% of their genes measured": tuple(name for name in large if name not in kept),
    }
    return kept, [Finding("pathway", reason, names) for reason, names in left_out.items() if names]


def _covered(members: Mapping[str, Genes], gene_sets: Mapping[str, GeneSet], least: float) -> dict[str, Genes]:
    shares = {name: 100 * len(genes) / size for name, genes in members.items() if (size := gene_sets[name].size)}
    if not shares:
        raise InputError(
            "This run was stored without its gene sets' full sizes. Start a new run to set a least coverage.",
            setting="min_coverage",
        )
    if max(shares.values()) < least:
        raise InputError(
            f"No gene set has {least:g}% of its genes measured; the best has {int(max(shares.values()))}%. "
            "Lower the least coverage, or use other gene sets.",
            source="gene_sets",
            setting="min_coverage",
        )
    return {name: members[name] for name, share in shares.items() if share >= least}
