from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import optimize, special

from retest.stats.error_rates.model import best_partition, fit_error_rates


def strata(least, most):
    table = arrays(np.int64, (2, 2), elements=st.integers(0, 25), fill=st.nothing()).filter(np.any)
    return st.lists(table, min_size=least, max_size=most).map(np.array)


def expected_counts(tables, rate, shares):
    """Straight from the two classes."""
    event = np.array([rate, 1 - rate])
    shares = np.asarray(shares)[:, None, None]
    cells = shares * np.outer(event, event) + (1 - shares) * np.outer(1 - event, 1 - event)
    return cells * tables.sum((1, 2), keepdims=True)


def partitions(members):
    if not members:
        yield []
        return
    first, *rest = members
    for others in partitions(rest):
        yield [(first,), *others]
        for place, group in enumerate(others):
            yield [*others[:place], (first, *group), *others[place + 1 :]]


def lowest_aic(tables):
    @cache
    def aic(group):
        return fit_error_rates(tables[list(group)], [0] * len(group)).fit.aic

    return min(sum(map(aic, partition)) for partition in partitions(list(range(len(tables)))))


@settings(max_examples=25)
@given(strata(1, 3))
def test_fit_matches_a_numerical_maximisation_on_and_off_the_boundary(tables):
    def g2(values):
        return 2 * special.rel_entr(tables, expected_counts(tables, values[0], values[1:])).sum()

    bounds = [(1e-9, 0.5)] + [(0, 1)] * len(tables)
    searches = (
        optimize.minimize(g2, [rate] + [0.5] * len(tables), bounds=bounds, tol=1e-12) for rate in (0.05, 0.3)
    )
    fit = fit_error_rates(tables, [0] * len(tables))
    assert fit.fit.g2 == pytest.approx(min(search.fun for search in searches), abs=1e-4)
    shares = np.nan_to_num(fit.class_share, nan=0.5)
    assert fit.fitted == pytest.approx(expected_counts(tables, fit.error_rate[0], shares), abs=1e-6)


def test_one_stratum_gives_mcnemars_test():
    fit = fit_error_rates([[[867, 75], [109, 725]]], [0])
    assert (fit.fit.x2, fit.fit.df, fit.at_limit) == (pytest.approx(34**2 / 184), 1, False)


def test_limits_are_marked_and_get_no_chi_square_p():
    fit = fit_error_rates([[[500, 200], [200, 10]], [[50, 0], [0, 50]], [[50, 90], [90, 50]]], [0, 1, 2])
    assert fit.error_rate == pytest.approx([420 / 1820, 0, 0.5])
    assert fit.class_share == pytest.approx([0, 0.5, np.nan], nan_ok=True, abs=1e-9)
    assert fit.boundary.tolist() == [True, False, True]
    assert np.isnan(fit.fit.p_value)


@settings(max_examples=30)
@given(strata(1, 6))
def test_best_partition_equals_brute_force(tables):
    assert fit_error_rates(tables, best_partition(tables)).fit.aic == pytest.approx(
        lowest_aic(tables), abs=1e-6
    )


def test_best_partition_need_not_keep_the_order_of_the_strata_own_rates():
    cells = [
        1036,
        463,
        438,
        1063,
        782,
        738,
        677,
        803,
        6,
        5,
        0,
        1,
        1,
        1,
        0,
        0,
        3,
        2,
        2,
        0,
        0,
        4,
        5,
        3,
        3,
        5,
        1,
        3,
        4,
        2,
        0,
        1,
    ]
    tables = np.reshape(cells, (8, 2, 2))
    groups = best_partition(tables)
    assert fit_error_rates(tables, groups).fit.aic == pytest.approx(lowest_aic(tables), abs=1e-6)
    assert (np.diff(groups[fit_error_rates(tables, range(8)).error_rate.argsort()]) < 0).any()


def test_planted_groups_are_found_among_sixty_strata():
    planted = np.arange(60) % 3
    discordant = np.array([20, 60, 150])[planted]
    tables = np.column_stack([500 - discordant, discordant, discordant + 1, 500 - discordant]).reshape(
        60, 2, 2
    )
    assert best_partition(tables).tolist() == planted.tolist()


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="nobody"):
        best_partition(np.zeros((2, 2, 2)))
    with pytest.raises(ValueError, match="groups"):
        fit_error_rates(np.ones((2, 2, 2)), [0])


def test_one_slip_in_a_billion_keeps_its_digits():
    fit = fit_error_rates([[[5 * 10**8, 1], [0, 5 * 10**8]]], [0])
    assert fit.error_rate[0] == pytest.approx(0.5e-9, rel=1e-6, abs=0)
