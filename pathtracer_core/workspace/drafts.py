"""A run that has not been started: its files read, matched and checked just as the worker will."""

import re
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TypeVar

import pandas as pd
from threadpoolctl import threadpool_limits

from pathtracer_core.data import GENE_SET_TITLES
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding
from pathtracer_core.inputs.clinical.record import Endpoint, StudyDesign
from pathtracer_core.inputs.clinical.resolving import read_roles, resolve
from pathtracer_core.inputs.clinical.roles import propose_reference
from pathtracer_core.inputs.columns import matching
from pathtracer_core.inputs.formats.matrix import PARSING_SETTINGS
from pathtracer_core.inputs.gene_sets import SetCollection, parse_gene_sets
from pathtracer_core.inputs.matching import Match, match
from pathtracer_core.inputs.phenotype import RawPhenotype, parse_phenotype
from pathtracer_core.inputs.preprocessing.correction import correction_design
from pathtracer_core.inputs.preprocessing.quality import SamplePca, batch_findings
from pathtracer_core.inputs.preprocessing.selection import samples_first
from pathtracer_core.inputs.preview import Preview, corrected_pca, preview, preview_head, sample_quality
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Study
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.runs.analysis import make_study
from pathtracer_core.runs.coverage import well_measured
from pathtracer_core.settings import OPTIONS, Settings
from pathtracer_core.workspace.deferred import Deferred
from pathtracer_core.workspace.jobs import Score
from pathtracer_core.workspace.stored_inputs import open_inputs
from pathtracer_core.workspace.uploads import StoredFile, Uploads

Parsed = TypeVar("Parsed")

ROLES = ("expression", "phenotype", "gene_sets")
READING = tuple(name for name, option in OPTIONS.items() if option.group == "reading")
SELECTING = ("subset", "exclude")

_SETS, _TRAITS = Deferred("Reading the gene sets", 4), Deferred("Reading the phenotype table", 4)
_HEADS, _MATRICES = Deferred("Opening the matrix", 8), Deferred("Reading the whole matrix", 4)
_PROPOSALS, _SELECTIONS = Deferred("Looking for groups", 8), Deferred("Choosing the samples", 4)
_QUALITIES, _STUDIES = Deferred("Comparing the samples", 8), Deferred("Checking the settings", 8)
_CORRECTED, _DESIGNS = Deferred("Correcting for batch", 4), Deferred("Reading the study design", 8)


@dataclass(frozen=True, eq=False)
class Proposals:
    """Settings that the phenotype suggests."""

    #: Of every matched sample.
    phenotype: pd.DataFrame
    reference: str | None = None
    survival: str | None = None
    #: What the chosen samples' columns suggest.
    study_design: StudyDesign = field(default_factory=StudyDesign)


