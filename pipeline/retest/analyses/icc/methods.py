"""What the ICC's forms mean, and its part of a paper's Methods."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from retest.analyses import verdicts
from retest.analyses.bibliography import method
from retest.analyses.icc.raters import RATERS
from retest.analyses.icc.scores import score_methods
from retest.analyses.icc.tables import DRIFT, ERROR_BY_LEVEL, OTHER_NAMES
from retest.results.formatting import counted
from retest.results.report import Method, Prose
from retest.results.words import worded, words

if TYPE_CHECKING:
    from retest.analyses.icc import Icc

_FORMS = (
    "A two-way random model takes the {} as a sample of possible ones, and a two-way mixed "
    "model as the only ones of interest. The numbers are the same in both. Absolute agreement (A) asks for "
    "the same scores, and consistency (C) only that $people keep their distances from each other. Shrout and "
    "Fleiss call two-way random absolute agreement ICC(2,1), and two-way mixed consistency ICC(3,1). The "
    "one-way form (1) is for $people $who each had different raters. A form that ends in k is for the mean "
    "of all $occasions, so report it only if that mean is what will be used."
)


def forms() -> Iterator[Prose]:
    if words().occasion != "repeat":
        yield Prose(worded(_FORMS.format("raters" if words().rated else "occasions or raters")))


def among(icc: "Icc") -> str:
    gaps = any(each.has_gaps for each in icc.peers)
    return worded(f"the $people with {'two or more scores' if gaps else 'a score $on every $occasion'}")


def methods(icc: "Icc") -> Iterator[Method]:
    say, (spss, shrout_fleiss) = words(), OTHER_NAMES[icc.form]
    size = max(len(each.measure.occasions) for each in icc.peers)
    across = icc.occasions() if say.occasion == "occasion" else counted(size, say.occasion)
    yield method(
        f"The {icc.reliability} of {icc.labels()} across {across} was estimated among {among(icc)} "
        f"by the intraclass correlation {icc.form} of McGraw and Wong "
        f"(1996), or {shrout_fleiss} of Shrout and Fleiss (1979): {spss}.",
        "mcgraw1996",
        "shrout1979",
    )
    if icc.has_gaps:
        average = f", and k was the harmonic mean number of scores per {say.person}"
        yield method(
            "Its variance components were estimated by restricted maximum likelihood (Patterson & Thompson, "
            f"1971){average * ('k' in icc.form)}.",
            "patterson1971",
        )
    scope = "which took the raters as a sample" if icc.sampled else f"for these {say.occasions}"
    if icc.options.interval == "robust":
        yield method(
            f"Its 95% confidence interval{f', {scope},' * (say.occasion != 'repeat')} came from the "
            f"jackknife over {say.people} on Fisher's "
            f"z{', joined with chi-square limits of their variance' * icc.sampled}"
            f"{', on the effective sample size' * bool(icc.panel.sample.design)}."
        )
    else:
        yield method("Its 95% confidence interval came from the F distribution.")
    if icc.measure.level == "ordinal":
        yield method("Ordered categories were treated as scores.")
    yield method(
        f"The standard error of measurement (SEM) included the variance between {say.occasions}, and the "
        "smallest detectable change (SDC) was 1.96 × √2 × SEM (de Vet et al., 2006).",
        "devet2006",
    )
    yield from _on_means(icc) if icc[DRIFT].rows else ()
    if icc[ERROR_BY_LEVEL].rows:
        yield method(
            f"Where the size of {say.a_person}'s error went with {'their' if say.who == 'who' else 'its'} "
            "mean score (by Spearman's correlation), the error was estimated within levels of that mean."
        )
    yield from score_methods(icc.measure) if not icc.is_battery else ()
    if icc.items[0]["verdict"] and not icc.is_battery:
        yield icc.bands.source
    yield verdicts.criterion_method(icc.options.criterion)


def _on_means(icc: "Icc") -> Iterator[Method]:
    compared = f"The means of the {words().occasions} were compared by"
    if icc.panel.sample.design:
        yield method(f"{compared} a design-based Wald test.")
    elif icc.has_gaps:
        yield method(
            f"{compared} Wald's F test in the mixed model, corrected for departures from sphericity."
        )
    elif icc.many_occasions:
        yield method(
            f"{compared} a repeated-measures F test with Huynh and Feldt's (1976) correction.", "huynh1976"
        )
    if not icc.many_occasions:
        tested = ", and the mean difference was tested by a paired t test" * (not icc.panel.sample.design)
        yield method(
            f"Limits of agreement were the mean difference ± 1.96 SD (Bland & Altman, 1986){tested}.",
            "bland1986",
        )
    if icc[RATERS].rows:
        yield method(
            "A rater stood apart whose mean in the mixed model, or whose differences from the other raters, "
            "departed from the rest's clearly after Holm's (1979) adjustment and by enough to matter.",
            "holm1979",
        )
