import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.optimize import minimize
from scipy.special import logit
from scipy.stats import binomtest, fisher_exact

from retest.stats.goodness import deviance
from retest.stats.poisson import fit_poisson
from retest.stats.square.association import independence, uniform_association
from retest.stats.square.family import square_family
from retest.stats.square.marginal import category_homogeneity, cumulative_logit, homogeneous_margins
from retest.stats.square.symmetry import ordinal_quasi_symmetry, quasi_symmetry, symmetry

CRITICS = np.array([[24, 8, 13], [8, 13, 11], [10, 9, 64]])


def used(table):
    kept = (table + table.T).any(0)
    return table[kept][:, kept]


sparse_tables = (
    st.integers(3, 4)
    .flatmap(lambda k: arrays(int, (k, k), elements=st.sampled_from([0, 0, 0, 1, 2, 9]), fill=st.nothing()))
    .map(used)
    .filter(lambda table: len(table) > 2)
)


def least_deviance(table, constraints, shifts=(0,)):
    """By SLSQP over the cell probabilities and a shift."""
    shares, found = table.ravel() / table.sum(), []

    def equations(x):
        return np.append(constraints(x[:-1].reshape(table.shape), x[-1]), x[:-1].sum() - 1)

    for shift in shifts:
        result = minimize(
            lambda x: -shares @ np.log(x[:-1]),
            np.append((shares + 1 / table.size) / 2, shift),
            jac=lambda x: np.append(-shares / x[:-1], 0),
            constraints={"type": "eq", "fun": equations},
            bounds=[(1e-12, 1)] * table.size + [(-20, 20)],
            method="SLSQP",
            options={"ftol": 1e-13, "maxiter": 300},
        )
        if np.abs(equations(result.x)).max() < 1e-9:
            found.append(deviance(table.ravel(), table.sum() * result.x[:-1]))
    return min(found)


def test_the_film_critics_give_the_published_figures():
    family = square_family(CRITICS)
    published = {
        "symmetry": (0.5928, 0.5913, 3),
        "quasi_symmetry": (0.0061, 0.0061, 1),
        "marginal_homogeneity": (0.5868, 0.5855, 2),
    }
    for model, figures in published.items():
        goodness = family.fits[model].goodness
        assert (goodness.g2, goodness.x2, goodness.df) == pytest.approx(figures, abs=5e-5)
    assert [family.fits[m].goodness.p_value for m in ("quasi_independence", "symmetry")] == pytest.approx(
        [0.938, 0.898], abs=5e-4
    )
    agreement = family.fits["quasi_independence"]
    assert agreement.parameters["agreement"].estimate == pytest.approx([0.9603, 0.6239, 1.5069], abs=5e-5)
    assert np.exp(agreement.agreement_odds.estimate[0]) == pytest.approx(4.88, abs=5e-3)
    assert (family.leading.comparison.statistic, family.leading.comparison.df) == pytest.approx(
        (0.5867, 2), abs=5e-5
    )


@given(sparse_tables)
def test_the_logit_forms_equal_the_log_linear_ones(table):
    size = len(table)
    row, column = np.divmod(np.arange(size**2), size)
    pairs = np.eye(size**2)[np.minimum(row, column) * size + np.maximum(row, column)]
    for model, extra in (
        (symmetry, np.zeros((size**2, 0))),
        (ordinal_quasi_symmetry, column[:, None]),
        (quasi_symmetry, np.eye(size)[column]),
    ):
        design = np.hstack([pairs, extra])
        fit, reference = model(table), fit_poisson(table.ravel(), design)
        assert fit.goodness.df == reference.df
        assert fit.fitted.ravel() == pytest.approx(reference.fitted, abs=1e-7)
        assert fit.residuals.ravel() == pytest.approx(reference.residuals(), abs=1e-6, nan_ok=True)
    a, b = np.triu_indices(size, 1)
    rows = design.reshape(size, size, -1)
    odds = reference.contrasts(rows[a, a] + rows[b, b] - rows[a, b] - rows[b, a])
    assert fit.agreement_odds.se == pytest.approx(odds.se, nan_ok=True)


@given(sparse_tables, st.sampled_from([None, [0], [0, 2]]))
def test_homogeneous_margins_equal_a_general_optimiser(table, categories):
    chosen = (categories or list(range(len(table))))[: len(table) - 1]
    fit = homogeneous_margins(table, categories=categories)
    assert fit.goodness.g2 == pytest.approx(
        least_deviance(table, lambda p, _: (p.sum(0) - p.sum(1))[chosen]), abs=1e-5
    )
    assert fit.fitted.sum(0)[chosen] == pytest.approx(fit.fitted.sum(1)[chosen], abs=5e-3)


