"""Omega and the dimensions of a scale, against R's factanal and on items whose structure is known."""

import json
from pathlib import Path

import numpy as np
import pytest

from defaults import coverage
from dimensions import SHAPES, answers
from retest.stages import analyse_study
from retest.stats.dimensions import Correlations, parallel_analysis
from retest.stats.omega import mcdonald_omega
from sentences.reading import says, tell, unrelated

HERE = Path(__file__).parent
REFERENCE = json.loads((HERE / "reference.json").read_text())


@pytest.fixture(scope="module")
def example():
    return analyse_study(HERE.parents[1] / "configs/questionnaire.yaml").analyses["scales"]


def correlated(matrix, people=200):
    """Scores with exactly these correlations."""
    return (np.linalg.cholesky(matrix) @ unrelated(len(matrix), people)).T


def blocks(*loadings, between=0.0):
    """The correlations of groups of items, each with a factor of its own."""
    group, own = np.repeat(range(len(loadings)), list(map(len, loadings))), np.concatenate(loadings)
    matrix = np.outer(own, own) * np.where(group[:, None] == group, 1, between)
    np.fill_diagonal(matrix, 1)
    return matrix


def told_of(folder, scores):
    return tell(folder, "consistency", "continuous", {f"a{at}": own for at, own in enumerate(scores.T, 1)})


@pytest.mark.parametrize("scale", REFERENCE)
@pytest.mark.parametrize("table", ["omega", "loadings", "eigenvalues"])
def test_the_example_agrees_with_r(example, scale, table):
    found = [row["estimate"] for row in example.table(table).where(measure=scale, occasion="T1").rows]
    assert found == pytest.approx(np.atleast_1d(REFERENCE[scale][table]), abs=1e-5)


def test_the_example_has_two_subscales(example):
    assert [row["dimensions"] for row in example.table("omega").rows] == [1, 1, 1, 1, 2, 2]
    groups = [row["dimension"] for row in example.table("loadings").where(measure="total").rows]
    assert groups == ([1] * 6 + [2] * 6) * 2


def test_omega_is_that_of_the_sum_in_the_items_own_units():
    loadings, sd = np.array([0.9, 0.7, 0.5, -0.3]), np.array([1, 2, 3, 4])
    found = mcdonald_omega(Correlations.of(correlated(blocks(loadings)) * sd))
    common = (loadings @ sd) ** 2
    assert found.estimate == pytest.approx(common / (common + (1 - loadings**2) @ sd**2))
    assert found.loadings == pytest.approx(loadings)


def test_the_higher_of_two_peaks_is_found():
    # The first component belongs to the many weak items, and the best factor to the few strong ones.
    found = mcdonald_omega(Correlations.of(correlated(blocks([0.55] * 8, [0.95] * 3))))
    assert found.loadings == pytest.approx([0] * 8 + [0.95] * 3, abs=1e-6)


def test_counts_stand_for_repeated_rows():
    scores = answers(np.random.default_rng(1), "binary", 300, 6, 0.7)
    rows, counts = np.unique(scores, axis=0, return_counts=True)
    listed, counted = Correlations.of(scores), Correlations.of(rows, counts=counts)
    assert mcdonald_omega(counted).ci_low == pytest.approx(mcdonald_omega(listed).ci_low)
    assert parallel_analysis(counted).chance == pytest.approx(parallel_analysis(listed).chance)


def test_the_interval_of_omega_covers():
    rng = np.random.default_rng(2)
    truth, *found = (
        mcdonald_omega(Correlations.of(answers(rng, "skewed Likert", n, 6, 0.7)))
        for n in [100_000] + [100] * 300
    )
    assert 0.91 < coverage(found, truth.estimate) < 0.99


@pytest.mark.parametrize("shape", SHAPES)
def test_one_trait_shows_one_dimension_and_two_show_two(shape):
    rng = np.random.default_rng(3)
    for _ in range(3):
        assert parallel_analysis(Correlations.of(answers(rng, shape, 1000, 24, 0.8))).count == 1
        assert parallel_analysis(Correlations.of(answers(rng, shape, 400, 12, 0.75, 0.3))).count == 2


def test_a_high_alpha_does_not_hide_two_dimensions(tmp_path):
    told = told_of(tmp_path, correlated(blocks([0.8] * 6, [0.8] * 6, between=0.4))[:, np.r_[0:12:2, 1:12:2]])
    says(told.finding, "alpha…0.90", "2 dimensions")
    says(told.accounts, "2 dimensions", "items 1, 2, 3, 7, 8 and 9; items 4, 5, 6, 10, 11 and 12")
    says(told.findings[0].conclusion.text, "meets…but its items show more than one dimension")
    assert "dimensions" in told.notes


def test_a_dominant_dimension_raises_no_warning(tmp_path):
    told = told_of(tmp_path, correlated(blocks([0.8] * 12, [0.8] * 12, between=0.75)))
    says(told.body, "2 dimensions", "one score can serve")
    assert "dimensions" not in told.notes


def test_one_dimension(tmp_path):
    told = told_of(tmp_path, correlated(blocks([0.6, 0.7, 0.8, 0.7])))
    says(told.body, "Omega is 0.80", "No second dimension")
    says(told.paper, "one dimension", "from .60 to .80")


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        (correlated([[1, 0.7, 0.7], [0.7, 1, 0.3], [0.7, 0.3, 1]]), "improper"),
        (correlated(blocks([0.7] * 4))[:, [0, 1, 2, 3, 3]], "improper"),
        (correlated(np.eye(4)), "did not settle"),
        (correlated(blocks([0.7] * 4), 9), "at least 10 people"),
        (correlated(blocks([0.7] * 3)) * [1, 1, 0], "three items that vary"),
    ],
)
def test_no_omega_is_given_without_a_proper_fit(tmp_path, scores, reason):
    says(told_of(tmp_path, scores).body, "There is no omega", reason)
