"""The answer to the client's question, in a few plain sentences that follow from the conclusions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from retest.analyses.rows import MOST_NUMBERS, items_listed
from retest.data.panel import Measure
from retest.results.formatting import as_sentence, coefficient, counted, listing
from retest.results.report import DRIFT, FADES, WHOLE, Conclusion, Finding, Section
from retest.results.words import worded, words

MOST_SENTENCES = 5
_MOST_NAMED = 4
_PREFIXES = {"consistency": "the internal consistency of ", "generalizability": "the generalizability of "}
_ON_DRIFT_ALONE = ("marginal_homogeneity", "square_models")
# What a note calls for, the most pressing first. These can overturn the sentences before them.
_PRESSING = {
    "disagreement": "a second program disputes some of these numbers, so do not report them until that is "
    "settled",
    "failed": "an analysis failed, so this answer is incomplete until that is mended",
    "unconfirmed": "confirm the guesses in the study file before you rely on this",
    "no_error": "check that no column is a copy of another before you rely on this",
    "influential": "one $person decides a result, so check their answers for a slip before you rely on this",
    "reversed_item": "some items seem to be scored the wrong way round, so check that before you rely on "
    "this",
    "dimensions": "some items show more than one dimension, so consider a score for each group of them",
    "heterogeneous": "report the association for each group on its own",
    "selective_return": "those who came back had answered differently, so take care in generalising this",
}
# More people are no remedy while the data may be wrong.
_SUSPECT = ("no_error", "influential", "reversed_item")
_ROUTINE = {
    "drift": "next, look for the cause of the drift before you compare occasions",
    "rater_bias": "next, go over the rating rules with the raters",
    "fading": "next, report the agreement by lag beside that over all occasions",
    "uneven_error": "next, report the smallest detectable change by level, as the text for the paper does",
}
_OTHERWISE = "next, report the estimates with their intervals, starting from the text for the paper"


@dataclass(frozen=True)
class _Result:
    """`name` tells it from the study's other results."""

    name: str
    kind: str
    finding: Finding
    conclusion: Conclusion
    measure: Measure | None

    def items(self, outcome: str) -> Sequence[str]:
        return self.conclusion.items.get(outcome, ())

    @property
    def verdict(self) -> str | None:
        return next((claim for claim in self.conclusion.claims[:1] if claim != DRIFT), None)

    @property
    def drifted_items(self) -> Sequence[str]:
        """None are named if the measure drifted as a whole."""
        return () if WHOLE in self.conclusion.claims else self.items(DRIFT)

    @property
    def is_of_raters(self) -> bool:
        return (self.finding.across or (self.measure and self.measure.across)) == "rater"

    def listed(self, items: Sequence[str]) -> str:
        assert self.measure
        return items_listed(self.measure, items, MOST_NUMBERS)

    @property
    def clause(self) -> str:
        group = self.finding.group
        return f"in the group {group}, " * bool(group) + self.conclusion.clause


def summarise(
    sections: Mapping[str, Section], beside: Sequence[Section], measures: Mapping[str, Measure]
) -> list[str]:
    """The overall conclusion, what to change, what drifted, what is open, other results, and what to do."""
    results = list(_results(sections, measures))
    # The verdict on a measure that fades with time says little of its reliability, so it speaks for itself.
    fading = [each for each in results if FADES in each.conclusion.claims]
    judged = [each for each in results if each.finding.criterion is not None and each not in fading]
    on_drift = [each for each in results if each.kind in _ON_DRIFT_ALONE]
    others = [each.clause for each in results if each not in (*judged, *fading, *on_drift)]
    notes = (note for section in (*beside, *sections.values()) for note in section.notes)
    codes = {"rater_bias" if (note.code, note.across) == ("drift", "rater") else note.code for note in notes}
    drift, still_open = _drift(results, judged), _still_open(judged, advise=codes.isdisjoint(_SUSPECT))
    first = [*filter(None, (_overall(judged), _to_change(judged), _fading(fading), drift, still_open))]
    steps = [
        worded(step) for code, step in (_PRESSING | ({} if still_open else _ROUTINE)).items() if code in codes
    ]
    last = steps[:1] or [_OTHERWISE] * bool(results and not still_open and len(first) < 2)
    rest = [*dict.fromkeys(others)]
    if on_drift and not drift:
        crowded = len(first) + len(rest) + len(last) >= MOST_SENTENCES
        rest.insert(len(rest) * bool(judged and crowded), _no_drift(on_drift))
    told = [*first, *rest][: MOST_SENTENCES - len(last)] or ["no analysis gave a result"]
    return [as_sentence(text) for text in (*told, *last)]


