"""The jackknife's shortcuts against leaving each person out, and the tests of means against their peers."""

import numpy as np
import pandas as pd
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import retest
from retest.stats import (
    cronbach_alpha,
    intraclass_correlations,
    measurement_error,
    pooled_kappa,
    two_way_anova,
)
from retest.stats.homogeneity.means import equal_means, mean_change
from retest.stats.intraclass import icc_of
from retest.stats.score_error import error_trend

SEEDS = st.integers(0, 999)


def skewed(seed, people, columns):
    rng = np.random.default_rng(seed)
    return np.exp(
        rng.normal(size=(people, 1)) + rng.normal(size=(people, columns)) / 2 + np.arange(columns) / 9
    )


def without_each(values):
    return [np.delete(values, row, axis=0) for row in range(len(values))]


@given(seed=SEEDS, columns=st.integers(2, 4))
def test_the_shortcuts_equal_leaving_each_person_out(seed, columns):
    values = skewed(seed, 12, columns)
    refits = [intraclass_correlations(rest, interval="normal") for rest in without_each(values)]
    for form in ("ICC(1,1)", "ICC(A,1)", "ICC(C,1)"):
        found = icc_of(two_way_anova(values).jackknifed, form)[1:]
        assert found == pytest.approx([refit[form].estimate for refit in refits])
    alphas = [cronbach_alpha(rest).estimate for rest in without_each(values)]
    assert cronbach_alpha(values).without_each == pytest.approx(alphas)


@given(seed=SEEDS)
def test_so_do_those_of_pooled_kappa(seed):
    answers = np.random.default_rng(seed).integers(-1, 3, (25, 2, 3))
    answers[:, 0] = answers[:, 0].clip(0)
    kappas = [pooled_kappa(rest, categories=3).estimate for rest in without_each(answers)]
    assert pooled_kappa(answers, categories=3).without_each == pytest.approx(kappas)


def test_the_icc_interval_is_tukeys_on_fishers_z():
    values = skewed(3, 150, 2)
    whole, *left = (
        np.arctanh(intraclass_correlations(each)["ICC(C,1)"].estimate)
        for each in (values, *without_each(values))
    )
    df = 2 * 150 / (stats.kurtosis(left, fisher=False) - 147 / 149)
    reach = stats.t.ppf(0.975, df) * np.sqrt(149 * np.var(left))
    icc = intraclass_correlations(values)["ICC(C,1)"]
    assert [icc.ci_low, icc.ci_high] == pytest.approx(np.tanh([whole - reach, whole + reach]))


@given(seed=SEEDS)
def test_every_interval_surrounds_its_estimate(seed):
    values = skewed(seed, 15, 2)
    for found in (*measurement_error(values).values(), intraclass_correlations(values)["ICC(A,1)"]):
        assert found.ci_low < found.estimate < found.ci_high


def test_scores_that_repeat_exactly_get_no_interval():
    values = np.repeat(np.arange(20.0)[:, None], 2, axis=1)
    for found in (*intraclass_correlations(values).values(), *measurement_error(values).values()):
        assert np.isnan([found.ci_low, found.ci_high]).all()
    assert retest.icc(values).findings[0].verdict is None


def test_one_changer_among_many_does_not_prove_reliability():
    values = np.zeros((100, 2))
    values[:3], values[3, 1] = 5, 5
    assert retest.icc(values).findings[0].verdict == "inconclusive"


@given(seed=SEEDS)
def test_a_mean_change_is_the_paired_t_test(seed):
    changes = np.random.default_rng(seed).integers(-2, 3, 60)
    distinct, counts = np.unique(changes, return_counts=True)
    ours, theirs = mean_change(distinct, counts), stats.ttest_1samp(changes, 0)
    assert [ours.p_value, ours.ci_low, ours.ci_high] == pytest.approx(
        [theirs.pvalue, *theirs.confidence_interval()]
    )


def test_four_people_who_change_alike_are_no_evidence():
    assert mean_change(np.array([0, 1]), np.array([2, 4])).p_value == 2 / 2**4


def test_equal_means_is_the_repeated_measures_f_test():
    values = skewed(5, 25, 4)
    ours, wide = equal_means(two_way_anova(values)), pd.DataFrame(values)
    assert ours.statistic == pytest.approx(pingouin.rm_anova(wide)["F"][0])
    assert ours.df == pytest.approx(3 * pingouin.epsilon(wide, correction="hf"))


def test_the_trend_of_the_error_is_spearmans():
    values = skewed(6, 40, 2)
    differences = values[:, 1] - values[:, 0]
    theirs = stats.spearmanr(values.mean(axis=1), np.abs(differences - differences.mean()))
    ours = error_trend(two_way_anova(values))
    assert [ours.estimate, ours.p_value] == pytest.approx([theirs.statistic, theirs.pvalue])


def test_the_form_and_the_interval_can_be_chosen():
    values = skewed(7, 30, 3)
    (finding,) = retest.icc(values, form="ICC(C,k)", interval="normal").findings
    assert (finding.estimate, finding.quantity) == (
        pytest.approx(cronbach_alpha(values).estimate),
        "ICC(C,k)",
    )
    assert finding.ci_low == pytest.approx(cronbach_alpha(values, interval="normal").ci_low)
