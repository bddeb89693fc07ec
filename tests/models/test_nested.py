"""The model with an intercept for each person's item, against integration by brute force."""

from itertools import product

import numpy as np
import pytest
from scipy import special, stats
from statsmodels.tools.numdiff import approx_fprime

from models.long_form import long_form, study
from retest.stats.models import ConvergenceError, fit_gee, fit_glmm, logistic_model
from retest.stats.models.nested import Nested
from retest.stats.newton import maximise

TERMS = ["item", "occasion", "sex", "mood", ("item", "occasion")]


def repeated(people, items, occasions, sd, item_sd, *, missing=0.0, seed=0):
    rng, (_, predictors) = np.random.default_rng(seed), study(people, items, occasions)
    logits = rng.normal(0, sd, (people, 1, 1)) + rng.normal(0, item_sd, (people, items, 1))
    answers = (rng.logistic(size=(people, items, occasions)) < logits).astype(int)
    return np.where(rng.random(answers.shape) < missing, -1, answers), predictors


def brute_force(logits, sds, y, person, item):
    """By the trapezoid rule on a fine grid of both effects."""
    z, v = np.linspace(-7, 7, 57), np.linspace(-7, 7, 57 + 16 * int(sds[1]))
    each = special.log_expit(
        (2 * y - 1)[:, None, None] * (logits[:, None, None] + sds[0] * z[:, None] + sds[1] * v)
    )
    series = np.flatnonzero(np.diff(person * 1000 + item, prepend=-1))
    given_z = special.logsumexp(np.add.reduceat(each, series) + special.log_softmax(-(v**2) / 2), axis=2)
    given_z = np.add.reduceat(given_z, np.flatnonzero(np.diff(person[series], prepend=-1)))
    return special.logsumexp(given_z + special.log_softmax(-(z**2) / 2), axis=1).sum()


@pytest.mark.parametrize(
    ("occasions", "terms"), [(2, TERMS), (3, TERMS), (4, ["item", "sex"]), (2, [("item", "mood")])]
)
@pytest.mark.parametrize("sds", [(0.8, 0.1), (1.2, 2.5), (3, 12)])
def test_the_likelihood_and_its_derivatives_are_those_of_brute_force(occasions, terms, sds):
    answers, predictors = repeated(24, 3, occasions, 0.5, 1, missing=0.15)
    model = logistic_model(answers, terms, predictors)
    y, x, (person, item, _) = long_form(answers, model.coding.terms[1:], predictors)
    x = x @ model.contrasts(list(model.coding.positions))
    point = np.append(np.random.default_rng(1).normal(0, 0.7, x.shape[1]), sds)
    likelihood = Nested(model.sample, np.zeros(24), nodes=27)
    found = likelihood(point)

    def exact(at):
        return brute_force(x @ at[:-2], at[-2:], y, person, item)

    assert found.value == pytest.approx(exact(point), abs=3e-4)
    assert found.gradient == pytest.approx(approx_fprime(point, exact, epsilon=1e-6), abs=1e-3)
    slopes = approx_fprime(point, lambda at: likelihood(at).gradient, epsilon=1e-3, centered=True)
    assert found.information == pytest.approx(-slopes, abs=3e-3)


def test_a_wild_predictor_lies_on_the_straight_end_of_the_table():
    answers, predictors = repeated(24, 3, 2, 0.5, 1)
    predictors["age"].values[0] = 500
    model = logistic_model(answers, ["age"], predictors)
    y, x, (person, item, _) = long_form(answers, ["age"], predictors)
    point = np.array([0, 20, 1, 1.5])
    logits = x @ model.uncentring @ point[:2]
    assert logits.max() > 90
    assert Nested(model.design, np.zeros(24), nodes=27)(point).value == pytest.approx(
        brute_force(logits, point[2:], y, person, item), abs=0.02
    )


@pytest.mark.parametrize("times", [1, 100, 100_000])
def test_the_likelihood_has_no_step_at_an_sd_of_zero_however_many_answer(times):
    answers, _ = repeated(40, 6, 2, 1, 0)
    model = logistic_model(answers, ["occasion"], counts=np.full(40, times))
    at_zero, beside = (Nested(model.design, np.zeros(40))(np.array([0.1, 0.2, 1, sd])) for sd in (0, 1e-7))
    assert at_zero.value == pytest.approx(beside.value, abs=0.05)


