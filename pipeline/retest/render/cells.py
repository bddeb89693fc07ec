"""What a stored cell reads as."""

from collections.abc import Callable
from dataclasses import replace

from retest.results import formatting
from retest.results.columns import CRITERION, ITEM, MEASURE
from retest.results.report import Report
from retest.results.tables import Column, Kind, Row, Table

FORMATTERS: dict[Kind, formatting.Formatter] = {
    Kind.COUNT: formatting.count,
    Kind.DEGREES: formatting.degrees,
    Kind.STATISTIC: formatting.fixed,
    Kind.NUMBER: formatting.number,
    Kind.COEFFICIENT: formatting.coefficient,
    Kind.RATIO: formatting.ratio,
    Kind.PERCENT: formatting.percent,
    Kind.POINTS: formatting.points,
    Kind.P_VALUE: formatting.probability,
}


def cell_reader(column: Column, report: Report) -> Callable[[Row], str]:
    name = column.name
    if column.kind is Kind.COEFFICIENT and name.startswith(("estimate", "ci_", "kappa")):
        return lambda row: formatting.coefficient(row[name], row.get(CRITERION.name))
    if column.kind in FORMATTERS:
        return lambda row: FORMATTERS[kind_of(row[name], column)](row[name])
    if column.kind is Kind.FLAG:
        return lambda row: "yes" if row[name] else ""
    if name == ITEM.name:
        return lambda row: _item_text(row, report)
    labels = report.measure_labels if name == MEASURE.name else column.labels
    return lambda row: labels.get(row[name], row[name] or "")


def kind_of(cell: object, column: Column) -> Kind:
    return Kind.COUNT if column.kind is Kind.NUMBER and type(cell) is int else column.kind


def _item_text(row: Row, report: Report) -> str:
    item = row[ITEM.name] or ""
    label = report.item_labels.get(row.get(MEASURE.name, ""), {}).get(item)
    return f"{item}. {label}" if label and label != item else item


def without_empty_columns(table: Table) -> Table:
    def used(columns: tuple[Column, ...]) -> tuple[Column, ...]:
        cells = ((column, (row[column.name] for row in table.rows)) for column in columns)
        return tuple(
            column for column, own in cells if any(cell is not None and cell is not False for cell in own)
        )

    return replace(table, keys=used(table.keys), values=used(table.values))
