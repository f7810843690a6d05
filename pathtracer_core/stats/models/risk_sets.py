"""Sums over those at risk at each event of a fitted Cox model."""

import numpy as np

from pathtracer_core.stats.models.solver import Problem


class RiskSets:
    """Samples are in the solver's order, and so are events. Matrices have one row per sample or event."""

    def __init__(self, problem: Problem, predictor: np.ndarray) -> None:
        self.risk = np.exp(np.maximum(predictor - predictor.max(), -300))
        self.events = np.flatnonzero(problem.response)
        deaths = np.repeat(problem.deaths, problem.deaths)
        self._ends = np.repeat(problem.ends, problem.deaths)
        self._starts = self._ends - deaths
        # Efron takes a growing share of the tied events out of the risk set.
        self._tied_share = (problem.efron * (self.events - self._starts) / deaths)[:, None]
        #: Per event, the summed risk.
        self.totals = self._sums(np.ones((len(predictor), 1)))

    def _sums(self, values: np.ndarray) -> np.ndarray:
        running = np.vstack([np.zeros(values.shape[1]), np.cumsum(self.risk[:, None] * values, axis=0)])
        return (1 - self._tied_share) * running[self._ends] + self._tied_share * running[self._starts]

    def means(self, values: np.ndarray) -> np.ndarray:
        """Per event, the risk-weighted mean of those at risk."""
        return self._sums(values) / self.totals

    def distribute(self, per_event: np.ndarray) -> np.ndarray:
        """Shares each event's values out among those at risk. Ones give each sample's expected events."""
        steps = np.zeros((len(self.risk) + 1, per_event.shape[1]))
        np.add.at(steps, self._ends, (1 - self._tied_share) * per_event / self.totals)
        np.add.at(steps, self._starts, self._tied_share * per_event / self.totals)
        return self.risk[:, None] * np.cumsum(steps[::-1], axis=0)[::-1][1:]

    def weighted(self, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """M such that x'M is the sum over events of weight times the covariance of x and values among those at risk."""
        return self.distribute(weights[:, None]) * values - self.distribute(weights[:, None] * self.means(values))
