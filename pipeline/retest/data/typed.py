"""Checks on a measure whose categories or options are what people typed."""

from dataclasses import replace

import numpy as np

from retest.data.account import Account
from retest.data.coding.private import is_typed, withheld
from retest.data.coding.scale import Question
from retest.data.coding.wording import refuse_rewording
from retest.data.layout.rows import Layout
from retest.data.numbers import is_number
from retest.data.panel import Measure


def check_wording(measure: Measure, question: Question, layout: Layout) -> None:
    if measure.level != "nominal" or all(map(is_number, measure.codes)):
        return
    size, weights = len(measure.codes) + 1, np.repeat(layout.counts, len(measure.items))
    by_occasion = (own.ravel().astype(np.intp) + 1 for own in np.moveaxis(measure.values, 2, 0))
    tally = np.array([np.bincount(own, weights, size)[1:] for own in by_occasion], np.int64).T
    remedy = "Under 'categories', list all answers; to join two, give them one label: {{{0}: {0}, {1}: {0}}}."
    refuse_rewording(measure.codes, tally, measure.occasions, question.key, remedy)


def checked_options(measure: Measure, layout: Layout, account: Account) -> Measure:
    """The options that nobody listed are what people typed."""
    ticked, options = measure.values == 1, [item or "" for item in measure.items]
    remedy = "Spell it one way in the data, or list all options under 'items' if they differ."
    tally = np.tensordot(layout.counts, ticked, 1)
    refuse_rewording(options, tally, measure.occasions, ("measures", measure.name), remedy)
    holders = ticked.any(axis=2).sum(axis=0)
    lone = [p for p, option in enumerate(options) if holders[p] < 2 and is_typed(option)]
    if layout.weights is not None:
        return measure
    return replace(measure, items=withheld(options, lone, measure.label, "items", account))
