import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from retest.errors import RefusalError
from retest.results.report import Prose
from retest.stages import analyse_study
from support import analyse

FREQUENCIES = """
data: {path: data.csv, count: n}
variables: {x: {level: binary}, y: {level: binary}, z: {level: nominal}}
analyses:
  a: %s
"""
PEOPLE = """
data: {path: data.csv}
variables: {sex: {level: nominal, categories: [f, m]}, site: {level: nominal}, age: {level: continuous}}
measures:
  task: {level: binary, columns: {T1: 'a_{item}', T2: 'b_{item}'}}
  mood: {level: ordinal, categories: [1, 2, 3, 4], columns: {T1: mood1, T2: mood2}}
  kind: {level: nominal, categories: [1, 2, 3, 4], columns: {T1: mood1, T2: mood2}}
analyses:
  a: %s
"""
CMH = "{type: cmh, exposure: x, outcome: y, strata: z}"
# Death penalty by the victim's and then the defendant's race (Agresti 2002).
VERDICTS = {"white": [[53, 414], [11, 37]], "black": [[0, 16], [4, 139]]}
ANSWER = "{measure: task, item: 2, occasion: T1}"
EVERY_TYPE = [
    "{type: square_models, measures: [task, kind]}",
    "{type: square_models, measures: [mood], categories: [1, 4]}",
    f"{{type: cmh, exposure: sex, outcome: {ANSWER}, strata: site}}",
    "{type: cmh, exposure: sex, outcome: {measure: mood, occasion: T2}, strata: site}",
    f"{{type: loglinear, variables: [sex, site, {ANSWER}]}}",
    f"{{type: loglinear, variables: [sex, site, {ANSWER}, {{measure: mood, occasion: T2}}]}}",
]


def frequencies(strata):
    """Each stratum's [[x0 y0, x0 y1], [x1 y0, x1 y1]]."""
    return [
        {"z": z, "x": x, "y": y, "n": n} for z, table in strata.items() for (x, y), n in np.ndenumerate(table)
    ]


def people(n=80, seed=0):
    random = np.random.default_rng(seed)
    columns = {name: random.integers(0, 2, n) for name in ("a_1", "a_2", "b_1", "b_2")}
    columns |= {name: random.integers(1, 5, n) for name in ("mood1", "mood2", "age")}
    return pd.DataFrame(
        columns | {"sex": random.choice(["f", "m"], n), "site": random.choice(list("abc"), n)}
    )


def square(folder, table, level):
    study = (
        f"data: {{path: data.csv, count: n}}\nmeasures: "
        f"{{m: {{level: {level}, columns: {{T1: a, T2: b}}}}}}\n"
    )
    rows = [{"a": a, "b": b, "n": n} for (a, b), n in np.ndenumerate(table)]
    return analyse(folder, study + "analyses: {a: {type: square_models, measures: [m]}}", rows)["a"]


def codes(section):
    return {note.code for note in section.notes}


def prose(section):
    texts = [block.text for block in section.body if isinstance(block, Prose)]
    return " ".join(
        [*texts, *(each.text for each in (*section.notes, *section.findings)), section.paper.results]
    )


@pytest.mark.parametrize("name", ["film_critics", "infant_care", "hip_replacement"])
def test_the_bundled_examples_run(name):
    report = analyse_study(Path(__file__).parents[2] / "configs" / f"{name}.yaml")
    assert {section.status for section in report.analyses.values()} == {"ok"}


@pytest.mark.parametrize(
    ("strata", "code"),
    [
        ({"a": [[36, 234], [6, 81]], "b": [[25, 55], [71, 192]]}, "simpsons_paradox"),
        ({"a": [[48, 12], [96, 94]], "b": [[55, 135], [7, 53]]}, "confounding"),
        ({"a": [[81, 9], [9, 1]], "b": [[1, 9], [9, 81]]}, "confounding"),
        ({"a": [[30, 10], [10, 30]], "b": [[10, 30], [30, 10]]}, "heterogeneous"),
        ({"a": [[30, 10], [10, 30]], "b": [[30, 10], [10, 30]]}, None),
    ],
)
def test_crude_and_adjusted_results_are_told_apart(tmp_path, strata, code):
    assert codes(analyse(tmp_path, FREQUENCIES % CMH, frequencies(strata))["a"]) == {code} - {None}


