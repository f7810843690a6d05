"""Naming a matrix's rows, and finding the rows that gene sets and users mean."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.findings import Finding, remark, reported
from pathtracer_core.inputs.cohort import Cohort, GeneSet
from pathtracer_core.inputs.formats.headers import counts_rows, names_ids
from pathtracer_core.inputs.formats.headings import heading
from pathtracer_core.inputs.formats.matrix import is_annotation
from pathtracer_core.inputs.gene_sets import SetCollection
from pathtracer_core.inputs.ids import identifiers
from pathtracer_core.inputs.ids.identifiers import as_date, id_share, id_type, is_mouse, is_stable, to_symbols
from pathtracer_core.inputs.ids.probes import as_id, find_platform, probe_genes
from pathtracer_core.inputs.orientation import Oriented
from pathtracer_core.inputs.shapes.set_layouts import split_gene_list
from pathtracer_core.settings import Settings

NOT_IN_MATRIX = "in the gene sets but not in the matrix"


@dataclass(frozen=True)
class GeneNames:
    #: For each row of the matrix: its ID in the file, and its gene, or "" if it has none.
    ids: list[str]
    genes: list[str]
    #: The rows that measure the sample: all but totals and controls.
    gene_rows: np.ndarray
    column: str
    id_type: str
    #: The species whose symbols name the genes.
    species: str = "human"
    findings: tuple[Finding, ...] = ()
    #: The array whose bundled table gave the probes' genes.
    platform: str = ""


def name_genes(matrix: Oriented, known: Collection[str], settings: Settings, species: str | None = None) -> GeneNames:
    """Each row's gene. The `known` names, those of the gene sets, are never merged into another gene."""
    column, ids = choose_ids(matrix, known, settings)
    distinct = set(ids) - {""}
    kind = id_type(distinct) if settings.gene_ids == "auto" else "as written"
    species = species or ("mouse" if is_mouse(kind) and known and is_mouse(id_type(known)) else "human")
    platform, named = "", {name: name for name in distinct}
    if settings.probe_table:
        named = probe_genes(distinct, known, settings)
    elif kind in (identifiers.PROBE, identifiers.NUMBERED) and id_type(known) != kind:
        # Feature numbers would match sets of Entrez IDs by accident.
        platform, named = find_platform(distinct) or ("", named if kind == identifiers.PROBE else {})
    if settings.gene_ids == "auto":
        symbols = _without_collisions(to_symbols(set(named.values()), species=species), known)
        named = {name: symbols.get(gene) or _without_version(gene, known) for name, gene in named.items()}
    total_rows = {
        name
        for name in distinct
        if not name.isupper() or name in ("TOTAL", "SUM")
        if identifiers.TOTALS.fullmatch(name)
    }
    dates = {name for name, gene in named.items() if name == gene and not name.isalnum() and as_date(name)}
    controls = _controls(matrix, ids, known)
    aside = total_rows | controls
    genes = ["" if name in aside or name in dates else named.get(name, "") for name in ids]
    unmapped = tuple(sorted(distinct - named.keys() - aside)) if named or settings.probe_table else ()
    renamed = [f"{name} → {gene}" for name, gene in sorted(pair for pair in named.items() if pair[0] != pair[1])]
    others = tuple(title for title in matrix.feature_labels if title != column and title.strip())
    findings = [
        remark(f"'{matrix.name}' has annotations that are not samples", others),
        Finding("gene", "with no ID", tuple(f"number {at + 1}" for at, name in enumerate(ids) if not name)),
        Finding("gene", "being totals and not genes", tuple(sorted(total_rows))),
        Finding("gene", "being spike-ins or control probes", tuple(sorted(controls))),
        Finding("gene", "with names that a spreadsheet turned into dates, beyond repair", tuple(sorted(dates))),
        Finding("gene", "with no single gene in the probe table", unmapped),
        Finding("gene", "of the matrix renamed to current symbols", tuple(renamed), left_out=False),
    ]
    rows = np.flatnonzero([name not in aside for name in ids])
    return GeneNames(ids, genes, rows, column, kind, species, tuple(reported(*findings)), platform)


