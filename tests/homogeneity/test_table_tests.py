from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats
from statsmodels.stats.contingency_tables import SquareTable, cochrans_q

from retest.stats.homogeneity.occasions import madansky
from retest.stats.homogeneity.permutation import permutation_test
from retest.stats.homogeneity.quadratic import bhapkar, bowker, stuart_maxwell

ROWS = "000 001 012 112 122 222 011 022 210 111 002 121"
PATTERNS = np.array([[*map(int, row)] for row in ROWS.split()])


def square(least, most):
    return st.integers(2, 5).flatmap(lambda k: arrays(np.int64, (k, k), elements=st.integers(least, most)))


def swapped_tail(table):
    """The permutation p-value from the binomial distribution of every pair of cells."""
    rows, columns = np.triu_indices(len(table), 1)
    people = (table + table.T)[rows, columns]
    up = np.array(list(product(*(range(m + 1) for m in people))))
    swapped = np.zeros((len(up), *table.shape), int) + np.diag(table.diagonal())
    swapped[:, rows, columns], swapped[:, columns, rows] = up, people - up
    reached = stuart_maxwell(swapped).statistic >= stuart_maxwell(table).statistic - 1e-9
    return stats.binom.pmf(up, people, 0.5).prod(1)[reached].sum()


@given(square(1, 40))
def test_full_tables_match_statsmodels(table):
    reference, marginal = SquareTable(table, shift_zeros=False), stuart_maxwell(table)
    for ours, theirs in [
        (marginal, reference.homogeneity("stuart_maxwell")),
        (bhapkar(marginal), reference.homogeneity("bhapkar")),
        (bowker(table), reference.symmetry()),
    ]:
        assert (ours.statistic, ours.df) == pytest.approx((theirs.statistic, theirs.df), abs=1e-8)
        assert ours.p_value == pytest.approx(theirs.pvalue, abs=1e-6)


@given(square(0, 2).filter(np.any))
def test_order_of_categories_and_unused_ones_do_not_matter(table):
    one, other = stuart_maxwell(table), stuart_maxwell(np.pad(table.T[::-1, ::-1], 1))
    assert (float(one.statistic), one.df) == pytest.approx((float(other.statistic), other.df))


def test_empty_cells_get_no_half_and_the_input_is_untouched():
    table = np.array([[10.0, 4, 0], [0, 8, 3], [0, 0, 6]])
    test = stuart_maxwell(table)
    assert (test.statistic, test.df, test.p_value) == pytest.approx((7, 2, 0.0301973834))
    assert table[0, 2] == 0


def test_categories_that_never_mix_cost_no_df():
    test = stuart_maxwell([[5, 4, 0, 0], [1, 5, 0, 0], [0, 0, 5, 10**9], [0, 0, 10**9, 5]])
    assert (test.statistic, test.df) == pytest.approx((9 / 5, 2))


def test_nobody_changing_gives_no_df_and_a_p_of_one():
    table = np.diag([4, 0, 7])
    for test in (stuart_maxwell(table), bhapkar(stuart_maxwell(table)), bowker(table)):
        assert (test.statistic, test.df, test.p_value) == (0, 0, 1)
    assert permutation_test(table).p_value == 1


def test_bhapkar_does_not_exist_when_everyone_moves_alike():
    assert np.isnan(bhapkar(stuart_maxwell([[0, 3, 0], [0, 0, 4], [0, 0, 0]])).p_value)


def test_bhapkar_is_the_wald_test_on_the_bootstrap_covariance():
    table = np.array([[20, 12, 3], [4, 15, 9], [2, 5, 30]])
    resamples = np.random.default_rng(0).multinomial(100, table.ravel() / 100, 200_000).reshape(-1, 3, 3)
    covariance = np.cov((resamples.sum(1) - resamples.sum(2))[:, :2].T)
    difference = (table.sum(0) - table.sum(1))[:2]
    wald = difference @ np.linalg.solve(covariance, difference)
    assert bhapkar(stuart_maxwell(table)).statistic == pytest.approx(wald, rel=0.01)


@given(arrays(np.int64, (3, 3), elements=st.integers(0, 4)).filter(np.any))
def test_small_tables_are_permuted_exactly_with_ties_counted(table):
    test = permutation_test(table)
    assert (test.p_value, test.method) == (pytest.approx(swapped_tail(table)), "exact")


@pytest.mark.parametrize(
    "table", [[[0, 18, 14], [10, 0, 15], [8, 9, 0]], [[0, 50, 9], [32, 0, 9], [3, 6, 0]]]
)
def test_simulation_agrees_with_the_exact_distribution(table):
    test = permutation_test(table)
    assert (test.p_value, test.method) == (
        pytest.approx(swapped_tail(np.array(table)), abs=0.01),
        "simulated",
    )


def test_every_swap_ties_when_each_change_is_unique():
    assert permutation_test(np.eye(33, k=1, dtype=int)).p_value == 1


def test_a_p_too_small_to_simulate_is_bounded_and_never_zero():
    table = np.array([[0, 24, 22], [3, 0, 20], [2, 4, 0]])
    test = permutation_test(table)
    assert test.method == "bound"
    assert swapped_tail(table) <= test.p_value < 1e-5
    assert permutation_test(table * 10**6).p_value > 0


def test_madansky_matches_r():
    # R coin 1.4-2, mh_test.
    counts = np.array([9, 4, 3, 5, 2, 8, 4, 1, 1, 7, 2, 1])
    test = madansky(PATTERNS[:, None], categories=3, counts=counts)
    assert (*test.statistic, *test.df, *test.p_value) == pytest.approx((25.65, 4, 3.72253e-05), rel=1e-5)


def test_sparse_occasions_get_the_permutation_p_of_r():
    # R coin 1.4-2, mh_test with 400,000 resamples.
    overall = madansky(PATTERNS[:, None], categories=3)
    assert overall.statistic == pytest.approx([5.515152])
    assert overall.permutation_p == pytest.approx([0.2679], abs=0.03)


def test_two_categories_give_cochrans_q_on_complete_cases():
    answers = np.random.default_rng(1).integers(2, size=(90, 3, 4))
    test = madansky(answers, categories=2)
    for item in range(3):
        assert test.statistic[item] == pytest.approx(cochrans_q(answers[:, item]).statistic)


def test_a_stray_code_is_refused_and_not_counted_as_an_event():
    with pytest.raises(ValueError, match="answers"):
        madansky(PATTERNS[:, None], categories=2)
