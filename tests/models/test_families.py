"""Ordinal and linear models against R, against brute force, and on awkward answers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import special

from models.long_form import long_form
from retest.stats.models import (
    ConvergenceError,
    Predictor,
    fit_gee,
    fit_glmm,
    linear_model,
    logistic_model,
    ordinal_model,
    predict,
)
from retest.stats.models.model import Reason
from retest.stats.models.nested import Nested
from retest.stats.models.proportional import proportional_odds

REFERENCE = Path(__file__).parent / "reference"
TERMS = ["item", "occasion", "sex", "mood", ("sex", "mood")]


def panel():
    """The ratings, the scores and the predictors that R was given."""
    rows = pd.read_csv(REFERENCE / "data.csv")
    ratings, scores, mood = np.full((40, 5, 3), -1), np.full((40, 5, 3), np.nan), np.zeros((40, 1, 3))
    at = rows.id, rows["item"], rows.occasion
    ratings[at], scores[at], mood[rows.id, 0, rows.occasion] = rows.rating, rows.score, rows.mood
    return ratings, scores, {"sex": Predictor(np.arange(40)[:, None, None] % 2, 2), "mood": Predictor(mood)}


def in_r(model):
    values = pd.read_csv(REFERENCE / "values.csv").query("model == @model")
    return {name: rows.value.to_numpy() for name, rows in values.groupby("name")}


def table(fit):
    parts = [*([fit.thresholds()] if fit.model.family.name == "ordinal" else []), fit.coefficients()[1]]
    return {
        name: np.concatenate([part.cells()[name] for part in parts]) for name in ("estimate", "se", "ci_low")
    }


@pytest.mark.parametrize(
    "name",
    [
        "ordinal gee",
        "ordinal subject",
        "ordinal item",
        "linear gee",
        "linear subject",
        "linear subject:item",
        "linear item",
    ],
)
def test_estimates_are_those_of_r(name):
    (family, effect), (ratings, scores, predictors), theirs = name.split(), panel(), in_r(name)
    build, answers = (ordinal_model, ratings) if family == "ordinal" else (linear_model, scores)
    model = build(answers, TERMS[effect == "item" :], predictors)
    if effect == "gee":
        fit = fit_gee(model, covariance="robust")
    else:
        fit = fit_glmm(model, random={"subject", effect}, tests="likelihood_ratio")
        assert [sd.estimate for sd in fit.sds.values()] == pytest.approx(theirs["sd"], rel=5e-4)
        assert fit.log_likelihood == pytest.approx(theirs["log_likelihood"][0], abs=2e-3)
    # geepack does not correct its exchangeable correlation for the number of coefficients.
    tolerance = 3e-3 if name == "linear gee" else 5e-4
    for column in ("estimate", "se"):
        assert table(fit)[column] == pytest.approx(theirs[column], abs=tolerance)
    if "occasion" in theirs:
        assert fit.tests["occasion",].statistic == pytest.approx(theirs["occasion"][0], abs=1e-4)


@pytest.mark.parametrize(("terms", "sds"), [(["mood"], (0.8, 1.3)), (["sex"], (0.8, 0.1)), ([], (1.5, 2.5))])
@pytest.mark.parametrize("copies", [1, 12])
def test_the_nested_ordinal_likelihood_is_that_of_brute_force(terms, sds, copies):
    """Copies of the people make their series alike, so that those are tabulated."""
    ratings, _, given = panel()
    ratings, given = (
        ratings[:8],
        {name: Predictor(p.values[:8].reshape(8, 1, -1), p.levels) for name, p in given.items()},
    )
    many = {name: Predictor(p.values.repeat(copies, 0), p.levels) for name, p in given.items()}
    model = ordinal_model(ratings.repeat(copies, 0), terms, many)
    y, x, (person, item, _) = long_form(ratings, terms, given)
    z, weights = special.roots_hermitenorm(80)
    weights, width = weights / weights.sum(), x.shape[1]

    def brute_force(point):
        cuts = np.concatenate([[-np.inf, 0], point[width:-2], [np.inf]])
        logits = (
            (x @ model.coding.uncentring @ point[:width])[:, None, None]
            + point[-2] * z[:, None]
            + point[-1] * z
        )
        below, above = (special.expit(logits - cuts[y.astype(int) + side, None, None]) for side in (0, 1))
        series = np.ones((8, 5, 80, 80))
        np.multiply.at(series, (person, item), below - above)
        return copies * np.log((series @ weights).prod(1) @ weights).sum()

    likelihood, point = Nested(model.design, np.zeros(8 * copies), 27), np.append(model.start * 1.3, sds)
    here, moves = likelihood(point), 1e-4 * np.eye(len(point))
    assert here.value == pytest.approx(brute_force(point), abs=2e-4 * copies)
    slopes = [(brute_force(point + move) - brute_force(point - move)) / 2e-4 for move in moves]
    assert here.gradient == pytest.approx(slopes, abs=1e-3 * copies)
    bends = [(likelihood(point - move).gradient - likelihood(point + move).gradient) / 2e-4 for move in moves]
    assert here.information == pytest.approx(np.array(bends), abs=0.02 * copies)


def test_two_categories_in_use_give_the_binary_model():
    ratings, _, predictors = panel()
    events = np.where(ratings < 0, -1, ratings > 2)
    for fitter in (lambda model: fit_gee(model, correlation="independence"), fit_glmm):
        binary = table(fitter(logistic_model(events, TERMS, predictors)))
        ordinal = table(fitter(ordinal_model(np.where(events < 0, -1, 1 + 3 * events), TERMS, predictors)))
        assert ordinal["estimate"] == pytest.approx(
            [-binary["estimate"][0], *binary["estimate"][1:]], abs=1e-4
        )
        assert ordinal["se"] == pytest.approx(binary["se"], abs=1e-4)


def test_a_category_with_one_answer_hardly_moves_an_interval():
    ratings, _, predictors = panel()
    spread = np.where(ratings < 0, -1, 2 * ratings)
    before = table(fit_gee(ordinal_model(spread, TERMS, predictors)))
    spread[tuple(np.argwhere(spread == 4)[0])] = 5
    after = table(fit_gee(ordinal_model(spread, TERMS, predictors)))
    assert np.delete(after["ci_low"], 2) == pytest.approx(before["ci_low"], abs=0.02)


@pytest.mark.parametrize("fitter", [fit_gee, fit_glmm])
@pytest.mark.parametrize(("origin", "unit"), [(0, 1e-9), (0, 1e9), (1e9, 1)])
def test_the_unit_of_scores_changes_no_test(fitter, origin, unit):
    _, scores, predictors = panel()
    plain, moved = (
        fitter(linear_model(each, TERMS, predictors)) for each in (scores, origin + unit * scores)
    )
    assert [t.p_value for t in moved.tests.values()] == pytest.approx(
        [t.p_value for t in plain.tests.values()], rel=1e-4
    )
    assert table(moved)["ci_low"][1:] / unit == pytest.approx(table(plain)["ci_low"][1:], abs=1e-4)
    assert (predict(moved)["sex"].means.ci_low - origin) / unit == pytest.approx(
        predict(plain)["sex"].means.ci_low
    )


def test_the_linear_sandwich_is_cr2():
    """With equal clusters and one predictor between people, CR2 is Welch's variance of their means."""
    scores, group = np.random.default_rng(3).normal(size=(25, 3, 2)), (np.arange(25) < 7).astype(int)
    scores += np.random.default_rng(4).normal(size=(25, 3, 1)) + np.random.default_rng(5).normal(
        size=(25, 1, 1)
    )
    welch = np.sqrt(sum(scores[group == g].mean((1, 2)).var(ddof=1) / (group == g).sum() for g in (0, 1)))
    for fitter in (fit_gee, fit_glmm):
        fit = fitter(linear_model(scores, ["group"], {"group": Predictor(group, 2)}))
        assert fit.coefficients()[1].se_corrected[1] == pytest.approx(welch)


