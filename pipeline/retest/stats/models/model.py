"""A model of repeated answers, made ready to fit: what it uses and what it can estimate."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from functools import cached_property, reduce

import numpy as np

from retest.stats.arrays import Flags, Floats
from retest.stats.models.aliasing import explaining_terms, redundant_columns, reported_coding
from retest.stats.models.coding import CodedFactor, Coding, Covariate, Key, Predictor, Term
from retest.stats.models.design import Design
from retest.stats.models.family import Family, Outcomes
from retest.stats.models.levels import code_predictors, known, people_last, tally, weighed_values
from retest.stats.models.logistic import Separation, largest_logit
from retest.stats.newton import ConvergenceError
from retest.stats.subspaces import dependencies, inverse, perpendicular, touches
from retest.stats.survey.design import Design as Survey

MOST_COEFFICIENTS = 3000
MOST_PERSON_VALUES = 250_000_000


class TooLargeError(ValueError):
    """The model has more coefficients than can be fitted in reasonable time and memory."""


class Reason(Enum):
    """Why a number does not exist."""

    UNUSED = auto()
    SEPARATED = auto()
    COMBINATION = auto()
    CONSTANT = auto()
    ALIASED = auto()
    EMPTY_CELL = auto()
    ONE_PERSON = auto()
    TOO_FEW_PEOPLE = auto()
    NO_FIT = auto()


@dataclass(frozen=True)
class Tally:
    people: int
    answers: int


@dataclass(frozen=True)
class Given:
    """What a model is built from. The flags are items × occasions × people."""

    family: type[Family]
    outcomes: Outcomes
    answered: Flags
    counts: Floats
    predictors: Mapping[str, Predictor]
    references: Mapping[str, int]
    survey: Survey | None = None

    @property
    def weights(self) -> Floats:
        return self.survey.weights if self.survey else self.counts

    @cached_property
    def complete(self) -> Flags:
        """The answers whose predictors are all known."""
        return reduce(np.logical_and, map(known, self.predictors.values()), self.answered)


@dataclass(frozen=True)
class Model:
    """Directions and contrasts are rows over the columns of the design, which are standardised.

    `tallies` count what is left after each step: `answered`, `complete` (all predictors known), `levels`
    (levels with one outcome set aside) and `used` (answers that a combination predicts set aside too).
    `sample` is the design at the third step, and `design` at the last. Coefficients move along `basis`.
    `aliased` gives, for a column held at 0, the terms that explain it, and `uncentring` gives the
    coefficients as reported, in which such columns are 0 too. The data say nothing along `empty`, and the
    likelihood rises for ever along `separating`. Along `undetermined`, which spans both, no answer in use
    changes. `means` are those of the columns, over `sample`.
    """

    given: Given
    family: Family
    coding: Coding
    tallies: Mapping[str, Tally]
    sample: Design
    design: Design
    basis: Floats
    start: Floats
    aliased: Mapping[Key, Sequence[Term]]
    uncentring: Floats
    empty: Floats
    separating: Floats
    undetermined: Floats
    means: Floats
    _null_models: dict[Term, "Model"] = field(default_factory=dict)

    @cached_property
    def between_people(self) -> int:
        """The coefficients that only differences between people can tell, with the intercept."""
        coding = self.coding
        keys = (key for term in coding.terms if not coding.within_people(term) for key in coding.keys(term))
        own = self.basis[:, [coding.positions[key] for key in keys]]
        return int(np.linalg.matrix_rank(own)) if own.size else 0

    @cached_property
    def one_person(self) -> Floats:
        """Directions that change the answers of one person alone, so that their variance is unknown."""
        design = self.design.plain
        basis = self.basis[:, : design.width]
        covariance = inverse(design.gram(), basis[basis.any(1)])
        directions, holders = [], np.zeros(design.width)
        for chunk in design.chunks():
            sums = chunk.by_person(chunk.used)
            shifts = covariance @ sums
            directions.append(shifts.T[(shifts * sums).sum(0) > (1 - 1e-8) * chunk.used.sum(0)])
            holders += (sums != 0) @ design.heads[chunk.rows]
        found = np.concatenate([*directions, np.eye(len(holders))[holders == 1]])
        return np.pad(found, ((0, 0), (0, self.design.width - design.width)))

    def reasons(self, contrasts: Floats) -> list[Reason | None]:
        """For each contrast, why it has no estimate or, with ONE_PERSON, no standard error."""
        reasons: list[Reason | None] = [None] * len(contrasts)
        for reason, directions in (
            (Reason.ONE_PERSON, self.one_person),
            (Reason.COMBINATION, self.undetermined),
            (Reason.EMPTY_CELL, self.empty),
        ):
            for row in np.flatnonzero(touches(contrasts, directions)):
                reasons[row] = reason
        return reasons

    def contrasts(self, keys: Sequence[Key]) -> Floats:
        """The coefficients of these columns, in the predictors' own units, as contrasts."""
        return self.uncentring[[self.coding.positions[key] for key in keys]]

    def averaged(self, keys: Sequence[Key]) -> Floats:
        """As `contrasts`, but each effect is its mean over the sample's values of what it interacts with."""
        coding, rows = self.coding, np.zeros((len(keys), self.design.width))
        at = {frozenset(key): column for key, column in coding.positions.items()}
        for row, key in zip(rows, keys, strict=True):
            names = tuple(name for name, _ in key)
            for term in (names, *coding.holding(names)):
                for rest in coding.keys(tuple(name for name in term if name not in names)):
                    row[at[frozenset((*key, *rest))]] = self.means[at[frozenset(rest)]]
            for predictor in (coding.predictors[name] for name in names):
                row /= predictor.scale if isinstance(predictor, Covariate) else 1
        return rows

    def hypothesis(self, term: Term) -> Floats:
        """Orthonormal contrasts for as much of a term's averaged effect as can be tested."""
        rows = self.averaged([key for key in self.coding.keys(term) if key not in self.aliased])
        return perpendicular(rows, np.concatenate([self.undetermined, self.one_person]))

    def repeats(self, term: Term, size: int) -> float:
        """How many of `size` contrasts of the term one person's answers bear on."""
        return min(max(self.coding.within_people(term), 1), size)

    def null_model(self, term: Term) -> "Model":
        """The model with the term's coefficients held at 0, and without the interactions that hold it.

        It sets aside only what the other terms predict, so the term keeps its levels with one outcome.
        """
        if term not in self._null_models:
            terms = [other for other in self.coding.terms if other not in self.coding.holding(term)]
            self._null_models[term] = built(self.given, terms, term)
        return self._null_models[term]

    def hides(self, term: Term, tested: int) -> bool:
        """Whether more than `tested` contrasts of the term could be tested, if no odds had to be finite."""
        predictors = [self.coding.predictors[name] for name in term]
        most = math.prod((p.people > 0).sum() - 1 for p in predictors if isinstance(p, CodedFactor))
        whole = self.tallies["used"] == self.tallies["complete"] and not self.coding.holding(term)
        if whole or tested == most:
            return False
        try:
            return len(self.null_model(term).hypothesis(term)) > tested
        except ConvergenceError:
            return True

    def category_counts(self, name: str, categories: int) -> Floats:
        """How often each level of a factor has each answer, before any is set aside: levels × categories."""
        given, factor = self.given, self.given.predictors[name]
        chosen = (given.complete & (given.outcomes == category) for category in range(categories))
        return np.transpose(
            [tally(people_last(factor.values), factor.levels or 0, each, given.weights) for each in chosen]
        )

    def quartiles(self, name: str) -> Floats:
        """Of a continuous predictor over the answers. If they coincide, the nearest values on either side."""
        values, weights = weighed_values(
            self.coding.predictors[name].values, self.sample.plain.used, self.sample.counts
        )
        low, high = np.quantile(values, [0.25, 0.75], weights=weights, method="inverted_cdf")
        if low == high:
            low, high = max(values[values < low], default=low), min(values[values > high], default=high)
        return np.array([low, high])

    def missing(self, key: Key) -> Reason | None:
        """Why a column is not in the fit at all."""
        for name, level in key:
            factor = self.coding.predictors[name]
            if isinstance(factor, CodedFactor) and level is not None and not factor.kept[level]:
                emptied = Reason.COMBINATION if factor.people[level] else Reason.UNUSED
                return Reason.SEPARATED if factor.uniform[level] else emptied
        if key in self.aliased:
            return Reason.ALIASED if self.aliased[key] else Reason.CONSTANT
        return None


