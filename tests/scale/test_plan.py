"""`retest plan`: its sizes hold in simulated studies, and it refuses what no study can do."""

import json
import math

import numpy as np
import pytest
from typer.testing import CliRunner

from planning import success
from retest.analyses.planning import Assumptions, plan_study
from retest.analyses.verdicts import judge
from retest.cli import app
from retest.stats.agreement.coefficient import distance_matrix
from retest.stats.agreement.pooled import pooled_kappa
from retest.stats.agreement.ratings import Ratings
from retest.stats.agreement.two_occasions import cohens_kappa
from retest.stats.planned_studies import _limits


def plan(words):
    return CliRunner().invoke(app, ["plan", *words.split()])


@pytest.mark.parametrize(
    "assumed",
    [
        Assumptions("icc", 0.85, criterion=0.7),
        Assumptions("icc", 0.8, width=0.2, assurance=0.9, occasions=3),
        Assumptions("kappa", 0.8, criterion=0.6, shares=(0.2, 0.8)),
        Assumptions("kappa", 0.7, criterion=0.5, occasions=4, shares=(0.4, 0.3, 0.2, 0.1), ordinal=True),
        Assumptions("kappa", 0.7, criterion=0.5, occasions=3, shares=(0.6, 0.3, 0.1)),
    ],
)
def test_studies_of_the_planned_size_reach_their_aim(assumed):
    assert success(assumed, plan_study(assumed).n, 600) == pytest.approx(assumed.assurance, abs=0.05)


@pytest.mark.parametrize("occasions", [2, 4])
def test_the_simulated_interval_is_the_reports(occasions):
    rng = np.random.default_rng(1)
    codes = np.where(rng.random((40, occasions)) < 0.7, rng.integers(3, size=(40, 1)), 1)
    if occasions == 2:
        found = cohens_kappa(np.bincount(codes @ [3, 1], minlength=9).reshape(3, 3), weights="linear")
    else:
        found = pooled_kappa(codes, categories=3, weights="linear")
    limits = _limits(Ratings.from_rows(codes[:, None], 3, np.ones(40, int)), distance_matrix(3, "linear"))
    assert np.ravel(limits) == pytest.approx([found.ci_low, found.ci_high], abs=0.001)


def test_the_report_advises_a_little_more_than_a_plan():
    found = cohens_kappa([[87, 13], [13, 87]])
    row = {"n": 200, "estimate": 0.74, "ci_low": found.ci_low, "ci_high": found.ci_high}
    judge(row, 0.65)
    planned = plan_study(Assumptions("kappa", 0.74, criterion=0.65, assurance=0.85))
    assert planned.n <= row["people_needed"] < 1.25 * planned.n


def test_the_sentence_and_the_table_carry_the_size():
    words = "kappa --expected 0.8 --criterion 0.6 --shares 0.3,0.7 --dropout 0.2"
    size, text = json.loads(plan(f"{words} --json").stdout), plan(words).stdout
    assert size["recruit"] == math.ceil(size["n"] * 1.25)
    assert size["sentence"] in text
    for phrase in (
        f"{size['n']} people",
        "30% and 70%",
        "above 0.60",
        f"20% dropout, {size['recruit']} will",
    ):
        assert phrase in size["sentence"]
    table = np.array([line.split() for line in text.splitlines()[-3:]], float)
    assert table[1, :2].tolist() == [0.8, size["n"]]
    assert (np.diff(table[:, 1:], axis=0) < 0).all()
    assert (table[:, 1] < table[:, 2]).all()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("icc --expected 0.6 --criterion 0.7", "not above the criterion"),
        ("icc --expected 0.701 --criterion 0.7", "more than 100,000 people"),
        ("kappa --expected 0.7 --width 0.002", "more than 100,000 people"),
        ("icc --expected 0.8", "either a criterion"),
        ("icc --expected 0.8 --criterion 0.7 --width 0.2", "either a criterion"),
        ("icc --expected nan --width 0.2", "must be from"),
        ("icc --expected 0.8 --width 0.2 --assurance 80", "from 0.5 to 0.99"),
        ("icc --expected 0.8 --width 0.2 --shares 0.5,0.5", "for kappa"),
        ("kappa --expected 0.8 --width 0.2 --shares 0.3,0.3", "add up to 1"),
        ("kappa --expected 0.8 --width 0.2 --shares a,b", "must be numbers"),
        ("kappa --expected 0.8 --width 0.2 --shares 0.01,0.99 --occasions 20", "too large to simulate"),
        ("kappa --expected 0.8 --width 0.2 --level ordinal", "each ordered category"),
    ],
)
def test_an_impossible_request_gets_a_plain_message(words, message):
    result = plan(words)
    assert result.exit_code == 2
    assert message in result.stderr
