"""Gene IDs of any usual kind to current symbols, from the bundled HGNC and MGI tables."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import polars as pl

from pathtracer_core.data import GENE_IDS

SYMBOL, LOWER_CASE, MOUSE_SYMBOL = "gene symbols", "gene symbols in lower case", "mouse gene symbols"
ENSEMBL, MOUSE_ENSEMBL = "Ensembl IDs", "mouse Ensembl IDs"
ENTREZ, UNIPROT, HGNC = "Entrez IDs", "UniProt IDs", "HGNC IDs"
PROBE, NUMBERED, TRANSCRIPT, UNKNOWN = "probe IDs", "feature numbers", "transcript IDs", "unknown IDs"

#: Each group's name is the column that holds such IDs.
_STABLE = re.compile(
    r"(?P<ensembl_gene_id>ENSG\d{11})(?:[._].*)?|(?P<mouse_ensembl>ENSMUSG\d{11})(?:[._].*)?"
    r"|X?(?P<entrez_id>\d+)(?:\.0)?|(?P<hgnc_id>HGNC:\d+)"
    r"|(?P<uniprot_ids>[OPQ]\d[A-Z0-9]{3}\d|[A-NR-Z]\d(?:[A-Z][A-Z0-9]{2}\d){1,2})(?:-\d+)?"
)
_KINDS = {
    "ensembl_gene_id": ENSEMBL,
    "mouse_ensembl": MOUSE_ENSEMBL,
    "entrez_id": ENTREZ,
    "hgnc_id": HGNC,
    "uniprot_ids": UNIPROT,
}
_PROBE = re.compile(r".*_at|ILMN_\d+|A_\d+_P\d+|cg\d{8}|TC\d{2}\w+\.hg\.\d|\d{7,8}")
_TRANSCRIPT = re.compile(r"(ENS(MUS)?[TP]\d+|[NX][MRP]_\d+|uc\d{3}\w{3})(\.\d+)?")

#: The rows of totals that HTSeq, STAR and spreadsheets add. They would distort a library's size.
TOTALS = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|(?i:(grand )?totals?|sum|mean|average)")
#: How spike-ins and control probes are named or classed. They are added in one amount, whatever a sample's RNA.
CONTROLS = re.compile(
    r"ERCC[-_.]?\d{5}.*|SIRV.+|(POS|NEG)[-_.][A-H]\b.*|(?i:positive|negative|ligation|.*spike.*|neg_?pro?be?.*"
    r"|(pos|neg)\w*[-_ ]?(control|ctrl).*)"
)
#: By species: its genes' IDs, which no bundled table maps.
_OTHER_SPECIES = {
    "the rat": r"ENSRNO[GT]\d{11}",
    "the zebrafish": r"ENSDAR[GT]\d{11}",
    "the pig": r"ENSSSC[GT]\d{11}",
    "the dog": r"ENSCAF[GT]\d{11}",
    "the macaque": r"ENS(MMU|MFA)[GT]\d{11}",
    "the fruit fly": r"FBgn\d{7}",
    "C. elegans": r"WBGene\d{8}",
    "another species": r"ENS(?!MUS)[A-Z]{3}[GT]\d{11}",
}

#: NCBI's names for the mitochondrial proteins. COX1 and COX2 are also what many call PTGS1 and PTGS2.
_MITOCHONDRIAL = {
    **{f"COX{number}": f"MT-CO{number}" for number in "123"},
    **{name: f"MT-{name}" for name in ("ATP6", "ATP8", "ND1", "ND2", "ND3", "ND4", "ND4L", "ND5", "ND6")},
    "CYTB": "MT-CYB",
}

_MONTHS = {
    "feb": 2,
    "mar": 3,
    "mär": 3,
    "mrz": 3,
    "apr": 4,
    "sep": 9,
    "oct": 10,
    "okt": 10,
    "nov": 11,
    "dec": 12,
    "dez": 12,
}
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})t?\.?"
_DATES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"X?(?P<day>\d{{1,2}})[-./ ]+{_MONTH}([-./ ]\d{{2,4}})?",
        rf"{_MONTH}[-/ ](?P<day>\d{{1,2}})",
        # The first of a month is left to the last pattern: some locales turn SEPT2 into 2002-09-01.
        r"\d{4}-(?P<month>\d\d)-(?P<day>(?!01)\d\d)([ T].*)?",
        r"\d{4}-\d\d-\d\d([ T].*)?|\d{1,2}[/.]\d{1,2}[/.]\d{2,4}",
    )
]
_DATE_GENES = {3: ("MARCH", "MARC"), 9: ("SEPT",), 12: ("DEC",)}


@cache
def _table(name: str) -> pl.DataFrame:
    return pl.read_csv(GENE_IDS / f"{name}.tsv.gz", separator="\t", infer_schema=False, quote_char=None)


@cache
def _symbols(table: str) -> list[str]:
    return _table(table)["symbol"].to_list()


@cache
def human_symbols() -> frozenset[str]:
    return frozenset(_symbols("hgnc_human"))


@cache
def _lookup(column: str, table: str = "hgnc_human", upper: bool = False) -> dict[str, str | None]:
    """From each ID in a column to its gene's symbol, or to None if several genes claim it."""
    genes: dict[str, str | None] = {}
    for symbol, cell in zip(_symbols(table), _table(table)[column].to_list(), strict=True):
        for key in (cell.upper() if upper else cell).split("|") if cell else ():
            if genes.setdefault(key, symbol) != symbol:
                genes[key] = None
    return genes


