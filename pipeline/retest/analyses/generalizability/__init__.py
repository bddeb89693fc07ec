"""`generalizability`: where a score's error comes from, and what design would be reliable enough."""

from collections.abc import Iterator, Sequence
from typing import ClassVar, Literal

import numpy as np
from pydantic import Field

from retest.analyses import verdicts
from retest.analyses.bibliography import method
from retest.analyses.frame import Caution, PerMeasure, Placed
from retest.analyses.generalizability import tables
from retest.analyses.generalizability.decisions import Decisions, described
from retest.analyses.generalizability.tables import DECISIONS, RELIABILITY, VARIANCE, keys_of, source
from retest.analyses.headlines import estimate_text, finding_of
from retest.analyses.options import MeasuresOptions, Needs
from retest.analyses.privacy import FEWEST_DESCRIBED
from retest.analyses.rows import items_listed
from retest.data.panel import Measure, Panel
from retest.results.figures import Figure, Intervals, Point
from retest.results.formatting import PLAIN, Style, count, counted, listing, percent, sentence_case
from retest.results.report import Concern, Conclusion, Finding, Method, Prose
from retest.results.tables import Row, Table
from retest.results.words import words
from retest.stats.arrays import Floats, divide
from retest.stats.components.generalizability import Sizes, generalizability
from retest.stats.cronbach import cronbach_alpha
from retest.stats.newton import ConvergenceError

_SOURCES = Prose(
    "A facet's own component, such as that of items, is how far its levels differ for all $people alike. Its "
    "pair with the $person is how far they differ in their own way for each $person, which changes the order "
    "of $people. The relative coefficient counts only those pairs and the residual as error, and the "
    "absolute one counts everything."
)


class GeneralizabilityOptions(MeasuresOptions):
    needs = Needs(
        ("binary", "ordinal", "continuous"),
        "Variance components need answers that can be averaged. Use kappa.",
        occasions=1,
    )
    splits_raters: ClassVar[bool] = False

    coefficient: Literal["absolute", "relative"] = "absolute"
    """The one that leads: absolute to read a score against a fixed standard, relative only to rank."""
    criterion: float = Field(default=0.7, ge=0, le=1)
    """The lowest coefficient that is good enough."""

    def measure_in(self, panel: Panel, name: str) -> Measure:
        return panel.items_of(name)


