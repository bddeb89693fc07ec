"""The ICC on scores with gaps, the columns' means, and what a design can separate."""

import numpy as np
import pandas as pd
import pingouin
import pytest

import components
from retest.stats import (
    generalizability,
    intraclass_correlations,
    measurement_error,
    one_way_anova,
    reml_anova,
    two_way_anova,
)
from retest.stats.components.columns import Columns
from retest.stats.homogeneity.means import equal_means


def marks(seed=0, people=40, raters=4):
    rng = np.random.default_rng(seed)
    return 2 * rng.normal(size=(people, 1)) + np.arange(raters) / 2 + rng.normal(size=(people, raters))


@pytest.mark.parametrize("sampled", [False, True])
def test_without_gaps_reml_gives_the_complete_results(sampled):
    fitted, complete = reml_anova(marks()), two_way_anova(marks())
    for statistic in (intraclass_correlations, measurement_error):
        for name, found in statistic(fitted, sampled=sampled).items():
            expected = statistic(complete, sampled=sampled)[name]
            assert found.estimate == pytest.approx(expected.estimate)
            assert [found.ci_low, found.ci_high] == pytest.approx(
                [expected.ci_low, expected.ci_high], rel=0.01
            )
    assert Columns.of(fitted.fit).equal_means().statistic == pytest.approx(equal_means(complete).statistic)
    assert Columns.of(fitted.fit).shifts == pytest.approx(marks().mean(axis=0) - marks().mean())


def test_raters_as_a_sample_widen_absolute_agreement_alone():
    these, others = (intraclass_correlations(marks(raters=5), sampled=each) for each in (False, True))
    assert others["ICC(A,1)"].ci_low < these["ICC(A,1)"].ci_low - 0.1
    assert others["ICC(C,1)"] == these["ICC(C,1)"]


def test_k_is_the_harmonic_mean_and_single_scores_are_left_out():
    scores = marks()
    scores[:20, 2:] = scores[0, 1] = np.nan
    forms, k = intraclass_correlations(reml_anova(scores)), 39 / (19 / 2 + 20 / 4)
    single = forms["ICC(A,1)"]
    assert single.n == 39
    assert forms["ICC(A,k)"].estimate == pytest.approx(k * single.estimate / (1 + (k - 1) * single.estimate))


def test_the_one_way_table_ignores_the_order_of_repeats():
    shuffled = np.random.default_rng(1).permuted(marks(), axis=1)
    found, expected = (
        intraclass_correlations(each)["ICC(1,1)"] for each in (one_way_anova(shuffled), marks())
    )
    assert (found.estimate, found.df2) == pytest.approx((expected.estimate, expected.df2))
    assert measurement_error(one_way_anova(shuffled))["sem"].estimate ** 2 == pytest.approx(
        marks().var(1, ddof=1).mean()
    )


def test_severity_allows_for_which_subjects_a_rater_got():
    scores = marks(people=600, raters=3) - np.arange(3) / 2
    best = scores[:, 1] > 0
    scores[best, 0] = scores[~best, 2] = np.nan
    assert np.nanmean(scores[:, 2]) - np.nanmean(scores[:, 0]) > 2.5
    assert np.abs(Columns.of(reml_anova(scores).fit).shifts).max() < 0.2


def test_the_relative_coefficient_of_items_is_alpha():
    found = generalizability(marks(), {"item": range(4)}).coefficient({"item": 4}, "relative")
    assert found.estimate == pytest.approx(pingouin.cronbach_alpha(pd.DataFrame(marks()))[0])


def joined(present, facets):
    scores = np.where(present, np.random.default_rng(2).normal(size=present.shape), np.nan)
    study = generalizability(scores.reshape(len(scores), -1), components.facets_of(facets))
    return {term: others for term, others in study.joined.items() if others}, study


def test_raters_nested_in_subjects_are_joined_with_their_pair():
    present = np.broadcast_to(np.eye(12).repeat(2, axis=1)[:, None], (12, 3, 24))
    assert joined(present, {"item": 3, "rater": 24})[0] == {
        "subject:rater": ["rater"],
        "error": ["item:rater"],
    }


def test_a_new_rater_on_each_occasion_leaves_one_error():
    present = np.eye(4)[(np.arange(40)[:, None] + [0, 1]) % 4].transpose(0, 2, 1)
    terms, study = joined(present, {"rater": 4, "occasion": 2})
    assert terms == {"error": ["subject:rater", "subject:occasion"]}
    assert study.reliabilities() == {"inter_rater": None, "intra_rater": None}
    assert study.error_weights({"rater": 3, "occasion": 2}, "relative")[-1] == 1 / 2


@pytest.mark.parametrize("family", ["icc", "generalizability"])
def test_the_intervals_cover_on_average(family, monkeypatch):
    monkeypatch.setattr(components, "POPULATION", 4000)
    monkeypatch.setattr(components, "SHAPES", {"floored": components.SHAPES["floored"]})
    rates = [rate for _, kind, rate in components.cells(40, [30], [family]) if kind == "coverage"]
    assert 0.9 <= np.mean(rates) < 0.995
