"""A question's scale, by its level and by what the study file declares."""

from retest.data.account import Account
from retest.data.coding.binary import binary_scale
from retest.data.coding.continuous import continuous_scale
from retest.data.coding.declared import declared_scale
from retest.data.coding.doubts import check_observed, without_non_answers
from retest.data.coding.observed import observe
from retest.data.coding.scale import Question, Scale, refuse_many_categories
from retest.data.coding.ticks import refuse_two_ticks


def code_answers(question: Question, account: Account) -> Scale:
    """The question's cells that are no answer must have been blanked by `without_missing`."""
    if question.level in ("continuous", "ordinal") and not question.categories:
        refuse_two_ticks(question)
    if question.level == "continuous":
        return continuous_scale(without_non_answers(question), account)
    if question.categories:
        return declared_scale(question)
    if question.level == "ordinal" and question.is_measure:
        question = without_non_answers(question)
    observed = observe(question)
    refuse_many_categories(question, len({*observed.labels, *observed.spellings}))
    if question.level == "binary":
        return binary_scale(observed, account)
    check_observed(observed, account)
    return observed.scale(observed.codes())
