"""The options of both models."""

from collections.abc import Iterator
from dataclasses import replace

from pydantic import Field, field_validator

from retest.analyses.options import Needs, OccasionOptions, Options, Use
from retest.data.panel import Measure, Panel
from retest.data.spec import Names
from retest.errors import Problem, near_name
from retest.results.formatting import listing
from retest.stats.models.coding import Term

AXES = ("item", "occasion", "rater")
_LACKING = {
    "occasion": "Take it out or, if it is a column like any other, declare it under variables.",
    "rater": "Use rater, or take it out.",
    "repeat": "Its repeats are in no order. Take it out.",
}


def facet(measure: Measure, name: str) -> tuple[str, ...]:
    """The rater or the occasion of each position on the third axis."""
    facets = {str(kind): names for kind, names in measure.facets.items()}
    return facets.get(name) or (measure.within,) * len(measure.occasions)


def _term(text: str) -> Term:
    return tuple(name.strip() for name in text.split(":"))


class ModelOptions(OccasionOptions):
    needs = Needs(
        ("binary", "ordinal", "continuous"),
        "A model needs answers that have an order. If they have one, declare the measure ordinal. Otherwise "
        "model a yes-or-no column for one category, or use marginal_homogeneity to compare occasions and cmh "
        "to compare groups.",
        occasions=1,
    )

    measure: str
    """The binary, ordinal or continuous measure, or the score, that is modelled."""
    predictors: Names = Field(default_factory=list)
    """Variables, the words item, occasion and rater, and interactions written a:b."""
    reference: dict[str, str] = Field(default_factory=dict)
    """For a predictor, item, occasion and rater included, the level that the others are compared with."""
    contrasts: Names | None = None
    """The predictors whose levels are compared in pairs. Unless given, those with up to 12 levels."""

    @field_validator("predictors")
    @classmethod
    def _well_formed(cls, predictors: list[str]) -> list[str]:
        for text in predictors:
            term = _term(text)
            if not all(term) or len(set(term)) < len(term) or len(term) > 4:
                raise ValueError(f"'{text}' is not a predictor. Join two to four different names, as in a:b.")
        return predictors

    @property
    def terms(self) -> list[Term]:
        return [_term(text) for text in self.predictors]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term))

    def measures_used(self) -> Iterator[Use]:
        yield "measure", self.measure

    def variables_used(self) -> Iterator[Use]:
        yield from super().variables_used()
        yield from (("predictors", name) for name in self.names if name not in AXES)

    def narrow(self, panel: Panel) -> Panel:
        """Keeps every occasion, since one that is left out is still a gap between its neighbours."""
        narrowed = Options.narrow(self, panel)
        variables = {name: panel.variables[name] for name in self.names if not self.is_axis(panel, name)}
        return replace(narrowed, variables={**narrowed.variables, **variables})

    def is_axis(self, panel: Panel, name: str) -> bool:
        """Where a measure has no raters, `rater` may be a variable like any other."""
        rated = "rater" in panel.measures[self.measure].facets
        return name in AXES and (name != "rater" or rated or name not in panel.variables)

    def chosen(self, panel: Panel) -> Measure:
        return panel.measures[self.measure].on_occasions(self.occasions or (), self.raters or ())

    def levels(self, panel: Panel, name: str) -> tuple[str, ...]:
        """What the tables call a predictor's levels. A continuous one has none."""
        measure = self.chosen(panel)
        if name == "item":
            return tuple(item or measure.name for item in measure.items)
        if self.is_axis(panel, name):
            return tuple(dict.fromkeys(facet(measure, name)))
        return panel.variables[name].categories

    def reference_of(self, panel: Panel, name: str) -> int | None:
        """Where a factor's reference level stands, or None if `reference` names no level."""
        if name not in self.reference:
            return 0 if self.is_axis(panel, name) else panel.variables[name].reference
        if not self.is_axis(panel, name):
            return panel.variables[name].position(self.reference[name])
        levels = self.levels(panel, name)
        return levels.index(self.reference[name]) if self.reference[name] in levels else None

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        yield from (Problem(text, ("predictors",)) for text in self._misnamed(panel))
        factors = [
            name
            for name in self.names
            if self.is_axis(panel, name) or panel.variables[name].level != "continuous"
        ]
        for key, names in (("reference", self.reference), ("contrasts", self.contrasts or ())):
            for name in (name for name in names if name not in factors):
                hint = near_name(name, factors) or " Name one that is, or take it out."
                yield Problem(f"'{name}' is not a categorical predictor of this model.{hint}", (key,))
        for name, level in self.reference.items():
            if name in factors and self.reference_of(panel, name) is None:
                known = listing(self.levels(panel, name), 20, "or")
                yield Problem(f"{name} has no level '{level}'. Use {known}.", ("reference", name))
        for name in self.contrasts or ():
            if name in factors and len(self.levels(panel, name)) > 100:
                yield Problem(
                    f"'{name}' has over 100 levels, too many to compare in pairs. Take it out.",
                    ("contrasts",),
                )

    def _misnamed(self, panel: Panel) -> Iterator[str]:
        measure = panel.measures[self.measure]
        for name in self.names:
            if name != "item" and self.is_axis(panel, name) and name not in measure.facets:
                yield (
                    f"'{measure.name}' has no {name}s, so {name} cannot be a predictor. "
                    f"{_LACKING[measure.across]}"
                )
            if name == "intercept" or (name, measure.level) == ("threshold", "ordinal"):
                yield f"'{name}' is always in the model, and cannot name a predictor."
