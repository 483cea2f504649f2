"""A seeded part of `benchmarks/false_claims.py`. Its bounds are wider than the benchmark's, for its few runs."""

import numpy as np
import pytest

from benchmarks import designs, false_claims

pytestmark = pytest.mark.slow


def by_name(design):
    return design.__name__


@pytest.mark.parametrize("design", designs.EMPTY, ids=by_name)
def test_nothing_is_claimed_where_there_is_nothing(design):
    written = false_claims.rates(design, range(12))
    assert written.claims <= 2 / 12
    assert not written.covers < 10 / 12
    assert false_claims.rates(design, [12], uses_init=True).claims == 0


@pytest.mark.parametrize("design", designs.REAL, ids=by_name)
def test_real_effects_are_found_and_covered(design):
    found = false_claims.rates(design, range(20))
    assert found.claims >= designs.REAL[design]
    assert design is not designs.only_peoples_means_differ or found.tracks <= 2 / 20
    if design is designs.rmse_with_a_long_tail and 17 / 20 <= found.covers < 0.9:
        pytest.xfail("The interval of RMSE is too narrow for a very long tail: see docs/evaluation.md.")
    assert found.covers >= 0.9


def test_the_best_of_twenty_scores_chance():
    assert np.isclose(false_claims.rates(designs.best_of_twenty, range(30)).score, 0.5, atol=0.03)


def test_clean_tables_are_rarely_stopped_or_called_leaky():
    assert false_claims.alarms(range(150)) <= false_claims.MOST_ALARMS
