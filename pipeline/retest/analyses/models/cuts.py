"""The check of proportional odds, and what stands in for a predictor that fails it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations
from typing import cast

import numpy as np

from retest.analyses.models import tables
from retest.analyses.models.outcome import from_category
from retest.analyses.models.reasons import explain
from retest.analyses.models.setting import Setting, term_name
from retest.analyses.models.sizes import Sizes
from retest.analyses.models.stored_tables import stored_tables
from retest.analyses.privacy import FEWEST_DESCRIBED, too_small
from retest.results.tables import Row, Table
from retest.stats.models import ConvergenceError, fit_gee
from retest.stats.models.building import dichotomised
from retest.stats.models.coding import Term
from retest.stats.models.family import Ordinal
from retest.stats.models.proportional import OddsCheck, checked_cuts, proportional_odds

_NO_SINGLE_RATIO = (
    "Its effect differs along the scale, so no single odds ratio holds. Quote those at each cut."
)
_FROM_CUT = "Its effect differs along the scale, so this comes from a logistic GEE of this cut alone."


def checked(
    setting: Setting, stored: Mapping[str, Table]
) -> tuple[dict[str, Table], dict[Term, list[Sizes]]]:
    """An ordinal model's tables, and for each term that fails the check the two cuts that differ most."""
    checks = proportional_odds(setting.model)
    failing = [term for term, check in checks.items() if check.fails]
    cuts = list(_cuts(setting)) if failing else []
    names = [term_name(term) for term in failing]
    added = (
        tables.PROPORTIONAL_ODDS.fill(_check_row(term, check) for term, check in checks.items()),
        tables.CUTS.fill(row for name in names for cut in cuts for row in _cut_rows(name, cut)),
        tables.SHARES.fill(_shares(setting)),
    )
    headline = next((cut for cut in cuts if cut.setting.outcome.event == setting.outcome.event), None)
    mended = {name: _mended(table, names, headline) for name, table in stored.items()}
    return mended | {table.name: table for table in added}, {t: _furthest_apart(t, cuts) for t in failing}


def _cuts(setting: Setting) -> Iterator[Sizes]:
    """The logistic GEE of lying above each cut."""
    family = cast(Ordinal, setting.model.family)
    for category in family.categories[checked_cuts(family) + 1].tolist():
        event = from_category(setting.measure, category)
        outcome = replace(setting.outcome, event=event, told=f"the chance of {event}")
        try:
            own = replace(setting, model=dichotomised(setting.model, category), outcome=outcome)
            yield Sizes(own, stored_tables(own, fit_gee(own.model), []))
        except ConvergenceError:
            continue


def _check_row(term: Term, check: OddsCheck) -> Row:
    verdict = "fails" if check.fails else "slight" if check.departs else "holds"
    return check.test.cells() | {
        "term": term_name(term),
        "p_adjusted": check.p_adjusted,
        "misfit": check.misfit or None,
        "proportional": None if check.test.reason else verdict,
        "note": explain(check.test.reason),
    }


def _cut_rows(name: str, cut: Sizes) -> Iterator[Row]:
    rows = {row["level"]: row for row in cut.stored["predictions"].where(term=name).rows}
    for row in cut.stored["odds_ratios"].where(term=name).rows:
        ratio = {
            "odds_ratio": row["estimate"],
            "odds_ratio_low": row["ci_low"],
            "odds_ratio_high": row["ci_high"],
        }
        own = rows.get(row["level"], {"term": name, "level": row["level"]})
        rows[row["level"]] = (
            own | ratio | {"comparison": row["comparison"], "note": row["note"] or own.get("note")}
        )
    return (row | {"answer": cut.setting.outcome.event} for row in rows.values())


def _mended(table: Table, names: list[str], headline: Sizes | None) -> Table:
    """The coefficients stay as other programs print them. Nothing else of a failing term rests on them."""

    def rows(name: str) -> Iterator[Row]:
        own = table.where(term=name).rows
        if name not in names:
            yield from own
        elif table.name == "coefficients":
            yield from (row | {"note": row["note"] or _NO_SINGLE_RATIO} for row in own)
        elif headline and table.name != "odds_ratios":
            yield from (
                row | {"note": row["note"] or _FROM_CUT}
                for row in headline.stored[table.name].where(term=name).rows
            )
        else:
            kept = (*(key.name for key in table.keys), "comparison", "n")
            yield from ({key: row.get(key) for key in kept} | {"note": _NO_SINGLE_RATIO} for row in own)

    if not names or table.name not in ("coefficients", "odds_ratios", "predictions", "contrasts"):
        return table
    return table.fill(row for name in dict.fromkeys(row["term"] for row in table.rows) for row in rows(name))


def _furthest_apart(term: Term, cuts: list[Sizes]) -> list[Sizes]:
    """An effect that is not finite at one cut is far from any other. Of equals, the outer cuts are taken."""

    def effects(cut: Sizes) -> list[float]:
        table = cut.stored["odds_ratios"].where(term=term_name(term))
        return [np.log(row["estimate"]) if row["estimate"] else 1e3 for row in table.rows]

    def distance(pair: tuple[int, int]) -> tuple[float, int]:
        gaps = (abs(a - b) for a, b in zip(*(effects(cuts[at]) for at in pair), strict=False))
        return round(max(gaps, default=0), 6), pair[1] - pair[0]

    return [cuts[at] for at in max(combinations(range(len(cuts)), 2), key=distance, default=range(len(cuts)))]


def _shares(setting: Setting) -> Iterator[Row]:
    categories = setting.measure.categories
    for name, factor in setting.factors.items():
        counts, (_, covering) = (
            setting.model.category_counts(name, len(categories)),
            too_small(dict(enumerate(factor.people))),
        )
        for level in np.flatnonzero(factor.people >= FEWEST_DESCRIBED).tolist():
            shares = zip(categories, counts[level] / counts[level].sum(), strict=True)
            keys = setting.keys(((name, level),)) | {"n": factor.people[level]}
            yield from (
                keys | {"category": category, "observed": share}
                for category, share in shares
                if level not in covering
            )
