"""The score test of a term, at the fit without it. It needs no finite odds ratio and no random effect."""

from dataclasses import replace
from functools import partial

import numpy as np

from retest.stats.arrays import Floats
from retest.stats.models.coding import CodedFactor, Term
from retest.stats.models.correlation import LARGEST_CORRELATION, Exchangeable
from retest.stats.models.design import outer_sum
from retest.stats.models.equations import working_at
from retest.stats.models.inference import TermTest, term_chi_square, term_f, wald
from retest.stats.models.model import Model, Reason
from retest.stats.models.ordinal import OrdinalChunk
from retest.stats.models.sandwich import Sandwich
from retest.stats.newton import ConvergenceError, maximise
from retest.stats.subspaces import perpendicular


def score_test(model: Model, term: Term) -> TermTest | None:
    """The working score chi-square over the trace of its sandwich (Rotnitzky and Jewell 1990), as an F.

    It needs no inverse of the sandwich, so a term may have more df than there are people. The interactions
    that hold the term are left out too, so that its effect is a weighted mean over them. None if the term
    has nothing to test.
    """
    try:
        null = model.null_model(term)
        if not (null.design.people and len(rows := null.hypothesis(term))):
            return None
        restricted = perpendicular(null.basis, rows)
        top = maximise(partial(null.family.surface, null.design), null.start, restricted, 1e-6)
        sandwich = Sandwich(working_at(null, top.point, len(restricted)), null.basis)
        rows = sandwich.whitened(rows)
    except (ConvergenceError, np.linalg.LinAlgError):
        return TermTest(reason=Reason.NO_FIT)
    size, statistic = len(rows), float(((rows @ sandwich.step) ** 2).sum())
    if null.design.survey:
        (df,), _ = sandwich.term_degrees([rows], [size])
        test = surveyed_test(statistic, rows @ sandwich.covariance(corrected=True) @ rows.T, df)
        return replace(test, n=null.design.people)
    variance, own = np.zeros((size, size)), 0.0
    for scores, counts in () if _unanimous_group(model, null, term) else sandwich.influences(corrected=True):
        influences = rows @ sandwich.root.T @ scores
        variance += outer_sum(influences, counts)
        own += float((influences**2).sum(0) ** 2 @ counts)
    if (trace := float(np.trace(variance))) < 1e-10:
        # People who all answer alike show no variance of their own, so the test takes everyone's.
        if np.isnan(statistic := _pooled(sandwich, rows, statistic)):
            return TermTest(reason=Reason.TOO_FEW_PEOPLE)
        return replace(
            term_chi_square(statistic, size, "score"), score=statistic, df1=size, n=null.design.people
        )
    repeat = null.repeats(term, size)
    (df,), (wishart,) = sandwich.term_degrees([rows], [repeat])
    f, df1 = statistic / trace, max(_huynh_feldt(variance, wishart), df_from_pairs(variance, own))
    test = term_f(f * size, size, "score_f", f, df1, df * max(1.0, repeat * df1 / size))
    return replace(test, n=null.design.people)


def surveyed_test(working: float, variance: Floats, df: float) -> TermTest:
    """Rao and Scott's (1984) F, from a chi-square that takes no account of the design, and its sandwich."""
    size, trace = len(variance), float(np.trace(variance))
    if not (df > 1 and trace > 1e-10):
        return TermTest(df=size, reason=Reason.TOO_FEW_PEOPLE)
    df1 = _huynh_feldt(variance, df)
    return term_f(working / trace * size, size, "score_f", working / trace, df1, df * df1)


def _pooled(sandwich: Sandwich, rows: Floats, working: float) -> float:
    """The chi-square with a variance pooled over everyone. Binary equations have that in their `working` one.

    Linear ones lack the residual variance, and ordinal ones the covariance of a person's answers.
    """
    model, influence = sandwich.equations.model, rows @ sandwich.root.T @ sandwich.root
    if model.family.name == "binary":
        return working
    products = pairs = np.zeros(2)
    own, shared = np.zeros((2, len(rows), len(rows)))
    for part in map(sandwich.equations.part, model.design.chunks()):
        chunk, answers = part.chunk, part.chunk.whole(part.chunk.used)
        products = products + Exchangeable().moments(chunk.whole(part.sd * part.residuals), chunk.counts)
        pairs = pairs + Exchangeable().moments(np.sign(answers), chunk.counts)
        if isinstance(chunk, OrdinalChunk):
            own += influence @ chunk.gram(chunk.portions) @ influence.T
            shared += outer_sum(influence @ chunk.by_person(chunk.portions), chunk.counts)
    variance, covariance = products / np.maximum(pairs, 1)
    if model.family.name == "linear":
        return working / float(variance)
    covariance = np.clip(covariance, 0, LARGEST_CORRELATION * variance)
    return wald(rows @ sandwich.step, (variance - covariance) * own + covariance * shared)


def _unanimous_group(model: Model, null: Model, term: Term) -> bool:
    """Whether the term compares groups of people, of which one gives a single answer."""
    predictors = [model.coding.predictors[name] for name in term]
    uniform = any(isinstance(each, CodedFactor) and each.uniform.any() for each in predictors)
    of_people = all(null.coding.predictors[name].values.shape[-1] > 1 for name in term)
    return of_people and (uniform or null.design.people > model.design.people)


def _huynh_feldt(variance: Floats, wishart: float) -> float:
    """Estimates tr(V)² / tr(V²) from a sandwich with these df (Huynh and Feldt 1976)."""
    square, squares = float(np.trace(variance)) ** 2, float((variance**2).sum())
    return _within_range((wishart + 1) * square - 2 * squares, wishart * squares - square, variance)


def df_from_pairs(variance: Floats, own: float) -> float:
    """The same from products of different people alone.

    Huynh and Feldt's falls short when some people's answers vary far more than others', and this one when
    a level has few people, so the larger is taken.
    """
    return _within_range(float(np.trace(variance)) ** 2 - own, float((variance**2).sum()) - own, variance)


def _within_range(numerator: float, denominator: float, variance: Floats) -> float:
    size, rounding = len(variance), 1e-9 * float(np.trace(variance)) ** 2
    return min(max(round(numerator / denominator, 9), 1.0), size) if denominator > rounding else size
