"""What gee and glmm say."""

import re

import numpy as np
import pytest
from scipy.special import expit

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
    says(told.finding, "“often” varies with sex", f"40.0 points higher for {higher} than for {lower}")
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
    assert int(re.search(r"(\d+)% of the", glmm.body)[1]) / 100 == share
    assert number_after("correlation was", glmm.paper) == share
