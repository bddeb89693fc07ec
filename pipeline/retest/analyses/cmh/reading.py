"""What holding the strata fixed does to an association, in sentences and warnings."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from retest.analyses.cmh.strata import COMMON, CRUDE, Strata
from retest.results.formatting import Style, degrees, fixed, ratio, sentence_case
from retest.results.report import Concern, Conclusion, Note
from retest.results.tables import Row, Table
from retest.results.words import words
from retest.stats.arrays import ALPHA

_GRADED = {"mean_score": "a difference in mean scores", "correlation": "a linear trend"}


@dataclass(frozen=True)
class Reading:
    strata: Strata
    tables: Mapping[str, Table]

    @property
    def test(self) -> Row:
        return self.tables["tests"].one(test="cmh")

    def odds(self, stratum: str) -> Row:
        return self.tables["odds_ratios"].one(stratum=stratum)

    @property
    def strata_disagree(self) -> bool:
        return any(is_clear(row) for row in self.tables["tests"].where(test="tarone").rows)

    @property
    def graded(self) -> Row | None:
        """The test that makes most of the order of the categories, if they have one."""
        rows = [row for row in self.tables["tests"].rows if row["test"] in _GRADED]
        return rows[-1] if rows else None

    @property
    def leading(self) -> Row:
        """The general test, unless it misses what the order shows even after allowing for two tests."""
        graded = self.graded
        return graded if graded and not is_clear(self.test) and is_clear(graded, ALPHA / 2) else self.test

    def verdict(self, style: Style) -> str:
        """A sentence that starts in lower case."""
        exposure, outcome, held = self.strata.exposure.label, self.strata.outcome.label, self.strata.held
        if self.test["statistic"] is None:
            return (
                f"no stratum has {words().people} {words().who} differ in both {exposure} and {outcome}, so "
                "there is no test."
            )
        if self.strata_disagree:
            test = chi_square_phrase(self.tables["tests"].one(test="tarone"), style)
            return f"the odds ratio differed with {held}, {test}, so no single ratio will do."
        found = (
            _GRADED.get(self.leading["test"], "an association")
            if is_clear(self.leading)
            else "no clear association"
        )
        return f"with {held} held fixed, there was {found}: {self._numbers(self.leading, style)}."

    def conclusion(self) -> Conclusion:
        exposure, outcome, held = self.strata.exposure, self.strata.outcome, self.strata.held
        subject = self.strata.subject
        if self.test["statistic"] is None:
            return Conclusion(f"the association of {subject} could not be tested within {held}")
        if self.strata_disagree:
            return Conclusion(f"how {subject} go together differs with {held}", ("differs",))
        opening = f"once {held} is allowed for,"
        if not is_clear(self.leading):
            return Conclusion(f"{opening} there is no clear link between {subject}", ("no_association",))
        if not self.strata.two_by_two:
            return Conclusion(f"{opening} {subject} go together", ("association",))
        way = "more" if _log_odds(self, COMMON) > 0 else "less"
        size = self.odds(COMMON)["estimate"]
        return Conclusion(
            f"{opening} {outcome.label} “{outcome.categories[1]}” is {way} likely with {exposure.label} "
            f"“{exposure.categories[1]}” than with “{exposure.categories[0]}”"
            + f" (odds ratio {ratio(size)})"
            * bool(size),
            ("association", way),
        )

    def paragraph(self, style: Style) -> str:
        return " ".join(
            [f"{sentence_case(self.strata.subject)}: {self.verdict(style)}", *self._details(style)]
        )

    def _numbers(self, test: Row, style: Style) -> str:
        odds = f"odds ratio {ratio_phrase(self.odds(COMMON), style)}; " if self.strata.two_by_two else ""
        return odds + chi_square_phrase(test, style)

    def comparison(self) -> str:
        """Which category is compared with which."""
        exposure, outcome = self.strata.exposure, self.strata.outcome
        return (
            f"Ratios compare {exposure.label} “{exposure.categories[1]}” with “{exposure.categories[0]}”, "
            f"for {outcome.label} “{outcome.categories[1]}” rather than “{outcome.categories[0]}”."
        )

    def _details(self, style: Style) -> Iterator[str]:
        if self.test["statistic"] is None:
            return
        if self.strata.two_by_two:
            yield self.comparison()
            yield f"Ignoring {self.strata.held}, the odds ratio was {ratio_phrase(self.odds(CRUDE), style)}."
            tarone = self.tables["tests"].one(test="tarone")
            if self.strata_disagree:
                yield f"Pooling the strata gave {self._numbers(self.test, style)}."
            elif best_p(tarone) is not None:
                yield f"The strata's odds ratios did not clearly differ, {chi_square_phrase(tarone, style)}."
        if self.leading is not self.test:
            yield f"The test that ignores the order of categories gave {chi_square_phrase(self.test, style)}."
        elif graded := self.graded:
            yield f"The test for {_GRADED[graded['test']]} gave {chi_square_phrase(graded, style)}."


def chi_square_phrase(row: Row, style: Style) -> str:
    phrase = f"χ²({degrees(row['df'])}) = {fixed(row['statistic'])}"
    if row.get("p_simulated") is not None:
        return f"{phrase}, simulated {style.p(row['p_simulated'])}"
    return phrase if row["p_value"] is None else f"{phrase}, {style.p(row['p_value'])}"


def ratio_phrase(row: Row, style: Style) -> str:
    if row["estimate"] is None:
        return f"infinite (lower 95% limit {ratio(row['ci_low'])})"
    return style.estimate(row["estimate"], row["ci_low"], row["ci_high"], ratio)


def best_p(row: Row) -> float | None:
    """The simulated p-value where there is one."""
    p_value: float | None = row.get("p_simulated") or row["p_value"]
    return p_value


def is_clear(row: Row, alpha: float = ALPHA) -> bool:
    p_value = best_p(row)
    return p_value is not None and p_value < alpha


# Crossing p = 0.05 is not confounding unless the odds ratio, or failing one χ², moves by such a factor.
_ODDS_FACTOR, _CHI_SQUARE_FACTOR = 1.1, 2
# By whether the crude and the adjusted test are clear.
_DOUBTS = {
    (True, True): "",
    (True, False): " Only the crude one differs clearly from 1.",
    (False, True): " Only the adjusted one differs clearly from 1.",
    (False, False): " Neither differs clearly from 1.",
}


def misleading_notes(reading: Reading) -> Iterator[Note]:
    if reading.test["statistic"] is None:
        return
    subject, held = reading.strata.subject, reading.strata.held
    if reading.strata_disagree:
        text = (
            f"The odds ratio of {subject} differs with {held}, so the common odds ratio misleads. Report "
            f"each stratum."
        )
        yield Note("heterogeneous", text, Concern.MISLEADING)
    crude = reading.tables["pearson"].one(stratum=CRUDE)
    if _reverses(reading):
        text = (
            f"Simpson's paradox: the association of {subject} reverses when {held} is held "
            f"fixed.{_both_ratios(reading)}"
        )
        clear = is_clear(crude), is_clear(reading.test)
        yield Note(
            "simpsons_paradox", text + _DOUBTS[clear], Concern.MISLEADING if any(clear) else Concern.NONE
        )
    elif _appears_or_vanishes(reading, crude):
        effect = "is no longer clear" if is_clear(crude) else "appears only"
        text = (
            f"Confounding: the association of {subject} {effect} when {held} is held "
            f"fixed.{_both_ratios(reading)} Do not report the crude result alone."
        )
        yield Note("confounding", text, Concern.MISLEADING)


def _reverses(reading: Reading) -> bool:
    return reading.strata.two_by_two and _log_odds(reading, CRUDE) * _log_odds(reading, COMMON) < 0


def _appears_or_vanishes(reading: Reading, crude: Row) -> bool:
    alike = is_clear(crude) in (is_clear(reading.test), is_clear(reading.leading))
    if alike or None in (best_p(crude), best_p(reading.test)):
        return False
    if reading.strata.two_by_two:
        return abs(_log_odds(reading, CRUDE) - _log_odds(reading, COMMON)) > math.log(_ODDS_FACTOR)
    smaller, larger = sorted(row["statistic"] for row in (crude, reading.test))
    return bool(larger > _CHI_SQUARE_FACTOR * smaller)


def _log_odds(reading: Reading, stratum: str) -> float:
    """Rounded, so that arithmetic error does not put an odds ratio of 1 on either side."""
    estimate = reading.odds(stratum)["estimate"]
    if not estimate:
        return math.inf if estimate is None else -math.inf
    return round(math.log(estimate), 10)


def _both_ratios(reading: Reading) -> str:
    if not reading.strata.two_by_two:
        return ""
    estimates = (reading.odds(stratum)["estimate"] for stratum in (CRUDE, COMMON))
    crude, common = ("infinite" if estimate is None else ratio(estimate) for estimate in estimates)
    return f" The odds ratio is {crude} crude and {common} adjusted."
