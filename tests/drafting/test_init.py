"""Drafts of synthetic exports, judged by the panel that a run reads from them."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from retest import draft as draft_of
from retest.stages import analyse_study, read_study
from retest.study.draft.text import yaml_lines

CASES = Path(__file__).parents[1] / "cases"
PEOPLE = 80
LIKERT = ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"]


def ratings(items=5, occasions=2, points=4):
    """People × items × occasions, from 0 up, with a common trait and stable answers."""
    rng = np.random.default_rng(3)
    stable = rng.normal(size=(PEOPLE, 1, 1)) + rng.normal(size=(PEOPLE, items, 1))
    latent = stable + 0.5 * rng.normal(size=(PEOPLE, items, occasions))
    return np.digitize(latent, np.quantile(latent, np.arange(1, points) / points))


def wide(patterns, items=(1, 2, 3, 4, 5), values=None):
    values = ratings(len(items), len(patterns)) if values is None else values
    return {"id": np.arange(7001, 7001 + PEOPLE)} | {
        pattern.format(item): values[:, i, t]
        for t, pattern in enumerate(patterns)
        for i, item in enumerate(items)
    }


@pytest.fixture
def draft(retest):
    """Gives the panel of the draft, and what init printed."""

    def draft(columns=None, files=("export.csv",)):
        if columns is not None:
            pd.DataFrame(columns).to_csv("export.csv", index=False)
        result = retest("init", *files, "-o", "study.yaml")
        assert result.exit_code == 0, result.output
        return read_study(Path("study.yaml"))[1], result.stderr

    return draft


def only_measure(panel):
    (measure,) = (each for name, each in panel.measures.items() if not name.endswith("_total"))
    return measure


@pytest.mark.parametrize(
    "scheme",
    [
        "acs_x_{} 2acs_x_{}",
        "acs_x_{} @2acs_x_{}",
        "x{} x{}_t2",
        "x{}_1 x{}_2",
        "x{} x{}_2",
        "x{} x{}.1",
        "x{} x{}.1 x{}.2",
        "q{}_1 q{}_2 q{}_3",
        "phq1_{} phq2_{}",
        "pre_x{} post_x{}",
        "pre{} post{}",
        "prex{} postx{}",
        "T1_x{} T2_x{} T3_x{}",
        "T1_{} T2_{}",
        "x{} x{}_retest",
        "test_{} retest_{}",
        "q{}_w1 q{}_w2",
        "q{} q{}_w2",
        "phq{}w1 phq{}w2",
        "phq{}_week1 phq{}_week2",
        "x_base_{} x_6m_{}",
        "D{}_pre D{}_post",
        "x{}Pre x{}Post",
        "x{}_baseline x{}_6wk x{}_3m x{}_12m",
        "x{}_bl x{}_fu1 x{}_fu2",
        "x{} x{}_followup",
        "x{}_2019 x{}_2021",
        "x{}_raterA x{}_raterB",
        "want_x{} do_x{}",
        "통증{}_사전 통증{}_사후",
    ],
)
def test_items_and_occasions_are_found(draft, scheme):
    patterns = scheme.split()
    measure = only_measure(draft(wide(patterns))[0])
    assert measure.items == ("1", "2", "3", "4", "5")
    np.testing.assert_array_equal(measure.values, ratings(5, len(patterns)))


def test_occasions_are_put_in_order_of_time(draft):
    panel, _ = draft(wide(["x{}_12m", "x{}_post", "x{}_3m", "x{}_baseline"]))
    assert panel.measures["x"].occasions == ("baseline", "post", "3m", "12m")


@pytest.mark.parametrize(
    ("names", "points", "level"),
    [
        ("rater1 rater2 rater3 rater4 rater5 rater6", 4, "ordinal"),
        ("weight_1 weight_2 weight_3", 40, "continuous"),
        ("pain_1 pain_2", 11, "continuous"),
        ("test retest", 2, "binary"),
        ("x_top1 2x_top1", 5, "nominal"),
    ],
)
def test_a_single_question(draft, names, points, level):
    values = ratings(1, len(names.split()), points)
    measure = only_measure(draft(wide(names.split(), [""], values))[0])
    assert measure.level == level
    np.testing.assert_array_equal(measure.values, values)


def test_named_items_make_a_battery(draft):
    items = ("sleep", "appetite", "mood")
    panel, _ = draft(wide(["phq_{}_t1", "phq_{}_t2"], items))
    assert panel.measures["phq"].items == items


@pytest.mark.parametrize(
    "names",
    [
        "q1 q2",
        "q1 q2 q3 q4 q5 q6",
        "V1 V2 V3 V4",
        "anx_1 anx_2 anx_3 dep_1 dep_2 dep_3",
        "anx_q1 anx_q2 anx_q3 dep_q1 dep_q2 dep_q3",
        "Q1_1 Q1_2 Q1_3 Q2_1 Q2_2 Q2_3",
        "phq_1 phq_2 phq_3 phq_4 sleep_1 sleep_2",
        "a1 a2 a3 t1 t2 t3",
        "x_top1 x_top2",
    ],
)
def test_the_items_of_one_occasion_are_not_occasions(retest, names):
    pd.DataFrame(wide(["{}"], names.split())).to_csv("export.csv", index=False)
    said = retest("init", "export.csv").stderr
    assert "looks repeated" in said
    assert "--pair A,B" in said


def test_the_rows_of_a_labelled_matrix_are_not_occasions(retest):
    frame = pd.DataFrame(wide(["Q{}_1", "Q{}_2"]))
    labels = {name: f"How often? - Statement {name[-1]}" for name in frame.columns[1:]}
    pyreadstat.write_sav(frame, "export.sav", column_labels=labels)
    assert "looks repeated" in retest("init", "export.sav").stderr


def test_a_scale_asked_once_gets_its_consistency(draft):
    draft(wide(["phq_{}"]))
    assert [(s.type, s.status) for s in analyse_study(Path("study.yaml")).analyses.values()] == [
        ("consistency", "ok")
    ]


def test_an_item_asked_once_is_left_out_and_so_is_the_total(draft):
    panel, said = draft(wide(["q{}_t1", "q{}_t2"]) | {"q6_t1": ratings()[:, 0, 0]})
    assert list(panel.measures) == ["q"]
    assert "Not used: q6_t1" in said


@pytest.mark.parametrize(
    "words",
    [
        LIKERT,
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["none", "mild", "severe"],
        ["absent", "present"],
    ],
)
def test_words_get_their_natural_order(draft, words):
    values = ratings(points=len(words))
    measure = only_measure(draft(wide(["q{}_t1", "q{}_t2"], values=np.array(words)[values]))[0])
    assert measure.categories == tuple(words)
    np.testing.assert_array_equal(measure.values, values)


@pytest.mark.parametrize(
    ("low", "points", "code"),
    [
        (0, 2, 9),
        (1, 2, 9),
        (1, 5, 99),
        (1, 7, 9),
        (0, 4, -1),
        (1, 5, -99),
        (-3, 7, 99),
        (0, 60, 999),
        (1, 5, "Refused"),
    ],
)
def test_missing_codes_are_guessed_and_marked(draft, low, points, code):
    values = (ratings(points=points) + low).astype(object)
    values[:4, 0, 1] = code
    panel, said = draft(wide(["q{}_t1", "q{}_t2"], values=values))
    np.testing.assert_array_equal(only_measure(panel).answered, values != code)
    assert f"{code} means no answer." in said
    assert f"{code} means no answer." in Path("study.yaml").read_text()


def test_an_item_with_no_high_answers_stays_in_its_scale(draft):
    values = ratings()
    values[:, 4] = values[:, 4] > 2
    assert only_measure(draft(wide(["q{}_t1", "q{}_t2"], values=values))[0]).categories == (
        "0",
        "1",
        "2",
        "3",
    )


def test_reversed_items_are_scored_from_the_other_end(draft):
    values = ratings()
    values[:, 1] = 3 - values[:, 1]
    panel, said = draft(wide(["q{}_t1", "q{}_t2"], values=values))
    np.testing.assert_array_equal(panel.measures["q_total"].values[:, 0], ratings().sum(axis=1))
    assert "reversing 1 item: 2" in said


def test_codes_that_jump_anywhere_are_nominal_and_amounts_are_not(draft):
    rng = np.random.default_rng(1)
    first, other = rng.integers(1, 34, (2, PEOPLE))
    kept = rng.random(PEOPLE) < 0.6
    again = {"hobby_t2": np.where(kept, first, other), "hours_t2": np.where(kept, first, first + 2)}
    panel, _ = draft({"hobby_t1": first, "hours_t1": first} | again)
    assert {name: m.level for name, m in panel.measures.items()} == {
        "hobby": "nominal",
        "hours": "continuous",
    }


def test_labels_give_the_order_and_the_missing_codes(draft):
    alphabetical = sorted(LIKERT)
    codes = np.array([alphabetical.index(word) + 1.0 for word in LIKERT])[ratings(points=5)]
    codes[0, 0, 0] = 6
    columns = wide(["q{}_t1", "q{}_t2"], values=codes)
    labels = dict(enumerate([*alphabetical, "Don't know"], start=1))
    pyreadstat.write_sav(
        pd.DataFrame(columns), "e.sav", variable_value_labels=dict.fromkeys(list(columns)[1:], labels)
    )
    measure = only_measure(draft(files=["e.sav"])[0])
    assert (measure.level, measure.categories, (~measure.answered).sum()) == ("ordinal", tuple(LIKERT), 1)


def test_nothing_that_identifies_anyone_is_used(draft):
    people = range(PEOPLE)
    private = {
        "ResponseId": [f"R_{n}" for n in people],
        "name": [f"Name{n % 4}" for n in people],
        "group": [f"p{n % 3}@example.org" for n in people],
        "job": [f"Job number {n}" for n in people],
        "helper": ["Aa", "Bb"] * (PEOPLE // 2),
        "date of birth": ["1950-01-02", "1951-03-04"] * (PEOPLE // 2),
    }
    for t in ("t1", "t2"):
        private |= {
            f"seen_{t}": private["date of birth"],
            f"why_{t}": private["job"],
            f"zip_{t}": [10115, 80331] * 40,
        }
    answers = wide(["iadl_{}_t1", "iadl_{}_t2"], ["phone", "mail", "money"])
    panel, said = draft(answers | private | {"sex": ["F", "M"] * 40, "Progress": [100, 50] * 40})
    assert (list(panel.variables), only_measure(panel).items) == (["sex"], ("phone", "mail", "money"))
    assert "700" not in Path("study.yaml").read_text() + said


def rows_per_answer(visits):
    index = pd.MultiIndex.from_product([range(PEOPLE), ["q1", "q2", "q3", "q4", "q5"], visits])
    rows = pd.Series(ratings().ravel(), index.set_names(["record_id", "item", "when"]), name="value")
    return rows.reset_index().sort_values("when", ascending=False, kind="stable")


@pytest.mark.parametrize(
    ("column", "visits"),
    [
        ("visit", [1, 2]),
        ("when", ["before", "after"]),
        ("Zeitpunkt", [1, 2]),
        ("redcap_event_name", ["baseline_arm_1", "month_6_arm_1"]),
    ],
)
def test_a_row_per_visit(draft, column, visits):
    rows = (
        rows_per_answer(visits)
        .pivot(index=["record_id", "when"], columns="item", values="value")
        .reset_index()
    )
    rows["age"] = 30 + rows["record_id"] + (rows["when"] == visits[1])
    panel, _ = draft(rows.rename(columns={"when": column}))
    np.testing.assert_array_equal(only_measure(panel).values, ratings())
    assert list(panel.variables) == ["age"]


def test_a_row_per_item_and_visit(draft):
    np.testing.assert_array_equal(only_measure(draft(rows_per_answer(["pre", "post"]))[0]).values, ratings())


def test_a_row_per_item_with_a_column_per_visit(draft):
    rows = rows_per_answer(["pre", "post"]).pivot(index=["record_id", "item"], columns="when", values="value")
    np.testing.assert_array_equal(only_measure(draft(rows.reset_index())[0]).values, ratings())


@pytest.mark.parametrize("files", [["both.xlsx"], ["Test.csv", "Retest.csv"]])
def test_a_sheet_or_a_file_per_occasion(draft, files):
    with pd.ExcelWriter("both.xlsx") as book:
        for t, name in ((1, "Retest"), (0, "Test")):
            frame = pd.DataFrame(wide(["q{}"], values=ratings()[:, :, [t]]))
            frame.to_excel(book, sheet_name=name, index=False)
            frame.to_csv(f"{name}.csv", index=False)
    np.testing.assert_array_equal(only_measure(draft(files=files)[0]).values, ratings())


@pytest.mark.parametrize(
    ("case", "people"), [("movie_critics", 160), ("vision_agreement", 7477), ("refuse_spss_weight", 50)]
)
def test_a_frequency_table(draft, case, people):
    assert draft(files=(CASES / case).glob("data.*"))[0].sample.people() == people


@pytest.mark.parametrize("case", ["acs_spss", "acs_excel"])
def test_the_card_sort_runs_unedited_with_the_kappas_of_its_own_study(retest, case):
    def kappas(rows):
        return {
            row["measure"]: row["estimate"]
            for row in rows
            if row["coefficient"] == "kappa" and not row["item"]
        }

    assert retest("init", *(CASES / case).glob("data.*"), "-o", "studies/s.yaml").exit_code == 0
    study = Path("studies/s.yaml")
    study.write_text(study.read_text() + "report: {formats: []}\n")
    assert retest("run", study).exit_code == 0
    results = json.loads(Path("studies/s-report/results.json").read_text())
    expected = kappas(analyse_study(CASES / case / "study.yaml").analyses["top1"].table("agreement").rows)
    assert len(expected) == 3
    assert kappas(results["analyses"]["agreement"]["tables"]["agreement"]) == pytest.approx(expected)


def test_the_offered_model_runs_once_it_is_switched_on(draft):
    draft(wide(["q{}_t1", "q{}_t2"], values=ratings(points=2)) | {"sex": ["F", "M"] * 40})
    head, _, model = Path("study.yaml").read_text().partition("these lines:\n")
    Path("study.yaml").write_text(f"{head}\n{model.replace('# ', '')}")
    assert analyse_study(Path("study.yaml")).analyses["predictors"].status == "ok"


def test_a_measure_with_an_unreadable_cell_is_named_and_left_out(draft):
    panel, said = draft(files=[CASES / "refuse_text_in_number" / "data.csv"])
    assert "hours" not in panel.measures
    assert "row 6: 'about ten'" in said
    assert "about ten" not in Path("study.yaml").read_text()


@pytest.mark.parametrize("case", ["refuse_duplicate_id", "refuse_empty", "refuse_truncated"])
def test_a_faulty_file_gets_no_draft(retest, case):
    assert retest("init", *(CASES / case).glob("data.*"), "-o", "study.yaml").exit_code == 2
    assert not Path("study.yaml").exists()


def test_nothing_is_overwritten(retest, draft):
    draft(wide(["q{}_t1", "q{}_t2"]))
    Path("study.yaml").write_text("mine")
    assert retest("init", "export.csv", "-o", "study.yaml").exit_code == 2
    assert Path("study.yaml").read_text() == "mine"


def test_awkward_names_survive(draft):
    panel, _ = draft(wide(["{} (pre)", "{} (post)"], ["a: [b], #c", '*it\'s "so"', "null", "- {x}"]))
    np.testing.assert_array_equal(np.hstack([m.values for m in panel.measures.values()]), ratings(4))


@given(st.text(min_size=1), st.lists(st.text(), min_size=1, max_size=4))
def test_any_text_is_written_as_valid_yaml(text, texts):
    study = {"measures": {text: {"label": text, "items": texts, "columns": {text: texts}}}}
    assert yaml.load("\n".join([*yaml_lines(study), ""]), yaml.CBaseLoader) == study


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("before,after,n\nno,no,many\nno,yes,5\nyes,no,7\nyes,yes,30\n", "'many' is not a count"),
        ('before,after,n\nno,no,"1,200"\nno,yes,5\nyes,no,7\nyes,yes,30\n', "thousands"),
        (",1,2,3\n1,9,2,0\n2,3,8,1\n3,0,2,7\n", "cross table"),
        ("before,no,yes\nno,20,5\nyes,7,30\n", "cross table"),
    ],
)
def test_the_rows_of_a_table_are_never_drafted_as_people(retest, text, words):
    Path("table.csv").write_text(text)
    result = retest("init", "table.csv")
    assert result.exit_code == 2
    assert words in " ".join(result.output.split())


def test_files_are_matched_by_the_id_that_people_keep(draft):
    for t in range(2):
        sitting = {"Respondent ID": np.arange(PEOPLE) + 1000 * t, "Participant code": np.arange(PEOPLE)}
        pd.DataFrame(sitting | {"pain": ratings()[:, 0, t]}).to_csv(f"{t}.csv", index=False)
    panel, _ = draft(files=("0.csv", "1.csv"))
    assert panel.sample.people() == PEOPLE


def test_a_row_without_an_id_is_pointed_out(draft):
    columns = wide(["q{}_t1", "q{}_t2"])
    _, printed = draft(columns | {"id": ["", *columns["id"][1:]]})
    assert "empty: row 2" in " ".join(printed.split())


def test_a_question_number_is_no_year_beside_a_time(draft):
    panel, _ = draft(wide(["q{}_t1", "q{}_t2"], items=(2001, 2002, 2003)))
    assert only_measure(panel).occasions == ("T1", "T2")


@pytest.mark.parametrize("own", [["My landlord threatens me"], ["Lonely", "Debts"]])
@pytest.mark.parametrize("form", ["wide", "long", "labels"])
def test_an_open_question_is_no_measure(draft, form, own):
    texts = [*own, *["nothing"] * (PEOPLE - len(own))]
    frame = pd.DataFrame(wide(["q{}_t1", "q{}_t2"], items=[1]) | {"else_t1": texts, "else_t2": texts})
    if form == "labels":
        labels = dict(enumerate(sorted(set(texts)), 1))
        codes = [sorted(set(texts)).index(text) + 1 for text in texts]
        both = dict.fromkeys(["else_t1", "else_t2"], labels)
        pyreadstat.write_sav(
            frame.assign(else_t1=codes, else_t2=codes), "export.sav", variable_value_labels=both
        )
        panel, printed = draft(files=["export.sav"])
    elif form == "long":
        panel, printed = draft(pd.wide_to_long(frame, ["q1", "else"], "id", "visit", sep="_t").reset_index())
    else:
        panel, printed = draft(frame)
    assert list(panel.measures) == ["q1"]
    assert own[0] not in printed + Path("study.yaml").read_text("utf-8")


def test_a_draft_never_lists_what_one_person_typed(draft):
    texts = ["Ward Seven", *["Home"] * (PEOPLE - 1)]
    panel, printed = draft({"id": range(PEOPLE), "place_t1": texts, "place_t2": texts})
    assert panel.measures["place"].categories == ("Home", "rare answer 1")
    assert "Ward" not in printed + Path("study.yaml").read_text("utf-8")


def test_a_numbered_answer_that_one_person_chose_keeps_its_place(draft):
    texts = ["3 = lots", *["1 = few", "2 = several"] * 20]
    panel, _ = draft({"falls_t1": texts, "falls_t2": texts})
    assert panel.measures["falls"].categories == ("1 = few", "2 = several", "3 = lots")
    assert panel.measures["falls"].level == "ordinal"


def test_a_draft_sets_aside_totals_and_abandoned_starts(draft):
    frame = pd.DataFrame({"site": "A"} | wide(["q{}_t1", "q{}_t2"], items=[1]))
    others = pd.DataFrame(
        [["A", 7001, None, None], ["A", "Total", *frame.iloc[:, 2:].sum()]], columns=frame.columns
    )
    panel, _ = draft(pd.concat([others, frame]))
    assert (panel.sample.people(), panel.measures["q1"].level) == (PEOPLE, "ordinal")


def test_a_draft_states_the_decimal_mark_that_a_measure_leaves_open(draft):
    amounts = {"kg_t1": ["3,125", "2,950"] * 9, "kg_t2": ["3,250", "2,875"] * 9, "age": ["30,5", "41,25"] * 9}
    panel, _ = draft(amounts)
    assert panel.measures["kg"].values[0, 0].tolist() == [3.125, 3.25]


def test_durations_are_drafted_as_amounts():
    minutes = pd.to_timedelta(np.arange(PEOPLE) * 7, unit="min")
    frame = pd.DataFrame({"sleep_t1": minutes, "sleep_t2": minutes * 2})
    assert draft_of(frame)["measures"]["sleep"]["level"] == "continuous"
