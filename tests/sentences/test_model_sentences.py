"""What gee and glmm say."""

import re

import numpy as np
import pytest
from scipy.special import expit

from retest.analyses.bibliography import REFERENCES
from sentences.reading import NUMBER, Told, intervals_surround, says
from support import analyse

STUDY = """
data: {path: data.csv}
variables:
  sex: {level: nominal, categories: {0: men, 1: women}}
  town: {level: nominal, categories: {0: Ayr, 1: Bath, 2: Cork}}
  dose: {level: continuous}
measures: {mood: {level: binary, categories: {0: never, 1: often}, columns: 'q{item}'}}
analyses:
"""


def tell(folder, data, predictors, kinds=("gee",)):
    lines = [f"  {kind}: {{type: {kind}, measure: mood, predictors: [{predictors}]}}\n" for kind in kinds]
    return [Told(section) for section in analyse(folder, STUDY + "".join(lines), data).values()]


def groups(*shares):
    """50 people of each sex in each town. The shares who answer two items "often" are by sex and town."""
    sex, town, rank = np.indices((2, 3, 50)).reshape(3, -1)
    share = np.broadcast_to(shares, (2, 3))[sex, town]
    answers = {"q1": rank < 50 * share, "q2": (rank + 5) % 50 < 50 * share}
    return {"sex": sex, "town": town, "dose": town} | {name: 1 * each for name, each in answers.items()}


@pytest.mark.parametrize(("way", "higher", "lower"), [(1, "women", "men"), (-1, "men", "women")])
def test_the_higher_of_two_levels(tmp_path, way, higher, lower):
    (told,) = tell(tmp_path, groups(*[[0.2], [0.6]][::way]), "sex, town")
    says(
        told.finding,
        "“often” varies with sex",
        f"40.0 percentage points higher for {higher} than for {lower}",
    )
    says(told.accounts, f"60% for {higher}", f"20% for {lower}", "40.0 percentage points apart")
    intervals_surround(told.everywhere, 40)
    says(told.paper, f"women…men) was {6**way:.2f}", "no evidence of an effect of town")
    says(told.finding, "not clearly with town")
    says(told.body, "no clear difference by town")


@pytest.mark.parametrize(("way", "lowest", "highest"), [(1, "Ayr", "Cork"), (-1, "Cork", "Ayr")])
def test_the_lowest_and_highest_level_and_the_sign_of_a_slope(tmp_path, way, lowest, highest):
    data = groups([0.2, 0.5, 0.8][::way])
    says(tell(tmp_path, data, "town")[0].accounts, f"from 20% for {lowest} to 80% for {highest}")
    (told,) = tell(tmp_path, data, "dose")
    says(told.everywhere, f"odds ratio…{4**way:.2f}")
    intervals_surround(told.everywhere, 4**way)
    says(tell(tmp_path, data, "sex")[0].finding, "does not clearly vary with sex")


def test_an_effect_that_depends_on_another(tmp_path):
    (told,) = tell(tmp_path, groups([0.2, 0.5, 0.8], [0.8, 0.5, 0.2]), "'sex:town'")
    says(told.accounts, "effect of sex…on town")
    assert "not clearly" not in told.finding


def number_after(words, text):
    return float(re.search(rf"{words} ({NUMBER})", text)[1])


@pytest.mark.parametrize(("way", "higher"), [(1, "women"), (-1, "men")])
def test_population_averaged_against_person_specific(tmp_path, way, higher):
    random, sex = np.random.default_rng(1), np.arange(600) % 2
    chance = expit(2 * way * (sex - 0.5) + 2 * random.normal(size=600))
    answers = 1 * (random.random((6, 600)) < chance)
    data = {"sex": sex, "town": 0, "dose": 0} | {f"q{item}": each for item, each in enumerate(answers, 1)}
    gee, glmm = tell(tmp_path, data, "sex", ("gee", "glmm"))
    men, women = (answers[:, sex == code].mean() for code in (0, 1))
    averaged = f"{women / (1 - women) / (men / (1 - men)):.2f}"
    says([gee.finding, glmm.finding], f"higher for {higher}")
    says(gee.findings[0].subject, "population-averaged")
    says(glmm.findings[0].subject, "person-specific")
    says(gee.paper, f"odds ratio…{averaged}")
    says(glmm.body, f"{averaged} becomes", "further…from 1", "GEE for statements about groups")
    assert np.log(number_after("becomes", glmm.body)) == pytest.approx(2 * way, abs=0.4)
    sd = number_after("SD between people is", glmm.body)
    assert sd == number_after("random intercept was", glmm.paper) == pytest.approx(2, abs=0.3)
    share = pytest.approx(sd**2 / (sd**2 + np.pi**2 / 3), abs=0.01)
    assert int(re.search(r"variation is (\d+)%", glmm.body)[1]) / 100 == share
    assert number_after("different items, was", glmm.paper) == share
    says([glmm.finding, glmm.body], "latent ICC…different items…not retest reliability")


