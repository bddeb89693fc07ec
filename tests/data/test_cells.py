"""Cells that have two readings, and words that are one person's own."""

import datetime

import pandas as pd
import pytest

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

NUMBERS = pair_study("continuous")


def pairs(*rows):
    return text_file([["n", "a", "b"], *([n, *row] for n, row in enumerate(rows))], "data.tsv", "\t")


def both(*cells):
    return pairs(*zip(cells, cells, strict=True))


def measure_of(file, level, extra="", data=""):
    return panel_of(file, pair_study(level, extra, data)).measures["m"]


def test_a_file_has_one_decimal_mark():
    assert "'1,5' can only be read with a decimal comma, but '2.5'" in refusal_of(
        pairs(["1,5", "2.5"]), NUMBERS
    )
    assert "'2.5' is no number with a decimal comma" in refusal_of(
        both("2.5"), pair_study("continuous", data="decimal: comma")
    )


def test_a_column_that_is_not_used_proves_no_mark():
    assert "could have decimals or thousands" in refusal_of("x;a;b\n2,5;1,234;1,300\n", NUMBERS)


def test_another_file_confirms_decimals_but_not_thousands():
    study = "data: {id: id}\nmeasures: {m: {level: continuous, columns: x}}"
    first = {"T1": "id;x\n1;1,5\n"}
    assert answers(panel_of(first | {"T2": "id;x\n1;1,234\n"}, study).measures["m"]) == [[1.5, 1.234]]
    assert answers(panel_of(first | {"T2": "id,x\n1,1.2\n"}, study).measures["m"]) == [[1.5, 1.2]]
    assert "decimals or thousands" in refusal_of(first | {"T2": "id,x\n1,1.234\n"}, study)


@pytest.mark.parametrize("level", ["ordinal", "continuous"])
def test_two_ticks_are_no_point_between_them(level):
    file = both(1, 2, 3, 4, 5, "2,3")
    assert "'2,3' looks like two ticks" in refusal_of(file, pair_study(level))
    assert answers(measure_of(file, level, "missing: ['2,3']"))[-1] == [None, None]
    assert float(answers(measure_of(file, level, "valid: ['2,3']"))[-1][0]) == 2.3
    assert float(answers(measure_of(both(1, 2, 3, 4, 5, "1,5", "3,5"), level))[-1][0]) == 3.5


def test_two_ticks_that_a_spreadsheet_took_for_a_number():
    file = workbook([["a", "b"], *([n, n] for n in (1, 2, 3, 4, 2.3))])
    assert "'2.3' looks like two ticks" in refusal_of(file, pair_study("ordinal"))


def test_tick_lists_are_binary_items():
    file = pairs(["bus; Walk", "walk;bus"], ["Bus", ""], ["Walk", "refused"])
    measure = measure_of(file, "binary", "split: ';', missing: refused")
    assert (measure.items, measure.values.tolist()) == (
        ("Bus", "Walk"),
        [[[1, 1], [1, 1]], [[1, -1], [0, -1]], [[0, -1], [1, -1]]],
    )


def test_listed_options_may_hold_the_separator_and_others_are_counted():
    file = pairs(["Bus, tram,Walk", "Walk,skates"])
    panel = panel_of(file, pair_study("binary", "split: ',', items: ['Bus, tram', Walk, Car]"))
    assert panel.measures["m"].values.tolist() == [[[1, 0], [1, 1], [0, 0]]]
    assert left_out(panel) == {("ticked option that is not among the items", "answers"): 1}


def test_tick_lists_that_cannot_be_read():
    assert "stored as one number" in refusal_of(
        workbook([["a", "b"], [1.2, 1]]), pair_study("binary", "split: ','")
    )
    assert "level: binary" in refusal_of(both("a"), pair_study("nominal", "split: ','"))


@pytest.mark.parametrize(
    "file",
    [
        pairs(["1:30", "25:00:30"]),
        workbook([["a", "b"], [datetime.time(1, 30), datetime.timedelta(hours=25, seconds=30)]]),
        labelled_file({"a": [5400.0], "b": [90030.0]}, variable_format={"a": "TIME8", "b": "DTIME11"}),
        frame_file(pd.DataFrame({"a": pd.to_timedelta(["90min"]), "b": pd.to_timedelta(["1500.5min"])})),
    ],
    ids=lambda file: file.name,
)
def test_durations_are_minutes(file):
    assert answers(measure_of(file, "continuous")) == [[90, 1500.5]]


def test_times_of_unclear_meaning():
    assert "'1.5' is a bare number" in refusal_of(both("1:30", "1.5"), NUMBERS)
    assert "both sides of midnight" in panel_of(both("23:30:00", "0:15:00"), NUMBERS).doubts[0].text


