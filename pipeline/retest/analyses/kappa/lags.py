"""How agreement fades as the occasions lie further apart."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from retest.analyses import verdicts
from retest.analyses.frame import Caution
from retest.analyses.headlines import estimate_text, point
from retest.analyses.kappa.tables import COEFFICIENT, Settings, coefficient_rows, pooled_over_all
from retest.data.panel import Measure
from retest.results.columns import MEASURE, NOTE, SE, N, estimate
from retest.results.figures import Figure
from retest.results.formatting import Style, coefficient, sentence_case
from retest.results.report import Concern, Method
from retest.results.tables import Column, Kind, Row, Table
from retest.stats.survey.design import Weighting

LAGS = Table(
    "lags",
    "Agreement by lag",
    (MEASURE, Column("lag", "Lag"), COEFFICIENT),
    (N, *estimate(kind=Kind.COEFFICIENT), SE, NOTE),
    "Pooled over every item and pair of $occasions that lie so many apart in their order.",
)
LAG_METHOD = Method("Agreement at a lag was pooled over the pairs of occasions that lay so many apart.")


def lag_rows(measure: Measure, counts: Weighting, settings: Settings) -> Iterator[Row]:
    """Each lag up to 7, then doubling. Krippendorff's alpha cannot be pooled, so kappa stands in."""
    longest = len(measure.occasions) - 1
    name = "kappa" if settings.leading.startswith("krippendorff") else settings.leading
    for lag in sorted({min(lag, longest) for lag in (*range(1, 7), *(7 * 2**step for step in range(20)))}):
        apart = np.stack([measure.values[:, :, :-lag], measure.values[:, :, lag:]], axis=3)
        each_an_item = replace(measure, values=apart.reshape(len(apart), -1, 2))
        pooled = pooled_over_all(each_an_item, counts, replace(settings, leading=name))
        yield from coefficient_rows({"measure": measure.name, "lag": lag}, {name: pooled})


def _near_and_far(rows: Sequence[Row]) -> Iterator[tuple[Row, Row]]:
    """The longest lag rests on one pair, so the one before it stands for far."""
    if len(told := [row for row in rows[:-1] if row["ci_low"] is not None]) > 1:
        yield told[0], told[-1]


def lag_sentence(rows: Sequence[Row], style: Style) -> Iterator[str]:
    for near, far in _near_and_far(rows):
        yield (
            f"For occasions {near['lag']} apart, {COEFFICIENT.labels[near['coefficient']]} was "
            f"{estimate_text(near, style)}; for those {far['lag']} apart, {estimate_text(far, style)}."
        )


def fading(label: str, rows: Sequence[Row]) -> Iterator[Caution]:
    for near, far in _near_and_far(rows):
        yield Caution(
            f"{label} (from {coefficient(near['estimate'])} to {coefficient(far['estimate'])})"
            * (near["ci_low"] > far["ci_high"]),
            "fading",
            "Agreement fades as the occasions lie further apart: {}. The figure over all occasions counts "
            "real change as error, so judge the wording by the shortest lag.",
            Concern.MISLEADING,
        )


def lag_figure(label: str, rows: Sequence[Row], criterion: float) -> Iterator[Figure]:
    for name in {COEFFICIENT.labels[row["coefficient"]] for row in rows}:
        yield from verdicts.against_criterion(
            f"Agreement on {label} by lag",
            f"Pooled {name} with 95% intervals, for occasions that lie so many apart. If it falls with the "
            "lag, what is measured changes over time, and the shortest lag is nearest to its reliability.",
            [point(f"{row['lag']} apart", row) for row in rows],
            sentence_case(name),
            criterion,
        )
