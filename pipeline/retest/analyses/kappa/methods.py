"""The Methods of `kappa`."""

from collections.abc import Iterator

from retest.analyses.bibliography import method
from retest.analyses.kappa.options import defined_as
from retest.analyses.kappa.tables import COEFFICIENT, Settings
from retest.data.panel import Measure
from retest.results.report import Method
from retest.results.words import words
from retest.stats.agreement.many_occasions import DEFINITIONS

_SOURCES = {
    "cohen": ("Cohen, 1968", "cohen1968"),
    "fleiss": ("Fleiss, 1971", "fleiss1971"),
    "gwet": ("Gwet, 2014", "gwet2014"),
    "krippendorff": ("Hayes & Krippendorff, 2007", "hayes2007"),
}


def coefficient_methods(
    measure: Measure, settings: Settings, labels: str, occasions: str
) -> Iterator[Method]:
    say, many, battery = words(), len(measure.occasions) > 2, len(measure.items) > 1
    answers = "ratings" if say.rated else "answers"
    described = f"was described by the proportion of identical {answers},"
    if measure.across == "repeat":
        yield method(
            f"Agreement on {labels} between repeats in no order {described} Fleiss's (1971) kappa and Gwet's "
            f"(2008) AC1, among the {say.people} with two or more answers.",
            "fleiss1971",
            "gwet2008",
        )
    else:
        yield method(
            f"{'Inter-rater agreement' if say.rated else 'Agreement'} on {labels} between {occasions} "
            f"{described} Cohen's (1960) kappa and Gwet's (2008) AC1, among the {say.people} with "
            f"{f'two or more {answers}' if many else f'both {answers} of a pair'}.",
            "cohen1960",
            "gwet2008",
        )
    model, weights = DEFINITIONS[defined_as(settings.leading, measure)]
    if settings.leading in ("linear", "quadratic"):
        yield method(f"For ordered categories, kappa had {weights} weights (Cohen, 1968).", "cohen1968")
    elif settings.leading not in ("kappa", "conger"):
        cited, *keys = _SOURCES.get(model, ("",))
        name = COEFFICIENT.labels[settings.leading] + f" ({cited})" * bool(cited)
        yield method(f"The criterion was applied to {name}.", *keys)
    if many and measure.across != "repeat":
        yield method(
            f"With three or more {say.occasions}, kappa was pooled over their pairs (Conger, 1980).",
            "conger1980",
        )
    if many and not battery:
        yield method(
            f"Fleiss's (1971) kappa, AC1 and Krippendorff's alpha (Hayes & Krippendorff, 2007) over all "
            f"{say.occasions} used {say.everyone} with two or more {answers} (Gwet, 2014).",
            "fleiss1971",
            "hayes2007",
            "gwet2014",
        )
    if battery:
        pooled = "Kappa" if model in ("cohen", "fleiss") else "The coefficient"
        text = f"{pooled} was pooled over items (de Vries et al., 2008), with a jackknife over {say.people}."
        yield method(text, "devries2008")


def interval_methods(measure: Measure, settings: Settings) -> Iterator[Method]:
    if settings.interval == "wald":
        yield method("The 95% confidence intervals were Wald intervals (Fleiss et al., 1969).", "fleiss1969")
    else:
        yield method(
            "The 95% confidence intervals were small-sample intervals, from an F approximation to the "
            "ratio of disagreement to agreement with about one pseudo-observation added."
        )
    if settings.sampled_raters:
        yield method(
            "The raters were taken as a sample, and intervals over all of them allowed for that by a "
            "jackknife."
        )
    elif words().rated:
        yield method("The intervals hold for these raters, and not for others.")
