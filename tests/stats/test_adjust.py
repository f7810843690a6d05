import numpy as np
import pytest

from pathtracer_core.settings import ADJUSTMENTS
from pathtracer_core.stats.adjust import adjust
from tests.stats.r_results import R, assert_agrees


@pytest.mark.parametrize("method", ["bh", "by", "bonferroni", "holm", "hochberg"])
def test_agrees_with_p_adjust(method):
    assert_agrees(adjust(R["p"], method), R[method])


def test_sidak_keeps_tiny_values():
    p = [0.2, 1e-20, 0.1, 1]
    assert_agrees(adjust(p, "sidak"), [1 - 0.8**4, 4e-20, 1 - 0.9**4, 1])
    assert_agrees(adjust(p, "sidak-step-down"), [1 - 0.8**2, 4e-20, 1 - 0.9**3, 1])


def test_adaptive_procedures_scale_by_the_estimated_nulls():
    p = np.array([0.001, 0.002, 0.003, 0.1, 0.8, 0.9])
    # (7 - rank) / (1 - p) falls to 3 / 0.9 and then rises, which makes 4 nulls; the first stage rejects 3.
    assert_agrees(adjust(p, "adaptive-bh"), adjust(p) * 4 / 6)
    assert_agrees(adjust(p, "two-stage-bh"), adjust(p) * 3 / 6)


@pytest.mark.parametrize("method", ADJUSTMENTS)
def test_missing_values_are_not_tests(method):
    p = np.array([0.01, 0.0, 1.0, 1.0, 0.3])
    assert_agrees(adjust(np.insert(p, 2, np.nan), method), np.insert(adjust(p, method), 2, np.nan))
    assert np.isnan(adjust([np.nan], method)).all()
    assert adjust([0.001, 0.002], method).min() > 0