def test_a_reference_turns_the_comparison_round_and_the_text_says_so(tmp_path):
    study = FREQUENCIES.replace("x: {level: binary}", "x: {level: binary, reference: 1}") % CMH
    section = analyse(tmp_path, study, frequencies({"common": [[30, 10], [10, 30]]}))["a"]
    assert section.table("odds_ratios").one(stratum="common")["estimate"] == pytest.approx(1 / 9)
    assert "x “0” with “1”, for y “1” rather than “0”" in prose(section)


def test_an_infinite_odds_ratio_keeps_its_lower_limit_and_an_idle_stratum_is_named(tmp_path):
    section = analyse(
        tmp_path, FREQUENCIES % CMH, frequencies({"a": [[9, 0], [3, 8]], "idle": [[4, 4], [0, 0]]})
    )["a"]
    common = section.table("odds_ratios").one(stratum="common")
    assert (common["n"], common["estimate"], common["ci_high"], common["method"]) == (20, None, None, "exact")
    assert common["ci_low"] > 1
    assert "1 stratum (idle) with 8 people" in prose(section)


def test_matched_sets_are_not_named(tmp_path):
    strata = {f"pair{i}": [[1, 0], [i % 3 == 0, i % 3 > 0]] for i in range(40)}
    section = analyse(tmp_path, FREQUENCIES % CMH, frequencies(strata))["a"]
    assert "not_listed" in codes(section)
    assert not re.search(r"pair\d", repr(section))


def test_an_answer_serves_as_a_variable_and_missing_people_are_counted(tmp_path):
    data = people().astype({"b_2": "Int64"})
    data.loc[:6, "b_2"] = None
    as_answer = (
        "{type: cmh, exposure: sex, outcome: {measure: task, item: 2}, "
        "strata: [site, {measure: task, item: 1}], occasions: T2}"
    )
    section = analyse(tmp_path, PEOPLE % as_answer, data)["a"]
    plain = PEOPLE.replace("variables: {", "variables: {u: {level: binary}, v: {level: binary}, ")
    reference = analyse(
        tmp_path,
        plain % "{type: cmh, exposure: sex, outcome: u, strata: [site, v]}",
        data.assign(u=data.b_2, v=data.b_1),
    )
    assert section.tables == reference["a"].tables
    assert "7 people of 80" in prose(section)


def test_ordinal_variables_get_the_mean_score_and_correlation_tests(tmp_path):
    first, second = "{measure: mood, occasion: T1}", "{measure: mood, occasion: T2}"
    section = analyse(
        tmp_path,
        PEOPLE % f"{{type: cmh, exposure: {first}, outcome: {second}, strata: sex}}",
        people(),
    )["a"]
    assert [(row["test"], row["df"]) for row in section.table("tests").rows] == [
        ("cmh", 9),
        ("mean_score", 3),
        ("correlation", 1),
    ]


def test_given_models_keep_every_main_effect_and_none_is_selected_unless_it_fits(tmp_path):
    options = "{type: loglinear, variables: [x, y, z], models: [[[z, x]], [[x], [z, y]]]}"
    section = analyse(tmp_path, FREQUENCIES % options, frequencies({z: [[30, 10], [10, 30]] for z in "ab"}))[
        "a"
    ]
    assert [(row["model"], row["selected"]) for row in section.table("fit").rows] == [
        ("[x, z][y]", False),
        ("[x][y, z]", False),
    ]
    assert "no_model_fits" in codes(section)


