"""A run in words, for the methods section of a paper."""

from pathtracer_core import __version__
from pathtracer_core.data import GENE_SET_RELEASES
from pathtracer_core.inputs.clinical.batches import ALLOWS_FOR
from pathtracer_core.inputs.clinical.description import endpoint_words, normal_source, patient_source
from pathtracer_core.inputs.clinical.endpoints import survival_columns
from pathtracer_core.inputs.columns import column
from pathtracer_core.inputs.preprocessing.scale import LOGGED_COUNTS, takes_counts
from pathtracer_core.inputs.preprocessing.transcripts import SUMMED_REASON
from pathtracer_core.methods.pathtracer.shapes import LOOP_FDR
from pathtracer_core.modelling.outcomes import WITHIN_PATIENTS
from pathtracer_core.modelling.selection import NORMAL_TISSUE, SAME_PATIENT
from pathtracer_core.runs.ranking import LEVEL
from pathtracer_core.runs.run import Run
from pathtracer_core.settings import ADJUSTMENTS, COMMON_OPTIONS, OPTIONS, Settings
from pathtracer_core.stats.linear.competitive import CORRELATION
from pathtracer_core.stats.models.association import SET_ASIDE

_TRANSFORMS = {
    "none": "Values were used as given.",
    "log2": "Values were log2-transformed.",
    "size-factors": "Values were divided by the size factors{scaled} and log2-transformed, after adding 1.",
    "log-cpm": "Counts were converted to log2 counts per million.",
    "downsample": "Each sample's counts were downsampled to a depth of {depth} reads and log2-transformed.",
}
_MODELS = {
    "survival": "Cox regression (Efron ties)",
    "continuous": "linear regression",
    "binary": "logistic regression",
}


def methods_paragraph(run: Run) -> str:
    sentences = [_data(run), _values(run)]
    if len(run.cohort.imputed):
        sentences.append(f"{len(run.cohort.imputed):,} missing values were imputed by stochastic regression.")
    sentences += [_correction(run), _pathways(run), run.method.describe(run.settings)]
    sentences += [*(step.sentence for step in run.steps), _loops(run)]
    sentences += [_references(run), _outcome(run), _study_design(run)]
    sentences.append(f"The analysis used PathTracer {__version__} with seed {run.settings.seed}.")
    sentences.append(f"[1] {run.method.citation}")
    return " ".join(filter(None, sentences))


def stated_settings(run: Run) -> dict[str, str]:
    """The method's own settings, and any other that is not at its default, by label."""
    own = (*COMMON_OPTIONS, *run.method.options)
    values = {name: getattr(run.settings, name) for name in OPTIONS if name != "method"}
    stated = {name: value for name, value in values.items() if name in own or value != getattr(Settings, name)}
    return {"Method": run.method.title, **{OPTIONS[name].label: _text(value) for name, value in stated.items()}}


def _text(value: object) -> str:
    if isinstance(value, tuple):
        return ", ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else f"{value:g}" if isinstance(value, float) else str(value)


def _values(run: Run) -> str:
    reading, summed = run.cohort.reading, any(finding.reason == SUMMED_REASON for finding in run.findings)
    sentences = [
        "platform" in reading and "Probes were mapped to genes by the {platform} annotation.",
        "valid_range" in reading and "Zero intensities, codes and values far from all others were treated as missing.",
        reading.get("scale") == LOGGED_COUNTS and takes_counts(reading) and "Logged counts were unlogged.",
        summed and "Rows of the same gene, such as its transcripts, were summed.",
        "least_per_million" in reading
        and "Genes were kept if they reached {least_per_million} per million in at least two samples.",
        "sized_by" in reading and "Each sample's size factor came from {sized_by}.",
        _TRANSFORMS.get(reading.get("transform", "")),
    ]
    words = {**reading, "scaled": ", scaled to a million" * ("unit" in reading)}
    return " ".join(sentence.format_map(words) for sentence in sentences if sentence)


def _data(run: Run) -> str:
    subset = f" ({'; '.join(run.settings.subset)})" if run.settings.subset else ""
    return f"We analysed {len(run.cohort.expression):,} genes in {len(run.samples):,} samples{subset}."


