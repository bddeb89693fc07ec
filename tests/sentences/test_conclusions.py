"""Studies on which a careless default tells the opposite of the truth."""

import numpy as np
import pytest
from typer.testing import CliRunner

from retest.cli import app
from retest.stages import analyse_study
from sentences.reading import cells, says, tell
from support import write_study

RNG = np.random.default_rng
SCORE = """
data: {path: data.csv}
measures: {mood: {level: continuous, columns: {T1: a, T2: b}}}
analyses: {it: {type: icc, measures: mood}}
"""


def one_decides():
    first, second = RNG(1).normal(20, 3, (2, 30)).round(1)
    first[11] = second[11] = 200
    return {"a": first, "b": second}


def items(**occasions):
    return {f"{name}{at}": each for name, values in occasions.items() for at, each in enumerate(values.T, 1)}


def test_one_person_who_decides_is_told_everywhere(tmp_path):
    data = one_decides()
    told = tell(tmp_path, "icc", "continuous", data)
    rest = tell(tmp_path, "icc", "continuous", {name: np.delete(each, 11) for name, each in data.items()})
    without = f"{rest.findings[0].estimate:.2f}".replace("-", "−")
    says([*told.accounts, told.notes["influential"]], f"without them…{without}")
    assert "influential" not in rest.notes
    assert "would probably settle" not in told.body


def test_one_slip_that_leaves_the_verdict_open_is_told(tmp_path):
    rng = RNG(1)
    first, second = rng.normal(170, 9, 180) + rng.normal(0, 1.5, (2, 180))
    assert "influential" not in tell(tmp_path, "icc", "continuous", {"a": first, "b": second}).notes
    second[40] -= 80
    told = tell(tmp_path, "icc", "continuous", {"a": first, "b": second})
    assert (told.findings[0].estimate > 0.7, told.findings[0].verdict) == (True, "inconclusive")
    assert "would be 0.9" in told.notes["influential"]


def test_their_row_is_in_the_terminal_and_in_no_file(tmp_path):
    study = write_study(tmp_path, SCORE, one_decides())
    assert "row 13 of the data" in CliRunner().invoke(app, ["run", str(study)]).output
    for name in ("report.html", "results.json"):
        assert "row 13" not in (tmp_path / "study-report" / name).read_text("utf-8")


def test_an_error_that_grows_is_given_by_level(tmp_path):
    rng = RNG(2)
    true = rng.uniform(5, 100, 300)
    told = tell(tmp_path, "icc", "continuous", {name: true * rng.normal(1, 0.1, 300) for name in "ab"})
    says(told.body, "error grows with the score", "For scores up to", "For scores above")
    says(told.finding, "smallest detectable change from…for low scores to…for high ones")
    assert "95% of differences are expected" not in told.body
    assert "uneven_error" in told.notes
    even = tell(tmp_path, "icc", "continuous", {name: true + rng.normal(0, 5, 300) for name in "ab"})
    assert "uneven_error" not in even.notes


@pytest.mark.parametrize(("shift", "warned"), [(0, False), (2, True)])
def test_a_shift_in_a_score_raises_drift(tmp_path, shift, warned):
    rng = RNG(3)
    true = rng.normal(50, 10, 80)
    data = {"a": true + rng.normal(0, 2, 80), "b": true + rng.normal(shift, 2, 80)}
    assert ("drift" in tell(tmp_path, "icc", "continuous", data).notes) == warned


def test_a_low_alpha_names_its_occasion(tmp_path):
    rng = RNG(4)
    data = items(a=rng.normal(size=(200, 1)) * 2 + rng.normal(size=(200, 4)), b=rng.normal(size=(200, 4)))
    told = tell(tmp_path, "consistency", "continuous", data)
    says(told.notes["low_alpha"], "mood at T2")
    assert told.findings[0].verdict == "not_met"


def test_a_handful_on_a_late_occasion_raise_no_warning_on_an_item(tmp_path):
    rng = RNG(8)
    first, late = (rng.normal(size=(200, 1)) + rng.normal(size=(200, 5)) * 0.9 for _ in range(2))
    late[8:] = np.nan
    late[:8, 0] = rng.normal(size=8)
    told = tell(tmp_path, "consistency", "continuous", items(a=first, b=late))
    assert set(told.notes) == {"few_people", "left_out"}
    says(told.notes["few_people"], "at T2")


def test_a_small_rise_in_every_item_is_drift(tmp_path):
    rng = RNG(5)
    first, second = ((rng.random((80, 33)) < share).astype(int) for share in (0.4, 0.45))
    told = tell(tmp_path, "marginal_homogeneity", "binary", items(a=first, b=second))
    says(told.finding, f"drift in the items together…{100 * (second - first).mean():.1f}")
    assert "drift" in told.notes


def test_many_small_steps_up_and_few_large_ones_down_are_no_drift(tmp_path):
    circle = 100 * np.eye(5, dtype=int) + 60 * np.roll(np.eye(5, dtype=int), 1, axis=1)
    told = tell(tmp_path, "marginal_homogeneity", "ordinal", cells(circle))
    says(told.everywhere, "no clear drift")
    assert "drift" not in told.notes


