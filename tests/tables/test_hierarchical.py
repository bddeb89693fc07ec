"""Reference numbers are from R 4.2.2, stats::loglin."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from retest.stats.hierarchical.model import Model, three_way_models
from retest.stats.hierarchical.parameters import model_details
from retest.stats.hierarchical.selection import eliminate_backward, select_model
from retest.stats.hierarchical.table import MultiwayTable
from retest.stats.poisson import fit_poisson

# Hair colour, eye colour and sex of 592 students (Snee 1974; R's HairEyeColor).
HAIR_EYE_SEX = np.array(
    [
        [[32, 36], [11, 9], [10, 5], [3, 2]],
        [[53, 66], [50, 34], [25, 29], [15, 14]],
        [[10, 16], [10, 7], [7, 7], [7, 7]],
        [[3, 4], [30, 64], [5, 5], [8, 8]],
    ]
)


def test_homogeneous_association_equals_r():
    table = MultiwayTable(HAIR_EYE_SEX)
    fit = table.fit(Model.of_order(2, 3))
    assert (fit.goodness.g2, fit.goodness.x2, fit.goodness.df) == pytest.approx((6.76125042, 6.86902724, 9))
    effects = model_details(table, fit).effect_coding
    assert effects[0, 2].estimate[:, 0] == pytest.approx(
        [0.1673844876, 0.0850864177, 0.0288630618, -0.2813339671]
    )
    assert effects[1,].estimate == pytest.approx([0.346830539, 0.516516096, -0.275281445, -0.588065191])


def test_saturated_odds_ratios_are_each_stratum_s_own_against_the_chosen_references():
    counts = HAIR_EYE_SEX.copy()
    counts[3, 3, 1] = 0
    table = MultiwayTable(counts)
    details = model_details(table, table.fit(Model.of_order(3, 3)), references=[1, 0, 0])
    odds = details.odds[0]
    assert (odds.pair, odds.given) == ((0, 1), (2,))
    assert np.exp(odds.log_odds_ratios.estimate[3, 1]) == pytest.approx(
        [30 * 53 / (3 * 50), 64 * 66 / (4 * 34)]
    )
    assert odds.log_odds_ratios.se[3, 1, 0] == pytest.approx(np.sqrt(1 / 30 + 1 / 53 + 1 / 3 + 1 / 50))
    assert np.argwhere(np.isnan(odds.log_odds_ratios.estimate)).tolist() == [[3, 3, 1]]
    assert details.reference_coding[()].estimate == pytest.approx(np.log(53))


@given(
    arrays(int, (2, 3, 3), elements=st.sampled_from([0, 0, 1, 3]), fill=st.nothing()).filter(np.any),
    st.booleans(),
)
def test_scaling_equals_the_poisson_fitter(counts, structural):
    possible = (counts > 0) | (np.arange(18).reshape(counts.shape) % 4 > 0) | (not structural)
    table = MultiwayTable(counts, possible=possible)
    for model in three_way_models():
        fit, reference = (
            table.fit(model),
            fit_poisson(counts.ravel(), model.design(counts.shape), possible=possible.ravel()),
        )
        assert fit.goodness.df == reference.df
        assert fit.fitted.ravel() == pytest.approx(reference.fitted, abs=1e-6)


def test_only_decomposable_models_have_an_order():
    assert [model.decomposition() is None for model in three_way_models()] == [False] * 7 + [True, False]
    assert Model.of([(0, 1), (1, 2), (2, 3), (0, 3)]).decomposition() is None


def test_the_simulated_p_value_of_conditional_independence_is_the_exact_one():
    # Each stratum is this extreme, one way or the other, with probability 1/3.
    counts = np.array([[[2, 0], [0, 2]]] * 2).transpose(1, 0, 2)
    table = MultiwayTable(counts)
    fit = table.with_simulated_p(table.fit(Model.of([(0, 1), (1, 2)])))
    assert fit.goodness.method == "simulated"
    assert fit.goodness.p_value == pytest.approx(1 / 9, abs=0.02)


def test_matched_pairs_get_no_chi_square_for_a_difference_that_is_twice_too_large():
    pairs = np.array([[[1, 0], [0, 1]]] * 40 + [[[0, 1], [1, 0]]] * 30)
    table = MultiwayTable(pairs)
    comparison = table.compare(table.fit(Model.of([(0, 1), (0, 2)])), table.fit(Model.of_order(2, 3)))
    assert (comparison.df, comparison.sparse) == (1, True)


def test_a_model_that_fits_is_passed_over_when_it_is_clearly_worse():
    # One weak association is lost among the many df of the test of fit.
    counts = np.broadcast_to(np.array([[23, 17], [17, 23]])[:, :, None], (2, 2, 12))
    selection = select_model(MultiwayTable(counts), three_way_models())
    assert not selection.fits[0].goodness.rejected
    assert selection.selected.model == Model.of([(0, 1), (2,)])


@pytest.mark.parametrize("people", [10_000, 500_000])
def test_elimination_mostly_recovers_a_planted_model(people):
    shape, planted, random = (3, 2, 3, 2, 4), Model.of([(0, 1), (1, 2, 3), (4,)]), np.random.default_rng(5)
    found = 0
    for _ in range(10):
        logs = sum(
            random.normal(0, 0.6, [size if axis in term else 1 for axis, size in enumerate(shape)])
            for term in planted.generators
        )
        counts = random.poisson(people * np.exp(logs) / np.exp(logs).sum())
        found += eliminate_backward(MultiwayTable(counts)).described.model == planted
    # The test of fit and the steps each reject a true model 5% of the time.
    assert found >= 7
