"""A fit as the rows of the stored tables. With no fit, each row says why it is empty."""

import math
from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from retest.analyses.models import tables
from retest.analyses.models.reasons import explain, explain_key, untested
from retest.analyses.models.setting import Setting, term_name, term_of
from retest.analyses.rows import as_rows, join_notes
from retest.results.formatting import counted, number
from retest.results.tables import Row, Table
from retest.stats.models import Prediction, predict
from retest.stats.models.coding import Covariate, Key
from retest.stats.models.inference import Fit, TermTest, reported_keys
from retest.stats.models.model import Reason, Tally
from retest.stats.multiplicity import adjust_p_values

_MOST_LEVELS_LISTED = 12


def stored_tables(setting: Setting, fit: Fit | None, quantities: list[Row]) -> dict[str, Table]:
    coefficients = _coefficients(setting, fit)
    predictions = predict(fit, compare=setting.compared) if fit else {}
    used = setting.model.tallies["used"]
    sizes = [
        {"quantity": "subjects", "estimate": used.people},
        {"quantity": "responses", "estimate": used.answers},
    ]
    filled = (
        tables.COEFFICIENTS.fill(coefficients.values()),
        tables.TERMS.fill(_terms(setting, fit)),
        tables.ODDS_RATIOS.fill(_odds_ratios(setting, coefficients)),
        tables.PREDICTIONS.fill(_predictions(setting, predictions)),
        tables.CONTRASTS.fill(_contrasts(setting, predictions)),
        tables.FIT.fill([*sizes, *quantities]),
        tables.CODING.fill(_coding(setting)),
        tables.LEFT_OUT.fill(_left_out(setting)),
    )
    return {table.name: table for table in filled}


def _exp(value: float) -> float:
    return math.exp(value) if abs(value) < 700 else math.nan


def _ratio(row: Row) -> Row:
    names = {"odds_ratio": "estimate", "odds_ratio_low": "ci_low", "odds_ratio_high": "ci_high"}
    return {name: _exp(row[source]) for name, source in names.items()}


def _item_label(setting: Setting, key: Key) -> str | None:
    item = dict(key).get("item")
    return None if item is None else setting.measure.item_labels.get(setting.levels["item"][item])


def _coefficients(setting: Setting, fit: Fit | None) -> dict[Key, Row]:
    model = setting.model
    if fit is None:
        absent = Reason.COMBINATION if model.tallies["complete"].people else Reason.UNUSED
        absent = Reason.NO_FIT if model.design.people else absent
        return {
            key: setting.keys(key) | {"note": explain_key(setting, key, model.missing(key) or absent)}
            for key in reported_keys(model)
        }
    keys, estimates = fit.coefficients()
    rows = {}
    for key, row in zip(keys, as_rows(**estimates.cells()), strict=True):
        rows[key] = {
            **setting.keys(key),
            **row,
            **_ratio(row),
            "label": _item_label(setting, key),
            "se_corrected": None if row["se_corrected"] == row["se"] else row["se_corrected"],
            "statistic": row["estimate"] / row["se"],
            "method": None if row["reasons"] else "z" if math.isinf(row["df"]) else "t",
            "note": explain_key(setting, key, row["reasons"]),
        }
    return rows


def _terms(setting: Setting, fit: Fit | None) -> Iterator[Row]:
    for term in setting.terms:
        test = (fit.tests.get(term) if fit else None) or TermTest(reason=untested(setting, term))
        remarks = [explain(test.reason)]
        if not test.reason and (lost := len(setting.model.coding.keys(term)) - test.df):
            remarks.append(f"The test leaves out {counted(lost, 'coefficient')} that the data cannot test.")
        if not test.reason and any(set(term) < set(other) for other in setting.terms):
            remarks.append(
                "It is in an interaction, so this is its effect at the other predictor's reference or 0."
            )
        yield {"term": term_name(term), **test.cells(), "note": join_notes(*remarks)}


