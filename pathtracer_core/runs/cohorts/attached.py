"""Validation cohorts, kept with their run.

Each is a folder cohorts/<id>/ of the run's folder, written whole or not at all and with checksums of its own. So it
goes to the trash and into archives with the run. As no command wrote it, none will overwrite it. One that is removed
or replaced moves to removed-cohorts/, from where it can be restored.
"""

import hashlib
import re
import shutil
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import orjson
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.patients import patient_ids
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import resolve
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.runs.caching import per_run
from pathtracer_core.runs.cohorts.alignment import align
from pathtracer_core.runs.cohorts.identity import same_samples
from pathtracer_core.runs.cohorts.outcomes import frozen_tests, independent_design
from pathtracer_core.runs.projection import place
from pathtracer_core.runs.run import Run
from pathtracer_core.runs.storage import columns_as_frame, frame_as_columns
from pathtracer_core.runs.store.folders import new_folder
from pathtracer_core.runs.store.integrity import checksums, read_array, read_small_json, verify
from pathtracer_core.runs.store.migration import earlier_design
from pathtracer_core.settings import Settings
from pathtracer_core.stats.models.design import Design

COHORTS, REMOVED = "cohorts", "removed-cohorts"
ID = re.compile("[0-9a-f]{16}")
DISCOVERY, POOLED = "Discovery", "Pooled validation"
#: An archive has room for the files of this many.
MOST_COHORTS = 100

_CONTENTS, _CHECKSUMS, _ARRAYS = "contents.json", "checksums.json", ("expression", "scores", "imputed")
_LONGEST_NAME = 80
_CHANGING = threading.Lock()


@dataclass(frozen=True, eq=False)
class ValidationCohort:
    """A cohort aligned with a run and scored by it, and the outcome to test it against."""

    name: str
    #: Its outcome and covariates.
    settings: Settings
    like: tuple[str, ...]
    #: On the run's scale and genes, for `Run.trace`; `imputed` are flat positions in it, without the absent genes'.
    expression: pd.DataFrame
    imputed: np.ndarray
    absent: tuple[str, ...]
    scores: pd.DataFrame
    phenotype: pd.DataFrame
    #: The samples that the run has too. They are in no test.
    own: tuple[str, ...]
    findings: tuple[Finding, ...]
    reading: Mapping[str, str]
    sources: Mapping[str, Mapping[str, str]]
    created: float
    study_design: StudyDesign
    #: The name of its folder, once it has one.
    stored_as: str = field(default="", kw_only=True)

    @property
    def id(self) -> str:
        """Differs with its samples, its name and its model."""
        described = [self.origin, self.name, asdict(self.settings), self.like, self.sources.get("phenotype", {})]
        return self.stored_as or hashlib.sha256(orjson.dumps(described, default=dict)).hexdigest()[:16]

    @property
    def origin(self) -> tuple[str, list[str]]:
        """The same for the same samples of the same file."""
        return self.sources.get("expression", {}).get("sha256", ""), sorted(self.phenotype.index)

    @cached_property
    def design(self) -> Design:
        return independent_design(self.phenotype, self.settings, self.own, self.study_design)

    @cached_property
    def tests(self) -> pd.DataFrame:
        return frozen_tests(self.scores, self.design, self.settings)

    @property
    def measured(self) -> np.ndarray:
        """The mask of the run's genes that it has."""
        return ~self.expression.index.isin(self.absent)

    def on(self, run: Run, workers: int | None = None) -> "ValidationCohort":
        """The cohort on another run. Aligning twice is the same as aligning once, so its files are not needed."""
        rows, columns = np.divmod(self.imputed, len(self.phenotype))
        imputed = (np.cumsum(self.measured) - 1)[rows] * len(self.phenotype) + columns
        cohort = Cohort(
            self.expression[self.measured],
            self.phenotype,
            {},
            imputed,
            self.reading,
            self.sources,
            study_design=self.study_design,
        )
        return replace(scored_cohort(run, cohort, self.name, self.settings, self.like, workers), created=self.created)


def scored_cohort(
    run: Run, cohort: Cohort, name: str, settings: Settings, like: Sequence[str] = (), workers: int | None = None
) -> ValidationCohort:
    placed = place(run, align(run, cohort, like), cohort.phenotype, workers=workers)
    imputed = np.flatnonzero(placed.filled & ~placed.expression.index.isin(placed.absent)[:, None])
    values = placed.expression, imputed, placed.absent, placed.scores, placed.phenotype, placed.own
    return ValidationCohort(
        name,
        settings,
        tuple(like),
        *values,
        placed.findings,
        placed.reading,
        cohort.sources,
        time.time(),
        cohort.study_design,
    )


def attach(run: Run, folder: Path, cohort: ValidationCohort) -> None:
    """Keep a cohort with the run in this folder, unless it has no outcome to test or would count a patient twice.

    It takes the place of one with the same name and samples, which is then among the removed.
    """
    cohort = replace(cohort, name=" ".join(cohort.name.split())[:_LONGEST_NAME] or "Unnamed cohort")
    with _CHANGING:
        if cohort.id not in cohort_ids(folder):
            earlier = _admit(run, folder, cohort)
            _erase(folder, cohort.id)  # if this very cohort was removed before
            save_cohort(folder, cohort)
            for cohort_id in earlier:
                _move(folder, cohort_id, COHORTS, REMOVED)


