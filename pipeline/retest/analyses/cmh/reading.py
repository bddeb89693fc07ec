"""What holding the strata fixed does to an association, in sentences."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from retest.analyses.cmh.strata import COMMON, CRUDE, Strata
from retest.results.formatting import Style, degrees, fixed, ratio, sentence_case
from retest.results.tables import Row, Table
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
            return f"no stratum has people who differ in both {exposure} and {outcome}, so there is no test."
        if self.strata_disagree:
            test = chi_square_phrase(self.tables["tests"].one(test="tarone"), style)
            return f"the odds ratio differed with {held}, {test}, so no single ratio will do."
        found = (
            _GRADED.get(self.leading["test"], "an association")
            if is_clear(self.leading)
            else "no clear association"
        )
        return f"with {held} held fixed, there was {found}: {self._numbers(self.leading, style)}."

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
