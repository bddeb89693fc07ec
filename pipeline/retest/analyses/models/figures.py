"""The figures of a model."""

from collections.abc import Collection, Iterator, Mapping

from retest.analyses.headlines import point
from retest.analyses.models.setting import Setting
from retest.results.figures import Figure, Intervals, Margins
from retest.results.formatting import sentence_case
from retest.results.tables import Row, Table
from retest.results.words import words
from retest.stats.models.coding import Term

_MOST_BARS = 16


def model_figures(
    setting: Setting, stored: Mapping[str, Table], kind: str, failing: Collection[Term]
) -> list[Figure]:
    """The first stands in the body. Other than for binary answers, it is of shares or means."""
    effects = list(_effects(setting, stored[setting.outcome.effects], kind))
    items = list(_items(setting, stored["predictions"]))
    if setting.model.family.name == "binary":
        return [*effects, *items]
    means = list(_means(setting, stored["predictions"]))
    if setting.outcome.linear:
        return [*means, *effects, *items]
    uneven = [term[0] for term in failing if len(term) == 1 and term != ("item",)]
    others = [name for name in setting.factors if name not in (*uneven, "item")]
    return [
        *_shares(setting, stored["shares"], uneven),
        *means,
        *_shares(setting, stored["shares"], others),
        *items,
        *effects,
    ]


def _effects(setting: Setting, effects: Table, kind: str) -> Iterator[Figure]:
    outcome, interacts = setting.outcome, any(len(term) > 1 for term in setting.terms)
    if points := [point(row["comparison"], row) for row in effects.rows if _has_limits(row)]:
        name = sentence_case(outcome.effect)
        yield Figure(
            f"{name}s",
            f"The {kind} {outcome.effect}s with their 95% intervals. An interval that crosses "
            f"{outcome.no_effect} leaves the direction open."
            + " A predictor in an interaction is averaged over the other."
            * interacts,
            Intervals(points, name, outcome.no_effect, "no effect", log=not outcome.linear),
        )


def _has_limits(row: Row) -> bool:
    return row["ci_low"] is not None and row["ci_high"] is not None


def _label(setting: Setting, row: Row) -> str:
    name = row["term"]
    return f"{setting.labels[name]}: {row['level']}" if name in setting.factors else str(row["label"])


def _predicted(setting: Setting) -> tuple[str, str]:
    """In words, and as the name of an axis."""
    if setting.outcome.linear:
        return f"The mean of {setting.measure.label}", "Mean"
    return f"The chance of answering {setting.outcome.event}", "Probability"


def _means(setting: Setting, predictions: Table) -> Iterator[Figure]:
    told, axis = _predicted(setting)
    rows = [row for row in predictions.rows if row["term"] != "item" and row["estimate"] is not None]
    crossed = {name for row in rows if ":" in row["term"] for name in row["term"].split(":")}
    rows = [row for row in rows if row["term"] not in crossed]
    if any(map(_has_limits, rows)):
        yield Figure(
            f"Predicted {axis.lower()} by predictor",
            f"{told} if {words().everyone} had that value and the other predictors stayed as they are, with "
            "its 95% interval.",
            Intervals(
                [point(_label(setting, row), row) for row in rows], axis, percent=not setting.outcome.linear
            ),
        )


def _items(setting: Setting, predictions: Table) -> Iterator[Figure]:
    told, axis = _predicted(setting)
    rows = [row for row in predictions.where(term="item").rows if row["estimate"] is not None]
    if len(rows) > 1 and any(map(_has_limits, rows)):
        rows.sort(key=lambda row: -row["estimate"])
        points = [point(setting.measure.numbered(row["level"]), row) for row in rows]
        yield Figure(
            f"Predicted {axis.lower()} by item",
            f"{told} {'on' if setting.outcome.linear else 'to'} each item, averaged over the "
            f"{words().people}, with its 95% interval.",
            Intervals(points, axis, percent=not setting.outcome.linear),
        )


def _shares(setting: Setting, shares: Table, names: Collection[str]) -> Iterator[Figure]:
    bars: dict[str, list[float]] = {}
    for row in shares.rows:
        if row["term"] in names:
            bars.setdefault(_label(setting, row), []).append(row["observed"])
    if 1 < len(bars) <= _MOST_BARS:
        yield Figure(
            "The answers at each level",
            "The share of each answer as it was given, with no allowance for the other predictors.",
            Margins(setting.measure.categories, bars, cumulative=True),
        )