def built(given: Given, terms: Sequence[Term], held: Term | None = None) -> Model:
    outcomes, counts, complete = given.outcomes, given.counts, given.complete
    spared = held[0] if held and len(held) == 1 else None
    coded, used, family = code_predictors(
        given.predictors, given.references, given.family, outcomes, complete, counts, spared, given.weights
    )
    stages = {"answered": given.answered, "complete": complete, "levels": used}
    tallies = {stage: _tally(flags, counts) for stage, flags in stages.items()}

    rows = np.flatnonzero(used.any((0, 1)))
    coding = Coding(coded, terms, used.shape).take(rows)
    _check_size(coding)
    survey = given.survey and given.survey.among(rows)
    weights = survey.weights if survey else counts[rows]
    sample = family.design(outcomes.take(rows, -1), used.take(rows, -1), weights, coding.blocks())
    sample = replace(sample, survey=survey) if survey else sample
    return _identified(given, family, coding, sample, tallies, coding.keys(held) if held else [])


def _tally(answers: Flags, counts: Floats) -> Tally:
    each = answers.sum((0, 1), np.int32)
    return Tally(int((each > 0) @ counts), int(each @ counts))


def _check_size(coding: Coding) -> None:
    widths = {t: np.prod([float(len(coding.predictors[name].columns)) for name in t]) for t in coding.terms}
    between = sum(width for term, width in widths.items() if not coding.within_people(term))
    if sum(widths.values()) > MOST_COEFFICIENTS or between * coding.shape[2] > MOST_PERSON_VALUES:
        raise TooLargeError(f"terms give {sum(widths.values()):.0f} coefficients, too many for these data")


