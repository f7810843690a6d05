"""The scores that a new reference sample would stay within, on all pathways at once."""

import numpy as np

#: The share of new references that should pass a limit on any pathway. Real normal tissue has more outliers than the
#: model expects, so about twice as many do.
_OUTSIDE = 0.025
#: Leaving one out must leave two, to have an SD.
FEWEST_REFERENCES = 3


def without_each(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the mean and the SD of the other cells in its row."""
    n, mean = values.shape[1], values.mean(axis=1, keepdims=True, dtype=float)
    own = values - mean
    squares = np.square(own).sum(axis=1, keepdims=True) - np.square(own) * n / (n - 1)
    return mean - own / (n - 1), np.sqrt(np.maximum(squares, 0) / (n - 2))


def reach(scores: np.ndarray, left_out: np.ndarray, least_sd: np.ndarray, *, one_sided: bool) -> float:
    """How many SDs from the references' mean a new reference would lie on its most extreme pathway.

    `scores` are pathways by references, and `left_out` are the scores that each would get if it were new. Each is set
    against the others in turn. The result is an upper prediction limit for their extremes, taken as log-normal.
    """
    from scipy.special import stdtrit

    mean, sd = without_each(scores)
    sd = np.maximum(sd, least_sd[:, None])
    z = np.divide(left_out - mean, sd, out=np.zeros(sd.shape), where=sd > 0)
    logs, n = np.log(np.nanmax(z if one_sided else np.abs(z), axis=0, initial=1)), scores.shape[1]
    return float(np.exp(logs.mean() + stdtrit(n - 1, 1 - _OUTSIDE) * logs.std(ddof=1) * np.sqrt(1 + 1 / n)))