def _correction(run: Run) -> str:
    if (done := run.cohort.correction) is None:
        return ""
    model = "batch and reference group" if done.reference else "batch and any normal tissue"
    return (
        f"Each gene's differences between the {done.shifts.shape[1]:,} batches ({done.column}) were removed, as "
        f"estimated by a linear model of {model} with empirical Bayes shrinkage of both effects."
    )


def _study_design(run: Run) -> str:
    """The parts of the design that the run's stored tests made use of, as their findings show."""
    design, reasons = run.study_design, " ".join(finding.reason for finding in run.findings)
    sentences = [
        SAME_PATIENT in reasons
        and design.patient
        and f"Samples of one patient were known by {patient_source(design)}, and each patient counted once.",
        NORMAL_TISSUE in reasons
        and normal_source(design)
        and f"Normal tissue, known by {normal_source(design)}, was left out of the outcome model.",
        ALLOWS_FOR in reasons
        and design.batches
        and f"Tests were stratified by, or adjusted for, {' and '.join(design.batches)}.",
        WITHIN_PATIENTS in reasons and "P-values for the outcome compare samples within each patient.",
        design.copies and "Samples with identical values were counted once.",
    ]
    return " ".join(sentence for sentence in sentences if sentence)


def _loops(run: Run) -> str:
    if not run.loops_tested:
        return ""
    return (
        "A pathway was called a loop if its samples were more hollow inside a bend of their curves than samples drawn "
        f"uniformly in an ellipsoid of like covariance, at a Benjamini-Hochberg FDR under {LOOP_FDR:g}."
    )


def _pathways(run: Run) -> str:
    file = run.cohort.sources.get("gene_sets")
    source = f" from {GENE_SET_RELEASES.get(file['sha256'], file['name'])}" if file else ""
    share = f", making up at least {run.settings.min_coverage:g}% of the set," if run.settings.min_coverage else ""
    return (
        f"Of {len(run.cohort.gene_sets):,} gene sets{source}, {len(run.pathways):,} with at least "
        f"{run.settings.min_genes} measured genes{share} were scored by {run.method.title} [1]."
    )


def _references(run: Run) -> str:
    if run.references is None:
        return ""
    # A run of an earlier release has the plain test only.
    both_ways = (
        "To count pathways whose genes go both ways, camera was also applied one-sided to the absolute gene "
        "statistics, and the smaller p was given Šidák's correction. "
    ) * ("p_either_way" in run.pathways)
    return (
        f"The references were the {run.references.sum():,} samples with {run.settings.reference}. Separation from "
        "them was measured by the area under the ROC curve. Each pathway's genes were also tested against all other "
        f"genes by camera (Wu and Smyth 2012; inter-gene correlation {CORRELATION}). {both_ways}A pathway was said "
        f"to stand out if the tests of its score and of its genes both had a Benjamini-Hochberg FDR below {LEVEL}."
    )


def _outcome(run: Run) -> str:
    """From the run's own table, since an earlier release may have read the outcome otherwise."""
    settings, table = run.settings, run.pathways
    if not (settings.survival or settings.outcome):
        return ""
    kind = "survival" if settings.survival else "binary" if table["events"].notna().any() else "continuous"
    parts = [
        f"In {table['n'].max():,} samples, scores were tested against {_tested(run, kind)} by {_MODELS[kind]}",
        f"adjusting for {', '.join(settings.covariates)}" if settings.covariates else "",
        f"with an interaction by {settings.interaction}" if settings.interaction else "",
        f"with p-values from {settings.permutations:,} permutations" if settings.permutations else "",
        f"and corrected for multiple testing ({ADJUSTMENTS[settings.adjustment]}).",
    ]
    count = sum(SET_ASIDE in str(note) for note in table.get("note", ()))
    aside = f" For {count:,} of the pathways, one sample whose extreme score drove the association was set aside."
    return ", ".join(filter(None, parts)) + aside * (count > 0)


def _tested(run: Run, kind: str) -> str:
    settings, design = run.settings, run.study_design
    if settings.survival:
        time, event = (values.name for values in survival_columns(run.phenotype, settings.survival))
        endpoint = design.endpoint(time, event)
        return f"survival ({endpoint_words(endpoint) if endpoint and not endpoint.question else f'{time}, {event}'})"
    name = str(column(run.phenotype, str(settings.outcome)).name)
    case = settings.event_value or dict(design.cases).get(name)
    return f"{name} (with {case} as the case)" if kind == "binary" and case else name
