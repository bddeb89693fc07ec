"""How large a term's effect is, in words, from a model's stored tables."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retest.analyses.models.setting import Setting, term_name
from retest.results.formatting import (
    PLAIN,
    Style,
    listing,
    number,
    percent,
    ratio,
    signed,
)
from retest.results.tables import Row, Table
from retest.stats.models.coding import Term

_MOST_LEVELS_TOLD = 4
# Beyond this an odds ratio says only that few answers went the other way.
_LARGEST_RATIO_QUOTED = 1000


def quotable(*ratios: float | None) -> bool:
    """Whether an odds ratio and its limits all exist, and mean something to a reader."""
    return all(each and 1 / _LARGEST_RATIO_QUOTED < each < _LARGEST_RATIO_QUOTED for each in ratios)


@dataclass(frozen=True)
class Sizes:
    setting: Setting
    stored: Mapping[str, Table]

    def gist(self, term: Term) -> str:
        """In a few words, for the finding."""
        outcome, size = self.setting.outcome, self._observed(term)
        if contrast := self._only_contrast(term):
            (lower, _), (higher, _) = self.extremes(term)
            interval = PLAIN.interval(contrast["ci_low"], contrast["ci_high"], outcome.show_gap)
            size = (
                f"{outcome.show_gap(contrast['estimate'])}{outcome.unit} higher for {higher} than for "
                f"{lower}, {interval}"
            )
        elif span := self._span(term):
            size = span
        elif len(term) == 1 and (row := self._only_effect(term)) and row["level"] is None:
            step = row["comparison"].removeprefix(f"{self.setting.term_label(term)},")
            interval = PLAIN.interval(row["ci_low"], row["ci_high"], outcome.show_effect)
            amount = (
                f"{signed(row['estimate'])}{outcome.unit}"
                if outcome.linear
                else f"odds ratio {ratio(row['estimate'])}"
            )
            size = f"{amount}{step}, {interval}"
        return size

    def size(self, term: Term, style: Style) -> str:
        """As a clause."""
        label, is_ = self.setting.term_label(term), "was" if style.apa else "is"
        outcome, odds, averaged = self.setting.outcome, self._quoted(term, style), self.averaged(term)
        if len(term) > 1:
            first, *others = (self.setting.labels[name] for name in term)
            told = f"the effect of {first} {'depended' if style.apa else 'depends'} on {listing(others)}"
            sizes = "; ".join(filter(None, (self._cells(term, style), odds)))
            return commas(averaged, f"{told}: {sizes}" if sizes else told)
        by, ranges = commas(f"by {label}", averaged), "ranged" if style.apa else "ranges"
        if observed := self._observed(term):
            return (
                f"{by}, {'the observed mean' if outcome.linear else f'the share of {outcome.event}'} "
                f"{ranges} {observed}"
            )
        if span := self._span(term):
            told = f"{by}, the chance {'went' if style.apa else 'goes'} {span}"
            return f"{told}; {odds}" if odds else told
        if outcome.linear and (row := self.only_row(term)) and row["level"] is None:
            low, high = sorted(
                row[end] if row["estimate"] > 0 else -row[end] for end in ("ci_low", "ci_high")
            )
            step = row["comparison"].removeprefix(f"{label},")
            return (
                f"{by}, the mean {self._direction(term)[style.apa]} by "
                f"{number(abs(row['estimate']))}{outcome.unit}{step} ({style.interval(low, high)})"
            )
        if not (extremes := self.extremes(term)):
            return commas(
                averaged, odds or f"the {outcome.mean} {self._direction(term)[style.apa]} with {label}"
            )
        low, high = (f"{outcome.show_mean(row['estimate'])} for {level}" for level, row in extremes)
        if not (contrast := self._only_contrast(term)):
            return f"{by}, the {outcome.mean} {ranges} from {low} to {high}"
        interval = style.interval(contrast["ci_low"], contrast["ci_high"], outcome.show_gap)
        told = (
            f"{by}, the {outcome.mean} {is_} {high} and {low}, "
            f"{outcome.show_gap(contrast['estimate'])}{outcome.unit} apart ({interval})"
        )
        return f"{told}; {odds}" if style.apa and odds and not outcome.linear else told

    def averaged(self, term: Term) -> str:
        return f"averaged over {listing(partners)}" if (partners := self.setting.partners(term)) else ""

    def test(self, term: Term) -> Row:
        return self.stored["terms"].one(term=term_name(term))

    def levels(self, term: Term) -> list[tuple[str, Row]]:
        """The predictions for a factor's levels that several people have, with their labels."""
        rows = self.stored["predictions"].where(term=term_name(term)).rows
        if len(term) > 1 or not self.setting.levels[term[0]]:
            return []
        return [
            (self.setting.level_label(term[0], self.setting.levels[term[0]].index(row["level"])), row)
            for row in rows
            if row["n"] > 1
        ]

    def extremes(self, term: Term) -> list[tuple[str, Row]]:
        """The lowest and the highest predicted level, if the predictions cover all that the test does."""
        levels = self.levels(term)
        covered = self.test(term)["n"] == self.setting.model.design.people
        if len(levels) < 2 or not covered or any(row["ci_low"] is None for _, row in levels):
            return []
        levels.sort(key=lambda level: round(level[1]["estimate"], 6))
        return [levels[0], levels[-1]]

    def _observed(self, term: Term) -> str:
        """'from 48% for clerk to 100% for nurse', for a factor whose levels the model cannot all predict."""
        shares = {label: row["observed"] for label, row in self.levels(term) if row["observed"] is not None}
        if self.extremes(term) or len(set(shares.values())) < 2:
            return ""
        low, high = (
            f"{self.setting.outcome.show_mean(end)} for "
            f"{listing([label for label, share in shares.items() if share == end], 4)}"
            for end in (min(shares.values()), max(shares.values()))
        )
        return f"from {low} to {high}"

    def _only_contrast(self, term: Term) -> Row | None:
        """The contrast of a factor with two levels, as the higher minus the lower."""
        rows = self.stored["contrasts"].where(term=term_name(term)).rows
        if len(rows) != 1 or rows[0]["ci_low"] is None or not self.extremes(term):
            return None
        row = rows[0]
        return (
            row
            if row["estimate"] > 0
            else {"estimate": -row["estimate"], "ci_low": -row["ci_high"], "ci_high": -row["ci_low"]}
        )

    def _on_grid(self, term: Term) -> Sequence[Row]:
        rows = self.stored["predictions"].where(term=term_name(term)).rows
        return rows if self.setting.grid(term) and all(row["estimate"] is not None for row in rows) else ()

    def _cells(self, term: Term, style: Style) -> str:
        """'for men the chance is 20% at T1 and 25% at T2; for women, 22% and 41%'."""
        rows, setting = self._on_grid(term), self.setting
        if not rows:
            return ""
        first, second = (
            list(dict.fromkeys(setting.value_names(name, cell[name])[1] for cell in setting.grid(term)))
            for name in term
        )
        if max(len(first), len(second)) > _MOST_LEVELS_TOLD:
            return ""
        means = [setting.outcome.show_mean(row["estimate"]) for row in rows]
        named = listing([f"{mean} for {label}" for mean, label in zip(means, first, strict=False)])
        others = (
            f"; for {label}, {listing(means[at * len(first) :][: len(first)])}"
            for at, label in enumerate(second[1:], 1)
        )
        return (
            f"for {second[0]}, the {setting.outcome.mean} {'was' if style.apa else 'is'} "
            f"{named}{''.join(others)}"
        )

    def _span(self, term: Term) -> str:
        """'from 30% at 41 to 45% at 58', for a continuous predictor of ordinal answers."""
        rows = self._on_grid(term)
        if len(term) > 1 or not rows:
            return ""
        low, high = (f"{percent(row['estimate'])} at {row['level']}" for row in rows)
        return f"from {low} to {high}"

    def only_row(self, term: Term) -> Row | None:
        """The effect of a term that has just one, if its test is of that effect."""
        effects = self.stored[self.setting.outcome.effects].where(term=term_name(term))
        rows = [row for row in effects.rows if row["ci_low"] is not None]
        test = self.test(term)
        return rows[0] if len(rows) == test["df"] == 1 and not test["method"].startswith("score") else None

    def _only_effect(self, term: Term) -> Row | None:
        row = self.only_row(term)
        return (
            row
            if row
            and (self.setting.outcome.linear or quotable(row["estimate"], row["ci_low"], row["ci_high"]))
            else None
        )

    def _direction(self, term: Term) -> tuple[str, str]:
        """The verb for a predictor whose odds ratio is not quoted, in the present and the past."""
        if not (row := self.only_row(term)) or row["level"] is not None:
            return "varies", "varied"
        return ("rises", "rose") if row["estimate"] > self.setting.outcome.no_effect else ("falls", "fell")

    def _quoted(self, term: Term, style: Style) -> str:
        if not (row := self._only_effect(term)):
            return ""
        outcome = self.setting.outcome
        of_two = "difference of differences" if outcome.linear else "ratio of odds ratios"
        name = outcome.effect if len(term) == 1 else of_two
        shown = style.estimate(row["estimate"], row["ci_low"], row["ci_high"], outcome.show_effect)
        return f"the {name} ({row['comparison']}) {'was' if style.apa else 'is'} {shown}"


def commas(*parts: str) -> str:
    return ", ".join(part for part in parts if part)
