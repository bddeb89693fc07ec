"""`consistency`: whether the items of a battery or a score can be added up."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from retest.analyses import verdicts
from retest.analyses.bibliography import method
from retest.analyses.consistency import tables
from retest.analyses.consistency.options import ConsistencyOptions
from retest.analyses.consistency.structure import Structure
from retest.analyses.consistency.tables import ALPHA, EIGENVALUES, ITEMS, LOADINGS, OMEGA
from retest.analyses.frame import Caution, PerMeasure, Placed
from retest.analyses.headlines import (
    design_effect_sentence,
    estimate_text,
    estimated,
    finding_of,
    lowest_rows,
)
from retest.analyses.rows import FEW_PEOPLE, item_phrase, well_founded
from retest.results.columns import NOTE
from retest.results.figures import Figure, Intervals, Point
from retest.results.formatting import PLAIN, Style, coefficient, count, counted, sentence_case
from retest.results.report import Concern, Conclusion, Finding, Method
from retest.results.tables import Row, Table
from retest.results.words import words
from retest.stats.arrays import Z_95
from retest.stats.cronbach import Consistency, cronbach_alpha
from retest.stats.dimensions import Correlations

_WEAK_BELOW = 0.2


class InternalConsistency(PerMeasure[ConsistencyOptions]):
    """`lead` is the first occasion with an alpha, or one that falls short. `lead_items` are its items."""

    heading = "Internal consistency of {}"
    question = "Do the items hang together well enough to be added into one score?"
    tables = ALPHA, OMEGA, ITEMS, LOADINGS, EIGENVALUES

    def rows(self) -> Iterator[Placed]:
        measure = self.measure
        reverse = measure.key.reverse if measure.key else self.options.reverse
        # Alpha does not change with an item's origin, so a change of sign reverses it on any scale.
        signs = np.array([-1 if item in reverse else 1 for item in measure.items])
        self._found: dict[str, Consistency] = {}
        for position, occasion in enumerate(measure.occasions):
            scores, counts = measure.points(np.s_[:, :, position]) * signs, self.panel.sample.weighting
            keys = {"measure": measure.name, "occasion": occasion}
            found = self._found[occasion] = cronbach_alpha(
                scores, counts=counts, interval=self.options.interval
            )
            yield from tables.alpha_rows(keys, measure.items, signs, found)
            yield from tables.structure_rows(keys, measure.items, Correlations.of(scores, counts=counts))

    def judge(self) -> None:
        self.alphas = self[ALPHA].rows
        for row in self.alphas:
            verdicts.judge(row, self.options.criterion)
        short = [row for row in estimated(self.alphas) if row["side"] == "below"]
        self.short = well_founded(short, self.alphas, lambda row: row["verdict"] == "not_met")
        usable = well_founded((row for row in self.alphas if row["side"]), self.alphas, lambda _: False)
        self.lead = [*self.short, *usable, *estimated(self.alphas), *self.alphas][0]
        items = self[ITEMS].where(occasion=self.lead["occasion"]).rows
        self.lead_items = [row for row in items if row["item_total"] is not None]
        self.structure = Structure(self.measure, self.lead, self[OMEGA], self[LOADINGS], self[EIGENVALUES])
        found, self._deciders = self._found[self.lead["occasion"]], []
        if self.lead["side"]:
            people = self.panel.sample.take(found.rows)
            self._deciders = verdicts.deciders(self.lead, found.without_each, people)

    def analysed(self) -> Sequence[Row]:
        return self.alphas

    def lacking(self) -> str:
        return "item"

    def rationale(self) -> Iterator[str]:
        yield (
            "Cronbach's alpha (KR-20 for binary items) estimates the reliability of the items' sum from one "
            "sitting. Values from 0.70 are commonly accepted. It grows with the number of items, and does "
            "not show that they measure one thing or that answers are stable over time."
        )
        yield (
            "McDonald's omega estimates that reliability too, but lets some items count for more than "
            "others. A parallel analysis asks whether the items show more than one dimension."
        )

    def finding(self) -> Finding:
        return finding_of(self.label, self._alpha_sentence() + self.structure.in_brief(), "alpha", self.lead)

    def conclusion(self) -> Conclusion:
        found = verdicts.conclusion_on(f"the internal consistency of {self.label}", self.lead, self.measure)
        if not (self.structure.is_divided and found.claims):
            return found
        text = (
            f"{found.text}, {'but' if self.lead['verdict'] == 'met' else 'and'} its items show more than "
            "one dimension"
        )
        return replace(found, text=text, claims=(*found.claims, "dimensions"))

    def _alpha_sentence(self) -> str:
        lead = self.lead
        if lead["estimate"] is None:
            return f"no alpha can be given. {lead['note']}"
        text = (
            f"alpha for the {counted(lead['items'], 'item')} is "
            f"{estimate_text(lead, PLAIN)}{self.structure.at(lead)}"
        )
        others = [row for row in estimated(self.alphas) if row is not lead]
        if len(others) > 1:
            lowest, highest = (
                coefficient(row["estimate"], row["criterion"]) for row in (others[0], others[-1])
            )
            return (
                f"{text}. {words().on.capitalize()} the other {words().occasions} it is "
                f"{' to '.join(dict.fromkeys((lowest, highest)))}."
            )
        for row in others:
            size = f" ({counted(row['n'])})" * (row["n"] != lead["n"])
            text += f", and {coefficient(row['estimate'], row['criterion'])}{self.structure.at(row)}{size}"
        return f"{text}."

    def sentences(self, style: Style) -> Iterator[str]:
        if style.apa:
            for row in self.alphas:
                found = (
                    "alpha could not be estimated"
                    if row["estimate"] is None
                    else f"α = {estimate_text(row, style)}"
                )
                sizes = f"{counted(row['items'], 'item')}, n = {count(row['n'])}"
                yield (
                    f"For {self.label}{self.structure.at(row)} ({sizes}), "
                    f"{found}{verdicts.verdict_clause(row)}."
                )
                yield from (each.sentence(style) for each in self._deciders if each.row is row)
            yield from self.structure.results()
            return
        yield f"{sentence_case(self.label)}: {self._alpha_sentence()}"
        if self.lead["side"]:
            yield verdicts.verdict_sentence(self.lead)
            yield from design_effect_sentence(self.lead, style)
            yield from (each.sentence(style) for each in self._deciders)
        droppable = [row for row in self.lead_items if row["alpha_if_dropped"] is not None]
        if droppable and (alpha := self.lead["estimate"]) is not None:
            best = max(droppable, key=lambda row: row["alpha_if_dropped"])
            without, at = coefficient(best["alpha_if_dropped"]), self.structure.at(self.lead)
            if best["alpha_if_dropped"] > alpha and without != coefficient(alpha):
                yield f"Without {item_phrase(self.measure, best['item'])} it would be {without}{at}."
            else:
                yield f"Dropping an item would not raise it noticeably{at}."
        yield from self.structure.sentences()

    def priority(self) -> float:
        return -self.structure.is_divided

    def figures(self) -> Iterator[Figure]:
        yield from self.structure.scree_plot()
        if points := [
            Point(self.measure.numbered(row["item"]), row["item_total"]) for row in self.lead_items
        ]:
            yield Figure(
                f"The items of {self.label}{self.structure.at(self.lead)}",
                "Each item's correlation with the sum of the others. An item near 0 adds little to the "
                "score, and one below 0 works against it.",
                Intervals(points, "Corrected item-total correlation", 0),
            )

    def main_tables(self) -> Iterator[Table]:
        shown = "n", "items", "estimate", "ci_low", "ci_high", "verdict"
        table = ALPHA.view("Alpha and omega", *shown, *tables.BESIDE_ALPHA, NOTE, caption=ALPHA.caption)
        rows = [
            omega | alpha | {"omega": omega["estimate"], "note": alpha["note"] or omega["note"]}
            for alpha, omega in zip(self.stacked(ALPHA).rows, self.stacked(OMEGA).rows, strict=True)
        ]
        yield lowest_rows(table, rows)

    def cautions(self) -> Iterator[Caution]:
        below = f"below the criterion of {coefficient(self.options.criterion)} for {{}}"
        for row in self.alphas:
            where = self.label + self.structure.at(row) if row in self.short else ""
            if row["verdict"] == "not_met":
                text = f"Alpha is clearly {below}. The sum of the items is not a reliable score."
                yield Caution(where, "low_alpha", text, Concern.UNSTABLE)
            else:
                text = f"Alpha is estimated {below}, though not beyond doubt."
                yield Caution(where, "borderline", text, Concern.BORDERLINE)
            text = f"Fewer than {FEW_PEOPLE} $people answered every item of {{}}."
            yield Caution(
                (self.label + self.structure.at(row)) * (row["n"] < FEW_PEOPLE),
                "few_people",
                text,
                Concern.THIN_DATA,
            )
        yield from (
            each.caution(self.label + self.structure.at(self.lead), "alpha") for each in self._deciders
        )
        yield from self._item_cautions()
        yield self.structure.caution()
        text = (
            "The dimensions of {} are not counted, since a parallel analysis cannot allow for the "
            "survey's design."
        )
        yield Caution(self.label * bool(self.panel.sample.design), "no_design_form", text)

    def _item_cautions(self) -> Iterator[Caution]:
        def named(flagged: Iterable[Row], limit: float) -> str:
            return self.named(well_founded(flagged, self.alphas, lambda row: _clearly_below(row, limit)))

        items = self[ITEMS]
        against = named(items.where(looks_reversed=True).rows, 0)
        text = (
            "These items seem to run against the rest: {}. That lowers alpha and blurs the sum. If "
            "the wording is reversed, list the item under 'reverse'"
            + (" in the score." if self.measure.key else " in a score, and name that score here.")
        )
        yield Caution(against, "reversed_item", text, Concern.MISLEADING)
        weak = (
            row for row in items.rows if row["item_total"] is not None and row["item_total"] < _WEAK_BELOW
        )
        text = f"The item-total correlation is below {coefficient(_WEAK_BELOW)} for {{}}."
        # A reversed item spoils the total that the others are compared with.
        yield Caution("" if against else named(weak, _WEAK_BELOW), "weak_item", text)
        text = "$Everyone gave the same answer to {}. Such an item lowers alpha a little."
        yield Caution(named(items.where(sd=0).rows, 1), "constant_item", text)

    def methods(self) -> Iterator[Method]:
        yield method(
            f"The internal consistency of {self.labels()} was estimated by Cronbach's (1951) alpha and "
            f"corrected item-total correlations, among the {words().people} {words().who} answered every "
            "item.",
            "cronbach1951",
        )
        if not self.measure.key and (
            reverse := self[ITEMS].where(occasion=self.lead["occasion"], reversed=True).rows
        ):
            yield method(f"Scoring was reversed for {self.named({'item': row['item']} for row in reverse)}.")
        if self.options.interval == "normal":
            yield method("The 95% confidence interval of alpha was Feldt's (1965).", "feldt1965")
        else:
            how = (
                "the jackknife over "
                f"{words().people}{', on the effective sample size' * bool(self.panel.sample.design)}"
            )
            yield method(f"The 95% confidence interval came from {how}, on log(1 − α).")
        yield verdicts.criterion_method(self.options.criterion)
        yield from self.structure.methods()


def _clearly_below(row: Row, limit: float) -> bool:
    """By Fisher's z. An item that does not vary has no correlation to doubt."""
    r = row["item_total"]
    return r is None or bool(
        np.tanh(np.arctanh(min(max(r, -0.999), 0.999)) + Z_95 / np.sqrt(row["n"] - 3)) < limit
    )


TITLE, OPTIONS, run = "Internal consistency", ConsistencyOptions, InternalConsistency.run
