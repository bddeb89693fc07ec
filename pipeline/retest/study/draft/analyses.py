"""The totals and the quick analyses that suit what was found."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from retest.data.cells import cell_text
from retest.data.panel import Measure
from retest.results.formatting import counted, listing
from retest.stats.arrays import divide
from retest.study.draft.entries import Entry
from retest.study.draft.evidence import Likeness, correlation, sample_rows

_MOST_TABLE_VARIABLES = 4
_MOST_ITEMS_COMPARED = 150


def total(measure: Measure, counts: NDArray[np.int64]) -> Entry | None:
    """None unless the items hold together: one component stands out, and no second one."""
    rows, step = sample_rows(counts), len(measure.items) // _MOST_ITEMS_COMPARED + 1
    answers = measure.points(np.s_[rows, :, :4]).transpose(1, 0, 2).reshape(len(measure.items), -1)
    sizes, components = np.linalg.eigh(Likeness(answers[::step], answers[::step]).correlation)
    # The largest eigenvalue that unrelated items reach (Marchenko and Pastur).
    by_chance = (1 + np.sqrt(len(sizes) / len(rows))) ** 2
    if sizes[-1] <= by_chance or sizes[-2] > max(by_chance, sizes[-1] / 2):
        return None
    centred = np.nan_to_num(answers - divide(np.nansum(answers, 1), (~np.isnan(answers)).sum(1))[:, None])
    signs = np.sign(centred @ (components[:, -1] @ centred[::step]))
    signs *= np.sign(signs.sum()) or signs[0]
    # The minority are reversed, if they clearly run against the rest.
    every, bar = signs @ centred, -max(0.25, 3 / np.sqrt(len(rows)))
    against = [at for at in np.flatnonzero(signs < 0) if correlation(answers[at], every + centred[at]) < bar]
    guess, reverse = (
        f"The {counted(len(signs), 'item')} add up to a score",
        [measure.items[at] for at in against],
    )
    if not reverse:
        return Entry({"sum": measure.name}, {"sum": f"{guess}, and none is reversed."})
    values: dict[str, object] = {"sum": measure.name, "reverse": reverse}
    guess += f", after reversing {counted(len(reverse), 'item')}: {listing(list(map(str, reverse)), 12)}"
    if measure.level == "continuous":
        values["range"] = ends = [cell_text(float(end(measure.values))) for end in (np.nanmin, np.nanmax)]
        guess += f", on a scale from {' to '.join(ends)}"
    return Entry(values, {"sum": f"{guess}."})


def analyses(measures: Sequence[Measure], scores: Mapping[str, Entry], table: list[str]) -> dict[str, Entry]:
    """`table` are the variables of a frequency table in which nothing is repeated."""
    if 1 < len(table) <= _MOST_TABLE_VARIABLES:
        return {"associations": Entry({"type": "loglinear", "variables": table})}
    repeated = {measure.name: measure for measure in measures if len(measure.occasions) > 1}
    totals = {score.values["sum"]: name for name, score in scores.items()}
    categorical = [name for name, measure in repeated.items() if measure.level != "continuous"]
    amounts = {name: measure for name, measure in repeated.items() if measure.level == "continuous"}
    amounts |= {totals[name]: measure for name, measure in repeated.items() if name in totals}
    wanted = {
        "agreement": ("kappa", categorical),
        "reliability": ("icc", list(amounts)),
        "drift": (
            "marginal_homogeneity",
            [name for name in categorical if repeated[name].across != "repeat"],
        ),
        # Where nothing is repeated, whether the items hold together is the one question left.
        "consistency": (
            "consistency",
            [*scores] if repeated else [totals.get(m.name, m.name) for m in measures],
        ),
        "sources_of_error": ("generalizability", [name for name in amounts if amounts[name].crossed]),
    }
    return {name: Entry({"type": kind, "measures": names}) for name, (kind, names) in wanted.items() if names}


def optional_analyses(measures: Sequence[Measure], variables: Iterable[str]) -> dict[str, object]:
    """Which predictors belong in a model is the user's question, so a model is only offered."""
    binary = [measure for measure in measures if measure.level == "binary" and measure.values[:1].size > 1]
    if not binary or not variables:
        return {}
    measure = max(binary, key=lambda each: len(each.items))
    axes = ["item"] * (len(measure.items) > 1) + list(measure.facets) * (len(measure.occasions) > 1)
    return {"predictors": {"type": "gee", "measure": measure.name, "predictors": [*axes, *variables]}}
