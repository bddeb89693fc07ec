"""Why a number is missing from a row, and what to do about it."""

from retest.analyses.models.setting import Setting
from retest.results.formatting import listing
from retest.results.words import worded
from retest.stats.models.coding import Key, Term
from retest.stats.models.model import Reason

_EXPLANATIONS = {
    Reason.UNUSED: "$Nobody in the model has this level.",
    Reason.SEPARATED: (
        "Every answer at this level is the same, so its odds are not finite. Quote its share."
    ),
    Reason.COMBINATION: (
        "A combination of predictors tells some answers perfectly, so this is not finite. Merge levels or "
        "take out a term."
    ),
    Reason.CONSTANT: "The predictor has one value among the answers used. Take it out.",
    Reason.ALIASED: "It cannot be told apart from other predictors. Take one of them out.",
    Reason.EMPTY_CELL: (
        "It needs a combination of levels that $nobody has. Merge levels or take out the interaction."
    ),
    Reason.ONE_PERSON: (
        "It rests on one $person, so it has no interval or test. Merge that level with another."
    ),
    Reason.TOO_FEW_PEOPLE: (
        "Too few $people differ to give it an interval or a test. Use fewer predictors or levels."
    ),
    Reason.NO_FIT: "The fit did not converge. Use fewer predictors or merge rare levels.",
}


def explain(reason: Reason | None) -> str | None:
    return reason and worded(_EXPLANATIONS[reason])


def explain_key(setting: Setting, key: Key, reason: Reason | None) -> str | None:
    """For a coefficient. One that has absorbed an aliased column says so."""
    aliased = setting.model.aliased
    if reason is Reason.ALIASED and key in aliased:
        others = listing([setting.term_label(term) for term in aliased[key]])
        return f"It cannot be told apart from {others}. Take one of them out."
    absorbed = [
        setting.full_label(k)
        for k, terms in aliased.items()
        if len(k) == len(key) == 1 and (key[0][0],) in terms
    ]
    if absorbed and not reason:
        return f"It may include the effect of {listing(absorbed, 4)}, which cannot be told apart from it."
    return explain(reason)


def untested(setting: Setting, term: Term) -> Reason:
    """Why no part of a term can be tested."""
    model = setting.model
    keys = model.coding.keys(term)
    if not keys:
        factors = [setting.factors[name] for name in term if name in setting.factors]
        lost = [each for each in factors if (each.people > 0).sum() > max(each.kept.sum(), 1)]
        if any(each.uniform.any() for each in lost):
            return Reason.SEPARATED
        return Reason.COMBINATION if lost else Reason.CONSTANT
    return model.missing(keys[0]) or model.reasons(model.contrasts(keys[:1]))[0] or Reason.NO_FIT
