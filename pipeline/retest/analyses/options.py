"""The options that all analyses share, and their check against the data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
from pydantic import Field

from retest.data.panel import Measure, Panel
from retest.data.people.where import people_where
from retest.data.raw import Mask
from retest.data.spec import Level, Names, Spec, Where
from retest.errors import NotApplicableError, Problem, RefusalError
from retest.results.formatting import listing
from retest.results.report import Note
from retest.results.words import worded

# The option's key, and a name that it holds.
Use = tuple[str, str]

CATEGORICAL: tuple[Level, ...] = ("binary", "nominal", "ordinal")


@dataclass(frozen=True)
class Needs:
    """What a method asks of a measure. `advice` says why other levels do not suit it, and what does."""

    levels: Sequence[Level]
    advice: str
    occasions: int = 2
    items: int = 1

    def unmet(self, measure: Measure) -> str:
        """Why the measure does not suit the method; empty if it does."""
        if measure.level not in self.levels:
            return f"{measure.label} is {measure.level}. {worded(self.advice)}"
        if len(measure.occasions) < self.occasions:
            several = f"{measure.across}s"
            return (
                f"{measure.label} has too few {several} for this analysis, which needs {self.occasions}. "
                f"Give the others under its columns, and under {several} if the analysis lists them."
            )
        if len(measure.items) < self.items:
            return f"{measure.label} has too few items for this analysis, which needs {self.items}."
        return ""


class Options(Spec):
    needs: ClassVar[Needs] = Needs(CATEGORICAL, "This analysis needs categories.", occasions=1)
    # Whether a measure with raters and occasions is analysed within each occasion and within each rater.
    splits_raters: ClassVar[bool] = False
    # Why it cannot allow for a survey's design, and what can. Empty if it does.
    without_design: ClassVar[str] = "Use kappa, icc, consistency, marginal_homogeneity or gee."

    type: str
    """The kind of analysis."""
    by: str | None = None
    """A variable in each of whose groups the analysis is repeated."""
    where: Where = Field(default_factory=dict)
    """The people to analyse, as variable: [values] or variable: {min: 18, max: 65}."""
    title: str | None = None
    """The heading in the report."""
    question: str | None = None
    """The question that the analysis answers, in your own words."""
    remarks: str | None = None
    """Your own remarks, printed with the findings."""

    def measures_used(self) -> Iterator[Use]:
        """These are checked against the study file before any data is read."""
        yield from ()

    def variables_used(self) -> Iterator[Use]:
        """These are read from the data whether or not `variables` declares them."""
        if self.by:
            yield "by", self.by
        yield from (("where", name) for name in self.where)

    def problems(self, panel: Panel) -> Iterator[Problem]:
        """What refuses the study once the data is known. Keys are relative to the analysis."""
        if panel.sample.design and not self.without_design and getattr(self, "interval", None) == "normal":
            yield Problem("these intervals cannot allow for the survey's design. Remove this.", ("interval",))
        if self.by:
            yield from grouping_problems(panel, "by", self.by)
        for name, condition in self.where.items():
            if panel.variables[name].varies:
                text = (
                    f"'{name}' differs between a person's rows. Use 'where' under 'data' to keep some rows."
                )
                yield Problem(text, ("where", name))
            try:
                people_where(panel.variables[name], condition)
            except RefusalError as refusal:
                yield Problem(str(refusal), ("where", name))

    def ignores_design(self, panel: Panel) -> str:
        """Why the analysis is not run on a survey with weights, strata or clusters. Empty if it is."""
        if not (panel.sample.design and self.without_design):
            return ""
        return (
            f"{self.type} has no form that allows for the survey's weights, strata or clusters, and would "
            f"mislead without them. {self.without_design}"
        )

    def covered(self, panel: Panel) -> Mask:
        """The people whom `where` keeps."""
        kept = np.ones(len(panel.sample.counts), bool)
        for name, condition in self.where.items():
            kept &= people_where(panel.variables[name], condition)
        return kept

    def measure_in(self, panel: Panel, name: str) -> Measure:
        return panel.measures[name]

    def narrow(self, panel: Panel) -> Panel:
        """The part of the panel that the analysis reads."""
        measures = {name: self.measure_in(panel, name) for _, name in self.measures_used()}
        variables = {name: panel.variables[name] for _, name in self.variables_used()}
        return replace(panel, measures=measures, variables=variables)


class OccasionOptions(Options):
    """Options of an analysis that reads measures."""

    occasions: Names | None = Field(default=None, min_length=1)
    """The occasions to use. All, unless given."""
    raters: Names | None = Field(default=None, min_length=1)
    """The raters to use. All, unless given."""

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        measures = [panel.measures[name] for _, name in self.measures_used()]
        for kind, given in (("occasion", self.occasions), ("rater", self.raters)):
            held = (m.facets.get(kind, m.occasions * (kind == "occasion")) for m in measures)  # type: ignore[call-overload]
            known = dict.fromkeys(name for names in held for name in names)
            for name in (name for name in given or () if name not in known):
                hint = f" Use {listing(list(known), 20, 'or')}." * bool(known)
                yield Problem(f"there is no {kind} '{name}'.{hint}", (f"{kind}s",))

    def narrow(self, panel: Panel) -> Panel:
        panel, chosen = super().narrow(panel), (self.occasions or (), self.raters or ())
        return replace(panel, measures={name: m.on_occasions(*chosen) for name, m in panel.measures.items()})


class MeasuresOptions(OccasionOptions):
    splits_raters: ClassVar[bool] = True

    measures: Names = Field(min_length=1)
    """The measures or scores to analyse."""

    def measures_used(self) -> Iterator[Use]:
        return (("measures", name) for name in self.measures)

    def suitable(self, panel: Panel) -> tuple[list[Measure], list[Note]]:
        """The measures that the method suits, and a note on each of the others."""
        reasons = {name: self.needs.unmet(panel.measures[name]) for name in self.measures}
        if all(reasons.values()):
            raise NotApplicableError(" ".join(reasons.values()))
        measures = [panel.measures[name] for name, reason in reasons.items() if not reason]
        return measures, [Note("not_applicable", reason) for reason in reasons.values() if reason]


def grouping_problems(panel: Panel, key: str, name: str) -> Iterator[Problem]:
    """Why a variable cannot sort people into groups, strata or the cells of a table."""
    variable = panel.variables[name]
    if variable.level == "continuous":
        yield Problem(
            f"'{name}' is continuous, so it has no groups. Use a nominal or ordinal variable.", (key,)
        )
    elif variable.varies:
        yield Problem(
            f"'{name}' differs between a person's rows, so it cannot put each person in one group. "
            "Use a variable that has one value per person.",
            (key,),
        )
