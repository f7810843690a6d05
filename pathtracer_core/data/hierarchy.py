"""Reactome's tree of pathways. It serves any collection whose sets are named or described by Reactome's IDs."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from pathtracer_core.data import REACTOME_HIERARCHY


@dataclass(frozen=True)
class Hierarchy:
    #: By ID: the name, and the IDs from the top level down to the pathway itself.
    names: Mapping[str, str]
    lineages: Mapping[str, tuple[str, ...]]


@cache
def reactome_hierarchy() -> Hierarchy:
    _, *rows = (line.split("\t") for line in REACTOME_HIERARCHY.read_text(encoding="utf-8").splitlines())
    parents = {node: parent for node, parent, _ in rows}

    def lineage(node: str) -> tuple[str, ...]:
        return (*lineage(parents[node]), node) if node else ()

    return Hierarchy({node: name for node, _, name in rows}, {node: lineage(node) for node in parents})
