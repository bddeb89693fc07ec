"""Reference numbers are from R 4.2.2, stats::mantelhaen.test, and coin 1.4.2, cmh_test."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import chi2_contingency, contingency
from statsmodels.stats.contingency_tables import StratifiedTable, Table2x2
from statsmodels.stats.proportion import score_test_proportions_2indep

from retest.stats.stratified.association import cochran_mantel_haenszel, pearson_test
from retest.stats.stratified.homogeneity import breslow_day
from retest.stats.stratified.ratios import odds_ratio, relative_risk

# Job satisfaction by income and sex, and rabbits given penicillin (Agresti 2002).
JOBS = np.array(
    [
        [[1, 3, 11, 2], [2, 3, 17, 3], [0, 1, 8, 5], [0, 2, 4, 2]],
        [[1, 1, 2, 1], [0, 3, 5, 1], [0, 0, 7, 3], [0, 1, 9, 6]],
    ]
)
RABBITS = np.array([[[0, 6], [0, 5]], [[3, 3], [0, 6]], [[6, 0], [2, 4]], [[5, 1], [6, 0]], [[2, 0], [5, 0]]])


def interval(ratio):
    return ratio.estimate, ratio.ci_low, ratio.ci_high


@given(arrays(int, (3, 2, 2), elements=st.integers(1, 60), fill=st.nothing()))
def test_full_tables_equal_statsmodels(tables):
    reference = StratifiedTable([table[::-1, ::-1] for table in tables])
    assert interval(odds_ratio(tables)) == pytest.approx(
        (reference.oddsratio_pooled, *reference.oddsratio_pooled_confint())
    )
    assert relative_risk(tables).estimate == pytest.approx(reference.riskratio_pooled)
    assert cochran_mantel_haenszel(tables).statistic == pytest.approx(reference.test_null_odds().statistic)
    if abs(reference.oddsratio_pooled - 1) > 1e-3:
        expected = [reference.test_equal_odds(adjust=adjust).statistic for adjust in (False, True)]
        assert [test.statistic for test in breslow_day(tables)] == pytest.approx(expected, abs=1e-7)
    one = Table2x2(tables[0, ::-1, ::-1])
    assert interval(odds_ratio(tables[:1])) == pytest.approx((one.oddsratio, *one.oddsratio_confint()))
    assert interval(relative_risk(tables[:1])) == pytest.approx((one.riskratio, *one.riskratio_confint()))
    assert pearson_test(tables[0]).statistic == pytest.approx(chi2_contingency(tables[0], False).statistic)


def test_larger_tables_equal_coin():
    scores = [1, 2, 3, 4]
    tests = [
        cochran_mantel_haenszel(JOBS),
        cochran_mantel_haenszel(JOBS, outcome_scores=scores),
        cochran_mantel_haenszel(JOBS, exposure_scores=scores, outcome_scores=scores),
    ]
    assert [test.statistic for test in tests] == pytest.approx([10.2000888, 9.22585873, 2.57361196**2])
    assert [test.df for test in tests] == [9, 3, 1]


def test_sparse_strata_with_empty_margins_equal_r():
    test = cochran_mantel_haenszel(RABBITS)
    assert (test.statistic, test.p_value) == pytest.approx((5.6571428571, 0.0173844204))
    assert test.p_simulated == pytest.approx(0.0399449036, abs=0.012)
    assert interval(odds_ratio(RABBITS)) == pytest.approx((7, 1.0267126885, 47.7251333802))
    assert interval(odds_ratio(RABBITS[:3])) == pytest.approx((math.inf, 2.07867986, math.inf), rel=1e-4)


@pytest.mark.parametrize(
    "table", [[[5, 0], [3, 4]], [[0, 7], [2, 9]], [[90_000, 0], [80_000, 400]], [[1, 0], [0, 1]]]
)
def test_an_empty_cell_gets_the_exact_interval(table):
    ratio = odds_ratio([table])
    assert (ratio.ci_low, ratio.ci_high) == pytest.approx(
        tuple(contingency.odds_ratio(table).confidence_interval())
    )
    assert ratio.estimate in (0, math.inf)


@pytest.mark.parametrize("table", [[[5, 0], [3, 4]], [[6, 3], [9, 0]], [[4, 5], [0, 9]]])
def test_a_relative_risk_with_an_empty_cell_inverts_the_score_test(table):
    (d, c), (b, a) = table
    ratio = relative_risk([table])
    limits = [limit for limit in (ratio.ci_low, ratio.ci_high) if 0 < limit < math.inf]
    p_values = [
        score_test_proportions_2indep(a, a + b, c, c + d, limit, "ratio", correction=False).pvalue
        for limit in limits
    ]
    assert p_values == pytest.approx([0.05] * (1 + bool(a and c)))


def test_matched_pairs_give_mcnemar_and_no_breslow_day():
    pairs = (
        [[[1, 0], [0, 1]]] * 30 + [[[0, 1], [1, 0]]] * 12 + [[[1, 0], [1, 0]]] * 20 + [[[0, 1], [0, 1]]] * 8
    )
    assert cochran_mantel_haenszel(pairs).statistic == pytest.approx(18**2 / 42)
    spread = math.exp(1.959964 * math.sqrt(1 / 30 + 1 / 12))
    assert interval(odds_ratio(pairs)) == pytest.approx((2.5, 2.5 / spread, 2.5 * spread))
    spread = math.exp(1.959964 * math.sqrt(42 / (38 * 20)))
    assert interval(relative_risk(pairs)) == pytest.approx((1.9, 1.9 / spread, 1.9 * spread))
    assert breslow_day(pairs)[0].sparse


def test_breslow_day_survives_a_common_odds_ratio_of_one_in_a_cube():
    test, _ = breslow_day([[[8, 2], [2, 8]], [[2, 8], [8, 2]]])
    assert (test.statistic, test.df) == pytest.approx((14.4, 1))


def test_strata_run_along_the_first_axis_of_a_cube():
    assert odds_ratio([[[1, 2], [3, 12]], [[10, 10], [10, 20]]]).estimate == pytest.approx(2)


def test_a_tiny_p_value_does_not_round_to_zero():
    assert 0 < cochran_mantel_haenszel([[[300, 30], [30, 300]]]).p_value < 1e-90


def test_categories_that_never_meet_cost_no_df():
    tables = np.zeros((2, 4, 2))
    tables[0, :2] = tables[1, 2:] = [[20, 10], [10, 20]]
    assert cochran_mantel_haenszel(tables).df == 2


def test_simulated_breslow_day_matches_the_listed_conditional_distribution():
    tables = np.array([[[3, 3], [0, 6]], [[6, 1], [2, 4]], [[2, 3], [4, 1]]])
    move, chances = np.array([[1, -1], [-1, 1]]), {}
    for steps in product(range(-6, 7), repeat=2):
        other = tables + np.multiply.outer([*steps, -sum(steps)], move)
        if other.min() >= 0:
            statistic = StratifiedTable(list(other)).test_equal_odds().statistic
            chances[steps] = statistic, 1 / math.prod(map(math.factorial, other.ravel().tolist()))
    extreme = sum(chance for statistic, chance in chances.values() if statistic >= chances[0, 0][0] - 1e-9)
    exact = extreme / sum(chance for _, chance in chances.values())
    assert breslow_day(tables)[0].p_simulated == pytest.approx(exact, abs=3 * math.sqrt(exact / 2000))


@pytest.mark.parametrize("method", [odds_ratio, relative_risk, cochran_mantel_haenszel])
def test_a_single_table_is_one_stratum(method):
    table = [[12, 5], [7, 16]]
    assert method(table) == method(pd.DataFrame(table)) == method([table])
    with pytest.raises(ValueError, match=r"tables has shape \(2,\)"):
        method(table[0])
