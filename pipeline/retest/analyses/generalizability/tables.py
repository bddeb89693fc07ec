"""The tables of `generalizability`, and their rows."""

import math
from collections.abc import Iterator

from retest.analyses import verdicts
from retest.analyses.rows import join_notes
from retest.results.columns import MEASURE, NOTE, N, estimate
from retest.results.formatting import listing
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import worded
from retest.stats.arrays import divide
from retest.stats.components.generalizability import Generalizability, Sizes
from retest.stats.results import Estimate

FACETS = "item", "rater", "occasion", "repeat"
COEFFICIENTS = "absolute", "relative"
_PAIRS = [f"{first}:{second}" for first in ("subject", *FACETS) for second in FACETS]
_SOURCES = {
    "subject": "$people",
    **{facet: f"{facet}s" for facet in FACETS},
    **{pair: pair.replace("subject", "$person").replace(":", " × ") for pair in _PAIRS},
    "error": "residual error",
}
RELIABILITIES = {
    "inter_rater": "inter-rater reliability",
    "intra_rater": "intra-rater reliability",
    "change": "reliability of change",
}

VARIANCE = Table(
    "variance",
    "Variance components",
    (MEASURE, Column("component", "Source", labels=_SOURCES)),
    (
        N,
        *estimate("Variance"),
        Column("share", "Share of all", Kind.PERCENT),
        Column("error_share", "Share of the score's error", Kind.PERCENT),
        NOTE,
    ),
    "The variances are of single answers. In a score, each is divided by the levels that it averages over.",
)
DECISIONS = Table(
    "decisions",
    "Reliability of the mean under other designs",
    (MEASURE, *(Column(f"{facet}s", f"{facet.title()}s") for facet in FACETS), Column("coefficient", "Kind")),
    (N, *estimate("Coefficient", Kind.COEFFICIENT), *verdicts.COLUMNS, NOTE),
    "The relative coefficient is for ranking $people $who all get the same items and raters, and the "
    "absolute one for reading a score against a fixed standard.",
)
RELIABILITY = Table(
    "reliability",
    "Reliability between raters, within a rater and of change",
    (MEASURE, Column("coefficient", "Kind", labels=RELIABILITIES)),
    (N, *estimate("Coefficient", Kind.COEFFICIENT), NOTE),
    "For the mean over the items, from one rater on one occasion.",
)


def source(term: str) -> str:
    return worded(_SOURCES[term])


def variance_rows(study: Generalizability, sizes: Sizes, coefficient: str) -> Iterator[Row]:
    errors = study.error_weights(sizes, coefficient) * study.fit.values
    for (term, found), error in zip(study.variances.items(), divide(errors, errors.sum()), strict=True):
        others = study.joined[term]
        note = join_notes(
            f"It holds {listing([source(other) for other in others])} too." if others else None,
            None if found.estimate else "Estimated at zero.",
        )
        shares = {"share": found.estimate / study.fit.values.sum(), "error_share": error}
        yield found.cells() | shares | {"component": term, "note": note}
    for term in dict.fromkeys(other for others in study.joined.values() for other in others):
        holders = listing([source(holder) for holder, others in study.joined.items() if term in others])
        yield {"component": term, "n": study.fit.n, "note": f"It cannot be separated from {holders}."}


def keys_of(sizes: Sizes) -> Row:
    return {f"{facet}s": str(size) for facet, size in sizes.items()}


def coefficient_cells(found: Estimate | None) -> Row:
    if found is None:
        return {"note": "The design cannot separate the components that it needs."}
    if math.isnan(found.estimate):
        return {"note": "The components that it needs are all zero."}
    why = "No residual error was seen, so there is no interval."
    return found.cells() | {"note": why if math.isnan(found.ci_low) else None}
