"""Raters, repeats in no order and transposed files: every way of saving a design gives the same panel."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import retest
from retest.data.long_table import long_table
from retest.errors import RefusalError
from retest.stages import read_study
from support import write_study

RATERS, DAYS = ["A", "B", "C"], ["first", "second"]
ICC = "analyses: {a: {type: icc, measures: [m]}}"


@pytest.fixture
def scores():
    """Subjects × raters × days, with gaps."""
    rng = np.random.default_rng(3)
    values = (rng.normal(50, 10, (12, 1, 1)) + rng.normal(0, 3, (12, 3, 2))).round()
    values[rng.random(values.shape) < 0.15] = np.nan
    return values


def long_form(scores):
    index = pd.MultiIndex.from_product([range(1, 13), RATERS, DAYS], names=["id", "who", "day"])
    return pd.DataFrame({"y": scores.ravel()}, index).dropna().reset_index()


def panel_of(folder, data, measure, frame, rest=ICC):
    study = f"data: {{path: data.csv, {data}}}\nmeasures: {{m: {{level: continuous, {measure}}}}}\n{rest}"
    return read_study(write_study(folder, study, frame))[1]


LAYOUTS = {
    "a row for each rating": ([], "rater: who, occasion: day, occasions: [first, second]", "columns: y"),
    "a row for each rater": (["day"], "rater: who", "columns: {first: first, second: second}"),
    "a row for each day": (["who"], "occasion: day, occasions: [first, second]", "raters: [A, B, C]"),
    "one row": (
        ["who", "day"],
        "",
        "raters: {" + ", ".join(f"{r}: {{first: {r}first, second: {r}second}}" for r in RATERS) + "}",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_of_raters_and_occasions_gives_the_same_measure(tmp_path, scores, layout):
    spread, data, measure = LAYOUTS[layout]
    frame = long_form(scores)
    if spread:
        frame = frame.set_index(["id", "who", "day"])["y"].unstack(spread)
        frame = frame.set_axis(["".join(name) for name in frame.columns], axis=1).reset_index()
    found = panel_of(tmp_path, f"id: id, {data}", measure, frame).measures["m"]
    assert found.facets == {"rater": tuple("AABBCC"), "occasion": tuple(DAYS * 3)}
    np.testing.assert_array_equal(found.values[:, 0], scores.reshape(12, 6))


def test_a_file_for_each_occasion_may_hold_raters(scores):
    frames = [own.drop(columns="day") for _, own in long_form(scores).groupby("day")]
    study = {
        "data": {"id": "id", "rater": "who"},
        "measures": {"m": {"level": "continuous", "columns": "y"}},
        "analyses": {"a": {"type": "icc", "measures": ["m"]}},
    }
    rows = retest.analyse(frames, study)["a"].table("icc")
    parts = [("rater", "T1"), ("rater", "T2"), *(("occasion", name) for name in RATERS)]
    assert list(dict.fromkeys(zip(rows["across"], rows["within"], strict=True))) == parts


def test_each_part_is_the_analysis_of_its_own_columns(scores):
    study = {
        "data": {"id": "id", "rater": "who", "occasion": "day", "occasions": DAYS},
        "measures": {"m": {"level": "continuous", "columns": "y"}},
        "analyses": {
            "all": {"type": "icc", "measures": ["m"]},
            "two": {"type": "icc", "measures": ["m"], "raters": ["A", "C"], "occasions": ["second"]},
        },
    }
    report = retest.analyse(long_form(scores), study)
    found = {(each.across, each.within): each.estimate for each in report["all"].findings}

    def alone(columns):
        return pytest.approx(retest.icc(columns).findings[0].estimate)

    assert found["rater", "second"] == alone(scores[:, :, 1])
    assert found["occasion", "B"] == alone(scores[:, 1])
    assert report["two"].findings[0].estimate == alone(scores[:, [0, 2], 1])


def test_a_variable_may_follow_the_rater_or_the_day(tmp_path, scores):
    frame = long_form(scores)
    frame["years"], frame["hour"] = (
        frame["who"].map({"A": 1, "B": 7, "C": 20}),
        9 + (frame["day"] == "second"),
    )
    rest = "variables: {years: continuous, hour: continuous}\n" + ICC
    panel = panel_of(tmp_path, "id: id, " + LAYOUTS["a row for each rating"][1], "columns: y", frame, rest)
    measure = panel.measures["m"]
    years, hour = (
        np.nanmax(panel.variables[name].aligned(measure), axis=(0, 1)) for name in ("years", "hour")
    )
    assert (years.tolist(), hour.tolist()) == ([1, 1, 7, 7, 20, 20], [9, 10] * 3)
    assert np.nanmax(panel.variables["years"].aligned(measure.on_occasions((), ["B"]))) == 7
    names = [column.name for column in long_table(panel, measure, "id").columns]
    assert names == ["id", "rater", "occasion", "response", "years", "hour"]


def test_repeats_in_no_order_are_numbered_as_they_come(tmp_path):
    frame = {"id": [1, 2, 1, 3, 2, 1], "y": [10, 20, 11, 30, 21, 12]}
    measure = panel_of(tmp_path, "id: id, unordered: true", "columns: y", frame).measures["m"]
    assert (measure.across, measure.facets) == ("repeat", {})
    np.testing.assert_array_equal(
        measure.values[:, 0], [[10, 11, 12], [20, 21, np.nan], [30, np.nan, np.nan]]
    )
    with pytest.raises(RefusalError, match="add 'unordered: true'"):
        panel_of(tmp_path, "id: id", "columns: y", frame)


@pytest.mark.parametrize("kind", ["csv", "xlsx", "sav", "frame"])
def test_a_file_with_a_column_for_each_subject_is_turned(tmp_path, scores, kind):
    frame = pd.DataFrame(scores[:, :, 0].T, columns=[f"s{n}" for n in range(12)])
    frame.insert(0, "judge", RATERS)
    path = tmp_path / f"data.{kind}"
    write = {"csv": frame.to_csv, "xlsx": frame.to_excel}.get(kind)
    if write:
        write(path, index=False)
    elif kind == "sav":
        pyreadstat.write_sav(frame.fillna(999), path, missing_ranges={f"s{n}": [999] for n in range(12)})
    study = {
        "data": {"transpose": True},
        "measures": {"m": {"level": "continuous", "raters": RATERS}},
        "analyses": {"a": {"type": "icc", "measures": ["m"]}},
    }
    (found,) = retest.analyse(frame if kind == "frame" else path, study)["a"].findings
    (upright,) = retest.icc(scores[:, :, 0]).findings
    assert (found.n, found.estimate) == (upright.n, pytest.approx(upright.estimate))


def test_a_short_row_of_a_transposed_file_is_refused(tmp_path):
    with pytest.raises(RefusalError, match="row 3: this has fewer cells"):
        panel_of(tmp_path, "transpose: true", "raters: [A, B]", "judge,1,2,3\nA,4,5,6\nB,4,6\n")


def test_a_rater_called_max_is_a_rater_and_the_mean_of_the_raters_is_none(tmp_path, scores):
    frame = long_form(scores).query("day == 'first'").replace({"who": {"A": "Max"}})
    means = frame.groupby("id", as_index=False)["y"].mean().assign(who="Mean")
    panel = panel_of(
        tmp_path, "id: id, rater: who", "columns: y", pd.concat([frame, means]).sort_values("id")
    )
    assert panel.measures["m"].occasions == ("B", "C", "Max")


@pytest.mark.parametrize(
    ("data", "measure", "says"),
    [
        ("rater: who", "columns: y", "add 'id'"),
        ("id: id, rater: who", "raters: {A: y}", "cannot go with 'rater'"),
        ("id: id, rater: who, unordered: true", "columns: y", "no occasions or raters"),
        ("id: id", "columns: y, raters: {A: y}", "either 'columns' or 'raters'"),
        ("id: id", "raters: {A: y, B: {first: id}}", "some raters have occasions"),
        ("id: id, rater: who", "columns: y", "'A' in column 'who'.*'occasion' or 'item'"),
    ],
)
def test_a_design_that_cannot_be_read_is_refused_by_its_cause(tmp_path, scores, data, measure, says):
    with pytest.raises(RefusalError, match=says):
        panel_of(tmp_path, data, measure, long_form(scores))


@pytest.mark.parametrize(
    ("unit", "said"),
    [
        ("unit: essay", ("an essay", "essays")),
        ("unit: biopsy", ("a biopsy", "biopsies")),
        ("unit: child", ("a child", "children")),
        ("unit: {one: uterus, many: uteri}", ("a uterus", "uteri")),
        ("unit: person", ("a person", "people")),
        ("", ("a subject", "subjects")),
    ],
)
def test_the_unit_is_named_in_good_english(tmp_path, unit, said):
    words = panel_of(tmp_path, unit, "raters: [a, b]", {"a": [1, 2, 3], "b": [2, 3, 3]}).words
    assert (words.a_person, words.people) == said