@given(sparse_tables)
def test_the_cumulative_logit_equals_a_general_optimiser(table):
    def equal_odds_ratios(p, shift):
        first, second = p.sum(1).cumsum()[:-1], p.sum(0).cumsum()[:-1]
        return first * (1 - second) * np.exp(-shift / 2) - second * (1 - first) * np.exp(shift / 2)

    fit = cumulative_logit(table)
    if fit.goodness.df:
        assert fit.goodness.g2 == pytest.approx(least_deviance(table, equal_odds_ratios, (-1, 1)), abs=1e-4)
    else:
        assert (fit.fitted == table).all()


def test_homogeneity_may_need_people_in_an_empty_cell():
    # Changes run 0 → 1 → 2 only. The cheapest way back is one cell, 2 → 0, and the three flows are equal.
    fit = homogeneous_margins([[5, 6, 0], [0, 5, 6], [0, 0, 5]])
    assert fit.fitted == pytest.approx(np.array([[5, 4, 0], [0, 5, 4], [4, 0, 5]]), abs=1e-6)
    assert (fit.goodness.g2, fit.goodness.x2, fit.goodness.df) == pytest.approx((24 * np.log(1.5), 6, 2))


def test_one_category_in_closed_form_equals_the_constrained_fit():
    closed = [goodness.g2 for goodness in category_homogeneity(CRITICS)]
    assert closed == pytest.approx(
        [homogeneous_margins(CRITICS, categories=[c]).goodness.g2 for c in range(3)]
    )


def test_the_standard_errors_of_constrained_fits_equal_the_delta_method():
    table = np.array([[900, 300, 100], [250, 800, 320], [80, 260, 700]])
    exact = np.rint(cumulative_logit(table).fitted * 1000)
    shift = cumulative_logit(exact).parameters["shift"]
    nudges = 1000 * np.eye(9).reshape(9, 3, 3)
    slopes = (
        np.array(
            [
                cumulative_logit(exact + nudge).parameters["shift"].estimate - shift.estimate
                for nudge in nudges
            ]
        )
        / 1000
    )
    assert shift.se == pytest.approx(np.sqrt(slopes**2 @ exact.ravel()), rel=5e-3)
    first, second = (exact.sum(axis).cumsum()[:-1] / exact.sum() for axis in (1, 0))
    assert logit(first) - logit(second) == pytest.approx([float(shift.estimate)] * 2, abs=1e-5)
    # With one df, every standardized residual is ±√X².
    one_df = cumulative_logit(table)
    assert one_df.residuals[0, 1] ** 2 == pytest.approx(one_df.goodness.x2)


def test_sparse_tables_get_exact_or_simulated_p_values():
    fit = symmetry([[9, 6], [0, 9]]).goodness
    assert (fit.method, fit.p_value) == ("exact", pytest.approx(binomtest(0, 6).pvalue))
    fit = symmetry([[9, 3, 0], [0, 9, 2], [0, 0, 9]]).goodness
    assert (fit.method, fit.p_value) == ("simulated", pytest.approx(1 / 8, abs=0.025))
    table = [[4, 1], [1, 4]]
    fit = independence(table).goodness
    assert (fit.method, fit.p_value) == ("simulated", pytest.approx(fisher_exact(table).pvalue, abs=0.025))


def test_changes_in_one_direction_give_no_shift_but_the_right_df():
    table = np.array([[9, 8, 7], [0, 9, 8], [0, 0, 9]])
    family = square_family(table, scores=[0, 1, 2])
    assert np.isnan(family.fits["ordinal_quasi_symmetry"].parameters["shift"].estimate)
    assert [test.comparison.df for test in family.tests] == [2, 1, 1, 2]


def test_scores_set_the_unit_and_nothing_else():
    years, plain = (
        uniform_association(CRITICS, scores=[1e6, 1e6 + 1e4, 1e6 + 2e4]),
        uniform_association(CRITICS),
    )
    assert years.goodness.g2 == pytest.approx(plain.goodness.g2)
    assert years.parameters["association"].estimate * 1e8 == pytest.approx(
        plain.parameters["association"].estimate
    )


@given(sparse_tables)
def test_nested_models_fit_no_better_and_transposing_changes_no_fit(table):
    fits, turned = (square_family(each, scores=range(len(table))).fits for each in (table, table.T))
    g2 = {model: fit.goodness.g2 for model, fit in fits.items()}
    assert g2 == pytest.approx({model: fit.goodness.g2 for model, fit in turned.items()}, abs=1e-5)
    for chain in (
        ("symmetry", "ordinal_quasi_symmetry", "quasi_symmetry"),
        ("symmetry", "marginal_homogeneity", "cumulative_logit"),
        ("independence", "quasi_independence", "quasi_symmetry"),
        ("independence", "uniform_association", "agreement_and_association", "quasi_symmetry"),
    ):
        assert (np.diff([g2[model] for model in chain]) < 1e-5).all()
