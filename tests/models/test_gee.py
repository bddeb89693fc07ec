import numpy as np
import pytest
import statsmodels.api as sm
from scipy import linalg, special

from models.long_form import long_form, respiratory, study
from retest.stats.models import ConvergenceError, Predictor, fit_gee, logistic_model
from retest.stats.models.correlation import UnsupportedCorrelationError
from retest.stats.models.model import Reason

EVERY_KIND = [
    "item",
    "occasion",
    "sex",
    "job",
    "age",
    "mood",
    "ward",
    ("item", "sex"),
    ("occasion", "job"),
    ("sex", "age"),
    ("age", "mood"),
]


@pytest.mark.parametrize(
    ("correlation", "structure"),
    [("independence", sm.cov_struct.Independence), ("exchangeable", sm.cov_struct.Exchangeable)],
)
def test_matches_statsmodels_with_every_kind_of_term(correlation, structure):
    answers, predictors = study(90, 4, 3, missing=0.15)
    y, x, (person, _, _) = long_form(answers, EVERY_KIND, predictors)
    expected = sm.GEE(y, x, person, family=sm.families.Binomial(), cov_struct=structure()).fit(ctol=1e-10)
    fit = fit_gee(
        logistic_model(answers, EVERY_KIND, predictors), correlation=correlation, covariance="robust"
    )
    _, estimates = fit.coefficients()
    assert estimates.estimate == pytest.approx(expected.params, abs=1e-6)
    assert estimates.se == pytest.approx(expected.bse, abs=1e-6)
    assert estimates.p_value == pytest.approx(expected.pvalues, abs=1e-6)
    # The items' effects, each with its interaction at the sample's share of the second sex.
    sex, with_sex = x[:, 6].mean(), np.eye(x.shape[1])[13:16]
    assert fit.tests["item",].statistic == pytest.approx(
        expected.wald_test(np.eye(x.shape[1])[1:4] + sex * with_sex, scalar=True).statistic
    )


def test_a_battery_too_wide_for_dense_indicators_matches_statsmodels():
    answers, predictors = study(30, 110, sd=0.3, missing=0.05)
    y, x, (person, _, _) = long_form(answers, ["item", "age"], predictors)
    expected = sm.GLM(y, x, family=sm.families.Binomial()).fit(
        cov_type="cluster", cov_kwds={"groups": person, "use_correction": False}
    )
    model = logistic_model(answers, ["item", "age"], predictors)
    fit = fit_gee(model, correlation="independence", covariance="robust")
    assert fit.coefficients()[1].se == pytest.approx(expected.bse, rel=1e-5)
    assert fit.tests["item",].reason is Reason.TOO_FEW_PEOPLE
    assert 0 < fit_gee(model).tests["item",].p_value < 1


@pytest.mark.parametrize("correlation", ["exchangeable", "ar1", "unstructured"])
def test_the_equations_and_the_corrected_sandwich_follow_their_definitions(correlation):
    answers, predictors = study(30, 3, 3, missing=0.2, seed=2)
    terms = ["item", "occasion", "job", "mood", ("occasion", "job")]
    y, x, (person, item, occasion) = long_form(answers, terms, predictors)
    fit = fit_gee(logistic_model(answers, terms, predictors), correlation=correlation)
    _, estimates = fit.coefficients()
    mu = special.expit(x @ estimates.estimate)
    if correlation == "exchangeable":
        working = np.where(np.eye(len(y)), 1, fit.correlation.value)
    else:
        working = fit.correlation.matrix[np.ix_(occasion, occasion)] * (item[:, None] == item)
    root = linalg.cholesky(working * (person[:, None] == person), lower=True)
    sd = np.sqrt(mu * (1 - mu))
    design, residuals = linalg.solve(root, x * sd[:, None]), linalg.solve(root, (y - mu) / sd)
    bread = linalg.inv(design.T @ design)
    influences = []
    for own in (person == who for who in range(30)):
        leverages, axes = linalg.eigh(design[own] @ bread @ design[own].T)
        influences.append(bread @ design[own].T @ axes @ (residuals[own] @ axes / np.sqrt(1 - leverages)))
    assert design.T @ residuals == pytest.approx(0, abs=1e-6)
    assert estimates.se == pytest.approx(np.linalg.norm(influences, axis=0), rel=1e-6)


