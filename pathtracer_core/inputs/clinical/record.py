"""The study design as a record. It names columns and values, so no test has to read a heading."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from pathtracer_core.errors import InputError

#: In place of a column: the samples' TCGA or GTEx barcodes.
FROM_BARCODES = "from-barcodes"

#: A column and one of its values.
Level = tuple[str, str]


@dataclass(frozen=True)
class Question:
    """Two readings that give different results, and the setting that chooses between them."""

    text: str
    setting: str

    def refusal(self) -> InputError:
        return InputError(self.text, source="phenotype", setting=self.setting)


@dataclass(frozen=True)
class Endpoint:
    time: str
    event: str
    #: The values of the event column that mark an event.
    events: tuple[str, ...] = ()
    unit: str | None = None
    #: The columns that fill gaps in the time column, each with its factor to the same unit; and whose gaps.
    other_times: tuple[tuple[str, float], ...] = ()
    fills: Literal["censored", "event"] = "censored"
    #: The column that showed which of two codes is the event.
    checked_by: str | None = None
    #: Deaths that disease-specific survival censors.
    other_causes: tuple[Level, ...] = ()
    #: While there is one, the endpoint cannot be used.
    question: Question | None = None
    #: What the user said of it, by setting.
    stated: Mapping[str, Any] = field(default_factory=dict, hash=False)

    @property
    def name(self) -> str:
        """As the setting `survival` gives it."""
        return f"{self.time},{self.event}"

    @property
    def columns(self) -> set[str]:
        others = (name for name, _ in (*self.other_times, *self.other_causes))
        return {self.time, self.event, *others, *filter(None, [self.checked_by])}


@dataclass(frozen=True)
class StudyDesign:
    """What the phenotype's columns mean. A column that is not named here changes no result unless a model names it."""

    #: The column that says whose each sample is, or "from-barcodes". With None, every sample is a patient.
    patient: str | None = None
    #: The column in which samples with identical values share a name.
    copies: str | None = None
    #: The columns that hold technical batches, the coarsest first.
    batches: tuple[str, ...] = ()
    #: The values that mark normal tissue, and whether barcodes mark it too.
    normal: tuple[Level, ...] = ()
    normal_by_barcode: bool = False
    #: The values that mark a metastasis or a recurrence. A patient's primary tumour is preferred to these.
    secondary: tuple[Level, ...] = ()
    reference: str | None = None
    endpoints: tuple[Endpoint, ...] = ()
    #: The case of each column that has two values.
    cases: tuple[Level, ...] = ()
    #: Columns of whole numbers that label groups. Those in `graded` have an order: as an outcome they are a number.
    groups: tuple[str, ...] = ()
    graded: tuple[str, ...] = ()
    #: Numbers such as 999 that stand for a missing value.
    missing_codes: tuple[Level, ...] = ()
    #: The columns that were made from the scores. They take no role.
    derived: tuple[str, ...] = ()
    #: While there is one, nothing can be tested.
    question: Question | None = None

    def endpoint(self, time: object, event: object) -> Endpoint | None:
        return next((known for known in self.endpoints if (known.time, known.event) == (time, event)), None)

    def within(self, columns: Collection[str]) -> "StudyDesign":
        """The design of a table that has only these columns."""

        def kept(name: str) -> tuple[Any, ...]:
            return tuple(
                each for each in getattr(self, name) if (each if isinstance(each, str) else each[0]) in columns
            )

        listed = ("batches", "normal", "secondary", "cases", "groups", "graded", "missing_codes", "derived")
        changes: dict[str, Any] = {name: kept(name) for name in listed}
        return replace(
            self,
            patient=self.patient if self.patient in (*columns, FROM_BARCODES) else None,
            copies=self.copies if self.copies in columns else None,
            endpoints=tuple(known for known in self.endpoints if known.columns <= set(columns)),
            **changes,
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "StudyDesign":
        endpoints = tuple(Endpoint(**_restored(each)) for each in stored["endpoints"])
        return replace(cls(**_restored(stored)), endpoints=endpoints)


def _restored(stored: Mapping[str, Any]) -> dict[str, Any]:
    fields = {name: _with_tuples(value) for name, value in stored.items()}
    return fields | {"question": fields["question"] and Question(**fields["question"])}


def _with_tuples(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_tuples(each) for name, each in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