def _results(sections: Mapping[str, Section], measures: Mapping[str, Measure]) -> Iterator[_Result]:
    found = [(key, own, each) for key, own in sections.items() for each in own.findings if each.conclusion]

    def name(section: Section, finding: Finding) -> str:
        prefix = _PREFIXES.get(section.type, "")
        where = finding.conclusion.where if finding.conclusion else ""
        among = ", ".join(filter(None, (finding.group, where and f"where {where}")))
        return prefix + _subject(finding, section, measures) + f" ({among})" * bool(among)

    # Two analyses may judge one measure, as by kappa and by the ICC, or in everyone and in the stable.
    judgements = {(name(own, each), each.verdict) for _, own, each in found if each.criterion is not None}
    contested = Counter(name for name, _ in judgements)
    for key, section, finding in found:
        assert finding.conclusion
        own = name(section, finding)
        own += f" (in the analysis “{key}”)" * (contested[own] > 1 and finding.criterion is not None)
        measure = measures.get(finding.conclusion.measure or "")
        yield _Result(own, section.type, finding, finding.conclusion, measure)


def _subject(finding: Finding, section: Section, measures: Mapping[str, Measure]) -> str:
    """Raters, or occasions, that all give one conclusion are named together."""
    if finding.within is None or not finding.conclusion:
        return finding.subject
    measure = finding.conclusion.measure or ""
    parts = [
        (each.across, each.verdict or each.conclusion.claims[:1])
        for each in section.findings
        if each.conclusion and (each.group, each.conclusion.measure) == (finding.group, measure)
    ]
    if len({told for across, told in parts if across == finding.across}) > 1:
        return finding.subject
    which = f" {'between' if finding.across == 'rater' else 'within'} raters"
    return measures[measure].label + which * (len({told for _, told in parts}) > 1)


def _names(results: Iterable[_Result]) -> list[str]:
    return list(dict.fromkeys(each.name for each in results))


def _with(verdicts: Sequence[str | None], judged: Iterable[_Result]) -> list[_Result]:
    return [each for each in judged if each.verdict in verdicts]


def _overall(judged: Sequence[_Result]) -> str:
    if not judged:
        return ""
    met, short, unsure = (
        _names(_with(own, judged)) for own in (["met"], ["not_met"], ["inconclusive", None])
    )
    # Alpha says nothing of whether answers repeat.
    quality = "consistent" if all(each.kind == "consistency" for each in judged) else "reliable"
    criterion = _criterion(_with(["met"], judged) or _with(["not_met"], judged) or judged)
    meet = f"{listing(met, _MOST_NAMED)} {'meets' if len(met) == 1 else 'meet'} {criterion}"
    fall = f"{listing(short, _MOST_NAMED)} {'falls' if len(short) == 1 else 'fall'} short"
    if len(judged) == 1 and judged[0].kind == "kappa":
        meet, fall = f"agreement on {meet}", f"agreement on {fall}"
    if short:
        return (
            f"{quality} only in part: {meet}, but {fall}"
            if met
            else f"not {quality} enough: {fall} of {criterion}"
        )
    if not met:
        return (
            f"not yet shown to be {quality}: this study cannot place {listing(unsure, _MOST_NAMED, 'or')} "
            f"against {criterion}"
        )
    if len(unsure) >= len(met):
        return f"shown to be {quality} only in part: {meet}"
    # A battery of scores has only its items' verdicts to go by.
    flawed = any(e.items("not_met") or (e.items("inconclusive") and not e.finding.verdict) for e in judged)
    return f"{'mostly ' * bool(unsure or flawed)}{quality}: {meet}"


def _criterion(judged: Sequence[_Result]) -> str:
    criteria = {each.finding.criterion for each in judged}
    if len(criteria) == 1:
        return f"the criterion of {coefficient(*criteria)}"
    return "their criteria" if len(_names(judged)) > 1 else "the criteria"


