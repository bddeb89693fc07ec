"""The options of `consistency`."""

from collections.abc import Iterator

from pydantic import Field

from retest.analyses.options import MeasuresOptions, Needs
from retest.data.panel import Measure, Panel
from retest.data.spec import Names
from retest.errors import Problem, near_name
from retest.results.formatting import listing
from retest.stats.jackknife import Interval


class ConsistencyOptions(MeasuresOptions):
    needs = Needs(
        ("binary", "ordinal", "continuous"),
        "Alpha is about the sum of the items, and unordered codes cannot be added. "
        "Use kappa for their stability.",
        occasions=1,
        items=2,
    )

    without_design = ""

    interval: Interval = "robust"
    """robust holds on rare and floored items; normal is Feldt's, and reproduces SPSS and R."""
    criterion: float = Field(default=0.7, ge=0, le=1)
    """The lowest alpha that is good enough."""
    reverse: Names = Field(default_factory=list)
    """Items of a battery that are scored from the other end. A score brings its own."""

    def measure_in(self, panel: Panel, name: str) -> Measure:
        return panel.items_of(name)

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        items = [item for name in self.measures for item in panel.measures[name].items if item]
        for item in self.reverse:
            if any(panel.measures[name].key for name in self.measures) and item not in items:
                yield Problem(f"a score has its own 'reverse'. List '{item}' there.", ("reverse",))
            elif item not in items:
                text = f"there is no item '{item}' in {listing(self.measures, conjunction='or')}."
                yield Problem(text + near_name(item, items), ("reverse",))
            elif items.count(item) > 1:
                text = (
                    f"more than one measure has an item '{item}'. Give each measure an analysis of its own."
                )
                yield Problem(text, ("reverse",))
