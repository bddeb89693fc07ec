"""What both fitters share: separation, aliasing, scale, counts and predictions."""

from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import optimize, special
from statsmodels.tools.numdiff import approx_fprime

from models.long_form import long_form, study
from retest.stats.models import Predictor, fit_gee, fit_glmm, logistic_model, predict
from retest.stats.models.model import Reason

both = pytest.mark.parametrize("fitter", [fit_gee, fit_glmm])


def coefficients(fitter, answers, terms, predictors, **options):
    """Estimate, SE and p-value of each coefficient that has them, and the reason of each other."""
    keys, each = fitter(logistic_model(answers, terms, predictors, **options)).coefficients()
    numbers = np.column_stack([each.estimate, each.se, each.p_value])
    return numbers[[reason is None for reason in each.reasons]], {
        k: g for k, g in zip(keys, each.reasons, strict=True) if g
    }


@both
@pytest.mark.parametrize("item", [0, 2])
def test_an_item_that_everyone_endorses_is_set_aside(fitter, item):
    answers, predictors = study()
    answers[:, item] = 1
    numbers, reasons = coefficients(fitter, answers, ["item", "sex"], predictors)
    expected, _ = coefficients(fitter, np.delete(answers, item, axis=1), ["item", "sex"], predictors)
    assert reasons == {(("item", item),): Reason.SEPARATED}
    assert numbers == pytest.approx(expected, abs=1e-6)


@both
def test_a_combination_spoils_only_the_coefficients_that_it_touches(fitter):
    answers, predictors = study(60)
    answers[predictors["sex"].values.ravel() == 1, 3] = 1
    numbers, reasons = coefficients(fitter, answers, [("item", "sex")], predictors)
    assert reasons == {(("item", 3), ("sex", 1)): Reason.COMBINATION}
    assert np.abs(numbers[:, 0]).max() < 4


@settings(max_examples=150)
@given(
    st.integers(0, 10**6),
    st.integers(5, 14),
    st.sampled_from(
        [
            ["sex", "job", "age"],
            ["item", "job", "mood"],
            ["job", "sex", "item", ("item", "sex")],
            ["sex", "age", ("sex", "age")],
            ["sex", "job", ("sex", "job")],
        ]
    ),
)
def test_exactly_the_answers_that_a_linear_programme_separates_are_set_aside(seed, people, terms):
    answers, predictors = study(people, 2, sd=4, seed=seed)
    y, x, _ = long_form(answers, terms, predictors)
    signed, n = (2 * y - 1)[:, None] * x, len(y)
    most = optimize.linprog(
        np.r_[np.zeros(x.shape[1]), -np.ones(n)],
        A_ub=np.c_[-signed, np.eye(n)],
        b_ub=np.zeros(n),
        bounds=[(None, None)] * x.shape[1] + [(0, 1)] * n,
    )
    assume(most.success)
    assert logistic_model(answers, terms, predictors).tallies["used"].answers == n + round(most.fun)


@both
def test_aliased_and_constant_predictors_change_nothing_else(fitter):
    answers, predictors = study()
    predictors |= {
        "born": Predictor(2020 - predictors["age"].values),
        "site": Predictor(np.full((40, 1, 1), 0.1)),
    }
    numbers, reasons = coefficients(fitter, answers, ["age", "born", "site", "job"], predictors)
    assert reasons == {(("born", None),): Reason.ALIASED, (("site", None),): Reason.CONSTANT}
    assert numbers == pytest.approx(coefficients(fitter, answers, ["age", "job"], predictors)[0], abs=1e-6)


def test_the_interactions_of_an_aliased_predictor_are_still_estimated():
    answers, predictors = study(60, 3)
    predictors["sex"] = Predictor((predictors["job"].values == 2).astype(int), 2)
    terms = ["item", "job", "sex", "age", ("item", "sex"), ("sex", "age")]
    y, x, _ = long_form(answers, terms, predictors)
    numbers, reasons = coefficients(partial(fit_gee, correlation="independence"), answers, terms, predictors)
    assert reasons == {(("sex", 1),): Reason.ALIASED}
    assert numbers[:, 0] == pytest.approx(
        sm.Logit(y, np.delete(x, 5, axis=1)).fit(disp=False).params, abs=1e-6
    )


def test_an_empty_reference_cell_does_not_change_what_a_coefficient_means():
    answers, predictors = study(60)
    answers[(predictors["sex"].values == 0).ravel() & (predictors["job"].values == 2).ravel()] = -1
    _, reasons = coefficients(fit_gee, answers, [("sex", "job")], predictors)
    assert reasons == dict.fromkeys([(("job", 2),), (("sex", 1), ("job", 2))], Reason.EMPTY_CELL)


@pytest.mark.parametrize("fitter", [fit_gee, partial(fit_gee, covariance="robust"), fit_glmm])
@pytest.mark.parametrize("level", [0, 2])
def test_a_level_held_by_one_person_gets_no_test(fitter, level):
    answers, _ = study(items=8)
    answers[0, :2, 0] = 0, 1
    job = {"job": Predictor(np.r_[level, np.delete([0, 1, 2], level)[np.arange(39) % 2]][:, None, None], 3)}
    assert coefficients(fitter, answers, ["job"], job)[1] == {(("job", level),): Reason.ONE_PERSON}
    assert fitter(logistic_model(answers, ["job"], job)).tests["job",].df == 1


