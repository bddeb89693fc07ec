"""Raters on several occasions: an analysis between raters at each occasion, and within each rater."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from retest.analyses.frame import merged
from retest.analyses.parts import MOST_PARTS_TOLD, Part, joined
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.data.panel import Measure, Panel
from retest.results.formatting import counted, listing, sentence_case
from retest.results.report import Finding, Heading, Method, Note, Prose, Section
from retest.results.tables import Column
from retest.results.words import Across

KEYS = (
    Column("across", "Compares", labels={"rater": "raters", "occasion": "occasions"}),
    Column("within", "Within"),
)
_REPEATED = {
    "rater": "Inter-rater results were found within each occasion.",
    "occasion": "Intra-rater results were found within each rater.",
}


class Slice(NamedTuple):
    """What is compared, and the occasion or the rater that is held fixed, by its key and in a sentence."""

    across: Across
    within: str | None = None
    name: str = ""

    @property
    def phrase(self) -> str:
        if self.within is None:
            return f"between {self.across}s"
        return f"between raters at {self.name}" if self.across == "rater" else f"within {self.name}"


def split_facets(panel: Panel) -> dict[Slice, Panel]:
    measures: dict[Slice, dict[str, Measure]] = {}
    for name, measure in panel.measures.items():
        for part, own in _slices(measure):
            if not measure.crossed or panel.sample.people(own.present.sum(axis=1) > 1) >= FEWEST_DESCRIBED:
                measures.setdefault(part, {})[name] = own
    return {part: replace(panel, measures=own) for part, own in measures.items()}


def _slices(measure: Measure) -> Iterator[tuple[Slice, Measure]]:
    if not measure.crossed:
        yield Slice(measure.across), measure
        return
    across: Across
    fixed: Across
    for across, fixed in (("rater", "occasion"), ("occasion", "rater")):
        positions: dict[str, list[int]] = {}
        for at, name in enumerate(measure.facets[fixed]):
            positions.setdefault(name, []).append(at)
        for name, own in positions.items():
            if len(own) > 1:
                yield Slice(across, name, replace(measure, across=fixed).occasion_name(name)), measure.at(own)


def merge_facets(title: str, sections: Mapping[Slice, Section], panel: Panel) -> Section:
    parts = {
        each: Part(
            {"across": each.across, "within": each.within},
            sentence_case(each.phrase),
            replace(section, findings=[_placed(finding, each) for finding in section.findings]),
            each,
        )
        for each, section in sections.items()
    }
    section = joined(title, list(parts.values()), KEYS, lambda own: sentence_case(_named(own)))
    section = replace(section, notes=[*section.notes, *_too_few(sections, panel)])
    if not (done := {each: part for each, part in parts.items() if part.section.status == "ok"}):
        return section
    kinds = {
        each.across: [part for other, part in done.items() if other.across == each.across] for each in done
    }
    body = section.body or [
        *(
            block
            for own in kinds.values()
            for part in (own if len(own) <= MOST_PARTS_TOLD else ())
            for block in (Heading(part.heading), *part.section.body)
        ),
        Prose("The tables hold the results for every occasion and rater."),
    ]
    methods = merged(
        [*own[0].section.paper.methods, *[Method(_REPEATED[kind], scope=title)] * bool(own[0].keys["within"])]
        for kind, own in kinds.items()
    )
    labels = listing([measure.label for measure in panel.measures.values()], 3)
    return replace(
        section,
        title=f"{title}: {labels}, between and within raters",
        question=" ".join(dict.fromkeys(own[0].section.question for own in kinds.values())),
        body=body,
        paper=replace(section.paper, methods=methods),
    )


def _named(parts: Sequence[Slice], conjunction: str = "and") -> str:
    """'between raters at T1 and T2, and within rater A'."""
    names: dict[Slice, list[str]] = {}
    for each in parts:
        names.setdefault(Slice(each.across, each.within and "some"), []).append(each.name)
    phrases = (kind._replace(name=listing(own, 4, conjunction)).phrase for kind, own in names.items())
    return f", {conjunction} ".join(phrases)


def _placed(finding: Finding, part: Slice) -> Finding:
    if part.within is None:
        return finding
    told = finding.conclusion and replace(
        finding.conclusion, text=f"{part.phrase}, {finding.conclusion.text}"
    )
    return replace(finding, subject=f"{finding.subject} {part.phrase}", conclusion=told)


def _too_few(analysed: Mapping[Slice, Section], panel: Panel) -> Iterator[Note]:
    every = {part: None for measure in panel.measures.values() for part, _ in _slices(measure)}
    if left := [part for part in every if part not in analysed]:
        text = f"Fewer than {counted(FEWEST_DESCRIBED)} could be compared {_named(left, 'or')}."
        yield Note("small_group", text)