def test_four_variables_show_their_steps(tmp_path):
    data = people(600).assign(sex=lambda frame: np.where(frame.a_2 + frame.a_1 > 0, "f", "m"))
    section = analyse(tmp_path, PEOPLE % EVERY_TYPE[-1], data)["a"]
    assert section.table("fit").one(selected=True)["model"] == "[sex, task_2_T1][site][mood_T2]"
    assert section.table("steps").rows[-1]["dropped"] == "sex:task_2_T1"
    assert "sampling_zeros" in codes(section)
    assert section.table("odds_ratios").one()["estimate"] is None


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("{type: loglinear, variables: [sex, site], models: [[[sex, sit]]]}", "Did you mean 'site'"),
        ("{type: loglinear, variables: [sex, site], structural_zeros: [{sx: f}]}", "Did you mean 'sex'"),
        ("{type: loglinear, variables: [sex, site], structural_zeros: [{site: d}]}", "Use a, b or c"),
        (
            "{type: loglinear, variables: [sex, site], structural_zeros: [{sex: f, site: [a, b]}]}",
            r"\d+ people where sex is f and site is a or b",
        ),
        ("{type: loglinear, variables: [sex, sex]}", "used twice"),
        ("{type: loglinear, variables: [sex, age]}", "continuous"),
        ("{type: loglinear, variables: [sex, site], occasions: T1}", "uses none"),
        ("{type: loglinear, variables: [sex, {measure: task, item: 1}]}", "Add 'occasion:' with T1 or T2"),
        ("{type: loglinear, variables: [sex, {measure: task, occasion: T1}]}", "Add 'item:'"),
        ("{type: loglinear, variables: [sex, {measure: task, item: 9, occasion: T1}]}", "no item '9'"),
        (
            "{type: loglinear, variables: [sex, {measure: mood, occasion: T1}], occasions: T2}",
            "no occasion 'T1'",
        ),
        ("{type: cmh, exposure: sex, outcome: {measure: tusk}, strata: site}", "Did you mean 'task'"),
        (
            "{type: cmh, exposure: sex, outcome: {measure: mood, ocasion: T1}, strata: site}",
            "Did you mean 'occasion'",
        ),
        ("{type: square_models, measures: [mood], categories: [7]}", "'7' is not a category of 'mood'"),
    ],
)
def test_mistakes_are_refused_with_a_remedy(tmp_path, options, words):
    with pytest.raises(RefusalError, match=words):
        analyse(tmp_path, PEOPLE % options, people())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("{type: loglinear, variables: [x, y, z]}", r"8,000,000 cells \(200 × 200 × 200\)"),
        (CMH, "200 categories"),
    ],
)
def test_too_large_a_table_is_refused_with_its_size(tmp_path, options, words):
    with pytest.raises(RefusalError, match=words):
        analyse(
            tmp_path,
            FREQUENCIES.replace("binary", "nominal") % options,
            dict.fromkeys("xyz", range(200)) | {"n": 1},
        )


@pytest.mark.parametrize(("level", "general"), [("nominal", "saturated"), ("ordinal", "cumulative_logit")])
def test_the_marginal_model_leads_when_quasi_symmetry_fails(tmp_path, level, general):
    section = square(tmp_path, [[50, 40, 5], [5, 50, 40], [40, 5, 50]], level)
    tests = section.table("comparisons")
    assert tests.one(leads=True)["general"] == general
    assert "too poorly" in tests.one(general="quasi_symmetry")["note"]
    assert len(section.table("fit").rows) == {"nominal": 5, "ordinal": 9}[level]


def test_nobody_changing_is_said_and_tests_nothing(tmp_path):
    section = square(tmp_path, np.diag([20, 10, 5]), "ordinal")
    assert section.findings[0].text == "nobody changed."
    assert all(row["estimate"] is None for row in section.table("parameters").rows)


@pytest.mark.parametrize("options", EVERY_TYPE)
def test_a_frequency_table_equals_its_rows_in_any_order(tmp_path, options):
    data = people(20).assign(n=np.arange(20) % 3)
    counted = analyse(tmp_path, PEOPLE.replace("data.csv", "data.csv, count: n") % options, data)["a"]
    expanded = analyse(tmp_path, PEOPLE % options, data.loc[data.index.repeat(data.n)][::-1])["a"]
    assert counted.tables == expanded.tables


