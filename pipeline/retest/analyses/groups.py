"""`by`: the people of each group, and one section from the sections of the groups."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from retest.analyses.frame import merged
from retest.analyses.privacy import FEWEST_DESCRIBED, too_small
from retest.data.panel import Panel, Variable
from retest.results.columns import GROUP
from retest.results.figures import BlandAltman, Figure, HeatMap, Margins
from retest.results.formatting import count, counted, listing
from retest.results.report import Block, Concern, Heading, Method, Note, Paper, Prose, Section, Status
from retest.results.tables import Table
from retest.stats.crosstab import crosstab

# With more groups than this, prose and figures for each would bury the report.
MOST_GROUPS_TOLD = 6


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
    notes = [*_left_out_notes(by, ungrouped, len(small), few), *_merged_notes(groups, by)]
    done = {name: section for name, section in groups.items() if section.status == "ok"}
    failed = any(section.status == "failed" for section in groups.values())
    status: Status = "failed" if failed else "ok" if done else "not_applicable"
    if not done:
        return Section(title, status=status, notes=notes)
    first = next(iter(done.values()))
    named = {f"{by.label}: {name}": section for name, section in done.items()}
    told = named if len(named) <= MOST_GROUPS_TOLD else {}
    untold = Prose(f"The tables hold the results for {counted(len(named), 'group')} of {by.label}.")
    repeated = f"The analysis was repeated in each group of {by.label}."
    return replace(
        first,
        title=f"{first.title}, by {by.label}",
        status=status,
        findings=[replace(finding, group=name) for name, each in done.items() for finding in each.findings],
        body=[block for name, each in told.items() for block in (Heading(name), *each.body)] or [untold],
        detail=[b for name, each in told.items() if each.detail for b in (Heading(name), *each.detail)],
        tables=_stacked_tables(done),
        notes=notes,
        paper=Paper(
            [*_merged_methods(done, by), Method(repeated, scope=first.title)],
            " ".join(f"({by.label}: {name}) {_results(each)}" for name, each in groups.items()),
        ),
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


def _results(section: Section) -> str:
    return section.paper.results or "There was no result."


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
            f"Left out, since results on fewer than {FEWEST_DESCRIBED} people would show their answers: "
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


def _merged_notes(groups: Mapping[str, Section], by: Variable) -> Iterable[Note]:
    holders: dict[Note, list[str]] = {}
    for name, section in groups.items():
        for note in section.notes:
            holders.setdefault(note, []).append(name)
    for note, names in holders.items():
        in_all = len(names) == len(groups) > 1
        yield (
            note
            if in_all
            else replace(note, text=f"Where {by.label} is {listing(names, 8, 'or')}: {note.text}")
        )


def _stacked_tables(groups: Mapping[str, Section]) -> list[Table]:
    parts: dict[str, dict[str, Table]] = {}
    for name, section in groups.items():
        for table in section.tables:
            parts.setdefault(table.name, {})[name] = table
    stacked = []
    for tables in parts.values():
        first = next(iter(tables.values()))
        rows = tuple({"group": name, **row} for name, table in tables.items() for row in table.rows)
        stacked.append(replace(first, keys=(GROUP, *first.keys), rows=rows))
    return stacked