@pytest.mark.parametrize("people", [40, 1200])
def test_two_equal_groups_have_the_df_of_a_t_test(people):
    answers, predictors = study(people, 6)
    _, estimates = fit_gee(logistic_model(answers, ["sex"], predictors)).coefficients()
    assert estimates.df == pytest.approx([people / 2 - 1, people - 2], rel=0.01)


def test_a_level_of_three_people_has_few_df():
    answers, _ = study(200, 10)
    rare = {"rare": Predictor((np.arange(200) < 3).astype(int)[:, None, None], 2)}
    assert 2 < fit_gee(logistic_model(answers, ["item", "rare"], rare)).tests["rare",].df2 < 2.5


def test_the_correction_fades_in_a_large_sample():
    answers, predictors = study(3000, 4)
    model = logistic_model(answers, ["item", "job", "age"], predictors)
    small, robust = fit_gee(model), fit_gee(model, covariance="robust")
    for term in model.coding.terms[1:]:
        assert small.tests[term].p_value == pytest.approx(robust.tests[term].p_value, abs=0.002)


def test_qic_and_unstructured_correlations_match_geepack():
    """geepack 1.3.9: QICu and geese$alpha. Its QIC divides the penalty by an estimated scale."""
    answers, predictors, _ = respiratory()
    model = logistic_model(answers, ["occasion", "treat", "age"], predictors)
    fit = fit_gee(model, correlation="independence")
    y, x, (person, _, _) = long_form(answers, ["occasion", "treat", "age"], predictors)
    peer = sm.GEE(y, x, person, family=sm.families.Binomial()).fit()
    assert fit.qicu == pytest.approx(591.42108637)
    assert fit.qic == pytest.approx(
        fit.qicu + 2 * (np.trace(linalg.solve(peer.cov_naive, peer.cov_robust)) - 6)
    )
    matrix = fit_gee(model, correlation="unstructured").correlation.matrix
    expected = [0.470437448, 0.414374444, 0.506821308, 0.519909677, 0.495858916, 0.548872221]
    assert matrix[np.triu_indices(4, 1)] == pytest.approx(expected, abs=1e-6)


def test_ar1_respects_missed_visits():
    """geepack 1.3.9: geeglm(..., waves = visit, corstr = "ar1")."""
    answers, predictors, ids = respiratory()
    answers[ids % 3 == 0, 0, 1] = answers[ids % 5 == 0, 0, 2] = -1
    fit = fit_gee(
        logistic_model(answers, ["treat", "age"], predictors), correlation="ar1", covariance="robust"
    )
    _, estimates = fit.coefficients()
    assert fit.correlation.value == pytest.approx(0.614248389, abs=1e-6)
    assert estimates.estimate == pytest.approx([0.03853903163, 0.85780715935, -0.00710307937], abs=1e-6)
    assert estimates.se == pytest.approx([0.4399956759, 0.3163179016, 0.0116617685], abs=1e-6)


def test_independence_stands_in_where_the_default_has_no_solution():
    answers, predictors = study(12, 8, sd=3, seed=26)
    model = logistic_model(answers, ["item", "job", "age"], predictors)
    with pytest.raises(ConvergenceError):
        fit_gee(model, correlation="exchangeable")
    assert fit_gee(model).structure == "independence"


def test_a_correlation_never_passes_one():
    answers, predictors = study(30, 1)
    fit = fit_gee(logistic_model(answers.repeat(3, axis=2), ["sex"], predictors))
    assert fit.correlation.bounded
    assert fit.correlation.value < 1


@pytest.mark.parametrize(
    ("correlation", "reason"), [("ar1", "one occasion"), ("unstructured", "too many pairs")]
)
def test_a_structure_that_the_data_cannot_support_is_refused(correlation, reason):
    answers, predictors = study(40, 12)
    with pytest.raises(UnsupportedCorrelationError, match=reason):
        fit_gee(logistic_model(answers, ["sex"], predictors), correlation=correlation)
