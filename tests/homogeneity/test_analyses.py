"""The three analyses as a study file runs them."""

import re
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from statsmodels.stats.multitest import multipletests

from retest.analyses.registry import analysis
from retest.data.panel import Measure, Panel, Sample, Variable
from retest.errors import RefusalError
from retest.results.figures import Figure, Intervals, Margins
from retest.results.report import Concern, Prose
from retest.stages import analyse_study
from support import analyse

SUITED = [
    ("marginal_homogeneity", "binary"),
    ("marginal_homogeneity", "nominal"),
    ("marginal_homogeneity", "ordinal"),
    ("latent_trait", "binary"),
    ("latent_trait", "ordinal"),
    ("stratified_mcnemar", "binary"),
]
SITES = """
data: {path: data.csv, count: n}
variables: {site: {level: nominal}}
measures: {pain: {level: binary, columns: {T1: a, T2: b}}}
analyses: {sites: {type: stratified_mcnemar, measures: pain, strata: site, partitions: {%s}}}
"""
SITE_COUNTS = "site,a,b,n\n" + "".join(
    f"{site},{cell // 2},{cell % 2},{n}\n"
    for site, cells in {
        "north": (50, 30, 4, 40),
        "south": (60, 6, 5, 50),
        "west": (9, 0, 0, 7),
        "": (1, 1, 1, 0),
    }.items()
    for cell, n in enumerate(cells)
)


def run(kind, level, answers, counts=None, sites=None, **options):
    """`answers` is people × items × occasions."""
    answers = np.asarray(answers, np.int8)
    people, items, occasions = answers.shape
    categories = ("no", "yes") if level == "binary" else ("a", "b", "c", "d")
    measure = Measure(
        name="mood",
        label="mood",
        level=level,
        values=answers,
        categories=categories,
        codes=categories,
        scores=tuple(range(len(categories))),
        items=(None,) if items == 1 else tuple(str(item + 1) for item in range(items)),
        occasions=tuple(f"T{occasion + 1}" for occasion in range(occasions)),
    )
    sites = np.zeros(people, int) if sites is None else sites
    site = Variable(
        name="site", label="site", level="nominal", values=sites[:, None, None], categories=("x", "y", "z")
    )
    panel = Panel(
        Sample(np.ones(people, np.int64) if counts is None else counts), {"mood": measure}, {"site": site}
    )
    module, strata = analysis(kind), {"strata": "site"} if kind == "stratified_mcnemar" else {}
    return module.run(panel, module.OPTIONS(type=kind, measures=["mood"], **strata, **options))


def run_table(kind, level, table, **options):
    cells = np.indices(np.shape(table)).reshape(2, -1).T
    return run(kind, level, cells[:, None], np.ravel(table), **options)


def sentences(section):
    prose = [block.text for block in section.body if isinstance(block, Prose)]
    return " ".join(
        [*prose, *(each.text for each in (*section.findings, *section.notes)), section.paper.results]
    )


def notes(section):
    return {note.code: note for note in section.notes}


def plots(section):
    return [block.plot for block in (*section.body, *section.detail) if isinstance(block, Figure)]


@pytest.mark.parametrize(("kind", "level"), SUITED)
@settings(max_examples=25)
@given(data=st.data())
def test_odd_data_gives_numbers_or_reasons_and_counts_equal_their_rows(kind, level, data):
    shape = data.draw(st.tuples(st.integers(0, 8), st.integers(1, 2), st.integers(2, 3)))
    answers = data.draw(arrays(np.int8, shape, elements=st.integers(-1, 1 if level == "binary" else 3)))
    counts = data.draw(arrays(np.int64, shape[0], elements=st.integers(0, 6)))
    sites = data.draw(arrays(np.int64, shape[0], elements=st.integers(-1, 2)))
    section = run(kind, level, answers, counts, sites)

    assert not re.search(r"\b(nan|None|inf)\b| – ", sentences(section))
    for table in section.tables:
        for row in table.rows:
            watched = {"p_value"} | ({"estimate", "ci_low", "ci_high"} if "df" not in row else set())
            assert row.get("note") or None not in [row[name] for name in watched & row.keys()], (
                table.name,
                row,
            )
    rows = np.repeat(np.arange(shape[0]), counts)[::-1]
    assert run(kind, level, answers[rows], sites=sites[rows]).tables == section.tables