@cache
def _orthologues() -> dict[str, str | None]:
    """Each mouse symbol's human gene, or None if it has none, or several with an equal claim."""
    mouse, human = _table("mgi_mouse"), _table("hgnc_human")
    pseudogenes = set(human.filter(pl.col("locus_type").str.contains("pseudogene"))["symbol"].to_list())

    def sole(symbol: str, listed: str | None) -> str | None:
        if not listed or "|" not in listed:
            return listed
        genes = set(listed.split("|"))
        genes = genes & {symbol.upper()} or genes - pseudogenes
        return genes.pop() if len(genes) == 1 else None

    pairs = zip(_symbols("mgi_mouse"), mouse["human_symbols"].to_list(), strict=True)
    return {symbol: sole(symbol, listed) for symbol, listed in pairs}


def _kind(name: str) -> str:
    if name in human_symbols():
        return SYMBOL
    if _PROBE.fullmatch(name):
        return PROBE
    if stable := _STABLE.fullmatch(name):
        return _KINDS[str(stable.lastgroup)]
    if _TRANSCRIPT.fullmatch(name):
        return TRANSCRIPT
    if re.fullmatch(r"[A-Z][a-z0-9-]+|\d\w+Rik", name) and name.upper() != name:
        return MOUSE_SYMBOL
    parts = _parts(name)
    if parts:
        return _kind(parts[0])
    if name.islower() and name.upper() in human_symbols():
        return LOWER_CASE
    return SYMBOL if name.upper() in _lookup("previous_symbols", upper=True) else UNKNOWN


def _parts(name: str) -> list[str]:
    """The pieces of TP53|7157, TP53 (7157) or sp|P04637|P53_HUMAN; nothing for a plain name."""
    parts = [part for part in re.split(r"\s*[|()]\s*", name) if part not in ("", "?", "sp", "tr")]
    if parts == [name]:
        return []
    # In TP53 (2) the number counts copies. The few genes with so short an Entrez ID are known by their names.
    return [part for part in parts if not re.fullmatch(r"[0-9]{1,2}", part)] or parts


