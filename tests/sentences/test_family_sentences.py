"""What gee and glmm say of ordinal answers, of scores and of raters."""

import numpy as np
import pytest

from retest.errors import RefusalError
from retest.results.figures import Figure, Margins
from sentences.reading import Told, intervals_surround, says
from support import analyse

STUDY = """
data: {path: data.csv}
variables:
  sex: {level: nominal, categories: {0: men, 1: women}}
  dose: {level: continuous}
measures:
  mood:
    level: ordinal
    categories: {0: never, 1: rarely, 2: often, 3: always}
    columns: {T1: 'a{item}', T2: 'b{item}'}
  colour: {level: nominal, columns: {T1: a1, T2: b1}}
scores: {total: {sum: mood}}
analyses:
"""
LOW, HIGH = [50, 25, 15, 10], [25, 25, 25, 25]
NARROW, WIDE = [10, 40, 40, 10], [40, 10, 10, 40]


def groups(men, women, women_later=None):
    """100 of each sex, with these counts of each answer to two items on two occasions."""
    rank, sex = np.tile(np.arange(100), 2), np.repeat([0, 1], 100)
    data = {"sex": sex, "dose": sex}
    for name, shift in {"a1": 0, "a2": 10, "b1": 20, "b2": 5}.items():
        later = women_later if women_later and name[0] == "b" else women
        answers = np.array([np.repeat(range(4), each) for each in (men, later)])
        data[name] = answers[sex, (rank + shift) % 100]
    return data


def run(folder, data, predictors, measure="mood", kinds=("gee",)):
    lines = [
        f"  {kind}: {{type: {kind}, measure: {measure}, predictors: [{predictors}]}}\n" for kind in kinds
    ]
    return list(analyse(folder, STUDY + "".join(lines), data).values())


@pytest.mark.parametrize(("way", "higher", "lower"), [(1, "women", "men"), (-1, "men", "women")])
def test_ordinal_answers_are_told_in_shares_first(tmp_path, way, higher, lower):
    (section,) = run(tmp_path, groups(*[LOW, HIGH][::way]), "sex, occasion")
    told = Told(section)
    says(told.finding, "chance of “often” or higher varies with sex", f"higher for {higher} than for {lower}")
    says(told.accounts, f"50% for {higher} and 25% for {lower}")
    says(told.paper, f"percentage points apart…women vs men) was {3**way:.2f}")
    assert "odds" not in told.finding + told.body
    assert "proportional_odds" not in told.notes
    assert next(block for block in section.body if isinstance(block, Figure)).plot.percent


@pytest.mark.parametrize(("way", "first", "last"), [(1, 25, 50), (-1, 50, 25)])
def test_a_continuous_predictor_is_told_between_its_quartiles(tmp_path, way, first, last):
    (section,) = run(tmp_path, groups(*[LOW, HIGH][::way]), "dose")
    says(Told(section).everywhere, f"from {first}% at 0 to {last}% at 1")


def test_an_interaction_is_told_cell_by_cell(tmp_path):
    (section,) = run(tmp_path, groups(LOW, LOW, HIGH), "'occasion:sex'")
    says(Told(section).accounts, "for men, the chance…50% for T1 and 50% for T2; for women, 50% and 75%")


@pytest.mark.parametrize("kind", ["gee", "glmm"])
def test_an_effect_that_changes_sign_along_the_scale_is_not_called_absent(tmp_path, kind):
    (section,) = run(tmp_path, groups(NARROW, WIDE), "sex, occasion", kinds=[kind])
    told = Told(section)
    says(told.finding, "varies with sex (differently along the scale), but not clearly with occasion")
    says(
        told.accounts,
        "“rarely” or higher…90% for men and 60% for women",
        "“always”…40% for women and 10% for men",
    )
    says(told.notes["proportional_odds"], "fail for sex, so quote no single odds ratio")
    assert section.table("odds_ratios").one(term="sex")["estimate"] is None
    assert section.table("cuts").one(term="sex", level="women", answer="“always”")[
        "odds_ratio"
    ] == pytest.approx(6)
    assert isinstance(next(block for block in section.body if isinstance(block, Figure)).plot, Margins)


@pytest.mark.parametrize(
    ("way", "higher", "lower", "verb"), [(1, "women", "men", "rises"), (-1, "men", "women", "falls")]
)
def test_a_score_is_told_in_points(tmp_path, way, higher, lower, verb):
    data = groups(*[LOW, HIGH][::way])
    for told in map(Told, run(tmp_path, data, "sex", "total", ("gee", "glmm"))):
        says(told.finding, f"1.30 points higher for {higher} than for {lower}")
        says(told.accounts, f"3.00 for {higher} and 1.70 for {lower}, 1.30 points apart")
        intervals_surround(told.everywhere, 1.3)
        assert "odds" not in " ".join(told.everywhere)
    says(told.body, "the two models estimate the same effects")
    (slope,) = map(Told, run(tmp_path, data, "dose", "total"))
    says(slope.body, f"the mean {verb} by 1.30 points per 1 more")
    intervals_surround([slope.body], 1.3)


def test_a_nominal_measure_is_told_what_to_do(tmp_path):
    (section,) = run(tmp_path, groups(LOW, HIGH), "sex", "colour")
    assert section.status == "not_applicable"
    says(section.notes[0].text, "declare the measure ordinal")


def test_a_category_that_nobody_chose_has_no_threshold(tmp_path):
    (section,) = run(tmp_path, groups([50, 0, 40, 10], [25, 0, 50, 25]), "sex")
    rows = section.table("coefficients").where(term="threshold").rows
    assert [row["estimate"] for row in rows] == [pytest.approx(0, abs=1e-6), None, pytest.approx(np.log(9))]
    says(Told(section).notes["empty_category"], "“rarely”")


def essays(folder, keys, analysis):
    """Marker B marks 2 higher than A, and everyone 1 higher the second time."""
    essay, marker, time = np.indices((30, 2, 2)).reshape(3, -1)
    noise = np.random.default_rng(0).normal(size=(30, 4))
    mark = 3 * (essay % 7) + 2 * marker + time + (noise - noise.mean(0)).ravel()
    data = {"essay": essay, "marker": np.array(["A", "B"])[marker], "time": time + 1, "mark": mark}
    study = f"""
    data: {{path: data.csv, id: essay, unit: essay, {keys}}}
    measures: {{mark: {{level: continuous, columns: mark}}}}
    analyses: {{it: {{measure: mark, {analysis}}}}}
    """
    return analyse(folder, study, data)["it"]


@pytest.mark.parametrize("kind", ["gee", "glmm"])
def test_raters_and_occasions_are_both_predictors(tmp_path, kind):
    section = essays(
        tmp_path, "rater: marker, occasion: time", f"type: {kind}, predictors: [rater, occasion]"
    )
    told = Told(section)
    says(told.finding, "rater (2.00 higher for B than for A", "occasion (1.00 higher for occasion 2")
    everything = " ".join(
        [*told.everywhere, section.question, section.rationale, *(m.text for m in section.paper.methods)]
    )
    assert not [word for word in ("person", "people", "participant") if word in everything.lower()]


def test_repeats_in_no_order_have_no_occasion_and_no_lag(tmp_path):
    assert essays(tmp_path, "unordered: true", "type: gee, correlation: ar1").status == "not_applicable"
    with pytest.raises(RefusalError, match="in no order"):
        essays(tmp_path, "unordered: true", "type: gee, predictors: [occasion]")
