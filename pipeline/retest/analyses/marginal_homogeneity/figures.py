"""The figures of drift: the change in each item, and the margins of one."""

from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses.drift import change_axis, from_to
from retest.analyses.headlines import point
from retest.data.panel import Measure
from retest.results.figures import Figure, Intervals, Margins
from retest.results.formatting import counted, sentence_case
from retest.results.tables import Row, Table
from retest.results.words import words

_MOST_DRAWN = 8


def change_by_item(measure: Measure, changes: Sequence[Row]) -> Figure:
    def weight(row: Row) -> float:
        """Pairs of occasions may hold very different numbers of people."""
        return float(abs(row["estimate"]) * row["n"] ** 0.5)

    change = "difference" if words().rated else "change"
    largest: dict[str, Row] = {}
    for row in changes:
        largest[row["item"]] = max(largest.get(row["item"], row), row, key=weight)
    quantity = {
        "binary": f"the {change} in the share answering “{measure.categories[-1]}”",
        "ordinal": f"the {change} in the mean score",
        "nominal": f"the largest {change} in the share of a category",
    }[measure.level]
    when = from_to(*measure.occasions[:2])
    when = (
        f"between the two {words().occasions} that differ most clearly"
        if len(measure.occasions) > 2
        else when
    )
    points = [point(measure.numbered(item), row) for item, row in largest.items()]
    return Figure(
        f"{change.title()} by item: {measure.label}",
        f"For each item, {quantity} {when}, with its 95% interval, which is not adjusted.",
        Intervals(points, f"{change.title()} in the mean score", 0, f"no {change}")
        if measure.level == "ordinal"
        else change_axis(points),
    )


def margins(measure: Measure, test: Row, table: Table) -> Iterator[Figure]:
    """Of a test's item and occasions. `table` has the margins of pairs or of all occasions, to suit."""
    table = table.where(**{key: test[key] for key in ("item", "first", "second") if key in test})
    if "first" in test:
        shares = {test[side]: [row[f"share_{side}"] for row in table.rows] for side in ("first", "second")}
    else:
        spread = np.linspace(0, len(measure.occasions) - 1, _MOST_DRAWN).round().astype(int).tolist()
        names = [measure.occasions[at] for at in spread]
        shares = {name: [row["share"] for row in table.where(occasion=name).rows] for name in names}
    some = f" Of the {words().occasions}, {_MOST_DRAWN} are drawn, at even steps."
    some *= "first" not in test and len(shares) < len(measure.occasions)
    categories = list(dict.fromkeys(row["category"] for row in table.rows))
    name, people = sentence_case(measure.item_name(test["item"])), counted(test["n"])
    say = words()
    gave, answer = ("got", "rating") if say.rated else ("gave", "answer")
    yield Figure(
        f"{name}: {answer}s {say.on} each {say.occasion}",
        f"The share of {people} {say.who} {gave} each {answer}. Without {say.drift}, the bars of "
        f"{'a rating' if say.rated else 'an answer'} are equally long.{some}",
        Margins(categories, shares),
    )
    if measure.level == "ordinal":
        yield Figure(
            f"{name}: cumulative shares",
            f"The {answer}s of {people}, stacked along the scale. Without {say.drift}, the boundaries line "
            f"up.{some}",
            Margins(categories, shares, cumulative=True),
        )