@dataclass(frozen=True)
class Draft:
    """Any method may raise InputError, or NotReady while a file is being read."""

    uploads: Uploads
    #: By role: a `StoredFile.key`, a built-in collection's name, or nothing.
    keys: Mapping[str, str]
    settings: Settings
    #: Files that have been looked up, by key. Drafts that live for one request may share it.
    found: dict[str, StoredFile] = field(default_factory=dict)

    @property
    def task(self) -> Score:
        return Score(self.keys["expression"], self.keys["gene_sets"], self.keys["phenotype"] or None, self.settings)

    def file(self, role: str) -> StoredFile | None:
        key = self.task.files.get(role)
        try:
            if key and key not in self.found:
                self.found[key] = self.uploads.get(key)
            return self.found.get(key or "")
        except InputError as error:
            source, setting = (role, None) if role in ROLES else ("expression", role)
            raise InputError(str(error), source=source, setting=setting) from None

    def default_name(self) -> str:
        def stem(role: str) -> str:
            file = self.file(role)
            return re.sub(r"(\.[a-z]\w{1,6}){1,2}$", "", file.name) if file else GENE_SET_TITLES[self.keys[role]]

        return f"{stem('expression')}, {stem('gene_sets')}, {get_method(self.settings.method).title}"

    def gene_sets(self) -> SetCollection:
        file, settings = self.file("gene_sets"), self._only("gene_set_sheet", "set_layout", "encoding")
        source = file.path if file else self.keys["gene_sets"]
        return _SETS.get((file or source, settings), lambda: parse_gene_sets(source, settings))

    def traits(self) -> RawPhenotype | None:
        file, settings = self.file("phenotype"), self._only("phenotype_sheet", "decimal", "encoding")
        return _TRAITS.get((file, settings), lambda: parse_phenotype(file.path, settings)) if file else None

    def head(self) -> Preview:
        """The matrix, judged by its first rows alone."""
        file = self._matrix_file()
        settings = self._only(*PARSING_SETTINGS, "orientation", "repeated_samples", "take_columns", "ignore_columns")
        return _HEADS.get((file, settings), lambda: preview_head(file.path, settings))

    def overview(self) -> Preview:
        """The whole matrix, with all its samples, matched with those of the other files that can be read."""
        _if_readable(self.head)  # first, so that the long parse does not hold it up
        self.file("probe_table")
        matrix_alone = Score(self._matrix_file().key, "", None, self._only(*READING))
        sets, traits = _if_readable(self.gene_sets), _if_readable(self.traits)

        def compute() -> Preview:
            inputs = open_inputs(self.uploads, matrix_alone)
            return preview(inputs.expression, sets, traits, inputs.settings)

        return _MATRICES.get(self._key(), compute)

    def matched(self) -> Match:
        """What the three files have in common."""
        self.traits(), self.gene_sets()
        overview = self.overview()
        if overview.match is None:
            raise overview.problem.copy() if overview.problem else InputError("The files do not match.")
        return overview.match

    def proposals(self) -> Proposals:
        """Empty until the files can be read and match."""
        try:
            phenotype = self.matched().available
            return _PROPOSALS.get(self._key("subset"), lambda: _propose(phenotype, self.settings.subset))
        except InputError:
            return Proposals(pd.DataFrame())

    def selection(self) -> Match:
        """The samples that were chosen, and the genes that vary among them."""
        everything, sets, traits = self.matched(), self.gene_sets(), self.traits()
        if not (self.settings.subset or self.settings.exclude):
            return everything
        settings = self._only(*READING, *SELECTING)
        return _SELECTIONS.get(self._key(*SELECTING), lambda: match(everything.info, sets, traits, settings))

    def quality(self) -> tuple[pd.DataFrame, SamplePca]:
        chosen = self.selection()

        def compute() -> tuple[pd.DataFrame, SamplePca]:
            with threadpool_limits(1):  # beside a running job, BLAS threads would spin waiting for each other
                return sample_quality(chosen)

        return _QUALITIES.get(self._key(*SELECTING), compute)

    def corrected_pca(self) -> SamplePca:
        chosen = self.selection()

        def compute() -> SamplePca:
            with threadpool_limits(1):
                return corrected_pca(chosen, self.settings)

        return _CORRECTED.get(self._key(*SELECTING, "correct_batch", "reference", "normal"), compute)

    def pathways(self) -> tuple[list[str], list[Finding]]:
        """Those with enough genes to be scored, and a finding for the others."""
        fewest = self.settings.min_genes or get_method(self.settings.method).min_genes
        sets = self.selection().gene_sets
        members = {name: found.genes for name, found in sets.items()}
        kept, too_small = well_measured(members, sets, replace(self.settings, min_genes=fewest))
        return list(kept), too_small

    def found_design(self) -> StudyDesign:
        """What the chosen samples' columns suggest, before the user's own choices."""
        phenotype = self.selection().phenotype
        return _DESIGNS.get(self._key(*SELECTING, "reference"), lambda: read_roles(phenotype, self.settings))

    def study_design(self) -> StudyDesign:
        return resolve(self.selection().phenotype, self.settings, self.found_design())

    def study(self) -> Study:
        """The settings checked against the chosen samples."""
        phenotype, found = self.selection().phenotype, self.found_design()

        def compute() -> Study:
            if self.settings.correct_batch:
                correction_design(phenotype, self.settings, resolve(phenotype, self.settings, found))
            study = make_study(phenotype, self.settings, found)
            get_method(self.settings.method).prepare(study)
            return study

        return _STUDIES.get(self._key(*OPTIONS), compute)

    def check(self) -> None:
        """Raises whatever would stop the run before its first pathway."""
        self.pathways(), self.study()

    def findings(self) -> tuple[Finding, ...]:
        """The findings so far, even if the run cannot start yet. The event coding is shown elsewhere."""
        found = list(self.overview().findings)
        with suppress(InputError):
            chosen = self.selection()
            found = [*chosen.findings, *self.pathways()[1]]
            design = self.study().design
            found += batch_findings(chosen.phenotype, self.study_design())
            found += design.findings[1:] if design else ()
        return samples_first(found)

    def _matrix_file(self) -> StoredFile:
        if (file := self.file("expression")) is None:
            raise InputError("Add an expression matrix.")
        return file

    def _only(self, *names: str) -> Settings:
        return _narrowed(self.settings, names)

    def _key(self, *names: str) -> Hashable:
        """A file's record holds its size and date, so a host's file that has changed is read again."""
        files = []
        for role in ROLES:
            with suppress(InputError):
                files.append((role, self.file(role) or self.keys[role]))
        return *files, self._only(*READING, *names)


@lru_cache(64)
def _narrowed(settings: Settings, names: tuple[str, ...]) -> Settings:
    return Settings(**{name: getattr(settings, name) for name in names})


def _if_readable(parse: Callable[[], Parsed]) -> Parsed | None:
    try:
        return parse()
    except InputError:
        return None


def _propose(phenotype: pd.DataFrame, subset: tuple[str, ...]) -> Proposals:
    """Proposes only settings that are valid for the chosen samples, so a proposal never blocks a run."""
    chosen = phenotype[matching(phenotype, subset, setting="subset")]
    found = read_roles(chosen, Settings())

    def is_usable(endpoint: Endpoint) -> bool:
        settings = Settings(survival=endpoint.name)
        return bool(_if_readable(lambda: build_design(chosen, settings, replace(found, question=None))))

    usable = next(filter(is_usable, found.endpoints), None)
    return Proposals(phenotype, propose_reference(chosen), usable.name if usable else None, found)
