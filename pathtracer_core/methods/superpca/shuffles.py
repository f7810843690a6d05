"""Shuffles of the samples, several times faster than `Generator.permuted`, and the same for a seed."""

import numpy as np

from pathtracer_core.compute.compiled import kernel

#: A shuffle takes about 1.4 random numbers a sample, as some are too large for their place.
_NUMBERS_PER_SAMPLE = 1.5


class Shuffles:
    """An endless supply."""

    def __init__(self, n_samples: int, seed: list[int]) -> None:
        self._source, self._unused = np.random.PCG64(seed), np.empty(0, np.uint32)
        self._picks = np.empty(n_samples, np.uint32)

    def take(self, count: int) -> np.ndarray:
        """The next ones, as rows."""
        rows, done = np.empty((count, len(self._picks)), np.uint32), 0
        while done < count:
            fresh = self._source.random_raw(int(_NUMBERS_PER_SAMPLE * rows[done:].size / 2) + 1).view(np.uint32)
            numbers = np.concatenate([self._unused, fresh])
            done, used = _fisher_yates(numbers, self._picks, rows, done)
            self._unused = numbers[used:]
        return rows


@kernel
def _fisher_yates(numbers: np.ndarray, picks: np.ndarray, rows: np.ndarray, done: int) -> tuple[int, int]:
    """Fills in rows until the numbers run out. Returns how many rows are done, and how many numbers they used."""
    n, at = len(picks), 0
    for row in range(done, len(rows)):
        place, mask, used = n - 1, (1 << 32) - 1, at
        while place > 0:
            while mask >> 1 >= place:
                mask >>= 1
            while place > mask >> 1:  # A pick that is too large is overwritten: a branch would often be mispredicted.
                if at == len(numbers):
                    return row, used
                pick = numbers[np.uintp(at)] & mask
                picks[np.uintp(place)] = pick
                place, at = place - (pick <= place), at + 1
        for i in range(n):
            rows[row, i] = i
        for back in range(1, n):
            one, other = np.uintp(n - back), picks[np.uintp(n - back)]
            rows[row, one], rows[row, other] = rows[row, other], rows[row, one]
    return len(rows), at


@kernel
def deal(scores: np.ndarray, shuffles: np.ndarray, which: np.ndarray, dealt: np.ndarray) -> None:
    """Row k of the scores, with its j-th value moved to place `shuffles[which[k], j]`."""
    for k in range(len(scores)):
        shuffle = np.uintp(which[k])
        for j in range(scores.shape[1]):
            dealt[k, shuffles[shuffle, j]] = scores[k, j]
