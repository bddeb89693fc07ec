"""An illustration of the step from wide to long, with made-up people and answers."""

from itertools import product

from retest.data.panel import Measure, Panel
from retest.results.columns import OCCASION
from retest.results.report import Block, Heading, Prose
from retest.results.tables import Column, Table
from retest.results.words import worded

_PEOPLE = ("A", "B")
_PERSON = Column("person", "$Person")
_MADE_UP = "These $people and their answers are made up."


def reshaping_example(panel: Panel) -> list[Block]:
    measure = max(panel.measures.values(), key=lambda each: each.values[:1].size, default=None)
    if measure is None or measure.values[:1].size < 2:
        return []
    cells = list(product(measure.occasions[:2], measure.items[:2]))
    made_up = {person: _made_up_answers(measure, start)[: len(cells)] for start, person in enumerate(_PEOPLE)}
    answers = [
        {"person": person, "question": measure.item_name(item), "occasion": occasion, "answer": answer}
        for person, own in made_up.items()
        for (occasion, item), answer in zip(cells, own, strict=True)
    ]
    wide_columns = tuple(
        Column(str(index), f"{measure.item_name(item)}, {occasion}")
        for index, (occasion, item) in enumerate(cells)
    )
    wide = Table("wide", "Wide: a row for each $person", (_PERSON,), wide_columns, _MADE_UP).fill(
        {"person": person} | {str(index): answer for index, answer in enumerate(own)}
        for person, own in made_up.items()
    )
    long_columns = (Column("question", "Item"), OCCASION, Column("answer", "Answer"))
    return [
        Heading("From wide to long"),
        Prose(
            worded(
                "The analyses work on single answers, each tied to its $person, item and $occasion. That "
                "is how a model allows for the likeness of one $person's answers. 'retest reshape' writes "
                "the long table."
            )
        ),
        wide,
        Table("long", "Long: a row for each answer", (_PERSON,), long_columns, _MADE_UP).fill(answers),
    ]


def _made_up_answers(measure: Measure, start: int) -> list[str]:
    choices = measure.categories or ("12", "15", "9")
    return [choices[(start + step) % len(choices)] for step in (1, 0, 1, 1)]
