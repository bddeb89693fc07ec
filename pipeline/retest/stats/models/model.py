"""A logistic model of repeated binary answers, made ready to fit: what it uses and what it can estimate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retest.stats.arrays import Flags, Floats
from retest.stats.models.aliasing import explaining_terms, redundant_columns, reported_coding
from retest.stats.models.coding import CodedFactor, Coding, Key, Predictor, Term, hierarchy
from retest.stats.models.design import Design
from retest.stats.models.levels import code_predictors, known, people_last
from retest.stats.models.logistic import Separation, largest_logit, solve_or_separate
from retest.stats.subspaces import dependencies, inverse, perpendicular, touches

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
class LogisticModel:
    """Directions and contrasts are rows over the columns of the design, which are standardised.

    `tallies` count what is left after each step: `answered`, `complete` (all predictors known), `levels`
    (levels with one outcome set aside) and `used` (answers that a combination predicts set aside too).
    `sample` is the design at the third step, and `design` at the last. Coefficients move along `basis`.
    `aliased` gives, for a column held at 0, the terms that explain it, and `uncentring` gives the
    coefficients as reported, in which such columns are 0 too. The data say nothing along `empty`, and the
    likelihood rises for ever along `separating`. Along `undetermined`, which spans both, no answer in use
    changes.
    """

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

    @cached_property
    def one_person(self) -> Floats:
        """Directions that change the answers of one person alone, so that their variance is unknown."""
        covariance = inverse(self.design.gram(), self.basis)
        directions, holders = [], np.zeros(self.design.width)
        for chunk in self.design.chunks():
            sums = chunk.by_person(chunk.used)
            shifts = covariance @ sums
            directions.append(shifts.T[(shifts * sums).sum(0) > (1 - 1e-8) * chunk.used.sum(0)])
            holders += (sums != 0) @ chunk.counts
        return np.concatenate([*directions, np.eye(len(holders))[holders == 1]])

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

    def hypothesis(self, term: Term) -> Floats:
        """Orthonormal contrasts for as much of a term as can be tested."""
        rows = self.contrasts([key for key in self.coding.keys(term) if key not in self.aliased])
        return perpendicular(rows, np.concatenate([self.undetermined, self.one_person]))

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


def logistic_model(
    answers: ArrayLike,
    terms: Sequence[str | Term],
    predictors: Mapping[str, Predictor] | None = None,
    *,
    references: Mapping[str, int] | None = None,
    counts: ArrayLike | None = None,
) -> LogisticModel:
    """The model that `fit_gee` and `fit_glmm` take.

    `answers` is people × items × occasions: 1 for the event, 0 for the other answer, negative for none.
    A term is a name or, for an interaction, a tuple of names, which brings its lower-order terms with it.
    A name is one of `predictors`, or `item` or `occasion`. A factor's reference is level 0 unless
    `references` says otherwise. Row r stands for `counts[r]` people.
    """
    answers = np.asarray(answers)
    full = hierarchy([(), *((term,) if isinstance(term, str) else tuple(term) for term in terms)])
    chosen = _checked(answers, [term[0] for term in full if len(term) == 1], predictors or {})
    weights = np.ones(len(answers)) if counts is None else np.asarray(counts, float)
    if weights.shape != answers.shape[:1] or (weights < 0).any():
        raise ValueError("counts must hold one number, 0 or more, for each row of answers")
    for name, level in (references or {}).items():
        if name not in chosen or not 0 <= level < max(chosen[name].levels or 1, 1):
            raise ValueError(f"references gives {name!r} the level {level}, which the model does not have")

    # Once glibc has freed one large block, it reuses smaller ones and stops handing them back to the system.
    # Page faults on each chunk's arrays would otherwise nearly double the time of a fit.
    np.empty(2**24, np.uint8)
    events, answered = people_last(answers == 1), people_last(answers >= 0) & (weights > 0)
    complete = answered.copy()
    for predictor in chosen.values():
        complete &= known(predictor)
    coded, used = code_predictors(chosen, references or {}, events, complete, weights)
    stages = {"answered": answered, "complete": complete, "levels": used}
    tallies = {stage: _tally(flags, weights) for stage, flags in stages.items()}

    rows = np.flatnonzero(used.any((0, 1)))
    coding = Coding(coded, full, used.shape).take(rows)
    _check_size(coding)
    return _identified(coding, Design(events.take(rows, -1), used.take(rows, -1), weights[rows], ()), tallies)


def _checked(
    answers: NDArray[Any], names: Sequence[str], predictors: Mapping[str, Predictor]
) -> dict[str, Predictor]:
    if answers.ndim != 3 or answers.dtype.kind not in "bi" or answers.max(initial=0) > 1:
        raise ValueError("answers must be people × items × occasions of integers: 1, 0, or negative for none")
    _, items, occasions = answers.shape
    offered = {
        "item": Predictor(np.arange(items).reshape(1, -1, 1), items),
        "occasion": Predictor(np.arange(occasions).reshape(1, 1, -1), occasions),
        **predictors,
    }
    chosen = {}
    for name in names:
        if name not in offered:
            raise ValueError(f"terms names {name!r}, which is not among the predictors")
        values, levels = np.asarray(offered[name].values), offered[name].levels
        values = values[:, None, None] if values.ndim == 1 else values
        if values.ndim != 3 or any(
            own not in (1, n) for own, n in zip(values.shape, answers.shape, strict=True)
        ):
            raise ValueError(
                f"predictors[{name!r}] has the shape {values.shape}; answers has {answers.shape}"
            )
        if levels is not None and (values.dtype.kind != "i" or values.max(initial=-1) >= levels):
            raise ValueError(f"predictors[{name!r}] must hold integer codes below its {levels} levels")
        chosen[name] = Predictor(values, levels)
    return chosen


def _tally(answers: Flags, counts: Floats) -> Tally:
    each = answers.sum((0, 1), np.int32)
    return Tally(int((each > 0) @ counts), int(each @ counts))


def _check_size(coding: Coding) -> None:
    widths = {t: np.prod([float(len(coding.predictors[name].columns)) for name in t]) for t in coding.terms}
    between = sum(width for term, width in widths.items() if not coding.within_people(term))
    if sum(widths.values()) > MOST_COEFFICIENTS or between * coding.shape[2] > MOST_PERSON_VALUES:
        raise TooLargeError(f"terms give {sum(widths.values()):.0f} coefficients, too many for these data")


def _identified(coding: Coding, answers: Design, tallies: Mapping[str, Tally]) -> LogisticModel:
    """Drops aliased predictors, then sets aside what combinations predict until the rest has a maximum."""
    sample = design = replace(answers, blocks=coding.blocks())
    gram, identity = design.gram(), np.eye(design.width)
    redundant = redundant_columns(coding, gram) if design.people else {}
    aliased = {key: explaining_terms(coding, key, direction) for key, direction in redundant.items()}
    candidates = [column for key, column in coding.positions.items() if key not in aliased]
    columns, free = dependencies(gram, candidates)
    empty = np.reshape(list(free.values()), (-1, design.width))
    start = separating = np.zeros(design.width)
    while design.people:
        found = solve_or_separate(design, columns)
        if not isinstance(found, Separation):
            start = found
            break
        # What was set aside before must stay predicted, whatever the new direction does to it.
        separating = separating * (1 + largest_logit(sample, found.direction)) + found.direction
        design = design.without(found.answers)
        columns, free = dependencies(design.gram(), candidates)
    undetermined = np.reshape(list(free.values()), (-1, design.width))
    tallies = {**tallies, "used": _tally(design.used, design.counts)}
    return LogisticModel(
        coding,
        tallies,
        sample,
        design,
        identity[columns],
        start,
        aliased,
        reported_coding(coding, redundant),
        empty,
        separating,
        undetermined,
    )