def _to_change(judged: Sequence[_Result]) -> str:
    parts = [
        f"reword or drop {counted(len(weak), 'item')} of {each.name}: {each.listed(weak)}"
        for each in judged
        if (weak := each.items("not_met"))
    ]
    whole = [each for each in _with(["not_met"], judged) if not each.items("not_met")]
    if asked := _names(each for each in whole if each.kind not in _PREFIXES):
        parts.append(
            f"do not rely on {listing(asked, _MOST_NAMED, 'or')} until clearer wording or rules have been "
            "tried"
        )
    if added := list(dict.fromkeys(each.finding.subject for each in whole if each.kind == "consistency")):
        parts.append(f"revise the items of {listing(added, _MOST_NAMED)} before you add them up")
    if longer := list(
        dict.fromkeys(each.finding.subject for each in whole if each.kind == "generalizability")
    ):
        parts.append(f"see the decision study for what would make {listing(longer, _MOST_NAMED)} dependable")
    parts = list(dict.fromkeys(parts))
    return "; ".join(parts[:3]) + "; and see what needs attention for the rest" * (len(parts) > 3)


def _fading(fading: Sequence[_Result]) -> str:
    if len(fading) < 2:
        return "".join(each.clause for each in fading)
    return (
        f"agreement fades with time for {listing(_names(fading), _MOST_NAMED)}, as real change would make "
        "it, so judge them by the nearest occasions"
    )


def _drift(results: Sequence[_Result], judged: Sequence[_Result]) -> str:
    """Other analyses tell of drift in their own conclusions."""
    moved = [
        e for e in results if DRIFT in e.conclusion.claims and (e in judged or e.kind in _ON_DRIFT_ALONE)
    ]
    places: dict[str, str] = {}
    for each in moved:
        items = each.drifted_items
        name = each.finding.subject if each.finding.within and not each.is_of_raters else each.name
        places.setdefault(name, f"{each.listed(items)} of {name}" if items else name)
    if len(places) != 1:
        rated = {each.is_of_raters for each in moved}
        opening = "the answers drifted" if rated == {False} else "there were systematic differences"
        return f"{opening} for {listing(list(places.values()), _MOST_NAMED)}" if places else ""
    first, weak = moved[0], [each for each in judged if each.items("not_met")]
    items = first.drifted_items
    if items and len(weak) == 1 and weak[0].name == first.name and {*items} <= {*weak[0].items("not_met")}:
        return (
            f"of these, {first.listed(items)} also {'showed rater bias' if first.is_of_raters else 'drifted'}"
        )
    if first.kind != "icc":
        return first.clause
    if first.is_of_raters:
        return f"some raters give systematically higher scores than others for {first.name}"
    return f"the mean of {next(iter(places))} shifted between occasions"


def _no_drift(on_drift: Sequence[_Result]) -> str:
    tested = [each for each in on_drift if each.conclusion.claims]
    if len(_names(tested)) < 2:
        return (tested or on_drift)[0].clause
    kinds = dict.fromkeys("rater bias" if each.is_of_raters else "drift" for each in tested)
    return f"there was no clear {' or '.join(kinds)} in {listing(_names(tested), _MOST_NAMED, 'or')}"


def _still_open(judged: Sequence[_Result], *, advise: bool) -> str:
    unsure = _with(["inconclusive"], judged)
    items = {e.name: len(own) for e in judged if e not in unsure and (own := e.items("inconclusive"))}
    parts = [*_names(unsure), *(f"{counted(n, 'item')} of {name}" for name, n in items.items())]
    if not parts:
        unjudged = _names(_with([None], judged))
        return f"no verdict was possible for {listing(unjudged, _MOST_NAMED)}" if unjudged else ""
    step = f"so study more {words().people}{' and raters' * any(each.is_of_raters for each in unsure)}"
    if forecasts := [(e.conclusion.people_needed, e.name) for e in unsure if e.conclusion.people_needed]:
        people, name = min(forecasts)
        step = (
            f"and a study of about {counted(people)} would probably settle {name if len(parts) > 1 else 'it'}"
        )
    return f"the verdict is still open for {listing(parts, _MOST_NAMED)}" + f", {step}" * advise
