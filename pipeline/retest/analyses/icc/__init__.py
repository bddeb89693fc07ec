"""`icc`: how well a score tells people apart, and how far it moves by error alone."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from pydantic import Field

from retest.analyses import verdicts
from retest.analyses.bibliography import method
from retest.analyses.frame import Caution, PerMeasure, Placed
from retest.analyses.headlines import estimate_text, estimated, finding_of, item_points, lowest_rows, point
from retest.analyses.icc.bland_altman import bland_altman
from retest.analyses.icc.tables import ERROR, HEADLINE, ICC, MAIN, VARIANCE, item_rows
from retest.analyses.options import MeasuresOptions, Needs
from retest.analyses.rows import span
from retest.analyses.verdicts import CICCHETTI, MOST_PEOPLE_ADVISED
from retest.results.figures import Figure
from retest.results.formatting import APA, PLAIN, Style, coefficient, count, number, percent, sentence_case
from retest.results.report import Concern, Finding, Method, Prose
from retest.results.tables import Row, Table
from retest.stats.intraclass import Anova, absolute_agreement, two_way_anova

_FORMS = Prose(
    "A two-way random model takes the occasions or raters as a sample of possible ones, and a two-way mixed "
    "model as the only ones of interest. The numbers are the same in both. Absolute agreement (A) asks for "
    "the same scores, and consistency (C) only that people keep their distances from each other. Shrout and "
    "Fleiss call two-way random absolute agreement ICC(2,1), and two-way mixed consistency ICC(3,1). The "
    "one-way form (1) is for people who each had different raters. A form that ends in k is for the mean of "
    "all occasions, so report it only if that mean is what will be used."
)


class IccOptions(MeasuresOptions):
    needs = Needs(
        ("continuous", "ordinal"),
        "An ICC treats answers as amounts, but codes such as activity numbers or yes and no are only "
        "names: activity 7 is not more than activity 5, and numbering the activities differently would "
        "change the ICC. Use kappa. An ICC does suit the sum of binary items, defined under scores.",
    )

    criterion: float = Field(default=0.7, ge=0, le=1)
    """The lowest ICC(A,1) that is good enough."""


class Icc(PerMeasure[IccOptions]):
    """`items` has each item's headline form, and `errors` its measurement error, by item and quantity."""

    heading = "Reliability of {}"
    question = "Do people get the same score each time, and how large must a change be to be real?"
    tables = ICC, ERROR, VARIANCE
    explained = (_FORMS,)

    def rows(self) -> Iterator[Placed]:
        measure, counts = self.measure, self.panel.sample.counts
        self._anovas = [
            two_way_anova(measure.points(np.s_[:, at]), counts=counts) for at in range(len(measure.items))
        ]
        for item, anova in zip(measure.items, self._anovas, strict=True):
            yield from item_rows({"measure": measure.name, "item": item}, anova)

    def judge(self) -> None:
        self.items = self[ICC].where(form=HEADLINE).rows
        self.errors: dict[str | None, dict[str, Row]] = {item: {} for item in self.measure.items}
        for row in self[ERROR].rows:
            self.errors[row["item"]][row["quantity"]] = row
        for row, anova in zip(self.items, self._anovas, strict=True):
            verdicts.judge(row, self.options.criterion, CICCHETTI, partial(_people_needed, anova))

    def analysed(self) -> Sequence[Row]:
        return self.items

    def rationale(self) -> Iterator[str]:
        yield (
            "Scores are amounts, so the intraclass correlation (ICC) suits them. ICC(A,1) leads: the two-way "
            "random model, absolute agreement, single measures in SPSS, and ICC(2,1) in Shrout and Fleiss. "
            "Unlike the consistency form, it counts a shift between occasions as error."
        )

    def finding(self) -> Finding:
        row = self.items[0]
        if self.is_battery:
            return Finding(self.label, self._range(PLAIN), n=max(item["n"] for item in self.items))
        if row["estimate"] is None:
            return finding_of(self.label, f"no ICC can be given. {row['note']}", HEADLINE, row)
        text = (
            f"{HEADLINE} {estimate_text(row, PLAIN)}, {row['band']} reliability; smallest "
            f"detectable change {number(self.errors[row['item']]['sdc']['estimate'])}."
        )
        return finding_of(self.label, text, HEADLINE, row)

    def _range(self, style: Style) -> str:
        if not (rows := estimated(self.items)):
            return f"no item has an ICC. {self.items[0]['note']}"
        lowest, highest = (
            f"{style.coefficient(row['estimate'])} ({self.measure.item_name(row['item'])})"
            for row in (rows[0], rows[-1])
        )
        reach = f"was {lowest}" if len(rows) == 1 else f"ranged from {lowest} to {highest}"
        return f"{HEADLINE} {reach}. {verdicts.tally(self.items)}"

    def sentences(self, style: Style) -> Iterator[str]:
        label, row = sentence_case(self.label), self.items[0]
        if style.apa:
            yield from self._results()
        elif self.is_battery:
            yield f"{label}: {self._range(style)}"
        elif row["estimate"] is None:
            yield f"{label} has no ICC. {row['note']}"
        else:
            error = {
                quantity: number(each["estimate"]) for quantity, each in self.errors[row["item"]].items()
            }
            people, occasions, rest = (percent(each["share"]) for each in self[VARIANCE].rows)
            yield f"{label}: {HEADLINE} is {CICCHETTI.reading(row)}. {verdicts.verdict_sentence(row)}"
            yield (
                f"Of the variance, {people} lies between people, {occasions} between occasions and {rest} is "
                f"error. A score is typically off by {error['sem']}, so one person's change must pass "
                f"{error['sdc']} to be more than error."
            )
            if "bias" in error:
                yield (
                    f"The mean difference is {error['bias']}, and 95% of differences are expected between "
                    f"{error['lower_limit']} and {error['upper_limit']}."
                )

    def _results(self) -> Iterator[str]:
        row = self.items[0]
        if self.is_battery:
            yield f"The items of {self.label} had scores from {span(item['n'] for item in self.items)}."
            yield sentence_case(self._range(APA))
        elif row["estimate"] is None:
            yield f"For {self.label}, the ICC could not be estimated (n = {count(row['n'])})."
        else:
            shown = {
                quantity: number(each["estimate"]) for quantity, each in self.errors[row["item"]].items()
            }
            yield (
                f"The reliability of {self.label} was {row['band']}, {HEADLINE} = {estimate_text(row, APA)}, "
                f"n = {count(row['n'])}{verdicts.verdict_clause(row)}. The SEM was {shown['sem']} and the "
                f"SDC {shown['sdc']}."
            )
            if bias := self.errors[row["item"]].get("bias"):
                yield (
                    f"The mean difference was {estimate_text(bias, APA, number)}, with limits of agreement "
                    f"of {shown['lower_limit']} and {shown['upper_limit']}."
                )

    def overview(self) -> Iterator[Figure]:
        alone, criterion = len(self.peers) == 1, self.options.criterion
        points = [p for each in self.peers for p in item_points(each.measure, each.items, alone=alone)]
        if len(points) == 1 and self.many_occasions:
            points = [point(row["form"], row) for row in self[ICC].rows]
        text = (
            f"Intraclass correlations with 95% intervals. {HEADLINE} meets the criterion when its interval "
            f"lies wholly to the right of {coefficient(criterion)}."
        )
        title, axis = "Reliability against the criterion", "Intraclass correlation"
        return verdicts.against_criterion(title, text, points, axis, criterion)

    def figures(self) -> Iterator[Figure]:
        for row in () if self.many_occasions else estimated(self.items)[:1]:
            yield bland_altman(self.measure, row["item"], self.panel.sample.counts, self.errors[row["item"]])

    def main_tables(self) -> Iterator[Table]:
        rows = [
            row | {quantity: error["estimate"] for quantity, error in each.errors[row["item"]].items()}
            for each in self.peers
            for row in each.items
        ]
        yield lowest_rows(MAIN, rows)

    def cautions(self) -> Iterator[Caution]:
        yield from verdicts.verdict_cautions(self.measure, self.items, self.options.criterion)
        yield Caution(
            self.named(row for row in self.items if row["estimate"] == 1),
            "no_error",
            "Every score was repeated exactly for {}. The F interval then has no width, however few "
            "people there are. Check that one column is not a copy of another.",
            Concern.MISLEADING,
        )
        yield Caution(
            self.label * (self.measure.level == "ordinal"),
            "ordinal_scores",
            "The ordered categories of {} were taken as scores: numeric codes as they stand, and words one "
            "step apart. Weighted kappa is the usual choice for them.",
        )

    def methods(self) -> Iterator[Method]:
        yield method(
            f"The reliability of {self.labels()} across {self.occasions()} was estimated on complete cases "
            "by the intraclass correlation from a two-way random-effects model for absolute agreement of "
            "single measurements, ICC(A,1) of McGraw and Wong (1996) or ICC(2,1) of Shrout and Fleiss "
            "(1979), with a 95% confidence interval from the F distribution.",
            "mcgraw1996",
            "shrout1979",
        )
        yield method(
            "The standard error of measurement (SEM) included the variance between occasions, and the "
            "smallest detectable change (SDC) was 1.96 × √2 × SEM (de Vet et al., 2006).",
            "devet2006",
        )
        if not self.many_occasions:
            text = "Limits of agreement were the mean difference ± 1.96 SD (Bland & Altman, 1986)."
            yield method(text, "bland1986")
        if self.measure.level == "ordinal":
            yield method("Ordered categories were treated as scores.")
        yield CICCHETTI.source
        yield verdicts.criterion_method(self.options.criterion)


def _people_needed(anova: Anova, row: Row, criterion: float) -> float:
    """Found by search: more people do not narrow the part of the interval that is due to the occasions."""

    def settles(n: int) -> bool:
        icc = absolute_agreement(anova.with_people(n))
        return bool(icc.ci_high < criterion if row["side"] == "below" else icc.ci_low >= criterion)

    return bisect_left(range(MOST_PEOPLE_ADVISED + 1), True, lo=anova.n, key=settles)


TITLE, OPTIONS, run = "Intraclass correlation", IccOptions, Icc.run