def id_type(names: Iterable[str]) -> str:
    """The kind of ID that most of these are, in words."""
    distinct = set(names) - {""}
    others = sorted(distinct - human_symbols())
    step = 1 + len(others) // 1000
    kinds = Counter({SYMBOL: len(distinct) - len(others)})
    for name in others[::step]:
        kinds[_kind(name)] += step
    unknown = kinds.pop(UNKNOWN, 0)
    kind, count = kinds.most_common(1)[0]
    if kind == MOUSE_SYMBOL and not any(name in _orthologues() for name in others):
        return LOWER_CASE if any(name.upper() in human_symbols() for name in others) else UNKNOWN
    if kind == ENTREZ and _are_feature_numbers(others):
        return NUMBERED
    return kind if count * 4 > unknown else UNKNOWN


def _are_feature_numbers(names: Iterable[str]) -> bool:
    """An array's spots are numbered without regard to the many numbers that are no gene's Entrez ID."""
    whole = (name.removesuffix(".0") for name in names)
    numbers = [name for name in whole if name.isdecimal() and len(name) < 10]
    dense = len(numbers) >= 10 and len(numbers) > 0.01 * max(map(int, numbers))
    return dense and sum(name in _lookup("entrez_id") for name in numbers) < 0.85 * len(numbers)


def is_mouse(kind: str) -> bool:
    return kind in (MOUSE_SYMBOL, MOUSE_ENSEMBL)


