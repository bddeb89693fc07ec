"""What is followed from run to run, read from the contents of results.json."""

from collections.abc import Sequence
from typing import NamedTuple

from retest.render.results_json import Results
from retest.results.formatting import coefficient
from retest.results.tables import Row


class Place(NamedTuple):
    """Picks out the same row in every run. A headline finding has no `table`."""

    analysis: str
    table: str | None
    keys: tuple[tuple[str, str], ...]


def headlines(results: Results) -> dict[Place, Row]:
    return {
        Place(name, None, _keys(finding, ["subject", "group"])): finding
        for name, analysis in results["analyses"].items()
        for finding in analysis["findings"]
    }


def estimates(results: Results) -> dict[Place, Row]:
    """The headline findings, then the rows of every table of estimates or tests."""
    return headlines(results) | {
        Place(name, table, _keys(row, analysis["keys"][table])): row
        for name, analysis in results["analyses"].items()
        for table, rows in analysis["tables"].items()
        for row in rows
        if "estimate" in row or "p_value" in row
    }


def once_each(rows: dict[Place, Row]) -> dict[Place, Row]:
    """Without the table rows that a headline among them repeats."""
    told = {_numbers(place, row) for place, row in rows.items() if place.table is None and row["quantity"]}
    return {
        place: row
        for place, row in rows.items()
        if place.table is None or row.get("item") or _numbers(place, row) not in told
    }


def without_tables(results: Results) -> Results:
    """All that `followed` needs, at a fraction of the size."""
    analyses = {
        name: {key: each[key] for key in ("title", "findings")} for name, each in results["analyses"].items()
    }
    return {"run": results["run"], "analyses": analyses}


def followed(runs: Sequence[Results]) -> dict[str, list[Row]]:
    """Each headline estimate of the last of these runs, with its finding in each. Those judged come first."""
    by_run = [headlines(results) for results in runs]
    latest = sorted(by_run[-1].items(), key=lambda entry: entry[1]["criterion"] is None)
    return {
        name_of(place, row, runs[-1]): [findings.get(place, {}) for findings in by_run]
        for place, row in latest
        if row["estimate"] is not None
    }


def name_of(place: Place, row: Row, results: Results) -> str:
    """Such as 'Single items: Mood, item 7 (Tearful), T1 to T2, kappa'."""
    if place.table is None:
        title = _title(place.analysis, results)
        subjects = {each["subject"] for each in results["analyses"][place.analysis]["findings"]}
        is_told = len(subjects) == 1 and row["subject"] in title
        parts = [*(value for key, value in place.keys if key == "group" or not is_told), row["quantity"]]
        return ": ".join(filter(None, (title, ", ".join(filter(None, parts)))))
    labels = results["analyses"][place.analysis]["labels"][place.table] | {
        "measure": results["measure_labels"]
    }
    cells = {key: labels.get(key, {}).get(value, value) for key, value in place.keys}
    if "item" in cells:
        label = results["item_labels"].get(row.get("measure"), {}).get(row["item"])
        cells["item"] = f"item {row['item']}" + (f" ({label})" if label else "")
    if "first" in cells and "second" in cells:
        cells["first"] += f" to {cells.pop('second')}"
    is_plain = place.analysis == place.table or (
        row.get("criterion") is not None and {"coefficient", "form"} & {*cells}
    )
    table = "" if is_plain else f" ({place.table.replace('_', ' ')})"
    return f"{_title(place.analysis, results)}: {', '.join(cells.values())}{table}"


def _title(analysis: str, results: Results) -> str:
    """With its name in the study file only if another has the same title."""
    title, titles = (
        results["analyses"][analysis]["title"],
        [each["title"] for each in results["analyses"].values()],
    )
    return str(title if titles.count(title) == 1 else f"{title} ({analysis})")


def shortfalls(results: Results) -> list[str]:
    """A sentence for each estimate that is below its criterion."""
    below = {
        place: row
        for place, row in estimates(results).items()
        if None not in (row.get("estimate"), row.get("criterion")) and row["estimate"] < row["criterion"]
    }
    return [
        f"{name_of(place, row, results)} is {_shortfall(row)}." for place, row in once_each(below).items()
    ]


def _shortfall(row: Row) -> str:
    estimate, criterion = coefficient(row["estimate"]), coefficient(row["criterion"])
    return f"{'just' if estimate == criterion else f'{estimate},'} below its criterion of {criterion}"


def failed_analyses(results: Results) -> dict[str, str]:
    """What went wrong, by the name of the analysis."""
    return {
        name: " ".join(note["text"] for note in analysis["notes"] if note["code"] == "failed")
        for name, analysis in results["analyses"].items()
        if analysis["status"] == "failed"
    }


def stored_changes(results: Results, table: str) -> list[Row]:
    """The rows of a table of what changed since the run before."""
    return list(results["changes"]["tables"].get(table, [])) if results["changes"] else []


def people_read(results: Results) -> int:
    return next(int(row["n"]) for row in results["data"]["tables"]["people"] if row["quantity"] == "read")


def _keys(row: Row, names: list[str]) -> tuple[tuple[str, str], ...]:
    return tuple((name, row[name]) for name in names if row[name] is not None)


def _numbers(place: Place, row: Row) -> tuple[object, ...]:
    return place.analysis, *(
        row.get(name) for name in ("group", "estimate", "ci_low", "ci_high", "criterion")
    )
