"""Twins share a scale, and go with each other better than with their neighbours."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from retest.study.draft import names
from retest.study.draft.columns import Column
from retest.study.draft.entries import Place, Repeat
from retest.study.draft.evidence import Likeness, is_counter
from retest.study.draft.occasions import markers

_MOST_TWINS = 6
_MOST_COLUMNS = 300
# What twins must reach where their names say nothing. Related questions seldom do.
AS_A_RETEST = 0.65


class Support:
    """The mean correlation of a column with its `twins`, and its `margin` over that with other columns."""

    def __init__(self, repeats: Sequence[Repeat]) -> None:
        series = [list(repeat.columns.values()) for repeat in repeats[:: len(repeats) // 100 + 1]]
        first, second, last = (np.array([each[at].sample() for each in series]) for at in (0, 1, -1))
        own = np.eye(len(series))
        across, within = Likeness(first, np.vstack([second, last])), Likeness(first, first)
        self.twins = across.mean(np.tile(own, 2))
        self.margin = self.twins - across.mean(np.tile(1 - own, 2))
        error = max(float(across.n.trace()), 1) ** -0.5
        self.is_clear = self.margin > max(0.1, 3.5 * error)
        # Enough where names suggest the pairing, since an unreliable question must be reported too.
        self.is_possible = self.is_clear or self.twins + 2 * error > max(0.2, within.mean(1 - own))


def is_one_question(series: Sequence[Column], *, has_labels: bool = True) -> bool:
    """Labels may differ in their occasion or in a number. But Qualtrics numbers the rows of a matrix."""
    first, *others = series
    if not 0 < len(others) < _MOST_TWINS or not all(first.answers.resemble(c.answers) for c in others):
        return False
    labels = [column.label for column in series if column.label and has_labels]
    words = [set(names.spaced(label).split()) for label in labels]
    differing = {word for own in words for word in own if not all(word in each for each in words)}
    if not differing or all(any(markers(label)) for label in labels[1:]):
        return True
    return "".join(differing).isdigit() and not re.fullmatch(r"q \d+ \d+", first.spaced)


def in_order(columns: Iterable[Column]) -> dict[Place, Column]:
    return {(None, f"T{number}"): column for number, column in enumerate(columns, 1)}


class Twins:
    """The columns that are each other's best match, whatever their names, from the most alike down."""

    def __init__(self, columns: Sequence[Column]) -> None:
        asked = (c for c in columns if not is_counter(c.raw) and not c.is_demographic)
        self.columns = list(asked) if len(columns) <= _MOST_COLUMNS else []
        samples = np.array([column.sample() for column in self.columns], ndmin=2)[: len(self.columns)]
        likeness = Likeness(samples, samples)
        words = [{""} if c.answers.are_numbers else set(c.answers.words) for c in self.columns]
        share_a_scale = np.array([[a is not b and 2 * len(a & b) > len(a | b) for b in words] for a in words])
        is_beyond_chance = likeness.concordance * np.sqrt(likeness.n) > 2.45
        self.alike = likeness.concordance * share_a_scale * is_beyond_chance
        best = [int(row.argmax()) for row in self.alike]
        pairs = ((a, b) for a, b in enumerate(best) if a < b and best[b] == a and self.alike[a, b] > 0)
        self.pairs = sorted(pairs, key=lambda pair: -self.alike[pair])

    def block(self) -> list[Repeat]:
        """A run of columns that was asked again under other names or numbers."""
        for step, times in Counter(b - a for a, b in self.pairs).most_common(1):
            starts = [a for a, b in self.pairs if b - a == step]
            block = [self.columns[at : at + step + 1 : step] for at in range(min(starts), max(starts) + 1)]
            repeats = [Repeat(own[0].spaced, in_order(own), "answers") for own in block]
            is_renumbered = len({_unnumbered(column) for own in block for column in own}) == 1
            is_run = 2 < len(block) <= min(step, 1.5 * times) and all(map(is_one_question, block))
            if is_run and (shown := Support(repeats)).is_clear:
                return repeats if is_renumbered or shown.twins > AS_A_RETEST else []
        return []

    def singles(self, *, is_table: bool) -> list[Repeat]:
        """Among many columns some are alike anyway, so twins must be most of them, or stand apart."""
        scales = [{*column.answers.words, *column.answers.values[:100].tolist()} for column in self.columns]
        # Two columns with the same categories, and little else, are a square table.
        are_kinds = all(len(column.answers.values) > 2 or column.answers.words for column in self.columns)
        is_square = 1 < len(scales) <= 3 and are_kinds
        if is_table and is_square and scales == [scales[0]] * 2:
            return list(filter(None, [_as_repeat(self.columns)]))
        found: dict[Repeat, bool] = {}
        for a, b in self.pairs:
            own = np.flatnonzero(self.alike[[a, b]].max(axis=0) > max(self.alike[a, b] - 0.15, 0))
            is_apart = [at for at, scale in enumerate(scales) if scale == scales[a]] == own.tolist()
            least = self.alike[np.ix_(own, own)][np.triu_indices(len(own), 1)].min()
            repeat = _as_repeat([self.columns[at] for at in own])
            is_new = all(self.columns[at] not in each.columns.values() for at in own for each in found)
            if repeat and is_new and least > (0.2 if is_square and is_apart else AS_A_RETEST):
                found[repeat] = is_apart or bool(repeat.stem)
        are_most = 2 * sum(len(repeat.columns) for repeat in found) > len(scales)
        return [repeat for repeat, stands_apart in found.items() if stands_apart or are_most]

    def likeliest(self) -> list[tuple[str, ...]]:
        """On less evidence: all pairs if no column is left over, else the best with its numbered series."""
        pairs = [(self.columns[a], self.columns[b]) for a, b in self.pairs if self.alike[a, b] > 0.4]
        if not pairs or 2 * len(pairs) == len(self.columns):
            return sorted((first.name, second.name) for first, second in pairs)
        series = [
            c.name for c in self.columns if _unnumbered(c) == _unnumbered(pairs[0][0]) or c is pairs[0][1]
        ]
        return [tuple(series)] if len(series) <= _MOST_TWINS else []


def _as_repeat(twins: Sequence[Column]) -> Repeat | None:
    """Initials are raters. Numbered columns are items, and so are three or more ratings."""
    if all(re.fullmatch("[A-Z]{2,3}", column.name) for column in twins):
        return Repeat("", {(column.name, None): column for column in twins}, "answers")
    if len(twins) > (2 if twins[0].answers.are_closed else 4) or twins[0].spaced[-1:].isdigit():
        return None
    shared = (word for word in twins[0].spaced.split() if all(word in c.spaced.split() for c in twins))
    return Repeat(" ".join(shared), {(None, column.name): column for column in twins}, "answers")


def _unnumbered(column: Column) -> str:
    return re.sub(r"\d", "", column.spaced)
