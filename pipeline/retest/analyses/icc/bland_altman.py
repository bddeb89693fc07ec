"""The Bland-Altman plot of one item."""

import numpy as np

from retest.analyses.icc.errors import ItemErrors
from retest.data.panel import Measure
from retest.results.figures import BlandAltman, Figure, Limits
from retest.results.formatting import counted, number
from retest.stats.anova import complete_cases
from retest.stats.arrays import Floats, Integers

_MOST_POINTS = 1600
_GRID = 40


def bland_altman(measure: Measure, item: str | None, counts: Integers, errors: ItemErrors) -> Figure:
    first, second = measure.occasions
    scores, _, rows = complete_cases(measure.points(np.s_[:, measure.items.index(item)]), counts)
    people = counts[rows]
    spots = _distinct_points(scores.mean(axis=1), scores[:, 1] - scores[:, 0], people)
    means, differences, sizes = (each.tolist() for each in spots)
    bias = errors.overall["bias"]["estimate"]
    limits = [
        Limits(own["lower_limit"]["estimate"], own["upper_limit"]["estimate"], own["sem"].get("up_to"))
        for own in errors.parts
    ]
    marked = (
        " at each level" if errors.levels else f", {number(limits[0].lower)} and {number(limits[0].upper)}"
    )
    axes = f"Mean of {first} and {second}", f"{second} minus {first}"
    return Figure(
        f"Bland-Altman plot of {measure.item_name(item)}",
        f"The difference between the two scores against their mean, for {counted(people.sum())}. The lines "
        f"mark the mean difference, {number(bias)}, and the limits of agreement{marked}.",
        BlandAltman(means, differences, sizes, bias, limits, *axes),
    )


def _distinct_points(means: Floats, differences: Floats, people: Integers) -> tuple[Floats, Floats, Integers]:
    """People on one spot become one point. Past a readable number, so do those in one cell of a grid."""
    spots, spot = np.unique(means + 1j * differences, return_inverse=True)
    if len(spots) > _MOST_POINTS:
        across, up = (
            np.digitize(axis, np.histogram_bin_edges(axis, _GRID)[1:-1]) for axis in (means, differences)
        )
        spot = np.unique(across * _GRID + up, return_inverse=True)[1]
    sizes = np.bincount(spot, people)
    return (
        np.bincount(spot, people * means) / sizes,
        np.bincount(spot, people * differences) / sizes,
        sizes.astype(int),
    )
