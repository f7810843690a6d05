"""What the worker can be asked to do. A job is plain JSON: it names its inputs and holds no code."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any, Literal

from pathtracer_core.data import GENE_SET_FILES
from pathtracer_core.errors import InputError
from pathtracer_core.settings import OPTIONS, Settings

State = Literal["queued", "running", "done", "failed", "cancelled"]
ACTIVE: tuple[State, ...] = ("queued", "running")


@dataclass(frozen=True)
class Score:
    """A new run. Each input is a `StoredFile.key`; the gene sets may also be a built-in collection's name."""

    expression: str
    gene_sets: str
    phenotype: str | None
    settings: Settings

    @property
    def files(self) -> dict[str, str]:
        """The keys of the stored files that it needs, by role."""
        keys = {"expression": self.expression, "phenotype": self.phenotype, "probe_table": self.settings.probe_table}
        keys["gene_sets"] = None if self.gene_sets in GENE_SET_FILES else self.gene_sets
        return {role: key for role, key in keys.items() if key}


@dataclass(frozen=True)
class Derive:
    """A new run from a stored one's data, with other settings. Curves are reused if only the reference differs."""

    run: str
    settings: Settings
    #: The id of a validation cohort. The new run keeps only the genes that it measured, and takes all cohorts along.
    genes_of: str | None = None

    def check(self, stored: Settings) -> None:
        """A stored run holds its matrix as it was read, and its own samples only."""
        for name, option in OPTIONS.items():
            if option.group == "reading" and getattr(self.settings, name) != getattr(stored, name):
                raise InputError(f"{option.label} cannot be changed on a stored run. Start a new run.", setting=name)
        before, after = _by_column(stored.subset), _by_column(self.settings.subset)
        narrower = all(column in after and after[column] <= values for column, values in before.items())
        if not (narrower and set(stored.exclude) <= set(self.settings.exclude)):
            raise InputError(
                "A stored run cannot bring back samples that it left out. Start a new run.", setting="subset"
            )


def _by_column(subset: tuple[str, ...]) -> dict[str, set[str]]:
    columns = defaultdict(set)
    for condition in subset:
        column, _, value = condition.casefold().partition("=")
        columns[column.strip()].add(value.strip())
    return columns


@dataclass(frozen=True)
class Associate:
    """An outcome test on a stored run."""

    run: str
    settings: Settings
    layer: str = "scores"
    #: The time at which follow-up is censored.
    cap: float | None = None


@dataclass(frozen=True)
class Example:
    """One of the runs that a new workspace starts with."""

    run: str
    settings: Settings


Task = Score | Derive | Associate | Example
_KINDS: dict[str, type[Task]] = {kind.__name__.lower(): kind for kind in (Score, Derive, Associate, Example)}


def describe(task: Task) -> dict[str, Any]:
    return {"kind": type(task).__name__.lower(), **asdict(task)}


def fingerprint(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Job:
    """A task that is not done yet. Once its result is stored, the record goes."""

    id: str
    description: dict[str, Any]
    #: When it joined the queue. A retry gets a new time, which tells the worker that its copy is stale.
    queued: float
    state: State = "queued"
    #: Starts that ended with the worker's death, and the one under way.
    attempts: int = 0
    error: str | None = None

    @property
    def task(self) -> Task:
        values = dict(self.description)
        values["settings"] = Settings.from_mapping(values["settings"])
        return _KINDS[values.pop("kind")](**values)

    @property
    def makes_a_run(self) -> bool:
        return self.description["kind"] != "associate"

    def needs(self, run_id: str) -> bool:
        """Whether it reads that stored run."""
        return self.description.get("run") == run_id != self.id


@dataclass(frozen=True, kw_only=True)
class Status:
    """How far a job has come."""

    id: str
    state: State
    #: 1 for the job that starts next.
    place: int | None = None
    stage: str = ""
    fraction: float = 0.0
    seconds_left: float | None = None
    error: str | None = None

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


def status_line(status: Status) -> str:
    """Where a job stands, in a few words."""
    if status.state == "queued":
        return "Next in the queue" if status.place == 1 else f"Number {status.place} in the queue"
    if status.state != "running":
        return status.state.capitalize()
    done = f"{status.fraction:.0%}" if status.fraction else ""
    return " · ".join(filter(None, (status.stage, done, _time_left(status.seconds_left))))


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds < 90:
        return f"about {max(1, round(seconds))} s left"
    return f"about {seconds / 60:.0f} min left" if seconds < 5400 else f"about {seconds / 3600:.1f} h left"


def signature(entries: Iterable[Status]) -> str:
    """Changes when anything but progress does."""
    return fingerprint(*((entry.id, entry.state, getattr(entry, "name", None), entry.error) for entry in entries))
