"""The size of a study that is yet to be made, with a sentence for its protocol."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from retest.errors import RefusalError
from retest.results.formatting import count, counted, listing
from retest.results.words import words
from retest.stats.planned_studies import Design, icc_design, is_tabulated, kappa_design
from retest.stats.sample_size import FEWEST_PEOPLE, MOST_PEOPLE, smallest_study

_MOST_OCCASIONS, _MOST_CATEGORIES, _LEAST_SHARE = 20, 20, 0.001
_NEARBY, _USUAL_ASSURANCE, _LOPSIDED = 0.05, 0.8, 0.95


@dataclass(frozen=True)
class Assumptions:
    """What a study expects and aims at: a `criterion` to meet, or the whole `width` of its interval.

    Kappa takes the `shares` of the categories, two even ones unless given. `ordinal` ones get linear weights.
    """

    coefficient: Literal["icc", "kappa"]
    expected: float
    criterion: float | None = None
    width: float | None = None
    assurance: float = _USUAL_ASSURANCE
    occasions: int = 2
    shares: Sequence[float] = ()
    ordinal: bool = False
    dropout: float = 0

    def problems(self) -> Iterator[str]:
        ranges = {
            "expected value": (self.expected, 0.01, 0.99),
            "criterion": (self.criterion, 0, 0.99),
            "width": (self.width, 0.001, 1),
            "assurance": (self.assurance, 0.5, 0.99),
            "dropout": (self.dropout, 0, 0.9),
            f"number of {words().occasions}": (self.occasions, 2, _MOST_OCCASIONS),
        }
        for name, (value, least, most) in ranges.items():
            if value is not None and not least <= value <= most:
                yield f"The {name} is {value:g}, and must be from {least:g} to {most:g}."
        if (self.criterion is None) == (self.width is None):
            yield "Give either a criterion to meet or a width for the interval."
        elif self.criterion is not None and self.expected <= self.criterion:
            yield (
                f"The expected value, {_stated(self.expected)}, is not above the criterion of "
                f"{_stated(self.criterion)}, so no number of {words().people} is likely to meet it. Plan for "
                "a width instead."
            )
        if self.coefficient == "icc" and (self.shares or self.ordinal):
            yield "Shares and a level describe categories, so they are for kappa."
        elif self.ordinal and not self.shares:
            yield "Give the share of each ordered category."
        elif self.shares and not (
            2 <= len(self.shares) <= _MOST_CATEGORIES
            and min(self.shares) >= _LEAST_SHARE
            and abs(sum(self.shares) - 1) < 0.025
        ):
            yield (
                f"The shares must add up to 1, as 0.3,0.7 do. Give from 2 to {_MOST_CATEGORIES}, each at "
                f"least {_LEAST_SHARE}."
            )
        elif max(self.shares, default=0) > _LOPSIDED and not is_tabulated(len(self.shares), self.occasions):
            yield (
                f"With over {_share(_LOPSIDED)} of the answers in one category, this is too large to "
                f"simulate. Plan for fewer {words().occasions}, which errs on the safe side, or fewer "
                "categories."
            )

    @property
    def weighted(self) -> bool:
        return self.ordinal and len(self.shares) > 2

    @cached_property
    def _design(self) -> Design:
        if self.coefficient == "icc":
            return icc_design(self.expected, self.occasions)
        weights: Literal["linear", "none"] = "linear" if self.weighted else "none"
        return kappa_design(self.expected, self.occasions, self.shares or (0.5, 0.5), weights)

    def people(self, assurance: float) -> int | None:
        def needed(n: int) -> float:
            if self.criterion is not None:
                return self._design(n).people_to_settle(self.criterion, assurance)
            return self._design(n).people_for_width(self.width or 0, assurance)

        return smallest_study(needed)


@dataclass(frozen=True)
class SampleSize:
    """`n` people are analysed, and `recruit` allows for dropout."""

    assumed: Assumptions
    n: int

    @property
    def recruit(self) -> int:
        return math.ceil(round(self.n / (1 - self.assumed.dropout), 6))

    @property
    def sentence(self) -> str:
        assumed, said = self.assumed, words()
        if assumed.coefficient == "icc":
            name, data, interval = "an ICC(A,1)", "normal scores with equal means", "jackknife"
        else:
            name = (
                "a " + "pooled " * (assumed.occasions > 2) + "linear weighted " * assumed.weighted + "kappa"
            )
            shares = listing([_share(each) for each in assumed.shares or (0.5, 0.5)], _MOST_CATEGORIES)
            data, interval = f"categories that hold {shares} of the answers", "small-sample"
        aim = (
            f"be no wider than {_stated(assumed.width or 0)} from limit to limit"
            if assumed.criterion is None
            else f"lie wholly at or above {_stated(assumed.criterion)}"
        )
        text = (
            f"Assuming {name} of {_stated(assumed.expected)} and {data}, {counted(self.n)} with answers "
            f"{said.on} {assumed.occasions} {said.occasions} give a probability of "
            f"{'at least ' * (self.n == FEWEST_PEOPLE)}{_share(assumed.assurance)} that the {interval} 95% "
            f"confidence interval will {aim} (by simulation)."
        )
        if assumed.dropout:
            text += (
                f" To allow for {_share(assumed.dropout)} dropout, {count(self.recruit)} will be recruited."
            )
        return text

    def nearby(self) -> dict[float, dict[float, int | None]]:
        """The people to analyse, by expected value and then by assurance. None is out of reach."""
        assumed = self.assumed
        others = [replace(assumed, expected=round(assumed.expected + s * _NEARBY, 9)) for s in (-1, 1)]
        assurances = sorted(
            {assumed.assurance, 0.9 if assumed.assurance <= _USUAL_ASSURANCE else _USUAL_ASSURANCE}
        )
        return {
            each.expected: {
                assurance: None if any(each.problems()) else each.people(assurance)
                for assurance in assurances
            }
            for each in (others[0], assumed, others[1])
            if 0 < each.expected < 1
        }

    def table(self) -> list[list[str]]:
        """`nearby` as text, under a row of headings."""
        rows = self.nearby()
        headings = [f"{_share(assurance)} assurance" for assurance in rows[self.assumed.expected]]
        body = ([_stated(expected), *map(count, sizes.values())] for expected, sizes in rows.items())
        return [["Expected", *headings], *body]


def plan_study(assumed: Assumptions) -> SampleSize:
    """Raises a RefusalError, in plain words, if no study can do what is asked."""
    if problem := next(assumed.problems(), None):
        raise RefusalError(problem)
    if (n := assumed.people(assumed.assurance)) is None:
        advice = "a wider interval" if assumed.width else "a criterion further below the expected value"
        raise RefusalError(f"It would take more than {counted(MOST_PEOPLE)}. Plan for {advice}.")
    return SampleSize(assumed, n)


def _stated(value: float) -> str:
    """An assumption is repeated as it was given, unrounded."""
    return max(f"{value:.2f}", f"{value:g}", key=len)


def _share(value: float) -> str:
    return f"{100 * value:.3g}%"
