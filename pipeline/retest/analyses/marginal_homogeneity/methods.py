"""The Methods of `marginal_homogeneity`."""

from collections.abc import Iterator

from retest.analyses.bibliography import method
from retest.data.panel import Measure
from retest.results.report import Method
from retest.results.words import words


def pair_methods(measure: Measure, *, scores: bool, whole: bool, adjusted: bool) -> Iterator[Method]:
    change = "difference" if words().rated else "change"
    if scores:
        yield method(
            f"The direction of {change} on an ordinal scale was tested by a paired t test of its scores."
        )
    if whole:
        yield method(
            f"The items of a set were also tested together, by a paired t test of each {words().person}'s "
            "mean "
            f"{change}{', whose p-value was doubled to allow for the tests of single items' * adjusted}."
        )
    if measure.level != "binary":
        yield method(
            "Marginal homogeneity over all categories was tested with the Stuart-Maxwell statistic "
            "(Maxwell, 1970; Stuart, 1955).",
            "maxwell1970",
            "stuart1955",
        )


def overall_methods(measure: Measure) -> Iterator[Method]:
    say = words()
    if measure.level == "binary":
        yield method(
            f"Binary answers were compared over all {say.occasions} with Cochran's (1950) Q.", "cochran1950"
        )
    else:
        text = (
            f"Answers in several categories were compared over all {say.occasions} with Madansky's (1963) "
            "test."
        )
        yield method(text, "madansky1963")
    yield method(
        f"Tests over all {say.occasions}{', of mean scores too,' * (measure.level == 'ordinal')} used "
        f"{say.everyone} with two or more answers, as strata (Landis et al., 1978). Any other test counted "
        f"as {say.drift} by itself only at an adjusted p < .01.",
        "landis1978",
    )
