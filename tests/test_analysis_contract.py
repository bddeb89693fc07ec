"""What holds for every type of analysis, on small and messy data."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from retest.analyses.registry import MODULES, analysis
from retest.analyses.runner import run_analysis
from retest.data.panel import Measure, Panel, Sample, Variable
from retest.results.figures import Figure
from retest.results.report import Prose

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
