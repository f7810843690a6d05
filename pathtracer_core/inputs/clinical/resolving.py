"""From a phenotype table and the user's settings to the study design. Only here do headings give columns a role."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from pathtracer_core.errors import InputError
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical import numbers, roles
from pathtracer_core.inputs.clinical.barcodes import is_tumour
from pathtracer_core.inputs.clinical.coding import case_of, known_values, typed_levels
from pathtracer_core.inputs.clinical.endpoints import find_endpoints, stated_endpoint
from pathtracer_core.inputs.clinical.record import FROM_BARCODES, Level, StudyDesign
from pathtracer_core.settings import NONE, OPTIONS, Settings


def resolve(phenotype: pd.DataFrame, settings: Settings, known: StudyDesign | None = None) -> StudyDesign:
    """What the settings state, and for the rest the `known` design, or else the table's own headings and values.

    The endpoint that the settings name comes first.
    """
    return _stated(known or read_roles(phenotype, settings), phenotype, settings)


def settled(phenotype: pd.DataFrame, settings: Settings, known: StudyDesign | None = None) -> StudyDesign:
    """The same, for a test. It is refused while the design has an open question."""
    if (study_design := resolve(phenotype, settings, known)).question:
        raise study_design.question.refusal()
    return study_design


def revised(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """A run's settings with later choices. What was said of other columns' cases and numbers still holds."""
    later = replace(settings, **changes)
    chosen = set(changes.get("slopes", ())) | set(changes.get("categorical", ()))
    lists: dict[str, Any] = {
        name: (*(text for text in getattr(settings, name) if text not in chosen), *changes.get(name, ()))
        for name in ("cases", "slopes", "categorical")
    }
    own_case = any(text.startswith(f"{settings.outcome}=") for text in changes.get("cases", ()))
    return replace(later, event_value=None if own_case else later.event_value, **lists)


def read_roles(phenotype: pd.DataFrame, settings: Settings) -> StudyDesign:
    """The design that the table itself suggests. Of the settings, only the reference group counts."""
    patient, question = roles.find_patients(phenotype)
    reference = settings.reference and columns.condition(phenotype, settings.reference, setting="reference")[0]
    found = StudyDesign(
        patient=patient,
        batches=roles.find_batches(phenotype),
        normal=roles.find_normal(phenotype, reference),
        normal_by_barcode=not all(is_tumour(str(name)) for name in phenotype.index),
        secondary=roles.find_secondary(phenotype),
        question=question,
    )
    return with_columns(found, phenotype, list(phenotype))


def with_columns(
    study_design: StudyDesign, phenotype: pd.DataFrame, new: Collection[str], *, derived: bool = False
) -> StudyDesign:
    """The design once the table has these columns too. Nothing that it said of the earlier ones changes.

    They can bring endpoints, but no patients, batches or normal tissue, on which a run's stored tests rest.
    """
    if derived:
        return replace(study_design, derived=(*study_design.derived, *new))
    values = {name: known_values(phenotype[name]) for name in sorted(new)}
    codes = tuple(code for name in values for code in numbers.missing_codes(phenotype[name]))
    study_design = replace(study_design, missing_codes=study_design.missing_codes + codes)
    table = numbers.without_codes(phenotype, study_design).drop(columns=list(study_design.derived))
    values |= {name: table[name] for name, _ in codes}
    labels = [name for name, each in values.items() if numbers.are_labels(each)]
    graded = [name for name, each in values.items() if name not in labels and numbers.are_grades(each)]
    cases = [(name, case_of(each)) for name, each in values.items() if each.nunique() == 2]
    endpoints = [
        found
        for found in find_endpoints(table)
        if found.columns & set(new) and not study_design.endpoint(found.time, found.event)
    ]
    return replace(
        study_design,
        groups=(*study_design.groups, *labels, *graded),
        graded=(*study_design.graded, *graded),
        cases=(*study_design.cases, *cases),
        endpoints=(*study_design.endpoints, *endpoints),
    )


def _stated(known: StudyDesign, phenotype: pd.DataFrame, settings: Settings) -> StudyDesign:
    named = _Named(phenotype, settings, known)
    changes: dict[str, Any] = {"reference": settings.reference or known.reference}
    if settings.patient:
        special = {NONE: None, FROM_BARCODES: FROM_BARCODES}
        typed = settings.patient.casefold()
        changes["patient"] = special[typed] if typed in special else named.column(settings.patient, "patient")
        changes["question"] = None
    batches = named.columns("batch", _parts(phenotype, settings.batch)) if settings.batch else known.batches
    corrected = named.columns("correct_batch", filter(None, [settings.correct_batch]))
    changes["batches"] = tuple(dict.fromkeys([*corrected, *batches]))
    for setting in ("normal", "secondary", "missing_codes"):
        if getattr(settings, setting):
            changes[setting] = tuple(named.levels(setting))
    if settings.normal:
        changes["normal_by_barcode"] = FROM_BARCODES in settings.normal
    labels, slopes = (named.columns(setting, getattr(settings, setting)) for setting in ("categorical", "slopes"))
    changes["groups"] = tuple(name for name in dict.fromkeys([*known.groups, *labels]) if name not in slopes)
    changes["graded"] = tuple(name for name in known.graded if name not in (*labels, *slopes))
    changes["cases"] = tuple((dict(known.cases) | dict(named.levels("cases")) | _own_case(phenotype, settings)).items())
    stated = replace(known, **changes)
    if not settings.survival:
        return stated
    own = stated_endpoint(numbers.without_codes(phenotype, stated), settings, stated)
    return replace(stated, endpoints=(own, *(other for other in stated.endpoints if other.name != own.name)))


def _own_case(phenotype: pd.DataFrame, settings: Settings) -> dict[str, str]:
    """The event value of an outcome with two values is that column's case."""
    if not (settings.outcome and settings.event_value):
        return {}
    values = known_values(columns.column(phenotype, settings.outcome, setting="outcome"))
    return {str(values.name): typed_levels(values, settings.event_value)[0]} if values.nunique() == 2 else {}


