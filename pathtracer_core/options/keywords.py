"""The keyword options of the public functions, for editors and type checkers.

Written from settings.py by `make reference`: do not edit.
"""

from collections.abc import Sequence
from os import PathLike
from typing import Literal, TypedDict

from pathtracer_core.compute.parallel import Progress

# fmt: off

class RunOptions(TypedDict, total=False):
    reference: str | Sequence[str | float] | None
    subset: str | Sequence[str]
    exclude: str | Sequence[str]
    batch: str | Sequence[str | float] | None
    correct_batch: str | None
    patient: str | None
    normal: str | Sequence[str]
    secondary: str | Sequence[str]
    missing_codes: str | Sequence[str]
    min_genes: int | None
    min_coverage: float
    seed: int
    survival: str | Sequence[str | float] | None
    event_value: str | Sequence[str | float] | float | None
    time_unit: Literal["days", "weeks", "months", "years"] | None
    other_times: str | Sequence[str]
    cases: str | Sequence[str]
    outcome: str | None
    covariates: str | Sequence[str]
    interaction: str | None
    slopes: str | Sequence[str]
    categorical: str | Sequence[str]
    permutations: int
    adjustment: Literal[
        "bh", "by", "bonferroni", "holm", "hochberg", "sidak", "sidak-step-down", "adaptive-bh", "two-stage-bh",
    ]
    orientation: Literal["auto", "genes-in-rows", "genes-in-columns"]
    transform: Literal["auto", "none", "size-factors", "log2", "log-cpm", "downsample"]
    keep_low_genes: bool
    gene_ids: Literal["auto", "exact"]
    max_missing: float
    decimal: Literal["auto", "point", "comma"]
    encoding: Literal[
        "auto", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "gb18030", "cp932", "cp949",
    ]
    repeated_samples: Literal["refuse", "number"]
    gene_column: str | None
    quantity: str | None
    layer: str | None
    aggregate_by: str | Sequence[str]
    aggregate: Literal["auto", "sum", "mean"]
    min_cells: int
    take_columns: str | Sequence[str]
    ignore_columns: str | Sequence[str]
    sample_column: str | None
    probe_table: str | PathLike[str] | None
    sheet: str | None
    phenotype_sheet: str | None
    gene_set_sheet: str | None
    set_layout: str | None
    workers: int | None
    scheduler: str | None
    progress: Progress | None


class PathtracerOptions(RunOptions, total=False):
    fit: Literal["consensus", "published"]
    gene_scaling: Literal["sd", "none"]
    components: int | None
    degrees_of_freedom: float


class PathifierOptions(RunOptions, total=False):
    degrees_of_freedom: float
    min_expression: float | None
    min_sd: float
    stabilise: bool


class AespcaOptions(RunOptions, total=False):
    components: int | None
    plain_pca: bool


class ScoreOptions(RunOptions, total=False):
    method: Literal["pathtracer", "pathifier", "aespca", "superpca", "ssgsea", "gsva", "zscore"]
    fit: Literal["consensus", "published"]
    gene_scaling: Literal["sd", "none"]
    components: int | None
    degrees_of_freedom: float
    min_expression: float | None
    min_sd: float
    stabilise: bool
    plain_pca: bool


