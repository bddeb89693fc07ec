"""What the report says of omega, and of the dimensions that a measure's items show."""

from collections.abc import Iterator
from functools import partial

from retest.analyses.bibliography import method
from retest.analyses.frame import Caution
from retest.analyses.headlines import estimate_text, estimated
from retest.analyses.rows import MOST_NUMBERS, items_listed, well_founded
from retest.data.panel import Measure
from retest.results.figures import Figure, Lines
from retest.results.formatting import APA, PLAIN, count, counted, listing, number
from retest.results.report import Concern, Method
from retest.results.tables import Row, Table
from retest.results.words import words

# With a first eigenvalue this many times the second, one score is commonly held to serve.
_DOMINANT = 4
_MOST_GROUPS, _MOST_PLOTTED = 6, 12


def _dimensions(row: Row) -> str:
    return {0: "no common dimension", 1: "one dimension"}.get(row["dimensions"]) or counted(
        row["dimensions"], "dimension"
    )


class Structure:
    """`shown` is the occasion that is described: the `lead`, unless half or more show several dimensions."""

    def __init__(
        self, measure: Measure, lead: Row, omega: Table, loadings: Table, eigenvalues: Table
    ) -> None:
        self.measure, self.omegas, self.lead = measure, omega.rows, omega.one(occasion=lead["occasion"])
        self.tested = [row for row in omega.rows if eigenvalues.where(occasion=row["occasion"]).rows]
        usable = well_founded(self.tested, omega.rows, lambda _: True)
        split = [row for row in usable if (row["dimensions"] or 0) > 1]
        self.shown = (
            split[0] if split and 2 * len(split) >= len(usable) and self.lead not in split else self.lead
        )
        self.dimensions = self.shown["dimensions"]
        self.loadings = loadings.where(occasion=self.shown["occasion"]).rows
        self.eigenvalues = eigenvalues.where(occasion=self.shown["occasion"]).rows
        self.is_divided = (
            self.shown in split
            and self.eigenvalues[0]["estimate"] < _DOMINANT * self.eigenvalues[1]["estimate"]
        )

    def at(self, row: Row) -> str:
        """' at T1', or nothing if there is no other occasion."""
        return f" {'from' if words().rated else 'at'} {row['occasion']}" * (len(self.omegas) > 1)

    def in_brief(self) -> str:
        return f" The items show {_dimensions(self.shown)}{self.at(self.shown)}." if self.is_divided else ""

    def sentences(self) -> Iterator[str]:
        if self.lead["estimate"] is not None:
            yield f"Omega is {estimate_text(self.lead, PLAIN)}{self.at(self.lead)}."
        elif len(self.measure.items) > 2:
            yield f"There is no omega{self.at(self.lead)}. {self.lead['note']}"
        if self.dimensions == 0:
            yield f"The items have no more in common than chance could give them{self.at(self.shown)}."
        elif self.dimensions == 1:
            yield f"No second dimension shows among the {counted(self.shown['n'])}{self.at(self.shown)}."
        elif self.dimensions:
            yield f"The items show {_dimensions(self.shown)}{self.at(self.shown)}."
            yield from self._groups("The groups that go together are")
            first, second = (row["estimate"] for row in self.eigenvalues[:2])
            if first >= _DOMINANT * second:
                yield f"The first is over {_DOMINANT} times as large as the second, so one score can serve."

    def _groups(self, opening: str) -> Iterator[str]:
        groups: dict[int, list[str]] = {}
        for row in self.loadings:
            groups.setdefault(row["dimension"], []).append(row["item"])
        if shared := [own for key, own in groups.items() if key and len(own) > 1][:_MOST_GROUPS]:
            labelled = partial(items_listed, self.measure, limit=MOST_NUMBERS)
            named = (
                labelled(own) if self.measure.item_labels else f"items {listing(own, MOST_NUMBERS)}"
                for own in shared
            )
            rest = len(self.loadings) - sum(map(len, shared))
            yield (
                f"{opening} {'; '.join(named)}"
                + f" ({counted(rest, 'item')} in none of these)" * bool(rest)
                + "."
            )

    def results(self) -> Iterator[str]:
        """For a paper."""
        if not self.tested:
            return
        if omegas := [
            estimate_text(row, APA) + self.at(row) for row in self.omegas if row["estimate"] is not None
        ]:
            yield f"Omega was {'; '.join(omegas)}."
        for row in (row for row in self.tested if row["estimate"] is None):
            yield f"Omega could not be estimated{self.at(row)}. {row['note']}"
        if loadings := estimated(self.loadings):
            lowest, highest = (APA.coefficient(row["estimate"]) for row in (loadings[0], loadings[-1]))
            yield f"Loadings on one factor ranged from {lowest} to {highest}{self.at(self.shown)}."
        if self.tested[0]["dimensions"] is None:
            return
        found = [_dimensions(row) + self.at(row) for row in self.tested]
        if len(self.omegas) > 1 and all(row["dimensions"] == self.dimensions for row in self.omegas):
            found = [f"{_dimensions(self.shown)} {words().on} every {words().occasion}"]
        largest = [number(row["estimate"]) for row in self.eigenvalues[: max(self.dimensions or 0, 1) + 1]]
        sizes = f"; the largest eigenvalues{self.at(self.shown)} were {listing(largest)}" * bool(largest)
        yield f"Parallel analysis suggested {listing(found, len(found))}{sizes}."
        yield from self._groups("The groups that loaded together were")

    def scree_plot(self) -> Iterator[Figure]:
        if self.dimensions is not None:
            rows = self.eigenvalues[: max(_MOST_PLOTTED, self.dimensions + 2)]
            series = {
                label: [(int(row["component"]), row[name]) for row in rows]
                for label, name in (("These items", "estimate"), ("Level of chance", "chance"))
            }
            yield Figure(
                f"The dimensions of {self.measure.label}{self.at(self.shown)}",
                "A scree plot of the eigenvalues of the items' correlations. From the left, each one above "
                f"the level of chance counts as a dimension, which gives {count(self.dimensions)}.",
                Lines(series, "Component", "Eigenvalue"),
            )

    def caution(self) -> Caution:
        return Caution(
            self.measure.label * self.is_divided,
            "dimensions",
            "The items of {} show more than one dimension, which a high alpha or omega does not rule "
            "out. One sum blends them, so consider a score for each group of items.",
            Concern.MISLEADING,
        )

    def methods(self) -> Iterator[Method]:
        if self.tested:
            yield method(
                "Omega (McDonald, 1999) came from one factor fitted to the covariances by maximum "
                "likelihood, with a 95% confidence interval from the infinitesimal jackknife.",
                "mcdonald1999",
            )
        if any(row["dimensions"] is not None for row in self.tested):
            yield method(
                "Dimensions were counted by parallel analysis (Horn, 1965) of the Pearson correlations, "
                "against the 95th percentile for shuffled answers. Each eigenvalue after the first also "
                "had to exceed by 10% that percentile for simulated one-dimensional answers with the same "
                "distributions.",
                "horn1965",
            )
        if any(row["dimension"] for row in self.loadings):
            yield method("Items were grouped by their largest loading on the varimax-rotated components.")