def _parts(phenotype: pd.DataFrame, text: str) -> list[str]:
    """Names with commas between, unless the whole is a column's name."""
    return [text] if text in phenotype else [part.strip() for part in text.split(",")]


class _Named:
    """The columns and values that the settings name, as the table spells them."""

    def __init__(self, phenotype: pd.DataFrame, settings: Settings, known: StudyDesign) -> None:
        self.phenotype, self.settings, self.known = phenotype, settings, known

    def column(self, typed: str, setting: str) -> str:
        name = str(columns.column(self.phenotype, typed, setting=setting).name)
        if name in self.known.derived:
            raise InputError(
                f"The column '{name}' was made from this run's scores, so it can have no role in the study design. "
                f"Choose another under '{OPTIONS[setting].label}'.",
                source="phenotype",
                setting=setting,
            )
        return name

    def columns(self, setting: str, typed: Iterable[str]) -> list[str]:
        return [self.column(name, setting) for name in typed if name.casefold() != NONE]

    def levels(self, setting: str) -> Iterator[Level]:
        """A value may be absent once the samples have been narrowed, or once it has been read as missing."""
        settled = {"=".join(level).casefold(): level for level in getattr(self.known, setting)}
        for text in getattr(self.settings, setting):
            if text.casefold() in settled:
                yield settled[text.casefold()]
            elif text.casefold() not in (NONE, FROM_BARCODES):
                values, typed = columns.named_value(self.phenotype, text, setting=setting)
                name = self.column(str(values.name), setting)
                try:
                    yield name, columns.level(values, typed, setting=setting)
                except InputError:
                    if not (self.settings.subset or self.settings.exclude):
                        raise
                    yield name, typed