def _identified(
    given: Given,
    family: Family,
    coding: Coding,
    sample: Design,
    tallies: Mapping[str, Tally],
    held: Sequence[Key],
) -> Model:
    """Drops aliased predictors, then sets aside what combinations predict until the rest has a maximum."""
    design, at_zero = sample, {coding.positions[key] for key in held}
    gram, identity = design.gram(), np.eye(design.width)
    redundant = redundant_columns(coding, gram) if design.people else {}
    aliased = {key: explaining_terms(coding, key, direction) for key, direction in redundant.items()}
    candidates = [column for key, column in coding.positions.items() if key not in aliased]
    candidates += range(len(coding.positions), design.width)
    candidates.sort(key=lambda column: column in at_zero)
    columns, free = dependencies(gram, candidates)
    empty = np.reshape(list(free.values()), (-1, design.width))
    start = separating = np.zeros(design.width)
    while design.people:
        found = family.start(design, [column for column in columns if column not in at_zero])
        if not isinstance(found, Separation):
            start = found
            break
        # What was set aside before must stay predicted, whatever the new direction does to it.
        separating = separating * (1 + largest_logit(sample, found.direction)) + found.direction
        design = design.without(found.answers)
        columns, free = dependencies(design.gram(), candidates)
    undetermined = np.reshape(list(free.values()), (-1, design.width))
    tallies = {**tallies, "used": _tally(design.plain.used, design.heads)}
    return Model(
        given,
        family,
        coding,
        tallies,
        sample,
        design,
        identity[columns],
        start,
        aliased,
        reported_coding(coding, redundant, design.width),
        empty,
        separating,
        undetermined,
        (gram if sample.plain is sample else sample.plain.gram())[coding.positions[()]]
        / max(sample.responses, 1),
    )