@pytest.mark.parametrize("seed", range(40))
def test_people_who_hardly_differ_get_the_highest_point_and_no_runaway_sd(seed):
    answers, _ = repeated(12 + seed, 24, 2 + seed % 2, 0.1, 0.2, seed=seed)
    model = logistic_model(answers, ["item"])
    fit, likelihood = fit_glmm(model), Nested(model.design, np.zeros(len(answers)), nodes=17)
    for sds in product((0.01, 0.1, 0.2, 0.4), repeat=2):
        assert likelihood(np.append(fit.parameters[:-2], sds)).value < fit.log_likelihood + 1e-3
    assert all(0 <= sd.ci_low <= sd.estimate < sd.ci_high < 1.2 for sd in fit.sds.values())


def test_a_very_large_sample_gets_the_limits_that_its_profile_gives():
    answers, _ = repeated(400, 6, 2, 1, 1.5)
    few, many = (fit_glmm(logistic_model(answers, ["item"], counts=np.full(400, n))) for n in (1, 100))
    assert many.parameters == pytest.approx(few.parameters, abs=1e-4)
    assert many.covariance * 100 == pytest.approx(few.covariance, rel=2e-3, abs=1e-6)
    likelihood, free = Nested(many.model.design, np.zeros(400), nodes=17), np.eye(len(many.parameters))
    for at, sd in zip((-2, -1), many.sds.values(), strict=True):
        assert (sd.p_value, sd.statistic) == (0, np.inf)
        start = many.parameters + free[at] * (sd.ci_high - sd.estimate)
        fall = (
            likelihood(many.parameters).value
            - maximise(likelihood, start, np.delete(free, at, 0), 1e-5).value
        )
        assert 2 * fall == pytest.approx(stats.chi2.ppf(0.95, 1), abs=0.05)


@pytest.mark.parametrize("fitter", [fit_gee, fit_glmm])
def test_several_cores_give_the_very_digits_of_one(fitter, monkeypatch):
    answers, predictors = repeated(1200, 4, 2, 1, 1.5, missing=0.1)
    monkeypatch.setattr("retest.stats.models.design._CHUNK_VALUES", 2**10)
    monkeypatch.setattr("retest.stats.models.nested._ANSWERS_PER_TABLE", 2**10)
    found = []
    for fewest in (1, 10**6):
        monkeypatch.setattr("retest.stats.cores._FEWEST_SHARED", fewest)
        estimates = fitter(logistic_model(answers, ["item", "sex"], predictors)).coefficients()[1]
        found.append([each.tolist() for each in (estimates.estimate, estimates.se_corrected, estimates.df)])
    assert found[0] == found[1]


def test_both_sds_and_the_latent_retest_reliability_are_recovered():
    answers, _ = repeated(1500, 8, 2, 1, 3, missing=0.1)
    fit = fit_glmm(logistic_model(answers, ["item", "occasion"]))
    for found, truth in zip(
        (*fit.sds.values(), fit.latent_retest), (1, 3, 10 / (10 + np.pi**2 / 3)), strict=True
    ):
        assert 0.8 * truth < found.ci_low < truth < found.ci_high < 1.2 * truth


def test_with_no_variance_between_a_persons_items_the_fit_is_the_plain_one():
    models = [logistic_model(repeated(30, 6, 2, 1, 0, seed=seed)[0], ["occasion"]) for seed in range(8)]
    at_zero = [fit for fit in map(fit_glmm, models) if fit.sds["subject:item"].estimate == 0]
    assert len(at_zero) >= 3
    for fit in at_zero:
        plain = fit_glmm(fit.model, random=["subject"])
        assert fit.parameters[:-1] == pytest.approx(plain.parameters, abs=1e-3)
        assert fit.tests["occasion",].p_value == pytest.approx(plain.tests["occasion",].p_value, abs=1e-3)
        assert 0 < fit.sds["subject:item"].ci_high < 2


@pytest.mark.parametrize("change", [lambda first, _: first, np.maximum])
def test_answers_that_never_change_or_only_rise_have_no_finite_sd(change):
    answers, _ = repeated(60, 5, 2, 1, 3)
    answers[..., 1] = change(answers[..., 0], answers[..., 1])
    with pytest.raises(ConvergenceError):
        fit_glmm(logistic_model(answers, ["occasion"]))
