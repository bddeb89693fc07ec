import pytest

from data.exports import answers, labelled_file, left_out, pair_study, panel_of, refusal_of

AGE = "variables: {age: {level: continuous}}\nmeasures: {m: {level: binary, columns: x}}\n"


def test_a_value_on_one_row_holds_for_the_person():
    text = "id,visit,age,x\n1,1,30,0\n1,2,,1\n2,1,,0\n2,2,40,0\n"
    age = panel_of(text, AGE + "data: {id: id, occasion: visit}").variables["age"]
    assert (age.varies, answers(age)) == (False, [[30], [40]])


def test_a_value_in_one_file_holds_for_the_person():
    files = {"T1": "id,x\n1,0\n2,1\n", "T2": "id,x,age\n2,0,40\n"}
    assert answers(panel_of(files, AGE + "data: {id: id}").variables["age"]) == [[None], [40]]


@pytest.mark.parametrize(
    ("ages", "shape"),
    [((5, 5, 6, 6), (1, 1, 2)), ((5, 6, 5, 6), (1, 2, 1)), ((5, 6, 7, 8), (1, 2, 2))],
)
def test_a_variable_varies_only_along_the_axes_that_it_must(ages, shape):
    text = "id,visit,item,age,x\n1,1,a,{},0\n1,1,b,{},0\n1,2,a,{},1\n1,2,b,{},1\n".format(*ages)
    panel = panel_of(text, AGE + "data: {id: id, occasion: visit, item: item}")
    aligned = panel.variables["age"].aligned(panel.measures["m"])
    assert aligned.shape == shape
    assert (aligned == [[[ages[0], ages[2]], [ages[1], ages[3]]]]).all()
    assert "age differs between the rows of 1 person" in panel.remarks[-1]


def test_missing_codes_apply_to_variables_but_not_to_ids():
    panel = panel_of("id,age,x\n99,99,0\n1,30,1\n", AGE + "data: {id: id, missing: 99}")
    assert (panel.sample.ids.tolist(), answers(panel.variables["age"])) == (["99", "1"], [[None], [30]])
    assert left_out(panel) == {("missing code 99", "answers"): 1}


def test_bare_numbers_need_a_level_only_when_used():
    assert "job: {level: nominal}" in refusal_of("job\n1\n2\n", "data: {}", used=["job"])
    assert panel_of("job\n1\n2\n", "variables: {job: {}}").variables["job"].level == "continuous"


def test_words_and_labelled_codes_need_no_level():
    labels = {"sex": {1: "m", 2: "f"}, "age": {90: "90 or more"}}
    file = labelled_file({"sex": [2, 1], "town": ["b", "a"], "age": [30, 90]}, labels=labels)
    variables = panel_of(file, "data: {}", used=["sex", "town"]).variables
    assert [each.categories for each in variables.values()] == [("m", "f"), ("a", "b")]
    assert "bare numbers such as '30'" in refusal_of(file, "data: {}", used=["age"])


def test_reference_is_a_code_or_a_label():
    study = "variables: {Sex: {categories: {1: male, 2: female}, reference: %s}}"
    for reference in ("2", "2.0", "FEMALE"):
        assert panel_of("sex\n1\n", study % reference, used=["sex"]).variables["sex"].reference == 1
    assert "Did you mean 'female'" in refusal_of("sex\n1\n", study % "femail")


def test_a_variable_may_have_more_groups_than_a_measure_has_categories():
    text = "set,a,b\n" + "".join(f"s{n},0,1\n" for n in range(40_000))
    groups = panel_of(text, pair_study("binary"), used=["set"]).variables["set"]
    assert groups.values.ravel().tolist() == list(range(40_000))


def test_a_misspelt_variable_is_offered_the_declared_one():
    study = pair_study("binary") + "\nvariables: {sex: nominal}"
    assert "Did you mean 'sex'?" in refusal_of("sex,a,b\n1,0,1\n", study, used=["sxe"])


def test_a_measure_of_all_different_words_is_refused_by_its_first_column():
    text = "a,b\n" + "".join(f"x{n},y{n}\n" for n in range(30_000))
    assert "30,000 different values, past the limit" in refusal_of(text, pair_study("nominal"))
