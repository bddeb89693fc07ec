"""The planner's form, as its assumptions. The form takes shares in per cent."""

from collections.abc import Mapping

from retest.analyses.planning import Assumptions, SampleSize, plan_study
from retest.errors import RefusalError


def planned(form: Mapping[str, str]) -> SampleSize:
    is_icc, is_width = form["answers"] == "continuous", form["aim"] == "width"
    try:
        expected, target, assurance, dropout = (
            float(form[key]) for key in ("expected", "target", "assurance", "dropout")
        )
        shares = [] if is_icc else [float(each) / 100 for each in form["shares"].replace(",", " ").split()]
        occasions = int(form["occasions"])
    except ValueError:
        raise RefusalError("Give a number in each box, and the shares as in 30, 70.") from None
    return plan_study(
        Assumptions(
            "icc" if is_icc else "kappa",
            expected,
            criterion=None if is_width else target,
            width=target if is_width else None,
            assurance=assurance / 100,
            occasions=occasions,
            shares=shares,
            ordinal=form["answers"] == "ordinal",
            dropout=dropout / 100,
        )
    )
