"""From a phenotype table to the model `score ~ group + covariates [+ batch] [+ patient]` and its contrasts."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from pathtracer_core.errors import InputError, examples
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs import columns
from pathtracer_core.inputs.clinical.batches import allowance_remark, batches_of, cannot_tell
from pathtracer_core.inputs.clinical.coding import known_values
from pathtracer_core.inputs.clinical.numbers import without_codes
from pathtracer_core.inputs.clinical.patients import one_per_patient, patient_ids
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import settled
from pathtracer_core.modelling.batches import batch_term
from pathtracer_core.modelling.covariates import describe_codes, factor, make_term
from pathtracer_core.modelling.selection import SAME_PATIENT, Selection
from pathtracer_core.settings import Settings
from pathtracer_core.stats.linear.moderated import GroupModel, fit_groups
from pathtracer_core.stats.models.terms import Term, refuse_collinear, side_by_side

REST = "rest"


@dataclass(frozen=True)
class GroupSpec:
    """A comparison of groups, as a hashable key. `settings` give the covariates, the samples and their patients."""

    settings: Settings
    group: str
    #: The group that the others are compared with. By default each is compared with the rest.
    against: str | None = None
    paired: bool = False


@dataclass(frozen=True)
class GroupDesign:
    model: GroupModel
    #: Each of the cohort's samples' group, under the column's name; NaN for those outside the model.
    labels: pd.Series
    #: The groups, in the order that the model numbers them.
    levels: tuple[str, ...]
    against: str | None
    covariates: tuple[Term, ...]
    findings: tuple[Finding, ...]
    #: Each of the cohort's samples' batch, where the model allows for batches. Their term is then the last covariate.
    batches: pd.Series | None = None
    #: The groups whose contrast cannot be told from the batches.
    confounded: tuple[str, ...] = ()

    @property
    def confounding(self) -> str:
        """The same in words; empty if there are none."""
        if self.batches is None or not self.confounded:
            return ""
        some = f"{examples(self.confounded)} in " * (len(self.confounded) < len(self.compared))
        return cannot_tell(self.batches, f"{some}'{self.labels.name}'")

    @property
    def paired(self) -> bool:
        return bool(self.model.blocks.any())

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.model.groups)

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{level} ({size:,})" for level, size in zip(self.levels, self.sizes, strict=True))
        return counts + f", paired within {self.model.blocks[-1] + 1:,} patients" * self.paired

    @property
    def compared(self) -> list[str]:
        """The group of each contrast."""
        return [level for level in self.levels if level != self.against]

    @property
    def contrasts(self) -> np.ndarray:
        """Contrasts by groups. Within the rest, groups weigh by their size, so that every sample counts alike."""
        own = np.eye(len(self.levels))[[self.levels.index(level) for level in self.compared]]
        if self.against is not None:
            return own - (np.array(self.levels, object) == self.against)
        rest = (1 - own) * self.sizes
        return own - rest / rest.sum(axis=1, keepdims=True)


def build_group_design(phenotype: pd.DataFrame, spec: GroupSpec, known: StudyDesign | None = None) -> GroupDesign:
    """The spec's settings overrule the `known` study design, which by default is the one that the table suggests."""
    settings, study_design = spec.settings, settled(phenotype, replace(spec.settings, survival=None), known)
    phenotype = without_codes(phenotype, study_design)
    values = _grouping(phenotype, spec.group)
    labels, patients = columns.labels(values), patient_ids(phenotype, study_design)
    against = None if spec.against is None else columns.level(values, spec.against, setting="against")
    keep = columns.matching(phenotype, settings.subset, setting="subset") & ~phenotype.index.isin(settings.exclude)
    selection = Selection(phenotype.index, keep)
    table = _covariate_table(phenotype, settings, values)
    for column in (values, *table):
        selection.drop(column.isna().to_numpy(), f"with no value in '{column.name}'")
    present, modelled = labels[selection.kept].nunique(), [str(column.name) for column in (values, *table)]
    selection.drop_normals(phenotype, study_design, modelled, lambda tumours: labels[tumours].nunique() == present)
    chosen = one_per_patient(phenotype, study_design, selection.kept, within=labels.to_numpy())
    selection.drop(~chosen, SAME_PATIENT)
    selection.drop(_single(patients, labels, selection.kept), f"as their group of '{values.name}' has one patient")
    if spec.paired:
        _keep_pairs(patients, labels, selection)
    else:
        shared = ~_single(labels, patients, selection.kept)
        selection.note(shared, "from patients who are in several groups, but not paired")

    rows = np.flatnonzero(selection.kept)
    blocks = pd.factorize(patients.iloc[rows], sort=True)[0] * spec.paired
    rows, blocks = rows[np.argsort(blocks, kind="stable")], np.sort(blocks)
    levels = _levels(values.iloc[rows], against, selection)
    terms = _terms([column.iloc[rows] for column in table], study_design.groups, blocks, selection)
    groups = pd.Index(levels).get_indexer(labels.iloc[rows])
    model = GroupModel(rows, groups, side_by_side(terms, len(rows)), blocks)
    _refuse_unfit(model, terms, str(values.name))
    design = GroupDesign(model, labels.where(selection.kept), levels, against, terms, tuple(selection.findings))
    return _with_batches(design, batches_of(phenotype, study_design, [values.name], modelled))