def test_a_third_occasion_keeps_the_yardstick(tmp_path):
    rng = RNG(6)
    true = rng.normal(size=600)
    data = {name: np.digitize(true + rng.normal(0, 0.65, 600), [-1.2, -0.4, 0.4, 1.2]) for name in "abc"}
    three = tell(tmp_path, "kappa", "ordinal", data).findings[0]
    two = tell(tmp_path, "kappa", "ordinal", {name: data[name] for name in "ab"}).findings[0]
    assert three.verdict == two.verdict == "not_met"
    assert three.estimate == pytest.approx(two.estimate, abs=0.04)


def test_those_who_came_back_are_compared_on_their_first_answers(tmp_path):
    rng = RNG(7)
    true = rng.normal(50, 8, 400)
    first, second = true + rng.normal(0, 6, (2, 400))
    report = analyse_study(
        write_study(tmp_path, SCORE, {"a": first, "b": np.where(first > 50, second, np.nan)})
    )
    assert "selective_return" in {note.code for note in report.data.notes}
    says(report.analyses["it"].paper.results, "clear shift", "came back differed in their first answers")


def test_selective_return_at_a_later_occasion_does_not_explain_an_earlier_drift(tmp_path):
    first = np.tile([0, 1], 100)
    data = {"a": first, "b": np.where(np.arange(200) < 80, 1, first), "c": np.where(first, 1, np.nan)}
    data["c"][-20::2] = 0
    told = tell(tmp_path, "marginal_homogeneity", "binary", data)
    says(told.paper, "drifted", "from T1 to T2, the share")
    assert "came back" not in told.paper


def test_a_band_agrees_with_the_printed_number(tmp_path):
    told = tell(tmp_path, "kappa", "binary", cells([[603, 397], [397, 603]]))
    says(told.finding, "kappa 0.21", "fair agreement")


def test_equal_printed_limits_carry_equal_verdicts(tmp_path):
    verdicts = {}
    for agreeing in range(1620, 1650, 2):
        table = [[agreeing, 2000 - agreeing], [2000 - agreeing, agreeing]]
        (finding,) = tell(tmp_path, "kappa", "binary", cells(table)).findings
        verdicts.setdefault(finding.text.partition("CI ")[2].split()[0], set()).add(finding.verdict)
    assert set().union(*verdicts.values()) == {"met", "inconclusive"}
    assert all(len(each) == 1 for each in verdicts.values())


def test_methods_say_how_a_score_was_built_and_cite_only_what_was_used(tmp_path):
    study = """
    data: {path: data.csv}
    measures: {q: {level: continuous, columns: {T1: 'a{item}', T2: 'b{item}'}}}
    scores: {total: {sum: q, min_answered: 3}}
    analyses: {it: {type: icc, measures: total}}
    """
    rng = RNG(9)
    first, second = rng.normal(size=(60, 1)) + rng.normal(size=(2, 60, 4))
    first[:7, 0] = np.nan
    path = write_study(tmp_path, study, items(a=first, b=second))
    CliRunner().invoke(app, ["run", str(path)])
    page = (tmp_path / "study-report" / "report.html").read_text("utf-8")
    methods = " ".join(each.text for each in analyse_study(path).analyses["it"].paper.methods)
    says(methods, "sum of", "at least 3", "prorated")
    assert "Bland" in page
    assert not any(name in page for name in ("Huynh", "Feldt", "Landis"))


def test_a_predictor_that_changes_is_described_over_the_visits(tmp_path):
    study = """
    data: {path: data.csv, id: id, occasion: visit}
    variables: {month: {level: continuous}}
    measures: {mood: {level: continuous, columns: mood}}
    analyses: {it: {type: icc, measures: mood}}
    """
    visit = np.tile([1, 2], 30)
    data = {"id": np.arange(60) // 2, "visit": visit, "month": 6 * visit - 6, "mood": RNG(1).normal(size=60)}
    row = analyse_study(write_study(tmp_path, study, data)).data.table("demographics").one(variable="month")
    assert (row["n"], row["mean"]) == (60, 3)


@pytest.mark.parametrize(
    ("labels", "stored", "told"),
    [
        ("", "1", "From visit 1 to visit 2"),
        (", occasions: {1: intake, 2: week 2}", "intake", "From intake to week 2"),
    ],
)
def test_numeric_occasions_have_names(tmp_path, labels, stored, told):
    study = f"""
    data: {{path: data.csv, id: id, occasion: Visit{labels}}}
    measures: {{mood: {{level: binary, columns: mood}}}}
    analyses: {{it: {{type: marginal_homogeneity, measures: mood}}}}
    """
    data = {"id": np.arange(60) // 2, "Visit": np.tile([1, 2], 30), "mood": RNG(1).integers(0, 2, 60)}
    section = analyse_study(write_study(tmp_path, study, data)).analyses["it"]
    says(section.paper.results, told)
    assert {row["first"] for row in section.table("pairs").rows} == {stored}
