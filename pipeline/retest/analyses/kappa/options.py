"""The options of `kappa`, and the coefficient that they choose for a measure."""

from typing import Literal

from pydantic import Field

from retest.analyses.categorical import CategoricalOptions
from retest.analyses.options import CATEGORICAL, Needs
from retest.data.panel import Measure
from retest.stats.agreement.interval import Interval
from retest.stats.agreement.many_occasions import DEFINITIONS

Headline = Literal[
    "kappa",
    "linear",
    "quadratic",
    "conger",
    "fleiss",
    "fleiss_linear",
    "fleiss_quadratic",
    "ac1",
    "ac2",
    "ac2_quadratic",
    "krippendorff",
    "krippendorff_nominal",
    "pabak",
    "observed",
]


class KappaOptions(CategoricalOptions):
    needs = Needs(
        CATEGORICAL,
        "Kappa asks whether the same category was chosen, and a score has no categories. Use icc.",
    )

    interval: Interval = "small_sample"
    """small_sample keeps its 95% in small studies; wald reproduces SPSS, SAS and R."""
    criterion: float = Field(default=0.6, ge=0, le=1)
    """The lowest kappa that is good enough."""
    coefficient: Headline | None = None
    """The coefficient that leads and is judged. Unless given, kappa, with linear weights if ordinal."""
    bands: Literal["landis_koch", "altman", "fleiss", "mchugh"] = "landis_koch"
    """The rule of thumb that puts the coefficient into words."""
    reinterview: bool = False
    """Adds the gross and net difference rates and the index of inconsistency, for each category."""

    def leading(self, measure: Measure) -> tuple[str, str]:
        """The coefficient that leads, and why it is not the one asked for, if it is not."""
        ordinal = measure.level == "ordinal"
        name, reasons = self.coefficient or ("linear" if ordinal else "kappa"), []
        model, weights = DEFINITIONS[defined_as(name, measure)]
        if weights != "none" and not ordinal:
            weights = "none"
            reasons.append("needs ordered categories")
        if model == "cohen" and measure.across == "repeat":
            model = "fleiss"
            reasons.append("needs to know which answer is whose, and repeats are in no order")
        if model == "krippendorff" and len(measure.items) > 1:
            model = "fleiss"
            reasons.append("cannot be pooled over items")
        if not reasons:
            return "krippendorff" if model == "krippendorff" and not ordinal else name, ""
        nearest = next(name for name, each in DEFINITIONS.items() if each == (model, weights))
        return nearest, reasons[0] if self.coefficient else ""


def defined_as(name: str, measure: Measure) -> str:
    """Krippendorff's alpha follows the measure's level."""
    return (
        f"{name}_{'ordinal' if measure.level == 'ordinal' else 'nominal'}" if name == "krippendorff" else name
    )