def _with_batches(design: GroupDesign, batches: pd.Series | None) -> GroupDesign:
    model = design.model
    if batches is None or (own := batches.iloc[model.rows]).nunique() < 2:
        return design
    term = batch_term(own, model.terms, model.blocks)
    model = replace(model, covariates=np.hstack([model.covariates, term.values]))
    # A batch that the term leaves out follows from the groups. A contrast holds only if no batch's effect can move it.
    moved = fit_groups(factor(own).values.T, replace(model, rows=np.arange(len(own)))).effects(design.contrasts)
    lost = (np.abs(moved).max(axis=0) > 1e-6) | (model.residual_df < 1)
    confounded = tuple(np.array(design.compared, object)[lost])
    if lost.all():
        return replace(design, batches=batches, confounded=confounded)
    return replace(
        design,
        model=model,
        covariates=(*design.covariates, *[term] * bool(term.values.size)),
        findings=(*design.findings, remark(allowance_remark(batches, model.rows, "The model"))),
        batches=batches,
        confounded=confounded,
    )


def _grouping(phenotype: pd.DataFrame, name: str) -> pd.Series:
    values = known_values(columns.column(phenotype, name, setting="group"))
    if values.nunique() > columns.MOST_LEVELS:
        raise InputError(
            f"The column '{values.name}' has {values.nunique():,} different values, and at most {columns.MOST_LEVELS} "
            "groups can be compared. Choose another column, or test a number as an outcome.",
            source="phenotype",
            setting="group",
        )
    return values


def _covariate_table(phenotype: pd.DataFrame, settings: Settings, grouping: pd.Series) -> list[pd.Series]:
    named = (columns.column(phenotype, name, setting="covariates") for name in settings.covariates)
    table = {values.name: known_values(values) for values in named}
    if grouping.name in table:
        raise InputError(f"The column '{grouping.name}' gives the groups, so it is no covariate.", setting="covariates")
    return list(table.values())


def _single(values: pd.Series, by: pd.Series, among: np.ndarray) -> np.ndarray:
    """A mask of the samples whose group in `by` has only one of the `values`, among those in the mask."""
    return values.where(among).groupby(by, observed=True).transform("nunique").to_numpy() == 1


def _keep_pairs(patients: pd.Series, labels: pd.Series, selection: Selection) -> None:
    single = _single(labels, patients, selection.kept)
    if selection.kept.any() and single[selection.kept].all():
        raise InputError(
            f"No patient has samples in two groups of '{labels.name}', so there is nothing to pair. Compare the groups "
            "unpaired, or name the column that says whose each sample is.",
            source="phenotype",
            setting="patient",
        )
    selection.drop(single, "as their patient is in no other group")


def _levels(values: pd.Series, against: str | None, selection: Selection) -> tuple[str, ...]:
    levels = tuple(columns.levels(values))
    causes = f" ({'; '.join(map(str, selection.findings))})" if selection.findings else ""
    if len(levels) < 2:
        left = f"only {examples(levels)}" if levels else "no group"
        raise InputError(
            f"Two groups of at least two patients are needed, and '{values.name}' has {left}{causes}. "
            "Choose another column, or keep more samples.",
            source="phenotype",
            setting="group",
        )
    if against is not None and against not in levels:
        raise InputError(
            f"No sample of '{against}' is left to compare with{causes}. Choose another group, or keep more samples.",
            source="phenotype",
            setting="against",
        )
    return levels


def _terms(
    table: list[pd.Series], grouped: tuple[str, ...], blocks: np.ndarray, selection: Selection
) -> tuple[Term, ...]:
    terms = []
    for values in table:
        if blocks.any() and values.groupby(blocks).nunique().max() == 1:
            selection.remark(
                f"'{values.name}' is the same in all of a patient's samples, so pairing already adjusts for it"
            )
        else:
            terms.append(make_term(values, grouped=values.name in grouped))
    selection.findings += describe_codes(pd.DataFrame({values.name: values for values in table}), terms)
    return tuple(terms)


def _refuse_unfit(model: GroupModel, terms: tuple[Term, ...], name: str) -> None:
    if model.residual_df < 1:
        raise InputError(
            f"The model of '{name}' has {len(model.rows):,} samples and needs at least "
            f"{len(model.rows) + 1 - model.residual_df}. Keep more samples, or use fewer covariates.",
            source="phenotype",
            setting="covariates",
        )
    first, within = model.covariates.shape[1], model.centred(model.terms.T).T
    if np.linalg.matrix_rank(within[:, first:]) < model.groups.max():
        raise InputError(
            f"Some groups of '{name}' share no patient with the others, so they cannot be compared within patients. "
            "Compare them unpaired, or use only the groups that are paired.",
            source="phenotype",
            setting="paired",
        )
    owners = [term.name for term in terms for _ in term.coefficient_names] + [name] * int(model.groups.max())
    refuse_collinear([Term(owner, column[:, None]) for owner, column in zip(owners, within.T, strict=True)])
