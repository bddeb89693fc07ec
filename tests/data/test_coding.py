import numpy as np
import pytest

from data.exports import answers, left_out, pair_study, panel_of, refusal_of, text_file
from retest.data.numbers import likely_missing_codes
from retest.errors import RefusalError


def both(*cells):
    """A file whose columns a and b hold these cells."""
    return text_file(
        [["n", "a", "b"], *([row, cell, cell] for row, cell in enumerate(cells))], "data.tsv", "\t"
    )


def read(cells, level, extra="", data=""):
    return [
        first for first, _ in answers(panel_of(both(*cells), pair_study(level, extra, data)).measures["m"])
    ]


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234", "13,4"], [1.234, 13.4]),
        (["1,234", "13.4"], [1234, 13.4]),
        (["1.234", "13,4"], [1234, 13.4]),
        (["1.234", "2.5", "987"], [1.234, 2.5, 987]),
        (["1.234", "5.678", "3"], [1.234, 5.678, 3]),
        (["1.234,5", "1 234,5", "1\u00a0000"], [1234.5, 1234.5, 1000]),
        (["1,234,567", "1'234.5"], [1234567, 1234.5]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["−2", "+3", "1e-2", ".5"], [-2, 3, 0.01, 0.5]),
    ],
)
def test_numbers_as_text(cells, numbers):
    assert read(cells, "continuous") == numbers


@pytest.mark.parametrize(("cell", "comma", "point"), [("1,234", 1.234, 1234), ("1.234", 1234, 1.234)])
def test_decimals_or_thousands_are_not_guessed(cell, comma, point):
    assert f"'{cell}' could have decimals" in refusal_of(both(cell, "987"), pair_study("continuous"))
    assert read([cell, "987"], "continuous", data="decimal: comma") == [comma, 987]
    assert read([cell, "987"], "continuous", data="decimal: point") == [point, 987]


def test_other_columns_settle_the_decimal_mark():
    assert answers(panel_of("a;b\n1,234;2,5\n", pair_study("continuous")).measures["m"]) == [[1.234, 2.5]]


def test_a_list_of_choices_does_not_make_thousands():
    text = 'a,b,choices\n1.234,2.345,"1,2"\n'
    assert answers(panel_of(text, pair_study("continuous")).measures["m"]) == [[1.234, 2.345]]


@pytest.mark.parametrize("cell", ["about ten", "1_0", "inf", "1,2,3", "12%", "None", "2020-01-01", "1e300"])
def test_what_is_no_number_is_refused(cell):
    assert f"row 3: '{cell}'" in refusal_of(both("1", cell, "2"), pair_study("continuous"))


def test_spellings_of_one_answer():
    assert read(["1", "1.0", " 1 ", "01", "1,00"], "nominal") == ["1"] * 5
    assert read(["CAFÉ", "Cafe\u0301", "café\u00a0", "Café.", "\uff23afé"], "nominal") == ["Café"] * 5


def test_codes_stay_as_typed():
    assert read(["1.1", "1.10", "007"], "nominal") == ["1.1", "1.10", "007"]
    assert read(["010", "10"], "nominal", "categories: {010: a, 10: b}") == ["a", "b"]
    assert read(["1.5", "1,50"], "ordinal") == ["1.5", "1.5"]


def test_none_is_an_answer_and_na_is_not():
    panel = panel_of(both("None", "None", "NA", "n/a", " ", "#NULL!"), pair_study("nominal"))
    assert panel.measures["m"].categories == ("None",)
    assert left_out(panel) == {("marked NA", "answers"): 2, ("marked N/A", "answers"): 2}
    assert read(["NA", "EU"], "nominal", "categories: [NA, EU]") == ["NA", "EU"]


def test_missing_codes_in_quantities():
    cells = ["-99,0", "99,9", "refused", "2,5"]
    assert read(cells, "continuous", "missing: [99.90, Refused]", "missing: -99") == [None, None, None, 2.5]


def test_a_missing_code_is_no_category():
    extra = "categories: {0: no, 1: yes, 9: refused}, missing: 9"
    assert read(["0", "YES", "9", "Refused"], "binary", extra) == ["no", "yes", None, None]


@pytest.mark.parametrize(
    ("cells", "categories", "events"),
    [
        (["Yes", "no"], ("no", "Yes"), [1, 0]),
        (["TRUE", "0", "yes", "no"], ("no", "yes"), [1, 0, 1, 0]),
        (["1", "1"], ("0", "1"), [1, 1]),
        (["no", "no"], ("no", "yes"), [0, 0]),
        ([""], ("0", "1"), [-1]),
    ],
)
def test_binary_answers_that_need_no_declaration(cells, categories, events):
    measure = panel_of(both(*cells), pair_study("binary")).measures["m"]
    assert (measure.categories, measure.values[:, 0, 0].tolist()) == (categories, events)


