"""The study design in words, for its table, the command's output and a paper's methods."""

from collections.abc import Iterable

import pandas as pd

from pathtracer_core.errors import examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.clinical.batches import batches_of
from pathtracer_core.inputs.clinical.patients import no_tumours, normal_samples, patient_ids
from pathtracer_core.inputs.clinical.record import FROM_BARCODES, Endpoint, Level, StudyDesign
from pathtracer_core.inputs.clinical.roles import offers
from pathtracer_core.settings import NONE, Settings, flag_of

_MOST_LISTED = 12
#: With this many samples to a patient, they are likely to be single cells.
_CELLS = 20


def listed(levels: Iterable[Level]) -> str:
    return ", ".join(f"{name} = {level}" for name, level in levels)


def patient_source(study_design: StudyDesign) -> str:
    return "their barcodes" if study_design.patient == FROM_BARCODES else f"the column '{study_design.patient}'"


def normal_source(study_design: StudyDesign) -> str:
    """Empty where the design knows no normal tissue."""
    return " or ".join(filter(None, [listed(study_design.normal), "its barcode" * study_design.normal_by_barcode]))


def endpoint_words(endpoint: Endpoint) -> str:
    """All that the design says of an endpoint."""
    time = endpoint.time + f" (in {endpoint.unit})" * bool(endpoint.unit and endpoint.unit not in endpoint.time.lower())
    if endpoint.question:
        return f"{time} and {endpoint.event}, which need a choice before they can be used"
    parts = [
        f"{time}, with {endpoint.event} = {' or '.join(endpoint.events)} as the event",
        endpoint.checked_by and f"as {endpoint.checked_by} shows",
        endpoint.other_times and f"gaps filled from {' and '.join(name for name, _ in endpoint.other_times)}",
        endpoint.other_causes and f"censored where {listed(endpoint.other_causes)}",
    ]
    return ", ".join(part for part in parts if part)


def meanings(phenotype: pd.DataFrame, study_design: StudyDesign, own: str | None) -> dict[str, list[str]]:
    """What the design comes to in this table, as sentences by setting. With `own`, its first endpoint is tested."""
    patients, batches = patient_ids(phenotype, study_design).nunique(), batches_of(phenotype, study_design)
    normal, others = (int(count(phenotype, study_design).sum()) for count in (normal_samples, no_tumours))
    endpoints = [endpoint_words(endpoint) for endpoint in study_design.endpoints]
    events = {endpoint.event for endpoint in study_design.endpoints}
    cases = [listed([case]) for case in study_design.cases if case[0] not in events]
    sentences = {
        "patient": [
            f"The {len(phenotype):,} samples come from {patients:,} patients, and tests count each patient once."
            if patients < len(phenotype)
            else f"Each of the {len(phenotype):,} samples counts as a patient of its own."
        ],
        "batch": [
            "No test allows for batches."
            if batches is None
            else f"Tests compare samples only within the {batches.nunique():,} batches in '{batches.name}'."
        ],
        "normal": [
            f"Outcome models leave out normal tissue: {normal:,} of {len(phenotype):,} samples."
            if normal
            else "No sample is marked as normal tissue.",
            f"Controls, cell lines and xenografts are left out too: {others - normal:,}." * (others > normal),
        ],
        "survival": [
            f"Survival is tested by {endpoints[0]}." if own else "Survival is not tested.",
            *(f"The table also has {words}." for words in endpoints[bool(own) :]),
        ],
        "cases": [
            f"If a column with two values is the outcome, these are the cases: {_some(cases)}."
            if cases
            else "No column has just two values."
        ],
        "slopes": [
            f"Models read the numbers in {_some(study_design.groups)} as groups, and all others as a slope."
            if study_design.groups
            else "Models read every column of numbers as a slope.",
            f"Tests take {listed(study_design.missing_codes)} for a gap." * bool(study_design.missing_codes),
        ],
    }
    return {setting: list(filter(None, lines)) for setting, lines in sentences.items()}


def _some(items: Iterable[str]) -> str:
    texts = list(items)
    return ", ".join(texts[:_MOST_LISTED]) + f" and {len(texts) - _MOST_LISTED:,} more" * (len(texts) > _MOST_LISTED)


def design_findings(phenotype: pd.DataFrame, study_design: StudyDesign, settings: Settings) -> list[Finding]:
    """One line with the roles that columns have, and one for each role that is only offered."""
    roles = [
        study_design.patient and f"patients are known by {patient_source(study_design)}",
        study_design.batches and f"batches are in {examples(study_design.batches)}",
        normal_source(study_design) and f"normal tissue is known by {normal_source(study_design)}",
        study_design.secondary and f"a primary tumour is preferred to {listed(study_design.secondary)}",
        study_design.missing_codes and f"{listed(study_design.missing_codes)} stands for a missing value",
    ]
    said = "; ".join(role for role in roles if role)
    hints = (
        f"{offer.sentence}, but is not used. To use it, give {flag_of(offer.setting)} '{offer.value}'"
        for offer in offers(phenotype, study_design)
        if getattr(settings, offer.setting) not in (NONE, (NONE,))
    )
    lines = [*[f"In the study design, {said}"] * bool(said), *hints]
    if study_design.patient and len(phenotype) >= _CELLS * patient_ids(phenotype, study_design).nunique():
        lines.append(
            "Each patient has many samples, and a test uses only one of them in each group. If they are cells, pool "
            f"them with {flag_of('aggregate_by')}, so that all of them count"
        )
    return list(map(remark, lines))
