"""A fit as the rows of the stored tables. With no fit, each row says why it is empty."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import pairwise

import numpy as np

from retest.analyses.models import tables
from retest.analyses.models.reasons import explain, explain_key, untested
from retest.analyses.models.setting import Setting, amount, term_name, term_of
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import as_rows, join_notes
from retest.results.formatting import counted, listing
from retest.results.tables import Row, Table
from retest.stats.models import GeeFit, Prediction, predict, term_tests
from retest.stats.models.coding import Covariate, Key, Term
from retest.stats.models.family import Ordinal
from retest.stats.models.inference import Fit, ModelEstimate, TermTest, normal_degrees, reported_keys
from retest.stats.models.model import Reason, Tally
from retest.stats.models.predictions import predict_at
from retest.stats.multiplicity import adjust_p_values

_MOST_LEVELS_LISTED = 12
_NONE_AT = "No answer in the fit has this category, so it needs no threshold."
_NONE_ABOVE = "No answer in the fit lies above this category, so it needs no threshold."


def stored_tables(setting: Setting, fit: Fit | None, quantities: list[Row]) -> dict[str, Table]:
    coefficients = _coefficients(setting, fit)
    interacts = any(len(term) > 1 for term in setting.terms)
    effects = _coefficients(setting, fit, averaged=True) if interacts else coefficients
    tests = fit.tests if fit else term_tests(setting.model)
    predictions = predict(fit, compare=setting.compared) if fit else {}
    used = setting.model.tallies["used"]
    sizes = [
        {"quantity": "subjects", "estimate": used.people},
        {"quantity": "responses", "estimate": used.answers},
    ]
    rows = (
        [*_thresholds(setting, fit), *coefficients.values()],
        _effects(setting, effects),
        [*_predictions(setting, predictions), *(_on_grids(setting, fit) if fit else ())],
        _contrasts(setting, predictions, tests),
        [*sizes, *quantities],
    )
    answer = {"answer": setting.outcome.event}
    first, *others = (
        table.fill(row | answer for row in each)
        for table, each in zip(tables.BY_LEVEL[setting.measure.level], rows, strict=True)
    )
    filled = (
        first,
        tables.TERMS.fill(_terms(setting, tests)),
        *others,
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


def _without_fit(setting: Setting) -> Reason:
    if setting.model.design.people:
        return Reason.NO_FIT
    return Reason.COMBINATION if setting.model.tallies["complete"].people else Reason.UNUSED


def _coefficients(setting: Setting, fit: Fit | None, *, averaged: bool = False) -> dict[Key, Row]:
    model = setting.model
    if fit is None:
        absent = _without_fit(setting)
        return {
            key: setting.keys(key) | {"note": explain_key(setting, key, model.missing(key) or absent)}
            for key in reported_keys(model)
        }
    keys, estimates = fit.coefficients(averaged=averaged)
    rows = list(_tested(estimates))
    if isinstance(fit, GeeFit) and fit.robust is not fit.covariance and not averaged:
        robust = replace(fit, covariance=fit.robust, degrees=normal_degrees).coefficients()[1].se
        for row, se in zip(rows, robust.tolist(), strict=True):
            row["se_robust"] = None if row["reasons"] else se
    return {
        key: setting.keys(key)
        | row
        | _ratio(row)
        | {"label": _item_label(setting, key), "note": explain_key(setting, key, row["reasons"])}
        for key, row in zip(keys, rows, strict=True)
    }


def _tested(estimates: ModelEstimate) -> Iterator[Row]:
    for row in as_rows(**estimates.cells()):
        yield row | {
            "se_corrected": None if row["se_corrected"] == row["se"] else row["se_corrected"],
            "statistic": row["estimate"] / row["se"],
            "method": None if row["reasons"] else "z" if math.isinf(row["df"]) else "t",
            "note": explain(row["reasons"]),
        }


def _thresholds(setting: Setting, fit: Fit | None) -> Iterator[Row]:
    family = setting.model.family
    if not isinstance(family, Ordinal):
        return
    found = dict(zip(family.categories[:-1].tolist(), _tested(fit.thresholds()), strict=True)) if fit else {}
    for at, category in enumerate(setting.measure.categories[:-1]):
        unused = _NONE_ABOVE if at == family.categories[-1] else _NONE_AT
        row = found.get(at, {"note": unused if fit else explain(_without_fit(setting))})
        yield row | {"term": "threshold", "level": category}


def _averaging(setting: Setting, term: Term) -> str | None:
    return f"It is averaged over {listing(partners)}." if (partners := setting.partners(term)) else None


def _terms(setting: Setting, tests: Mapping[Term, TermTest]) -> Iterator[Row]:
    for term in setting.terms:
        test = tests.get(term) or TermTest(reason=untested(setting, term))
        note = explain(test.reason) or join_notes(_extent(setting, term, test), _averaging(setting, term))
        yield {"term": term_name(term), **test.cells(), "note": note}


def _extent(setting: Setting, term: Term, test: TermTest) -> str | None:
    """What the test holds that the estimates do not, or the reverse."""
    if len(term) == 1 and setting.unanimous(term[0]) and test.by_score:
        return "p comes from all levels, those with one outcome too."
    lost = len(setting.model.coding.keys(term)) - test.df
    return (
        f"The test leaves out {counted(lost, 'coefficient')} that the data cannot test." if lost > 0 else None
    )


def _effects(setting: Setting, coefficients: Mapping[Key, Row]) -> Iterator[Row]:
    for key, row in coefficients.items():
        if not key or "item" in term_of(key) or setting.model.missing(key) is Reason.UNUSED:
            continue
        steps, comparisons = zip(*(_comparison(setting, *part) for part in key), strict=True)
        sizes = {
            name: (float if setting.outcome.linear else _exp)(math.prod(steps) * row.get(name, math.nan))
            for name in ("estimate", "ci_low", "ci_high")
        }
        yield {
            **setting.keys(key),
            **sizes,
            "comparison": " × ".join(comparisons),
            "n": setting.model.design.people,
            "p_value": row.get("p_value"),
            "note": row["note"] or _averaging(setting, term_of(key)),
        }


def _comparison(setting: Setting, name: str, level: int | None) -> tuple[float, str]:
    """A continuous predictor moves by the power of ten that is nearest to its SD."""
    predictor, label = setting.model.coding.predictors[name], setting.labels[name]
    if isinstance(predictor, Covariate):
        whole = np.isinf(predictor.scale) or 0.1 < predictor.scale < 1
        step = 1.0 if whole else 10.0 ** round(math.log10(predictor.scale))
        return step, f"{label}, per {amount(step)} more"
    return 1.0, f"{label}: {setting.levels[name][level or 0]} vs {setting.levels[name][predictor.reference]}"


def _predictions(setting: Setting, predictions: Mapping[str, Prediction]) -> Iterator[Row]:
    """A level with one outcome has that outcome as its estimate. The share of a few people is withheld."""
    for name in dict.fromkeys([*predictions, *setting.factors]):
        factor, prediction = setting.factors.get(name), predictions.get(name)
        people = prediction.people if prediction else setting.factors[name].people
        cells = prediction.means.cells() if prediction else {}
        for level, row in enumerate(as_rows(n=people, **cells)):
            key, share = ((name, level),), factor.means[level] if factor else None
            reason = (
                prediction.means.reasons[level]
                if prediction
                else setting.model.missing(key) or _without_fit(setting)
            )
            share = share if row["n"] >= FEWEST_DESCRIBED else None
            if row["n"]:
                about = {"label": _item_label(setting, key), "observed": share, "note": explain(reason)}
                yield (
                    setting.keys(key)
                    | row
                    | about
                    | ({"estimate": share} if factor and factor.unanimous[level] else {})
                )


def _on_grids(setting: Setting, fit: Fit) -> Iterator[Row]:
    for term in setting.terms:
        if grid := setting.grid(term):
            found = predict_at(fit, grid)
            for cell, row in zip(grid, as_rows(**found.means.cells() | {"n": found.people}), strict=True):
                levels, labels = zip(*(setting.value_names(*each) for each in cell.items()), strict=True)
                keys = {"term": term_name(term), "level": ":".join(levels), "label": ", ".join(labels)}
                yield row | keys | {"note": explain(row["reasons"])}


def _contrasts(
    setting: Setting, predictions: Mapping[str, Prediction], tests: Mapping[Term, TermTest]
) -> Iterator[Row]:
    for name, each in predictions.items():
        p_values, test = each.effects.p_value, tests.get((name,))
        if test and test.df == len(each.pairs) == 1 and test.n == setting.model.design.people:
            # One question has one p-value, whichever test the term got.
            p_values = np.where(np.isnan(p_values), np.nan, test.p_value)
        reach = math.inf if setting.outcome.linear else 1
        adjusted = adjust_p_values(p_values)
        rows = as_rows(**each.differences.cells()), as_rows(**each.effects.cells())
        for pair, difference, tested, p_value, p_adjusted in zip(
            each.pairs, *rows, p_values, adjusted, strict=True
        ):
            first, second = (setting.levels[name][level] for level in pair)
            yield {
                "term": name,
                "first": first,
                "second": second,
                **difference,
                "n": setting.model.design.people,
                "se": difference["se_corrected"],
                "ci_low": max(difference["ci_low"], -reach),
                "ci_high": min(difference["ci_high"], reach),
                **_ratio(tested),
                "df": tested["df"],
                "p_value": p_value,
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