def test_categories_that_differ_in_case():
    file = both(*["AA", "Aa", "aa"] * 3)
    assert [a for a, _ in answers(measure_of(file, "nominal", "categories: [aa, Aa, AA]"))][:3] == [
        "AA",
        "Aa",
        "aa",
    ]
    assert answers(measure_of(both("Aa", "aa"), "nominal", "categories: {1: Aa, 2: aa}")) == [
        ["Aa"] * 2,
        ["aa"] * 2,
    ]
    assert "'aA' is not one of" in refusal_of(both("aA"), pair_study("nominal", "categories: [AA, Aa, aa]"))
    assert "were read as one answer" in panel_of(file, pair_study("nominal")).doubts[0].text


@pytest.mark.parametrize("lowest", [0, -5])
def test_minus_99_is_caught_beside_zero(lowest):
    assert "'-99' lies far" in refusal_of(both(lowest, 40, 180, -99), NUMBERS)


@pytest.mark.parametrize(
    ("code", "label"),
    [(4, "Declined to answer"), (0, "Doesn't apply"), (4, "Don't know / refused"), (9, "Ei osaa sanoa")],
)
def test_non_answers_are_no_scale_points(code, label):
    file = labelled_file(
        {"a": [1, 2, 3], "b": [2, 3, code]}, labels={"a": {1: "low", 2: "mid", 3: "high", code: label}}
    )
    assert "would count as a point" in refusal_of(file, pair_study("ordinal"))
    assert len(measure_of(file, "ordinal", f"missing: {code}").categories) == 3
    assert len(measure_of(file, "ordinal", f"valid: {code}").categories) == 4


@pytest.mark.parametrize(
    "words",
    [
        ["1+ times a day", "1-3 times a month"],
        ["1 a day", "2 a week", "3 a month"],
        ["every 1 week", "every 2 days"],
        ["1,000-1,999", "500-999"],
        ["1 = never", "2 = often", "9 = Declined"],
    ],
)
def test_words_that_only_seem_to_be_in_order(words):
    assert "'categories'" in refusal_of(both(*words), pair_study("ordinal"))


@pytest.mark.parametrize(
    "words",
    [
        ("1. never", "2. often"),
        ("0 never", "1 often"),
        ("5-9", "10-14", "15+"),
        ("1 time", "2 times", "3 or more times"),
    ],
)
def test_words_that_carry_their_order(words):
    assert measure_of(both(*words[::-1] * 2), "ordinal").categories == words


@pytest.mark.parametrize(
    ("old", "new", "people"),
    [("GP", "Family doctor", 5), ("Garden", "In the garden", 2), ("Day-care", "Daycare", 1)],
)
def test_an_answer_spelt_differently_is_refused_until_joined_or_declared(old, new, people):
    file = pairs(*[["Home", "Home"]] * 5, *[[old, new]] * people)
    message = refusal_of(file, pair_study("nominal"))
    assert (old in message, new in message) == (True, True)
    joined = measure_of(file, "nominal", f"categories: {{Home: Home, {old}: {old}, {new}: {old}}}")
    assert (joined.categories, answers(joined)[-1]) == (("Home", old), [old, old])
    assert answers(measure_of(file, "nominal", f"categories: [Home, {old}, {new}]"))[-1] == [old, new]


def test_rare_answers_that_changed_are_no_rewording():
    assert len(measure_of(pairs(*[["Home", "Home"]] * 5, *[["Club", "Park"]] * 2), "nominal").categories) == 3


def test_words_that_one_person_typed_are_withheld_unless_declared_or_counted():
    file = both("home", "home", "my sister's flat")
    measure = measure_of(file, "nominal")
    assert (measure.categories, measure.values[:, 0, 0].tolist()) == (("home", "rare answer 1"), [0, 0, 1])
    assert (
        measure_of(file, "nominal", "categories: [home, my sister's flat]").categories[1]
        == "my sister's flat"
    )
    assert measure_of("a,b,n\nhome,home,9\nflat,flat,1\n", "nominal", data="count: n").categories[0] == "flat"
    declared = frame_file(pd.DataFrame({"a": ["home", "flat"], "b": ["home", "flat"]}, dtype="category"))
    assert measure_of(declared, "nominal").categories == ("flat", "home")
    assert measure_of(both("bus", "bus;my van"), "binary", "split: ';'").items == ("bus", "rare answer 1")


def test_labels_made_from_typed_text_are_withheld_but_not_a_questionnaires():
    def categories(*labels):
        columns = {"a": [1, 2, 3, 3], "b": [3, 3, 3, 3]}
        return measure_of(
            labelled_file(columns, labels={"a": dict(enumerate(labels, 1))}), "nominal"
        ).categories

    assert categories("I lost my job", "Lonely", "nothing") == ("rare answer 1", "rare answer 2", "nothing")
    assert categories("Shop", "Home", "Park") == ("Shop", "Home", "Park")
