import pytest

from data.exports import answers, labelled_file, left_out, pair_study, panel_of, refusal_of, workbook

X = "measures: {m: {level: continuous, columns: x}}\n"
VISITS = X + "data: {id: id, occasion: visit}\n"
FILES = X + "data: {id: id}\n"
COUNTS = pair_study("binary", data="count: n")


def battery(columns, extra=""):
    return f"measures: {{m: {{level: continuous, columns: {columns}, {extra}}}}}"


def test_items_are_digits_in_numeric_order():
    panel = panel_of("q10,q2,q_top1,q2_text\n1,2,3,4\n", battery("'q{item}'"))
    assert (panel.measures["m"].items, answers(panel.measures["m"])) == (("2", "10"), [[2, 1]])


def test_a_pattern_leaves_the_columns_of_another_occasion_alone():
    measure = panel_of("q1,q2,q12,q22\n1,2,3,4\n", battery("{T1: 'q{item}', T2: 'q{item}2'}")).measures["m"]
    assert (measure.items, answers(measure)) == (("1", "2"), [[1, 3, 2, 4]])


def test_named_items_and_lists_of_columns():
    text = "a_x,a_y,b_x,b_y\n1,2,3,4\n"
    named = panel_of(text, battery("{T1: 'a_{item}', T2: [b_y, b_x]}", "items: {y: Why, x: Ex}")).measures[
        "m"
    ]
    assert (named.item_labels, answers(named)) == ({"y": "Why", "x": "Ex"}, [[2, 4, 1, 3]])
    assert panel_of(text, battery("{T1: [a_x, a_y], T2: [b_x, b_y]}")).measures["m"].items == ("a_x", "a_y")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ("{T1: 'pre{item}', T2: 'post{item}'}, items: [1, 2]", "no column 'post2'"),
        ("{T1: 'pre{item}', T2: 'psot{item}'}", "Did you mean 'post{item}'"),
        ("{T1: pre1, T2: PRE1}", "used 2 times"),
        ("{T1: [pre1, pre2], T2: post1}", "1 column for 2 items"),
        ("['pre{item}', post1]", "stands alone"),
        ("{T1: pre1, T2: ''}", "empty"),
    ],
)
def test_columns_that_do_not_fit(columns, words):
    assert words in refusal_of("pre1,pre2,post1\n1,2,3\n", battery(columns))


def test_an_item_that_was_not_asked_again_is_unanswered_then():
    study = battery("{T1: 'pre{item}', T2: 'post{item}'}")
    panel = panel_of("pre1,pre2,pre3,post1,post3\n1,2,3,4,5\n", study)
    assert answers(panel.measures["m"]) == [[1, 4, 2, None, 3, 5]]
    assert "post2" in panel.doubts[0].text
    assert "no column 'post1'" in refusal_of("pre1,pre2,post01,post02\n1,2,3,4\n", study)


@pytest.mark.parametrize(
    "occasions",
    [
        ["2", "10"],
        ["1,5", "10"],
        ["2019-12-31", "2020-01-05"],
        ["31/12/2019", "05/01/2020"],
        ["12/31/2019", "01/05/2020"],
        ["9 Mar 2020", "1 Apr 2020"],
    ],
)
def test_numbers_and_dates_ascend(occasions):
    first, second = occasions
    measure = panel_of(f"id;visit;x\n1;{second};2\n1;{first};1\n", VISITS).measures["m"]
    assert (list(measure.occasions), answers(measure)) == (occasions, [[1, 2]])


def test_text_goes_by_first_appearance_unless_listed():
    text = "id,visit,x\n1,pre,1\n1,post,2\n2,PRE,3\n"
    assert panel_of(text, VISITS).measures["m"].occasions == ("pre", "post")
    listed = X + "data: {id: id, occasion: visit, occasions: [post, pre]}"
    assert answers(panel_of(text, listed).measures["m"]) == [[2, 1], [None, 3]]
    assert "row 5: 'psot' is not one of the occasions" in refusal_of(text + "2,psot,4\n", listed)
    assert "never holds 'late'" in refusal_of(text, listed.replace("pre]", "pre, late]"))


def test_labelled_visits_are_named_by_label_and_ordered_by_code():
    file = labelled_file(
        {"id": [1, 1], "visit": [2, 1], "x": [5, 4]}, labels={"visit": {1: "pre", 2: "post", 3: "late"}}
    )
    assert panel_of(file, VISITS).measures["m"].occasions == ("pre", "post")


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1,1,5\n2,1,5\n1,1.0,6\n", "rows 2 and 4: both have '1' in column 'id' and '1' in column 'visit'"),
        ("1,1,5\n,2,6\n", "row 3: an empty cell leaves the answers in that row without their id"),
        ("1,1,5\n1,,6\n", "without their occasion"),
        ("1,01/02/2020,5\n1,02/01/2020,6\n", "day or the month first"),
        ("1.23457E+15,1,5\n1.23457E+15,2,6\n", "last digits"),
    ],
)
def test_rows_that_cannot_be_placed(rows, words):
    assert words in refusal_of("id,visit,x\n" + rows, VISITS)


def test_a_row_with_no_id_and_no_answers_is_counted():
    panel = panel_of("id,visit,x\n1,1,5\n,2,\n1,2,6\n", VISITS)
    assert (panel.sample.people(), left_out(panel)) == (1, {("no id and no answers", "rows"): 1})


