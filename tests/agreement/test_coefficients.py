"""The coefficients against other programs and against their definitions."""

from pathlib import Path

import krippendorff
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from statsmodels.stats import inter_rater

from retest.stats.agreement.many_occasions import rater_agreement
from retest.stats.agreement.pooled import pooled_kappa
from retest.stats.agreement.two_occasions import (
    category_kappa,
    cohens_kappa,
    gwet_ac,
    margin_indices,
    observed_agreement,
    pabak,
    specific_agreement,
)
from retest.stats.crosstab import crosstab

TABLE = np.array([[11, 3, 1, 0], [2, 9, 4, 1], [0, 3, 7, 2], [1, 0, 2, 5]])


def ratings(seed, people, items, occasions, categories, missing=0.0):
    rng = np.random.default_rng(seed)
    shape = (people, items, occasions)
    true = rng.integers(categories, size=(people, items, 1))
    answers = np.where(rng.random(shape) < 0.7, true, rng.integers(categories, size=shape))
    return np.where(rng.random(shape) < missing, -1, answers)


@pytest.mark.parametrize("weights", ["none", "linear", "quadratic"])
@given(table=st.integers(2, 5).flatmap(lambda k: arrays(int, (k, k), elements=st.integers(1, 40))))
def test_kappa_matches_statsmodels(table, weights):
    theirs = inter_rater.cohens_kappa(table, wt=None if weights == "none" else weights)
    ours = cohens_kappa(table, weights=weights, interval="wald")
    assert [ours.estimate, ours.se, ours.statistic, ours.p_value] == pytest.approx(
        [theirs.kappa, theirs.std_kappa, theirs.z_value, theirs.pvalue_two_sided], abs=1e-9
    )


@pytest.mark.parametrize(
    ("weights", "expected"),
    [
        ("none", (0.50607425, 0.08985419)),
        ("linear", (0.64762429, 0.07400313)),
        ("quadratic", (0.75215983, 0.07991856)),
    ],
)
def test_gwet_matches_irrcac_0_4_4(weights, expected):
    found = gwet_ac(TABLE, weights=weights)
    assert (found.estimate, found.se) == pytest.approx(expected)


def test_pabak_matches_irrcac_0_4_4():
    assert (pabak(TABLE).estimate, pabak(TABLE).se) == pytest.approx((0.50326797, 0.0902683))


def test_many_raters_match_irrcac_0_4_4():
    diagnoses = pd.read_csv(Path(__file__).parents[1] / "cases/diagnoses/data.csv").filter(like="rater")
    codes = np.unique(diagnoses.to_numpy(str), return_inverse=True)[1].reshape(diagnoses.shape)
    found = rater_agreement(codes, categories=5, scores=range(5))
    expected = {
        "fleiss": (0.43024452, 0.05419894),
        "conger": (0.44180854, 0.05079441),
        "ac1": (0.44788452, 0.05566214),
        "ac2": (0.50596898, 0.07285402),
    }
    for name, values in expected.items():
        coefficient = getattr(found, name)
        # irrCAC divides this variance by n − 1.
        assert (coefficient.estimate, coefficient.se * np.sqrt(30 / 29)) == pytest.approx(values)


@pytest.mark.parametrize("level", ["nominal", "ordinal"])
@given(seed=st.integers(0, 999), people=st.sampled_from([12, 700]), occasions=st.integers(2, 5))
def test_alpha_with_missing_answers_matches_the_krippendorff_package(level, seed, people, occasions):
    answers = ratings(seed, people, 1, occasions, 4, missing=0.2)[:, 0]
    ours = getattr(rater_agreement(answers, categories=4, scores=range(4)), f"krippendorff_{level}")
    assume(ours.n > 3)
    theirs = krippendorff.alpha(np.where(answers < 0, np.nan, answers).T, level_of_measurement=level)
    assert ours.estimate == pytest.approx(theirs)
    assert ours.n == ((answers >= 0).sum(axis=1) >= 2).sum()


def test_ordinal_alpha_has_the_standard_error_of_its_numerical_derivative():
    answers = np.minimum(ratings(1, 40, 1, 4, 7, missing=0.2)[:, 0], 4)
    scale = 10**6

    def alpha(counts):
        return rater_agreement(answers, categories=5, scores=range(5), counts=counts).krippendorff_ordinal

    base = alpha(np.full(40, scale))
    slopes = [(alpha(scale + 100 * one).estimate - base.estimate) / 100 for one in np.eye(40, dtype=int)]
    assert base.se == pytest.approx(np.sqrt(scale * np.square(slopes).sum()), rel=1e-4)


