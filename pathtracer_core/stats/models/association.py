"""Every pathway's scores against one outcome, as a table."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pathtracer_core.compute.parallel import Progress, run_batches
from pathtracer_core.settings import Settings
from pathtracer_core.stats.adjust import adjust
from pathtracer_core.stats.distributions import critical_value, upper_tail
from pathtracer_core.stats.models import solver
from pathtracer_core.stats.models.design import Design
from pathtracer_core.stats.models.null_model import NullModel, prepare, restrict
from pathtracer_core.stats.models.permutation import permutation_p
from pathtracer_core.stats.models.regression import REASONS, TESTS, fit_each

#: The start of the note on a model that was fitted without one sample.
SET_ASIDE = "fitted without the extreme score of"

_COLUMNS = ["n", "events", "coef", "se", "ci_low", "ci_high", "p", "fdr"]
_INTERACTION_COLUMNS = ["coef_interaction", "se_interaction", "p_interaction", "fdr_interaction"]
#: Scores per batch of fits: a few milliseconds' work, and a float64 copy of 2 MB.
_BATCH_VALUES = 250_000
#: A score is extreme beyond this many SDs, if it also holds this share of the pathway's variance.
_EXTREME_SDS, _EXTREME_SHARE = 3.5, 0.05
#: A hit rests on a sample if its p is this many times larger without that sample, and is then no longer beyond doubt.
_RISE, _BEYOND_DOUBT = 10, 1e-4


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
    keep_extremes: bool = False,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """One row per pathway. The columns of `scores` are all the phenotype table's samples, in its order.

    Coefficients are per SD of the score among the samples in the model, which are those that have a score.
    `events` counts events or cases. The interaction's columns are there only if the design has one. A failed fit
    has a `note` and no p. `attrs["test"]` names the test. Only shuffles are worth sending to a `scheduler`.

    A hit that rests on one extreme score is fitted again without that sample, and its whole row then describes that
    model, as its `note` says. Shuffles allow for extreme scores, and so may a caller who asks to `keep_extremes`.
    """
    values = scores.to_numpy()
    table = _tested(values, design, settings, workers, scheduler, progress)
    if not (settings.permutations or keep_extremes):
        for pathway, sample, row in _without_extremes(values, table["p"], design):
            aside = f"{SET_ASIDE} '{scores.columns[sample]}'; with it, p = {table['p'][pathway]:.2g}"
            row["note"] = "; ".join(filter(None, [row["note"], aside]))
            for name, value in row.items():
                table[name][pathway] = value
    return _finished(table, scores.index, design, settings)


def extreme_sample(scores: np.ndarray, design: Design) -> tuple[int, int] | None:
    """For one model of several scores, the score that rests most on one sample by `associate`'s rule, and that sample.

    Both are positions in `scores`. None if the rule sets nobody aside.
    """
    p = _tested(scores, design, Settings(), 1)["p"]
    refits = _without_extremes(scores, p, design)
    # A score that varies in one sample alone has no model without it.
    found = [(p[at] / row["p"], at, sample) for at, sample, row in refits if np.isfinite(row["coef"])]
    return min(found)[1:] if found else None


def _without_extremes(values: np.ndarray, p: np.ndarray, design: Design) -> list[tuple[int, int, dict[str, Any]]]:
    """Each hit that rests on an extreme score: its position, that sample's, and its row of the table without it.

    One far score with an early event gives a tiny p on noise. Several far scores may be a rare group at high risk,
    so they are left out one at a time, and only the one whose absence raises p the most is set aside.
    """
    hits = np.flatnonzero(p < 0.05)
    own = values[np.ix_(hits, design.rows)].astype(float)
    squares = (own - np.nanmean(own, axis=1, keepdims=True)) ** 2
    share = np.maximum(_EXTREME_SDS**2 / (np.isfinite(own).sum(axis=1) - 1), _EXTREME_SHARE)
    which, rows = np.nonzero(squares > (share * np.nansum(squares, axis=1))[:, None])
    pathways, samples = hits[which], design.rows[rows]
    trials = values[pathways].astype(float)
    trials[np.arange(len(trials)), samples] = np.nan
    without = _tested(trials, design, Settings(), 1)
    resting = np.flatnonzero(without["p"] > np.maximum(_RISE * p[pathways], _BEYOND_DOUBT))
    chosen = {pathways[trial]: trial for trial in sorted(resting, key=lambda trial: without["p"][trial])}
    return [
        (pathway, samples[trial], {name: column[trial] for name, column in without.items()})
        for pathway, trial in chosen.items()
    ]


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
