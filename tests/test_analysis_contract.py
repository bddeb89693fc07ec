"""What holds for every type of analysis, on small and messy data."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from retest.analyses.registry import MODULES, analysis
from retest.analyses.runner import run_analysis
from retest.data.panel import Measure, Panel, Sample, Variable
from retest.results.figures import Figure
from retest.results.report import Prose
from retest.results.tables import Table
from retest.results.words import USUAL
from retest.stats.survey.design import Design

CATEGORICAL = {"measures": ["does", "place", "grade"]}
MODEL = {"measure": "does", "predictors": ["item", "occasion", "sex", "age"]}
OPTIONS = {
    "kappa": CATEGORICAL,
    "icc": {"measures": ["hours", "grade"]},
    "consistency": {"measures": ["does"]},
    "generalizability": {"measures": ["does", "hours"]},
    "marginal_homogeneity": CATEGORICAL,
    "square_models": CATEGORICAL,
    "latent_trait": CATEGORICAL,
    "stratified_mcnemar": {"measures": ["does"], "strata": "site"},
    "cmh": {"exposure": "sex", "outcome": "smokes", "strata": "site"},
    "loglinear": {"variables": ["sex", "smokes", "site"]},
    "gee": MODEL,
    "glmm": MODEL,
}
MACHINERY = re.compile(r"\bnan\b|\binf\b|\bNone\b|[-−]0\.00\b|= 0?\.000\b| –|\(–|  |\.\.(?!\.)")


def messy_panel(seed, rows, occasions):
    """Lopsided margins, unused categories, gaps, and anything from chance to perfect agreement."""
    rng = np.random.default_rng(seed)
    loyalty, gaps = rng.choice([0, 0.7, 1], p=[0.2, 0.7, 0.1]), rng.choice([0, 0.1, 0.5], p=[0.45, 0.45, 0.1])

    def coded(name, level, size, shape):
        if size:
            shares = rng.dirichlet(np.full(size, rng.choice([0.2, 3])))
            values = rng.choice(size, shape, p=shares).astype(np.int8)
        else:
            values = rng.normal(40, 3, shape).round()
        values = np.where(rng.random(shape) < loyalty, values[:, :, :1], values)
        values[rng.random(shape) < gaps] = -1 if size else np.nan
        names = tuple("abcde"[:size])
        scale = {"categories": names, "codes": names, "scores": tuple(map(float, range(1, size + 1)))}
        return {"name": name, "label": name, "level": level, "values": values, **scale}

    times = tuple(f"T{n + 1}" for n in range(occasions))
    measures = {
        name: Measure(**coded(name, level, size, (rows, len(items), occasions)), items=items, occasions=times)
        for name, level, size, items in [
            ("does", "binary", 2, ("1", "2", "3")),
            ("place", "nominal", 5, (None,)),
            ("grade", "ordinal", 4, (None,)),
            ("hours", "continuous", 0, (None,)),
        ]
    }
    levels = [
        ("sex", "nominal", 2),
        ("smokes", "binary", 2),
        ("site", "nominal", 3),
        ("age", "continuous", 0),
    ]
    variables = {name: Variable(**coded(name, level, size, (rows, 1, 1))) for name, level, size in levels}
    return Panel(Sample(rng.integers(1, rng.choice([2, 4]), rows)), measures, variables)


panels = st.builds(
    messy_panel, st.integers(0, 10**6), st.sampled_from([1, 2, 3, 8, 20, 40]), st.integers(2, 3)
)


def section_of(kind, panel, **more):
    return run_analysis(panel, analysis(kind).OPTIONS(type=kind, **OPTIONS[kind], **more))


def sentences(section):
    blocks = [*section.body, *section.detail]
    yield from (each.text for each in [*section.findings, *section.notes])
    yield from (block.text for block in blocks if isinstance(block, Prose))
    yield from (block.description for block in blocks if isinstance(block, Figure))
    yield from (*(method.text for method in section.paper.methods), section.paper.results)


def check_section(section):
    assert section.status != "failed", section.notes
    assert section.findings or section.notes
    assert [text for text in sentences(section) if MACHINERY.search(text)] == []
    assert len({(finding.group, finding.subject) for finding in section.findings}) == len(section.findings)
    for table in section.tables:
        keys = [tuple(row[key.name] for key in table.keys) for row in table.rows]
        assert len(set(keys)) == len(keys), table.name
        for row in table.rows:
            check_row(row)


def check_row(row):
    numbers = [row[name] for name in ("estimate", "p_value", "g2") if name in row]
    if numbers and all(number is None for number in numbers):
        assert row["note"], row
    assert row.get("p_value") is None or 0 <= row["p_value"] <= 1, row
    assert row.get("p_adjusted") is None or row["p_value"] <= row["p_adjusted"] + 1e-12, row
    ordered = [row[name] for name in ("ci_low", "estimate", "ci_high") if row.get(name) is not None]
    assert ordered == pytest.approx(sorted(ordered), abs=1e-9), row


def check_same_tables(section, expected):
    assert section.status == expected.status
    for table, other in zip(section.tables, expected.tables, strict=True):
        for row, other_row in zip(table.rows, other.rows, strict=True):
            assert row == nearly(other_row), table.name


def nearly(row):
    return {k: pytest.approx(v, rel=1e-4, abs=1e-6) if isinstance(v, float) else v for k, v in row.items()}


def expanded_and_shuffled(panel):
    people = np.random.default_rng(0).permutation(
        np.repeat(np.arange(len(panel.sample.counts)), panel.sample.counts)
    )
    return replace(panel.take(people), sample=Sample(np.ones(len(people), np.int64)))


@pytest.mark.parametrize("kind", MODULES)
@settings(max_examples=15)
@given(panel=panels)
@example(panel=messy_panel(26, 3, 9))  # Without one person, the scores differ by rounding error alone.
@example(panel=messy_panel(365, 8, 3))  # Its rows are too few for a table of integrals, and its people not.
@example(panel=messy_panel(1088, 3, 2))  # The ICC is −1, but for rounding.
@example(panel=messy_panel(1252, 3, 3))  # Huynh and Feldt divide by 0, but for rounding.
def test_results_are_sound_and_ignore_order_and_counts(kind, panel):
    section = section_of(kind, panel)
    check_section(section)
    check_same_tables(section_of(kind, expanded_and_shuffled(panel)), section)


@pytest.mark.parametrize("kind", MODULES)
def test_by_equals_the_analysis_of_each_group_alone(kind):
    panel = messy_panel(5, 60, 2)
    codes = (np.arange(60) % 3 - 1).astype(np.int8).reshape(-1, 1, 1)
    arm = replace(panel.variables["sex"], name="arm", label="arm", values=codes)
    grouped = section_of(kind, replace(panel, variables={**panel.variables, "arm": arm}), by="arm")
    check_section(grouped)
    assert "left_out" in [note.code for note in grouped.notes]
    alone = section_of(kind, panel.take(np.flatnonzero(codes == 1)))
    assert alone.tables
    for table in alone.tables:
        assert grouped.table(table.name).where(group="b").rows == tuple(
            {"group": "b", **r} for r in table.rows
        )


def test_a_failing_analysis_is_reported_as_failed(monkeypatch):
    monkeypatch.setattr(analysis("icc"), "run", lambda *_: 1 / 0)
    section = section_of("icc", messy_panel(1, 8, 2))
    assert (section.status, section.tables) == ("failed", ())
    assert "ZeroDivisionError" in section.notes[0].text


def surveyed(panel, seed):
    """A row for each person, with unequal weights, in a few clusters or many, and perhaps replicates."""
    rng, rows = np.random.default_rng(seed), len(panel.sample.counts)
    clusters = rng.integers(rng.choice([2, 6, 30]), size=rows)
    strata, weights = clusters % rng.choice([1, 3]), rng.lognormal(0, 0.6, rows)
    sizes = np.maximum(np.bincount(strata[np.unique(clusters, return_index=True)[1]], minlength=3), 1)
    replicates = weights[:, None] * rng.choice([-0.35, 0.35], (rows, 8)) if seed % 4 == 0 else None
    return replace(
        panel, sample=Sample(np.ones(rows, int), design=Design(weights, clusters, strata, sizes, replicates))
    )


@pytest.mark.parametrize("kind", MODULES)
@settings(max_examples=15)
@given(panel=panels, seed=st.integers(0, 1000))
@example(panel=messy_panel(3, 3, 2), seed=3)  # Alpha is the same without each person, but for rounding.
@example(panel=messy_panel(1054, 3, 4), seed=1054)  # A term has no degrees of freedom.
def test_a_survey_design_is_used_or_declined_whatever_the_order_and_the_unit_of_weight(kind, panel, seed):
    panel, more = surveyed(panel, seed), {"reinterview": True} if kind == "kappa" else {}
    section = section_of(kind, panel, **more)
    check_section(section)
    if kind not in ("kappa", "icc", "consistency", "marginal_homogeneity", "gee"):
        assert "survey's weights" in section.notes[0].text
    other = panel.take(np.random.default_rng(0).permutation(len(panel.sample.counts)))
    design = other.sample.design
    design = replace(
        design, weights=design.weights * 8, replicates=None if seed % 4 else design.replicates * 8
    )
    check_same_tables(
        section_of(kind, replace(other, sample=replace(other.sample, design=design)), **more), section
    )


def repeated_by(panel, way):
    def turned(measure):
        if way == "raters on occasions":
            values = np.concatenate([measure.values, np.roll(measure.values, 1, axis=0)], axis=2)
            return replace(measure, values=values).rated([(r, o) for r in "AB" for o in measure.occasions])
        return replace(measure, across=way, occasions=tuple("ABC"[: len(measure.occasions)]))

    measures = {name: turned(measure) for name, measure in panel.measures.items()}
    return replace(panel, measures=measures, words=USUAL.about("essay", "essays"))


@pytest.mark.parametrize("way", ["occasion", "rater", "repeat", "raters on occasions"])
@pytest.mark.parametrize("kind", MODULES)
@settings(max_examples=6)
@given(panel=panels)
def test_every_design_is_sound_and_told_in_its_own_words(kind, way, panel):
    options = OPTIONS[kind] | ({"predictors": ["item", "sex"]} if "predictors" in OPTIONS[kind] else {})
    section = run_analysis(repeated_by(panel, way), analysis(kind).OPTIONS(type=kind, **options))
    check_section(section)
    tables = [
        block for block in (*section.body, *section.detail, *section.tables) if isinstance(block, Table)
    ]
    texts = [section.title, section.question, section.rationale, *sentences(section)]
    texts += [finding.conclusion.text for finding in section.findings if finding.conclusion]
    for table in (table for table in tables if table.rows):
        texts += [table.title, table.caption, *(row.get("note") or "" for row in table.rows)]
        texts += [text for column in table.columns for text in (column.heading, *column.labels.values())]
    foreign = r"\$|\b(people|person|everyone|nobody|participants?)\b" + r"|\b(drift|retest)" * (
        way == "rater"
    )
    assert [text for text in texts if re.search(foreign, text, re.IGNORECASE)] == []
