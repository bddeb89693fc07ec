"""A study file drafted from an export."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from retest.data.account import Account
from retest.data.file import DataFile
from retest.data.panel import Measure
from retest.data.spec import DataSpec
from retest.data.variables import build_variable
from retest.errors import RefusalError
from retest.results.formatting import listing
from retest.study.draft.analyses import analyses, optional_analyses, table_analyses, total
from retest.study.draft.entries import Entry
from retest.study.draft.measures import Drafted, draft_measures
from retest.study.draft.names import free_name
from retest.study.draft.outline import WHAT_TO_WRITE, Outline, study_mapping, study_text, summary
from retest.study.draft.source import Source, checked_layout, read_source
from retest.study.draft.variables import demographics


@dataclass(frozen=True)
class Draft:
    """`summary` tells the user what was found and what was guessed."""

    text: str
    mapping: dict[str, Any]
    summary: str


def draft_study(paths: Sequence[Path | DataFile], folder: Path) -> Draft:
    """`paths` are one export, or one per occasion. `folder` is where the study file will be."""
    source = read_source(paths, folder)
    drafted = draft_measures(source)
    measures = [each.coded for each in drafted if isinstance(each.coded, Measure)]
    asked = {c.name for each in drafted for repeat in each.battery.repeats for c in repeat.columns.values()}
    variables = _variables(source, asked)
    checked_layout(
        source.data, source.tables, asked or {c.name for own in source.columns.values() for c in own}
    )
    scores = _scores(drafted)
    chosen = analyses(measures, scores)
    if not drafted and source.layout.weights is not None:
        chosen = table_analyses(list(variables))
    header = dict.fromkeys(name for table in source.tables.values() for name in table.names if name)
    if not chosen:
        raise RefusalError(*_reasons_for_no_draft(paths, drafted, list(header)))
    used = {*DataSpec(**source.data.values).keys, *asked, *variables}
    outline = Outline(
        name=paths[0].name,
        people=int(source.layout.counts.sum()),
        data=source.data,
        variables=variables,
        measures=drafted,
        scores=scores,
        analyses=chosen,
        optional=optional_analyses(measures, variables),
        unused=[name for name in header if name not in used],
    )
    return Draft(study_text(outline), study_mapping(outline), summary(outline))


def _variables(source: Source, asked: set[str]) -> dict[str, Entry]:
    columns = {c.spaced: c for own in source.columns.values() for c in own if c.name not in asked}
    found = demographics(columns.values(), is_frequency_table=source.layout.weights is not None)
    return {name: entry for name, entry in found.items() if _can_be_read(name, entry, source)}


def _can_be_read(name: str, entry: Entry, source: Source) -> bool:
    try:
        build_variable(name, source.study_of("variables", name, entry), None, source.layout, Account())
    except RefusalError:
        return False
    return True


def _scores(drafted: Sequence[Drafted]) -> Mapping[str, Entry]:
    scores: dict[str, Entry] = {}
    for each in drafted:
        if isinstance(each.coded, Measure) and each.is_whole and (score := total(each.coded)):
            scores[free_name(f"{each.name}_total", {*scores, *(other.name for other in drafted)})] = score
    return scores


def _reasons_for_no_draft(
    paths: Sequence[Path | DataFile], drafted: Sequence[Drafted], header: list[str]
) -> Iterator[str]:
    if refusals := [each.coded for each in drafted if isinstance(each.coded, RefusalError)]:
        yield from map(str, refusals)
        yield "No study was drafted. Correct the data, and draft it again."
    else:
        yield (
            f"Nothing in {listing([path.name for path in paths])} looks repeated, so no study was drafted. "
            f"Its columns are {listing(header, 30)}.\n\n{WHAT_TO_WRITE}"
        )
