import struct
from pathlib import Path

import pytest

from data.exports import answers, labelled_file, left_out, pair_study, panel_of, refusal_of
from retest.data.file import DataFile, load_file
from retest.data.readers import read_table
from retest.data.readers.isolated import FORKS

CASES = Path(__file__).parents[1] / "cases"
PLACES = {1: "Home", 2: "Park", 3: "Shop"}


def measure_of(columns, level, extra="", **metadata):
    return panel_of(labelled_file(columns, **metadata), pair_study(level, extra)).measures["m"]


@pytest.mark.parametrize("name", ["data.sav", "data.zsav", "data.dta"])
def test_labels_on_one_occasion_serve_both(name):
    measure = measure_of({"a": [1, 2], "b": [2, 2]}, "nominal", name=name, labels={"a": PLACES})
    assert measure.categories == ("Home", "Park", "Shop")
    assert answers(measure) == [["Home", "Park"], ["Park", "Park"]]


def test_missing_codes_and_ranges_are_no_categories_on_any_occasion():
    file = labelled_file(
        {"a": [1, 9, -3], "b": [9, 2, -1]},
        labels={"a": {**PLACES, 9: "Refused"}},
        missing_ranges={"a": [{"lo": -9, "hi": -1}, 9]},
    )
    panel = panel_of(file, pair_study("nominal"))
    assert panel.measures["m"].categories == ("Home", "Park", "Shop")
    assert left_out(panel) == {
        ("missing code 9", "answers"): 2,
        ("in a range of missing codes", "answers"): 2,
    }


def test_one_items_missing_code_is_another_items_quantity():
    file = labelled_file({"q1": [99, 5], "q2": [99, 120]}, missing_ranges={"q1": [99]})
    panel = panel_of(file, "measures: {m: {level: continuous, columns: 'q{item}'}}")
    assert answers(panel.measures["m"]) == [[None, 99], [5, 120]]


def test_study_names_a_missing_code_by_its_label():
    measure = measure_of({"a": [1, 3], "b": [3, 2]}, "nominal", "missing: [shop]", labels={"a": PLACES})
    assert answers(measure) == [["Home", None], [None, "Park"]]


def test_the_label_of_a_code_that_a_portable_file_blanks_is_no_category():
    file = labelled_file({"A": [1, None], "B": [2, 2]}, "data.por")
    # The library writes no value labels: this record labels A with 1 x, 2 y and 9 z.
    flat = file.content.replace(b"\r\n", b"")
    start = flat.rindex(b"F1/")
    flat = flat[:start] + b"D1/1/A3/1/1/x2/1/y9/1/z" + flat[start:]
    content = b"\r\n".join(flat[at : at + 80].ljust(80, b"Z") for at in range(0, len(flat), 80))
    assert panel_of(DataFile("data.por", content), pair_study("nominal")).measures["m"].categories == (
        "x",
        "y",
    )


def test_tagged_missing_values():
    file = labelled_file({"a": [1.5, "a"], "b": [2, 3]}, "data.dta", missing_user_values={"a": ["a"]})
    panel = panel_of(file, pair_study("continuous"))
    assert answers(panel.measures["m"]) == [[1.5, 2], [None, 3]]
    assert left_out(panel) == {("missing code .a", "answers"): 1}


def test_labels_say_which_code_is_the_event():
    measure = measure_of({"a": [1, 2], "b": [1, 1]}, "binary", labels={"a": {1: "Yes", 2: "No", 8: "Unsure"}})
    assert (measure.categories, measure.codes) == (("No", "Yes"), ("2", "1"))


def test_labels_on_the_ends_of_a_scale():
    measure = measure_of({"a": [1, 2], "b": [4, 2]}, "ordinal", labels={"a": {1: "never", 5: "always"}})
    assert (measure.categories, measure.scores) == (("never", "2", "4", "always"), (1, 2, 4, 5))


@pytest.mark.parametrize(("level", "stray"), [("nominal", 99), ("ordinal", 5)])
def test_unlabelled_code_apart_from_the_labelled_is_refused(level, stray):
    file = labelled_file({"a": [1, 2], "b": [2, stray]}, labels={"a": PLACES})
    assert f"column 'b', row 2: '{stray}' has no value label" in refusal_of(file, pair_study(level))


@pytest.mark.parametrize("level", ["ordinal", "continuous"])
def test_dont_know_is_not_the_top_of_a_scale(level):
    file = labelled_file({"a": [1, 2], "b": [2, 9]}, labels={"a": {1: "low", 2: "high", 9: "Don’t know"}})
    assert "column 'b', row 2: '9' is labelled 'Don’t know'" in refusal_of(file, pair_study(level))
    assert answers(panel_of(file, pair_study(level, "missing: 9")).measures["m"])[1][1] is None


