"""The ICC and alpha against pingouin and R, and where pingouin goes wrong."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from retest.stats.anova import two_way_anova
from retest.stats.cronbach import cronbach_alpha
from retest.stats.intraclass import intraclass_correlations
from retest.stats.score_error import measurement_error


def scores(seed, people, columns):
    rng = np.random.default_rng(seed)
    return (
        2 * rng.normal(size=(people, 1)) + rng.normal(size=(people, columns)) + rng.normal(size=columns) / 2
    )


def iccs(values):
    return intraclass_correlations(two_way_anova(values))


@pytest.mark.parametrize(("people", "occasions"), [(12, 2), (15, 5), (200, 3)])
def test_the_six_forms_match_pingouin(people, occasions, monkeypatch):
    monkeypatch.setitem(pingouin.options, "round.column.CI95", None)
    values = scores(people, people, occasions)
    long = pd.DataFrame(values).reset_index().melt("index")
    theirs = pingouin.intraclass_corr(long, "index", "variable", "value").set_index("Type")
    for form, icc in intraclass_correlations(values, interval="normal").items():
        row = theirs.loc[form]
        assert [icc.estimate, icc.ci_low, icc.ci_high, icc.statistic, icc.df2, icc.p_value] == pytest.approx(
            [row["ICC"], *row["CI95"], row["F"], row["df2"], row["pval"]]
        )


@given(seed=st.integers(0, 999), unit=st.sampled_from([1e-9, 1, 1e9]), origin=st.sampled_from([0, 1e7]))
def test_the_icc_does_not_depend_on_unit_or_origin(seed, unit, origin):
    values = scores(seed, 20, 3)
    moved = iccs((values + origin) * unit)["ICC(A,1)"]
    assert moved.cells() == pytest.approx(iccs(values)["ICC(A,1)"].cells(), abs=1e-6, rel=1e-6)


def test_no_error_variance_is_an_icc_of_one_and_no_variance_is_none():
    first = np.linspace(0.1, 9.7, 1001)
    for icc in iccs(np.c_[first, first, first]).values():
        assert (icc.estimate, icc.p_value) == (1, 0)
    shifted = iccs(np.c_[first, first + 0.3])
    assert (shifted["ICC(C,1)"].estimate, shifted["ICC(A,1)"].p_value) == (1, 0)
    assert shifted["ICC(A,1)"].estimate == pytest.approx(first.var(ddof=1) / (first.var(ddof=1) + 0.045))
    assert all(np.isnan(icc.estimate) for icc in iccs(np.full((1001, 3), 0.1)).values())


def test_limits_of_agreement_come_from_the_paired_differences():
    values = scores(1, 25, 2)
    differences = values[:, 1] - values[:, 0]
    error = measurement_error(two_way_anova(values))
    paired = stats.ttest_rel(values[:, 1], values[:, 0]).confidence_interval()
    assert (error["bias"].ci_low, error["bias"].ci_high) == pytest.approx(paired)
    upper = differences.mean() + 1.959964 * differences.std(ddof=1)
    assert error["upper_limit"].estimate == pytest.approx(upper)


def test_a_negative_occasion_variance_counts_as_zero_in_the_sem():
    sem = measurement_error(two_way_anova([[1, 2], [4, 3], [5, 6], [9, 8]]), interval="normal")["sem"]
    assert sem.estimate == pytest.approx(np.sqrt(2 / 3))
    assert [sem.ci_low, sem.ci_high] == pytest.approx(np.sqrt(2 / stats.chi2.ppf([0.975, 0.025], 3)))


def test_item_statistics_match_psych_2_2_9():
    items = [
        [1, 2, 3, 4, 5, 3, 2, 4],
        [2, 2, 4, 4, 5, 2, 1, 5],
        [1, 3, 3, 5, 4, 3, 2, 3],
        [3, 1, 4, 3, 5, 4, 2, 4],
    ]
    found = cronbach_alpha(np.transpose(items))
    assert found.estimate == pytest.approx(0.885182096)
    assert found.alpha_if_dropped == pytest.approx([0.779342723, 0.816326531, 0.893617021, 0.898064516])
    assert found.item_total == pytest.approx([0.936703061, 0.844736791, 0.632851188, 0.621674886])


@given(seed=st.integers(0, 999))
def test_alpha_is_the_average_consistency_icc_of_the_complete_cases(seed):
    values = scores(seed, 30, 4)
    values[:9:2, 1] = values[20:, 3] = np.nan
    alpha, icc = cronbach_alpha(values), iccs(values)["ICC(C,k)"]
    assert alpha.n == 15
    assert alpha.estimate == pytest.approx(pingouin.cronbach_alpha(pd.DataFrame(values).dropna())[0])
    assert (alpha.ci_low, alpha.ci_high) == pytest.approx((icc.ci_low, icc.ci_high))


@pytest.mark.parametrize(
    ("people", "items", "turned"), [(60, 6, []), (60, 6, [0]), (60, 6, [1, 3, 5]), (12, 20, [4])]
)
def test_reversed_items_are_found_even_when_they_are_half(people, items, turned):
    values = scores(2, people, items)
    values[:, turned] *= -1
    assert list(np.flatnonzero(cronbach_alpha(values).looks_reversed)) == turned


@pytest.mark.parametrize("function", [two_way_anova, cronbach_alpha])
@pytest.mark.parametrize("values", [[1, 2, 3], [[1], [2]], [[1, np.inf], [2, 3]]])
def test_bad_scores_are_refused(function, values):
    with pytest.raises(ValueError, match=r"^scores "):
        function(values)
