"""The options of `icc`, and the table of variances that they choose for a score."""

from typing import Literal

import numpy as np
from pydantic import Field

from retest.analyses.in_pairs import PairOptions
from retest.analyses.options import Needs
from retest.data.panel import Measure
from retest.stats.anova import Anova, two_way_anova
from retest.stats.arrays import Floats
from retest.stats.jackknife import Interval
from retest.stats.survey.design import Design, Weighting
from retest.stats.unbalanced import one_way_anova, reml_anova


class IccOptions(PairOptions):
    needs = Needs(
        ("continuous", "ordinal"),
        "An ICC treats answers as amounts, but codes such as activity numbers or yes and no are only "
        "names: activity 7 is not more than activity 5, and numbering the activities differently would "
        "change the ICC. Use kappa. An ICC does suit the sum of binary items, defined under scores.",
    )

    without_design = ""

    form: Literal["ICC(A,1)", "ICC(C,1)", "ICC(1,1)", "ICC(A,k)", "ICC(C,k)", "ICC(1,k)"] = "ICC(A,1)"
    """The form that leads and gets the verdict. Repeats in no order have the one-way forms alone."""
    interval: Interval = "robust"
    """robust holds on floored and skewed scores; normal reproduces SPSS and R."""
    incomplete: Literal["keep", "drop"] = "keep"
    """keep uses all who have two or more scores; drop only those who have every score, as SPSS does."""
    criterion: float = Field(default=0.7, ge=0, le=1)
    """The lowest ICC that is good enough."""
    bands: Literal["cicchetti", "koo_li"] = "cicchetti"
    """The rule of thumb that puts an ICC into words."""

    def form_for(self, measure: Measure) -> str:
        return f"ICC(1{self.form[5:]}" if measure.across == "repeat" else self.form

    def anova(self, measure: Measure, scores: Floats, weighting: Weighting) -> Anova:
        """By REML only where gaps call for it."""
        sizes, ordered = np.isfinite(scores).sum(axis=1), measure.across != "repeat"
        counts = np.ones(len(sizes)) if isinstance(weighting, Design) else weighting
        if self.incomplete == "drop":
            scores = np.where((sizes == scores.shape[1])[:, None], scores, np.nan)
        elif counts @ (sizes > 1) > 1 and counts @ ((sizes > 1) & (sizes < scores.shape[1])):
            return reml_anova(scores, counts=weighting, two_way=ordered)
        return (two_way_anova if ordered else one_way_anova)(scores, counts=weighting)
