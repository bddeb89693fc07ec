"""The REML fitter against the dense likelihood, the analysis of variance and refitting."""

import numpy as np
import pytest

from retest.stats.anova import two_way_anova
from retest.stats.components.fit import fit_components
from retest.stats.newton import ConvergenceError

FACETS = dict(zip(("item", "rater", "occasion"), np.indices((3, 2, 2)).reshape(3, -1), strict=True))
TERMS = ["subject", *FACETS, *(f"subject:{facet}" for facet in FACETS), "item:rater"]


def study(seed, people=12):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(people, 1)) + rng.normal(size=(people, 12))
    for codes in FACETS.values():
        scores += rng.choice([0, 1]) * (rng.normal(size=3) + rng.normal(size=(people, 3)))[:, codes]
    return np.where(rng.random(scores.shape) < 0.3, np.nan, scores)


def dense(scores, variances, design, restricted, facets=FACETS):
    subjects, cells = np.nonzero(~np.isnan(scores))
    codes = {"subject": subjects, "error": np.arange(len(cells))} | {f: c[cells] for f, c in facets.items()}
    whole = sum(
        variance * np.all([codes[name][:, None] == codes[name] for name in term.split(":")], axis=0)
        for term, variance in variances.items()
    )
    y, inverse = scores[subjects, cells], np.linalg.inv(whole)
    covariance = np.linalg.inv(design.T @ inverse @ design)
    coefficients = covariance @ design.T @ inverse @ y
    left = y - design @ coefficients
    deviance = np.linalg.slogdet(2 * np.pi * whole)[1] + left @ inverse @ left
    return (
        -(deviance - restricted * np.linalg.slogdet(2 * np.pi * covariance)[1]) / 2,
        coefficients,
        covariance,
    )


@pytest.mark.parametrize("restricted", [True, False])
@pytest.mark.parametrize("seed", range(6))
def test_the_fit_is_the_top_of_the_dense_likelihood(seed, restricted):
    scores = study(seed)
    subjects, cells = np.nonzero(~np.isnan(scores))
    design = np.column_stack([np.ones(len(cells)), subjects % 2, np.sin(cells + subjects)])
    fit = fit_components(scores, FACETS, TERMS, design=design, restricted=restricted)
    top, coefficients, covariance = dense(scores, fit.variances, design, restricted)
    assert fit.log_likelihood == pytest.approx(top)
    assert fit.coefficients == pytest.approx(coefficients)
    assert fit.covariance == pytest.approx(covariance)
    for term, variance in fit.variances.items():
        for moved in {variance + 1e-3, max(variance - 1e-3, 0)} - {variance}:
            assert dense(scores, fit.variances | {term: moved}, design, restricted)[0] < top


def test_a_few_of_many_raters_for_each_subject_give_the_top_of_the_dense_likelihood():
    rng = np.random.default_rng(0)
    facets = dict(zip(("rater", "item"), np.indices((150, 2)).reshape(2, -1), strict=True))
    own = rng.normal(size=(80, 1, 1)) + rng.normal(size=(80, 1, 2)) + rng.normal(size=(80, 150, 1))
    scores = own + rng.normal(size=(150, 1)) + rng.normal(size=(150, 2)) + rng.normal(size=own.shape)
    scores[rng.random((80, 150)).argsort() > 2] = np.nan
    scores, mean = scores.reshape(80, -1), np.ones((480, 1))
    fit = fit_components(scores, facets, ["subject", "subject:item", "subject:rater", "rater", "rater:item"])
    top = dense(scores, fit.variances, mean, True, facets)[0]
    assert fit.log_likelihood == pytest.approx(top)
    for term, variance in fit.variances.items():
        for moved in (0.999 * variance, 1.001 * variance):
            assert dense(scores, fit.variances | {term: moved}, mean, True, facets)[0] < top


def test_counts_stand_for_repeated_rows_and_the_origin_does_not_matter():
    scores, counts = study(7), np.arange(12) % 4
    counted = fit_components(scores, FACETS, TERMS, counts=counts)
    repeated = fit_components(scores.repeat(counts, axis=0) + 1e6, FACETS, TERMS)
    assert counted.n == repeated.n
    assert 0 in counted.variances.values()
    for term, estimate in counted.estimates().items():
        assert estimate.cells() == pytest.approx(repeated.estimates()[term].cells(), rel=1e-5)


def test_complete_scores_give_the_analysis_of_variance_and_its_jackknife():
    rng = np.random.default_rng(1)
    scores = 2 * rng.normal(size=(25, 1)) + [0, 1, 3] + rng.normal(size=(25, 3))
    fit, anova = (
        fit_components(scores, {"rater": ["a", "b", "c"]}, ["subject", "rater"]),
        two_way_anova(scores),
    )
    assert fit.values == pytest.approx(anova.components)
    assert fit.jackknifed[[0, 2]] == pytest.approx(np.array(anova.jackknifed.components)[[0, 2]], rel=0.005)
    assert fit.jackknifed[1] == pytest.approx(anova.jackknifed.components[1], abs=0.02)
    assert fit.mean_squares[1][:2] == pytest.approx([24, 2])


def test_influence_is_how_far_a_subject_moves_the_coefficients():
    scores = study(3, people=300)
    whole, less = (fit_components(each, FACETS, ["subject", "item"]) for each in (scores, scores[1:]))
    assert whole.coefficients - less.coefficients == pytest.approx(whole.influence[0], rel=0.05)
    sandwich = (whole.influence.T * whole.counts) @ whole.influence + whole.crossed_covariance
    assert sandwich == pytest.approx(whole.covariance, rel=0.1)


def test_perfect_agreement_has_no_error_and_constant_scores_no_fit():
    scores = np.where(np.eye(6, 3), np.nan, np.arange(6.0)[:, None])
    fit = fit_components(scores, {"rater": range(3)}, ["subject", "rater"])
    assert fit.variances == {"subject": pytest.approx(3.5, rel=1e-3), "rater": 0, "error": 0}
    with pytest.raises(ConvergenceError, match="do not vary"):
        fit_components(0 * scores + 0.1, {"rater": range(3)}, ["subject", "rater"])
