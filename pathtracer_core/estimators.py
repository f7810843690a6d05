"""scikit-learn transformers: samples by genes in, samples by pathways out.

Each runs the same pipeline as the function of its name, and keeps the result as `run_`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pathtracer_core.errors import InputError
from pathtracer_core.inputs.loading import read_gene_sets
from pathtracer_core.inputs.preprocessing.selection import FEWEST_SAMPLES
from pathtracer_core.interface.scoring import GeneSets, score
from pathtracer_core.methods import get_method
from pathtracer_core.runs.projection import project
from pathtracer_core.settings import OPTIONS, Settings

#: Settings whose own names belong to methods in scikit-learn.
_RENAMED = {"curve_fit": "fit", "log_transform": "transform"}


@dataclass(repr=False, eq=False)
class _Transformer(TransformerMixin, BaseEstimator):
    """Parameters are the fields of Settings, with their defaults."""

    gene_sets: GeneSets = "hallmark"
    min_genes: int | None = None
    log_transform: str = Settings.transform
    gene_ids: str = Settings.gene_ids
    seed: int = Settings.seed
    workers: int | None = None
    #: The names of a plain array's columns. A DataFrame has its own.
    genes: Sequence[str] | None = field(default=None, kw_only=True)
    min_coverage: float = Settings.min_coverage
    keep_low_genes: bool = field(default=Settings.keep_low_genes, kw_only=True)

    _method: ClassVar[str]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the pathways from X, which has a row per sample and a column per gene."""
        X = self._named(X, reset=True)
        expression = _genes_in_rows(X)
        options = {_RENAMED.get(name, name): value for name, value in self.get_params(deep=False).items()}
        del options["genes"]
        phenotype = None
        if self.__sklearn_tags__().target_tags.required:
            phenotype = _phenotype(y, X).set_axis(expression.columns)
            options |= self._roles(phenotype)
        options |= {"method": self._method, "orientation": "genes-in-rows"}
        self.run_ = score(expression, phenotype=phenotype, **options)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """Score samples with what `fit` learned. A DataFrame's genes are matched by name."""
        check_is_fitted(self, "run_")
        expression = _genes_in_rows(self._named(X, reset=False))
        placed = project(self.run_, expression, workers=self.workers, orientation="genes-in-rows")
        return self._features(placed.layers, expression.columns)

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """The training samples' scores; cross-validated ones, if the method has seen the outcome."""
        return self._features(self.fit(X, y).run_.layers, _sample_names(self._named(X, reset=False)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The scored pathways; then, for any further components, 'NAME PC2' and so on."""
        check_is_fitted(self, "run_")
        suffixes = ["", *(f" {self.run_.method.layers[layer]}" for layer in self._layers()[1:])]
        return np.array([name + suffix for suffix in suffixes for name in self.run_.pathways.index], object)

    def __sklearn_tags__(self) -> Tags:
        tags, method = super().__sklearn_tags__(), get_method(self._method)
        tags.target_tags.required = method.needs_reference or method.supervised
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _named(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """X with its genes' names: its own, or `genes`, or those that `fit` saw, or else x0, x1, ..."""
        if isinstance(X, pd.DataFrame) and (self.genes is None or not isinstance(X.columns, pd.RangeIndex)):
            return validate_data(self, X, skip_check_array=True) if reset else X
        fewest = {"ensure_min_samples": FEWEST_SAMPLES, "ensure_min_features": 2} if reset else {}
        values = validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", **fewest)
        names = getattr(self, "feature_names_in_", self.genes)
        if names is None:
            names = [f"x{place}" for place in range(values.shape[1])]
            if reset and not any(set(names) & set(found.genes) for found in read_gene_sets(self.gene_sets).values()):
                raise InputError(
                    "X does not name its genes. Give their names as genes=, or use a DataFrame. "
                    "In a Pipeline, set_output(transform='pandas') makes earlier steps keep the names."
                )
        if len(names) != values.shape[1]:
            raise InputError(f"X has {values.shape[1]:,} columns but genes has {len(names):,} names.")
        return pd.DataFrame(values, X.index if isinstance(X, pd.DataFrame) else None, list(names))

    def _roles(self, phenotype: pd.DataFrame) -> dict[str, str]:
        """The settings that say what y's columns are."""
        return {}

    def _layers(self) -> list[str]:
        return [self.run_.testable_layer, *self.run_.component_layers[1:]]

    def _features(self, layers: Mapping[str, pd.DataFrame], samples: pd.Index) -> np.ndarray:
        return np.hstack([layers[layer].reindex(columns=samples).to_numpy().T for layer in self._layers()])


@dataclass(repr=False, eq=False, kw_only=True)
class _CurveTransformer(_Transformer):
    reference: str | float = 0
    degrees_of_freedom: float = Settings.degrees_of_freedom

    def _roles(self, phenotype: pd.DataFrame) -> dict[str, str]:
        if phenotype.shape[1] != 1:
            raise InputError(f"y must be one label per sample, but it has {phenotype.shape[1]} columns.")
        value = int(self.reference) if isinstance(self.reference, bool | np.bool_) else self.reference
        return {"reference": f"{phenotype.columns[0]}={value}"}


@dataclass(repr=False, eq=False, kw_only=True)
class PathTracer(_CurveTransformer):
    """PathTracer scores (PTS). y labels the samples, and `reference` is the label of the reference group."""

    components: int | None = None
    curve_fit: str = Settings.fit
    gene_scaling: str = Settings.gene_scaling

    _method = "pathtracer"


@dataclass(repr=False, eq=False, kw_only=True)
class Pathifier(_CurveTransformer):
    """Pathifier scores. y labels the samples, and `reference` is the label of the reference group."""

    min_expression: float | None = None
    min_sd: float = Settings.min_sd
    stabilise: bool = Settings.stabilise

    _method = "pathifier"


@dataclass(repr=False, eq=False, kw_only=True)
class AESPCA(_Transformer):
    """AES-PCA scores. y is not used."""

    components: int | None = None
    plain_pca: bool = Settings.plain_pca

    _method = "aespca"


@dataclass(repr=False, eq=False, kw_only=True)
class SuperPCA(_Transformer):
    """SuperPCA scores, in SDs of the training samples.

    y is a number or one of two labels per sample; or, for survival, two columns (time, event) or scikit-survival's
    structured array. `covariates` names further columns of y to adjust for.
    """

    covariates: tuple[str, ...] = ()
    event_value: str | None = None
    patient: str | None = None

    _method = "superpca"

    def _roles(self, phenotype: pd.DataFrame) -> dict[str, str]:
        others = (*OPTIONS["covariates"].check("covariates", self.covariates or ()), self.patient)
        outcome = [name for name in phenotype.columns if name not in others]
        if len(outcome) not in (1, 2):
            raise InputError(
                f"Besides its covariates y has {len(outcome)} columns. Give one outcome, or a time and an event."
            )
        return {"outcome" if len(outcome) == 1 else "survival": ",".join(outcome)}


class SsGSEA(_Transformer):
    """Single-sample GSEA scores, over the range of the training samples' scores. y is not used."""

    _method = "ssgsea"


class GSVA(_Transformer):
    """GSVA scores, with each gene set against the training samples. y is not used."""

    _method = "gsva"


class ZScore(_Transformer):
    """Combined z-scores, weighted if the gene sets have weights. y is not used."""

    _method = "zscore"


def _sample_names(X: pd.DataFrame) -> pd.Index:
    """The rows' own names, or their positions where resampling has repeated some."""
    names = X.index.map(str).str.strip()
    return names if names.is_unique else pd.RangeIndex(len(X)).map(str)


def _genes_in_rows(X: pd.DataFrame) -> pd.DataFrame:
    return X.T.set_axis(_sample_names(X), axis=1)


def _phenotype(y: Any, X: pd.DataFrame) -> pd.DataFrame:
    """y as a table in X's order: by name if both name the same samples, and otherwise by position."""
    if y is None:
        raise InputError("This method requires y to be passed, but the target y is None. Give labels, or an outcome.")
    table = pd.DataFrame(y if isinstance(y, pd.DataFrame | pd.Series | list | Mapping) else np.asarray(y))
    if len(table) != len(X):
        raise InputError(f"X has {len(X):,} samples but y has {len(table):,}. Give one value of y per row of X.")
    if X.index.inferred_type == "string" and X.index.is_unique and X.index.isin(table.index).all():
        table = table.loc[X.index]
    flags = table.select_dtypes(bool).columns
    if isinstance(y, np.ndarray) and y.dtype.names and table.shape[1] == 2 and table.columns[0] in flags:
        table = table.iloc[:, ::-1]  # scikit-survival puts the event first
    table = table.astype(dict.fromkeys(flags, float))
    return table.rename(columns=lambda name: name if isinstance(name, str) else f"y{name or ''}")