@both
def test_the_unit_and_origin_of_a_predictor_do_not_matter(fitter):
    answers, predictors = study()
    plain, _ = coefficients(fitter, answers, [("sex", "age")], predictors)
    won = predictors | {"age": Predictor(predictors["age"].values * 1e7 + 4e10)}
    scaled, reasons = coefficients(fitter, answers, [("sex", "age")], won)
    assert not reasons
    assert scaled[2:] * [1e7, 1e7, 1] == pytest.approx(plain[2:], rel=1e-5)


@pytest.mark.parametrize(
    "fitter",
    [fit_gee, partial(fit_gee, correlation="ar1"), fit_glmm, partial(fit_glmm, random=["subject", "item"])],
)
def test_counts_give_what_their_rows_give_in_any_order(fitter):
    answers, predictors = study(24, 4, 3, missing=0.1)
    counts, terms = np.arange(24) % 4, ["occasion", "job", "mood"]
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(24), counts))
    expanded = {name: Predictor(each.values[rows], each.levels) for name, each in predictors.items()}
    fits = (
        fitter(logistic_model(answers, terms, predictors, counts=counts)),
        fitter(logistic_model(answers[rows], terms, expanded)),
    )
    counted, listed = (
        np.r_[
            fit.coefficients()[1].p_value,
            [test.p_value for test in fit.tests.values()],
            *predict(fit)["job"].probabilities.cells().values(),
        ]
        for fit in fits
    )
    assert counted == pytest.approx(listed, abs=1e-6)


@both
def test_predictions_average_over_the_sample_and_the_random_intercept(fitter):
    answers, predictors = study(60, 3, sd=1.5)
    terms = ["item", "sex", "age", ("item", "sex")]
    fit = fitter(logistic_model(answers, terms, predictors))
    width, (z, weights) = fit.model.design.width, special.roots_hermitenorm(60)
    to_raw = fit.model.contrasts(list(fit.model.coding.positions))

    def mean(parameters, sex):
        _, x, _ = long_form(answers, terms, predictors | {"sex": Predictor(np.full((1, 1, 1), sex), 2)})
        logits = (x @ to_raw @ parameters[:width])[:, None] + parameters[width:].sum() * z
        return (special.expit(logits) @ weights).mean() / weights.sum()

    gradient = approx_fprime(fit.parameters, lambda at: mean(at, 1) - mean(at, 0), centered=True)
    sex = predict(fit, compare=["sex"])["sex"]
    assert sex.probabilities.estimate == pytest.approx(
        [mean(fit.parameters, 0), mean(fit.parameters, 1)], abs=1e-6
    )
    assert sex.differences.se == pytest.approx([np.sqrt(gradient @ fit.covariance @ gradient)], rel=1e-3)


def test_predictions_keep_the_certain_cells_of_an_interaction():
    answers, predictors = study(60)
    women = predictors["sex"].values.ravel() == 1
    answers[women, 3] = 1
    predictions = predict(fit_gee(logistic_model(answers, [("item", "sex")], predictors)))
    assert predictions["sex"].probabilities.estimate == pytest.approx(
        [answers[~women].mean(), answers[women].mean()]
    )
    assert predictions["item"].probabilities.estimate == pytest.approx(answers.mean((0, 2)))


def test_random_items_are_predicted_near_their_observed_shares():
    answers, predictors = study(400, 8)
    shares = answers.mean((0, 2))
    found = predict(fit_glmm(logistic_model(answers, [], predictors), random=["subject", "item"]))[
        "item"
    ].probabilities
    assert found.estimate == pytest.approx(shares, abs=0.02)
    assert found.ci_high - found.ci_low == pytest.approx(
        2 * 1.96 * np.sqrt(shares * (1 - shares) / 400), rel=0.15
    )


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ({"answers": np.full((4, 2, 1), 2)}, "answers"),
        ({"terms": ["height"]}, "terms"),
        ({"predictors": {"sex": Predictor(np.zeros((4, 1), int), 2)}}, "predictors"),
        ({"predictors": {"sex": Predictor(np.zeros(5, int), 2)}}, "predictors"),
        ({"counts": [1, 2]}, "counts"),
        ({"references": {"sex": 2}}, "references"),
    ],
)
def test_bad_input_names_the_argument(arguments, named):
    answers, predictors = study(4, 2)
    with pytest.raises(ValueError, match=named):
        logistic_model(**{"answers": answers, "terms": ["sex"], "predictors": predictors} | arguments)


def test_lists_with_a_value_for_each_person_serve_as_predictors():
    answers, predictors = study(40)
    plain = {
        name: Predictor(predictors[name].values.ravel().tolist(), predictors[name].levels)
        for name in ("sex", "age")
    }
    expected = fit_gee(logistic_model(answers, list(plain), predictors)).parameters
    assert fit_gee(logistic_model(answers.tolist(), list(plain), plain)).parameters == pytest.approx(expected)
