"""From a cohort to a run."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import Progress
from pathtracer_core.errors import InputError
from pathtracer_core.findings import Finding, remark
from pathtracer_core.inputs.clinical.batches import reference_batches
from pathtracer_core.inputs.clinical.description import design_findings
from pathtracer_core.inputs.clinical.patients import matched_pairs, patient_ids, repeats_within_groups
from pathtracer_core.inputs.clinical.record import StudyDesign
from pathtracer_core.inputs.clinical.resolving import settled
from pathtracer_core.inputs.cohort import Cohort
from pathtracer_core.inputs.columns import condition, reference_groups
from pathtracer_core.inputs.copies import originals
from pathtracer_core.inputs.loading import select_samples
from pathtracer_core.inputs.preprocessing import quality
from pathtracer_core.inputs.preprocessing.correction import corrected
from pathtracer_core.methods import get_method
from pathtracer_core.methods.base import Fit, Method, Model, Scaling, Study
from pathtracer_core.methods.runner import score_pathways
from pathtracer_core.modelling.outcomes import build_design
from pathtracer_core.modelling.selection import SAME_PATIENT
from pathtracer_core.runs.associations import associate_run
from pathtracer_core.runs.contrast import against_references, batch_findings
from pathtracer_core.runs.coverage import well_measured
from pathtracer_core.runs.origin import marked
from pathtracer_core.runs.planning import panel_cautions
from pathtracer_core.runs.run import Run, member_rows, member_weights
from pathtracer_core.runs.themes import themed
from pathtracer_core.settings import COMMON_OPTIONS, OPTIONS, Settings
from pathtracer_core.stats.strata import batch_codes

#: With fewer pairs no two-sided paired test can reach 0.05.
_FEWEST_PAIRS = 6


def analyse(
    cohort: Cohort,
    settings: Settings,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Run:
    """Score every sample on every pathway, and test the scores against references and outcome."""
    return _analyse(cohort, settings, None, workers=workers, scheduler=scheduler, progress=progress)


def change_reference(run: Run, reference: str, *, workers: int | None = None, progress: Progress | None = None) -> Run:
    """The run under another reference group. Curves that do not depend on labels are kept, not refitted."""
    return reanalyse(run, replace(run.settings, reference=reference), workers=workers, progress=progress)


def keeps_samples(run: Run, settings: Settings) -> bool:
    return (settings.subset, settings.exclude) == (run.settings.subset, run.settings.exclude)


def keeps_fits(run: Run, settings: Settings) -> bool:
    """Whether the run's curves also serve these settings, which differ in the samples or the study design alone."""
    return keeps_samples(run, settings) and run.method.can_rescore(settings) and not run.cohort.correction


def reanalyse(run: Run, settings: Settings, **execution: Any) -> Run:
    """The run's own samples and method under another study design."""
    models = run.models if keeps_fits(run, settings) else None
    return _analyse(select_samples(run.cohort, settings), settings, models, **execution)


def make_study(phenotype: pd.DataFrame, settings: Settings, known: StudyDesign | None = None) -> Study:
    """Check the settings against the samples, before any work is done."""
    method = get_method(settings.method)
    settings = replace(
        settings,
        components=settings.components or method.components,
        min_genes=settings.min_genes or method.min_genes,
    )
    study_design = _own_design(phenotype, settings, known)
    design = build_design(phenotype, settings, study_design)
    if method.supervised and design is None:
        raise InputError(f"{method.title} needs an outcome: survival, or another column.", setting="survival")
    study = Study(settings, len(phenotype), design=design, patients=patient_ids(phenotype, study_design).factorize()[0])
    if settings.reference is None:
        if method.needs_reference:
            raise InputError(f"{method.title} needs a reference group, such as tissue=normal.", setting="reference")
        return study
    references, others = reference_groups(phenotype, settings.reference)
    settings = replace(settings, reference="=".join(condition(phenotype, settings.reference)))
    pairs, batches = matched_pairs(phenotype, study_design), reference_batches(phenotype, study_design)
    pairs = pairs[np.equal(*batch_codes(batches, pairs.ravel()).reshape(-1, 2).T)]
    enough = pairs if len(pairs) >= _FEWEST_PAIRS else None
    return replace(study, settings=settings, references=references, others=others, pairs=enough, batches=batches)