@pytest.mark.parametrize("marker", ["NA", "n/a", "N.A.", "NULL"])
def test_a_word_for_no_id_does_not_join_strangers(marker):
    blank, worded = (
        refusal_of(f"id,visit,x\n1,1,5\n{no},1,2\n1,2,6\n{no},2,9\n", VISITS) for no in ("", marker)
    )
    assert worded == blank.replace("an empty cell", f"'{marker}'")


def test_na_is_an_id_among_initials():
    assert panel_of("id,visit,x\nJB,1,5\nNA,1,2\nJB,2,6\nNA,2,9\n", VISITS).sample.people() == 2


def test_an_id_typed_in_full_width_is_the_same_person():
    assert panel_of("id,visit,x\nA1,1,5\n\uff21\uff11,2,6\n", VISITS).sample.people() == 1


def test_ids_are_matched_across_formats():
    long_ids = ["12345678901234567890", "12345678901234567891"]
    first = workbook([["id", "x"], [7, 1], ["007", 2], [long_ids[0], 3], [8, 4]])
    panel = panel_of({"T1": first, "T2": f"id,x\n007,5\n7.0,6\n{long_ids[1]},7\n08,8\n"}, FILES)
    assert dict(zip(panel.sample.ids, answers(panel.measures["m"]), strict=True)) == {
        "7": [1, 6],
        "007": [2, 5],
        long_ids[0]: [3, None],
        long_ids[1]: [None, 7],
        "8": [4, None],
        "08": [None, 8],
    }
    assert left_out(panel) == {
        ("id in the T1 file only", "people"): 2,
        ("id in the T2 file only", "people"): 2,
    }
    assert "2 differ from another only in" in panel.doubts[0].text


def test_files_without_a_shared_id_are_refused():
    assert "no id is in more than one" in refusal_of({"T1": "id,x\n1,1\n", "T2": "id,x\nP1,1\n"}, FILES)


def test_each_file_may_have_its_own_column_names():
    study = "data: {id: id}\n" + battery("{T2: y, T1: x}")
    assert answers(panel_of({"T1": "id,x\n1,1\n", "T2": "id,y\n1,2\n"}, study).measures["m"]) == [[1, 2]]


def test_the_same_file_twice_is_pointed_out():
    assert "identical" in panel_of(dict.fromkeys(["T1", "T2"], "id,x\n1,1\n"), FILES).doubts[0].text


def test_measures_share_the_rows_of_items():
    study = """
        data: {id: id, item: question}
        measures:
          does: {level: binary, items: [Cook, shop], columns: {T1: a, T2: b}}
          hours: {level: continuous, items: [hours], columns: {T1: a, T2: b}}
    """
    panel = panel_of("id,question,a,b\n1,shop,0,1\n1,hours,7.5,8\n1,cook,1,1\n1,mood,ok,ok\n", study)
    assert answers(panel.measures["does"]) == [["1", "1", "0", "1"]]
    assert answers(panel.measures["hours"]) == [[7.5, 8]]
    assert left_out(panel) == {("item in no measure", "rows"): 1}


def test_redcap_events_where_a_measure_was_not_asked():
    text = "id,visit,sex,x\n1,consent,f,\n1,first,,1\n1,second,,2\n"
    panel = panel_of(text, VISITS, used=["sex"])
    assert panel.measures["m"].occasions == ("first", "second")
    assert answers(panel.variables["sex"]) == [["f"]]


def test_redcap_repeating_instruments():
    text = (
        "id,redcap_repeat_instrument,visit,sex,x,dose\n"
        "1,,,f,,\n1,pressure,1,,120,\n1,pressure,2,,125,\n1,drugs,1,,,5\n1,drugs,2,,,5\n1,drugs,3,,,5\n"
    )
    panel = panel_of(text, VISITS, used=["sex"])
    assert (answers(panel.measures["m"]), answers(panel.variables["sex"])) == ([[120, 125]], [["f"]])
    assert "rows 3 and 8" in refusal_of(text + "1,pressure,1,,130,\n", VISITS)


def test_frequency_table_counts_people():
    panel = panel_of("a,b,n\n0,0,5\n0,1,0\n1,9,3.0\n", pair_study("binary", "missing: 9", "count: n"))
    assert (panel.sample.counts.tolist(), left_out(panel)) == ([5, 3], {("missing code 9", "answers"): 3})


@pytest.mark.parametrize("count", ["-1", "2.5", "", "many", "2.000", "1e30"])
def test_what_is_no_count_is_refused(count):
    assert "column 'n'" in refusal_of(f"a,b,n\n0,0,5\n1,1,{count}\n", COUNTS)


@pytest.mark.parametrize("margins", ["x,Total,3\ny,Total,3\n", ",,6\n"])
def test_margins_of_a_frequency_table_are_refused(margins):
    study = pair_study("nominal", data="count: n")
    assert "row 5: this is a total" in refusal_of("a,b,n\nx,x,1\nx,y,2\ny,y,3\n" + margins, study)


def test_total_can_be_an_answer():
    text = "a,b,n\npartial,partial,1\npartial,total,2\ntotal,total,3\n"
    assert panel_of(text, pair_study("nominal", data="count: n")).sample.people() == 6


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ("occasion: visit", "add 'id'"),
        ("id: id, item: visit, count: x", "'count'"),
        ("occasions: [1]", "'occasion'"),
    ],
)
def test_keys_that_do_not_go_together(data, words):
    assert words in refusal_of("id,visit,x\n1,1,1\n", X + f"data: {{{data}}}")


def test_a_panel_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("retest.data.limits.MAX_CELLS", 3)
    assert "2 people × 1 items × 2 occasions" in refusal_of("id,visit,x\n1,1,1\n2,2,1\n", VISITS)
