"""The gee and glmm analyses, from a study file."""

import numpy as np
import pandas as pd
import pytest

from models.long_form import RESPIRATORY, study
from retest.errors import RefusalError
from retest.results.figures import Figure
from retest.results.report import Prose
from support import analyse

STUDY = """
data: {path: data.csv}
variables:
  sex: {level: nominal, categories: {0: men, 1: women}}
  job: {level: nominal, categories: {0: clerk, 1: nurse, 2: cook, 3: pilot}, reference: nurse}
  age: {level: continuous}
measures:
  acs: {level: binary, categories: {0: no, 1: yes}, columns: "q{item}"}
  years: {level: continuous, columns: q1}
analyses:
"""
BOTH = """
  gee: {type: gee, measure: acs, predictors: [item, sex, job, age]}
  glmm: {type: glmm, measure: acs, predictors: [item, sex, job, age]}
"""


@pytest.fixture
def data():
    answers, predictors = study(150, 6, seed=1)
    columns = {name: predictors[name].values.ravel() for name in ("sex", "job", "age")}
    return pd.DataFrame(columns | {f"q{item + 1}": answers[:, item, 0] for item in range(6)})


def codes(section):
    return {note.code for note in section.notes}


def test_the_finding_gives_the_difference_in_points(tmp_path, data):
    section = analyse(tmp_path, STUDY + "  gee: {type: gee, measure: acs, predictors: [sex]}", data)["gee"]
    men, women = data.filter(like="q").mean(axis=1).groupby(data.sex).mean()
    assert section.table("contrasts").one(first="men", second="women")["estimate"] == pytest.approx(
        women - men
    )
    assert (
        f"{100 * (women - men):.1f} percentage points higher for women than for men, 95% CI"
        in section.findings[0].text
    )


def test_references_contrasts_and_unused_levels(tmp_path, data):
    section = analyse(
        tmp_path,
        STUDY + "  a: {type: glmm, measure: acs, predictors: [item, job], reference: {item: 3}}",
        data,
    )["a"]
    coefficients, contrasts = section.table("coefficients"), section.table("contrasts").where(term="job")
    assert [row["level"] for row in coefficients.rows] == [
        None,
        "1",
        "2",
        "4",
        "5",
        "6",
        "clerk",
        "cook",
        "pilot",
    ]
    assert "Nobody" in coefficients.one(level="pilot")["note"]
    assert section.table("coding").one(level="nurse")["role"] == "reference"
    assert contrasts.one(first="nurse", second="cook")["p_value"] == pytest.approx(
        coefficients.one(level="cook")["p_value"]
    )
    least = min(contrasts.rows, key=lambda row: row["p_value"])
    assert least["p_adjusted"] == pytest.approx(min(1, 3 * least["p_value"]))


def test_everyone_left_out_is_counted(tmp_path, data):
    data = data.astype(float)
    data["q6"] = 1
    data.loc[:1, "age"] = np.nan
    data.loc[2, "q1":"q6"] = np.nan
    for section in analyse(tmp_path, STUDY + BOTH, data).values():
        lost = {row["reason"]: (row["n"], row["answers"]) for row in section.table("left_out").rows}
        assert lost == {"unanswered": (1, 6), "missing_predictor": (2, 12), "one_outcome": (0, 147)}
        assert section.table("fit").one(quantity="responses")["estimate"] == 147 * 5
        assert {"separation", "left_out"} <= codes(section)


@pytest.mark.parametrize("by", ["", ", by: sex"])
def test_a_study_with_both_models_sets_them_side_by_side(tmp_path, data, by):
    sections = analyse(tmp_path, STUDY + BOTH.replace("age]", f"age]{by}"), data)
    where = {"level": "cook"} | ({"group": "men"} if by else {})
    row = sections["glmm"].table("comparison").one(**where)
    expected = [sections[name].table("coefficients").one(**where)["odds_ratio"] for name in ("gee", "glmm")]
    assert [row["population"], row["person"]] == pytest.approx(expected)
    assert any(
        "different questions" in block.text for block in sections["glmm"].body if isinstance(block, Prose)
    )


@pytest.mark.parametrize(("source", "code"), [("sex", "separation"), ("q1", "not_converged")])
def test_no_fit_gives_nulls_with_reasons(tmp_path, data, source, code):
    data = data.assign(**{f"q{item}": data[source] for item in range(1, 7)})
    section = analyse(tmp_path, STUDY + BOTH, data)["glmm"]
    assert section.status == "ok"
    assert code in codes(section)
    assert all(row["estimate"] is None and row["note"] for row in section.table("coefficients").rows)


