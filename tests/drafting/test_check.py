from importlib.metadata import version

import numpy as np
import pytest

from retest.analyses.registry import MODULES
from retest.analyses.runner import run_analysis
from retest.stages import read_study
from retest.study.review import obstacles
from support import write_study

STUDY = """
data: {path: data.csv, id: id}
measures:
  does: {level: binary, missing: [9], columns: {T1: 'a{item}', T2: 'b{item}'}}
analyses:
  agreement: {type: kappa, measures: [does]}
"""
DATA = "id,a1,a2,b1,b2\nP1,0,1,0,1\nP2,1,1,9,1\nP3,0,0,,\n"


def test_it_says_what_was_understood_and_writes_nothing(retest, tmp_path):
    result = retest("check", write_study(tmp_path, STUDY, DATA))
    assert result.exit_code == 0
    for line in (
        "3 read",
        "1 with answers on one occasion only",
        "does: 2 items, binary (the event is 1), at T1 and T2",
        "3 at T1 and 2 at T2",
        "does: 1 answer (missing code 9)",
        "The study is ready to run.",
    ):
        assert line in result.stdout
    assert {path.name for path in tmp_path.iterdir()} == {"data.csv", "study.yaml"}


def test_the_version_is_that_of_the_package(retest):
    assert retest("--version").stdout == f"retest {version('retest')}\n"


def test_it_warns_if_nobody_was_retested(retest, tmp_path):
    result = retest("check", write_study(tmp_path, STUDY, "id,a1,b1\n1,0,\n2,,1\n"))
    assert "agreement: nobody answered does on two occasions" in result.stdout


def test_a_refusal_lists_every_problem(retest, tmp_path):
    result = retest("check", write_study(tmp_path, STUDY, DATA + "P3,0,7,0,0\n"))
    assert result.exit_code == 2
    assert "'P3'" in result.stderr
    assert "'7'" in result.stderr


@pytest.mark.parametrize("kind", [kind for kind in MODULES if kind not in ("cmh", "loglinear")])
@pytest.mark.parametrize("level", ["binary", "nominal", "ordinal", "continuous"])
@pytest.mark.parametrize("columns", ["{T1: [a, b], T2: [c, d]}", "{T1: a, T2: c}", "[a, b]"])
def test_it_foresees_which_measures_an_analysis_turns_down(tmp_path, kind, level, columns):
    subject = "measure: m" if kind in ("gee", "glmm") else "measures: [m]"
    strata = ", strata: site" if kind == "stratified_mcnemar" else ""
    study = f"""
        data: {{path: data.csv}}
        measures: {{m: {{level: {level}, columns: {columns}}}}}
        analyses: {{it: {{type: {kind}, {subject}{strata}}}}}
    """
    data = dict(zip("abcd", np.random.default_rng(0).integers(0, 2, (4, 40)), strict=True))
    plan, panel = read_study(write_study(tmp_path, study, data | {"site": ["x", "y"] * 20}))
    options = plan.analyses["it"]
    expected = "not_applicable" if any(obstacles(panel, options)) else "ok"
    assert run_analysis(panel, options).status == expected
