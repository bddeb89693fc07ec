"""Who is read: summaries, previews, unopened forms, abandoned starts, `where` and ids of several columns."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import retest
from data.exports import (
    answers,
    labelled_file,
    left_out,
    pair_study,
    panel_of,
    refusal_of,
    text_file,
    workbook,
)
from retest.data.readers.frame import frame_file

STUDY = pair_study("continuous", data="id: id")
VISITS = "data: {id: id, occasion: visit%s}\nmeasures: {m: {level: continuous, columns: x}}"
SCORES = [[45, 42], [56, 54], [51, 58], [39, 44], [62, 61], [48, 47], [57, 49]]
CODED = [[f"P{n}", *own] for n, own in enumerate(SCORES)]
NAMED = [[name, *own] for name, own in zip(["Al", "Bo", "Cy", "Di", "Ed", "Fay", "Gil"], SCORES, strict=True)]
STATISTICS = {"sum": np.sum, "mean": np.mean, "sd": lambda x: np.std(x, ddof=1), "max": np.max, "n": len}
FORMATS = [".csv", ".xlsx", ".ods", ".sav", "frame"]


def summary(label, statistic, rows=CODED):
    return [label, *(round(float(STATISTICS[statistic]([row[c] for row in rows])), 2) for c in (-2, -1))]


def saved(rows, kind=".csv", names=("id", "a", "b")):
    frame = pd.DataFrame(rows, columns=names)
    if kind in (".sav", "frame"):
        return labelled_file(frame) if kind == ".sav" else frame_file(frame)
    return text_file([names, *rows]) if kind == ".csv" else workbook([list(names), *rows], f"data{kind}")


@pytest.mark.parametrize("kind", FORMATS)
def test_summaries_are_set_aside_on_top_between_groups_and_at_the_foot(kind):
    first, second = CODED[:3], CODED[3:]
    rows = [summary("Gesamt", "sum"), *first, summary("Total of site 1", "sum", first), *second]
    rows += [summary("Moyenne", "mean"), summary("SD", "sd"), summary("Max", "max"), summary("N", "n")]
    panel = panel_of(saved(rows, kind), STUDY)
    assert answers(panel.measures["m"]) == SCORES
    assert left_out(panel) == {("totals or other statistics", "rows"): 6}


def test_summaries_in_the_index_of_a_frame():
    frame = pd.DataFrame(SCORES, columns=["a", "b"])
    file = frame_file(pd.concat([frame, frame.describe()]))
    assert answers(panel_of(file, pair_study("continuous")).measures["m"]) == SCORES


def test_a_bare_icc_knows_a_total_by_the_index():
    frame = pd.DataFrame(SCORES, columns=["a", "b"])
    frame.loc["Total"] = frame.sum()
    assert retest.icc(frame).findings[0].n == 7
    assert retest.icc(frame, summary_rows=[]).findings[0].n == 8


def test_summaries_under_names():
    panel = panel_of(saved([*NAMED, summary("Mean", "mean"), summary("SD", "sd")]), STUDY)
    assert answers(panel.measures["m"]) == SCORES


def test_summaries_in_a_long_layout():
    rows = [[person, visit, own[visit - 1]] for person, *own in CODED for visit in (1, 2)]
    rows += [["Mean T1", 1, 51.14], ["Total", 2, 355], ["P0", "Average", 43.5]]
    panel = panel_of(saved(rows, names=("id", "visit", "x")), VISITS % "")
    assert answers(panel.measures["m"]) == SCORES


@pytest.mark.parametrize(
    ("people", "extra"),
    [
        (CODED, [summary("Jumla", "sum")]),
        (CODED, [summary("Wastani", "mean"), summary("Mkengeuko", "sd")]),
        (CODED, [summary("Mean", "mean"), ["Q3", 56.5, 56], ["Spread", 23, 19]]),
        (CODED, [["SD", 3, 4]]),
        (NAMED, [summary("Jumla", "sum"), summary("Wastani", "mean")]),
        (NAMED, [summary("Total", "sum"), ["Max", 62, 61]]),
        (NAMED, [summary("Max", "mean")]),
    ],
)
@pytest.mark.parametrize("on_top", [False, True])
def test_what_could_be_a_person_or_a_summary_is_refused_until_the_study_says(people, extra, on_top):
    file = saved([*extra, *people] if on_top else [*people, *extra])
    labels = [row[0] for row in extra]
    message = refusal_of(file, STUDY)
    assert [label for label in labels if f"'{label}'" not in message] == []
    stated = pair_study("continuous", data=f"id: id, summary_rows: {labels}")
    assert answers(panel_of(file, stated).measures["m"]) == SCORES
    everyone = pair_study("continuous", data="id: id, summary_rows: []")
    assert panel_of(file, everyone).sample.people() == len(people) + len(extra)


@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_unlabelled_summaries_are_refused(statistic):
    rows = [*SCORES, summary("", statistic)[1:]]
    assert "row 9: this could be a person" in refusal_of(
        saved(rows, names=("a", "b")), pair_study("continuous")
    )
    dragged = [[n + 1, *own] for n, own in enumerate(SCORES)]
    assert "row 9: this could be a person" in refusal_of(saved([*dragged, [28, *rows[-1]]]), STUDY)


@pytest.mark.parametrize(
    "rows",
    [
        [*CODED, summary("P7", "sum")],
        [*CODED, summary("P7", "mean")],
        [*CODED, ["pilot", 51, 51]],
        [*NAMED, ["Max", 62, 61], ["SD", 50, 50], ["Jan Summa", 40, 40]],
        [[f"TOTAL-{n}", *own] for n, own in enumerate(SCORES)],
    ],
)
def test_people_who_look_like_summaries_are_people(rows):
    assert answers(panel_of(saved(rows), STUDY).measures["m"]) == [row[1:] for row in rows]


def test_a_group_named_like_a_statistic_is_people():
    rows = [[dose, *row] for dose, row in zip(["5mg", "10mg"] * 3 + ["Maximum"], CODED, strict=True)]
    assert panel_of(saved(rows, names=("dose", "id", "a", "b")), STUDY).sample.people() == 7


@settings(max_examples=150)
@given(
    scores=st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=3, max_size=12),
    kind=st.sampled_from([".csv", ".xlsx", ".sav", "frame"]),
    data=st.data(),
)
def test_one_person_never_changes_who_else_is_read(scores, kind, data):
    def read(rows):
        panel = panel_of(saved(rows, kind), STUDY)
        return dict(zip(panel.sample.ids, answers(panel.measures["m"]), strict=True))

    def inserted(row, rows):
        place = data.draw(st.integers(0, len(rows)))
        return [*rows[:place], row, *rows[place:]]

    rows = people = [[f"P{n}", *own] for n, own in enumerate(scores)]
    others = [
        summary("Total", "sum", people),
        summary("Mittelwert", "mean", people),
        ["Note: a pilot", None, None],
    ]
    for row in data.draw(st.lists(st.sampled_from([*others, ["P0", None, None]]), max_size=4)):
        rows = inserted(row, rows)
    newcomer = data.draw(
        st.sampled_from([*(summary("P99", each, people) for each in STATISTICS), ["P99", None, None]])
    )
    one = data.draw(st.sampled_from(people[1:]))
    without = [row for row in rows if row is not one]
    everyone = {person: own for person, *own in people}
    assert read(rows) == read(inserted(one, without)) == everyone
    assert read(inserted(newcomer, rows)) == everyone | {"P99": newcomer[1:]}
    assert read(without) == {person: own for person, own in everyone.items() if person != one[0]}


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("statuses", [[0, 1, 16, 8], ["IP Address", "Survey Test", "Imported", "Spam"]])
def test_qualtrics_previews_are_set_aside(kind, statuses):
    rows = [["2020-01-01", status, *row] for status, row in zip(statuses, CODED, strict=False)]
    file = saved(rows, kind, ("RecordedDate", "Status", "id", "a", "b"))
    panel = panel_of(file, STUDY)
    assert panel.sample.ids.tolist() == ["P0", "P2"]
    assert left_out(panel) == {("a preview, test or spam in Qualtrics", "rows"): 2}
    stated = pair_study("continuous", data=f"id: id, where: {{status: [{statuses[1]}]}}")
    assert panel_of(file, stated).sample.ids.tolist() == ["P1"]


def test_a_file_of_nothing_but_previews_is_refused():
    assert "where: {Status: [survey test]}" in refusal_of("id,Status,a,b\n1,Survey Test,2,3\n", STUDY)


def test_a_status_of_the_studys_own_removes_nobody():
    assert panel_of("id,StartDate,Status,a,b\n1,x,1,2,3\n2,x,2,3,4\n", STUDY).sample.people() == 2


def test_a_frame_of_a_qualtrics_export_loses_its_header_rows():
    rows = [["Response Type", "Then?", "Now?"], ['{"ImportId":"x"}'] * 3, ["0", "1", "2"], ["1", "3", "4"]]
    panel = panel_of(saved(rows, "frame", ("Status", "a", "b")), pair_study("continuous"))
    assert answers(panel.measures["m"]) == [[1, 2]]


def test_only_forms_that_were_never_opened_lose_their_zeros():
    text = (
        "record_id,age,intake_complete,why,box___1,box___2,more,form_complete\n"
        "1,30,2,,0,0,,0\n2,30,2,,0,0,,2\n3,30,2,,1,0,,0\n4,30,2,,0,0,7,0\n5,30,2,7,0,0,,0\n"
    )
    panel = panel_of(text, "data: {id: record_id}\nmeasures: {m: {level: binary, columns: 'box___{item}'}}")
    assert answers(panel.measures["m"]) == [[None, None], ["0", "0"], ["1", "0"], ["0", "0"], ["0", "0"]]
    assert left_out(panel) == {("tick boxes of a REDCap form that was never opened", "rows"): 1}
    assert "In 1 row of data.csv, a form was left incomplete" in panel.doubts[0].text


def test_abandoned_starts_are_counted():
    text = "id,visit,age,x\n1,1,,NA\n1,1,30,5\n1,2,,6\n1,2,31,-99\n,1,40,\n2,1,,\n2,1,,\n"
    panel = panel_of(text, VISITS % ", missing: -99" + "\nvariables: {age: continuous}")
    assert (answers(panel.measures["m"]), answers(panel.variables["age"])) == (
        [[5, 6], [None, None]],
        [[30], [None]],
    )
    assert left_out(panel) == {
        ("no id and no answers", "rows"): 1,
        ("a repeated id and no answers", "rows"): 3,
    }


@pytest.mark.parametrize("kind", FORMATS)
def test_an_id_of_several_columns_and_where(kind):
    rows = [
        ["A", 1, 17, 1, 2],
        ["A", 2, 40, 3, 4],
        ["B", 2, 18, 5, 6],
        ["C", 2, 50, 7, 8],
        ["B", 3, None, 9, 9],
    ]
    file = saved(rows, kind, ("study", "id", "age", "a", "b"))
    panel = panel_of(
        file, pair_study("continuous", data="id: [study, id], where: {study: [a, B], age: {min: 18}}")
    )
    assert (panel.sample.ids.tolist(), answers(panel.measures["m"])) == (["A / 2", "B / 2"], [[3, 4], [5, 6]])
    assert left_out(panel) == {("not kept by 'where'", "people"): 3}


def test_where_follows_a_person_across_rows_and_files():
    text = "id,visit,age,x\n1,1,30,5\n1,2,,6\n2,1,12,7\n2,2,,8\n3,1,17,1\n3,2,18,2\n"
    panel = panel_of(text, VISITS % ", where: {age: {min: 18}}")
    assert answers(panel.measures["m"]) == [[5, 6], [None, 2]]
    assert left_out(panel) == {("not kept by 'where'", "people"): 1, ("not kept by 'where'", "rows"): 1}
    files = {"T1": "id,arm,x\n1,a,1\n2,b,2\n", "T2": "id,x\n2,4\n1,3\n"}
    study = "data: {id: id, where: {arm: a}}\nmeasures: {m: {level: continuous, columns: x}}"
    assert answers(panel_of(files, study).measures["m"]) == [[1, 3]]


def test_where_knows_labels_missing_codes_and_counts():
    columns = {"sex": [1, 2, 2], "age": [30, 999, 40], "a": [0, 1, 1], "b": [1, 1, 0], "n": [5, 6, 7]}
    file = labelled_file(columns, labels={"sex": {1: "male", 2: "female"}}, missing_ranges={"age": [999]})
    panel = panel_of(file, pair_study("binary", data="count: n, where: {sex: female, age: {min: 18}}"))
    assert (panel.sample.people(), left_out(panel)) == (7, {("not kept by 'where'", "people"): 11})


@pytest.mark.parametrize(
    ("where", "words"),
    [
        ("{arm: [frist]}", "Did you mean 'first'"),
        ("{amr: x}", "no column 'amr'"),
        ("{a: {min: 9}}", "no row where a is at least 9"),
        ("{arm: {max: 1}}", "not a number"),
    ],
)
def test_a_where_that_cannot_be_meant(where, words):
    assert words in refusal_of("arm,a,b\nfirst,1,2\n", pair_study("continuous", data=f"where: {where}"))


def stable_study(**analysis):
    frame = pd.DataFrame(
        [[*row, change] for row, change in zip(CODED, [0, 0, 1, 0, None, 0, 0], strict=True)],
        columns=["id", "a", "b", "change"],
    )
    measures = {"m": {"level": "continuous", "columns": {"T1": "a", "T2": "b"}}}
    return frame, {
        "data": {"id": "id"},
        "measures": measures,
        "analyses": {"k": {"type": "icc", "measures": ["m"], **analysis}},
    }


@pytest.mark.parametrize("condition", [[0], {"max": 0.5}])
def test_an_analysis_covers_those_whom_its_where_keeps_and_says_so(condition, tmp_path):
    frame, study = stable_study(where={"change": condition})
    report = retest.analyse(frame, study)
    alone = retest.icc(frame.loc[frame.change == 0, ["a", "b"]])
    assert (report["k"].findings[0].n, report["k"].findings[0].estimate) == (5, alone.findings[0].estimate)
    assert report["k"].notes[0].text == "Left out by 'where': 2 people, 1 for lack of a value."
    report.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "This covers only the 5 people for whom change is" in page
    assert "was restricted to the 5 people for whom change is" in page


def test_an_analysis_of_nobody_says_so():
    assert retest.analyse(*stable_study(where={"change": {"min": 5}}))["k"].status == "not_applicable"


@pytest.mark.parametrize(
    "analysis",
    [{"by": "ID"}, {"type": "gee", "predictors": ["id"]}, {"type": "stratified_mcnemar", "strata": "id"}],
)
def test_the_id_is_no_group_stratum_or_predictor(analysis):
    frame, study = stable_study(**analysis)
    if "predictors" in analysis:
        study["analyses"]["k"]["measure"] = study["analyses"]["k"].pop("measures")[0]
    with pytest.raises(retest.RefusalError, match="is the id"):
        retest.analyse(frame, study)


def test_the_coarser_part_of_an_id_can_be_a_group():
    text, study = (
        "site,n,a,b\nx,1,1,2\nx,2,1,2\ny,1,1,2\ny,3,1,2\n",
        pair_study("continuous", data="id: [site, n]"),
    )
    assert panel_of(text, study, used=["site"]).variables["site"].categories == ("x", "y")
    assert "is the id" in refusal_of(text, study, used=["n"])
