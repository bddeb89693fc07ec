"""The second opinion agrees where retest is right, notices where it is wrong, and claims no more."""

import json
import subprocess
import sys
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pingouin
import pytest
from typer.testing import CliRunner

import retest
from retest.analyses.registry import analysis
from retest.analyses.runner import run_analyses
from retest.cli import app
from retest.data.panel import Sample
from retest.errors import RefusalError
from retest.in_memory import sources_of
from retest.render import outline
from retest.stages import analyse, analyse_study, read_study
from retest.stats.agreement import two_occasions
from retest.study.sources import read_sources
from retest.verification import verify
from retest.verification.check import CHECKS
from retest.verification.people import SURVEY
from support import write_study
from test_analysis_contract import OPTIONS, messy_panel

ROOT = Path(__file__).parents[2]
CASES = sorted(path.parent for path in ROOT.glob("tests/cases/*/expected.jsonl"))

EVERYTHING = """
data: {path: data.csv, id: id}
variables: {sex: {level: binary}, site: {level: nominal}, age: {level: continuous}}
measures:
  does: {level: binary, columns: {T1: 'does1_{item}', T2: 'does2_{item}', T3: 'does3_{item}'}}
  grade: {level: ordinal, columns: {T1: grade1, T2: grade2}}
  hours: {level: continuous, columns: {T1: 'hours1_{item}', T2: 'hours2_{item}', T3: 'hours3_{item}'}}
  patchy: {level: continuous, columns: {T1: patchy1, T2: patchy2, T3: patchy3}}
scores:
  total: {sum: does, reverse: [3]}
analyses:
  kappa: {type: kappa, measures: [does, grade], interval: wald}
  drift: {type: marginal_homogeneity, measures: [does, grade]}
  some: {type: marginal_homogeneity, measures: [does], by: sex, where: {age: {min: 35}}, occasions: [T1, T3],
         mcnemar: corrected, adjust: fdr}
  strata: {type: stratified_mcnemar, measures: [does], strata: site, occasions: [T2, T3]}
  square: {type: square_models, measures: [grade]}
  icc: {type: icc, measures: [total], interval: normal, by: sex}
  gaps: {type: icc, measures: [patchy]}
  alpha: {type: consistency, measures: [total]}
  cmh: {type: cmh, exposure: sex, outcome: {measure: does, item: 2, occasion: T2}, strata: site}
  loglinear: {type: loglinear, variables: [sex, site, {measure: does, item: 1, occasion: T1}]}
  gee: {type: gee, measure: does, predictors: [item, age, "occasion:sex"], covariance: robust}
  linear: {type: gee, measure: patchy, predictors: [occasion, site], by: sex}
  mixed: {type: glmm, measure: hours, predictors: [occasion, sex]}
  crossed: {type: glmm, measure: hours, predictors: [age], occasions: [T1], random: [subject, item]}
"""
SMALL = """
data: {path: data.csv, id: id}
measures:
  grade: {level: ordinal, columns: {T1: grade1, T2: grade2}}
analyses:
  verification: {type: kappa, measures: [grade]}
  icc: {type: icc, measures: [grade]}
verify: true
report: {formats: [html, xlsx, docx]}
"""


def synthetic(n=70):
    rng = np.random.default_rng(1)
    trait, leanings = rng.normal(size=n), rng.normal(size=(3, n))
    data = {"id": range(n), "sex": rng.integers(2, size=n), "site": rng.choice(["x", "y", "z"], n)}
    data["age"] = rng.integers(20, 80, n)
    for time in (1, 2, 3):
        data[f"grade{time}"] = np.array([1, 2, 5])[np.digitize(trait + rng.normal(size=n), [-0.6, 0.6])]
        data[f"patchy{time}"] = np.where(rng.random(n) < 0.2, np.nan, 2 * trait + time + rng.normal(size=n))
        for item, leaning in enumerate(leanings, start=1):
            data[f"does{time}_{item}"] = (trait + rng.normal(size=n) > 0).astype(int)
            data[f"hours{time}_{item}"] = trait + leaning + item + rng.normal(size=n)
    return data


def analysed(panel, options):
    """The arguments of `verify`."""
    sections = run_analyses(panel, options, lambda _: None)
    return panel, {name: dict(each) for name, each in options.items()}, sections


def analysed_study(path):
    plan, panel = read_study(path)
    return analysed(panel, plan.analyses)


