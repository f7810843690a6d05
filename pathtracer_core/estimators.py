"""scikit-learn transformers: samples by genes in, samples by pathways out.

Each runs the same pipeline as the function of its name, and keeps the result as `run_`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from pathtracer_core.api import GeneSets, score
from pathtracer_core.errors import InputError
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
    min_coverage: float = Settings.min_coverage

    _method: ClassVar[str]

    def fit(self, X: pd.DataFrame, y: Any = None) -> Self:
        """Learn the pathways from X, a DataFrame with a row per sample and a column per gene."""
        expression = _genes_in_rows(X)
        options = {_RENAMED.get(name, name): value for name, value in self.get_params(deep=False).items()}
        phenotype = None
        if self.__sklearn_tags__().target_tags.required:
            phenotype = _phenotype(y, X).set_axis(expression.columns)
            options |= self._roles(phenotype)
        self.run_ = score(expression, phenotype=phenotype, method=self._method, orientation="genes-in-rows", **options)
        validate_data(self, X, skip_check_array=True)
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        """Score samples with what `fit` learned. Genes are matched by name."""
        check_is_fitted(self)
        expression = _genes_in_rows(X)
        placed = project(self.run_, expression, workers=self.workers, orientation="genes-in-rows")
        return self._features(placed.layers, expression.columns)

    def fit_transform(self, X: pd.DataFrame, y: Any = None) -> np.ndarray:
        """The training samples' scores; cross-validated ones, if the method has seen the outcome."""
        return self._features(self.fit(X, y).run_.layers, _sample_names(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The scored pathways; then, for any further components, 'NAME PC2' and so on."""
        check_is_fitted(self)
        suffixes = ["", *(f" {self.run_.method.layers[layer]}" for layer in self._layers()[1:])]
        return np.array([name + suffix for suffix in suffixes for name in self.run_.pathways.index], object)

    def __sklearn_tags__(self) -> Tags:
        tags, method = super().__sklearn_tags__(), get_method(self._method)
        tags.target_tags.required = method.needs_reference or method.supervised
        tags.input_tags.allow_nan = True
        return tags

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
    if not isinstance(X, pd.DataFrame):
        raise InputError(
            "X must be a pandas DataFrame with a column per gene, as genes are matched by name. "
            "In a Pipeline, call set_output(transform='pandas') so that earlier steps keep the names."
        )
    return X.T.set_axis(_sample_names(X), axis=1)


def _phenotype(y: Any, X: pd.DataFrame) -> pd.DataFrame:
    """y as a table in X's order: by name if both name the same samples, and otherwise by position."""
    if y is None:
        raise InputError("This method requires y to be passed: the samples' labels, or their outcome.")
    table = pd.DataFrame(y)
    if len(table) != len(X):
        raise InputError(f"X has {len(X):,} samples but y has {len(table):,}. Give one value of y per row of X.")
    if X.index.inferred_type == "string" and X.index.is_unique and X.index.isin(table.index).all():
        table = table.loc[X.index]
    flags = table.select_dtypes(bool).columns
    if isinstance(y, np.ndarray) and y.dtype.names and table.shape[1] == 2 and table.columns[0] in flags:
        table = table.iloc[:, ::-1]  # scikit-survival puts the event first
    table = table.astype(dict.fromkeys(flags, float))
    return table.rename(columns=lambda name: name if isinstance(name, str) else f"y{name or ''}")