BOTH = ("gee", "glmm")


@pytest.mark.parametrize(
    ("shares", "predictor", "words"),
    [
        ([0.5, 0.5, 1], "town", "from 50% for Ayr and Bath to 100% for Cork"),
        ([[0.4], [0]], "sex", "from 0% for women to 40% for men"),
        ([[0], [1]], "sex", "from 0% for men to 100% for women"),
    ],
)
def test_a_level_with_one_outcome_is_tested_and_told(tmp_path, shares, predictor, words):
    for told in tell(tmp_path, groups(*shares), predictor, BOTH):
        says(told.finding, f"varies with {predictor}", words)
        says(told.paper, "by 300 people", f"{words}…p < .001")
        assert told.findings[0].n == 300


@pytest.mark.parametrize("covariance", ["small_sample", "robust"])
def test_an_item_with_one_outcome_is_tested_and_told(tmp_path, covariance):
    text = STUDY + f"  a: {{type: gee, measure: mood, predictors: [item], covariance: {covariance}}}"
    told = Told(analyse(tmp_path, text, groups(0.5) | {"q3": 1})["a"])
    says(told.paper, "from 50% for item 1 and item 2 to 100% for item 3…p < .001")


def test_a_result_on_fewer_people_gives_its_own_n(tmp_path):
    (told,) = tell(tmp_path, groups([0.2, 0.2, 1], [0.6, 0.6, 1]), "sex, town")
    says(told.everywhere, "40.0…n = 200")


@pytest.mark.parametrize("people", [3, 5])
def test_a_small_level_that_is_unanimous_by_chance_is_no_effect_and_is_told_from_five(tmp_path, people):
    data = groups(0.8)
    data["town"] = np.where(np.arange(300) < people, 2, data["town"] % 2)
    (told,) = tell(tmp_path, data, "town")
    says(told.paper, "no evidence of an effect of town")
    assert (f"100% for Cork ({people} people" in told.paper) == (people == 5)


def test_a_main_effect_is_told_averaged_over_its_interaction(tmp_path):
    (told,) = tell(tmp_path, groups([0.4, 0.2, 0.3], [0.4, 0.6, 0.8]), "'sex:town'")
    says(told.finding, "sex (averaged over town, 30.0 percentage points higher for women")
    says(told.accounts, "averaged over town…60% for women and 30% for men", "effect of sex…on town")


def test_an_absurd_odds_ratio_is_not_quoted(tmp_path):
    random = np.random.default_rng(2)
    dose = random.normal(size=300)
    answers = {f"q{item}": 1 * (random.logistic(size=300) < 14 * dose) for item in (1, 2, 3)}
    for told in tell(tmp_path, {"sex": 0, "town": 0, "dose": dose} | answers, "dose", BOTH):
        says(told.paper, "chance rose with dose")
        assert not re.search(r"\d,\d{3}\.\d", " ".join(told.everywhere))


def retested(folder, loyalty):
    """Six items that have nothing in common, asked twice. Women say "often" more."""
    random, sex = np.random.default_rng(3), np.arange(200) % 2
    leaning = random.normal(sex, 1, (6, 200))
    data = {"sex": sex, "town": 0, "dose": 0}
    for occasion in "ab":
        answers = 1 * (random.logistic(size=leaning.shape) < loyalty * leaning)
        data |= {f"{occasion}{item}": each for item, each in enumerate(answers, 1)}
    text = STUDY.replace("'q{item}'", "{T1: 'a{item}', T2: 'b{item}'}")
    return analyse(folder, text + "  a: {type: glmm, measure: mood, predictors: [occasion, sex]}", data)["a"]


def test_the_reliability_of_items_asked_twice_is_the_latent_retest(tmp_path):
    section = retested(tmp_path, 4)
    (finding,), told = section.findings, Told(section)
    assert finding.estimate == pytest.approx(16 / (16 + np.pi**2 / 3), abs=0.04)
    says([told.finding, told.body], f"latent retest reliability…{finding.estimate:.2f}")
    says(told.body, "latent ICC…not retest reliability")
    cited = {work for method in section.paper.methods for work in method.cites}
    assert REFERENCES["rotnitzky1990"] not in cited


def test_answers_that_repeat_exactly_still_get_tests(tmp_path):
    section = retested(tmp_path, 1e9)
    told = Told(section)
    says(told.body, "repeat their answers…exactly")
    says(told.finding, "varies with sex…for men to…for women", "not clearly with occasion")
    cited = {work for method in section.paper.methods for work in method.cites}
    assert cited == {REFERENCES["rotnitzky1990"]}
