"""`icc`: how well a score tells people apart, and how far it moves by error alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
from pydantic import Field

from retest.analyses import drift, verdicts
from retest.analyses.bibliography import method
from retest.analyses.frame import Caution, PerMeasure, Placed
from retest.analyses.headlines import (
    estimate_text,
    estimated,
    finding_of,
    finding_on,
    item_points,
    point,
)
from retest.analyses.icc import tables
from retest.analyses.icc.bland_altman import bland_altman
from retest.analyses.icc.errors import ItemErrors
from retest.analyses.icc.tables import DRIFT, ERROR, ERROR_BY_LEVEL, ICC, OTHER_NAMES, VARIANCE
from retest.analyses.options import MeasuresOptions, Needs
from retest.analyses.rows import item_phrase, join_notes, span
from retest.analyses.sample.first_answers import SELECTIVE, returned_selectively
from retest.analyses.verdicts import CICCHETTI
from retest.results.figures import Figure
from retest.results.formatting import (
    PLAIN,
    Style,
    coefficient,
    count,
    listing,
    number,
    percent,
    sentence_case,
)
from retest.results.report import DRIFT as DRIFT_FOUND
from retest.results.report import Concern, Conclusion, Finding, Method, Prose
from retest.results.tables import Row, Table
from retest.stats.anova import two_way_anova
from retest.stats.intraclass import icc_of
from retest.stats.jackknife import Interval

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

    form: Literal["ICC(A,1)", "ICC(C,1)", "ICC(1,1)", "ICC(A,k)", "ICC(C,k)", "ICC(1,k)"] = "ICC(A,1)"
    """The form that leads and gets the verdict."""
    interval: Interval = "robust"
    """robust holds on floored and skewed scores; normal reproduces SPSS and R."""
    criterion: float = Field(default=0.7, ge=0, le=1)
    """The lowest ICC that is good enough."""


class Icc(PerMeasure[IccOptions]):
    """`items` has each item's leading form, and `errors` its measurement error."""

    heading = "Reliability of {}"
    question = "Do people get the same score each time, and how large must a change be to be real?"
    tables = ICC, ERROR, ERROR_BY_LEVEL, VARIANCE, DRIFT
    explained = (_FORMS,)

    def rows(self) -> Iterator[Placed]:
        for at, item in enumerate(self.measure.items):
            keys = {"measure": self.measure.name, "item": item}
            self._last = two_way_anova(self.measure.points(np.s_[:, at]), counts=self.panel.sample.counts)
            yield from tables.item_rows(keys, self._last, self.options.interval, len(self.measure.items))

    def judge(self) -> None:
        self.form, self.drifted = self.options.form, drift.significant(self[DRIFT].rows)
        self.items = self[ICC].where(form=self.form).rows
        self.errors = {item: ItemErrors() for item in self.measure.items}
        for row in self[ERROR].rows:
            self.errors[row["item"]].overall[row["quantity"]] = row
        for row in self[ERROR_BY_LEVEL].rows:
            self.errors[row["item"]].levels.setdefault(row["level"], {})[row["quantity"]] = row
        # The F interval of absolute agreement allows for other occasions, which more people do not narrow.
        forecast = self.options.interval == "robust" or "A" not in self.form
        for row in self.items:
            verdicts.judge(row, self.options.criterion, CICCHETTI, forecast=forecast)
        self._deciders, anova = [], self._last
        del self._last
        if not self.is_battery and self.items[0]["side"] and anova.n > 2:
            without_each, people = icc_of(anova.jackknifed, self.form)[1:], self.panel.sample.take(anova.rows)
            self._deciders = verdicts.deciders(self.items[0], without_each, people)

    def analysed(self) -> Sequence[Row]:
        return self.items

    def rationale(self) -> Iterator[str]:
        spss, shrout_fleiss = OTHER_NAMES[self.form]
        yield (
            f"Scores are amounts, so the intraclass correlation (ICC) suits them. {self.form} leads: {spss} "
            f"in SPSS, and {shrout_fleiss} in Shrout and Fleiss. It "
            f"{'does not count' if 'C,' in self.form else 'counts'} a shift between occasions as error."
        )

    def finding(self) -> Finding:
        row = self.items[0]
        if self.is_battery:
            return replace(finding_on(self.label, self._range(PLAIN), self.items), criterion=row["criterion"])
        if row["estimate"] is None:
            text = f"no ICC can be given. {row['note']}"
        elif row["verdict"] is None:
            text = f"{self.form} {estimate_text(row, PLAIN)}, which cannot be judged. {row['note']}"
        else:
            error = self.errors[row["item"]].in_brief()
            text = f"{self.form} {estimate_text(row, PLAIN)}, {row['band']} reliability; {error}."
        return finding_of(self.label, text, self.form, row)

    def conclusion(self) -> Conclusion:
        row, items = self.items[0], self.items if self.is_battery else ()
        if self.is_battery:
            row = {"criterion": row["criterion"], "verdict": self._shared_verdict()}
        found = verdicts.conclusion_on(f"the reliability of {self.label}", row, self.measure, items)
        if not self.drifted:
            return found
        moved = {DRIFT_FOUND: [each["item"] for each in self.drifted]} if self.is_battery else {}
        text, claims = f"{found.text}, and its mean shifted", (*found.claims, DRIFT_FOUND)
        return replace(found, text=text, claims=claims, items={**found.items, **moved})

    def _shared_verdict(self) -> str | None:
        """A battery has no ICC of its own, so it takes the verdict of more than half its items."""
        ((verdict, items),) = Counter(row["verdict"] for row in self.items).most_common(1)
        return verdict if 2 * items > len(self.items) else "inconclusive"

    def _range(self, style: Style) -> str:
        if not (rows := estimated(self.items)):
            return f"no item has an ICC. {self.items[0]['note']}"
        lowest, highest = (
            f"{style.coefficient(row['estimate'], row['criterion'])} ({self.measure.item_name(row['item'])})"
            for row in (rows[0], rows[-1])
        )
        reach = f"was {lowest}" if len(rows) == 1 else f"ranged from {lowest} to {highest}"
        return f"{self.form} {reach}. {verdicts.tally(self.items)}"

    def sentences(self, style: Style) -> Iterator[str]:
        label, row = sentence_case(self.label), self.items[0]
        if self.is_battery:
            yield f"{label} ({span(item['n'] for item in self.items)}): {self._range(style)}"
            yield from verdicts.short_items(self.measure, self.items)
            if names := [item_phrase(self.measure, each["item"]) for each in self.drifted]:
                yield f"The mean shifted between occasions for {listing(names, 5)}."
        elif row["estimate"] is None:
            yield f"{label} has no ICC (n = {count(row['n'])}). {row['note']}"
        else:
            yield self._reliability(row, style)
            yield from (each.sentence(style) for each in self._deciders)
            yield from () if style.apa or not row["verdict"] else self._shares()
            yield from self.errors[row["item"]].sentences(style)
            yield from self._shift(style)
        if self.drifted and returned_selectively(self.measure, self.panel):
            yield SELECTIVE

    def _reliability(self, row: Row, style: Style) -> str:
        found = f"{self.form} = {estimate_text(row, style)}, n = {count(row['n'])}"
        if row["verdict"] is None:
            return f"For {self.label}, {found}, which cannot be judged without an interval."
        if style.apa:
            return (
                f"The reliability of {self.label} was {row['band']}, {found}{verdicts.verdict_clause(row)}."
            )
        return (
            f"{sentence_case(self.label)}: {self.form} is {CICCHETTI.reading(row)}. "
            f"{verdicts.verdict_sentence(row)}"
        )

    def _shares(self) -> Iterator[str]:
        people, occasions, rest = (percent(each["share"]) for each in self[VARIANCE].rows)
        yield (
            f"Of the variance, {people} lies between people, {occasions} between occasions and {rest} is "
            "error."
        )

    def _shift(self, style: Style) -> Iterator[str]:
        (test,), (errors,) = self[DRIFT].rows, self.errors.values()
        if not errors.overall["sem"]["estimate"]:
            return
        if bias := errors.overall.get("bias"):
            first, second = self.measure.occasions
            change = drift.change_phrase(bias, style, "", number)
            verdict = "a clear shift" if self.drifted else "no clear shift"
            yield (
                f"From {first} to {second} the mean {change}, which {'was' if style.apa else 'is'} "
                f"{verdict}, {style.p(test['p_value'])}."
            )
        else:
            verdict = "differed" if self.drifted else "did not clearly differ"
            f_test = style.test("F", test["statistic"], test["p_value"], test["df"], test["df2"])
            yield (
                f"The means of the occasions {verdict}, "
                f"{f_test if test['statistic'] else style.p(test['p_value'])}."
            )

    def overview(self) -> Iterator[Figure]:
        alone, criterion = len(self.peers) == 1, self.options.criterion
        points = [p for each in self.peers for p in item_points(each.measure, each.items, alone=alone)]
        if len(points) == 1 and self.many_occasions:
            points = [point(row["form"], row) for row in self[ICC].rows]
        text = (
            f"Intraclass correlations with 95% intervals. {self.form} meets the criterion when its interval "
            f"lies wholly to the right of {coefficient(criterion)}."
        )
        title, axis = "Reliability against the criterion", "Intraclass correlation"
        return verdicts.against_criterion(title, text, points, axis, criterion)

    def figures(self) -> Iterator[Figure]:
        for row in () if self.many_occasions else estimated(self.items)[:1]:
            yield bland_altman(self.measure, row["item"], self.panel.sample.counts, self.errors[row["item"]])

    def main_tables(self) -> Iterator[Table]:
        rows = [each._main_row(row) for each in self.peers for row in each.items]
        yield replace(tables.main_table(self.form), rows=tuple(rows))

    def _main_row(self, row: Row) -> Row:
        errors = self.errors[row["item"]]
        if not errors.levels:
            return row | {
                quantity: errors.overall[quantity]["estimate"] or None for quantity in ("sem", "sdc")
            }
        note = join_notes(row["note"], f"The error {errors.trend} with the score: {errors.in_brief()}.")
        return row | {"sem": None, "sdc": None, "note": note}

    def cautions(self) -> Iterator[Caution]:
        yield from verdicts.verdict_cautions(self.named, self.items, self.options.criterion)
        yield from (each.caution(self.label, self.form) for each in self._deciders)
        text = f"The mean of {{}} shifted between occasions. {drift.ADVICE}"
        yield Caution(self.named(self.drifted), "drift", text, Concern.DRIFT)
        yield Caution(
            self.named(row for row in self.items if self.errors[row["item"]].levels),
            "uneven_error",
            "The error of {} depends on the score, so a single smallest detectable change or pair of limits "
            "would not hold for everyone. Report them by level.",
            Concern.MISLEADING,
        )
        yield Caution(
            self.named(row for row in self.items if row["estimate"] == 1),
            "no_error",
            "No error was seen in {}, so there is no interval and no verdict. Check that one column is not a "
            "copy of another.",
            Concern.MISLEADING,
        )
        yield Caution(
            self.label * (self.measure.level == "ordinal"),
            "ordinal_scores",
            "The ordered categories of {} were taken as scores: numeric codes as they stand, and words one "
            "step apart. Weighted kappa is the usual choice for them.",
        )

    def methods(self) -> Iterator[Method]:
        spss, shrout_fleiss = OTHER_NAMES[self.form]
        yield method(
            f"The reliability of {self.labels()} across {self.occasions()} was estimated among the people "
            f"with a score on every occasion by the intraclass correlation {self.form} of McGraw and Wong "
            f"(1996), or {shrout_fleiss} of Shrout and Fleiss (1979): {spss}.",
            "mcgraw1996",
            "shrout1979",
        )
        if self.options.interval == "robust":
            yield method(
                "Its 95% confidence interval, for these occasions, came from the jackknife over people on "
                "Fisher's z."
            )
        else:
            yield method("Its 95% confidence interval came from the F distribution.")
        if self.measure.level == "ordinal":
            yield method("Ordered categories were treated as scores.")
        yield method(
            "The standard error of measurement (SEM) included the variance between occasions, and the "
            "smallest detectable change (SDC) was 1.96 × √2 × SEM (de Vet et al., 2006).",
            "devet2006",
        )
        if self.many_occasions:
            test = "a repeated-measures F test with Huynh and Feldt's (1976) correction"
            yield method(f"The means of the occasions were compared by {test}.", "huynh1976")
        else:
            yield method(
                "Limits of agreement were the mean difference ± 1.96 SD (Bland & Altman, 1986), and the mean "
                "difference was tested by a paired t test.",
                "bland1986",
            )
        if self[ERROR_BY_LEVEL].rows:
            yield method(
                "Where the size of a person's error went with their mean score (by Spearman's "
                "correlation), the error was estimated within levels of that mean."
            )
        if self.items[0]["verdict"] and not self.is_battery:
            yield CICCHETTI.source
        yield verdicts.criterion_method(self.options.criterion)


TITLE, OPTIONS, run = "Intraclass correlation", IccOptions, Icc.run
