"""All rounding and the small grammar of sentences. Nothing else turns a number into text."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from retest.errors import near_name
from retest.results.words import words

ABSENT = "–"
Number = float | None
Formatter = Callable[[Number], str]

# Smaller magnitudes are rounding error of the arithmetic, whatever the unit.
_NOISE = 1e-13
_HALF_UP = 1 + 1e-15


def fixed(value: Number, decimals: int = 2) -> str:
    """A test statistic, or anything else for which a fixed number of decimals is right."""
    if value is None or not math.isfinite(value):
        return ABSENT
    # A half goes up, as by hand, although 46/80 is stored as 0.57499...
    return f"{value * _HALF_UP:z,.{decimals}f}".replace("-", "−")


def count(value: Number) -> str:
    return fixed(value, 0)


def number(value: Number) -> str:
    """A quantity in the user's own unit: two decimals, and never fewer than two significant digits."""
    if value is None or not math.isfinite(value) or abs(value) < _NOISE:
        return fixed(value)
    if not 1e-4 <= abs(value) < 1e12:
        return f"{value:.1e}".replace("-", "−")
    return fixed(value, max(2, 1 - math.floor(math.log10(abs(value)))))


def coefficient(value: Number, criterion: Number = None) -> str:
    """Kappa, a correlation or the like. Only a perfect one is 1.00, and none seems to reach a `criterion`."""
    if value is not None and criterion is not None and value < criterion and fixed(value) == fixed(criterion):
        return fixed(min(value, criterion - 0.001), 3)
    if value is not None and 0.995 <= abs(value) < 1 - 1e-9:
        return fixed(math.copysign(min(abs(value), 0.999), value), 3)
    return fixed(value)


def ratio(value: Number) -> str:
    """An odds ratio or relative risk, with the digits that show its side of 1. No study fixes a huge one."""
    if value is not None and (1000 < value < math.inf or 0 < value < 0.001):
        return ">1,000" if value > 1 else "<0.001"
    if value is not None and 1e-6 <= abs(value - 1) < 0.005:
        return fixed(value, -math.floor(math.log10(abs(value - 1))))
    return number(value)


def signed(value: float, show: Formatter = number) -> str:
    return f"+{show(value)}" if value > 0 and show(value) != show(0) else show(value)


def degrees(value: Number) -> str:
    """Degrees of freedom, which may be fractional."""
    return fixed(value, 1).removesuffix(".0").replace(",", "")


def percent(proportion: Number) -> str:
    """Only nobody is 0% and only everybody is 100%."""
    if proportion is None or not math.isfinite(proportion):
        return ABSENT
    if _NOISE < proportion <= 0.005:
        return "<1%"
    if 0.995 <= proportion < 1 - _NOISE:
        return ">99%"
    return f"{fixed(100 * proportion, 0)}%"


def points(difference: Number) -> str:
    """A difference between proportions, in percentage points, without the unit."""
    return fixed(None if difference is None else 100 * difference, 1)


def probability(p: Number) -> str:
    """A p-value as it stands in a table."""
    if p is not None and p < 0.001:
        return "<0.001"
    if p is not None and 0.0495 <= p < 0.05:
        return fixed(min(p, 0.0499), 4)
    if p is not None and p > 0.999:
        return ">0.999"
    return fixed(p, 3)


def counted(n: float, singular: str | None = None, plural: str | None = None) -> str:
    """'1 person', '60 people', '3 items'."""
    singular, plural = (singular, plural or f"{singular}s") if singular else (words().person, words().people)
    return f"{count(n)} {singular if n == 1 else plural}"


def listing(names: Sequence[str], limit: int = 8, conjunction: str = "and") -> str:
    """'a, b and c'; past the limit, 'a, b and 12 more'."""
    shown = [*names[: limit - 1], f"{count(len(names) - limit + 1)} more"] if len(names) > limit else names
    if len(shown) < 2:
        return "".join(shown)
    return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}"


def offer(name: str, known: Collection[str]) -> str:
    """What to write in place of an unknown name, with a leading space: the near name, or else the choices."""
    return near_name(name, known) or (f" Use {listing(list(known), 20, 'or')}." if known else "")


def sentence_case(text: str) -> str:
    return text[:1].upper() + text[1:]


def as_sentence(clause: str) -> str:
    return f"{sentence_case(clause)}."


@dataclass(frozen=True)
class Style:
    """How statistics stand in a sentence: PLAIN in the consultation, APA in the text for a paper."""

    apa: bool

    def coefficient(self, value: Number, criterion: Number = None) -> str:
        return self._bounded(coefficient(value, criterion))

    def p(self, value: Number) -> str:
        """'p = 0.032' or 'p < 0.001'."""
        shown = self._bounded(probability(value))
        return f"p {shown[0]} {shown[1:]}" if shown[0] in "<>" else f"p = {shown}"

    def interval(self, low: Number, high: Number, show: Formatter = number) -> str:
        """'95% CI 0.54 to 0.79', or in APA style '95% CI [0.54, 0.79]'."""
        limits = f"[{show(low)}, {show(high)}]" if self.apa else f"{show(low)} to {show(high)}"
        return f"95% CI {limits}"

    def estimate(self, value: Number, low: Number, high: Number, show: Formatter = number) -> str:
        """An estimate with its interval, if it has one."""
        if ABSENT in (show(low), show(high)):
            return show(value)
        interval = self.interval(low, high, show)
        return f"{show(value)}, {interval}" if self.apa else f"{show(value)} ({interval})"

    def test(self, symbol: str, statistic: Number, p: Number, *df: Number) -> str:
        """'χ²(2) = 0.59, p = 0.746'."""
        within = f"({', '.join(map(degrees, df))})" if df else ""
        return f"{symbol}{within} = {fixed(statistic)}, {self.p(p)}"

    def _bounded(self, shown: str) -> str:
        """APA drops the leading zero of a number that cannot pass 1."""
        return shown.replace("0.", ".", 1) if self.apa and shown.lstrip("<>−").startswith("0.") else shown


PLAIN = Style(apa=False)
APA = Style(apa=True)
