from operator import attrgetter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import integrate, optimize, special, stats

from retest.stats.latent.common_trait import common_trait_test
from retest.stats.latent.likelihood import cell_logs, derivatives, log_likelihood
from retest.stats.latent.normal import bivariate_cdf
from retest.stats.latent.polychoric import polychoric
from retest.stats.latent.tied import tied_thresholds

CRITICS = np.array([[24, 8, 13], [8, 13, 11], [10, 9, 64]])
SIMPLEX = {"method": "Nelder-Mead", "options": {"xatol": 1e-7, "fatol": 1e-9, "maxfev": 5000}}


def two_by_two_g2(table, row, column, rho):
    """By Plackett's integral over the correlation, which shares nothing with Owen's T."""

    def density(angle):
        return np.exp(-(row**2 - 2 * row * column * np.sin(angle) + column**2) / 2 / np.cos(angle) ** 2)

    first, second = special.ndtr([row, column])
    both = first * second + integrate.quad(density, 0, np.arcsin(rho))[0] / 2 / np.pi
    cells = np.maximum([[both, first - both], [second - both, 1 - first - second + both]], 1e-300)
    return 2 * special.rel_entr(table, cells * np.sum(table)).sum()


@pytest.mark.parametrize("rho", [-0.99, -0.3, 0, 0.6, 0.999])
@pytest.mark.parametrize(("x", "y"), [(0, 0), (0, -1.2), (0.7, 0), (-1, 2), (1.5, 1.5), (-2, -0.5)])
def test_bivariate_normal_matches_scipy(x, y, rho):
    expected = stats.multivariate_normal(cov=[[1, rho], [rho, 1]]).cdf([x, y])
    assert bivariate_cdf(np.array(x, float), np.array(y, float), np.arctanh(rho)) == pytest.approx(
        expected, abs=1e-9
    )


@pytest.mark.parametrize("rho", [-0.9, 0.5, 0.97, 0.9995])
def test_cells_far_in_the_tail_keep_their_digits(rho):
    rows, columns = [-1.0, -0.9, 0.5, 5.5], [-1.5, 0.0, 0.02, 2.0]
    logs = cell_logs(np.ones((1, 5, 5)), np.array([[*rows, *columns, np.arctanh(rho)]]))[0]
    sd, row_edges, column_edges = np.sqrt(1 - rho**2), [-9, *rows, 10], [-50, *columns, 50]
    for i, j in zip(*np.nonzero(logs < -12), strict=True):
        x = row_edges[i] + np.diff(row_edges)[i] * (1 - np.cos(np.linspace(0, np.pi, 6001))) / 2
        low, high = ((column_edges[j + end] - rho * x) / sd for end in (0, 1))
        near, far = special.log_ndtr(np.where(low > 0, [-low, -high], [high, low]))
        height = stats.norm.logpdf(x) + near + np.log1p(-np.exp(far - near))
        expected = height.max() + np.log(integrate.simpson(np.exp(height - height.max()), x=x))
        assert logs[i, j] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("z", [-0.4, 2.9])
def test_derivatives_match_finite_differences(z):
    tables, point = CRITICS[None].astype(float), np.array([[-0.5, 0.1, -0.6, 0.3, z]])

    def at(values):
        logs = cell_logs(tables, values)
        return np.append(log_likelihood(tables, logs), derivatives(tables, values, logs)[0])

    numerical = np.array([(at(point + step) - at(point - step)) / 2e-5 for step in 1e-5 * np.eye(5)])
    gradient, hessian = derivatives(tables, point, cell_logs(tables, point))
    assert np.column_stack([gradient[0], hessian[0]]) == pytest.approx(numerical, rel=1e-4, abs=1e-3)


def test_estimates_and_standard_errors_match_r():
    # R polycor 0.8-1, polychor(ML = TRUE, std.err = TRUE), whose Hessian is numerical.
    fit = polychoric(CRITICS)
    assert (fit.estimate, fit.se) == pytest.approx((0.6084387, 0.0767747), abs=1e-5)
    cuts = [-0.5819842, -0.0546980, np.nan, -0.6366496, -0.1317282, np.nan]
    errors = [0.1048068, 0.0990042, np.nan, 0.1062288, 0.0991326, np.nan]
    assert fit.thresholds == pytest.approx(cuts, abs=1e-5, nan_ok=True)
    assert np.sqrt(fit.covariance.diagonal()) == pytest.approx(errors, abs=1e-5, nan_ok=True)
    binary = polychoric([[40, 10], [20, 30]])
    assert (binary.estimate, binary.se) == pytest.approx((0.607073, 0.115231), abs=1e-5)