def test_no_drift_is_told_with_the_change_still_allowed():
    section = run_table("marginal_homogeneity", "binary", [[30, 2], [4, 24]])
    assert section.findings[0].text == (
        "no clear drift (p = 0.688); an answer's share may still have changed by up to 13.2 percentage "
        "points."
    )
    assert "stable" not in sentences(section)
    assert "drift" not in notes(section)


@pytest.mark.parametrize(
    ("adjust", "method"), [("holm", "holm"), ("bonferroni", "bonferroni"), ("fdr", "fdr_bh")]
)
def test_a_battery_is_adjusted_and_its_drifting_item_named(adjust, method):
    answers = np.random.default_rng(4).integers(0, 2, (80, 6, 2))
    answers[:50, 2] = [0, 1]
    answers[:, 5, 1] = -1
    section = run("marginal_homogeneity", "binary", answers, adjust=adjust)
    *tested, unanswered = section.table("pairs").where(test="mcnemar").rows
    expected = multipletests([row["p_value"] for row in tested], method=method)[1]
    assert [row["p_adjusted"] for row in tested] == pytest.approx(expected)
    assert (unanswered["n"], unanswered["p_adjusted"]) == (0, None)
    assert notes(section)["drift"].concern == Concern.DRIFT
    assert "mood (item 3)" in notes(section)["drift"].text
    assert "up to 80 people" in notes(section)["left_out"].text
    assert [type(plot) for plot in plots(section)] == [Intervals, Margins]


def test_the_chosen_variant_gives_the_p_and_warns_when_it_cannot_be_trusted():
    section = run_table("marginal_homogeneity", "binary", [[30, 0], [5, 25]], mcnemar="asymptotic")
    row = section.table("pairs").one(test="mcnemar")
    assert (row["statistic"], row["p_value"]) == pytest.approx((5, 0.02534732))
    assert "approximate" in notes(section)


@pytest.mark.parametrize(("scale", "leading"), [(1, "permutation"), (10, "stuart_maxwell")])
def test_the_permutation_test_leads_on_a_sparse_table(scale, leading):
    table = scale * np.array([[9, 2, 1], [1, 8, 2], [0, 1, 7]])
    pairs = run_table("marginal_homogeneity", "nominal", table).table("pairs")
    assert pairs.one(leads=True)["test"] == leading
    assert (pairs.one(test="bootstrap")["p_value"] is None) == (leading == "permutation")


def test_ordinal_margins_are_tabled_and_drawn_without_unused_categories():
    section = run_table("marginal_homogeneity", "ordinal", [[4, 0, 2, 0], [0] * 4, [0, 0, 1, 3], [0] * 4])
    margins = pd.DataFrame(section.table("margins").rows)
    assert margins.category.tolist() == ["a", "c", "d"]
    assert margins.cumulative_first.tolist() == [0.6, 1, 1]
    assert margins.cumulative_second.tolist() == [0.4, 0.7, 1]
    assert [row["category"] for row in section.table("thresholds").rows] == ["a", "c"]
    assert [plot.cumulative for plot in plots(section)] == [False, True]


@pytest.mark.parametrize(("scale", "leading"), [(1, "permutation"), (9, "cochran_q")])
def test_the_overall_test_leads_with_three_occasions(scale, leading):
    answers = np.array([[0, 0, 1], [0, 1, 1], [1, 1, 1], [0, 0, 0]])[:, None]
    section = run("marginal_homogeneity", "binary", answers, scale * np.array([2, 1, 9, 9]))
    row = section.table("overall").one(leads=True)
    assert row["test"] == leading
    assert section.findings[0].text.startswith("drift (p < 0.001)" if scale > 1 else "no clear drift (p = 0.")
    # Of the 27 orders of three people's answers, 6 are as lopsided.
    assert scale > 1 or row["p_value"] == pytest.approx(6 / 27, abs=0.03)