def test_a_level_at_the_end_of_the_scale_is_set_aside_and_tested():
    ratings, _, _ = panel()
    job = np.arange(40) % 4
    ratings[job == 3], ratings[job == 2] = 4, 2
    fit = fit_gee(ordinal_model(ratings, ["job"], {"job": Predictor(job, 4)}))
    assert fit.coefficients()[1].reasons.tolist() == [None, None, Reason.SEPARATED]
    assert fit.tests["job",].by_score
    assert fit.tests["job",].p_value < 0.001


@pytest.mark.parametrize("fitter", [fit_gee, fit_glmm])
def test_groups_that_share_only_one_category_have_no_odds_ratio(fitter):
    ratings, _, predictors = panel()
    ratings = np.where(ratings < 0, -1, (ratings > 1) + predictors["sex"].values)
    fit = fitter(ordinal_model(ratings, ["sex", "mood"], predictors))
    assert fit.coefficients()[1].reasons.tolist() == [Reason.COMBINATION, None]
    assert fit.tests["sex",].p_value < 0.001


@pytest.mark.parametrize("build", [ordinal_model, linear_model])
@pytest.mark.parametrize("value", [0, 3])
@pytest.mark.parametrize("terms", [[], ["item"]])
def test_a_constant_has_no_fit(build, value, terms):
    with pytest.raises(ConvergenceError):
        fit_gee(build(np.full((20, 2, 2), value), terms))


def checked(people, spread, seed=0):
    """The check of a group whose answers are `spread` times as scattered, and of a predictor of nothing."""
    rng, group = np.random.default_rng(seed), np.arange(people) % 2
    latent = (rng.normal(size=(people, 1, 1)) + rng.logistic(size=(people, 4, 2))) * spread ** group[
        :, None, None
    ]
    predictors = {"group": Predictor(group, 2), "age": Predictor(rng.normal(size=people))}
    checks = proportional_odds(
        ordinal_model(np.digitize(latent, [-2, -0.6, 0.6, 2]), ["group", "age"], predictors)
    )
    return checks["group",], checks["age",]


def test_proportional_odds_fail_only_where_it_matters():
    assert [check.fails for check in checked(100, 2)] == [True, False]
    slight, _ = checked(20_000, 1.06)
    assert slight.departs
    assert not slight.fails


def test_the_check_of_proportional_odds_holds_its_level_with_repeated_answers():
    p_values = np.array([[check.test.p_value for check in checked(60, 1, seed)] for seed in range(200)])
    assert 0.015 <= (p_values < 0.05).mean() <= 0.07


def test_the_linear_gee_settles_where_statsmodels_does():
    _, scores, predictors = panel()
    _, x, where = long_form(np.isfinite(scores) - 1, TERMS, predictors)
    theirs = sm.GEE(scores[where], x, where[0], cov_struct=sm.cov_struct.Exchangeable()).fit(ctol=1e-10)
    fit = fit_gee(linear_model(scores, TERMS, predictors), covariance="robust")
    assert fit.correlation.value == pytest.approx(theirs.cov_struct.dep_params)
    assert table(fit)["estimate"] == pytest.approx(theirs.params)
    assert table(fit)["se"] == pytest.approx(theirs.bse)