def _odds_ratios(setting: Setting, coefficients: Mapping[Key, Row]) -> Iterator[Row]:
    for key, row in coefficients.items():
        if not key or "item" in term_of(key) or setting.model.missing(key) is Reason.UNUSED:
            continue
        steps, comparisons = zip(*(_comparison(setting, *part) for part in key), strict=True)
        ratios = {
            name: _exp(math.prod(steps) * row.get(name, math.nan))
            for name in ("estimate", "ci_low", "ci_high")
        }
        yield {
            **setting.keys(key),
            **ratios,
            "comparison": " × ".join(comparisons),
            "p_value": row.get("p_value"),
            "note": row["note"],
        }


def _comparison(setting: Setting, name: str, level: int | None) -> tuple[float, str]:
    """A continuous predictor moves by the power of ten that is nearest to its SD."""
    predictor, label = setting.model.coding.predictors[name], setting.labels[name]
    if isinstance(predictor, Covariate):
        whole = np.isinf(predictor.scale) or 0.1 < predictor.scale < 1
        step = 1.0 if whole else 10.0 ** round(math.log10(predictor.scale))
        return step, f"{label}, per {number(step).removesuffix('.00')} more"
    return 1.0, f"{label}: {setting.levels[name][level or 0]} vs {setting.levels[name][predictor.reference]}"


def _predictions(setting: Setting, predictions: Mapping[str, Prediction]) -> Iterator[Row]:
    for name, prediction in predictions.items():
        for level, row in enumerate(as_rows(n=prediction.people, **prediction.probabilities.cells())):
            if row["n"]:
                key, note = ((name, level),), explain(prediction.logits.reasons[level])
                yield setting.keys(key) | row | {"label": _item_label(setting, key), "note": note}


def _contrasts(setting: Setting, predictions: Mapping[str, Prediction]) -> Iterator[Row]:
    for name, each in predictions.items():
        adjusted = adjust_p_values(each.log_odds.p_value)
        rows = as_rows(**each.differences.cells()), as_rows(**each.log_odds.cells())
        for pair, difference, tested, p_adjusted in zip(each.pairs, *rows, adjusted, strict=True):
            first, second = (setting.levels[name][level] for level in pair)
            yield {
                "term": name,
                "first": first,
                "second": second,
                **difference,
                "ci_low": max(difference["ci_low"], -1),
                "ci_high": min(difference["ci_high"], 1),
                **_ratio(tested),
                "df": tested["df"],
                "p_value": tested["p_value"],
                "p_adjusted": p_adjusted,
                "note": explain(difference["reasons"] or tested["reasons"]),
            }


def _coding(setting: Setting) -> Iterator[Row]:
    """A row for each level that anyone has. Of many levels, only those that are not ordinary ones."""
    for name, predictor in setting.model.coding.predictors.items():
        if isinstance(predictor, Covariate):
            people = setting.model.tallies["complete"].people
            yield {"term": name, "type": "continuous", "role": "per unit, not centred", "n": people}
            continue
        held = np.flatnonzero(predictor.people).tolist()
        for level in held:
            role = (
                "set aside"
                if not predictor.kept[level]
                else "reference"
                if level == predictor.reference
                else None
            )
            if role or len(held) <= _MOST_LEVELS_LISTED:
                kind = f"categorical, {counted(len(held), 'level')}"
                yield setting.keys(((name, level),)) | {
                    "type": kind,
                    "role": role,
                    "n": predictor.people[level],
                }


def _left_out(setting: Setting) -> Iterator[Row]:
    asked = Tally(setting.people, setting.people * math.prod(setting.measure.values.shape[1:]))
    steps = pairwise((asked, *setting.model.tallies.values()))
    for name, (before, after) in zip(tables.LEFT_OUT.keys[0].labels, steps, strict=True):
        if before != after:
            yield {
                "reason": name,
                "n": before.people - after.people,
                "answers": before.answers - after.answers,
            }