def places(section, agrees):
    rows = section.table("checks").where(agrees=agrees).rows
    return {(row["analysis"], row["table"], row["row"], row["column"]) for row in rows}


def check_no_disagreement(section):
    assert section.table("checks").where(agrees=False).rows == ()
    # A slip in a check would pass for the library's failure.
    reasons = [row["reason"] for row in section.table("not_compared").rows]
    assert [text for text in reasons if "stopped" in text and "AssertionError" not in text] == []


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    study = analysed_study(write_study(tmp_path_factory.mktemp("study"), EVERYTHING, synthetic()))
    return study, verify(*study, thorough=True)


def test_every_check_confirms_something(everything):
    (*_, sections), opinion = everything
    check_no_disagreement(opinion)
    confirmed = pd.DataFrame(opinion.table("checks").where(agrees=True).rows)
    assert set(confirmed["analysis"]) == set(sections)
    confirmed["type"] = [sections[name].type for name in confirmed["analysis"]]
    for (kind, table), checks in CHECKS.items():
        own = confirmed[(confirmed["type"] == kind) & (confirmed["table"] == table)]
        for check in checks:
            assert set(check.columns) <= set(own[own["library"] == check.library]["column"]), check
            for key in check.when.keys() & {"coefficient", "test", "model", "form", "quantity"}:
                for value in check.when[key].split():
                    is_found = confirmed["row"].str.endswith(f"{key} {value}").any()
                    assert is_found, (kind, table, value)


@pytest.mark.parametrize("adjusted", [False, True])
def test_a_small_error_in_any_confirmed_number_is_caught(everything, adjusted):
    def planted(row):
        wrong = (name for name in row if type(row[name]) is float and (name == "p_adjusted") == adjusted)
        return row | {name: row[name] + 0.0005 * max(abs(row[name]), 1) for name in wrong}

    (panel, options, sections), opinion = everything
    wrong = {
        name: replace(each, tables=[replace(t, rows=tuple(map(planted, t.rows))) for t in each.tables])
        for name, each in sections.items()
    }
    expected = {place for place in places(opinion, True) if (place[-1] == "p_adjusted") == adjusted}
    assert len(expected) > 50
    assert places(verify(panel, options, wrong, thorough=True), False) == expected


def test_an_analysis_of_the_wrong_people_is_caught(everything):
    (panel, options, sections), _ = everything
    everyone = {"some": options["some"] | {"where": {}}}
    assert places(verify(panel, everyone, {"some": sections["some"]}), False)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_no_reference_case_has_a_disagreement(case):
    try:
        study = case / "study.yaml"
        sources = read_sources(study) if study.exists() else sources_of(case / "data.csv", None)
        opinion = analyse(sources, thorough=True).verification
    except RefusalError:
        pytest.skip("The case is a refusal.")
    check_no_disagreement(opinion)


