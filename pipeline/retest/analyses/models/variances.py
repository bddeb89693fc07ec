"""A mixed model's SDs and the reliabilities that follow from them, as rows and sentences."""

import math
from collections.abc import Collection, Iterator

from retest.analyses.models.outcome import participants
from retest.analyses.models.section import (
    Headline,
)
from retest.analyses.models.setting import Setting
from retest.analyses.rows import join_notes
from retest.results.formatting import APA, PLAIN, Style, number, percent
from retest.results.tables import Row
from retest.results.words import worded, words
from retest.stats.models import GlmmFit
from retest.stats.results import Estimate

_SD_QUANTITIES = {
    "subject": "subject_sd",
    "subject:item": "subject_item_sd",
    "item": "item_sd",
    "residual": "residual_sd",
}
UNITS = {"subject": "$people", "subject:item": "one $person's items", "item": "items"}


def _sd_row(quantity: str, sd: Estimate, method: str) -> Row:
    note = join_notes(
        None if sd.estimate else "The estimate is exactly 0: they differ no more than chance explains.",
        "The data do not fix one of its limits." if math.isnan(sd.ci_low + sd.ci_high) else None,
        "It lies too far from 0 to need a test statistic." if math.isinf(sd.statistic) else None,
    )
    return sd.cells() | {"quantity": quantity, "method": method, "note": note}


def quantities(setting: Setting, fit: GlmmFit | None, random: Collection[str]) -> Iterator[Row]:
    linear = setting.outcome.linear
    if fit is None:
        sds = (
            _SD_QUANTITIES[name]
            for name in _SD_QUANTITIES
            if name in random or (linear and name == "residual")
        )
        names = ("log_likelihood", *sds, "latent_icc", *["latent_retest"] * ("subject:item" in random))
        yield from ({"quantity": name, "note": "There is no fit."} for name in names)
        return
    method = "REML" if linear else "Laplace" if "item" in random else "adaptive quadrature"
    limits = "REML" if linear else "profile likelihood"
    yield {"quantity": "log_likelihood", "estimate": fit.log_likelihood, "method": method}
    yield from (_sd_row(_SD_QUANTITIES[name], sd, limits) for name, sd in fit.sds.items())
    if not (linear or "item" in random):
        yield {"quantity": "nodes", "estimate": fit.nodes}
    yield _sd_row("latent_icc", fit.latent_icc, "Wald" if linear else limits)
    if retest := fit.latent_retest:
        yield retest.cells() | {"quantity": "latent_retest", "method": "Wald"}


def _latent(setting: Setting) -> str:
    return "adjusted" if setting.outcome.linear else "latent"


def _repeats(setting: Setting) -> str:
    return "raters and occasions" if setting.measure.crossed else words().occasions


def _reliability(setting: Setting) -> str:
    return "inter-rater" if words().rated and not setting.measure.crossed else "retest"


def _icc_meaning(setting: Setting) -> str:
    if len(setting.measure.items) > 1:
        text = (
            "how far $a_person's answers to different items go together, which is not "
            f"{_reliability(setting)} reliability"
        )
    else:
        text = f"how closely $a_person's {'value' if setting.outcome.linear else 'answer'} repeats"
        text += f" across {_repeats(setting)}" * words().rated
        text += ", apart from what the predictors explain" * (setting.outcome.linear and bool(setting.terms))
    return worded(text)


def headline(setting: Setting, nested: bool) -> Headline:
    if nested:
        name = f"{_latent(setting)} {_reliability(setting)} reliability"
        return Headline("latent_retest", name, "how closely an answer to an item repeats")
    return Headline("latent_icc", f"{_latent(setting)} ICC", _icc_meaning(setting))


def intercepts(name: str) -> str:
    people = participants()[1]
    return {"subject": people, "subject:item": f"items within {people}", "item": "items"}[name]


def _shown(value: Estimate, style: Style, *, share: bool = False) -> str:
    return style.estimate(value.estimate, value.ci_low, value.ci_high, style.coefficient if share else number)


def remark(setting: Setting, fit: GlmmFit) -> str:
    linear, latent = setting.outcome.linear, _latent(setting)
    sds = ", and ".join(
        f"between {UNITS[name]} is {_shown(sd, PLAIN)}" for name, sd in fit.sds.items() if name in UNITS
    )
    text = (
        f"The SD {sds}. The residual SD is {_shown(fit.sds['residual'], PLAIN)}."
        if linear
        else f"In log odds, the SD {sds}."
    )
    whose = "$people'" + "s" * (not words().people.endswith("s"))
    text += (
        f" The {whose} share of the unexplained variation is {percent(fit.latent_icc.estimate)}. This "
        f"{latent} ICC says {_icc_meaning(setting)}."
    )
    if retest := fit.latent_retest:
        text += (
            f" The {latent} {_reliability(setting)} reliability is {_shown(retest, PLAIN, share=True)}: the "
            f"correlation between {_repeats(setting)} of "
        )
        text += (
            "$a_person's answer to one item, apart from what the predictors explain."
            if linear
            else "the tendency behind $a_person's answer to one item. It is usually higher than kappa, which "
            "compares the answers themselves."
        )
    return worded(text)


def results(setting: Setting, fit: GlmmFit) -> str:
    linear, latent = setting.outcome.linear, _latent(setting)
    sds = "; ".join(
        f"{_shown(sd, APA)}, {'' if linear else f'{APA.p(sd.p_value)}, '}for {intercepts(name)}"
        for name, sd in fit.sds.items()
        if name in UNITS
    )
    whose = "a participant" if participants()[0] == "participant" else words().a_person
    between = (
        _repeats(setting) if len(setting.measure.items) == 1 else f"{whose}'s answers to different items"
    )
    text = f"The SD of the random intercept was {sds}."
    if linear:
        text += f" The residual SD was {_shown(fit.sds['residual'], APA)}."
    text += (
        f" The {latent} intraclass correlation, between {between}, was "
        f"{_shown(fit.latent_icc, APA, share=True)}."
    )
    if retest := fit.latent_retest:
        kind = _reliability(setting).replace("retest", "test-retest")
        text += f" The {latent} {kind} correlation of an item was {_shown(retest, APA, share=True)}."
    return text