@pytest.mark.parametrize(
    ("table", "limit"),
    [([[40, 10], [20, 30]], None), ([[30, 0], [5, 25]], 1), ([[30, 0], [0, 25]], 1), ([[57, 2], [1, 0]], -1)],
)
def test_profile_limits_lie_where_the_deviance_reaches_chi_square(table, limit):
    fit = polychoric(table)
    limits = {fit.ci_low, fit.ci_high}
    if limit:
        assert (fit.estimate, np.isnan(fit.se), limit in limits) == (
            limit,
            True,
            True,
        )
    for rho in limits - {limit}:
        least = optimize.minimize(
            lambda cuts, rho=rho: two_by_two_g2(table, *cuts, rho), fit.thresholds[::2] + 0.01, **SIMPLEX
        )
        assert least.fun == pytest.approx(stats.chi2.isf(0.05, 1), abs=1e-4)


@pytest.mark.parametrize("table", [[[40, 10], [20, 30]], [[30, 0], [5, 25]]])
def test_limits_of_the_shift_lie_where_the_deviance_reaches_chi_square(table):
    (tied,) = tied_thresholds(table)
    first, second = special.ndtri(np.array([np.sum(table, 1)[0], np.sum(table, 0)[0]]) / np.sum(table))
    assert tied.shift.estimate == pytest.approx(first - second, abs=1e-4)
    for shift in (tied.shift.ci_low, tied.shift.ci_high):
        least = optimize.minimize(
            lambda v, shift=shift: two_by_two_g2(table, v[0], v[0] - shift, np.sin(v[1])),
            [0.1, 0.8],
            **SIMPLEX,
        )
        assert least.fun == pytest.approx(stats.chi2.isf(0.05, 1), abs=1e-3)


@settings(max_examples=25)
@given(arrays(np.int64, (2, 2), elements=st.integers(0, 30)))
def test_equal_thresholds_on_two_categories_is_the_symmetry_model(table):
    expected = 2 * special.rel_entr(table, (table + table.T) / 2).sum()
    assert tied_thresholds(table)[0].equal.g2 == pytest.approx(expected, abs=1e-4)


@settings(max_examples=25)
@given(arrays(np.int64, (3, 3), elements=st.integers(0, 9)))
def test_models_are_nested_and_reversing_a_scale_reverses_the_sign(table):
    both, (tied,) = polychoric([table, table[::-1]]), tied_thresholds(table)
    free, mirrored = both.at(0), both.at(1)
    assert free.estimate == pytest.approx(-mirrored.estimate, abs=1e-4, nan_ok=True)
    assert free.ci_low == pytest.approx(-mirrored.ci_high, abs=1e-4, nan_ok=True)
    shifted = free.fit if tied.apart else tied.shifted
    assert free.fit.g2 - 1e-4 <= shifted.g2 <= tied.equal.g2 + 1e-4


def test_an_unused_category_changes_nothing():
    padded = np.insert(np.insert(CRITICS, 1, 0, 0), 1, 0, 1)
    numbers = attrgetter("estimate", "se", "ci_low", "ci_high")
    assert numbers(polychoric(padded)) == numbers(polychoric(CRITICS))
    assert tied_thresholds(padded)[0].equal == tied_thresholds(CRITICS)[0].equal


def test_one_slip_among_thousands_still_has_a_maximum():
    table = np.diag([50_000.0, 80_000, 90_000, 40_000]) + np.eye(4, k=3)
    fit = polychoric(table)
    assert 0.999 < fit.ci_low < fit.estimate < fit.ci_high < 1


def test_common_trait_matches_a_direct_maximisation():
    patterns, counts = np.indices((2, 2, 2)).reshape(3, -1).T, np.array([60, 22, 14, 18, 9, 12, 8, 45])
    trait, weights = special.roots_hermitenorm(80)

    def cost(values):
        slopes, cuts = values[:3, None], values[3:, None]
        event = special.ndtr(slopes * trait - cuts * np.hypot(1, slopes))
        chance = np.where(patterns[:, :, None], event, 1 - event).prod(1) @ weights / weights.sum()
        return -2 * counts @ np.log(chance)

    equal, free = (optimize.minimize(cost, [1, 1, 1, *[0] * cuts]).fun for cuts in (1, 3))
    test = common_trait_test(patterns, counts=counts)
    assert (test.statistic, test.df, test.n, test.changers) == pytest.approx(
        (equal - free, 2, 188, 83), abs=1e-3
    )


def test_common_trait_follows_chi_square_when_thresholds_are_equal():
    random = np.random.default_rng(3)
    loadings = np.array([0.9, 0.8, 0.6])
    traits = loadings * random.normal(size=(60, 300, 1)) + np.sqrt(1 - loadings**2) * random.normal(
        size=(60, 300, 3)
    )
    tests = [common_trait_test(answers) for answers in np.searchsorted([-0.5, 0.7], traits)]
    assert {test.df for test in tests} == {4}
    assert stats.kstest([test.statistic for test in tests], stats.chi2(4).cdf).pvalue > 0.05
