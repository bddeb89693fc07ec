"""A study drafted from an export."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from retest.data.cells import column_key
from retest.data.file import DataFile
from retest.data.panel import Measure
from retest.data.raw import RawTable
from retest.data.readers import read_table
from retest.data.spec import DataSpec
from retest.errors import RefusalError
from retest.results.formatting import listing
from retest.study.draft.analyses import analyses, optional_analyses, total
from retest.study.draft.entries import Choices, UndecidedError
from retest.study.draft.measures import draft_measures
from retest.study.draft.names import free_name
from retest.study.draft.outline import Draft
from retest.study.draft.source import Source, readings
from retest.study.draft.twins import Twins
from retest.study.draft.variables import demographics


def draft_study(
    paths: Sequence[Path | DataFile],
    folder: Path,
    choices: Choices | None = None,
    read: Callable[[DataFile], RawTable] = read_table,
) -> Draft:
    """By the first reading of the rows in which something is repeated. `folder` is the study file's.

    `paths` are one export, or one per occasion. Raises UndecidedError if more `choices` could help.
    """
    choices = choices or Choices()
    if len(set(map(column_key, choices.names))) < len(choices.names) or any(len(p) < 2 for p in choices.pair):
        raise RefusalError("Name each column once, and two or more in a pair.")
    once, by_rows, by_columns = [], [], []
    refusals: dict[int, RefusalError] = {
        -1: UndecidedError(f"No column of {paths[0].name} looks like an id.")
    }
    for data, tables in readings(paths, folder, choices, read):
        if isinstance(data, Choices):
            by_rows.append(data)
            continue
        try:
            source = Source(data, tables, choices)
            if not source.has_several_rows:
                by_columns.append(source.columns[None])
            once.append(_draft(source, [path.name for path in paths]))
            if once[-1].is_repeated:
                return once[-1]
        except RefusalError as refusal:
            # The reading that tells most rows apart names the real fault.
            refusals.setdefault(len(DataSpec(**data.values).keys), refusal)
    pairs = [replace(choices, pair=found) for own in by_columns if (found := Twins(own).likeliest())]
    likeliest = next((each for each in (*by_rows, *pairs) if each != choices), None)
    if once:
        return replace(once[0], likeliest=likeliest)
    reason = refusals[max(refusals)]
    raise (
        UndecidedError(*reason.problems, likeliest=likeliest)
        if isinstance(reason, UndecidedError)
        else reason
    )


def _draft(source: Source, files: Sequence[str]) -> Draft:
    drafted = draft_measures(source)
    coded = {each.name: each.coded for each in drafted if isinstance(each.coded, Measure)}
    left_out = [each for each in drafted if each.name not in coded]
    asked = {column.name for each in drafted for column in each.battery.asked}
    usable = {column.name for own in source.columns.values() for column in own}
    source.checked_layout(asked or usable)
    variables = demographics(source, asked)
    scales = [e.name for e in drafted if e.name in coded and e.battery.is_scale(coded[e.name], source.header)]
    totals = {name: total(coded[name], source.layout.counts) for name in scales}
    scores = {free_name(f"{name}_total", coded): score for name, score in totals.items() if score}
    is_table = source.layout.weights is not None and not drafted
    chosen = analyses([*coded.values()], scores, list(variables) if is_table else [])
    header = dict.fromkeys(name for table in source.tables.values() for name in table.names if name)
    if left_out and not chosen:
        raise RefusalError(*(str(each.coded) for each in left_out), "No study was drafted.")
    if not chosen:
        text = f"Nothing in {listing(files)} looks repeated. Its columns are {listing(list(header), 30)}."
        unread = listing([name for name in header if name not in {*usable, *source.spec.keys}], 12)
        raise UndecidedError(text + f" Passed over as empty, personal or free text: {unread}." * bool(unread))
    measures = {each.name: each.entry for each in drafted if each.name in coded}
    used = {*source.spec.keys, *asked, *variables}
    return Draft(
        file=files[0],
        data=source.data,
        sections={"variables": variables, "measures": measures, "scores": scores, "analyses": chosen},
        measures=list(coded.values()),
        left_out=left_out,
        optional=optional_analyses([*coded.values()], variables),
        subjects=int(source.layout.counts.sum()),
        unused=[name for name in header if name not in used],
        unsummed=[name for name, score in totals.items() if not score],
    )
