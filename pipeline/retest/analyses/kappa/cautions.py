"""When one dominant answer pulls kappa down."""

from collections.abc import Callable, Sequence

from retest.analyses.frame import Caution
from retest.analyses.headlines import estimated
from retest.results.formatting import coefficient, percent
from retest.results.report import Concern
from retest.results.tables import Row
from retest.results.words import words

# Agreement from which a low kappa surprises, and chance agreement that means one answer dominates.
_HIGH_AGREEMENT = 0.8
_LOPSIDED_CHANCE = 0.68


def paradoxes(*items: Sequence[Row]) -> list[tuple[Row, Row]]:
    """From the items' leading coefficient, kappa, observed agreement and AC1: the last two, where it does."""
    return [
        (observed, ac1)
        for leading, kappa, observed, ac1 in zip(*items, strict=True)
        if leading["side"] in (None, "below")
        and (observed["estimate"] or 0) >= _HIGH_AGREEMENT
        and kappa["chance"] >= _LOPSIDED_CHANCE
    ]


def prevalence_caution(where: str, cases: Sequence[tuple[Row, Row]]) -> Caution:
    def least(rows: list[Row], show: Callable[[float], str]) -> str:
        lowest, highest = show(rows[0]["estimate"]), show(rows[-1]["estimate"])
        return f"is {lowest}" if lowest == highest else f"is at least {lowest}"

    observed, ac1 = map(estimated, zip(*cases, strict=True))
    gave = "got one rating on" if words().rated else "gave one answer to"
    return Caution(
        where,
        "prevalence",
        f"Nearly {words().everyone} {gave} {{}}, so kappa is low or undefined although agreement "
        f"{least(observed, percent)}. Report Gwet's AC1 beside it, which a dominant answer does not pull "
        f"down: it {least(ac1, coefficient) if ac1 else 'needs the other categories declared'}.",
        Concern.MISLEADING,
    )
