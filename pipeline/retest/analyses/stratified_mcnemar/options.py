"""The options of the stratified McNemar analysis, and their check against the data."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from pydantic import Field

from retest.analyses.drift import McNemarOptions
from retest.analyses.in_pairs import PairOptions
from retest.analyses.options import Needs, Use, grouping_problems
from retest.data.panel import Panel, Variable
from retest.data.spec import Names
from retest.errors import Problem
from retest.results.formatting import count, listing
from retest.stats.arrays import Integers
from retest.stats.crosstab import crosstab
from retest.stats.error_rates.likelihood import MOST_STRATA

BUILT_IN = ("homogeneous", "heterogeneous", "best")


class StratifiedMcNemarOptions(McNemarOptions, PairOptions):
    needs = Needs(
        ("binary",),
        "The error-rate model is for two categories. Use marginal_homogeneity with by, or icc for scores.",
    )

    strata: str
    """The variable whose categories are the strata."""
    partitions: dict[str, list[Names]] = Field(default_factory=dict)
    """Models of your own, by name. Each lists the sets of strata that share an error rate."""

    def variables_used(self) -> Iterator[Use]:
        yield from super().variables_used()
        yield "strata", self.strata

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        if unusable := list(grouping_problems(panel, "strata", self.strata)):
            yield from unusable
            return
        variable = panel.variables[self.strata]
        occupied = occupied_strata(panel, variable)
        if len(occupied) > MOST_STRATA:
            yield Problem(
                f"'{self.strata}' makes {count(len(occupied))} strata; the limit is {count(MOST_STRATA)}. "
                "Use a variable with fewer categories.",
                ("strata",),
            )
        for name, sets in self.partitions.items():
            for text in _partition_faults(name, sets, variable, occupied):
                yield Problem(text, ("partitions", name))

    def named_partitions(self, variable: Variable) -> dict[str, Integers]:
        """For each partition, the number of the set that each category of the variable is in."""
        numbered = {}
        for name, sets in self.partitions.items():
            holder = {
                variable.position(stratum): number for number, strata in enumerate(sets) for stratum in strata
            }
            numbered[name] = np.array([holder.get(place, -1) for place in range(len(variable.categories))])
        return numbered


def occupied_strata(panel: Panel, variable: Variable) -> Integers:
    return np.flatnonzero(
        crosstab([variable.values[:, :, 0]], [len(variable.categories)], panel.sample.counts)[0]
    )


def _partition_faults(
    name: str, sets: list[list[str]], variable: Variable, occupied: Integers
) -> Iterator[str]:
    if name in BUILT_IN:
        yield f"'{name}' is a model that is always fitted. Give the partition another name."
    listed = [stratum for strata in sets for stratum in strata]
    times = Counter(variable.position(stratum) for stratum in listed)
    if unknown := [f"'{stratum}'" for stratum in listed if variable.position(stratum) is None]:
        known = listing(variable.categories, 20, "or")
        yield f"'{variable.name}' has no category {listing(unknown, 8, 'or')}. Use {known}."
    elif absent := [variable.categories[place] for place in occupied.tolist() if not times[place]]:
        yield f"partition '{name}' leaves out {listing(absent)}. Put each stratum in a set, if only its own."
    if repeated := [stratum for place, stratum in enumerate(variable.categories) if times[place] > 1]:
        yield f"partition '{name}' lists {listing(repeated)} more than once. Put each stratum in one set."
