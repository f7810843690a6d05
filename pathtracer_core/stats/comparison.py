"""Scores against a trait, a gene signature or other scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pathtracer_core.errors import InputError, examples, suggestion
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.distributions import upper_tail
from pathtracer_core.stats.ranks import midranks

CORRELATIONS = {"pearson": "Pearson correlation", "spearman": "Spearman correlation"}
#: The rows of table 1 in Nygård et al. (2019).
THRESHOLDS = (0.05, 0.04, 0.03, 0.02, 0.01, 0.005, 0.001, 0.0001, 0.00001)
#: The proliferation score of that paper, under today's symbols: its KNTC2 is NDC80 and its CDCA1 is NUF2.
PROLIFERATION = ("BIRC5", "CCNB1", "CDC20", "CEP55", "MKI67", "NDC80", "NUF2", "PTTG1", "RRM2", "TYMS", "UBE2C")

_BATCH_VALUES = 200_000


@dataclass(frozen=True)
class Signature:
    #: By sample.
    score: pd.Series
    used: tuple[str, ...]
    missing: tuple[str, ...]


def signature_score(expression: pd.DataFrame, genes: Iterable[str] = PROLIFERATION) -> Signature:
    """The mean of the genes' centred expression. A gene that is not there as typed may match in another case."""
    by_case = {str(gene).casefold(): gene for gene in expression.index}
    found = {gene: gene if gene in expression.index else by_case.get(gene.casefold()) for gene in genes}
    used = list(dict.fromkeys(match for match in found.values() if match is not None))
    if not used:
        raise InputError(
            f"None of the signature's genes ({examples(found)}) was measured. "
            f"Name them as the matrix does: {examples(expression.index[:3])}."
        )
    values = expression.loc[used].astype(float)
    missing = tuple(gene for gene, match in found.items() if match is None)
    return Signature(values.sub(values.mean(axis=1), axis=0).mean(), tuple(used), missing)


def correlate_with_trait(scores: pd.DataFrame, trait: pd.Series, method: str = "pearson") -> pd.DataFrame:
    """Per pathway: n, r, p and fdr, over the samples that have both values. Samples are matched by name."""
    trait = trait.reindex(scores.columns).astype(float).dropna()
    return _correlate(scores[trait.index].to_numpy(), trait.to_numpy()[None], scores.index, method)


def correlate_tables(
    first: pd.DataFrame, second: pd.DataFrame, method: str = "pearson", batches: pd.Series | None = None
) -> pd.DataFrame:
    """Per pathway in both tables: n, r, p and fdr, over the samples in both and within any `batches` of them."""
    first, second = first.align(second, join="inner")
    strata = None if batches is None else pd.factorize(batches[first.columns])[0]
    return _correlate(first.to_numpy(), second.to_numpy(), first.index, method, strata)


def _correlate(
    first: np.ndarray, second: np.ndarray, pathways: pd.Index, method: str, strata: np.ndarray | None = None
) -> pd.DataFrame:
    """`second` has as many rows as `first`, or one for all."""
    if method not in CORRELATIONS:
        raise InputError(f"'{method}' is not a kind of correlation. {suggestion(method, CORRELATIONS)}")
    (n, df), r = np.zeros((2, len(first)), int), np.full(len(first), np.nan)
    members = np.ones((first.shape[1], 1)) if strata is None else np.eye(strata.max(initial=0) + 1)[strata]
    for rows in np.array_split(np.arange(len(first)), 1 + first.size // _BATCH_VALUES):
        pair = first[rows], second if len(second) == 1 else second[rows]
        known = np.isfinite(pair[0]) & np.isfinite(pair[1])
        known = known[:1] if known.all() else known  # so that one row for all is centred and ranked once
        x, y = (_unit_rows(values, known, members, ranked=method == "spearman") for values in pair)
        n[rows], r[rows] = known.sum(axis=1), np.einsum("ij,ij->i", x, y)
        df[rows] = n[rows] - 1 - np.count_nonzero(known @ members, axis=1)
    r = np.where(df > 0, np.clip(r, -1, 1), np.nan)
    p = upper_tail(df * r**2 / np.maximum(1 - r**2, 1e-300), 1, df)
    table = pd.DataFrame({"n": n, "r": r, "p": p, "fdr": adjust(p)}, pathways.rename("pathway"))
    table.attrs["test"] = CORRELATIONS[method]
    return table


def _unit_rows(values: np.ndarray, known: np.ndarray, members: np.ndarray, *, ranked: bool) -> np.ndarray:
    """Rows centred in each stratum and of length 1, with 0 where unknown. A constant row is NaN."""
    if ranked:  # The unknown rank last, where they shift no other.
        values = midranks(np.where(known, values, np.inf))[0]
    centred = np.where(known, values, 0).astype(float, copy=False)
    means = centred @ members / np.maximum(known @ members, 1)
    centred -= means @ members.T
    centred *= known
    lengths = np.sqrt(np.einsum("ij,ij->i", centred, centred))
    return centred / np.where(lengths > 1e-10 * np.abs(means).max(axis=1), lengths, np.nan)[:, None]


def significant_shares(p_values: Mapping[str, ArrayLike]) -> pd.DataFrame:
    """Per threshold, the share of pathways with a smaller p, for each named score. A failed fit is not significant.

    With two scores, `ratio` is the second share over the first.
    """
    index = pd.Index(THRESHOLDS, name="threshold")
    below = {name: np.asarray(p, float)[:, None] < index.to_numpy() for name, p in p_values.items()}
    table = pd.DataFrame({name: hits.sum(axis=0) / max(len(hits), 1) for name, hits in below.items()}, index)
    if len(p_values) == 2:
        table["ratio"] = table.iloc[:, 1] / table.iloc[:, 0].replace(0, np.nan)
    return table
