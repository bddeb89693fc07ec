"""Three or more occasions or raters, with gaps. The scripts in gaps/ made the reference values."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from retest.analyses.pairs import chosen_pairs
from retest.data.panel import Measure
from retest.stats.agreement.many_occasions import DEFINITIONS, agreement
from retest.stats.agreement.pooled import pooled_kappa
from retest.stats.agreement.raters import Marks, agreement_with_others, severity
from retest.stats.agreement.ratings import Ratings
from retest.stats.homogeneity.occasions import madansky

RATINGS = pd.read_csv(Path(__file__).parent / "gaps/ratings.csv").fillna(-1).to_numpy(int)
N = ((RATINGS >= 0).sum(axis=1) >= 2).sum()
POOLED = ["kappa", "quadratic", "fleiss", "ac1", "ac2", "pabak"]


def found(answers, name, counts=None, **options):
    counts = np.ones(len(answers), int) if counts is None else counts
    ratings = Ratings.from_answers(answers.reshape(len(answers), -1, answers.shape[-1]), 4, counts)
    return agreement(ratings, name, range(4), "small_sample", **options)


def pooled(answers, name, **options):
    chance, weights = DEFINITIONS[name]
    return pooled_kappa(answers, categories=4, chance=chance, weights=weights, **options)


def marked(random, subjects, raters, each, noise=0.5, bias=0):
    scores = random.normal(size=(subjects, 1)) + bias + noise * random.normal(size=(subjects, raters))
    return np.where(random.random(scores.shape).argsort() < each, np.digitize(scores, [-1, 0, 1]), -1)


@pytest.mark.parametrize(
    ("name", "estimate", "se"),
    [
        ("fleiss", 0.329602074, 0.048353353),
        ("ac1", 0.34192758, 0.047001619),
        ("pabak", 0.338888889, 0.047181302),
        ("fleiss_linear", 0.478720415, 0.048565566),
        ("fleiss_quadratic", 0.61376064, 0.049781524),
        ("ac2", 0.513950147, 0.039697353),
        ("ac2_quadratic", 0.658605527, 0.037732327),
    ],
)
def test_coefficients_match_irrcac(name, estimate, se):
    ours = found(RATINGS, name)
    assert (*ours.n, *ours.estimate, *ours.se * np.sqrt(N / (N - 1))) == pytest.approx((N, estimate, se))


def test_alpha_and_the_overall_tests_match_r():
    assert found(RATINGS, "krippendorff_ordinal").estimate == pytest.approx(0.627872460495)
    tests = [
        madansky(RATINGS, categories=4),
        madansky(RATINGS // 2, categories=2),
        madansky(RATINGS, categories=4, scores=np.arange(4.0)),
    ]
    assert [(each.n, each.df) for each in tests] == [(N, 12), (N, 4), (N, 4)]
    assert [each.statistic for each in tests] == pytest.approx([41.2481011939, 14.5854158489, 26.7749535621])


def test_pooled_kappa_has_the_standard_error_of_its_numerical_derivative():
    counts = np.full(len(RATINGS), 10**6)
    base = found(RATINGS, "linear", counts)
    slopes = [
        found(RATINGS, "linear", counts + one).estimate - base.estimate
        for one in 100 * np.eye(120, dtype=int)
    ]
    assert base.se == pytest.approx(np.sqrt(100 * np.square(slopes).sum()), rel=1e-4)


@pytest.mark.parametrize("name", POOLED)
@pytest.mark.parametrize("rows", [30, 200], ids=["listed", "tabulated"])
def test_a_pooled_coefficient_knows_its_value_without_each_person(name, rows):
    answers = np.resize(RATINGS[:, :3], (rows, 1, 3))
    whole = pooled(answers, name)
    assert whole.estimate == pytest.approx(found(answers, name).estimate[0])
    for person in np.flatnonzero(~np.isnan(whole.without_each))[:5]:
        assert whole.without_each[person] == pytest.approx(
            pooled(np.delete(answers, person, 0), name).estimate
        )


def test_copies_of_an_item_say_no_more_of_the_raters():
    alone = found(RATINGS, "kappa", sampled_raters=True)
    copies = pooled(np.repeat(RATINGS[:, None], 3, axis=1), "kappa", sampled_raters=True)
    assert (copies.ci_low, copies.ci_high) == pytest.approx((*alone.ci_low, *alone.ci_high), abs=0.02)


def test_the_interval_covers_when_five_raters_are_drawn_at_random():
    random = np.random.default_rng(1)
    truth = found(
        marked(random, 200_000, 2, 2, bias=0.4 * random.normal(size=(200_000, 2))), "kappa"
    ).estimate
    studies = np.stack([marked(random, 150, 5, 3, bias=0.4 * random.normal(size=5)) for _ in range(400)], 1)
    sampled, fixed = (found(studies, "kappa", sampled_raters=choice) for choice in (True, False))
    covered = [np.mean((each.ci_low <= truth) & (truth <= each.ci_high)) for each in (sampled, fixed)]
    assert covered[0] >= 0.9 > covered[1]


def test_the_test_of_many_raters_holds_its_level_and_finds_bias():
    random = np.random.default_rng(2)
    alike = np.stack([marked(random, 100, 120, 3) for _ in range(40)], axis=1)
    assert 0.3 < madansky(alike, categories=4).permutation_p.mean() < 0.7
    unlike = marked(random, 500, 120, 3, bias=0.5 * random.normal(size=120))
    assert madansky(unlike, categories=4).permutation_p < 1e-6


def test_severity_allows_for_the_subjects_and_the_partners_that_a_rater_got():
    # Raters 0 to 2 have the weak subjects. Rater 4 shares the strong ones with 3, who gives one point more.
    true = np.random.default_rng(3).integers(2, size=400)
    answers = np.full((400, 1, 5), -1)
    answers[:200, 0, :3] = true[:200, None]
    answers[200:, 0, 2:] = true[200:, None] + [1, 2, 1]
    marks = Marks.of(answers, np.ones(400, int), np.arange(4.0)[:, None], 1 - np.eye(4))
    assert severity(marks, 0).estimate == pytest.approx([0, 0, 0, 1, 0], abs=0.02)
    assert np.flatnonzero(agreement_with_others(marks).p_value < 0.05).tolist() == [3]


def pairs_of(values, across, **options):
    names = tuple(map(str, range(values.shape[1])))
    measure = Measure(
        name="m",
        label="m",
        level="nominal",
        values=values[:, None],
        items=(None,),
        occasions=names,
        across=across,
    )
    return chosen_pairs(measure, np.ones(len(values), int), **options)


def test_the_pairs_that_are_chosen():
    assert len(pairs_of(np.zeros((30, 6), int), "occasion")) == 15
    assert len(pairs_of(np.zeros((30, 7), int), "occasion", which="all")) == 21
    assert set(pairs_of(np.zeros((30, 7), int), "occasion")) == {
        (i, j) for j in range(1, 7) for i in (0, j - 1)
    }
    assert pairs_of(np.array([[0, 0, -1], [-1, 0, 0]]), "rater") == [(0, 1), (1, 2)]
    assert pairs_of(np.zeros((30, 3), int), "repeat") == []
    scattered = marked(np.random.default_rng(4), 300, 50, 2)
    assert pairs_of(scattered, "rater") == []
    scattered[:25, [7, 31]] = 0
    assert pairs_of(scattered, "rater") == [(7, 31)]
