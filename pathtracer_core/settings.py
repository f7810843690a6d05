"""Every setting, declared once. The command line, the form and run.json derive from this."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from numbers import Real
from typing import Any, Literal

from pathtracer_core.errors import InputError, suggestion

Group = Literal["reading", "samples", "method", "outcome"]

#: The value that leaves a role of the study design empty.
NONE = "none"

METHOD_NAMES = ("pathtracer", "pathifier", "aespca", "superpca", "ssgsea", "gsva", "zscore")
#: The settings in the group "method" that every method has.
COMMON_OPTIONS = ("min_genes", "min_coverage", "seed")
ADJUSTMENTS = {
    "bh": "Benjamini-Hochberg",
    "by": "Benjamini-Yekutieli",
    "bonferroni": "Bonferroni",
    "holm": "Holm",
    "hochberg": "Hochberg",
    "sidak": "Sidak, single-step",
    "sidak-step-down": "Sidak, step-down",
    "adaptive-bh": "Adaptive Benjamini-Hochberg",
    "two-stage-bh": "Two-stage Benjamini-Hochberg",
}


@dataclass(frozen=True)
class Option:
    """How one setting is shown and checked."""

    group: Group
    label: str
    help: str
    kind: type = str
    choices: tuple[str, ...] = ()
    bounds: tuple[float, float] = (-math.inf, math.inf)
    metavar: str | None = None
    #: The command-line spelling, where it is not the field's name.
    flag: str | None = None
    #: For text of several parts, what stands between them. Python may give the parts as a tuple.
    joint: str = ""

    def check(self, name: str, value: Any) -> Any:
        """The value in its stored type, or an InputError."""
        if self.kind is tuple:
            return (value,) if isinstance(value, str) else tuple(map(str, value))
        if self.joint and isinstance(value, tuple | list):
            value = self.joint.join(map(str, value))
        if isinstance(value, os.PathLike):
            value = os.fspath(value)
        if self.choices and value not in self.choices:
            hint = suggestion(str(value), self.choices)
            raise InputError(f"{self.label}: '{value}' is not a choice. {hint}", setting=name)
        if self.kind in (int, float):
            return self._number(name, value)
        if self.kind is str and isinstance(value, Real):
            return str(value)
        if not isinstance(value, self.kind):
            wanted = "true or false" if self.kind is bool else f"text of the form {self.metavar}"
            raise InputError(f"{self.label} must be {wanted}, not {value!r}.", setting=name)
        return value

    def _number(self, name: str, value: Any) -> float:
        low, high = self.bounds
        try:
            number = float(value)
        except (TypeError, ValueError):
            number = math.nan
        if not (math.isfinite(number) and low <= number <= high and self.kind(number) == number):
            wanted = "a whole number" if self.kind is int else "a number"
            span = f" from {low:,} to {high:,}" if math.isfinite(high) else ""
            raise InputError(f"{self.label} must be {wanted}{span}, not '{value}'.", setting=name)
        return self.kind(number)


def _setting(default: Any, group: Group, label: str, help: str, **details: Any) -> Any:
    return field(default=default, metadata={"option": Option(group, label, help, **details)})


# fmt: off
@dataclass(frozen=True, kw_only=True)
class Settings:
    """All that decides a run's numbers, besides its inputs. None means the method's own default."""

    method: str = _setting("pathtracer", "method", "Method", "How samples are scored.", choices=METHOD_NAMES)

    orientation: str = _setting(
        "auto", "reading", "Orientation", "Whether the matrix has its genes in rows or in columns.",
        choices=("auto", "genes-in-rows", "genes-in-columns"))
    transform: str = _setting(
        "auto", "reading", "Transform",
        "auto divides counts and other unlogged values by size factors before taking log2, downsamples shallow counts, "
        "and leaves log values alone. log2 and log-cpm use no size factors and keep low genes. none also keeps "
        "numbers that look like codes for a missing value.",
        choices=("auto", "none", "size-factors", "log2", "log-cpm", "downsample"))
    keep_low_genes: bool = _setting(
        False, "reading", "Keep low genes",
        "Keeps the genes that have too few reads to measure. They can make samples of unlike depth seem to differ.",
        kind=bool)
    gene_ids: str = _setting(
        "auto", "reading", "Gene IDs",
        "auto maps Ensembl, Entrez, UniProt, outdated and mouse IDs to symbols; exact matches literally.",
        choices=("auto", "exact"))
    max_missing: float = _setting(
        20.0, "reading", "Most missing (%)",
        "Genes missing in a larger share of the samples are left out. Other gaps are imputed.",
        kind=float, bounds=(0, 90), metavar="PERCENT")
    decimal: str = _setting(
        "auto", "reading", "Decimal mark", "Settles a number such as 1,234 where the rest of its file does not.",
        choices=("auto", "point", "comma"))
    encoding: str = _setting(
        "auto", "reading", "Encoding", "The code page of text that is not Unicode.",
        choices=("auto", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "gb18030", "cp932", "cp949"))
    repeated_samples: str = _setting(
        "refuse", "reading", "Repeated sample names", "number keeps a name that occurs twice, as A and A (2).",
        choices=("refuse", "number"))
    gene_column: str | None = _setting(
        None, "reading", "Gene column", "The matrix's column of gene IDs, where it has several.", metavar="COLUMN")
    quantity: str | None = _setting(
        None, "reading", "Kind of value", "Which to read, where each sample has several, such as counts and TPM.",
        metavar="NAME")
    layer: str | None = _setting(
        None, "reading", "Layer", "The matrix of an AnnData to read in place of X: one of its layers, or raw.",
        metavar="NAME")
    aggregate_by: tuple[str, ...] = _setting(
        (), "reading", "Pool cells by",
        "A column of an AnnData's obs. Cells that are alike in all such columns become one sample.",
        kind=tuple, metavar="COLUMN")
    aggregate: str = _setting(
        "auto", "reading", "Pool by taking", "auto takes the sum of counts, and the mean of any other values.",
        choices=("auto", "sum", "mean"))
    min_cells: int = _setting(
        10, "reading", "Fewest cells", "A pool of fewer cells is left out.", kind=int, bounds=(1, 1_000_000))
    take_columns: tuple[str, ...] = _setting(
        (), "reading", "Take as well", "A column of the matrix that holds measurements, though it does not look so.",
        kind=tuple, metavar="COLUMN", flag="take_column")
    ignore_columns: tuple[str, ...] = _setting(
        (), "reading", "Ignore", "A column of the matrix that holds no measurements.",
        kind=tuple, metavar="COLUMN", flag="ignore_column")
    sample_column: str | None = _setting(
        None, "reading", "Sample column", "The phenotype's column of sample IDs. By default, the one that matches.",
        metavar="COLUMN")
    probe_table: str | None = _setting(
        None, "reading", "Probe table",
        "A table of the matrix's probe IDs and their genes. Affymetrix U133 and U95 and Illumina HT-12 need none.",
        metavar="FILE")
    sheet: str | None = _setting(
        None, "reading", "Matrix sheet",
        "The matrix's sheet in a workbook or its file in a zip, or the ending of each sample's file.", metavar="NAME")
    phenotype_sheet: str | None = _setting(
        None, "reading", "Phenotype sheet", "The same for the phenotype table.", metavar="NAME")
    gene_set_sheet: str | None = _setting(
        None, "reading", "Gene-set sheet", "The same for the gene sets.", metavar="NAME")
    set_layout: str | None = _setting(
        None, "reading", "Gene-set layout",
        "A set in each of the file's rows or columns; or its columns of sets, of genes and of any weights.",
        metavar="rows|columns|SET,GENE[,WEIGHT]")

    reference: str | None = _setting(
        None, "samples", "Reference group", "The samples that scores are measured from, as in tissue=normal.",
        metavar="COLUMN=VALUE", joint="=")
    subset: tuple[str, ...] = _setting(
        (), "samples", "Use only", "Keep only these samples. Values of one column add up; columns narrow.",
        kind=tuple, metavar="COLUMN=VALUE")
    exclude: tuple[str, ...] = _setting(
        (), "samples", "Leave out", "A sample to leave out.", kind=tuple, metavar="SAMPLE")
    batch: str | None = _setting(
        None, "samples", "Batch columns",
        "Tests compare samples only within these batches. Several columns take commas between. By default, those "
        "headed 'batch', 'plate' or the like; 'none' ignores them.", metavar="COLUMN|none", joint=",")
    correct_batch: str | None = _setting(
        None, "samples", "Correct for",
        "Removes each gene's differences between this column's batches before scoring. Tests still allow for them.",
        metavar="COLUMN")
    patient: str | None = _setting(
        None, "samples", "Patient column",
        "Makes each patient count once. By default the column headed 'patient', 'donor' or the like, else the TCGA "
        "or GTEx barcode ('from-barcodes'); 'none' counts every row.", metavar="COLUMN|none")
    normal: tuple[str, ...] = _setting(
        (), "samples", "Normal samples",
        "Samples that outcome models leave out, since they are no tumours. By default they are read from a column "
        "headed 'tissue' or the like, and from TCGA barcodes ('from-barcodes'); 'none' keeps them all.",
        kind=tuple, metavar="COLUMN=VALUE|none")
    secondary: tuple[str, ...] = _setting(
        (), "samples", "Metastases and recurrences",
        "These stand for a patient only where there is no primary tumour. By default they are read from a column "
        "headed 'sample type' or the like.", kind=tuple, metavar="COLUMN=VALUE|none")
    missing_codes: tuple[str, ...] = _setting(
        (), "samples", "Codes for missing values",
        "A phenotype value that stands for a gap. By default, a code such as 999 or -99 that lies far from the rest "
        "of its column; 'none' keeps every number.", kind=tuple, metavar="COLUMN=VALUE|none", flag="missing_code")

    fit: str = _setting(
        "consensus", "method", "Fit",
        "consensus averages several curves and ignores sample order. published repeats the authors' R code, "
        "whose scores change when the columns are reordered.", choices=("consensus", "published"))
    gene_scaling: str = _setting(
        "sd", "method", "Gene scaling",
        "sd gives every gene the same weight. none only centres them, so that many quiet genes do not drown a few "
        "that move a lot.", choices=("sd", "none"))
    components: int | None = _setting(
        None, "method", "Components", "Principal components kept: 4 for PathTracer, 1 for AES-PCA.",
        kind=int, bounds=(1, 10))
    min_genes: int | None = _setting(
        None, "method", "Fewest genes",
        "Pathways with fewer measured genes are skipped: 10 for curves, 5 for the other methods.",
        kind=int, bounds=(2, 10_000))
    min_coverage: float = _setting(
        0.0, "method", "Least coverage (%)", "Pathways with a smaller share of their genes measured are skipped.",
        kind=float, bounds=(0, 100), metavar="PERCENT")
    degrees_of_freedom: float = _setting(
        5.0, "method", "Curve flexibility", "Degrees of freedom of the curve's smoothing spline.",
        kind=float, bounds=(2.5, 15))
    min_expression: float | None = _setting(
        None, "method", "Expression floor", "Pathifier raises lower values to this. No floor by default.",
        kind=float)
    min_sd: float = _setting(
        0.4, "method", "Least SD", "Pathifier raises a gene's SD among the references to this.",
        kind=float, bounds=(0.001, 1_000_000))
    stabilise: bool = _setting(
        False, "method", "Stabilise", "Pathifier drops components that make a curve unstable. Much slower.",
        kind=bool)
    plain_pca: bool = _setting(
        False, "method", "Plain PCA", "AES-PCA keeps every gene, with no selection.", kind=bool)
    seed: int = _setting(
        0, "method", "Seed", "Fixes every shuffle and resample.", kind=int, bounds=(0, 2**32 - 1))

    survival: str | None = _setting(
        None, "outcome", "Survival", "The columns of follow-up time and event.", metavar="TIME,EVENT", joint=",")
    event_value: str | None = _setting(
        None, "outcome", "Event value",
        "The value that marks an event or a case, or several with commas between. Read from the table by default.",
        metavar="VALUE", joint=",")
    time_unit: str | None = _setting(
        None, "outcome", "Time unit", "The unit of the follow-up time. By default, the one in its heading.",
        choices=("days", "weeks", "months", "years"))
    other_times: tuple[str, ...] = _setting(
        (), "outcome", "Other time column",
        "Fills the gaps of the time column, as the last follow-up does for days_to_death. By default, a column with "
        "such a heading; 'none' fills no gaps.", kind=tuple, metavar="COLUMN|none", flag="other_time")
    cases: tuple[str, ...] = _setting(
        (), "outcome", "Chosen cases",
        "Of a column with two values, the one that is the case. By default the one that reads as a case, such as "
        "mutated or responder, else the later one.", kind=tuple, metavar="COLUMN=VALUE", flag="case")
    outcome: str | None = _setting(
        None, "outcome", "Outcome", "A numeric or two-level column to test scores against.", metavar="COLUMN")
    covariates: tuple[str, ...] = _setting(
        (), "outcome", "Covariates", "A column to adjust for.", kind=tuple, metavar="COLUMN", flag="covariate")
    interaction: str | None = _setting(
        None, "outcome", "Interaction", "Test whether the score's effect differs by this column.",
        metavar="COLUMN")
    slopes: tuple[str, ...] = _setting(
        (), "outcome", "As a slope", "A column of a few whole numbers to model as a number, and not as groups.",
        kind=tuple, metavar="COLUMN", flag="slope")
    categorical: tuple[str, ...] = _setting(
        (), "outcome", "As groups", "A column of whole numbers to model as groups, and not as a number.",
        kind=tuple, metavar="COLUMN")
    permutations: int = _setting(
        0, "outcome", "Permutations", "Take each pathway's p from this many shuffles; 0 uses the model's own.",
        kind=int, bounds=(0, 1_000_000))
    adjustment: str = _setting(
        "bh", "outcome", "Adjustment", "The correction for testing many pathways.", choices=tuple(ADJUSTMENTS))
    # fmt: on

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = getattr(self, declared.name)
            checked = declared.default if value is None else OPTIONS[declared.name].check(declared.name, value)
            object.__setattr__(self, declared.name, checked)
        if self.survival and self.outcome:
            raise InputError("Choose either survival or another outcome, not both.", setting="outcome")

    @classmethod
    def from_mapping(cls, values: Mapping[str, Any]) -> "Settings":
        """Settings from run.json, a form or keyword arguments. Empty values take their defaults."""
        for name in values.keys() - OPTIONS.keys():
            raise InputError(f"There is no setting '{name}'. {suggestion(name, OPTIONS)}")
        return cls(**{name: value for name, value in values.items() if not (isinstance(value, str) and not value)})


OPTIONS: dict[str, Option] = {declared.name: declared.metadata["option"] for declared in fields(Settings)}


def flag_of(name: str) -> str:
    """How the command line spells a setting, or any other argument."""
    return "--" + (OPTIONS[name].flag or name if name in OPTIONS else name).replace("_", "-")


def named_columns(settings: Settings) -> set[str]:
    """What the settings give as phenotype columns. A name may hold a comma or an equals sign, so parts count too."""
    texts: list[str] = []
    for name, option in OPTIONS.items():
        if option.group in ("samples", "outcome") and (option.metavar or "").startswith(("COLUMN", "TIME")):
            texts += value if isinstance(value := getattr(settings, name), tuple) else [value or ""]
    parts = (part for text in texts for part in (text, *text.split(","), text.split("=")[0], text.rsplit("=", 1)[0]))
    return {part.strip() for part in parts if part}