def other_species(names: Sequence[str]) -> str | None:
    """The species that most of these IDs belong to, if it is neither human nor mouse."""
    some = names[:: 1 + len(names) // 400]
    counts = ((species, sum(bool(re.match(ids, name)) for name in some)) for species, ids in _OTHER_SPECIES.items())
    return next((species for species, count in counts if count * 2 > len(some)), None)


def sets_aside(name: str) -> bool:
    """Whether this names a row of totals or a control probe."""
    return bool(TOTALS.fullmatch(name) or CONTROLS.fullmatch(name))


def is_stable(name: str) -> bool:
    """Whether this is an accession, and not a name that a gene has or once had."""
    return bool(_parts(name) or (_STABLE.fullmatch(name) and name not in human_symbols()))


def as_date(name: str) -> re.Match[str] | None:
    """A match if this is a gene name that a spreadsheet has turned into a date."""
    return next(filter(None, (pattern.fullmatch(name) for pattern in _DATES)), None)


@dataclass(frozen=True)
class AliasPolicy:
    """How freely a name that is not a current symbol may be read. Short names collide most, with viral proteins."""

    shortest_former: int
    shortest_alias: float
    shortest_in_lower_case: float


STRICT, IN_FILES, TYPED = AliasPolicy(5, math.inf, math.inf), AliasPolicy(3, 4, 4), AliasPolicy(1, 1, 1)


def to_symbols(
    names: Collection[str], policy: AliasPolicy = IN_FILES, *, kind: str | None = None, species: str = "human"
) -> dict[str, str]:
    """The current symbol of each name that plainly has one. `kind` is that of the list the names come from.

    Mouse genes become their human orthologues, unless `species` is mouse.
    """
    kind, approved = kind or id_type(names), human_symbols()
    if kind == NUMBERED:
        return {}
    if is_mouse(kind):
        found = {name: _mouse_gene(name, species) for name in names}
    else:
        if kind == UNKNOWN:
            policy = STRICT
        elif kind == LOWER_CASE:
            policy = replace(policy, shortest_in_lower_case=1)
        found = {name: name if name in approved else _human_gene(name, policy) for name in names}
    if len(ncbi := _MITOCHONDRIAL.keys() & found.keys()) > 1 and ncbi - {"COX1", "COX2"}:
        own = {human: mouse for mouse, human in _orthologues().items()} if species == "mouse" else {}
        found |= {name: own.get(_MITOCHONDRIAL[name], _MITOCHONDRIAL[name]) for name in ncbi}
    return {name: symbol for name, symbol in found.items() if symbol}


def _human_gene(name: str, policy: AliasPolicy) -> str | None:
    if name in human_symbols():
        return name
    if parts := _parts(name):
        # The accession is surer than the name beside it, which may be out of date.
        found = (_human_gene(part, policy) for part in sorted(parts, key=is_stable, reverse=True))
        return next(filter(None, found), None)
    if stable := _STABLE.fullmatch(name.upper()):
        column = str(stable.lastgroup)
        symbol = (
            _mouse_gene(name.upper(), "human") if column == "mouse_ensembl" else _lookup(column).get(stable[column])
        )
        if symbol or column != "uniprot_ids":
            return symbol
    elif date := as_date(name):
        return _date_gene(date)
    return _by_name(name, policy)


def _by_name(name: str, policy: AliasPolicy) -> str | None:
    """By spelling, then as a former symbol, and last as an alias."""
    any_case = policy.shortest_in_lower_case == 1
    lower = (name.islower() or name == name.capitalize()) and len(name) >= policy.shortest_in_lower_case
    if any_case or lower or name.isupper() or "orf" in name:
        if (current := _respelled(name.upper())) is not None:
            return current
        if name.upper() in (former := _lookup("previous_symbols", upper=True)):
            return former[name.upper()] if len(name) >= policy.shortest_former else None
    if len(name) < policy.shortest_alias:
        return None
    return _lookup("alias_symbols", upper=any_case).get(name.upper() if any_case else name)


def _respelled(upper: str) -> str | None:
    """The symbol that differs only in case, or by R's dot for a hyphen."""
    spellings = (upper, upper.replace(".", "-"), re.sub(r"^(C\w\w?)ORF", r"\1orf", upper))
    return next((spelling for spelling in spellings if spelling in human_symbols()), None)


def _date_gene(date: re.Match[str]) -> str | None:
    """1-Mar was MARCH1 or MARC1, so it stays unknown; 5-Mar can only have been MARCH5."""
    if "month" not in date.groupdict():
        return None
    month = _MONTHS.get(date["month"].lower()) or int(date["month"])
    former = _lookup("previous_symbols", upper=True)
    genes = {former.get(f"{stem}{int(date['day'])}") for stem in _DATE_GENES.get(month, ())} - {None}
    return genes.pop() if len(genes) == 1 else None


def _mouse_gene(name: str, species: str) -> str | None:
    symbol: str | None = name
    if name not in _orthologues():
        if parts := _parts(name):
            return next(filter(None, (_mouse_gene(part, species) for part in parts)), None)
        if name in human_symbols():
            return name
        stable = _STABLE.fullmatch(name)
        key = stable and stable["mouse_ensembl"]
        symbol = _lookup("ensembl_gene_id", "mgi_mouse").get(key) if key else _lookup("synonyms", "mgi_mouse").get(name)
    return symbol if species == "mouse" or not symbol else _orthologues()[symbol]


def recognised_share(names: Iterable[str], known: Collection[str] = (), *, numbers: bool = True) -> float:
    """The share of names that are genes: `known` ones, symbols, or accessions in the tables."""
    listed = sorted(names)
    sample = listed[:: 1 + len(listed) // 400]

    def is_gene(name: str) -> bool:
        if name.removesuffix(".0").isdigit() and not numbers:
            return False
        if name in known or name.upper() in human_symbols():
            return True
        return is_stable(name) and bool(_human_gene(name, STRICT) or name.startswith("ENS"))

    return sum(map(is_gene, sample)) / (len(sample) or 1)


def id_share(names: Sequence[str], known: Collection[str] = (), *, numbers: bool = True) -> float:
    """As `recognised_share`, but 0 for a column of descriptions that mention a gene only now and then."""
    share = recognised_share(names, known, numbers=numbers)
    is_prose = sum(name.count(" ") > 1 for name in names) * 2 > sum(map(bool, names))
    return 0 if is_prose and share < 0.5 else share
