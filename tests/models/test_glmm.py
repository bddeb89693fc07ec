import numpy as np
import pytest
import statsmodels.api as sm
from scipy import special
from statsmodels.tools.numdiff import approx_fprime, approx_hess

from models.long_form import long_form, respiratory, study
from retest.stats.models import ConvergenceError, Predictor, fit_glmm, logistic_model
from retest.stats.models.laplace import Laplace


def exact_log_likelihood(point, y, x, person):
    """By the trapezoid rule on a fine grid."""
    z = np.linspace(-8, 8, 401)
    each = special.log_expit((2 * y - 1)[:, None] * ((x @ point[:-1])[:, None] + point[-1] * z))
    given_z = np.add.reduceat(each, np.flatnonzero(np.diff(person, prepend=-1)))
    return special.logsumexp(given_z - z**2 / 2 - special.logsumexp(-(z**2) / 2), axis=1).sum()


@pytest.mark.parametrize(
    ("shape", "sd", "terms"),
    [
        ((50, 3, 2), 1, ["item", "sex", "mood", ("item", "sex")]),
        ((300, 1, 2), 7, ["occasion", "sex"]),
        ((40, 12, 1), 6, ["sex"]),
    ],
)
def test_the_fit_is_the_maximum_of_the_exact_likelihood(shape, sd, terms):
    answers, predictors = study(*shape, sd=sd, missing=0.1)
    y, x, (person, _, _) = long_form(answers, terms, predictors)
    fit = fit_glmm(logistic_model(answers, terms, predictors), random=["subject"])
    _, estimates = fit.coefficients()
    point, data = np.append(estimates.estimate, fit.sds["subject"].estimate), (y, x, person)
    covariance = np.linalg.inv(-approx_hess(point, exact_log_likelihood, args=data))
    assert (fit.sds["subject"].estimate > 4) == (sd > 4)
    assert fit.log_likelihood == pytest.approx(exact_log_likelihood(point, *data), abs=1e-3)
    assert covariance @ approx_fprime(point, exact_log_likelihood, args=data, centered=True) == pytest.approx(
        0, abs=1e-3
    )
    assert estimates.se == pytest.approx(np.sqrt(np.diag(covariance))[:-1], rel=2e-3)


def test_likelihood_ratios_and_the_profile_interval_match_lme4():
    """lme4 1.1.31, nAGQ = 25: drop1, logLik against glm, and the deviance function profiled with optim."""
    answers, predictors, _ = respiratory()
    fit = fit_glmm(
        logistic_model(answers, ["occasion", "treat", "age"], predictors), tests="likelihood_ratio"
    )
    assert [test.statistic for test in fit.tests.values()] == pytest.approx(
        [2.924558, 9.882819, 0.865979], abs=1e-3
    )
    sd, icc = fit.sds["subject"], fit.latent_icc
    assert (sd.ci_low, sd.ci_high, sd.statistic) == pytest.approx((2.000373, 3.630226, 109.126624), abs=1e-3)
    assert sd.p_value == pytest.approx(special.ndtr(-np.sqrt(109.126624)), rel=1e-2, abs=0)
    assert icc.ci_low == pytest.approx(2.000373**2 / (2.000373**2 + np.pi**2 / 3), abs=1e-3)


@pytest.mark.parametrize("random", [["subject"], ["subject", "item"]])
def test_a_zero_variance_is_exactly_zero(random):
    answers = np.array([np.roll([1, 1, 0, 0, person % 3 == 0], person) for person in range(30)])[..., None]
    _, predictors = study(30)
    y, x, _ = long_form(answers, ["sex"], predictors)
    expected = sm.Logit(y, x).fit(disp=False)
    fit = fit_glmm(logistic_model(answers, ["sex"], predictors), random=random)
    sd = fit.sds["subject"]
    assert (sd.estimate, sd.ci_low, sd.p_value) == (0, 0, 1)
    assert 0 < sd.ci_high < 1
    assert fit.log_likelihood == pytest.approx(expected.llf)
    assert fit.coefficients()[1].se == pytest.approx(expected.bse, rel=1e-3)


@pytest.mark.parametrize("counts", [[20, 0, 0, 15], [20, 12, 0, 15]])
def test_an_unbounded_sd_gives_no_estimate(counts):
    pairs = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])[:, None]
    with pytest.raises(ConvergenceError):
        fit_glmm(logistic_model(pairs, ["occasion"], counts=counts))


def test_corrected_errors_approach_the_sandwich_of_the_exact_scores():
    answers, predictors = study(500, 3, 2)
    answers[:, :2, 1] = answers[:, :2, 0]
    terms = ["occasion", "sex"]
    y, x, (person, _, _) = long_form(answers, terms, predictors)
    fit = fit_glmm(logistic_model(answers, terms, predictors), random=["subject"])
    _, estimates = fit.coefficients()
    point = np.append(estimates.estimate, fit.sds["subject"].estimate)
    bread = np.linalg.inv(approx_hess(point, exact_log_likelihood, args=(y, x, person)))
    each = ((y[own], x[own], person[own]) for own in (person == who for who in range(500)))
    scores = np.array([approx_fprime(point, exact_log_likelihood, args=data) for data in each])
    assert estimates.se_corrected == pytest.approx(np.linalg.norm(scores @ bread, axis=0)[:-1], rel=0.005)
    assert estimates.se_corrected[1] < 0.7 * estimates.se[1]


def test_a_property_of_random_items_has_the_df_of_the_items():
    rng = np.random.default_rng(1)
    answers = rng.logistic(size=(300, 10, 1)) < rng.normal(size=(300, 1, 1)) + rng.normal(size=(10, 1))
    kind = {"kind": Predictor(np.arange(10).reshape(1, 10, 1) % 2, 2)}
    assert fit_glmm(logistic_model(answers, ["kind"], kind), random=["subject", "item"]).tests[
        "kind",
    ].df2 == pytest.approx(8, rel=0.1)


def test_the_gradient_of_the_crossed_likelihood_is_exact():
    answers, predictors = study(25, 4, 2, missing=0.2)
    design = logistic_model(answers, ["occasion", "mood"], predictors, counts=np.arange(25) % 3 + 1).design
    likelihood, point = Laplace(design, np.zeros(25), np.zeros(4)), np.array([0.2, -0.3, 0.1, 1.3, 0.6])
    numeric = approx_fprime(point, lambda at: likelihood(at).value, epsilon=1e-4, centered=True)
    assert likelihood(point).gradient == pytest.approx(numeric, abs=1e-4)