def _controls(matrix: Oriented, ids: Sequence[str], known: Collection[str]) -> set[str]:
    """The IDs that are no gene's, on rows that any label calls a control."""
    others = [at for at, name in enumerate(ids) if name not in known and name not in identifiers.human_symbols()]
    found = set()
    for cells in matrix.feature_labels.values():
        marks = {
            cell for cell in {cells[at] for at in others} if len(cell) < 40 and identifiers.CONTROLS.fullmatch(cell)
        }
        marked = {ids[at] for at in others if cells[at] in marks} if marks else set()
        # A column of strands says positive or negative of every row.
        found |= marked if len(marked) < len(ids) / 2 else set()
    return found - {""}


def _without_version(name: str, known: Collection[str]) -> str:
    return name.split(".")[0] if name.startswith("ENS") and name not in known else name


def choose_ids(matrix: Oriented, known: Collection[str], settings: Settings) -> tuple[str, list[str]]:
    """The first column with nearly as many known genes as any other. A second one fills its gaps and dates."""
    labels = {title: list(map(as_id, cells)) for title, cells in matrix.feature_labels.items()}
    if typed := settings.gene_column:
        alike = [title for title in labels if heading(title) == heading(typed)]
        if not alike:
            raise matrix.error(f"has no column '{typed}'. {suggestion(typed, labels)}", "gene_column")
        return alike[0], labels[alike[0]]
    titles = [title for title, ids in labels.items() if any(ids) and (names_ids(title) or not counts_rows(ids))]
    if len(titles) < 2 or settings.probe_table:
        title = (titles or list(labels))[0]
        return title, labels[title]
    shares = {title: _gene_share(title, labels[title], known, settings) for title in titles}
    ranked = sorted(titles, key=lambda title: shares[title] < 0.7 * max(shares.values()))
    ids = labels[ranked[0]]
    if shares[ranked[1]] > 0.5 and settings.gene_ids == "auto":
        pairs = zip(ids, labels[ranked[1]], strict=True)
        ids = [other or name if not name or (not name.isalnum() and as_date(name)) else name for name, other in pairs]
    return ranked[0], ids


def _gene_share(title: str, ids: Sequence[str], known: Collection[str], settings: Settings) -> float:
    if settings.gene_ids == "exact" and known:
        return sum(name in known for name in ids) / len(ids)
    # A length or a position is often some gene's Entrez ID.
    return id_share(ids, known, numbers=names_ids(title) or not is_annotation(title))


def _without_collisions(symbols: dict[str, str], known: Collection[str]) -> dict[str, str]:
    """An exact match wins: an old name keeps its own row if the new one has a row too, or if a set asks for it."""
    claims = Counter(symbols.values())
    apart = {
        name
        for name, symbol in symbols.items()
        if name != symbol and claims[symbol] > 1 and not is_stable(name) and name.upper() != symbol
        if symbols.get(symbol) == symbol or name in known
    }
    return {name: symbol for name, symbol in symbols.items() if name not in apart}


def cut_sets(
    collection: SetCollection, naming: GeneNames, kept: Collection[str], settings: Settings
) -> tuple[dict[str, GeneSet], list[Finding]]:
    """Every set cut to the `kept` genes, under their names in the matrix."""
    asked = collection.genes
    rows = {gene: gene for gene in naming.genes if gene} | dict(zip(naming.ids, naming.genes, strict=True))
    found = {name: rows[name] for name in asked if rows.get(name)}
    mapped: dict[str, str] = {}
    doubtful: dict[str, set[str]] = {}
    if settings.gene_ids == "auto" and len(found) < len(asked):
        mapped, doubtful = _translate(collection, asked - found.keys(), naming)
    usable = {name: gene for name, gene in (found | mapped).items() if gene in kept}
    sets = {}
    for name, given in collection.sets.items():
        genes = set(given.genes).difference(doubtful[name]) if name in doubtful else given.genes
        # Where two names mean one gene, the weight under its own name is the last, and stands.
        weighted = sorted(usable.keys() & genes, key=lambda gene: (usable[gene] == gene, gene)) if given.weights else ()
        sets[name] = replace(
            given,
            genes=tuple(sorted(dict.fromkeys(filter(None, map(usable.get, genes))))),
            weights={usable[gene]: given.weights[gene] for gene in weighted},
            size=len(given.genes),
        )
    renamed = tuple(f"{name} → {gene}" for name, gene in sorted(mapped.items()))
    return sets, reported(
        Finding("gene", "of the gene sets matched by another ID", renamed, left_out=False),
        Finding("gene", NOT_IN_MATRIX, tuple(sorted(asked - found.keys() - mapped.keys()))),
    )


