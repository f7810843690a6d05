"""Every pathway's scores against one outcome, as a table."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import Progress, run_batches
from pathtracer_core.errors import examples
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.distributions import critical_value, upper_tail
from pathtracer_core.stats.models import solver
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import NullModel, prepare, restrict
from pathtracer_core.stats.models.permutation import permutation_p
from pathtracer_core.stats.models.regression import REASONS, TESTS, fit_each

#: The start of the note on a p that was taken without an outlier.
FRAGILE = "p is without the extreme score of"

_COLUMNS = ["n", "events", "coef", "se", "ci_low", "ci_high", "p", "fdr"]
_INTERACTION_COLUMNS = ["coef_interaction", "se_interaction", "p_interaction", "fdr_interaction"]
#: Scores per batch of fits: a few milliseconds' work, and a float64 copy of 2 MB.
_BATCH_VALUES = 250_000
#: A score is extreme beyond this many SDs, if it also holds this share of the pathway's variance.
_EXTREME_SDS, _EXTREME_SHARE = 3.5, 0.05


def name_of_test(design: Design, settings: Settings) -> str:
    """What `p` comes from, for a caption."""
    if settings.permutations:
        return f"permutation test ({settings.permutations:,} shuffles{' within patients' * (design.pairs is not None)})"
    return TESTS[design.kind] if design.pairs is None else "paired t-test"


def associate(
    scores: pd.DataFrame,
    design: Design,
    settings: Settings,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """One row per pathway. The columns of `scores` are all the phenotype table's samples, in its order.

    Coefficients are per SD of the score among the samples in the model, which are those that have a score.
    `events` counts events or cases. The interaction's columns are there only if the design has one. A failed fit
    has a `note` and no p; a p that was taken without an outlier has a `note` too. `attrs["test"]` names the test.
    Only shuffles are worth sending to a `scheduler`.
    """
    table = _tested(scores.to_numpy(), design, settings, workers, scheduler, progress)
    if not settings.permutations:
        _retest_without_outliers(table, scores, design)
    return _finished(table, scores.index, design, settings)


def _retest_without_outliers(table: dict[str, np.ndarray], scores: pd.DataFrame, design: Design) -> None:
    """One outlier with an early event gives a tiny p on noise. Such a hit takes its p without the outliers."""
    hits = np.flatnonzero(table["p"] < 0.05)
    values = np.full((len(hits), scores.shape[1]), np.nan)
    values[:, design.rows] = scores.to_numpy()[np.ix_(hits, design.rows)]
    squares = (values - np.nanmean(values, axis=1, keepdims=True)) ** 2
    least = np.maximum(_EXTREME_SDS**2 / (table["n"][hits] - 1), _EXTREME_SHARE) * np.nansum(squares, axis=1)
    extreme = squares > least[:, None]
    suspect = extreme.any(axis=1)
    without = _tested(np.where(extreme, np.nan, values)[suspect], replace(design, interacting=()), Settings(), 1)["p"]
    for at, which, p in zip(hits[suspect], extreme[suspect], without, strict=True):
        if p > max(0.05, 10 * table["p"][at]):
            note = f"{FRAGILE} {examples(map(str, scores.columns[which]), 3)}; with it, p = {table['p'][at]:.2g}"
            table["p"][at] = p
            table["note"][at] = "; ".join(filter(None, [table["note"][at], note]))


def _tested(
    values: np.ndarray,
    design: Design,
    settings: Settings,
    workers: int | None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> dict[str, np.ndarray]:
    table = {name: np.full(len(values), np.nan) for name in _COLUMNS + _INTERACTION_COLUMNS}
    table["note"] = np.full(len(values), REASONS[solver.TOO_FEW], object)
    groups = list(_by_missing_samples(values, design))
    for done, (pathways, part) in enumerate(groups):
        table["n"][pathways] = len(part.rows)
        table["events"][pathways] = np.nan if design.kind == "continuous" else part.response.sum()
        if len(part.rows) < 3:
            continue
        null, report = prepare(part), partial(_report_part, progress, done, len(groups))
        _fit_into(table, pathways, values, null, workers, report)
        fitted = pathways[~np.isnan(table["coef"][pathways])]
        if part.pairs is not None and len(fitted):
            table["p"][fitted] = _paired_p(values[np.ix_(fitted, part.rows)], part, part.pairs[part.rows])
        if settings.permutations and len(fitted):
            shuffled = partial(permutation_p, workers=workers, scheduler=scheduler, progress=report)
            table["p"][fitted] = shuffled(values[np.ix_(fitted, part.rows)], null, settings.permutations, settings.seed)
    return table


def _paired_p(scores: np.ndarray, design: Design, patients: np.ndarray) -> np.ndarray:
    """The t-test of the outcome in `score ~ patient + covariates + outcome`. Logistic regression cannot pair."""
    members = np.unique(patients, return_inverse=True)[1]
    both = pd.DataFrame(np.column_stack([design.covariates, design.response, scores.T]))
    centred, count = (both - both.groupby(members).transform("mean")).to_numpy(), design.covariates.shape[1]
    fit, _, rank, _ = np.linalg.lstsq(centred[:, :count], centred[:, count:], rcond=1e-9)
    outcome, rest = np.split(centred[:, count:] - centred[:, :count] @ fit, [1], axis=1)
    if (df := len(members) - members.max() - 2 - rank) < 1 or np.allclose(outcome, 0):
        return np.full(len(scores), np.nan)
    explained = (outcome.T @ rest)[0] ** 2 / np.sum(outcome**2)
    return upper_tail(df * explained / np.maximum(np.sum(rest**2, axis=0) - explained, 1e-300), 1, df)


def _finished(table: dict[str, np.ndarray], pathways: pd.Index, design: Design, settings: Settings) -> pd.DataFrame:
    table["n"] = table["n"].astype(int)
    if design.kind != "continuous":
        table["events"] = table["events"].astype(int)
    if design.confounded:
        table["p"][:], table["p_interaction"][:], table["note"][:] = np.nan, np.nan, f"no valid p: {design.confounded}"
    table["fdr"] = adjust(table["p"], settings.adjustment)
    table["fdr_interaction"] = adjust(table["p_interaction"], settings.adjustment)
    wanted = [*_COLUMNS, *(_INTERACTION_COLUMNS if design.interacting else []), "note"]
    result = pd.DataFrame(table, pathways.rename("pathway"), wanted)
    result.attrs["test"] = name_of_test(design, settings)
    return result


def _report_part(progress: Progress | None, done: int, parts: int, stage: str, fraction: float) -> None:
    if progress:
        progress(stage if parts == 1 else "Testing outcomes", (done + fraction) / parts)


def _by_missing_samples(values: np.ndarray, design: Design) -> Iterator[tuple[np.ndarray, Design]]:
    """Pathways that have scores for the same samples, with the design for those samples."""
    known = np.isfinite(values)[:, design.rows]
    groups: dict[bytes, list[int]] = {}
    for pathway, pattern in enumerate(np.packbits(known, axis=1)):
        groups.setdefault(pattern.tobytes(), []).append(pathway)
    for pathways in groups.values():
        yield np.array(pathways), restrict(design, known[pathways[0]])


def _fit_into(
    table: dict[str, np.ndarray],
    pathways: np.ndarray,
    values: np.ndarray,
    null: NullModel,
    workers: int | None,
    progress: Progress,
) -> None:
    rows = null.design.rows

    def fit(batch: np.ndarray) -> None:
        for name, column in _fitted_columns(values[batch].take(rows, axis=1).astype(float), null).items():
            table[name][batch] = column

    batches = np.array_split(pathways, 1 + len(pathways) * len(rows) // _BATCH_VALUES)
    if len(batches) > 1:
        run_batches(fit, batches, workers=workers, progress=progress, stage="Testing outcomes")
    else:  # With scattered missing scores each pathway is its own group, and a pool would cost more than the fit.
        progress("Testing outcomes", 0)
        fit(pathways)


def _fitted_columns(scores: np.ndarray, null: NullModel) -> dict[str, np.ndarray | list[str]]:
    fits, sd = fit_each(scores, null), scores.std(axis=1, ddof=1)
    margin = critical_value(fits.residual_df) * fits.se
    return {
        "coef": fits.coef * sd,
        "se": fits.se * sd,
        "ci_low": (fits.coef - margin) * sd,
        "ci_high": (fits.coef + margin) * sd,
        "p": fits.p,
        "coef_interaction": fits.coef_interaction * sd,
        "se_interaction": fits.se_interaction * sd,
        "p_interaction": fits.p_interaction,
        "note": fits.notes,
    }
