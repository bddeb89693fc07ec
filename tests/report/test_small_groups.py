"""Fewer than five people are not described, and subtraction does not give them away."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from retest.analyses.privacy import too_small
from retest.stages import analyse_study
from support import write_study

STUDY = """
data: {path: data.csv}
variables: {site: {level: nominal}, age: {level: continuous}, smokes: {level: binary}}
measures: {pain: {level: binary, columns: {T1: a, T2: b}}}
analyses: {it: %s}
"""


def report(folder, analysis, absent=0):
    site = np.repeat(["tiny", "middle", "large"], [3, 27, 60])
    first, second, smokes = np.random.default_rng(1).integers(0, 2, (3, 90))
    second = np.where(np.arange(90) < absent, np.nan, second)
    data = {"site": site, "age": np.arange(90) + 20, "smokes": smokes, "a": first, "b": second}
    return analyse_study(write_study(folder, STUDY % analysis, data))


@given(st.lists(st.integers(0, 12), max_size=6))
def test_what_is_withheld_is_never_a_few_people_beside_others_that_are_shown(sizes):
    small, covering = too_small(dict(enumerate(sizes)))
    hidden = sum(sizes[group] for group in (*small, *covering))
    assert hidden in (0, sum(sizes)) or hidden >= 5
    assert all(size >= 5 or not size or group in small for group, size in enumerate(sizes))


@pytest.mark.parametrize(("absent", "described"), [(4, {"all"}), (5, {"all", "retested", "not_retested"})])
def test_a_few_dropouts_are_not_described_and_nor_is_the_rest(tmp_path, absent, described):
    section = report(tmp_path, "{type: kappa, measures: pain}", absent).data
    assert {row["people"] for row in section.table("demographics").rows} == described
    assert bool(section.table("attrition").rows) == bool(section.table("first_answers").rows) == (absent == 5)


def test_a_small_group_is_left_out_and_the_next_loses_its_counts(tmp_path):
    section = report(tmp_path, "{type: kappa, measures: pain, by: site}").analyses["it"]
    assert {row["group"] for row in section.table("agreement").rows} == {"middle", "large"}
    counts = [table for table in section.tables if table.counts_answers]
    assert {row["group"] for table in counts for row in table.rows} == {"large"}
    assert "small_group" in {note.code for note in section.notes}


def test_a_small_stratum_counts_in_the_pooled_test_alone(tmp_path):
    section = report(tmp_path, "{type: stratified_mcnemar, measures: pain, strata: site}").analyses["it"]
    shown = {row["stratum"] for row in section.table("strata").rows if row["gained"] is not None}
    assert (shown, section.table("pooled").one()["n"]) == ({"large"}, 90)


def test_a_small_stratum_has_no_partial_table(tmp_path):
    cmh = "{type: cmh, exposure: smokes, outcome: {measure: pain, occasion: T1}, strata: site}"
    section = report(tmp_path, cmh).analyses["it"]
    strata = {row["stratum"] for row in section.table("counts").rows}
    assert "large" in strata
    assert not strata & {"tiny", "middle"}


@pytest.mark.parametrize(("sites", "status"), [("tiny", "not_applicable"), ("middle, large", "ok")])
def test_where_shows_no_counts_of_a_few_people_or_of_all_but_a_few(tmp_path, sites, status):
    found = report(tmp_path, f"{{type: kappa, measures: pain, where: {{site: [{sites}]}}}}")
    section = found.analyses["it"]
    assert section.status == status
    assert not any(table.rows for table in section.tables if table.counts_answers)
    assert ("pain (where site is middle or large)" in found.summary[0]) == (status == "ok")


def test_a_model_gives_no_share_of_a_few_people(tmp_path):
    section = report(tmp_path, "{type: gee, measure: pain, predictors: [site]}").analyses["it"]
    assert [row["level"] for row in section.table("predictions").rows if row["observed"] is None] == ["tiny"]
