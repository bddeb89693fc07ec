"""What holds for any data, however little of it there is."""

import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from retest.analyses import consistency, icc, kappa
from retest.data.panel import Measure, Panel, Sample
from retest.results.figures import Figure
from retest.results.report import Prose

each_analysis = pytest.mark.parametrize(
    ("analysis", "level", "least_items"),
    [(kappa, "nominal", 1), (kappa, "ordinal", 1), (icc, "ordinal", 1), (consistency, "ordinal", 2)],
)


@st.composite
def panels(draw, level, least_items):
    rows, size = draw(st.integers(1, 6)), draw(st.integers(0, 4))
    items, occasions = draw(st.integers(least_items, 3)), draw(st.integers(2, 3))
    codes = st.sampled_from([*range(size)] * 3 + [-1])
    names = tuple("abcd"[:size])
    measure = Measure(
        name="m",
        label="Mood",
        level=level,
        values=draw(arrays(np.int8, (rows, items, occasions), elements=codes, fill=st.nothing())),
        categories=names,
        codes=names,
        scores=(0.1, 0.2, 0.4, 0.7)[:size],
        items=("1", "2", "3")[:items] if items > 1 else (None,),
        occasions=("T1", "T2", "T3")[:occasions],
    )
    return Panel(
        Sample(draw(arrays(np.int64, rows, elements=st.sampled_from([1, 1, 0, 2, 40])))), {"m": measure}, {}
    )


def run(analysis, panel):
    return analysis.run(panel, analysis.OPTIONS(type="any", measures=["m"]))


@each_analysis
@settings(max_examples=60)
@given(data=st.data())
def test_a_number_is_there_or_the_reason_is(analysis, level, least_items, data):
    section = run(analysis, data.draw(panels(level, least_items)))
    for table in section.tables:
        keys = [tuple(row[key.name] for key in table.keys) for row in table.rows]
        assert len(set(keys)) == len(keys)
        for row in table.rows:
            numbers = [row[name] for name in ("ci_low", "estimate", "ci_high") if name in row]
            assert row["note"] if None in numbers else numbers == sorted(numbers), row
    blocks = [*section.body, *section.detail]
    texts = [each.text for each in (*section.findings, *section.notes, *blocks) if not hasattr(each, "title")]
    texts += [block.description for block in blocks if isinstance(block, Figure)]
    assert isinstance(section.body[0], Prose)
    assert not re.search(r"\b(nan|None|inf)\b|–", " ".join([*texts, section.paper.results]))


@each_analysis
@given(data=st.data())
def test_a_frequency_table_gives_what_its_people_give_in_any_order(analysis, level, least_items, data):
    panel = data.draw(panels(level, least_items))
    rows = np.random.default_rng(0).permutation(
        np.repeat(np.arange(len(panel.sample.counts)), panel.sample.counts)
    )
    people = replace(panel.take(rows), sample=Sample(np.ones(len(rows), np.int64)))
    for compact, expanded in zip(run(analysis, panel).tables, run(analysis, people).tables, strict=True):
        assert list(compact.rows) == [pytest.approx(row, abs=1e-7) for row in expanded.rows]
