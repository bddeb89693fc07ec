"""The three analyses as a study runs them: verdicts, notes, figures and sentences."""

import numpy as np
import pytest

from retest.analyses.headlines import estimate_text
from retest.analyses.verdicts import CICCHETTI, LANDIS_KOCH, verdict_on
from retest.errors import RefusalError
from retest.results.figures import BlandAltman, Figure, HeatMap
from retest.results.formatting import PLAIN
from retest.results.report import Concern, Prose
from retest.stats import cohens_kappa
from support import analyse

CELLS = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1]}


def study(kind, level, options="", columns="{T1: a, T2: b}", data="", more=""):
    return f"""
data: {{path: data.csv, {data}}}
measures:
  m: {{level: {level}, columns: {columns}, {more}}}
analyses:
  it: {{type: {kind}, measures: [m], {options}}}
"""


def kappa_of(folder, counts, options=""):
    return analyse(folder, study("kappa", "binary", options, data="count: n"), CELLS | {"n": counts})["it"]


def notes(section):
    return {note.code: note for note in section.notes}


def prose(section):
    return " ".join(block.text for block in section.body if isinstance(block, Prose))


def plots(section, kind):
    figures = [block for block in (*section.body, *section.detail) if isinstance(block, Figure)]
    return [figure.plot for figure in figures if isinstance(figure.plot, kind)]


def battery(occasions, categories, items=4):
    rng = np.random.default_rng(1)
    true = rng.integers(categories, size=(items, 50))
    return {
        f"{occasion}{item + 1}": np.where(rng.random(50) < 0.9, true[item], rng.integers(categories, size=50))
        for occasion in occasions
        for item in range(items)
    }


def test_verdicts_and_bands_at_their_edges():
    verdicts = [verdict_on(*limits, 0.6) for limits in [(0.6, 0.9), (0.59, 0.9), (0.3, 0.6), (0.3, 0.59)]]
    assert verdicts == ["met", "inconclusive", "inconclusive", "not_met"]
    assert [LANDIS_KOCH.word(k, 0.9) for k in (-0.01, 0, 0.2, 0.604, 0.61, 0.81)] == [
        "poor",
        "slight",
        "slight",
        "moderate",
        "substantial",
        "almost perfect",
    ]
    assert [CICCHETTI.word(r, 0.9) for r in (0.39, 0.4, 0.6, 0.75)] == ["poor", "fair", "good", "excellent"]


@pytest.mark.parametrize(("counts", "side"), [([17, 3, 3, 17], "above"), ([15, 5, 5, 15], "below")])
def test_the_people_advised_settle_four_studies_in_five(tmp_path, counts, side):
    row = kappa_of(tmp_path, counts).table("agreement").one(coefficient="kappa")
    assert (row["verdict"], row["side"]) == ("inconclusive", side)
    studies = np.random.default_rng(1).multinomial(row["people_needed"], np.divide(counts, 40), 400)
    found = [cohens_kappa(study.reshape(2, 2)) for study in studies]
    settled = [each.ci_low >= 0.6 if side == "above" else each.ci_high < 0.6 for each in found]
    assert 0.8 <= np.mean(settled) < 0.97


def test_an_estimate_on_the_criterion_cannot_be_settled(tmp_path):
    section = kappa_of(tmp_path, [16, 4, 4, 16])
    assert section.table("agreement").one(coefficient="kappa")["people_needed"] is None
    assert "No study of up to" in prose(section)


def test_more_people_cannot_settle_an_f_interval_whose_doubt_is_in_the_occasions(tmp_path):
    rng = np.random.default_rng(2)
    first = rng.normal(size=200)
    data = {"a": first, "b": first + 0.7 + rng.normal(size=200) / 10}
    section = analyse(tmp_path, study("icc, interval: normal", "continuous"), data)["it"]
    row = section.table("icc").one(form="ICC(A,1)")
    assert (row["verdict"], row["side"], row["people_needed"]) == ("inconclusive", "above", None)


def test_kappa_is_explained_with_the_studys_numbers_and_judged_by_its_criterion(tmp_path):
    section = kappa_of(tmp_path, [20, 5, 10, 15], "criterion: 0.8")
    assert "T1 and T2 matched for 70% of people, and 50% would by chance" in prose(section)
    assert "fair by the rule of Landis and Koch" in prose(section)
    (finding,) = section.findings
    assert (finding.estimate, finding.criterion, finding.verdict, finding.n) == (0.4, 0.8, "not_met", 50)
    assert notes(section)["unstable"].concern == Concern.UNSTABLE
    assert "kappa = .40" in section.paper.results


@pytest.mark.parametrize(
    ("counts", "noted"), [([1, 2, 2, 55], True), ([0, 0, 0, 60], True), ([20, 9, 9, 22], False)]
)
def test_a_dominant_answer_points_to_ac1(tmp_path, counts, noted):
    assert any("AC1" in note.text for note in kappa_of(tmp_path, counts).notes) == noted


def test_only_the_wald_interval_collapses_and_says_so(tmp_path):
    assert "wald_interval" in notes(kappa_of(tmp_path, [5, 0, 0, 5], "interval: wald"))
    default = kappa_of(tmp_path, [5, 0, 0, 5])
    assert default.findings[0].verdict == "inconclusive"
    assert set(notes(default)) == {"few_people"}


