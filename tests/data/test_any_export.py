"""One study, saved in any format and layout and with its rows in any order, gives the same results."""

import random
from collections import Counter
from itertools import product

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from data.exports import answers, labelled_file, panel_of, text_file, workbook
from retest.stages import analyse_study

FORMATS = [".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".sav", ".zsav", ".por", ".dta"]
LAYOUTS = ["wide", "visits", "items", "visits and items", "files", "counts"]
ITEMS, OCCASIONS = (1, 2, 10), (1, 2)
CELLS = list(product(ITEMS, OCCASIONS))
ANSWERS = {
    "binary": [0, 1],
    "nominal": ["None", "Park", "at home"],
    "ordinal": [1, 2, 5],
    "continuous": [-1.5, 0, 20.25],
}
MISSING_CODE = 99


@st.composite
def studies(draw):
    """A level, and for each person a group and an answer for each of CELLS. The first answers everything."""
    level = draw(st.sampled_from(list(ANSWERS)))
    given_answer = st.sampled_from(ANSWERS[level])
    answer = given_answer | st.sampled_from([None] if level == "nominal" else [None, MISSING_CODE])
    group = st.sampled_from(["f", "m"])
    first = draw(st.tuples(group, *[given_answer] * len(CELLS)))
    return level, [first, *draw(st.lists(st.tuples(group, *[answer] * len(CELLS)), min_size=1, max_size=8))]


def lay_out(people, layout):
    """The records of each file, the keys of `data`, and the measure's columns."""
    cells = [(f"P{n}", group, dict(zip(CELLS, rest, strict=True))) for n, (group, *rest) in enumerate(people)]
    wide = {t: f"T{t}Q{{item}}" for t in OCCASIONS}

    def rows(make):
        return [{"ID": person, "SEX": group, **row} for person, group, own in cells for row in make(own)]

    def visit(own, t):
        return {"VISIT": t, **{f"Q{i}": own[i, t] for i in ITEMS}}

    match layout:
        case "wide":
            return {None: rows(lambda own: [{f"T{t}Q{i}": own[i, t] for i, t in CELLS}])}, {"id": "id"}, wide
        case "counts":
            names = ["SEX", *(f"T{t}Q{i}" for i, t in CELLS), "N"]
            records = [dict(zip(names, [*person, n], strict=True)) for person, n in Counter(people).items()]
            return {None: records}, {"count": "n"}, wide
        case "visits":
            records = rows(lambda own: [visit(own, t) for t in OCCASIONS])
            return {None: records}, {"id": "id", "occasion": "visit"}, "q{item}"
        case "files":
            files = {str(t): rows(lambda own, t=t: [visit(own, t)]) for t in OCCASIONS}
            return files, {"id": "id"}, "q{item}"
        case "items":
            records = rows(
                lambda own: [{"ITEM": i, **{f"T{t}": own[i, t] for t in OCCASIONS}} for i in ITEMS]
            )
            return {None: records}, {"id": "id", "item": "item"}, {t: f"t{t}" for t in OCCASIONS}
    records = rows(lambda own: [{"ITEM": i, "VISIT": t, "X": own[i, t]} for i, t in CELLS])
    return {None: records}, {"id": "id", "item": "item", "occasion": "visit"}, "x"


def save(records, name):
    rows = [list(records[0]), *(list(record.values()) for record in records)]
    if name.endswith(".csv"):
        return text_file(
            [[str(c).replace(".", ",") if c is not None else "" for c in row] for row in rows], name, ";"
        )
    if name.endswith((".tsv", ".txt")):
        return text_file(rows, name, "\t", "utf-16" if name.endswith(".txt") else "utf-8")
    if name.endswith((".xlsx", ".xls", ".ods")):
        return workbook(rows, name)
    columns = {}
    for header, *cells in zip(*rows, strict=True):
        is_text = any(isinstance(cell, str) for cell in cells)
        columns[header] = [cell or "" for cell in cells] if is_text else np.array(cells, dtype=float)
    return labelled_file(columns, name)


def export(level, people, layout, suffix, order):
    """The files of the study, and its study file without the paths."""
    tables, data, columns = lay_out(people, layout)
    files = {t: save(order.sample(rows, len(rows)), f"data{t or ''}{suffix}") for t, rows in tables.items()}
    measures = {"m": {"level": level, "columns": columns}}
    return files, {
        "data": {**data, "missing": [MISSING_CODE]},
        "variables": {"sex": {}},
        "measures": measures,
    }


def as_read(level, answer):
    return None if answer in (None, MISSING_CODE) else answer if level == "continuous" else str(answer)


@pytest.mark.parametrize("layout", LAYOUTS)
@settings(max_examples=30, derandomize=True, deadline=None)
@given(study=studies(), suffix=st.sampled_from(FORMATS), order=st.randoms(use_true_random=True))
def test_the_panel_holds_what_the_people_answered(layout, study, suffix, order):
    level, people = study
    files, tree = export(level, people, layout, suffix, order)
    panel = panel_of(files, yaml.dump(tree))
    measure = panel.measures["m"]
    read = Counter()
    for group, own, count in zip(
        answers(panel.variables["sex"]), answers(measure), panel.sample.counts, strict=True
    ):
        read[*group, *own] += count
    assert read == Counter((group, *(as_read(level, each) for each in own)) for group, *own in people)
    assert (measure.items, measure.occasions) == (("1", "2", "10"), ("1", "2"))
    assert list(measure.codes) == sorted(measure.codes, key=str.casefold)
    assert sum(each.count for each in panel.left_out) == sum(person.count(MISSING_CODE) for person in people)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(
    study=studies(),
    layout=st.sampled_from(LAYOUTS),
    suffix=st.sampled_from(FORMATS),
    order=st.randoms(use_true_random=True),
)
def test_the_results_are_those_of_the_plain_file(tmp_path_factory, study, layout, suffix, order):
    def results(files, tree):
        folder = tmp_path_factory.mktemp("study")
        for file in files.values():
            (folder / file.name).write_bytes(file.content)
        names = {occasion: file.name for occasion, file in files.items()}
        tree["data"]["path"] = names.get(None, names)
        types = ["icc"] if study[0] == "continuous" else ["kappa", "marginal_homogeneity"]
        tree["analyses"] = {name: {"type": name, "measures": ["m"]} for name in types}
        (folder / "study.yaml").write_text(yaml.dump(tree))
        sections = analyse_study(folder / "study.yaml").analyses.values()
        assert {section.status for section in sections} == {"ok"}
        return [cell for s in sections for table in s.tables for row in table.rows for cell in row.values()]

    plain = results(*export(*study, "wide", ".csv", random.Random(0)))
    other = results(*export(*study, layout, suffix, order))
    assert other == [pytest.approx(cell, abs=1e-9) if isinstance(cell, float) else cell for cell in plain]