def test_an_occasion_that_is_left_out_is_still_a_reason(tmp_path):
    text = """
data: {path: data.csv, id: id, occasion: visit}
measures: {status: {level: binary, columns: outcome}}
analyses:
  ar1: {type: gee, measure: status, correlation: ar1, occasions: [1, 4]}
  pair: {type: gee, measure: status, correlation: unstructured, occasions: [1, 4]}
"""
    sections = analyse(tmp_path, text, RESPIRATORY.read_text())
    lag_one = sections["ar1"].table("fit").one(quantity="correlation")["estimate"]
    assert lag_one**3 == pytest.approx(
        sections["pair"].table("correlations").one(first="1", second="4")["estimate"]
    )


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        ("type: glmm, measure: acs, random: [subject, subject:item]", "several occasions"),
        ("type: gee, measure: acs, correlation: ar1", "exchangeable"),
    ],
)
def test_an_unsuitable_model_says_what_to_use(tmp_path, data, options, advice):
    section = analyse(tmp_path, STUDY + f"  a: {{{options}}}", data)["a"]
    assert section.status == "not_applicable"
    assert advice in section.notes[0].text


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("predictors: ['sex:sex']", "different names"),
        ("predictors: [item], random: [subject, item]", "both a predictor and random"),
        ("random: [item]", "must be"),
        ("random: [subject, item, 'subject:item']", "must be"),
        ("predictors: [job], reference: {job: judge}", "no level 'judge'"),
        ("predictors: [age], contrasts: [age]", "not a categorical predictor"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(tmp_path, data, options, words):
    with pytest.raises(RefusalError, match=words):
        analyse(tmp_path, STUDY + f"  a: {{type: glmm, measure: acs, {options}}}", data)


@pytest.mark.parametrize(
    ("gee", "glmm", "compared"),
    [
        ("[item, sex]", "[sex]", False),
        ("[sex]", "[sex], random: [subject, item]", False),
        ("[item, sex]", "[sex], random: [subject, item]", True),
        ("['sex:age']", "[age, sex, 'sex:age']", True),
    ],
)
def test_only_models_of_the_same_thing_are_compared(tmp_path, data, gee, glmm, compared):
    lines = (
        f"  {k}: {{type: {k}, measure: acs, predictors: {p}}}\n" for k, p in [("gee", gee), ("glmm", glmm)]
    )
    tables = analyse(tmp_path, STUDY + "".join(lines), data)["glmm"].tables
    assert ("comparison" in [table.name for table in tables]) == compared


def conclusions(section):
    """The p-values, the words, and the points of the figures that compare no level of job with another."""
    figures = [block.plot for block in (*section.body, *section.detail) if isinstance(block, Figure)]
    points = [(p.estimate, p.low, p.high) for each in figures for p in each.points if "job" not in p.label]
    p_values = [row["p_value"] for name in ("terms", "contrasts") for row in section.table(name).rows]
    return p_values, [section.findings[0].text, section.paper.results], np.array(points, float)


@pytest.mark.parametrize("seed", range(8))
def test_no_conclusion_depends_on_a_reference_level_or_an_origin(tmp_path, seed):
    """The small studies have cells with one outcome, and every other one a unanimous item."""
    rng, people = np.random.default_rng(seed), [30, 45, 200][seed % 3]
    answers, predictors = study(people, 4, seed=seed)
    answers[:, 0] |= seed % 2
    data = pd.DataFrame({name: predictors[name].values.ravel() for name in ("sex", "job", "age")})
    data[["q1", "q2", "q3", "q4"]] = answers[..., 0]
    terms = [["item:sex", "sex:age"], ["job:age", "item"], ["item:job", "sex"], ["job:sex:age", "item"]][
        seed // 2
    ]
    found = []
    for origin, item, job in [(0, 1, "clerk"), (rng.normal(0, 100), rng.integers(2, 5), "cook")]:
        references = f"item: {item}" + f", job: {job}" * ("job" in str(terms))
        model = f"measure: acs, predictors: {terms}, reference: {{{references}}}"
        text = STUDY + "".join(f"  {kind}: {{type: {kind}, {model}}}\n" for kind in ("gee", "glmm"))
        found.append(map(conclusions, analyse(tmp_path, text, data.assign(age=data.age - origin)).values()))
    for (p_values, words, points), expected in zip(*found, strict=True):
        assert p_values == pytest.approx(expected[0], abs=1e-4)
        assert words == expected[1]
        assert points == pytest.approx(expected[2], rel=1e-3, nan_ok=True)


@pytest.mark.parametrize("level", ["continuous", "ordinal"])
def test_predictors_that_tell_everyone_apart_leave_no_icc(tmp_path, level):
    text = f"""
    data: {{path: data.csv}}
    variables: {{job: {{level: nominal}}}}
    measures: {{y: {{level: {level}, columns: {{T1: a, T2: b, T3: c, T4: d}}}}}}
    analyses: {{it: {{type: glmm, measure: y, predictors: [job]}}}}
    """
    rows = [["cook", 1, 2, 3, 2], ["nurse", 3, 1, 2, 3], ["clerk", 2, 3, 1, 1], ["cook", 3, 3, 2, 1]]
    data = pd.DataFrame(rows, columns=["job", *"abcd"])
    assert "tell every person apart" in analyse(tmp_path, text, data[:3])["it"].notes[0].text
    assert analyse(tmp_path, text, data)["it"].status == "ok"


@pytest.mark.parametrize("declared", ["", "rater: {level: nominal}"])
def test_a_column_called_rater_is_a_predictor_like_any_other(tmp_path, data, declared):
    text = STUDY.replace("  age: {level: continuous}", f"  {declared}").replace("  years:", "  #")
    text += "  it: {type: gee, measure: acs, predictors: [NAME]}"
    data["rater"] = data["site"] = np.array(["x", "y"])[np.arange(len(data)) % 2]
    named, plain = (
        analyse(tmp_path, text.replace("NAME", name).replace("rater:", f"{name}:"), data)["it"]
        for name in ("rater", "site")
    )
    odds = [[row["odds_ratio"] for row in each.table("coefficients").rows] for each in (named, plain)]
    assert len(odds[0]) == 2
    assert odds[0] == pytest.approx(odds[1])
