"""Each rater of a categorical measure beside the others, and whom to retrain."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from retest.analyses.bibliography import method
from retest.analyses.frame import Caution
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import Cells, as_rows
from retest.data.panel import Measure, Sample
from retest.results.columns import CATEGORY, MEASURE, NOTE, RATER, N, limits
from retest.results.figures import Figure, Intervals, Point
from retest.results.formatting import (
    Formatter,
    Style,
    count,
    counted,
    listing,
    number,
    points,
    sentence_case,
    signed,
)
from retest.results.report import Method
from retest.results.tables import Column, Kind, Row, Table
from retest.results.words import words
from retest.stats.agreement.coefficient import distance_matrix
from retest.stats.agreement.raters import Marks, agreement_with_others, severity
from retest.stats.arrays import Flags, Integers
from retest.stats.multiplicity import adjust_p_values
from retest.stats.results import Estimate

# A rater is named only past this adjusted p, and this far from the typical rater: in SDs, and in kappa.
NAMING_LEVEL = 0.01
_LEAST_BIAS, _LEAST_SHORTFALL = 0.2, 0.1
_MOST_SHOWN, _MOST_TOLD = 15, 3

BIAS_COLUMNS = (
    N,
    Column("severity", "Rates higher by", Kind.STATISTIC),
    *limits(Kind.STATISTIC, "severity"),
    CATEGORY,
    Column("overuse", "Over-use, points", Kind.POINTS),
    *limits(Kind.POINTS, "overuse"),
)
AGREEMENT_COLUMNS = (
    Column("kappa", "Kappa with others", Kind.COEFFICIENT),
    *limits(Kind.COEFFICIENT, "kappa"),
)
BIASED, DISAGREES = Column("biased", "Biased", Kind.FLAG), Column("disagrees", "Agrees less", Kind.FLAG)
RATERS = Table(
    "raters",
    "Rater by rater",
    (MEASURE, RATER),
    (
        *BIAS_COLUMNS,
        Column("bias_p", "Adjusted p, bias", Kind.P_VALUE),
        BIASED,
        *AGREEMENT_COLUMNS,
        Column("kappa_p", "Adjusted p, agreement", Kind.P_VALUE),
        DISAGREES,
        NOTE,
    ),
    "Bias is against the typical rater, on the same $people. A “yes” allows for the "
    "number of raters compared, and the intervals do not.",
)


class RaterProfile:
    """`biased` and `discordant` are the `rows` of the raters who stand out, the furthest first."""

    def __init__(self, measure: Measure, counts: Integers) -> None:
        size, ordinal = len(measure.categories), measure.level == "ordinal"
        self.measure, self.bias = measure, "severity" if ordinal else "overuse"
        scale = np.eye(size) if measure.level == "nominal" else measure.category_points[:, None]
        distances = distance_matrix(size, "linear" if ordinal else "none", measure.scores)
        self.marks = Marks.of(measure.values, counts, scale, distances)
        n = self.marks.total(1)
        enough = n >= FEWEST_DESCRIBED
        cells = self._bias_cells(enough) | self._agreement_cells(enough) if enough.any() else {}
        few = {"note": f"Fewer than {FEWEST_DESCRIBED} $people were shared with another rater."}
        rows = as_rows(measure=measure.name, rater=np.array(measure.occasions, object), n=n, **cells)
        self.rows = RATERS.fill(
            row if kept else {key: row[key] for key in ("measure", "rater", "n")} | few
            for row, kept in zip(rows, enough, strict=True)
        ).rows
        self.judged = [row for row in self.rows if row[self.bias] is not None]
        self.biased = sorted(
            (row for row in self.rows if row["biased"]), key=lambda row: -abs(row[self.bias])
        )
        self.discordant = sorted((row for row in self.rows if row["disagrees"]), key=lambda row: row["kappa"])

    def _bias_cells(self, enough: Flags) -> Cells:
        """Of unordered categories, the one that the rater most clearly over-uses."""
        used = np.flatnonzero(self.marks.sd > 0) if self.marks.sd.any() else np.zeros(1, int)
        each = [severity(self.marks, column) for column in used.tolist()]
        best = np.argmax([found.statistic for found in each], axis=0)
        at = best, np.arange(len(best))
        found = Estimate(**{key: np.array([vars(one)[key] for one in each])[at] for key in each[0].cells()})
        p = adjust_p_values(np.where(enough, np.minimum(found.p_value * len(used), 1), np.nan))
        # The test says that a rater differs from their partners, and the interval that the fault is theirs.
        clear = (
            (p < NAMING_LEVEL) & ~(found.ci_low * found.ci_high <= 0) & (found.estimate * found.statistic > 0)
        )
        large = np.abs(found.estimate) >= _LEAST_BIAS * self.marks.sd[used[best]]
        names = np.array(self.measure.categories, object)
        category = {"nominal": names[used[best]], "binary": names[-1]}.get(self.measure.level)
        return _named(self.bias, found) | {"category": category, "bias_p": p, "biased": clear & large}

    def _agreement_cells(self, enough: Flags) -> Cells:
        found = agreement_with_others(self.marks)
        p = adjust_p_values(np.where(enough, found.p_value, np.nan))
        self.typical = self.marks.typical(found.estimate)
        low = (found.estimate <= self.typical - _LEAST_SHORTFALL) & ~(found.ci_high >= self.typical)
        return _named("kappa", found) | {"kappa_p": p, "disagrees": (p < NAMING_LEVEL) & low}

    def named(self, *, agreement: bool) -> list[Row]:
        return list({row["rater"]: row for row in self.discordant * agreement + self.biased}.values())

    def leaning(self, row: Row, style: Style) -> str:
        """'rater B rated 0.42 higher than the typical rater did (95% CI 0.30 to 0.55)'."""
        size, low, high = (row[self.bias + end] for end in ("", "_low", "_high"))
        show: Formatter
        if self.measure.level == "ordinal":
            show, text = (
                number,
                f"rated {'higher' if size > 0 else 'lower'} than the typical rater, by {signed(size)}",
            )
        else:
            often = f"{'more' if size > 0 else 'less'} often than the typical rater"
            show, text = (
                points,
                f"chose “{row['category']}” {often}, by {signed(size, points)} percentage points",
            )
        interval = "" if low is None else style.interval(low, high, show)
        return f"{row['rater']} {text}" + (f", {interval}" if style.apa else f" ({interval})") * bool(
            interval
        )

    def sentences(self, style: Style, *, agreement: bool) -> Iterator[str]:
        """On bias, and on `agreement` if asked."""
        named, unjudged = self.named(agreement=agreement), len(self.rows) - len(self.judged)
        for row in self.discordant[:_MOST_TOLD] * agreement:
            own = style.estimate(row["kappa"], row["kappa_low"], row["kappa_high"], style.coefficient)
            yield (
                f"{sentence_case(row['rater'])} agreed less with the others: kappa was {own}, against "
                f"{style.coefficient(self.typical)} for the typical rater."
            )
        if self.biased:
            leanings = "; ".join(self.leaning(row, style) for row in self.biased[:_MOST_TOLD])
            yield f"On the same {words().people}, {leanings}."
        if named and not style.apa:
            yield f"Retrain {listing([row['rater'] for row in named])} first."
        elif self.judged and not named:
            ways = "in bias or in agreement with the others" if agreement else "in bias"
            yield f"No single rater stood out clearly {ways}."
        if unjudged:
            yield (
                f"Of the {count(len(self.rows))} raters, {count(unjudged)} shared fewer than "
                f"{counted(FEWEST_DESCRIBED)} with others, too few to be judged alone."
            )

    def shown(self, *, agreement: bool) -> Sequence[Row]:
        """Of many, those named and then the busiest. The most extreme of hundreds would be so by chance."""
        if len(self.rows) <= _MOST_SHOWN:
            return self.rows if self.judged else ()
        rows = self.named(agreement=agreement) + sorted(self.judged, key=lambda row: -row["n"])
        return list({row["rater"]: row for row in rows}.values())[:_MOST_SHOWN]

    def selection(self) -> str:
        return " Of many raters, any who stand out are shown, and then the busiest." * (
            len(self.rows) > _MOST_SHOWN
        )

    def figures(self, *, agreement: bool) -> Iterator[Figure]:
        rows = [row for row in self.shown(agreement=agreement) if row[self.bias] is not None]
        if len(rows) < 2:
            return
        label, nominal = sentence_case(self.measure.label), self.measure.level == "nominal"
        if agreement and any(row["kappa"] is not None for row in rows):
            yield Figure(
                f"{label}: each rater's agreement with the others",
                f"Kappa with the others who rated the same {words().people}, with 95% "
                f"intervals.{self.selection()}",
                Intervals(
                    [_point(row["rater"], row, "kappa") for row in rows],
                    "Kappa",
                    self.typical,
                    "typical rater",
                ),
            )
        what, axis = {
            "ordinal": ("mean rating", "Difference in the mean rating"),
            "binary": (f"use of “{self.measure.categories[-1]}”", "Difference, percentage points"),
            "nominal": ("use of the category that they favour most", "Difference, percentage points"),
        }[self.measure.level]
        each = [_point(row["rater"] + f": {row['category']}" * nominal, row, self.bias) for row in rows]
        yield Figure(
            f"{label}: each rater's bias",
            f"Each rater's {what}, less the typical rater's on the same {words().people}, with 95% intervals."
            + self.selection(),
            Intervals(each, axis, 0, "typical rater", percent=self.bias == "overuse"),
        )

    def method(self) -> Method:
        return method(
            f"Each rater was compared with the others who rated the same {words().people}. A rater was named "
            "if a permutation test, approximated by its moments, gave p < .01 after Holm's (1979) "
            f"adjustment, and they lay at least {_LEAST_BIAS} SD from the median rater in their ratings or "
            f"{_LEAST_SHORTFALL} below in kappa.",
            "holm1979",
        )


def single_raters_absent(measure: Measure, sample: Sample) -> Caution:
    text = "Single raters are not compared for {}, since those tests cannot allow for the survey's design."
    return Caution(
        measure.label * bool(sample.design and words().rated and len(measure.occasions) > 2),
        "no_design_form",
        text,
    )


def shown_table(profiles: Sequence[RaterProfile], *, agreement: bool) -> Iterator[Table]:
    if rows := [row for each in profiles for row in each.shown(agreement=agreement)]:
        columns = (*BIAS_COLUMNS, BIASED, *(*AGREEMENT_COLUMNS, DISAGREES) * agreement, NOTE)
        caption = RATERS.caption + max(each.selection() for each in profiles)
        yield replace(RATERS, values=columns, caption=caption).fill(rows)


def _named(name: str, found: Estimate) -> Cells:
    return {name: found.estimate, f"{name}_low": found.ci_low, f"{name}_high": found.ci_high}


def _point(label: str, row: Row, name: str) -> Point:
    return Point(label, row[name], row[f"{name}_low"], row[f"{name}_high"])
