"""`latent_trait`: how closely the trait behind the answers repeats, and whether the thresholds moved."""

from collections.abc import Iterator, Sequence
from itertools import chain

from retest.analyses.bibliography import method
from retest.analyses.drift import AdjustedOptions, adjustment_method, from_to, significant, speaks_for
from retest.analyses.fit_tables import g2_phrase
from retest.analyses.frame import Caution, Placed
from retest.analyses.headlines import estimate_text, finding_of, finding_on, lowest_rows, point
from retest.analyses.in_pairs import InPairs, PairOptions
from retest.analyses.latent_trait import tables
from retest.analyses.latent_trait.tables import COMPARISONS, CORRELATION, FIT, OVERALL, THRESHOLDS
from retest.analyses.options import Needs
from retest.analyses.rows import item_phrase, row_name, span
from retest.data.panel import Panel
from retest.errors import Problem
from retest.results.figures import Figure, Intervals
from retest.results.formatting import PLAIN, Style, count, counted, listing, number, sentence_case
from retest.results.report import DRIFT, NO_DRIFT, Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.results.words import words
from retest.stats.arrays import ALPHA
from retest.stats.latent.stacks import MOST_CATEGORIES


class LatentTraitOptions(AdjustedOptions, PairOptions):
    needs = Needs(
        ("binary", "ordinal"),
        "A latent trait needs categories in order. Use kappa and marginal_homogeneity for nominal answers, "
        "and icc for scores.",
    )

    def problems(self, panel: Panel) -> Iterator[Problem]:
        yield from super().problems(panel)
        for measure in (panel.measures[name] for name in self.measures):
            if measure.level == "ordinal" and len(measure.categories) > MOST_CATEGORIES:
                yield Problem(
                    f"'{measure.name}' has {count(len(measure.categories))} categories, and latent_trait "
                    f"takes up to {MOST_CATEGORIES}. Declare it continuous and use icc.",
                    ("measures",),
                )


