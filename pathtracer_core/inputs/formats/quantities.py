"""What a column's name says of its numbers: 'LFQ intensity ctl1' is the quantity 'lfq intensity' of 'ctl1'."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.inputs.formats.headings import heading

#: Kinds of measurement. Where a sample has several, the earliest here is read: raw counts first.
_MEASURES = [
    "unstranded",
    "(?:(?:raw|est|expected|read|num) ?)?(?:counts?|reads)",
    "tpm",
    "[fr]pkm(?: uq)?",
    "npx|(?:log2? ?)?cpm|rpm|scaled estimate",
    "lfq(?: intensity)?|maxlfq(?: intensity)?",
    "intensity|intensities|ibaq|abundances?|quantity|(?:avg )?signal|expression|expr|values?|(?:log2? ?)?ratio",
]
_QUALIFIERS = "raw|normali[sz]ed|scaled|unique|unshared|corrected|spectral|stranded (?:first|second)"
_CHANGES = "(?:avg )?(?:log2? ?)?(?:fold ?change|fc)|lfc"
_TESTS = r"(?:adj )?[pq] ?val(?:ue)?s?(?: adj)?|p ?adj(?:ust(?:ed)?)?|adj p|fdr|lfc ?se|std ?err(?:or)?|test stat"
_SUMMARIES = (
    "mean|median|average|avg|ave|st ?dev|variance|peptides?|psms?|ms ms|coverage|weight|mass|length|score|lod|freq|gc"
)
#: Names too short to mean anything as a part of a longer one.
_WHOLE_SUMMARIES = re.compile("stat|statistic|sd|se|sem|cv|var|min|max|sum|total|rank|mw|pi|pep|lr")
_QUANTITY = re.compile(rf"\b(?:{'|'.join([_TESTS, _CHANGES, *_MEASURES, _QUALIFIERS, _SUMMARIES])})\b")


@dataclass(frozen=True)
class ColumnName:
    #: The words that name a quantity, and the others, which name the sample. Either may be empty.
    quantity: str
    sample: str

    @property
    def is_test(self) -> bool:
        return _has(_TESTS, self.quantity)

    @property
    def is_change(self) -> bool:
        return _has(_CHANGES, self.quantity)

    @property
    def is_summary(self) -> bool:
        """A figure about a gene or its measurement, such as a mean or a number of peptides."""
        return _has(_SUMMARIES, self.quantity.replace("avg signal", "")) or bool(
            _WHOLE_SUMMARIES.fullmatch(self.quantity)
        )

    @property
    def preference(self) -> int:
        """Lowest for the quantity that is best to read; -1 for a name that names no measurement."""
        ranks = (at for at, measure in enumerate(_MEASURES) if re.fullmatch(measure, self.quantity))
        other = len(_MEASURES) if _has("|".join([*_MEASURES, _QUALIFIERS]), self.quantity) else -1
        return -1 if self.is_test or self.is_summary else next(ranks, other)


def _has(words: str, text: str) -> bool:
    return bool(text and re.search(rf"\b(?:{words})\b", text))


def split_name(name: str) -> ColumnName:
    words = " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z0-9])(?=[A-Z][a-z])", " ", name).casefold()))
    if _WHOLE_SUMMARIES.fullmatch(words):
        return ColumnName(words, "")
    return ColumnName(" ".join(_QUANTITY.findall(words)), " ".join(_QUANTITY.sub("", words).split()))


def choose_quantity(names: Sequence[str], wanted: str | None, file_name: str, *, rank: bool = True) -> str:
    """The `wanted` one of several kinds of value, or the only one, or with `rank` the one that is plainly best."""
    if wanted:
        fitting = [name for name in names if heading(name) == heading(wanted)]
        problem = f"has no values called '{wanted}'. {suggestion(wanted, names)}"
    else:
        ranks = {name: place for name in names if rank and (place := split_name(name).preference) >= 0}
        fitting = [name for name in ranks if ranks[name] == min(ranks.values())] or list(names)
        problem = f"has several kinds of value for each sample: {examples(names, 12)}. Choose the one to read."
    if len(fitting) != 1:
        raise InputError(f"'{file_name}' {problem}", source="expression", setting="quantity", choices=names)
    return fitting[0]
