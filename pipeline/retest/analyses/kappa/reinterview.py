"""What statistical agencies report of a reinterview: the difference rates and the index of inconsistency."""

from collections.abc import Iterator, Sequence

import numpy as np

from retest.analyses.bibliography import method
from retest.analyses.headlines import estimated
from retest.analyses.kappa.paired import Paired
from retest.analyses.rows import NOBODY, Cells, first_reason, row_name, selected
from retest.data.panel import Measure
from retest.results.columns import CATEGORY, NOTE, P_ADJUSTED, P_VALUE, PAIR, SE, N, estimate, limits
from retest.results.formatting import Style, count, listing, points, signed
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.arrays import ALPHA
from retest.stats.results import Estimate

_LOW_UNDER, _HIGH_OVER, _MOST_SHOWN = 0.2, 0.5, 40
_QUANTITIES = {
    "gross_difference": "gross difference rate",
    "net_difference": "net difference rate",
    "inconsistency": "index of inconsistency",
}
_CAPTION = (
    "In percent. The gross rate is the share who gave an answer exactly once, and the net rate is second "
    "minus first. The index is 100 × (1 − kappa): low under 20, and high over 50. A row without a category "
    "is for the whole question."
)
_BAND = Column("band", "Inconsistency")
REINTERVIEW = Table(
    "reinterview",
    "Reinterview measures",
    (*PAIR, CATEGORY, Column("quantity", "Quantity", labels=_QUANTITIES)),
    (
        N,
        *estimate(kind=Kind.POINTS),
        Column(SE.name, SE.heading, Kind.POINTS),
        P_VALUE,
        P_ADJUSTED,
        _BAND,
        NOTE,
    ),
    _CAPTION,
)
_SHOWN = Table(
    "reinterview",
    "Reinterview measures",
    (*PAIR, CATEGORY),
    (
        N,
        Column("gross_difference", "Gross rate", Kind.POINTS),
        Column("net_difference", "Net rate", Kind.POINTS),
        *limits(Kind.POINTS, "net_difference"),
        Column("inconsistency", "Index", Kind.POINTS),
        *limits(Kind.POINTS, "inconsistency"),
        _BAND,
    ),
    _CAPTION,
)
METHOD = method(
    "Response error was described by the gross and net difference rates and the index of inconsistency "
    "(Biemer, 2011), taken as low under 20 and as high over 50.",
    "biemer2011",
)


def reinterview_rows(paired: Paired) -> Iterator[Row]:
    whole, each = paired.coefficients(["observed", "kappa"]), paired.by_category
    net = paired.category_changes()
    for keys, shown, quantity, cells in (
        (paired.keys, True, "gross_difference", _complement(whole["observed"])),
        (paired.keys, True, "inconsistency", _complement(whole["kappa"])),
        (paired.category_keys, paired.used, "gross_difference", _complement(each["observed"])),
        (paired.category_keys, paired.used, "net_difference", net.cells()),
        (paired.category_keys, paired.used, "inconsistency", _complement(each["kappa"])),
    ):
        note = first_reason(
            (np.less(cells["n"], 2), NOBODY),
            (np.isnan(cells["estimate"]), "$Everyone gave the same answer."),
            (np.isnan(cells["ci_low"]), "Too few $people for an interval."),
        )
        yield from selected(keys | cells | {"note": note, "quantity": quantity}, shown)


def _complement(found: Estimate) -> Cells:
    return {
        "n": found.n,
        "estimate": 1 - found.estimate,
        "ci_low": 1 - found.ci_high,
        "ci_high": 1 - found.ci_low,
        "se": found.se,
    }


def judge(table: Table) -> None:
    """A band spans the interval, so that a rare answer is not called consistent on a handful of people."""

    def band(index: float) -> str:
        return (
            "low" if round(index, 3) < _LOW_UNDER else "high" if round(index, 3) > _HIGH_OVER else "moderate"
        )

    for row in table.where(quantity="inconsistency").rows:
        if row["ci_low"] is not None:
            row["band"] = " to ".join(dict.fromkeys(band(row[end]) for end in ("ci_low", "ci_high")))


def sentences(measure: Measure, table: Table, style: Style) -> Iterator[str]:
    def told(row: Row) -> str:
        return style.estimate(row["estimate"], row["ci_low"], row["ci_high"], points)

    def place(row: Row) -> str:
        several = len(measure.items) > 1 or len(measure.occasions) > 2
        return f" on {row_name(measure, row)}" * several

    is_ = "was" if style.apa else "is"
    indices = [
        row for row in estimated(table.where(category=None, quantity="inconsistency").rows) if row["band"]
    ]
    if not indices:
        return
    worst = indices[-1]
    gross = table.one(
        **{key.name: worst[key.name] for key in PAIR}, category=None, quantity="gross_difference"
    )
    opening = f"At its highest,{place(worst)}, the" if len(indices) > 1 else "The"
    yield (
        f"{opening} index of inconsistency {is_} {told(worst)}, which {is_} {worst['band']}, and the gross "
        f"difference rate {is_} {points(gross['estimate'])}%."
    )
    if len(indices) > 1:
        high = sum(row["estimate"] > _HIGH_OVER for row in indices)
        yield f"The estimate {is_} over 50 in {count(high)} of {count(len(indices))}."
    nets = [row for row in table.where(quantity="net_difference").rows if row["p_adjusted"] is not None]
    clear = sorted((row for row in nets if row["p_adjusted"] < ALPHA), key=lambda row: row["p_value"])
    if named := [
        f"“{row['category']}”{place(row)} ({signed(row['estimate'], points)} points)" for row in clear
    ]:
        yield f"The net difference {is_} clear for {listing(named, 4)}."
    elif nets:
        yield f"No answer {'had' if style.apa else 'has'} a clear net difference."


def shown_table(rows: Sequence[Row]) -> Table:
    """A line for each question and category; if they are many, for the least consistent questions."""
    lines: dict[tuple[object, ...], Row] = {}
    for row in rows:
        line = lines.setdefault(tuple(row[key.name] for key in _SHOWN.keys), dict(row))
        line |= {
            row["quantity"] + end.removeprefix("estimate").removeprefix("ci"): row[end]
            for end in ("estimate", "ci_low", "ci_high")
        }
        line["band"] = line["band"] or row["band"]
    order = {key[:-1]: at for at, key in reversed(list(enumerate(lines)))}
    shown = [lines[key] for key in sorted(lines, key=lambda key: order[key[:-1]])]
    if len(shown) > _MOST_SHOWN:
        whole = [line for line in shown if line["category"] is None]
        shown = sorted(whole, key=lambda line: -(line["inconsistency"] or 0))[:_MOST_SHOWN]
    return _SHOWN.fill(shown)
