"""`stratified_mcnemar`: drift in each stratum, and Dayton's models of which strata share an error rate."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from retest.analyses import drift
from retest.analyses.bibliography import method
from retest.analyses.drift import adjusted_p, significant
from retest.analyses.fit_tables import g2_phrase
from retest.analyses.frame import Caution, Placed, adjust
from retest.analyses.headlines import MOST_ROWS_SHOWN, finding_on, point
from retest.analyses.in_pairs import InPairs
from retest.analyses.rows import row_name, span
from retest.analyses.stratified_mcnemar import tables
from retest.analyses.stratified_mcnemar.options import BUILT_IN, StratifiedMcNemarOptions
from retest.analyses.stratified_mcnemar.tables import CLASSES, COMPARISONS, FIT, POOLED, STRATA
from retest.results.columns import PAIR
from retest.results.figures import Figure
from retest.results.formatting import PLAIN, Style, counted, listing, points, sentence_case
from retest.results.report import DRIFT, NO_DRIFT, Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.results.words import worded, words

_NOBODY = "$nobody in any stratum answered $on two $occasions"


class StratifiedMcNemar(InPairs[StratifiedMcNemarOptions]):
    """`strata` and `pooled` are the tests that have people, and `common` the strata under one error rate."""

    heading = "$Drift in {}"
    question = "Is there $drift in any stratum, and are the answers equally error-prone in all?"
    tables = STRATA, POOLED, COMPARISONS, FIT, CLASSES

    def rows(self) -> Iterator[Placed]:
        return tables.measure_rows(self.measure, self.positions, self.panel, self.options)

    def judge(self) -> None:
        self.variable = self.panel.variables[self.options.strata].label
        tables.withhold_small_strata(self[STRATA].rows, self[CLASSES].rows)
        self.strata, self.pooled = (
            [row for row in self[table].rows if row["p_value"] is not None] for table in (STRATA, POOLED)
        )
        drift.share_level(self.pooled, self.measure, self.options.adjust)
        self.drifted = [*significant(self.strata), *significant(self.pooled)]
        self.common = self[CLASSES].where(model="homogeneous").rows
        # One error rate is tested against a rate for each stratum, and against each partition that is named.
        self.rate_tests = self[COMPARISONS].where(restricted="homogeneous").rows
        adjust(self.rate_tests, self.options.adjust, alike=())
        self.differing = significant(self.rate_tests)

    @property
    def _focus(self) -> Row:
        """The keys of the item and pair with the clearest evidence of drift."""
        clearest = min([*self.strata, *self.pooled], key=lambda row: (row["p_adjusted"], row["p_value"]))
        return {key.name: clearest[key.name] for key in PAIR}

    def analysed(self) -> Sequence[Row]:
        return self[POOLED].rows

    def lacking(self) -> str:
        return f"{self.variable} or answer"

    def priority(self) -> float:
        return not self.drifted

    def title(self) -> str:
        return f"{super().title()} by {self.variable}"

    def rationale(self) -> Iterator[str]:
        yield (
            "McNemar's test looks for $drift in each stratum. Without $drift, a changed answer can be read "
            "as an error, and latent-class models show which strata share an error rate."
        )

    def finding(self) -> Finding:
        if not self.pooled:
            return finding_on(self.label, f"{worded(_NOBODY)}.", self[POOLED].rows)
        varies = " on average, but not the same in all strata" * bool(self.differing)
        text = f"{self._verdict()}; error rate {_rates(self.common)}{varies}."
        return finding_on(self.label, text, self[POOLED].rows)

    def conclusion(self) -> Conclusion:
        if not self.pooled:
            return Conclusion(f"{words().drift} in {self.label} could not be tested")
        between = words().occasions if self.many_occasions else listing(self.measure.occasions)
        strata = sorted({row["stratum"] for row in significant(self.strata)})
        where = f"where {self.variable} is {listing(strata, 5, 'or')}" if strata else "in the strata together"
        shift = (
            f"differed between {between} {where}"
            if self.drifted
            else f"did not clearly differ between {between} in any {self.variable}"
        )
        text, claims = f"{self.label} {shift}", (DRIFT if self.drifted else NO_DRIFT, *strata)
        if self.differing:
            return Conclusion(
                f"{text}; how often {words().people} answer inconsistently does vary with {self.variable}",
                (*claims, "unequal_error"),
            )
        return Conclusion(text, claims)

    def _verdict(self) -> str:
        if drifted := list(dict.fromkeys(row["stratum"] for row in significant(self.strata))):
            return f"{words().drift} where {self.variable} is {listing(drifted, 5, 'or')}"
        if self.drifted:
            return f"{words().drift} in the strata taken together, though not clearly in any one"
        return f"no clear {words().drift} in any stratum ({drift.allowed_change(self.strata or self.pooled)})"

    def paragraph(self) -> list[str]:
        """The error rates get a paragraph of their own."""
        return list(self.sentences(PLAIN))

    def sentences(self, style: Style) -> Iterator[str]:
        if not self.pooled:
            yield f"{sentence_case(self.label)}: {worded(_NOBODY)}."
            return
        pooled = min(self.pooled, key=lambda row: row["p_value"])
        clearest = min(self.strata, key=lambda row: row["p_value"], default=None)
        within = f"; smallest {adjusted_p(clearest, self.strata, style)} in a stratum" if clearest else ""
        where = f" for {row_name(self.measure, pooled)}, the clearest case," if len(self.pooled) > 1 else ""
        yield (
            f"{sentence_case(self.label)} ({span(row['n'] for row in self.pooled)}): there was "
            f"{self._verdict()}{within}. "
            f"Over all strata, the share answering “{self.measure.categories[-1]}”{where} "
            f"{drift.change_phrase(pooled, style)}, {adjusted_p(pooled, self.pooled, style)}."
        )
        yield " ".join(self._error_rates(style))

    def _error_rates(self, style: Style) -> Iterator[str]:
        tests = self[COMPARISONS].where(restricted="homogeneous", general="heterogeneous").rows
        differing, own = significant(tests), _rates(self.strata or self.common)
        varies = len({row["error_rate"] for row in self.common}) > 1
        depending = f", depending on the {'item' if self.is_battery else words().occasions}" * varies
        yield f"If the strata share one error rate, it is {_rates(self.common)} per answer{depending}."
        if not (tested := sum(row["p_value"] is not None for row in tests)):
            yield "The data are too thin to test whether the rate differs between strata."
        elif len(tests) == 1:
            verdict = "differed" if differing else "did not clearly differ"
            apart = "taken one by one " * (len(self.rate_tests) > 1)
            yield f"Their own rates were {own}, and {apart}{verdict}, {g2_phrase(tests[0], style)}."
        elif self.differing:
            names = dict.fromkeys(row_name(self.measure, row) for row in self.differing)
            yield f"The rate differed between strata for {listing(list(names), 5)}."
        else:
            yield f"Their own rates were {own}, with no clear difference in {counted(tested, 'test')}."
        if len(tests) == 1:
            yield from self._partitions(style)

    def _partitions(self, style: Style) -> Iterator[str]:
        for test in (row for row in self.rate_tests if row["general"] not in BUILT_IN):
            if test["p_value"] is not None:
                verdict = "differed" if test in self.differing else "did not clearly differ"
                yield (
                    f"Grouped as in partition {test['general']}, they {verdict}, {g2_phrase(test, style)}"
                    f"{self._sets(test['general'])}."
                )
        if sets := self._sets("best"):
            yield f"The grouping with the lowest AIC had these rates{sets}."
            yield "It was chosen to suit these data, so its fit is optimistic."

    def _sets(self, model: str) -> str:
        rows = self[CLASSES].where(**self._focus, model=model)
        sets = [rows.where(set=number).rows for number in sorted({row["set"] for row in rows.rows})]
        told = [f"{_rates(own)} for {listing([row['stratum'] for row in own], 5)}" for own in sets]
        return f": {'; '.join(told[:4])}{'; and others' * (len(told) > 4)}" if len(sets) > 1 else ""

    def figures(self) -> Iterator[Figure]:
        if self.pooled:
            keys = self._focus
            strata = [point(row["stratum"], row) for row in self[STRATA].where(**keys).rows]
            yield Figure(
                f"Change by {self.variable}: {self.measure.item_name(keys['item'])}",
                f"The change in the share answering “{self.measure.categories[-1]}” from {keys['first']} "
                f"to {keys['second']}, with its 95% interval, which is not adjusted.",
                drift.change_axis([*strata, point("All strata", self[POOLED].one(**keys), summary=True)]),
            )

    def main_tables(self) -> Iterator[Table]:
        for each in sorted((each for each in self.peers if each.pooled), key=type(self).priority)[:1]:
            columns = ("n", "estimate", "ci_low", "ci_high", "p_adjusted", "error_rate")
            table = each[STRATA].where(**each._focus).view("Change and error rate by stratum", *columns)
            if len(table.rows) > MOST_ROWS_SHOWN:
                clearest = sorted(
                    (row for row in table.rows if row["p_value"] is not None), key=lambda row: row["p_value"]
                )
                caption = "The strata with the clearest evidence of $drift."
                table = replace(table, caption=caption, rows=tuple(clearest[:MOST_ROWS_SHOWN]))
            yield table

    def cautions(self) -> Iterator[Caution]:
        yield self.some_pairs()
        text = "There is $drift in {}. The error rates there count it as error."
        yield Caution(self.named(self.drifted), "drift", text, Concern.DRIFT)
        own = self[CLASSES].where(model="heterogeneous").rows
        yield Caution(
            self.named(row for row in own if row["note"] in (tables.HELD, tables.GUESSING)),
            "boundary",
            "For {}, a stratum has too few $people with the same answer twice for two classes, so its "
            "class share or error rate is held at a limit.",
        )
        split = (row for row in self[FIT].where(model="best").rows if row["n"] and row["error_rates"] > 1)
        yield Caution(self.named(split), "searched", f"{tables.SEARCHED} Confirm it on new data.")

    def methods(self) -> Iterator[Method]:
        opening = f"Change was tested in each stratum of {self.variable}, and in all together,"
        yield drift.mcnemar_method(opening, self.options.mcnemar)
        yield drift.adjustment_method(self.options.adjust)
        yield method(
            "Models of two latent classes with one error rate per answer (Dayton & Macready, 1983) were "
            "fitted by maximum likelihood, with the rate common to all strata, free in each, or shared "
            "within sets of strata. The partition with the lowest AIC was found by an exploratory search.",
            "dayton1983",
        )


def _rates(rows: Sequence[Row]) -> str:
    """'4.8%', or '4.1% to 5.7%'."""
    rates = [row["error_rate"] for row in rows]
    return " to ".join(dict.fromkeys(f"{points(rate)}%" for rate in (min(rates), max(rates))))


TITLE, OPTIONS, run = "$Drift and error rates by stratum", StratifiedMcNemarOptions, StratifiedMcNemar.run