def test_dont_know_that_nobody_chose_is_no_scale_point():
    labels = {"a": {1: "low", 2: "high", 9: "Refused"}}
    assert measure_of({"a": [1, 2], "b": [2, 1]}, "ordinal", labels=labels).categories == ("low", "high")


def test_occasions_coded_differently_are_refused_or_matched_by_label():
    file = labelled_file(
        {"a": [1, 2], "b": [2, 1]}, labels={"a": {1: "Home", 2: "Park"}, "b": {1: "Park", 2: "Home"}}
    )
    assert "value labels disagree" in refusal_of(file, pair_study("nominal"))
    by_label = panel_of(file, pair_study("nominal", "categories: [home, park]"))
    assert answers(by_label.measures["m"]) == [["home", "home"], ["park", "park"]]
    by_code = panel_of(file, pair_study("nominal", "categories: [1, 2]"))
    assert answers(by_code.measures["m"]) == [["1", "2"], ["2", "1"]]
    assert "another code" in refusal_of(file, pair_study("nominal", "categories: {1: Home, 2: Park}"))


def test_items_may_word_their_scale_points_differently():
    labels = {"q1": {0: "not sad", 1: "sad"}, "q2": {0: "not tired", 1: "tired"}}
    file = labelled_file({"q1": [0, 1], "q2": [1, 1]}, labels=labels, column_labels=["Mood", "Energy"])
    measure = panel_of(file, "measures: {m: {level: ordinal, columns: 'q{item}'}}").measures["m"]
    assert (measure.categories, measure.item_labels) == (("0", "1"), {"1": "Mood", "2": "Energy"})


def test_two_codes_with_one_label_stay_apart():
    measure = measure_of({"a": [1, 2], "b": [1, 2]}, "nominal", labels={"a": {1: "Other", 2: "Other"}})
    assert measure.categories == ("Other (1)", "Other (2)")


def test_names_with_an_at_sign_and_in_other_scripts():
    content = labelled_file({"나이": [1, 2], "x2나이": [3, 4]}).content
    # The library does not write the @ that SPSS does.
    file = DataFile("data.sav", content.replace(b"=x2", b"=@2"))
    panel = panel_of(file, "measures: {m: {level: continuous, columns: {T1: 나이, T2: 2나이}}}")
    assert answers(panel.measures["m"]) == [[1, 3], [2, 4]]


def test_a_date_out_of_range_does_not_fail_the_file():
    file = labelled_file({"day": [13630723200.0, 6.3e12]}, variable_format={"day": "ADATE10"})
    assert read_table(file).columns[0].cells == ["2014-09-22", 6.3e12]


def test_weight_by_needs_count():
    columns = {"note": ["a long piece of text"] * 2, "a": [0, 1], "b": [1, 1], "frequency_of_row": [3, 4]}
    content = bytearray(labelled_file(columns, column_labels=["A note", "A", "", ""]).content)
    struct.pack_into("<i", content, 76, 6)  # The note takes three slots.
    file = DataFile("data.sav", bytes(content))
    assert "'count: frequency_of_row'" in refusal_of(file, pair_study("binary"))
    assert panel_of(file, pair_study("binary", data="count: frequency_of_row")).sample.people() == 7


@pytest.mark.parametrize("name", ["data.sav", "data.zsav", "data.por", "data.dta"])
def test_a_file_that_is_cut_short_is_refused(name):
    content = labelled_file({"A": range(200), "B": range(200)}, name).content
    for length in range(1, len(content) - 2, 97):
        assert "cut short" in refusal_of(DataFile(name, content[:length]), pair_study("continuous"))


def test_password_is_named():
    file = DataFile("data.sav", b"\x1c\0\0\0\0\0\0\0ENCRYPTEDSAV" + bytes(200))
    assert "password" in refusal_of(file, pair_study("binary"))


def test_a_large_file_is_read_in_batches(monkeypatch):
    monkeypatch.setattr("retest.data.readers.labelled.BATCH_CELLS", 2)
    assert answers(measure_of({"a": [1, 2], "x": [0, 0], "b": [3, 4]}, "continuous")) == [[1, 3], [2, 4]]


@pytest.mark.parametrize("forks", [False, *[True] * FORKS])
def test_a_crash_of_the_library_is_a_refusal(forks, monkeypatch):
    monkeypatch.setattr("retest.data.readers.isolated.FORKS", forks)
    assert answers(measure_of({"a": [1, 2], "b": [3, 4]}, "continuous")) == [[1, 3], [2, 4]]
    damaged = load_file(CASES / "misread_damaged_dictionary" / "data.sav")
    assert "data.sav is cut short, damaged" in refusal_of(damaged, pair_study("ordinal"))


def test_a_portable_files_weight_can_be_its_count():
    study = "data: {count: w}\nmeasures: {m: {level: binary, columns: {T1: t1, T2: t2}}}"
    file = load_file(CASES / "misread_portable_weight" / "data.por")
    assert (read_table(file).weight, panel_of(file, study).sample.people()) == ("W", 100)
