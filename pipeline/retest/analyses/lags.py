"""How agreement fades as the occasions lie further apart."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from retest.analyses import verdicts
from retest.analyses.frame import Caution
from retest.analyses.headlines import estimate_text, point
from retest.results.columns import MEASURE, NOTE, N, estimate
from retest.results.figures import Figure
from retest.results.formatting import PLAIN, Style, coefficient, sentence_case
from retest.results.report import FADES, Concern, Conclusion, Method
from retest.results.tables import Column, Kind, Row, Table

LAGS = Table(
    "lags",
    "Agreement by lag",
    (MEASURE, Column("lag", "Lag")),
    (N, *estimate(kind=Kind.COEFFICIENT), NOTE),
    "Pooled over every item and pair of $occasions that lie so many apart in their order.",
)


def chosen_lags(occasions: int) -> list[int]:
    """Each up to 7, then doubling."""
    return sorted({min(lag, occasions - 1) for lag in (*range(1, 7), *(7 * 2**step for step in range(20)))})


class Lags:
    """What a measure's rows of `LAGS` say, if it has any. `quantity` names their coefficient."""

    def __init__(self, label: str, quantity: str, rows: Sequence[Row], criterion: float) -> None:
        self.label, self.quantity, self.rows, self.criterion = label, quantity, rows, criterion
        # The longest lag rests on one pair, so the one before it stands for far.
        told = [row for row in rows[:-1] if row["ci_low"] is not None]
        self._ends = [(told[0], told[-1])] if len(told) > 1 else []
        self._fading = [(near, far) for near, far in self._ends if near["ci_low"] > far["ci_high"]]

    def sentences(self, style: Style) -> Iterator[str]:
        for near, far in self._ends:
            yield (
                f"For occasions {near['lag']} apart, {self.quantity} was {estimate_text(near, style)}; for "
                f"those {far['lag']} apart, {estimate_text(far, style)}."
            )

    def qualified(self, overall: Conclusion) -> Conclusion:
        """Real change lowers the figure over all occasions, and is no reason to reword anything."""
        if not overall.claims or (overall.claims[0] == "met" and not any(overall.items.values())):
            return overall
        for near, _ in self._fading:
            verdict = verdicts.verdict_on(near["ci_low"], near["ci_high"], self.criterion)
            if verdict != "not_met":
                text = (
                    f"over all occasions, {overall.text}; it fades with time, as real change would make it, "
                    f"and for occasions {near['lag']} apart {self.quantity} is "
                    f"{estimate_text(near, PLAIN)}, which {verdicts.VERBS[verdict]} the criterion"
                )
                return replace(overall, text=text, claims=(*overall.claims, FADES))
        return overall

    def cautions(self) -> Iterator[Caution]:
        for near, far in self._fading:
            yield Caution(
                f"{self.label} (from {coefficient(near['estimate'])} to {coefficient(far['estimate'])})",
                "fading",
                "Agreement fades as the occasions lie further apart: {}. The figure over all occasions "
                "counts real change as error, so judge the wording by the shortest lag.",
                Concern.MISLEADING,
            )

    def figures(self) -> Iterator[Figure]:
        yield from verdicts.against_criterion(
            f"Agreement on {self.label} by lag",
            f"Pooled {self.quantity} with 95% intervals, for occasions that lie so many apart. If it falls "
            "with the lag, what is measured changes over time, and the shortest lag is nearest to its "
            "reliability.",
            [point(f"{row['lag']} apart", row) for row in self.rows],
            sentence_case(self.quantity),
            self.criterion,
        )

    def methods(self) -> Iterator[Method]:
        if self.rows:
            yield Method("Agreement at a lag was pooled over the pairs of occasions that lay so many apart.")