@pytest.mark.parametrize("seed", range(50, 62))
def test_no_random_study_has_a_disagreement(seed):
    panel = messy_panel(seed, [1, 2, 3, 8, 20, 40, 20, 40][seed % 8], 2 + seed // 8 % 2)
    kinds = OPTIONS.keys() & {kind for kind, _ in CHECKS} - {"glmm"}
    options = {kind: analysis(kind).OPTIONS(type=kind, **OPTIONS[kind]) for kind in sorted(kinds)}
    check_no_disagreement(verify(*analysed(panel, options)))


def test_the_card_sort_has_a_hundred_numbers_confirmed():
    opinion = analyse_study(ROOT / "configs/acs.yaml").verification
    check_no_disagreement(opinion)
    assert len(places(opinion, True)) >= 100
    assert "among them all the confidence limits" in opinion.findings[0].text


def test_raters_on_occasions_are_compared_within_each():
    opinion = analyse_study(ROOT / "configs/shoulders.yaml").verification
    check_no_disagreement(opinion)
    found = {(name, row.split(",")[0]) for name, _, row, _ in places(opinion, True)}
    assert found == {
        (name, f"across {kind}") for name in ("angles", "signs") for kind in ("rater", "occasion")
    }


def test_a_default_that_differs_on_purpose_is_not_confirmed(tmp_path):
    opinion = analyse_study(write_study(tmp_path, SMALL, synthetic())).verification
    confirmed = places(opinion, True)
    assert {column for *_, column in confirmed} == {
        "estimate",
        "se",
        "statistic",
        "p_value",
        "kappa",
        "maximum_kappa",
    }
    assert f"pingouin {pingouin.__version__} confirmed {len(confirmed)} and" in opinion.findings[0].text


@pytest.mark.parametrize("seed", range(6))
def test_scores_that_all_shift_alike_raise_no_false_alarm(tmp_path, seed):
    first = 1000 + np.random.default_rng(seed).normal(size=40) / 10
    data = {"id": range(40), "grade1": first, "grade2": first + 0.1}
    study = write_study(tmp_path, SMALL.replace("ordinal", "continuous"), data)
    check_no_disagreement(analyse_study(study).verification)


def test_an_adjusted_p_value_is_confirmed_only_with_its_p_value(everything):
    confirmed = places(everything[1], True)
    assert all((*place[:3], "p_value") in confirmed for place in confirmed if place[3] == "p_adjusted")
    assert not [place for place in confirmed if "permutation" in place[2]]


def test_a_survey_has_no_counterpart(tmp_path):
    study = write_study(tmp_path, SMALL.replace("id: id", "id: id, weight: age"), synthetic())
    opinion = analyse_study(study).verification
    assert opinion.findings[0].text == f"No number could be compared with statsmodels or pingouin. {SURVEY}"


def test_a_huge_frequency_table_is_not_expanded(everything):
    (panel, *_), _ = everything
    panel = replace(panel, sample=Sample(panel.sample.counts * 10**8))
    options = {kind: analysis(kind).OPTIONS(type=kind, measures=["grade"]) for kind in ("kappa", "icc")}
    opinion = verify(*analysed(panel, options), thorough=True)
    check_no_disagreement(opinion)
    assert {name for name, *_ in places(opinion, True)} == {"kappa"}
    assert "left no time for 18" in opinion.findings[0].text


@pytest.mark.parametrize("trouble", [lambda: 1 / 0, lambda: warnings.warn("Doubtful.", stacklevel=1)])
def test_a_library_in_trouble_neither_fails_the_run_nor_agrees(tmp_path, monkeypatch, trouble):
    real = pingouin.intraclass_corr
    monkeypatch.setattr(pingouin, "intraclass_corr", lambda *given: trouble() or real(*given))
    opinion = analyse_study(write_study(tmp_path, SMALL, synthetic())).verification
    rows = opinion.table("checks").where(library="pingouin").rows
    assert {(row["agrees"], row["note"].split()[0]) for row in rows} == {(None, "pingouin")}
    assert "pingouin" not in opinion.findings[0].text
    assert not opinion.notes


def test_a_disagreement_leads_the_report_and_fails_both_commands(tmp_path, monkeypatch):
    def slightly_wrong(*given, **options):
        found = real(*given, **options)
        return replace(found, se=found.se * 1.001)

    study, real = write_study(tmp_path, SMALL, synthetic()), two_occasions.cohens_kappa
    assert CliRunner().invoke(app, ["verify", str(study)]).exit_code == 0
    assert not (tmp_path / "study-report").exists()
    monkeypatch.setattr(two_occasions, "cohens_kappa", slightly_wrong)
    assert outline.needs_attention(analyse_study(study))[0].kind == "Disputed"
    told = CliRunner().invoke(app, ["verify", str(study)])
    assert (told.exit_code, told.stdout.count("se in the table agreement")) == (1, 3)
    for _ in ("stored", "unchanged"):
        told = CliRunner().invoke(app, ["run", str(study), "--quiet"])
        assert (told.exit_code, "a different result for 3 numbers" in told.stderr) == (1, True)
    results = json.loads((tmp_path / "study-report/results.json").read_bytes())
    assert sum(row["agrees"] is False for row in results["verification"]["tables"]["checks"]) == 3
    assert list(results["analyses"]) == ["verification", "icc"]
    assert "The numbers that differ" in (tmp_path / "study-report/report.html").read_text("utf-8")


@pytest.mark.parametrize(("n", "verified"), [(2000, True), (2001, False)])
def test_a_draft_asks_for_it_unless_the_study_is_large(n, verified):
    study = retest.draft(pd.DataFrame(synthetic(n))[["id", "grade1", "grade2"]])
    assert study.get("verify", False) is verified


def test_the_libraries_load_only_for_this_step(tmp_path):
    study = write_study(tmp_path, SMALL.replace("verify: true", ""), synthetic())
    script = (
        "import sys, retest; retest.run(sys.argv[1]); assert not {'statsmodels', 'pingouin'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", script, study], check=True)
