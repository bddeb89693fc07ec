"""`icc`: how well a score tells people apart, and how far it moves by error alone."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from retest.analyses import drift, verdicts
from retest.analyses.frame import Caution, Placed
from retest.analyses.headlines import (
    design_effect_sentence,
    estimate_text,
    estimated,
    finding_of,
    finding_on,
    item_points,
    point,
)
from retest.analyses.icc import pairs, raters, tables
from retest.analyses.icc import scores as described
from retest.analyses.icc.bland_altman import bland_altman
from retest.analyses.icc.errors import ItemErrors
from retest.analyses.icc.methods import among, forms, methods
from retest.analyses.icc.options import IccOptions
from retest.analyses.icc.pairs import PAIRS
from retest.analyses.icc.raters import RATERS
from retest.analyses.icc.scores import SCORES
from retest.analyses.icc.tables import DRIFT, ERROR, ERROR_BY_LEVEL, ICC, OTHER_NAMES, VARIANCE
from retest.analyses.in_pairs import InPairs
from retest.analyses.lags import LAGS, Lags
from retest.analyses.rater_profile import single_raters_absent
from retest.analyses.rows import item_phrase, join_notes, span
from retest.analyses.sample.first_answers import SELECTIVE, returned_selectively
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
from retest.results.words import words
from retest.stats.anova import Anova, two_way_anova
from retest.stats.arrays import Floats
from retest.stats.intraclass import icc_of
from retest.stats.jackknife import FEWEST_SAMPLED


class Icc(InPairs[IccOptions]):
    """`items` has each item's leading form, and `errors` its measurement error."""

    needs_pairs = False
    question = "Do $people get the same score each time, and how large must a change be to be real?"
    tables = ICC, ERROR, ERROR_BY_LEVEL, VARIANCE, DRIFT, PAIRS, LAGS, RATERS, SCORES

    def rows(self) -> Iterator[Placed]:
        measure, options, counts = self.measure, self.options, self.panel.sample.counts
        self.form, self.bands = options.form_for(measure), verdicts.BANDS[options.bands]
        self.sampled = words().rated and int((counts @ measure.present > 0).sum()) >= FEWEST_SAMPLED
        self.has_gaps, names, size = False, measure.occasions, len(measure.items)
        for at, item in enumerate(measure.items):
            keys, scores = {"measure": measure.name, "item": item}, measure.points(np.s_[:, at])
            self._last = anova = options.anova(measure, scores, self.panel.sample.weighting)
            self.has_gaps |= bool(np.isnan(anova.deviations).any())
            yield from tables.item_rows(keys, anova, options.interval, size, self.sampled)
            yield (
                RATERS,
                [keys | row for row in raters.rater_rows(anova, names, size)] if words().rated else [],
            )
            yield SCORES, [keys | row for row in described.score_rows(measure, scores, self.panel.sample)]
            for i, j in self.positions * self.many_occasions:
                own = two_way_anova(scores[anova.rows][:, [i, j]], counts=anova.weighting)
                cells = pairs.pair_cells(own, self.form, options.interval)
                yield PAIRS, [keys | {"first": names[i], "second": names[j]} | cells]
            if self.is_long_series and not self.is_battery:
                yield LAGS, [keys | row for row in pairs.lag_rows(anova, self.form)]

    def judge(self) -> None:
        self.drifted = drift.significant(self[DRIFT].rows)
        self.items = self[ICC].where(form=self.form).rows
        self.errors = {item: ItemErrors() for item in self.measure.items}
        for row in self[ERROR].rows:
            self.errors[row["item"]].overall[row["quantity"]] = row
        for row in self[ERROR_BY_LEVEL].rows:
            self.errors[row["item"]].levels.setdefault(row["level"], {})[row["quantity"]] = row
        # An interval that allows for other raters or occasions does not close in with more subjects.
        forecast = (self.options.interval == "robust" and not self.sampled) or "A" not in self.form
        for row in self.items:
            verdicts.judge(row, self.options.criterion, self.bands, forecast=forecast)
        self.lags = Lags(
            self.label,
            "ICC(C,1)" if "C," in self.form else "ICC(A,1)",
            self[LAGS].rows,
            self.options.criterion,
        )
        self._deciders, anova = [], self._last
        del self._last
        if not self.is_battery and self.items[0]["side"] and anova.n > 2 and not anova.design:
            people = self.panel.sample.take(anova.rows)
            self._deciders = verdicts.deciders(self.items[0], self._without_each(anova), people)

    def _without_each(self, anova: Anova) -> Floats:
        one_way = "(1" in self.form
        found = icc_of((anova.one_way if one_way else anova).jackknifed, self.form)
        moves = np.nan_to_num(np.abs(found[1:] - found[0]))
        if not self.has_gaps or moves.max() < verdicts.WIDE_MARGIN / 4:
            return np.asarray(found[1:])
        # With gaps the jackknife is approximate, so the one who may decide is left out in earnest.
        left = np.arange(len(moves)) == moves.argmax()
        less = self.options.anova(
            self.measure, self.measure.points(np.s_[:, 0])[anova.rows], anova.counts - left
        )
        return np.asarray(np.where(left, icc_of(less.one_way if one_way else less, self.form), found[0]))

    @property
    def reliability(self) -> str:
        one_rater = self.measure.across == "occasion" and bool(self.measure.within)
        return f"{'inter-rater ' if words().rated else 'intra-rater ' * one_rater}reliability"

    def title(self) -> str:
        return f"{sentence_case(self.reliability)} of {self.labels(3)}"

    def asked(self) -> str:
        rated = "Do the raters give $a_person the same score, and how far apart can they be by error alone?"
        return rated if words().rated else self.question

    def analysed(self) -> Sequence[Row]:
        return self.items

    def lacking(self) -> str:
        return "second score" if any(each.has_gaps for each in self.peers) else "answer"

    def explanations(self) -> Iterator[Prose]:
        return forms()

    def stacked(self, table: Table) -> Table:
        whole = super().stacked(table)
        if table is not ICC:
            return whole
        values = tuple(self.bands.columns[0] if column.name == "band" else column for column in whole.values)
        surveyed = "There is no F test, since it cannot allow for the survey's design." * bool(
            self.panel.sample.design
        )
        return replace(whole, values=values, caption=f"On {among(self)}. {surveyed or whole.caption}")

    def rationale(self) -> Iterator[str]:
        spss, shrout_fleiss = OTHER_NAMES[self.form]
        yield (
            f"Scores are amounts, so the intraclass correlation (ICC) suits them. {self.form} leads: {spss} "
            f"in SPSS, and {shrout_fleiss} in Shrout and Fleiss. It "
            f"{'does not count' if 'C,' in self.form else 'counts'} {_shift()} as error."
        )
        if self.has_gaps:
            yield f"It uses {words().everyone} with two or more scores, through a mixed model."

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
        found = verdicts.conclusion_on(f"the {self.reliability} of {self.label}", row, self.measure, items)
        if self.drifted:
            moved = {DRIFT_FOUND: [each["item"] for each in self.drifted]} if self.is_battery else {}
            shifted = "some raters scored higher than others" if words().rated else "its mean shifted"
            text, claims = f"{found.text}, and {shifted}", (*found.claims, DRIFT_FOUND)
            found = replace(found, text=text, claims=claims, items={**found.items, **moved})
        # A mean over all occasions is meant to even out what changes between them.
        return found if "k" in self.form else self.lags.qualified(found)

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
                yield f"The mean {_shifted()} for {listing(names, 5)}."
        elif row["estimate"] is None:
            yield f"{label} has no ICC (n = {count(row['n'])}). {row['note']}"
        else:
            yield self._reliability(row, style)
            yield from () if style.apa or not row["verdict"] else self._scope()
            yield from (each.sentence(style) for each in self._deciders)
            yield from design_effect_sentence(row, style)
            yield from () if style.apa or not row["verdict"] else self._shares()
            yield from self.errors[row["item"]].sentences(style)
            yield from described.against_mic(self.errors[row["item"]], self.measure.mic, style)
            yield from described.describe(self.measure, self[SCORES].rows, style)
            # Of hundreds of pairs, the lowest and the highest are chance.
            yield from () if self.is_diary else pairs.pair_range(self[PAIRS].rows, style)
            yield from self.lags.sentences(style)
            yield from self._means(style)
        yield from raters.retraining(self.measure, self[RATERS].rows, style)
        if self.drifted and not words().rated and returned_selectively(self.measure, self.panel):
            yield SELECTIVE

    def _reliability(self, row: Row, style: Style) -> str:
        found = f"{self.form} = {estimate_text(row, style)}, n = {count(row['n'])}"
        if row["verdict"] is None:
            return f"For {self.label}, {found}, which cannot be judged without an interval."
        if style.apa:
            return (
                f"The {self.reliability} of {self.label} was {row['band']}, "
                f"{found}{verdicts.verdict_clause(row)}."
            )
        return (
            f"{sentence_case(self.label)}: {self.form} is {self.bands.reading(row)}. "
            f"{verdicts.verdict_sentence(row)}"
        )

    def _scope(self) -> Iterator[str]:
        if words().rated and self.options.interval == "robust" and "A" in self.form:
            few = "is for these raters, who are too few to speak for others"
            yield f"The interval {'allows for other raters like these' if self.sampled else few}."

    def _shares(self) -> Iterator[str]:
        people, *occasions, rest = (percent(each["share"]) for each in self[VARIANCE].rows)
        between = "".join(f", {share} between {words().occasions}" for share in occasions)
        yield f"Of the variance, {people} lies between {words().people}{between} and {rest} is error."

    def _means(self, style: Style) -> Iterator[str]:
        (errors,), tests = self.errors.values(), self[DRIFT].rows
        if not (errors.overall["sem"]["estimate"] and tests and (test := tests[0])["p_value"] is not None):
            return
        if bias := errors.overall.get("bias"):
            change = drift.change_phrase(bias, style, "", number)
            shift = "rater bias" if words().rated else "shift"
            verdict = f"{'a ' * (not words().rated) if self.drifted else 'no '}clear {shift}"
            # The means before it are of everyone with a score, and can differ in the other direction.
            are_fewer = any(row["n"] != bias["n"] for row in self[SCORES].rows) and not words().rated
            among = f" of the {count(bias['n'])} with both scores" * are_fewer
            yield (
                f"{sentence_case(drift.from_to(*self.measure.occasions))} the mean{among} {change}, which "
                f"{'was' if style.apa else 'is'} {verdict}, {style.p(test['p_value'])}."
            )
        else:
            verdict = "differed" if self.drifted else "did not clearly differ"
            f_test = style.test("F", test["statistic"], test["p_value"], test["df"], test["df2"])
            yield (
                f"The means of the {words().occasions} {verdict}, "
                f"{f_test if test['statistic'] else style.p(test['p_value'])}."
            )
            if self.drifted and not self[RATERS].rows:
                yield from pairs.largest_shift(self[PAIRS].rows, style)

    def overview(self) -> Iterator[Figure]:
        alone, criterion = len(self.peers) == 1, self.options.criterion
        if alone and not self.is_battery:
            yield from raters.severity_figures(self.measure, self[RATERS].rows)
            yield from self.lags.figures()
        points = [p for each in self.peers for p in item_points(each.measure, each.items, alone=alone)]
        if len(points) == 1 and self.many_occasions:
            points = [point(row["form"], row) for row in self[ICC].rows]
        text = (
            f"Intraclass correlations with 95% intervals. {self.form} meets the criterion when its interval "
            f"lies wholly to the right of {coefficient(criterion)}."
        )
        title, axis = "Reliability against the criterion", "Intraclass correlation"
        yield from verdicts.against_criterion(title, text, points, axis, criterion)

    def figures(self) -> Iterator[Figure]:
        if len(self.peers) > 1 or self.is_battery:
            yield from raters.severity_figures(self.measure, self[RATERS].rows)
            yield from self.lags.figures()
        for row in estimated(self.items)[:1] if self[ERROR].where(quantity="bias").rows else ():
            yield bland_altman(self.measure, row["item"], self.panel.sample.counts, self.errors[row["item"]])

    def main_tables(self) -> Iterator[Table]:
        rows = [each._main_row(row) for each in self.peers for row in each.items]
        yield replace(tables.main_table(self.form), rows=tuple(rows))
        if len(self.peers) == 1 and not self.is_battery:
            yield from raters.standing_out(self[RATERS]) if self[RATERS].rows else pairs.shown(self[PAIRS])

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
        text = f"The mean of {{}} {_shifted()}{', which is rater bias' * words().rated}. {drift.advice()}"
        yield self.some_pairs()
        yield from self.lags.cautions()
        yield single_raters_absent(self.measure, self.panel.sample)
        if not self.is_battery:
            yield from described.end_cautions(self.measure, self[SCORES].rows)
            yield described.mic_caution(self.label, self.errors[self.measure.items[0]], self.measure.mic)
        yield Caution(self.named(self.drifted), "drift", text, Concern.DRIFT)
        yield Caution(
            self.named(row for row in self.items if self.errors[row["item"]].levels),
            "uneven_error",
            "The error of {} depends on the score, so a single smallest detectable change or pair of limits "
            f"would not hold for {words().everyone}. Report them by level.",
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
        yield from methods(self)
        yield from self.lags.methods()


def _shift() -> str:
    shifts = {"occasion": "a shift between occasions", "rater": "rater bias", "repeat": "any difference"}
    return shifts[words().occasion]


def _shifted() -> str:
    return "differed between raters" if words().rated else "shifted between occasions"


TITLE, OPTIONS, run = "Intraclass correlation", IccOptions, Icc.run
