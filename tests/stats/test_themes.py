"""Grouping overlapping sets, against the rule written out with Python's sets."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pathtracer_core.stats.themes import representatives


def grouped(sets, order=None):
    order = np.arange(len(sets)) if order is None else np.array(order)
    genes = np.concatenate([sorted(each) for each in sets])
    return representatives(genes, np.array([len(each) for each in sets]), order).tolist()


def by_the_rule(sets, order):
    chosen = []
    for at in order:
        own = sets[at]
        leaders = [other for other, theme in zip(order, chosen, strict=False) if other == theme]
        sizes = {other: sorted((len(own), len(sets[other]))) for other in leaders}
        alike = [other for other in leaders if len(own & sets[other]) >= max(sizes[other][0] / 2, sizes[other][1] / 20)]
        chosen.append(max(alike, key=lambda other: len(own & sets[other]) / len(own | sets[other]), default=at))
    return chosen


@given(st.lists(st.sets(st.integers(0, 30), min_size=1, max_size=25), min_size=1, max_size=25), st.data())
def test_each_set_joins_the_better_representative_that_it_is_most_like(sets, data):
    order = data.draw(st.permutations(range(len(sets))))
    assert grouped(sets, order) == by_the_rule(sets, order)
    first = data.draw(st.integers(1, len(sets)))
    assert grouped(sets, order[:first]) == grouped(sets, order)[:first]


def test_a_chain_of_overlaps_is_not_one_theme():
    assert grouped([set(range(start, start + 10)) for start in (0, 5, 10, 15)]) == [0, 0, 2, 2]


def test_a_vast_set_neither_swallows_small_ones_nor_joins_them():
    vast, small, large = set(range(2000)), set(range(20)), set(range(500, 900))
    assert grouped([vast, small, large]) == [0, 1, 0]
    assert grouped([small, vast]) == [0, 1]


def test_random_sets_stay_apart():
    rng = np.random.default_rng(0)
    sets = [set(rng.choice(17_000, size, replace=False)) for size in rng.integers(10, 500, 400)]
    assert grouped(sets) == list(range(400))
