"""What the section on the data says, and whose result is whose when an analysis is split by group."""

import numpy as np
import pandas as pd
import pytest

from retest.stages import analyse_study
from sentences.reading import Told, cells, says, tell
from support import write_study

STUDY = """
data: {path: data.csv}
variables: {age: {level: continuous}, sex: {level: nominal}}
measures:
  mood: {level: binary, columns: {T1: a, T2: b}}
  pain: {level: binary, columns: {T1: c, T2: d}}
analyses: {it: {type: kappa, measures: [mood]}}
"""


def people(common="women", rare="men"):
    """100 people. In each run of 20, half are 30 and half 50, and 15 are of the common sex."""
    columns = {"age": [30, 50] * 50, "sex": ([common] * 15 + [rare] * 5) * 5}
    return pd.DataFrame(columns | dict.fromkeys("abcd", pd.array([0, 1] * 50, "Int64")))


def about(folder, data):
    return Told(analyse_study(write_study(folder, STUDY, data)).data)


@pytest.mark.parametrize(("common", "rare"), [("women", "men"), ("men", "women")])
def test_who_was_retested_when_leaving_is_unrelated(tmp_path, common, rare):
    data = people(common, rare)
    data.loc[60:, ["b", "d"]] = None
    told = about(tmp_path, data)
    says(told.accounts, "100 people", "60 (60%) were retested", "40 answered once")
    says(told.accounts, "did not clearly differ from the rest in age or sex")
    says(told.paper, f"age averaged 40.00 (SD = {np.sqrt(100 * 100 / 99):.2f})", f"“{common}” for 75%")
    says(told.body, "no answer is missing")
    assert not told.notes


@pytest.mark.parametrize(
    ("leavers", "named", "other"), [("age == 50", "age", "sex"), ("sex == 'men'", "sex", "age")]
)
def test_selective_attrition_names_its_variable(tmp_path, leavers, named, other):
    data = people()
    data.loc[data.query(leavers).index[2:], ["b", "d"]] = None
    told = about(tmp_path, data)
    says([*told.accounts, told.notes["attrition"]], f"people differed from the rest in {named}")
    assert other not in told.notes["attrition"]


@pytest.mark.parametrize(("most", "fewer", "gap"), [("b", "c", "mood at T2"), ("c", "b", "pain at T1")])
def test_where_answers_are_missing_most(tmp_path, most, fewer, gap):
    data = people()
    data.loc[:19, most] = data.loc[95:, fewer] = None
    told = about(tmp_path, data)
    says(told.body, f"most often missing for {gap} (20%)", "all had answers on at least two occasions")
    says(told.notes["missing"], f"missing: {gap} (20%).")


@pytest.mark.parametrize(("order", "sound", "weak"), [(1, "north", "south"), (-1, "south", "north")])
def test_each_group_keeps_its_own_verdict(tmp_path, order, sound, weak):
    data = cells([[[190, 10], [10, 190]], [[130, 70], [70, 130]]][::order], ["site", *"ab"])
    told = tell(tmp_path, "kappa, by: site", "binary", data)
    assert {each.group: each.verdict for each in told.findings} == {sound: "met", weak: "not_met"}
    says(told.paper, f"{sound}…kappa = 0.90", f"{weak}…kappa = 0.30")
    says(told.notes["unstable"], f"site is {weak}:")