@pytest.mark.parametrize(
    ("cells", "level", "extra", "words"),
    [
        (["1", "2"], "binary", "", "categories: {1: no, 2: yes}"),
        (["2", "2"], "binary", "", "what the event is"),
        (["agree", "disagree"], "binary", "", "what the event is"),
        (["0", "9", "1"], "binary", "", "row 3: '9' is a third answer"),
        (["1", "2", "1", "2", "7"], "binary", "", "row 6: '7' is a third answer"),
        (["1", "2"], "binary", "categories: [yes, no]", "'1' is not one of"),
        (["0", "1"], "binary", "categories: [0, 1, 2]", "two categories, not 3"),
        (["home", "prak"], "nominal", "categories: [home, park]", "Did you mean 'park'"),
        (["low", "high"], "ordinal", "", "no order of their own"),
        (["1", "two"], "ordinal", "", "row 3: 'two' has no place"),
        (["1"], "continuous", "categories: [1, 2]", "has no categories"),
        (["a"], "nominal", "categories: [a, a]", "given 2 times"),
        (range(1001), "nominal", "", "limit of 1,000 categories"),
    ],
)
def test_refusals(cells, level, extra, words):
    assert words in refusal_of(both(*cells), pair_study(level, extra))


def test_ticked_boxes_beside_empty_cells_are_pointed_out():
    assert "unticked" in panel_of(both("1", ""), pair_study("binary")).doubts[0].text
    assert not panel_of(both("1", "", "0"), pair_study("binary")).doubts


def test_codes_on_one_occasion_and_words_on_the_other():
    text = "a,b\n1,home\n2,park\n"
    assert "holds words" in refusal_of(text, pair_study("nominal"))
    panel = panel_of(text, pair_study("nominal", "categories: {1: Home, 2: Park}"))
    assert answers(panel.measures["m"]) == [["Home", "Home"], ["Park", "Park"]]


@pytest.mark.parametrize(
    ("cells", "extra", "categories", "scores"),
    [
        (["10", "2", "1"], "", ("1", "2", "10"), (1, 2, 10)),
        (["10"], "categories: [1, 2, 10]", ("1", "2", "10"), (1, 2, 3)),
        (["1"], "categories: {0: a, 1: b}", ("a", "b"), (0, 1)),
        (["grade 10", "grade 9"] * 2, "", ("grade 9", "grade 10"), (1, 2)),
        (["B", "A"], "", ("A", "B"), (1, 2)),
    ],
)
def test_order_and_scores(cells, extra, categories, scores):
    measure = panel_of(both(*cells), pair_study("ordinal", extra)).measures["m"]
    assert (measure.categories, measure.scores) == (categories, scores)


def test_many_categories_keep_their_positions():
    assert read(range(300), "nominal") == [str(code) for code in range(300)]


def test_a_likely_missing_code_is_pointed_out():
    assert likely_missing_codes(np.array([1.0, 2, 3, 4, 5, 9, 99, -1])) == [-1, 9, 99]
    assert likely_missing_codes(np.array([20.0, 45, 80, 99])) == []
    assert "99" in panel_of(both(1, 2, 3, 99), pair_study("ordinal")).doubts[0].text


@pytest.mark.parametrize("code", [999, -99])
def test_nines_among_quantities_must_be_declared(code):
    cells = [12, 30.5, 41, code]
    with pytest.raises(RefusalError, match=f"row 5: '{code}' lies far"):
        read(cells, "continuous")
    assert read(cells, "continuous", f"valid: {code}") == cells
    assert read(cells, "continuous", f"missing: {code}") == [*cells[:3], None]


def test_all_problems_are_listed():
    study = """
        data: {id: id}
        variables: {age: {level: continuous}}
        measures:
          m: {level: binary, columns: {T1: a, T2: b}}
          other: {level: nominal, columns: plcae}
    """
    lines = refusal_of("id,a,b,age,place\n1,0,7,old,x\n1,8,1,3,x\n", study).splitlines()
    words = ["Did you mean 'place'", "rows 2 and 3", "'8'", "'7'", "'old'"]
    assert [word in line for word, line in zip(words, lines, strict=True)] == [True] * 5


def test_one_fault_in_a_whole_battery_is_not_listed_for_every_column():
    file = text_file([[f"q{item}" for item in range(50)], [0] * 50, [1] * 50, [9] * 50])
    lines = refusal_of(file, "measures: {m: {level: binary, columns: 'q{item}'}}").splitlines()
    assert (len(lines), lines[-1]) == (11, "'m' has 40 more problems of this kind.")