class LatentTrait(InPairs[LatentTraitOptions]):
    """`shifts` and `equalities` test the model of equal thresholds against the other two."""

    heading = "The trait behind {}"
    question = "How closely does the underlying trait repeat, and did the thresholds for the answers move?"
    tables = CORRELATION, FIT, OVERALL, COMPARISONS, THRESHOLDS

    def rows(self) -> Iterator[Placed]:
        overall = tables.overall_rows(self.measure, self.panel.sample.counts) if self.many_occasions else ()
        return ((table, [row]) for table, row in chain(*map(tables.pair_rows, self.pairs), overall))

    def judge(self) -> None:
        self.correlations, self.overall = self[CORRELATION].rows, self[OVERALL].rows
        self.kind = self.correlations[0]["method"]
        self.estimated = [row for row in self.correlations if row["estimate"] is not None]
        self.at_limit = [row for row in self.estimated if abs(row["estimate"]) == 1]
        self.shifts, self.equalities = (
            self[COMPARISONS].where(restricted="equal", general=model).rows for model in ("shifted", "free")
        )
        # The fullest test that the data allow leads, and it alone says that the thresholds moved.
        tests = (self.overall if speaks_for(self.overall, self.correlations) else (), self.equalities)
        leading = next(
            (own for own in tests if own and all(row["p_value"] is not None for row in own)), self.shifts
        )
        for row in (*self.overall, *self[COMPARISONS].rows):
            row["leads"] = False
        for row in leading:
            row["leads"] = True
        self.moved = significant(leading)
        tested = [row for row in self[FIT].where(model="free").rows if row["p_value"] is not None]
        self.misfits = [row for row in tested if row["p_value"] * len(tested) < ALPHA]

    def analysed(self) -> Sequence[Row]:
        return self.correlations + self.overall

    def asked(self) -> str:
        rated = "How closely do the raters see the same trait, and do they set the same thresholds?"
        return rated if words().rated else self.question

    def rationale(self) -> Iterator[str]:
        yield (
            "Each answer is read as a normally distributed trait cut at thresholds. This separates how well "
            "$people keep their order from how readily each answer is given, which kappa mixes."
        )

    def finding(self) -> Finding:
        text = self._correlations(PLAIN) + f"; the thresholds {_moved()}" * bool(self.moved) + "."
        if len(self.correlations) > 1:
            return finding_on(self.label, text, self.correlations)
        return finding_of(self.label, text, f"{self.kind} correlation", self.correlations[0])

    def conclusion(self) -> Conclusion:
        if not self.estimated:
            return Conclusion(f"the trait behind {self.label} could not be estimated")
        low, high = (pick(row["estimate"] for row in self.estimated) for pick in (min, max))
        size = " to ".join(dict.fromkeys(map(PLAIN.coefficient, (low, high))))
        between = words().occasions if self.many_occasions else listing(self.measure.occasions)
        text = (
            f"the trait behind {self.label} correlates {size} between {between}, with "
            f"{'a' if self.moved else 'no'} clear difference in how readily each answer is given"
        )
        return Conclusion(text, (DRIFT if self.moved else NO_DRIFT,))

    def sentences(self, style: Style) -> Iterator[str]:
        people = span(row["n"] for row in self.correlations)
        yield f"{sentence_case(self.label)} ({people}): {self._correlations(style)}."
        if len(self.overall) == 1 and self.overall[0]["p_value"] is not None:
            among = f", among the {counted(self.overall[0]['n'])} with every answer," * (
                span([self.overall[0]["n"]]) != people
            )
            yield f"Over all {words().occasions}{among} the thresholds {_differed(self.overall[0], style)}."
        yield from self._one_pair(style) if len(self.correlations) == 1 else self._many_pairs()

    def _correlations(self, style: Style) -> str:
        name, rows = f"{self.kind} correlation", self.estimated
        if not rows:
            return f"there is no {name}. {self.correlations[0]['note'].removesuffix('.')}"
        if len(rows) == 1:
            where = f" for {row_name(self.measure, rows[0])}" if len(self.correlations) > 1 else ""
            return f"the {name}{where} was {estimate_text(rows[0], style)}"
        if not (inner := sorted(row["estimate"] for row in rows if abs(row["estimate"]) < 1)):
            return f"empty cells put all {count(len(rows))} {name}s at 1 or −1"
        low, high = style.coefficient(inner[0]), style.coefficient(inner[-1])
        others = f", and empty cells put {count(len(self.at_limit))} more at 1 or −1" if self.at_limit else ""
        return (
            f"{counted(len(inner), name)} "
            f"{f'ran from {low} to {high}' if low != high else f'came to {low}'}{others}"
        )

    def _one_pair(self, style: Style) -> Iterator[str]:
        for row in self.shifts:
            if row["estimate"] is not None:
                shift = estimate_text(row, style, number)
                yield f"In SDs of the trait, the shift {from_to(row['first'], row['second'])} was {shift}."
            if row["p_value"] is not None:
                verdict = "The shift was clear" if significant([row]) else "There was no clear shift"
                verdict = (
                    "On its own that suggests a shift" if significant([row]) and not self.moved else verdict
                )
                yield f"{verdict}, {g2_phrase(row, style)}."
        for row in self.equalities:
            if row["p_value"] is not None and row["df"] > 1:
                yield f"Left free, the thresholds {_differed(row, style)}."
        for row in self.misfits:
            yield f"The normal model fitted poorly, {g2_phrase(row, style)}."

    def _many_pairs(self) -> Iterator[str]:
        limits = [
            abs(row[end]) for row in self.shifts for end in ("ci_low", "ci_high") if row[end] is not None
        ]
        if self.moved:
            names = dict.fromkeys(row_name(self.measure, row) for row in self.moved if "first" in row)
            overall = (item_phrase(self.measure, row["item"]) for row in self.moved)
            yield f"The thresholds {_moved()} for {listing(list(names or dict.fromkeys(overall)), 5)}."
        elif limits:
            yield (
                f"The thresholds did not clearly {'differ' if words().rated else 'move'}, but the 95% "
                f"intervals allow a shift of up to {number(max(limits))} SDs."
            )

    def figures(self) -> Iterator[Figure]:
        cuts = [
            point(f"above {row['category']}", row)
            for row in self[THRESHOLDS].rows
            if row["ci_low"] is not None
        ]
        if len(self.estimated) > 1:
            points = [point(row_name(self.measure, row, quoted=False), row) for row in self.estimated]
            yield Figure(
                f"Correlations: {self.label}",
                f"The correlation of the underlying trait between {words().occasions}, with its 95% "
                "interval.",
                Intervals(points, "Correlation"),
            )
        elif len(self.correlations) == 1 and len(cuts) > 1:
            yield Figure(
                f"Change in each threshold: {self.label}",
                f"Each threshold of {self.measure.occasions[-1]} minus that of {self.measure.occasions[0]}, "
                "with its 95% interval. Below 0, higher answers came more readily.",
                Intervals(cuts, "Difference, SDs of the trait", reference=0, reference_label="no change"),
            )

    def main_tables(self) -> Iterator[Table]:
        table = self.stacked(CORRELATION).view("Correlations", "n", "estimate", "ci_low", "ci_high", "note")
        yield lowest_rows(table, table.rows)

    def cautions(self) -> Iterator[Caution]:
        yield self.some_pairs()
        text = "The thresholds moved in {}. The trait shifted, or $people used the answers differently."
        text = "The raters set different thresholds for {}." if words().rated else text
        yield Caution(self.named(self.moved), "drift", text, Concern.DRIFT)
        text = (
            "A normal trait does not fit the answers to {}. The correlation is then a rough summary "
            "with too narrow an interval. For $drift, rely on the tests of marginal homogeneity."
        )
        yield Caution(self.named(self.misfits), "poor_fit", text, Concern.MISLEADING)
        text = "No correlation can be estimated for {}. The full table says why."
        yield Caution(self.named(self[CORRELATION].where(estimate=None).rows), "no_correlation", text)
        text = (
            "For {}, empty cells put the correlation at 1 or −1. Report the interval, which shows "
            "how much the data settle."
        )
        yield Caution(self.named(self.at_limit), "boundary", text, Concern.THIN_DATA)

    def methods(self) -> Iterator[Method]:
        yield method(
            f"{sentence_case(listing(sorted({each.kind for each in self.peers})))} correlations and "
            "thresholds were estimated jointly by maximum likelihood (Olsson, 1979), with "
            "profile-likelihood intervals.",
            "olsson1979",
        )
        yield method("Equal, uniformly shifted and free thresholds were compared by likelihood-ratio tests.")
        if any(row["method"] == "exact" for row in self.shifts):
            yield method(
                f"An exact binomial test took the place of the likelihood ratio where few {words().people} "
                "changed a binary answer."
            )
        if self.overall:
            yield method(
                f"All {words().occasions} were compared at once under a single normal trait with free "
                "loadings."
            )
        if len(self.correlations) > 1:
            yield adjustment_method(self.options.adjust)


def _moved() -> str:
    return "differed" if words().rated else "moved"


def _differed(row: Row, style: Style) -> str:
    return f"{'differed' if significant([row]) else 'did not clearly differ'}, {g2_phrase(row, style)}"


TITLE, OPTIONS, run = "The trait behind the answers", LatentTraitOptions, LatentTrait.run