def _translate(
    collection: SetCollection, names: frozenset[str], naming: GeneNames
) -> tuple[dict[str, str], dict[str, set[str]]]:
    """The matrix's genes for names that it lacks; and, by set, the names that are too doubtful to use there.

    In a set with several unknown names, an alias is likely another of them: UL11 is a herpes protein, not RPL12.
    """
    kind, measured = id_type(collection.genes), set(naming.genes)
    policy = identifiers.TYPED if len(collection.sets) == 1 else identifiers.IN_FILES
    symbols = to_symbols(names, policy, kind=kind, species=naming.species)
    guessed = symbols.keys() - to_symbols(symbols, identifiers.STRICT, kind=kind, species=naming.species).keys()
    unknown = names - symbols.keys()
    holding = {name: found.genes for name, found in collection.sets.items() if not guessed.isdisjoint(found.genes)}
    foreign = [name for name, genes in holding.items() if len(unknown.intersection(genes)) >= 2 + len(genes) // 30]
    doubtful = dict.fromkeys(foreign, guessed)
    unused = guessed.difference(*(genes for name, genes in holding.items() if name not in doubtful))
    wanted = {name: symbols.get(name) or _without_version(name, ()) for name in names - unused}
    return {name: gene for name, gene in wanted.items() if gene in measured}, doubtful


def no_genes_match(
    file_name: str, naming: GeneNames, other: str, wanted: Iterable[str], settings: Settings
) -> InputError:
    """The error that shows both sides and the likely cause."""
    ids, wanted = naming.ids, sorted(wanted)
    kind, setting = id_type(ids), None
    holder = f"The column '{naming.column}'" if naming.column.strip() else "The matrix"
    if settings.probe_table:
        cause, setting = "The probe table gives them other genes. Check that it is their array's.", "probe_table"
    elif kind in (identifiers.PROBE, identifiers.TRANSCRIPT):
        array = " of an array that PathTracer does not know" * (kind == identifiers.PROBE)
        cause = f"{holder} holds {kind}{array}. Supply a probe table that gives each one's gene."
        setting = "probe_table"
    elif species := identifiers.other_species(ids) or identifiers.other_species(wanted):
        side = "matrix has" if identifiers.other_species(ids) else "gene sets have"
        cause = (
            f"The {side} gene IDs of {species}, and only human and mouse IDs are mapped. A column of gene symbols "
            "works, since symbols are matched by name."
        )
    elif kind == identifiers.NUMBERED and settings.gene_ids == "auto":
        cause = (
            "The matrix's rows are numbered, as an array's probes are. Supply a probe table that gives each one's gene."
        )
        setting = "probe_table"
    elif settings.gene_ids == "exact":
        cause, setting = "Gene IDs are matched exactly. Set them to auto to translate between kinds of ID.", "gene_ids"
    elif kind == identifiers.UNKNOWN:
        cause = "The matrix's IDs are not known genes. Check its orientation and gene column, or supply a probe table."
    else:
        cause = f"The matrix has {kind}. Check that both are for the same species and that the matrix is whole."
    return InputError(
        f"No gene of '{file_name}' is in {other}. The first has {examples(filter(None, ids), 3)}; the second "
        f"has {examples(wanted, 3)}. {cause}",
        source="expression",
        setting=setting,
    )


def resolve_genes(typed: str | Iterable[str], cohort: Cohort) -> tuple[list[str], list[str]]:
    """The cohort's genes for typed names of any case or kind, each once; and the names that it lacks."""
    names = split_gene_list(typed) if isinstance(typed, str) else [name.strip() for name in typed if name.strip()]
    genes = cohort.expression.index
    found: dict[str, str | None] = {name: name if name in genes else None for name in names}
    if unknown := [name for name, gene in found.items() if gene is None]:
        own: Mapping[str, str] = {name.casefold(): gene for gene, name in cohort.origins.items() if gene in genes}
        folded = {**own, **{gene.casefold(): gene for gene in genes}}
        symbols = to_symbols(unknown, identifiers.TYPED, kind=identifiers.SYMBOL)
        found |= {name: folded.get(name.casefold()) or folded.get(symbols.get(name, "").casefold()) for name in unknown}
    return list(dict.fromkeys(filter(None, found.values()))), [name for name, gene in found.items() if gene is None]
