"""Small studies whose truth is known, and what their reports say."""

import re

import numpy as np

from retest.results.report import Prose
from support import analyse

NUMBER = r"−?\d*\.\d+"
SITE = "site: {level: nominal, categories: {0: north, 1: south}}"


class Told:
    """The words of a section, by where the reader meets them."""

    def __init__(self, section):
        self.findings = section.findings
        self.finding = " ".join(finding.text for finding in section.findings)
        self.body = " ".join(block.text for block in section.body if isinstance(block, Prose))
        self.captions = " ".join(getattr(block, "description", "") for block in section.body)
        self.notes = {note.code: note.text for note in section.notes}
        self.paper = section.paper.results
        self.accounts = [self.body, self.paper]
        self.everywhere = [self.finding, *self.accounts]


def pattern(phrase):
    """In a phrase, "…" skips words within a sentence, but no sign. A paper may write 0.5 as .5."""
    parts = (re.sub(r"\b0\\\.", r"0?\\.", re.escape(part)) for part in phrase.split("…"))
    return r"(?<![\w−])" + r"(?:(?!\. ).)*(?<![\d−])".join(parts)


def says(texts, *phrases):
    """Each text has each phrase."""
    for text in [texts] if isinstance(texts, str) else texts:
        for phrase in phrases:
            assert re.search(rf"{pattern(phrase)}(?!\w)", text, re.I), f"{phrase!r} is not in {text!r}"


def intervals_surround(texts, value):
    """The first interval after the printed value runs from below it to above it."""
    for text in texts:
        shown = pattern(signed(value).removesuffix("0"))
        found = re.search(rf"{shown}.*?95% CI \[?({NUMBER})(?: to|,) ({NUMBER})", text)
        assert found, f"{value} has no interval in {text!r}"
        low, high = (float(limit.replace("−", "-")) for limit in found.groups())
        assert low < value < high, text


def signed(value, form=".2f"):
    return format(value, form).replace("-", "−")


def tell(folder, analysis, level, data):
    """`data` has a, b and c for occasions T1 to T3, or a1, a2, … for items, and perhaps site and counts n."""
    item = "{item}" * ("a1" in data)
    occasions = [name for name in "abc" if name in data or f"{name}1" in data]
    columns = ", ".join(f"T{at}: '{name}{item}'" for at, name in enumerate(occasions, 1))
    categories = ", categories: {0: never, 1: often}" * (level == "binary")
    study = f"""
    data: {{path: data.csv{", count: n" * ("n" in data)}}}
    variables: {{{SITE * ("site" in data)}}}
    measures: {{mood: {{level: {level}, columns: {{{columns}}}{categories}}}}}
    analyses: {{it: {{measures: [mood], type: {analysis}}}}}
    """
    return Told(analyse(folder, study, data)["it"])


def tell_each(folder, analysis, **moves):
    """Several binary measures, from the moves up and down of each."""
    measures = ", ".join(
        f"{name}: {{level: binary, columns: {{T1: {name}1, T2: {name}2}}}}" for name in moves
    )
    study = f"""
    data: {{path: data.csv}}
    measures: {{{measures}}}
    analyses: {{it: {{type: {analysis}, measures: [{", ".join(moves)}]}}}}
    """
    data = {f"{name}{at}": switched(*move) for name in moves for at, move in [(1, (0, 0)), (2, moves[name])]}
    return Told(analyse(folder, study, data)["it"])


def cells(table, names="abc"):
    """A table of counts as columns, one for each axis."""
    codes = np.indices(np.shape(table)).reshape(np.ndim(table), -1)
    return dict(zip(names, codes, strict=False)) | {"n": np.ravel(table)}


def switched(up, down):
    """The answers of 200 people, first half 0 and half 1, after so many have moved each way."""
    return np.repeat([1, 0, 0, 1], [up, 100 - up, down, 100 - down])


def battery(*moves):
    """Binary items on two occasions, from each item's moves up and down."""
    first = {f"a{item}": switched(0, 0) for item in range(1, len(moves) + 1)}
    return first | {f"b{item}": switched(*move) for item, move in enumerate(moves, 1)}


def unrelated(columns, people=200):
    """Normal scores whose means are exactly 0, SDs exactly 1 and correlations exactly 0."""
    scores = np.random.default_rng(1).normal(size=(people, columns))
    return np.linalg.qr(scores - scores.mean(axis=0))[0].T * np.sqrt(people - 1)