class AssociateOptions(TypedDict, total=False):
    reference: str | Sequence[str | float] | None
    subset: str | Sequence[str]
    exclude: str | Sequence[str]
    batch: str | Sequence[str | float] | None
    patient: str | None
    normal: str | Sequence[str]
    secondary: str | Sequence[str]
    missing_codes: str | Sequence[str]
    seed: int
    survival: str | Sequence[str | float] | None
    event_value: str | Sequence[str | float] | float | None
    time_unit: Literal["days", "weeks", "months", "years"] | None
    other_times: str | Sequence[str]
    cases: str | Sequence[str]
    outcome: str | None
    covariates: str | Sequence[str]
    interaction: str | None
    slopes: str | Sequence[str]
    categorical: str | Sequence[str]
    permutations: int
    adjustment: Literal[
        "bh", "by", "bonferroni", "holm", "hochberg", "sidak", "sidak-step-down", "adaptive-bh", "two-stage-bh",
    ]
    orientation: Literal["auto", "genes-in-rows", "genes-in-columns"]
    decimal: Literal["auto", "point", "comma"]
    encoding: Literal[
        "auto", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "gb18030", "cp932", "cp949",
    ]
    repeated_samples: Literal["refuse", "number"]
    quantity: str | None
    layer: str | None
    aggregate_by: str | Sequence[str]
    aggregate: Literal["auto", "sum", "mean"]
    min_cells: int
    take_columns: str | Sequence[str]
    ignore_columns: str | Sequence[str]
    sample_column: str | None
    sheet: str | None
    phenotype_sheet: str | None
    workers: int | None
    scheduler: str | None
    progress: Progress | None


class ProjectOptions(TypedDict, total=False):
    orientation: Literal["auto", "genes-in-rows", "genes-in-columns"]
    transform: Literal["auto", "none", "size-factors", "log2", "log-cpm", "downsample"]
    keep_low_genes: bool
    gene_ids: Literal["auto", "exact"]
    max_missing: float
    decimal: Literal["auto", "point", "comma"]
    encoding: Literal[
        "auto", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "gb18030", "cp932", "cp949",
    ]
    repeated_samples: Literal["refuse", "number"]
    gene_column: str | None
    quantity: str | None
    layer: str | None
    aggregate_by: str | Sequence[str]
    aggregate: Literal["auto", "sum", "mean"]
    min_cells: int
    take_columns: str | Sequence[str]
    ignore_columns: str | Sequence[str]
    sample_column: str | None
    probe_table: str | PathLike[str] | None
    sheet: str | None
    phenotype_sheet: str | None
    subset: str | Sequence[str]
    exclude: str | Sequence[str]
    batch: str | Sequence[str | float] | None
    patient: str | None
    normal: str | Sequence[str]
    secondary: str | Sequence[str]
    missing_codes: str | Sequence[str]
    survival: str | Sequence[str | float] | None
    event_value: str | Sequence[str | float] | float | None
    time_unit: Literal["days", "weeks", "months", "years"] | None
    other_times: str | Sequence[str]
    cases: str | Sequence[str]
    outcome: str | None
    covariates: str | Sequence[str]
    interaction: str | None
    slopes: str | Sequence[str]
    categorical: str | Sequence[str]
    permutations: int
    adjustment: Literal[
        "bh", "by", "bonferroni", "holm", "hochberg", "sidak", "sidak-step-down", "adaptive-bh", "two-stage-bh",
    ]
    seed: int


class ReadingOptions(TypedDict, total=False):
    orientation: Literal["auto", "genes-in-rows", "genes-in-columns"]
    transform: Literal["auto", "none", "size-factors", "log2", "log-cpm", "downsample"]
    keep_low_genes: bool
    gene_ids: Literal["auto", "exact"]
    max_missing: float
    decimal: Literal["auto", "point", "comma"]
    encoding: Literal[
        "auto", "windows-1252", "windows-1250", "windows-1251", "mac-roman", "gb18030", "cp932", "cp949",
    ]
    repeated_samples: Literal["refuse", "number"]
    gene_column: str | None
    quantity: str | None
    layer: str | None
    aggregate_by: str | Sequence[str]
    aggregate: Literal["auto", "sum", "mean"]
    min_cells: int
    take_columns: str | Sequence[str]
    ignore_columns: str | Sequence[str]
    sample_column: str | None
    probe_table: str | PathLike[str] | None
    sheet: str | None
    phenotype_sheet: str | None
    gene_set_sheet: str | None
    set_layout: str | None


class SurvivalOptions(TypedDict, total=False):
    survival: str | Sequence[str | float] | None
    event_value: str | Sequence[str | float] | float | None
    subset: str | Sequence[str]


class CoxOptions(SurvivalOptions, total=False):
    covariates: str | Sequence[str]
    slopes: str | Sequence[str]
