"""The Bland-Altman plot of one item."""

from collections.abc import Mapping

import numpy as np

from retest.data.panel import Measure
from retest.results.figures import BlandAltman, Figure
from retest.results.formatting import counted, number
from retest.results.tables import Row
from retest.stats.arrays import Floats, Integers
from retest.stats.intraclass import complete_cases

_MOST_POINTS = 1600
_GRID = 40


def bland_altman(measure: Measure, item: str | None, counts: Integers, errors: Mapping[str, Row]) -> Figure:
    first, second = measure.occasions
    scores, people = complete_cases(measure.points(np.s_[:, measure.items.index(item)]), counts)
    spots = _distinct_points(scores.mean(axis=1), scores[:, 1] - scores[:, 0], people)
    means, differences, sizes = (each.tolist() for each in spots)
    bias, lower, upper = (errors[name]["estimate"] for name in ("bias", "lower_limit", "upper_limit"))
    axes = f"Mean of {first} and {second}", f"{second} minus {first}"
    return Figure(
        f"Bland-Altman plot of {measure.item_name(item)}",
        f"The difference between the two scores against their mean, for {counted(people.sum())}. The lines "
        f"mark the mean difference, {number(bias)}, and the limits of agreement, {number(lower)} and "
        f"{number(upper)}.",
        BlandAltman(means, differences, sizes, bias, lower, upper, *axes),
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