def _admit(run: Run, folder: Path, cohort: ValidationCohort) -> list[str]:
    """Refuse a cohort that cannot join the run's others. Returns the ids of any that it replaces."""
    tested, attached = _tested(cohort), attached_cohorts(run, folder)
    if cohort.name in (DISCOVERY, POOLED):
        raise InputError(f"The figures use the name '{cohort.name}' already. Give the cohort another.")
    others = [other for other in attached if (other.name, other.origin) != (cohort.name, cohort.origin)]
    if len(others) >= MOST_COHORTS:
        raise InputError(f"A run can hold {MOST_COHORTS} cohorts. Remove one first.")
    for other in others:
        if other.name == cohort.name:
            raise InputError(f"The run has a cohort named '{cohort.name}'. Give this one another name.")
        twice = same_samples(cohort.expression, other.expression, cohort.measured & other.measured)
        if len(twice := twice[twice.index.isin(tested) & twice.isin(_tested(other))]):
            raise InputError(
                f"{len(twice):,} of these samples ({examples(twice.index, 2)}) are tested in '{other.name}' too, and "
                "would count twice. Remove that cohort, or test only other samples."
            )
    return [other.id for other in attached if other not in others]


def _tested(cohort: ValidationCohort) -> pd.Index:
    """All samples of the patients in its model."""
    patients = patient_ids(cohort.phenotype, cohort.study_design)
    return patients.index[patients.isin(patients.iloc[cohort.design.rows])]


def detach(folder: Path, cohort_id: str) -> None:
    """This only renames, and `restore` undoes it."""
    with _CHANGING:
        if cohort_id in cohort_ids(folder):
            _move(folder, cohort_id, COHORTS, REMOVED)


def restore(run: Run, folder: Path, cohort_id: str) -> None:
    with _CHANGING:
        if cohort_id in cohort_ids(folder, REMOVED):
            earlier = _admit(run, folder, load_cohort_of(run, folder, cohort_id, REMOVED))
            _move(folder, cohort_id, REMOVED, COHORTS)
            for other in earlier:
                _move(folder, other, COHORTS, REMOVED)


def erase(folder: Path, cohort_id: str) -> None:
    """Remove a removed cohort for good."""
    with _CHANGING:
        _erase(folder, cohort_id)


def _erase(folder: Path, cohort_id: str) -> None:
    if cohort_id in cohort_ids(folder, REMOVED):
        shutil.rmtree(folder / REMOVED / cohort_id)
        _prune(folder / REMOVED)


def _move(folder: Path, cohort_id: str, source: str, target: str) -> None:
    (folder / target).mkdir(exist_ok=True)
    (folder / source / cohort_id).rename(folder / target / cohort_id)
    _prune(folder / source)


def _prune(place: Path) -> None:
    with suppress(OSError):  # It holds others.
        place.rmdir()


def cohort_ids(folder: Path, among: str = COHORTS) -> list[str]:
    return sorted(path.name for path in folder.glob(f"{among}/*") if ID.fullmatch(path.name))


def attached_cohorts(run: Run, folder: Path) -> list[ValidationCohort]:
    """In the order in which they were attached."""
    return sorted((load_cohort_of(run, folder, name) for name in cohort_ids(folder)), key=lambda found: found.created)


def save_cohort(folder: Path, cohort: ValidationCohort) -> None:
    described = {name: getattr(cohort, name) for name in ("name", "like", "absent", "own", "findings", "created")}
    contents = described | {
        "settings": asdict(cohort.settings),
        "study_design": resolve(cohort.phenotype, cohort.settings, cohort.study_design),
        "reading": dict(cohort.reading),
        "sources": {role: dict(source) for role, source in cohort.sources.items()},
        "samples": cohort.phenotype.index.tolist(),
        "phenotype": frame_as_columns(cohort.phenotype),
    }
    with new_folder(folder / COHORTS / cohort.id) as staging:
        for name in _ARRAYS:
            np.save(staging / f"{name}.npy", np.ascontiguousarray(getattr(cohort, name)), allow_pickle=False)
        (staging / _CONTENTS).write_bytes(orjson.dumps(contents))
        (staging / _CHECKSUMS).write_bytes(orjson.dumps(checksums(list(staging.iterdir()))))


def load_cohort_of(run: Run, folder: Path, cohort_id: str, among: str = COHORTS) -> ValidationCohort:
    """The last few stay open, with their tests. Their arrays are memory-mapped."""
    place = folder / among / cohort_id
    try:
        stamp = tuple((path.name, path.stat().st_mtime_ns) for path in sorted(place.iterdir()))
        return _open(run, place, stamp)
    except (OSError, EOFError, ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        raise InputError(f"The run's cohort {cohort_id} is damaged. Remove it, and attach it again.") from error


@per_run
def _open(run: Run, place: Path, stamp: object) -> ValidationCohort:
    expected = read_small_json(place / _CHECKSUMS)
    verify(place, {name: expected[name] for name in (_CONTENTS, *(f"{array}.npy" for array in _ARRAYS))})
    contents = orjson.loads((place / _CONTENTS).read_bytes())
    expression, scores, imputed = (read_array(place / f"{name}.npy") for name in _ARRAYS)
    samples = pd.Index(contents["samples"], name="sample")
    phenotype, settings = columns_as_frame(contents["phenotype"], samples), Settings.from_mapping(contents["settings"])
    stored = contents.get("study_design")
    return ValidationCohort(
        str(contents["name"]),
        settings,
        tuple(contents["like"]),
        pd.DataFrame(expression, run.cohort.expression.index.rename("gene"), samples),
        imputed,
        tuple(contents["absent"]),
        pd.DataFrame(scores, run.pathways.index.rename("pathway"), samples),
        phenotype,
        tuple(contents["own"]),
        tuple(map(Finding.from_json, contents["findings"])),
        dict(contents["reading"]),
        dict(contents["sources"]),
        float(contents["created"]),
        StudyDesign.from_json(stored) if stored else earlier_design(phenotype, settings),
        stored_as=place.name,
    )