@pytest.mark.parametrize("options", EVERY_TYPE)
@pytest.mark.parametrize(
    "data",
    [
        people(1),
        people(4),
        people(12, 1),
        people().assign(a_2=None, mood2=None),
        people().assign(sex="f", a_2=1, b_2=1, mood1=2, mood2=2),
    ],
    ids=["one", "four", "twelve", "nobody", "constant"],
)
def test_thin_data_gives_nulls_with_reasons(tmp_path, options, data):
    section = analyse(tmp_path, PEOPLE % options, data)["a"]
    assert section.status == "ok", section.notes
    assert not re.search(r"\b(nan|inf|None(?! of))\b| –", prose(section))
    for row in (row for table in section.tables for row in table.rows):
        if any(row.get(column, 0) is None for column in ("estimate", "p_value", "ci_high", "residual")):
            assert row["note"], row


def test_a_sparse_model_is_tested_by_pearson_and_does_not_lead_if_it_fails(tmp_path):
    # Two neurologists on 149 Winnipeg patients (Landis and Koch 1977); X² from R 4.2.2, glm.
    section = square(tmp_path, [[38, 5, 0, 1], [33, 11, 3, 0], [10, 14, 5, 6], [3, 7, 3, 10]], "ordinal")
    fit = section.table("fit").one(model="ordinal_quasi_symmetry")
    assert fit["method"] == "pearson"
    assert (fit["x2"], fit["p_value"]) == pytest.approx((23.09057, 0.0003243696), rel=1e-4)
    assert section.table("comparisons").one(leads=True)["general"] == "cumulative_logit"
    assert "X²(5)" in section.paper.results
    assert any("Pearson" in method.text for method in section.paper.methods)


def test_the_poor_fit_note_is_only_for_a_test_that_lost_the_lead(tmp_path):
    fitting = square(tmp_path, [[144, 2, 0, 0], [33, 4, 2, 0], [84, 14, 6, 1], [126, 29, 25, 5]], "ordinal")
    failing = square(tmp_path, [[50, 40, 5], [5, 50, 40], [40, 5, 50]], "ordinal")
    assert ["poor_fit" in {note.code for note in each.notes} for each in (fitting, failing)] == [False, True]


def test_small_strata_are_not_called_heterogeneous_on_chi_square_alone(tmp_path):
    # Rabbits given penicillin (Agresti 2002).
    strata = {"a": [[3, 3], [0, 6]], "b": [[6, 0], [2, 4]], "c": [[5, 1], [6, 0]]}
    section = analyse(tmp_path, FREQUENCIES % CMH, frequencies(strata))["a"]
    tarone = section.table("tests").one(test="tarone")
    assert tarone["p_value"] < 0.05 < tarone["p_simulated"]
    assert "heterogeneous" not in {note.code for note in section.notes}


def test_a_trend_that_the_general_test_misses_is_the_finding(tmp_path):
    table = [[22, 21, 20, 19, 18, 17, 16, 15, 14, 13], [13, 14, 15, 16, 17, 18, 19, 20, 21, 22]]
    study = FREQUENCIES.replace("y: {level: binary}", "y: {level: ordinal}") % CMH
    section = analyse(tmp_path, study, frequencies({"a": table}))["a"]
    assert section.table("tests").one(test="cmh")["p_value"] > 0.05
    assert "a linear trend" in section.findings[0].text
    assert "ignores the order" in section.paper.results


def test_an_association_that_only_the_adjustment_drops_is_not_called_absent(tmp_path):
    study = FREQUENCIES % "{type: loglinear, variables: [x, y, z]}"
    section = analyse(tmp_path, study, frequencies(VERDICTS))["a"]
    assert section.table("fit").one(selected=True)["model"] == "[x, z][y, z]"
    (note,) = (note for note in section.notes if note.code == "weak_association")
    assert "[x, y][x, z][y, z] fits better than the one selected, ΔG²(1) = 5.01, p = 0.025" in note.text


def test_a_reversal_says_which_ratio_is_clear(tmp_path):
    (note,) = analyse(tmp_path, FREQUENCIES % CMH, frequencies(VERDICTS))["a"].notes
    assert note.code == "simpsons_paradox"
    assert note.text.endswith("Only the adjusted one differs clearly from 1.")


def test_variables_that_do_not_vary_are_not_called_independent(tmp_path):
    study = FREQUENCIES % "{type: loglinear, variables: [x, y, z]}"
    section = analyse(tmp_path, study, frequencies({"a": [[5, 7], [0, 0]]}))["a"]
    assert "nothing to test" in section.findings[0].text