class GeneralizabilityStudy(PerMeasure[GeneralizabilityOptions]):
    """`lead` is the row that gets the verdict. Without a fit there are no `decisions`, and it says why."""

    heading = "Generalizability of {}"
    question = "Where does the error in a score come from, and what design would make it reliable enough?"
    tables = VARIANCE, DECISIONS, RELIABILITY
    explained = (_SOURCES,)

    def rows(self) -> Iterator[Placed]:
        measure, kind, counts = self.measure, self.options.coefficient, self.panel.sample.counts
        points, size = _keyed_points(measure), len(measure.occasions)
        facets = {"item": np.arange(len(measure.items)).repeat(size)}
        for name, labels in (measure.facets or {"repeat": measure.occasions}).items():
            facets[name] = np.tile(labels, len(measure.items))
        scores = points.reshape(len(points), -1)
        answers = np.isfinite(scores).sum(axis=1)
        keys = {"measure": measure.name, "n": int(counts @ (answers > 0))}
        self.decisions: Decisions | None = None
        try:
            if counts @ (answers > 1) < FEWEST_DESCRIBED:
                raise ConvergenceError(f"fewer than {counted(FEWEST_DESCRIBED)} have two or more answers")
            study = generalizability(scores, facets, counts=counts)
        except ConvergenceError as reason:
            yield DECISIONS, [keys | {"coefficient": kind, "note": f"{sentence_case(str(reason))}."}]
            return
        self.decisions = decisions = Decisions(study, kind, self.options.criterion)
        self._reversed = _looking_reversed(measure, points, self.panel)
        yield VARIANCE, [keys | row for row in tables.variance_rows(study, decisions.lead, kind)]
        for sizes in decisions.tabled():
            found = {
                each: tables.coefficient_cells(study.coefficient(sizes, each)) for each in tables.COEFFICIENTS
            }
            yield DECISIONS, [keys | keys_of(sizes) | {"coefficient": each} | found[each] for each in found]
        for which, reliability in study.reliabilities().items():
            yield RELIABILITY, [keys | {"coefficient": which} | tables.coefficient_cells(reliability)]

    def judge(self) -> None:
        self.name = f"{self.options.coefficient} generalizability coefficient"
        self.lead = self._row(self.decisions.lead if self.decisions else {})
        # More subjects do not narrow an interval that allows for other items or raters.
        verdicts.judge(self.lead, self.options.criterion, forecast=False)

    def _row(self, sizes: Sizes, kind: str | None = None) -> Row:
        return self[DECISIONS].one(**keys_of(sizes), coefficient=kind or self.options.coefficient)

    def analysed(self) -> Sequence[Row]:
        return [self.lead]

    def rationale(self) -> Iterator[str]:
        yield (
            "Generalizability theory splits the variance of the answers by its source, using every answer. "
            f"The {self.options.coefficient} coefficient leads."
        )

    def finding(self) -> Finding:
        text = f"no coefficient can be given. {self.lead['note']}"
        if self.decisions and self.lead["estimate"] is not None:
            most = "".join(
                f"; largest source of error: {source(row['component'])}" for row in self._errors()[:1]
            )
            found = f"{estimate_text(self.lead, PLAIN)} for {described(self.decisions.lead)}"
            text = f"{self.options.coefficient} coefficient {found}{most}."
        return finding_of(self.label, text, self.name, self.lead)

    def conclusion(self) -> Conclusion:
        design = f", for {described(self.decisions.lead)}," if self.decisions else ""
        return verdicts.conclusion_on(
            f"the generalizability of {self.label}{design}", self.lead, self.measure
        )

    def _errors(self) -> list[Row]:
        return sorted(
            (row for row in self[VARIANCE].rows if row["error_share"]), key=lambda r: -r["error_share"]
        )

    def sentences(self, style: Style) -> Iterator[str]:
        if not (decisions := self.decisions) or self.lead["estimate"] is None:
            yield f"{sentence_case(self.label)} has no generalizability coefficient. {self.lead['note']}"
            return
        was, design, found = (
            "was" if style.apa else "is",
            described(decisions.lead),
            estimate_text(self.lead, style),
        )
        opening = f"For {self.label} from {design}, the {self.name} {was} {found}"
        if style.apa:
            yield f"{opening}, n = {count(self.lead['n'])}{verdicts.verdict_clause(self.lead)}."
        else:
            yield f"{opening}. {verdicts.verdict_sentence(self.lead)}"
        (other,) = set(tables.COEFFICIENTS) - {self.options.coefficient}
        rest = [(f"{other} coefficient", self._row(decisions.lead, other))]
        if len(decisions.lead) > 1:
            rest += [(tables.RELIABILITIES[row["coefficient"]], row) for row in self[RELIABILITY].rows]
        told = [
            f"the {name} {was} {estimate_text(row, style)}"
            for name, row in rest
            if row["estimate"] is not None
        ]
        yield from [f"{sentence_case('; '.join(told))}."] * bool(told)
        if errors := [f"{source(r['component'])} ({percent(r['error_share'])})" for r in self._errors()[:3]]:
            yield f"The largest {'sources' if len(errors) > 1 else 'source'} of error: {listing(errors)}."
        if zero := [source(row["component"]) for row in self[VARIANCE].rows if row["estimate"] == 0]:
            yield f"The variance {was} estimated at zero for {listing(zero)}."
        yield from self._joined(decisions)
        yield from self._advice(decisions, style)
        if (fixed := decisions.study.fixed) and self.lead["verdict"] and not style.apa:
            these = listing([f"{facet}s" for facet in fixed])
            yield f"The intervals are for these {these}, which are too few to speak for others."

    def _joined(self, decisions: Decisions) -> Iterator[str]:
        for term, others in decisions.study.joined.items():
            if others:
                names = listing([source(other) for other in others], conjunction="or")
                yield f"This design cannot separate {names} from {source(term)}, so they are joined."

    def _advice(self, decisions: Decisions, style: Style) -> Iterator[str]:
        criterion = style.coefficient(decisions.criterion)
        designs = "; or ".join(
            f"{described(sizes)} ({estimate_text(self._row(sizes), style).replace(' (', ', ').rstrip(')')})"
            for sizes in decisions.advised
        )
        if designs:
            yield f"The estimate would {'still ' * decisions.reached}reach {criterion} with {designs}."
        elif not decisions.reached and decisions.most:
            yield f"The estimate would not reach {criterion} even with {described(decisions.most)}."

    def figures(self) -> Iterator[Figure]:
        if not self.decisions:
            return
        yield from self.decisions.figures(self.label)
        if len(errors := self._errors()) > 1:
            points = [Point(sentence_case(source(row["component"])), row["error_share"]) for row in errors]
            yield Figure(
                f"Where the error in {self.label} comes from",
                f"Each source's share of the {self.options.coefficient} error variance of a score from "
                f"{described(self.decisions.lead)}.",
                Intervals(points, "Share of the error", 0, percent=True),
            )

    def main_tables(self) -> Iterator[Table]:
        if (table := self.stacked(VARIANCE)).rows:
            yield table

    def cautions(self) -> Iterator[Caution]:
        yield from verdicts.verdict_cautions(
            lambda rows: self.label * any(rows), [self.lead], self.options.criterion
        )
        if not self.decisions:
            return
        mixed = listing([source(term) for term in self.decisions.study.joined["subject"]])
        text = (
            f"In {{}}, {mixed} counts as a real difference between {words().people}, so the coefficients "
            "may be too high."
        )
        yield Caution(self.label * bool(mixed), "not_separable", text, Concern.MISLEADING)
        yield Caution(
            f"{self.label} ({items_listed(self.measure, self._reversed)})" if self._reversed else "",
            "reversed_item",
            "Some items of {} run against the rest, which lowers every coefficient. If they are worded the "
            "other way round, analyse a score that lists them under 'reverse'.",
            Concern.MISLEADING,
        )
        text = (
            "No residual error was seen in {}, so there is no verdict. Check that one column is not a "
            "copy of another."
        )
        yield Caution(
            self.label * (not self.decisions.study.fit.variances["error"]),
            "no_error",
            text,
            Concern.MISLEADING,
        )

    def methods(self) -> Iterator[Method]:
        yield method(
            f"In a generalizability study (Brennan, 2001), the variance components of {self.labels()} were "
            "estimated from every answer by restricted maximum likelihood (Patterson & Thompson, 1971).",
            "brennan2001",
            "patterson1971",
        )
        yield method(
            f"The 95% intervals of its coefficients joined the jackknife over {words().people} with the "
            "limits of each facet's variance. A facet with five or more levels was taken as a sample, and "
            "for one with fewer the intervals hold for the levels in the study."
        )
        if self[RELIABILITY].where(coefficient="change").rows:
            yield method("The reliability of change was that of Cranford et al. (2006).", "cranford2006")
        yield verdicts.criterion_method(self.options.criterion)


def _keyed_points(measure: Measure) -> Floats:
    """With a score's reversed items counted from the other end of the scale."""
    points, key = measure.points(), measure.key
    if not (key and key.reverse):
        return points
    turned = np.array([item in key.reverse for item in measure.items])
    return np.where(turned[:, None], sum(key.ends or ()) - points, points)


def _looking_reversed(measure: Measure, points: Floats, panel: Panel) -> list[str]:
    if len(measure.items) < 2:
        return []
    means = divide(np.nansum(points, axis=2), np.isfinite(points).sum(axis=2))
    flags = cronbach_alpha(means, counts=panel.sample.counts, interval="normal").looks_reversed
    return [str(item) for item, flag in zip(measure.items, flags, strict=True) if flag]


TITLE, OPTIONS, run = "Generalizability", GeneralizabilityOptions, GeneralizabilityStudy.run