@pytest.mark.parametrize(
    ("level", "occasions", "expected"),
    [
        ("nominal", "ab", {("agreement", "kappa"), ("pooled", None)}),
        ("ordinal", "ab", {("agreement", "linear"), ("battery", "linear")}),
        (
            "nominal",
            "abc",
            {("agreement", "kappa"), ("pooled", None), ("overall", "kappa"), ("battery", "kappa")},
        ),
    ],
)
def test_only_leading_coefficients_have_a_criterion(tmp_path, level, occasions, expected):
    columns = "{" + ", ".join(f"{name}: '{name}{{item}}'" for name in occasions) + "}"
    section = analyse(tmp_path, study("kappa", level, columns=columns), battery(occasions, 3))["it"]
    watched = {
        (t.name, row.get("coefficient"))
        for t in section.tables
        for row in t.rows
        if row.get("criterion") and "estimate" in row
    }
    assert watched == expected
    assert len(section.findings) == 1


def test_cross_table_switches_and_heat_map_use_the_categories_seen(tmp_path):
    data = {"a": list("xxxyz"), "b": list("xyzyx"), "n": [9, 4, 1, 7, 2]}
    text = study("kappa", "nominal", data="count: n", more="categories: [w, x, y, z]")
    section = analyse(tmp_path, text, data)["it"]
    switches = [(r["first_category"], r["second_category"], r["n"]) for r in section.table("switches").rows]
    assert switches == [("x", "y", 4), ("z", "x", 2), ("x", "z", 1)]
    assert plots(section, HeatMap) == [
        HeatMap(["x", "y", "z"], [[9, 4, 1], [0, 7, 0], [2, 0, 0]], "T1", "T2")
    ]
    assert section.table("agreement").one(coefficient="pabak")["chance"] == pytest.approx(1 / 4)


def test_categories_that_differ_between_occasions_are_not_lined_up_by_position(tmp_path):
    section = analyse(tmp_path, study("kappa", "nominal"), {"a": [1, 1, 2, 2, 3, 3], "b": [2, 2, 3, 3, 4, 4]})
    assert section["it"].findings[0].estimate == pytest.approx(-2 / 7)


@pytest.mark.parametrize(
    ("kind", "level", "advice"),
    [
        ("icc", "nominal", "Use kappa"),
        ("icc", "binary", "Use kappa"),
        ("kappa", "continuous", "Use icc"),
        ("consistency", "nominal", "Use kappa"),
        ("consistency", "binary", "too few items"),
    ],
)
def test_an_unsuited_measure_is_told_what_to_use(tmp_path, kind, level, advice):
    section = analyse(tmp_path, study(kind, level), CELLS)["it"]
    assert section.status == "not_applicable"
    assert advice in section.notes[0].text


def test_variance_components_of_shrout_and_fleiss(tmp_path):
    data = "a,b,c,d\n9,2,5,8\n6,1,3,2\n8,4,6,8\n7,1,2,6\n10,5,6,9\n6,2,4,7\n"
    section = analyse(tmp_path, study("icc", "ordinal", columns="{A: a, B: b, C: c, D: d}"), data)["it"]
    # Their mean squares are 11.24, 32.49 and 1.02.
    expected = [(11.24 - 1.02) / 4, (32.49 - 1.02) / 6, 1.02]
    assert [row["estimate"] for row in section.table("variance").rows] == pytest.approx(expected, abs=0.005)
    assert section.table("icc").one(form="ICC(A,1)")["shrout_fleiss"] == "ICC(2,1)"
    assert "ordinal_scores" in notes(section)


def test_a_large_bland_altman_plot_keeps_everyone_in_few_points(tmp_path):
    first, noise = np.random.default_rng(3).normal(size=(2, 5000))
    section = analyse(tmp_path, study("icc", "continuous"), {"a": first, "b": first + noise})["it"]
    (plot,) = plots(section, BlandAltman)
    assert len(plot.counts) <= 1600
    assert sum(plot.counts) == 5000
    assert np.average(plot.differences, weights=plot.counts) == pytest.approx(plot.bias)


def test_a_reversed_item_is_flagged_until_it_is_reversed(tmp_path):
    rng = np.random.default_rng(4)
    trait = rng.normal(size=80)
    sound = {f"q{item}": np.digitize(trait + rng.normal(size=80) / 2, [-1, 0, 1]) for item in range(1, 6)}
    turned = sound | {"q2": 3 - sound["q2"]}

    def run(data, options=""):
        return analyse(tmp_path, study("consistency", "ordinal", options, "'q{item}'"), data)["it"]

    assert "item 2" in notes(run(turned))["reversed_item"].text
    repaired = run(turned, "reverse: [2]")
    assert not repaired.notes
    assert repaired.findings[0].estimate == pytest.approx(run(sound).findings[0].estimate)
    with pytest.raises(RefusalError, match="no item '9'"):
        run(turned, "reverse: [9]")


def test_a_criterion_outside_the_scale_is_refused(tmp_path):
    with pytest.raises(RefusalError, match="criterion"):
        kappa_of(tmp_path, [1, 1, 1, 1], "criterion: 60")


def test_one_person_is_not_called_nobody(tmp_path):
    battery = study("kappa", "binary", columns="{T1: 'a{item}', T2: 'b{item}'}")
    section = analyse(tmp_path, battery, {"a1": [0], "a2": [1], "b1": [0], "b2": [1]})["it"]
    assert section.table("pooled").one()["note"] == "No item has two people with answers on two occasions."


def test_a_limit_that_rounds_to_the_criterion_gets_another_digit():
    row = {"criterion": 0.6, "estimate": 0.5, "ci_low": 0.4, "ci_high": 0.597}
    assert estimate_text(row, PLAIN) == "0.50 (95% CI 0.40 to 0.597)"