def test_fleiss_matches_statsmodels():
    answers = ratings(2, 60, 1, 4, 3)[:, 0]
    theirs = inter_rater.fleiss_kappa(inter_rater.aggregate_raters(answers)[0])
    assert rater_agreement(answers, categories=3).fleiss.estimate == pytest.approx(theirs)


def test_indices_and_categories_of_a_small_table():
    table = [[40, 9], [6, 45]]
    indices = margin_indices(table)
    assert indices.maximum_kappa == pytest.approx(inter_rater.cohens_kappa(table).kappa_max)
    assert (indices.prevalence_index, indices.bias_index) == pytest.approx((0.05, 0.03))
    assert specific_agreement(table).estimate == pytest.approx([80 / 95, 90 / 105])
    assert observed_agreement(table).se == pytest.approx(np.sqrt(0.85 * 0.15 / 100))
    assert category_kappa(TABLE).estimate[0] == cohens_kappa([[11, 4], [3, 33]]).estimate


def test_perfect_agreement_has_a_standard_error_and_limits_within_bounds():
    perfect = cohens_kappa([[7, 0], [0, 3]], interval="wald")
    assert (perfect.se, perfect.ci_low, perfect.ci_high) == (0, 1, 1)
    assert cohens_kappa([[7, 1], [0, 3]], interval="wald").ci_high == 1


def test_a_kappa_of_exactly_point_six_is_not_a_hair_below():
    assert all(cohens_kappa([[4 * n, n], [n, 4 * n]]).estimate == 0.6 for n in range(1, 30))


def pooled_by_definition(answers, size):
    tables = crosstab((answers[..., 0], answers[..., 1]), (size, size))
    shares = tables / tables.sum(axis=(1, 2), keepdims=True)
    observed = np.trace(shares, axis1=1, axis2=2).mean()
    chance = (shares.sum(axis=1) * shares.sum(axis=2)).sum(axis=1).mean()
    return (observed - chance) / (1 - chance)


def test_pooled_kappa_matches_leaving_out_each_person_in_turn():
    answers = ratings(3, 80, 6, 2, 3, missing=0.1)
    answers[:20, :, 1] = answers[:20, :, 0]
    without = [pooled_by_definition(np.delete(answers, person, axis=0), 3) for person in range(80)]
    pooled = pooled_kappa(answers, categories=3)
    assert pooled.estimate == pytest.approx(pooled_by_definition(answers, 3))
    assert pooled.se == pytest.approx(np.sqrt(79 * np.var(without)), rel=0.01)


def test_copies_of_an_item_add_no_precision():
    item = ratings(4, 100, 1, 2, 2)
    one, many = (pooled_kappa(np.repeat(item, copies, axis=1), categories=2) for copies in (1, 30))
    assert many.se == pytest.approx(one.se)
    assert (many.ci_low, many.ci_high) == pytest.approx((one.ci_low, one.ci_high), abs=0.01)


def test_people_paired_at_random_have_no_pooled_kappa():
    answers = np.random.default_rng(5).random((500, 20, 2)) < np.linspace(0.05, 0.95, 20)[:, None]
    pooled = pooled_kappa(answers.astype(int), categories=2)
    assert pooled.ci_low < 0 < pooled.ci_high < 0.05


def test_pooling_over_pairs_of_raters_is_congers_kappa():
    answers = ratings(6, 50, 1, 4, 3)
    conger = rater_agreement(answers[:, 0], categories=3).conger
    assert pooled_kappa(answers, categories=3).estimate == pytest.approx(conger.estimate)


@pytest.mark.parametrize(
    ("argument", "call"),
    [
        ("tables", lambda: cohens_kappa([[1, 2, 3], [4, 5, 6]])),
        ("tables", lambda: cohens_kappa([[0.4, 0.1], [0.1, 0.4]])),
        ("weights", lambda: cohens_kappa(TABLE, weights="cubic")),
        ("scores", lambda: gwet_ac(TABLE, weights="linear", scores=[1, 2])),
        ("interval", lambda: pabak(TABLE, interval="exact")),
        ("answers", lambda: rater_agreement([[1, 2, 3]], categories=3)),
        ("answers", lambda: rater_agreement([0, 1], categories=3)),
        ("counts", lambda: pooled_kappa([[[0, 1]]], categories=2, counts=[1, 2])),
    ],
)
def test_bad_input_names_the_argument(argument, call):
    with pytest.raises(ValueError, match=f"^{argument} "):
        call()
