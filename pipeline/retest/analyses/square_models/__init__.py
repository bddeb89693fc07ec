"""`square_models`: log-linear and marginal models for the table of one occasion against another."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from retest.analyses.bibliography import method
from retest.analyses.drift import (
    adjustment_method,
    changed,
    drift_conclusion,
    from_to,
    significant,
    unchanged,
)
from retest.analyses.factors import category_problems
from retest.analyses.fit_tables import FIT_CAPTION, g2_phrase
from retest.analyses.frame import Caution, Placed, adjust
from retest.analyses.headlines import MOST_ROWS_SHOWN, estimate_text, finding_on
from retest.analyses.in_pairs import InPairs, PairOptions
from retest.analyses.options import CATEGORICAL, Needs
from retest.analyses.pairs import heat_map
from retest.analyses.rows import row_name
from retest.analyses.square_models import tables
from retest.analyses.square_models.tables import COMPARISONS, FIT, MODEL_NAMES, POOR_GENERAL, pair_rows
from retest.data.panel import Panel
from retest.data.spec import Names
from retest.errors import Problem
from retest.results.figures import Figure
from retest.results.formatting import PLAIN, Style, count, counted, listing, number, ratio, sentence_case
from retest.results.report import Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.results.words import worded, words
from retest.stats.arrays import ALPHA

MOST_CATEGORIES = 150

# A model of the margins alone says nothing about agreement, and is not among them.
_MEANINGS = {
    "independence": "one answer says nothing about the other",
    "quasi_independence": "some agree outright, and the other answers are unrelated",
    "symmetry": "each change is as common as its reverse",
    "quasi_symmetry": "categories are confused alike in both directions, apart from $drift",
    "ordinal_quasi_symmetry": "changes are symmetric apart from one shift along the scale",
    "uniform_association": "higher answers go with higher answers, with no extra exact agreement",
    "agreement_and_association": "there is exact agreement, and disagreements tend to be near misses",
}


class SquareModelsOptions(PairOptions):
    needs = Needs(CATEGORICAL, "These models need categories. Use icc for agreement and $drift in a score.")

    categories: Names = Field(default_factory=list)
    """A set of categories, to test together whether each keeps its share."""

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        for measure in (panel.measures[name] for name in self.measures):
            many = len(measure.categories) > MOST_CATEGORIES
            if many and (used := len(np.unique(measure.values[measure.answered]))) > MOST_CATEGORIES:
                yield Problem(
                    f"'{measure.name}' has {count(used)} categories in use, and these models take at most "
                    f"{MOST_CATEGORIES}. Merge rare categories, or use marginal_homogeneity.",
                    ("measures",),
                )
            for index, name in enumerate(self.categories if measure.level != "continuous" else ()):
                yield from category_problems(measure, name, ("categories", index))


class SquareModels(InPairs[SquareModelsOptions]):
    """`tests` has the leading test of the margins in each table, and `tested` those that have a p-value."""

    heading = "Square-table models: {}"
    question = "What pattern do agreement and change follow, and do the margins differ?"
    tables = tables.STORED

    def rows(self) -> Iterator[Placed]:
        for pair in self.pairs:
            yield from pair_rows(pair, self.options.categories)

    def judge(self) -> None:
        self.tests = self[COMPARISONS].where(leads=True).rows
        self.tested = [row for row in self.tests if row["p_value"] is not None]
        # The report rests on the leading tests together, whichever models each compares.
        adjust(self.tests, "holm", alike=())

    def analysed(self) -> Sequence[Row]:
        return self.tests

    def priority(self) -> float:
        return min(map(_p_or_last, self.tests))

    def rationale(self) -> Iterator[str]:
        yield (
            "Kappa sums a table up in one number. These models separate agreement on each category "
            "from a shift in how often it is chosen, and test each part."
        )

    def finding(self) -> Finding:
        return finding_on(self.label, self._verdict(PLAIN, brief=True), self.tests)

    def conclusion(self) -> Conclusion:
        return drift_conclusion(self.measure, bool(self.tested), significant(self.tests))

    def sentences(self, style: Style) -> Iterator[str]:
        yield f"{sentence_case(self.label)}: {self._verdict(style)}"
        if self.tested and not style.apa and not significant(self.tests):
            yield f"A small {words().drift} can go undetected."
        if len(self.tests) == 1 and self.tests[0]["n"]:
            yield from (*self._about_test(self.tests[0], style), *self._best_model(style), *self._odds())
        elif 0 < len(self.tested) < len(self.tests):
            yield (
                f"Too few {words().people} {changed()} to test the other "
                f"{count(len(self.tests) - len(self.tested))}."
            )
        if len(chosen := self[tables.CATEGORY_SET].rows) == 1 and (row := chosen[0])["df"]:
            yield f"The test that {row['categories']} each kept their share gave {g2_phrase(row, style)}."

    def _verdict(self, style: Style, *, brief: bool = False) -> str:
        """A sentence that starts in lower case."""
        if not self.tested:
            if any(row["df"] for row in self.tests):
                return f"too few {words().people} {changed()} for these models to test for {words().drift}."
            return (
                f"{words().nobody} {changed() if any(row['n'] for row in self.tests) else 'has two answers'}."
            )
        if len(self.tests) == 1:
            (test,) = self.tests
            shift = test["general"] in ("ordinal_quasi_symmetry", "cumulative_logit")
            found = (
                "shift along the scale"
                if shift
                else f"{'difference' if words().rated else 'change'} in the shares of the answers"
            )
            return (
                f"there was {'a' if test['p_value'] < ALPHA else 'no'} clear {found}, "
                f"{style.p(test['p_value']) if brief else g2_phrase(test, style)}."
            )
        adjusted = f"{counted(len(self.tested), 'table')}, after Holm's adjustment"
        if names := [row_name(self.measure, row) for row in significant(self.tests)]:
            return f"there was {words().drift} in {count(len(names))} of {adjusted}: {listing(names, 4)}."
        return f"there was no clear {words().drift} in {adjusted}."

    def _about_test(self, test: Row, style: Style) -> Iterator[str]:
        fit = self[FIT]
        if test["p_value"] is None:
            if (symmetry := fit.one(model="symmetry"))["p_value"] is not None:
                yield f"The test of symmetry, which implies equal margins, gave {g2_phrase(symmetry, style)}."
            return
        if test["restricted"] == "symmetry":
            yield f"The test compares symmetry with {MODEL_NAMES[test['general']]}."
        else:
            poor = [row["general"] for row in self[COMPARISONS].rows if POOR_GENERAL in (row["note"] or "")]
            named = listing(
                [f"{MODEL_NAMES[model]} ({g2_phrase(fit.one(model=model), style)})" for model in poor]
            )
            used = "marginal homogeneity" if test["general"] == "saturated" else "cumulative logit"
            yield f"The test comes from the {used} model, because {named} fitted too poorly to give one."
        for shift in self[tables.PARAMETERS].where(model=test["general"], term="shift").rows:
            if shift["se"] is not None:
                size = estimate_text(shift, style, number)
                yield f"On the log-odds scale, the shift {from_to(test['first'], test['second'])} was {size}."

    def _best_model(self, style: Style) -> Iterator[str]:
        joint = [row for row in self[FIT].rows if row["model"] in _MEANINGS and row["df"] and _fits(row)]
        # Where only simulation gave p-values, most models were never in the running.
        if any(row["method"] in ("chi_square", "pearson") for row in joint):
            best = min(joint, key=lambda row: round(row["aic"], 6))
            yield (
                f"{sentence_case(MODEL_NAMES[best['model']])} described the whole table best by AIC, "
                f"{g2_phrase(best, style)}: {worded(_MEANINGS[best['model']])}."
            )

    def _odds(self) -> Iterator[str]:
        for model in ("quasi_independence", "agreement_and_association", "quasi_symmetry"):
            rows = self[tables.AGREEMENT_ODDS].where(model=model, note=None).rows
            if rows and _fits(self[FIT].one(model=model)):
                ends = [pick(rows, key=lambda row: row["estimate"]) for pick in (min, max)]
                low, high = (ratio(row["estimate"]) for row in ends)
                least, most = (f"“{row['category']}” and “{row['other']}”" for row in ends)
                size = f"were {low}" if low == high else f"ran from {low} ({least}) to {high} ({most})"
                yield (
                    f"Under {MODEL_NAMES[model]}, the odds of agreement {size}; 1 would mean that two "
                    "categories are not told apart."
                )
                return

    def figures(self) -> Iterator[Figure]:
        for row in _clearest(self.tests):
            yield Figure(
                f"{self.named([{'item': row['item']}])}: {row['first']} against {row['second']}",
                f"The number of {words().people} with each pair of answers. Agreement is on the diagonal, "
                f"and {words().drift} makes one side of it heavier than the other.",
                heat_map(self.pairs, row),
            )

    def main_tables(self) -> Iterator[Table]:
        leading = self.stacked(COMPARISONS).where(leads=True)
        if len(leading.rows) == 1:
            yield self[FIT].view(FIT.title, "g2", "df", "p_value", "aic", "note", caption=FIT_CAPTION)
            return
        keys, clearest = (
            tuple(key for key in leading.keys if key.name != "restricted"),
            _clearest(leading.rows),
        )
        caption = (
            "The smallest p-values. " * (len(clearest) > MOST_ROWS_SHOWN)
            + "A small p means that the margins differ."
        )
        shown = replace(leading, keys=keys, rows=tuple(clearest[:MOST_ROWS_SHOWN]))
        yield shown.view(shown.title, "statistic", "df", "p_value", "p_adjusted", "note", caption=caption)

    def cautions(self) -> Iterator[Caution]:
        yield self.some_pairs()
        text = "The raters differ systematically on {}." if words().rated else "Answers drifted in {}."
        yield Caution(self.named(significant(self.tests)), "drift", text, Concern.DRIFT)
        yield Caution(
            self.named(row for row in self.tests if row["restricted"] != "symmetry"),
            "poor_fit",
            "For {}, the symmetry models fit too poorly to test for $drift. A model of the margins alone "
            "gives the test.",
        )
        yield Caution(
            self.named(
                r for r in self.tests if r["n"] and r["p_value"] is None and r["note"] != worded(unchanged())
            ),
            "sparse",
            f"Too few $people {changed()} for these models to test the margins of {{}}. The permutation "
            "test can: add an analysis with 'type: marginal_homogeneity'.",
            Concern.THIN_DATA,
        )
        text = "The ordinal models are not fitted to {}, whose categories have no order."
        yield Caution(self.label * (self.measure.level == "nominal"), "not_ordinal", text)

    def methods(self) -> Iterator[Method]:
        yield method(
            "Models of independence, quasi-independence, symmetry, quasi-symmetry and marginal homogeneity "
            "were fitted to each square table by maximum likelihood (Agresti, 2002).",
            "agresti2002",
        )
        if self.measure.level == "ordinal":
            yield method(
                "Ordinal measures were also fitted with ordinal quasi-symmetry, uniform association, "
                "agreement plus association and a cumulative logit marginal model."
            )
        yield method(
            "Marginal homogeneity was tested by the difference in G² between nested models, provided that "
            "the general model fitted. Degrees of freedom were counted on the cells with positive fitted "
            "counts."
        )
        if self[FIT].where(method="pearson").rows:
            yield method("Where counts were too small for G², fit was tested by Pearson's X².")
        if len(self.tests) > 1:
            yield adjustment_method("holm")


def _fits(fit: Row) -> bool:
    return bool(fit["df"] == 0 or (fit["p_value"] or 0) >= ALPHA)


def _p_or_last(row: Row) -> float:
    return 2.0 if row["p_value"] is None else float(row["p_value"])


def _clearest(tests: Sequence[Row]) -> list[Row]:
    return sorted((row for row in tests if row["n"]), key=_p_or_last)


TITLE, OPTIONS, run = "Models for square tables", SquareModelsOptions, SquareModels.run