def test_a_latent_correlation_of_one_has_a_one_sided_interval_and_an_exact_test():
    section = run_table("latent_trait", "binary", [[30, 0], [5, 25]])
    (row,) = section.table("correlation").rows
    assert (row["estimate"], row["ci_high"], row["se"]) == (1, 1, None)
    assert section.table("comparisons").one(restricted="equal", general="free")["p_value"] == pytest.approx(
        1 / 16
    )
    assert "boundary" in notes(section)


def test_threshold_differences_use_the_covariance_of_the_occasions():
    # R polycor 0.8-1.
    section = run_table("latent_trait", "ordinal", [[24, 8, 13, 0], [8, 13, 11, 0], [10, 9, 64, 0], [0] * 4])
    row = section.table("thresholds").one(category="a")
    assert (row["estimate"], row["se"]) == pytest.approx((-0.0546654, 0.115786), abs=1e-5)


def test_few_changers_get_no_chi_square_p_for_free_thresholds():
    table = [[20, 6, 0, 0], [4, 20, 5, 0], [1, 3, 20, 4], [0, 0, 2, 20]]
    comparisons = run_table("latent_trait", "ordinal", table).table("comparisons")
    assert comparisons.one(restricted="equal", general="free")["p_value"] is None
    assert comparisons.one(restricted="equal", general="shifted")["p_value"] > 0.05


def test_a_table_that_is_not_normal_is_flagged():
    table = [[90, 5, 5, 60], [5, 90, 5, 5], [5, 5, 90, 5], [60, 5, 5, 90]]
    assert notes(run_table("latent_trait", "ordinal", table))["poor_fit"].concern == Concern.MISLEADING


def test_strata_that_drift_are_named_and_people_without_one_are_counted(tmp_path):
    section = analyse(tmp_path, SITES % "coast: [[north, WEST], south]", SITE_COUNTS)["sites"]
    assert section.findings[0].text.startswith("drift where site is north;")
    assert "3 people" in notes(section)["left_out"].text
    assert "optimistic" in section.table("fit").one(model="best")["note"]
    assert [row["set"] for row in section.table("classes").where(model="coast").rows] == [1, 2, 1]
    assert section.table("strata").one(stratum="west")["error_rate"] == 0


@pytest.mark.parametrize(
    ("partition", "words"),
    [
        ("mine: [[north, south], [east]]", "no category 'east'"),
        ("mine: [[north, south]]", "leaves out west"),
        ("mine: [[north, south], [west, south]]", "south more than once"),
        ("best: [[north, south, west]]", "another name"),
    ],
)
def test_a_bad_partition_is_refused(tmp_path, partition, words):
    with pytest.raises(RefusalError, match=words):
        analyse(tmp_path, SITES % partition, SITE_COUNTS)


@pytest.mark.parametrize(
    ("level", "options", "advice"),
    [
        ("continuous", "type: marginal_homogeneity", "icc"),
        ("nominal", "type: latent_trait", "kappa"),
        ("ordinal", "type: stratified_mcnemar, strata: site", "marginal_homogeneity"),
    ],
)
def test_an_unsuited_level_is_not_applicable_and_says_what_is(tmp_path, level, options, advice):
    study = f"""
    data: {{path: data.csv}}
    measures: {{pain: {{level: {level}, columns: {{T1: a, T2: b}}}}}}
    analyses: {{it: {{measures: pain, {options}}}}}
    """
    section = analyse(tmp_path, study, {"site": ["x", "y", "y"], "a": [1, 2, 3], "b": [1, 3, 2]})["it"]
    assert section.status == "not_applicable"
    assert advice in section.notes[0].text


def test_the_survey_years_example_reproduces_daytons_model():
    section = analyse_study(Path(str(files("retest.configs") / "survey_years.yaml"))).analyses["years"]
    assert section.table("fit").one(model="C")["g2"] == pytest.approx(7.35139317)
    assert "5.6% for 1993 and 1997" in sentences(section)