def _own_design(phenotype: pd.DataFrame, settings: Settings, known: StudyDesign | None) -> StudyDesign:
    """A run that is made from another does not inherit its reference group."""
    return replace(settled(phenotype, settings, known), reference=settings.reference)


def _analyse(cohort: Cohort, settings: Settings, models: Mapping[str, Model] | None, **execution: Any) -> Run:
    study_design = _own_design(cohort.phenotype, settings, cohort.study_design)
    cohort = replace(cohort, study_design=study_design)
    method, study = get_method(settings.method), make_study(cohort.phenotype, settings, study_design)
    cohort = corrected(cohort, study.settings)
    values = cohort.expression.to_numpy()
    distinct, places = _distinct_samples(values, study)
    values, fitted = (values, study) if distinct.all() else _only(distinct, cohort, settings)
    shared, scaling = method.prepare(fitted), method.scale(values, fitted)
    members, too_small = well_measured(member_rows(cohort, scaling, cohort.gene_sets), cohort.gene_sets, study.settings)
    weights = member_weights(cohort, members)
    results, steps = score_pathways(
        settings.method,
        values,
        scaling,
        members,
        shared,
        weights=weights,
        file_order=cohort.file_order,
        models=models,
        **execution,
    )
    scored, unscored = _split(results)
    fits = method.revise(scored, lambda name: scaling.apply(values, members[name]), shared)
    table = _describe(cohort, members, fits).assign(**method.finish(list(fits.values()), shared))
    findings = (
        *design_findings(cohort.phenotype, study_design, settings),
        *quality.batch_findings(cohort.phenotype, study_design),
        *(study.design.findings if study.design else ()),
        *_unused_settings(method, settings),
        *map(remark, panel_cautions(method, len(values))),
        *_unscaled(cohort, scaling),
        *too_small,
        *unscored,
    )
    run = Run(
        cohort,
        study.settings,
        table,
        _layers(method, fits, table.index, cohort.expression.columns, places),
        {name: fit.model for name, fit in fits.items()},
        scaling,
        cohort.findings + findings,
        steps,
    )
    return marked(themed(_tested(run, study, members, execution)))


def _distinct_samples(values: np.ndarray, study: Study) -> tuple[np.ndarray, np.ndarray]:
    """A mask of the samples to fit, and the place among them of each sample. A copy would pass for a second witness."""
    modelled = np.zeros(study.n_samples, bool)
    modelled[study.design.rows if study.design else []] = True
    alike = pd.DataFrame({"values": originals(values), "reference": study.references, "other": study.others})
    preferred = pd.Series(modelled).groupby(alike.groupby(list(alike), dropna=False).ngroup()).transform("idxmax")
    stand_ins = np.where(modelled, np.arange(study.n_samples), preferred)
    distinct = stand_ins == np.arange(study.n_samples)
    return distinct, (np.cumsum(distinct) - 1)[stand_ins]


def _only(keep: np.ndarray, cohort: Cohort, settings: Settings) -> tuple[np.ndarray, Study]:
    study = make_study(cohort.phenotype[keep], settings, cohort.study_design)
    return np.ascontiguousarray(cohort.expression.to_numpy()[:, keep]), study


def _unused_settings(method: Method, settings: Settings) -> list[Finding]:
    """Reported and not refused, so that a script can give every method the same options."""
    used = {"method", *COMMON_OPTIONS, *method.options}
    foreign = {name for name, option in OPTIONS.items() if option.group == "method"} - used
    given = tuple(name for name in sorted(foreign) if getattr(settings, name) != getattr(Settings, name))
    reason = f"{method.title} does not use these settings, so they had no effect"
    return [remark(reason, given)] if given else []


