"""The totals and the quick analyses that suit what was found."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from retest.data.cells import cell_text
from retest.data.panel import Measure
from retest.results.formatting import counted, listing
from retest.study.draft.entries import Entry
from retest.study.draft.twins import correlations

FEWEST_SCALE_ITEMS = 3
_MOST_TABLE_VARIABLES = 4


def total(measure: Measure) -> Entry | None:
    if measure.level == "nominal" or len(measure.items) < FEWEST_SCALE_ITEMS:
        return None
    items = counted(len(measure.items), "item")
    reverse = _reversed_items(measure)
    if not reverse:
        return Entry({"sum": measure.name}, {"sum": f"The {items} add up to a score, and none is reversed."})
    values: dict[str, object] = {"sum": measure.name, "reverse": reverse}
    if measure.level == "continuous":
        values["range"] = [cell_text(float(end(measure.values))) for end in (np.nanmin, np.nanmax)]
    guess = (
        f"Answers to {listing([f'item {item}' for item in reverse])} run against the rest, and are reversed."
    )
    return Entry(values, {"sum": f"The {items} add up to a score.", "reverse": guess})


def analyses(measures: Sequence[Measure], scores: Mapping[str, Entry]) -> dict[str, Entry]:
    """Only what was asked more than once has agreement or drift."""
    repeated = [measure for measure in measures if len(measure.occasions) > 1]
    categorical = [measure.name for measure in repeated if measure.level != "continuous"]
    amounts = [measure.name for measure in repeated if measure.level == "continuous"]
    amounts += [name for name, score in scores.items() if score.values["sum"] in (*categorical, *amounts)]
    wanted = {
        "agreement": ("kappa", categorical),
        "reliability": ("icc", amounts),
        "drift": ("marginal_homogeneity", categorical),
        "consistency": ("consistency", list(scores)),
    }
    return {name: Entry({"type": kind, "measures": names}) for name, (kind, names) in wanted.items() if names}


def table_analyses(variables: Sequence[str]) -> dict[str, Entry]:
    """For a frequency table in which nothing is repeated."""
    if not 1 < len(variables) <= _MOST_TABLE_VARIABLES:
        return {}
    return {"associations": Entry({"type": "loglinear", "variables": list(variables)})}


def optional_analyses(measures: Sequence[Measure], variables: Iterable[str]) -> dict[str, Entry]:
    """Which predictors belong in a model is the user's question, so a model is only offered."""
    binary = [measure for measure in measures if measure.level == "binary" and measure.values[:1].size > 1]
    if not binary or not variables:
        return {}
    measure = max(binary, key=lambda each: len(each.items))
    axes = [
        axis for axis, levels in (("item", measure.items), ("occasion", measure.occasions)) if len(levels) > 1
    ]
    return {"predictors": Entry({"type": "gee", "measure": measure.name, "predictors": [*axes, *variables]})}


def _reversed_items(measure: Measure) -> list[str]:
    """The minority of items that clearly run against the rest."""
    people = slice(None, None, len(measure.values) // 5_000 + 1)
    sample = measure.points(people)
    answers = sample.transpose(1, 0, 2).reshape(len(measure.items), -1)
    between = correlations(answers, answers)
    signs = np.sign(between[:, [np.abs(between).sum(axis=1).argmax()]])
    signs *= np.sign(signs.sum()) or signs[0, 0]
    aligned = np.nan_to_num(answers - np.nanmean(answers)) * signs
    rest = np.diag(correlations(answers, aligned.sum(axis=0) - aligned))
    against = (signs[:, 0] < 0) & (rest < -max(0.25, 3 / np.sqrt(len(sample))))
    return [item for item, is_against in zip(measure.items, against, strict=True) if is_against and item]
