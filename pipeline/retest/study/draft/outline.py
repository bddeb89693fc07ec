"""A draft as the text of a study file, and as a mapping, and as a summary for the terminal."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from retest.data.panel import Measure
from retest.render.text import printable
from retest.results.formatting import counted, listing
from retest.study.draft.entries import Entry
from retest.study.draft.measures import Drafted
from retest.study.draft.text import block, comment, flow, section, switched_off
from retest.study.review import measure_line

WHAT_TO_WRITE = """\
If something was asked more than once, name its column on each occasion in the study file:

  data:
    path: export.csv
  measures:
    pain:
      level: ordinal    # or binary, nominal, continuous
      columns: {T1: pain_first, T2: pain_again}
  analyses:
    agreement: {type: kappa, measures: [pain]}    # icc if it is continuous

If a person has a row for each visit, add 'id: COLUMN' and 'occasion: COLUMN' under data, and give
the one column. If each occasion has a file of its own, name them all: retest init FIRST SECOND."""

_NOTHING_REPEATED = "Nothing looks repeated, so this study says nothing about agreement between occasions."


@dataclass(frozen=True, kw_only=True)
class Outline:
    """`optional` analyses are written as comments. `unused` are the columns that the draft does not name."""

    name: str
    people: int
    data: Entry
    variables: Mapping[str, Entry]
    measures: Sequence[Drafted]
    scores: Mapping[str, Entry]
    analyses: Mapping[str, Entry]
    optional: Mapping[str, Entry]
    unused: Sequence[str]

    @property
    def title(self) -> str:
        title = f"{'Reliability' if self.measures else 'Associations'} in {self.name}"
        return " ".join(printable(title).split())

    @property
    def coded(self) -> list[Measure]:
        return [each.coded for each in self.measures if isinstance(each.coded, Measure)]

    @property
    def is_repeated(self) -> bool:
        return any(len(measure.occasions) > 1 for measure in self.coded)

    @property
    def readable(self) -> dict[str, Entry]:
        return {each.name: each.entry for each in self.measures if isinstance(each.coded, Measure)}


def study_text(outline: Outline) -> str:
    lines = [
        "# Drafted by retest init. It runs as it stands, but check each GUESS before you publish a number.",
        f"title: {flow(outline.title)}",
        "",
        *block("data", outline.data),
        *section(
            "variables", outline.variables, "These describe the people, and can be groups or predictors."
        ),
        *section(
            "measures", outline.readable, "What was asked. A level is binary, nominal, ordinal or continuous."
        ),
        *_unreadable_measures(outline),
        *section(
            "scores",
            outline.scores,
            "A person with an unanswered item gets no score, unless you add min_answered.",
        ),
        *section("analyses", outline.analyses, "Add 'by: VARIABLE' to repeat an analysis in each group."),
    ]
    for name, entry in outline.optional.items():
        lines += [*comment("To ask who says yes more often, remove the # from these lines:", 1)]
        lines += switched_off(block(name, entry, 1))
    if not outline.is_repeated:
        lines += [
            "",
            *comment(_NOTHING_REPEATED),
            *(f"# {line}".rstrip() for line in WHAT_TO_WRITE.splitlines()),
        ]
    return "\n".join([*lines, ""])


def study_mapping(outline: Outline) -> dict[str, Any]:
    """A mapping has no comments, so it names its guesses and what it left out under `guesses`."""
    parts = {
        "variables": outline.variables,
        "measures": outline.readable,
        "scores": outline.scores,
        "analyses": outline.analyses,
    }
    unread = [each.name for each in outline.measures if each.name not in outline.readable]
    return {
        "title": outline.title,
        "data": dict(outline.data.values),
        **{key: {name: dict(entry.values) for name, entry in own.items()} for key, own in parts.items()},
        "guesses": [
            *_guesses(outline),
            *(f"{name}: Left out, as some cells cannot be read." for name in unread),
        ],
    }


def summary(outline: Outline) -> str:
    lines = [
        f"Found {counted(outline.people)}.",
        *(f"  {measure_line(measure)}" for measure in outline.coded),
    ]
    if outline.variables:
        lines.append(f"  Variables: {listing(list(outline.variables), 12)}")
    if outline.unused:
        lines.append(f"  Not used: {listing(outline.unused, 20)}")
    if guesses := [f"  {guess}" for guess in _guesses(outline)]:
        lines += ["", "Please check these guesses, each marked GUESS in the draft:", *guesses]
    for each in outline.measures:
        if not isinstance(each.coded, Measure):
            lines += ["", f"{each.name} is left out, and stands in the draft as a comment:", str(each.coded)]
    if not outline.is_repeated:
        lines += ["", _NOTHING_REPEATED, WHAT_TO_WRITE]
    return printable("\n".join(lines))


def _unreadable_measures(outline: Outline) -> Iterator[str]:
    """The refusal quotes someone's answer, so it is printed and not written here."""
    for each in outline.measures:
        if not isinstance(each.coded, Measure):
            yield from comment(
                "Left out, as some cells cannot be read. Remove the #, and retest check names them.", 1
            )
            yield from switched_off(block(each.name, Entry(each.entry.values), 1))


def _guesses(outline: Outline) -> Iterator[str]:
    holders = defaultdict(list)
    for entries in (
        {"data": outline.data},
        outline.readable,
        outline.scores,
        outline.variables,
        outline.analyses,
    ):
        for name, entry in entries.items():
            for guess in entry.guesses.values():
                holders[guess].append(name)
    return (f"{listing(names)}: {guess}" for guess, names in holders.items())
