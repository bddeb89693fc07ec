"""`by`: the people of each group, and one section from the sections of the groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from retest.analyses.frame import merged
from retest.analyses.parts import Part, joined
from retest.analyses.privacy import FEWEST_DESCRIBED, too_small
from retest.data.panel import Panel, Variable
from retest.results.columns import GROUP
from retest.results.figures import BlandAltman, Figure, HeatMap, Margins
from retest.results.formatting import count, counted, listing
from retest.results.report import Block, Concern, Method, Note, Paper, Prose, Section
from retest.stats.crosstab import crosstab


def split_groups(panel: Panel, by: Variable) -> Iterator[tuple[str, Panel]]:
    codes = by.values[:, 0, 0]
    order = np.argsort(codes, kind="stable")
    starts = np.searchsorted(codes[order], np.arange(len(by.categories) + 1))
    for name, start, end in zip(by.categories, starts[:-1], starts[1:], strict=True):
        if panel.sample.counts[order[start:end]].sum() >= FEWEST_DESCRIBED:
            yield name, panel.take(order[start:end])


def merge_groups(title: str, groups: Mapping[str, Section], panel: Panel, by: Variable) -> Section:
    sizes = crosstab([by.values[:, :, 0]], [len(by.categories)], panel.sample.counts)[0].tolist()
    ungrouped = panel.sample.people() - sum(sizes)
    small, covering = too_small(dict(zip(by.categories, sizes, strict=True)), ungrouped)
    groups = {name: _without_counts(each) if name in covering else each for name, each in groups.items()}
    few = sum(size for size in sizes if size < FEWEST_DESCRIBED)
    parts = [Part({"group": name}, f"{by.label}: {name}", section, name) for name, section in groups.items()]
    section = joined(title, parts, (GROUP,), lambda names: f"Where {by.label} is {listing(names, 8, 'or')}")
    notes = [*_left_out_notes(by, ungrouped, len(small), few), *section.notes]
    if not (done := {name: each for name, each in groups.items() if each.status == "ok"}):
        return replace(section, notes=notes)
    untold = Prose(f"The tables hold the results for {counted(len(done), 'group')} of {by.label}.")
    repeated = Method(f"The analysis was repeated in each group of {by.label}.", scope=section.title)
    return replace(
        section,
        title=f"{section.title}, by {by.label}",
        body=section.body or [untold],
        notes=notes,
        paper=replace(section.paper, methods=[*_merged_methods(done, by), repeated]),
    )


def restricted(section: Section, whom: str, kept: int, others: int, unknown: int) -> Section:
    """An analysis with `where` says whom it covers in its title, text, conclusions and Methods."""
    section = _without_counts(section) if 0 < others < FEWEST_DESCRIBED else section
    covered = f"the {counted(kept)} for whom {whom}"
    lacking = f", {count(unknown)} for lack of a value" * bool(unknown)
    left_out = [Note("left_out", f"Left out by 'where': {counted(others)}{lacking}.")] * bool(others)
    method = Method(
        f"The analysis was restricted to {covered}, which left out {count(others)}.", scope=section.title
    )
    results = section.paper.results and f"(Where {whom}) {section.paper.results}"
    return replace(
        section,
        title=f"{section.title}, where {whom}",
        findings=[
            replace(f, conclusion=f.conclusion and replace(f.conclusion, where=whom))
            for f in section.findings
        ],
        body=[Prose(f"This covers only {covered}."), *section.body],
        notes=[*left_out, *section.notes],
        paper=Paper([*section.paper.methods, method], results),
    )


def _merged_methods(groups: Mapping[str, Section], by: Variable) -> Iterator[Method]:
    described = {name: each.paper.methods for name, each in groups.items() if each.paper.methods}
    for method in merged(described.values()):
        names = [name for name, methods in described.items() if method in methods]
        where = f"({by.label}: {listing(names)}) " if len(names) < len(described) else ""
        yield replace(method, text=where + method.text)


def _left_out_notes(by: Variable, ungrouped: int, small_groups: int, their_people: int) -> Iterator[Note]:
    if ungrouped:
        yield Note(
            "left_out", f"Left out because {by.label} is missing: {counted(ungrouped)}.", Concern.THIN_DATA
        )
    if small_groups:
        text = (
            f"Left out, since results on fewer than {counted(FEWEST_DESCRIBED)} would show their answers: "
            f"{counted(small_groups, 'group')} of {by.label} with {counted(their_people)}."
        )
        yield Note("small_group", text, Concern.THIN_DATA)


def _without_counts(section: Section) -> Section:
    def shown(blocks: Iterable[Block]) -> list[Block]:
        return [
            b
            for b in blocks
            if not (isinstance(b, Figure) and isinstance(b.plot, HeatMap | Margins | BlandAltman))
        ]

    text = "The counts of answers are withheld, since subtraction would give away those of a smaller group."
    return replace(
        section,
        body=shown(section.body),
        detail=shown(section.detail),
        tables=[replace(table, rows=()) if table.counts_answers else table for table in section.tables],
        notes=[*section.notes, Note("withheld", text)],
    )
