"""The figures of drift: the change in each item, and the margins of one."""

from collections.abc import Iterator, Sequence

from retest.analyses.drift import change_axis
from retest.analyses.headlines import point
from retest.data.panel import Measure
from retest.results.figures import Figure, Intervals, Margins
from retest.results.formatting import counted, sentence_case
from retest.results.tables import Row, Table


def change_by_item(measure: Measure, changes: Sequence[Row]) -> Figure:
    def weight(row: Row) -> float:
        """Pairs of occasions may hold very different numbers of people."""
        return float(abs(row["estimate"]) * row["n"] ** 0.5)

    largest: dict[str, Row] = {}
    for row in changes:
        largest[row["item"]] = max(largest.get(row["item"], row), row, key=weight)
    quantity = {
        "binary": f"the change in the share answering “{measure.categories[-1]}”",
        "ordinal": "the change in the mean score",
        "nominal": "the largest change in the share of a category",
    }[measure.level]
    when = "from {} to {}".format(*measure.occasions)
    when = "between the two occasions that differ most clearly" if len(measure.occasions) > 2 else when
    points = [point(measure.numbered(item), row) for item, row in largest.items()]
    return Figure(
        f"Change by item: {measure.label}",
        f"For each item, {quantity} {when}, with its 95% interval, which is not adjusted.",
        Intervals(points, "Change in the mean score", 0, "no change")
        if measure.level == "ordinal"
        else change_axis(points),
    )


def margins(measure: Measure, test: Row, table: Table) -> Iterator[Figure]:
    """Of a test's item and occasions. `table` has the margins of pairs or of all occasions, to suit."""
    table = table.where(**{key: test[key] for key in ("item", "first", "second") if key in test})
    if "first" in test:
        shares = {test[side]: [row[f"share_{side}"] for row in table.rows] for side in ("first", "second")}
    else:
        shares = {
            name: [row["share"] for row in table.where(occasion=name).rows] for name in measure.occasions
        }
    categories = list(dict.fromkeys(row["category"] for row in table.rows))
    name, people = sentence_case(measure.item_name(test["item"])), counted(test["n"])
    yield Figure(
        f"{name}: answers on each occasion",
        f"The share of {people} who gave each answer. Without drift, the bars of an answer are equally long.",
        Margins(categories, shares),
    )
    if measure.level == "ordinal":
        yield Figure(
            f"{name}: cumulative shares",
            f"The answers of {people}, stacked along the scale. Without drift, the boundaries line up.",
            Margins(categories, shares, cumulative=True),
        )