def _unscaled(cohort: Cohort, scaling: Scaling) -> list[Finding]:
    flat = tuple(cohort.expression.index[~(scaling.spread > 0)])
    return [Finding("gene", "with no variation above the expression floor", flat)] if flat else []


def _split(results: Mapping[str, Fit | str]) -> tuple[dict[str, Fit], list[Finding]]:
    """The fits, and a finding for each reason that a pathway has none."""
    fits, by_reason = {}, defaultdict(list)
    for name, result in results.items():
        if isinstance(result, Fit):
            fits[name] = result
        else:
            by_reason[result].append(name)
    findings = [Finding("pathway", reason, tuple(names)) for reason, names in by_reason.items()]
    if not fits:
        raise InputError(f"No pathway could be scored. {'; '.join(map(str, findings))}.")
    return fits, findings


def _describe(cohort: Cohort, members: Mapping[str, np.ndarray], fits: Mapping[str, Fit]) -> pd.DataFrame:
    rows = [
        {
            "description": cohort.gene_sets[name].description,
            "n_genes": len(members[name]),
            "set_size": cohort.gene_sets[name].size or np.nan,
            **fit.columns,
        }
        for name, fit in fits.items()
    ]
    return pd.DataFrame(rows, index=pd.Index(fits, name="pathway"))


def _layers(
    method: Method, fits: Mapping[str, Fit], pathways: pd.Index, samples: pd.Index, places: np.ndarray
) -> dict[str, pd.DataFrame]:
    absent = np.full(places.max() + 1, np.nan, np.float32)
    columns = places if len(absent) < len(places) else slice(None)
    return {
        layer: pd.DataFrame(
            np.array([fit.layers.get(layer, absent)[columns] for fit in fits.values()]), pathways, samples
        )
        for layer in method.layers
        if any(layer in fit.layers for fit in fits.values())
    }


def _with_patients_once(
    run: Run, repeats: np.ndarray, members: Mapping[str, np.ndarray], execution: Mapping[str, Any]
) -> Run:
    """A method's own test shuffles samples as if they were independent, so it is made again without the repeats."""
    method, table = run.method, run.pathways
    if method.needs_reference:
        no_outcome: dict[str, Any] = dict.fromkeys(("survival", "outcome", "covariates", "interaction"))
        values, study = _only(~repeats, run.cohort, replace(run.settings, **no_outcome))
        shared = method.prepare(study)
        models = run.models if method.can_rescore(run.settings) else None
        scored = {name: members[name] for name in table.index}
        results, _ = score_pathways(
            run.settings.method, values, run.scaling, scored, shared, models=models, **execution
        )
        fits = {name: fit for name, fit in results.items() if isinstance(fit, Fit)}
        p = method.finish(list(fits.values()), shared)["p_reference"] if fits else np.empty(0)
        table = table.assign(p_reference=pd.Series(p, list(fits), float))
    reason = f"not in the test against the references, {SAME_PATIENT}"
    finding = Finding("sample", reason, tuple(run.phenotype.index[repeats]), left_out=False)
    return replace(run, pathways=table, findings=(*run.findings, finding))


def _tested(run: Run, study: Study, members: Mapping[str, np.ndarray], execution: Mapping[str, Any]) -> Run:
    """The run with its reference and outcome columns."""
    tests = []
    if study.references is not None:
        repeats = repeats_within_groups(run.phenotype, run.study_design)
        run = _with_patients_once(run, repeats, members, execution) if repeats.any() else run
        tests.append(against_references(run, study))
        run = replace(run, findings=(*run.findings, *batch_findings(run, study)))
    if study.design is not None:
        tests.append(associate_run(run, run.settings, design=study.design, **execution))
    own = run.pathways.drop(columns=[name for test in tests for name in test.columns], errors="ignore")
    return replace(run, pathways=pd.concat([own, *tests], axis=1))
