"""The person, item, rater and occasion of every row of the files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import prod

import numpy as np
from numpy.typing import NDArray

from retest.data.account import MOST_PROBLEMS_ALIKE, Account, refuse_any
from retest.data.cells import quoted
from retest.data.layout.axes import Axis, item_axis, occasion_axis, rater_axis, repeat_axis
from retest.data.layout.columns import REDCAP_INSTRUMENT, Tables, find_column
from retest.data.layout.counts import read_counts, refuse_unnamed_weight
from retest.data.layout.ids import count_unmatched, id_column, number_people, refuse_rounded_ids
from retest.data.limits import ANY_SHAPE_CELLS, MAX_CELLS_A_ROW, refuse_many_cells, shape_text
from retest.data.raw import Index, Mask, RawColumn, RawTable, any_filled
from retest.data.spec import DataSpec
from retest.errors import RefusalError
from retest.results.formatting import listing

# Which of some rows of a table have an answer.
Answered = Callable[[RawTable, Mask], Mask]


@dataclass(frozen=True)
class Rows:
    """Each row's position among the layout's people, items, raters and occasions.

    It is 0 where neither rows nor files tell it, and -1 where the row's cell is blank. Repeats in no order
    stand as raters. `columns` are those that tell them, by their key under `data`.
    """

    table: RawTable
    person: Index
    item: Index
    rater: Index
    occasion: Index
    columns: Mapping[str, RawColumn]

    @property
    def placed(self) -> Mask:
        return (self.person | self.item | self.rater | self.occasion) >= 0

    @property
    def by_instrument(self) -> bool:
        """Whether this is REDCap's layout, where each repeating instrument has rows of its own."""
        return REDCAP_INSTRUMENT in self.table.by_key

    @property
    def places(self) -> Index:
        """One number for each person, item, rater and occasion."""
        places = self.person
        for axis in (self.item, self.rater, self.occasion):
            places = places * (axis.max() + 1) + axis
        return places

    def without_idle(self, answered: Answered, account: Account) -> "Rows":
        """Sets aside abandoned starts: rows with no answers, and with no id or that of another row."""
        placed, places = self.placed, self.places
        unclear = self.person < 0
        if not self.by_instrument and (np.diff(np.sort(places[placed])) == 0).any():
            known, times = np.unique(places[placed], return_counts=True)
            unclear |= placed & np.isin(places, known[times > 1])
        if not unclear.any():
            return self
        idle = unclear.copy()
        idle[unclear] = ~answered(self.table, unclear)
        if (lost := (self.person < 0) & ~idle).any():
            raise self._unplaced("id", lost)
        # Someone who never answered keeps one row, and is counted among those who gave no answer.
        never = np.flatnonzero(idle & placed & ~np.isin(places, places[placed & ~idle]))
        idle[never[np.unique(places[never], return_index=True)[1]]] = False
        account.leave_out("no id and no answers", int((self.person < 0).sum()), "rows")
        account.leave_out("a repeated id and no answers", int((idle & placed).sum()), "rows")
        return replace(self, person=np.where(idle, -1, self.person))

    def refuse_blank(self, key: str, columns: Sequence[RawColumn]) -> None:
        """A row with anything in these columns needs its item, rater or occasion, as `key` says."""
        blank = (getattr(self, key) < 0) & (self.person >= 0)
        if blank.any() and (lost := blank & any_filled(columns)).any():
            raise self._unplaced(key, lost)

    def _unplaced(self, key: str, rows: Mask) -> RefusalError:
        column = self.columns[key].take(rows)
        return RefusalError(
            f"{column.cite(range(len(column.cells)))} leaves the answers in that row without their "
            f"{key}. Fill it in, or delete the row if it holds totals or notes."
        )

    def refuse_repeats(self, among: Mask) -> None:
        """No two of these rows may be the same person, item, rater and occasion."""
        rows = np.flatnonzero(among)
        cell = self.places[rows]
        order = np.argsort(cell, kind="stable")
        repeats = np.flatnonzero(np.diff(cell[order]) == 0)
        pairs = (rows[order[repeat : repeat + 2]] for repeat in repeats[:MOST_PROBLEMS_ALIKE])
        refuse_any([self._repeat_problem(*pair) for pair in pairs], self.table.file, len(repeats))

    def _repeat_problem(self, first: int, second: int) -> str:
        shared = [f"{quoted(c.cells[c.index[first]])} in column '{c.name}'" for c in self.columns.values()]
        untold = [f"'{key}'" for key in ("occasion", "rater", "item") if key not in self.columns]
        advice = (
            f" If another column tells them apart, name it with {listing(untold, 3, 'or')} under 'data', or "
            "add it to 'id'."
        ) * bool(untold)
        advice += " If they are repeats in no order, add 'unordered: true'." * (
            {"id", "item"} >= {*self.columns}
        )
        return (
            f"{self.table.file}, rows {self.table.rows[first]} and {self.table.rows[second]}: both have "
            f"{listing(shared)}. Correct or delete one of them.{advice}"
        )


@dataclass(frozen=True)
class Layout:
    """`counts` has an entry for each person. The other axes are those that rows or files tell."""

    rows: Sequence[Rows]
    counts: NDArray[np.int64]
    ids: Sequence[str] | None = None
    items: tuple[str, ...] = ()
    raters: tuple[str, ...] = ()
    occasions: tuple[str, ...] = ()
    item_labels: Mapping[str, str] = field(default_factory=dict)

    @property
    def weights(self) -> NDArray[np.int64] | None:
        """The people in each row, if this is a frequency table."""
        return self.counts if "count" in self.rows[0].columns else None

    @property
    def places(self) -> Index:
        """Each person's first row in the first file, as the user numbers it, or -1."""
        first = self.rows[0]
        places = np.full(len(self.counts) + 1, -1)
        places[first.person[::-1]] = first.table.rows[::-1]
        return places[:-1]

    def shape(self, name: str, items: int, occasions: int) -> tuple[int, int, int]:
        """The shape of a measure's or a variable's array, if it is within the limit."""
        sizes = {
            "people": len(self.counts),
            "items": items,
            "raters" if self.raters else "occasions": occasions,
        }
        remedy = "Check the columns that 'id', 'item', 'rater' and 'occasion' name."
        refuse_many_cells(f"'{name}'", sizes, remedy)
        rows, cells = sum(len(each.person) for each in self.rows), prod(sizes.values())
        grid = len(self.counts) * prod(len(each) or 1 for each in (self.items, self.raters, self.occasions))
        if cells > ANY_SHAPE_CELLS and grid > MAX_CELLS_A_ROW * rows:
            raise RefusalError(
                f"'{name}' has {shape_text(sizes)} from only {rows:,} rows, so hardly any answers can be "
                f"compared. {remedy} If the occasions are dates, number each person's visits instead."
            )
        return len(self.counts), items, occasions


def lay_out(
    data: DataSpec, tables: Tables, answered: Answered, account: Account, *, repeats: bool = False
) -> Layout:
    """Refuses if the rows cannot be placed. Lesser problems go to the account, and checking goes on.

    `repeats` says that the rows of one id are repeats in no order.
    """
    found = _key_columns(data, tables, account)
    sizes = [len(table.rows) for table in tables.values()]
    occasions = Axis(tuple(filter(None, tables)), [np.full(size, p) for p, size in enumerate(sizes)])
    if "occasion" in found:
        occasions = occasion_axis(found["occasion"][0], data.occasions)
        account.remarks.append(f"The occasions were taken in the order {listing(occasions.names, 12)}.")
    untold = Axis((), [np.zeros(size, np.intp) for size in sizes])
    items = item_axis(found["item"]) if "item" in found else untold
    raters = rater_axis(found["rater"]) if "rater" in found else untold
    ids, people = number_people(found["id"]) if "id" in found else (None, [np.arange(sizes[0])])
    if repeats:
        raters = repeat_axis(people[0], items.positions[0])
    axes = zip(people, items.positions, raters.positions, occasions.positions, strict=False)
    rows = [
        Rows(table, *own, {key: found[key][t] for key in found})
        for t, (table, own) in enumerate(zip(tables.values(), axes, strict=True))
    ]
    joined = any(axis.names for axis in (items, raters, occasions))
    for table in () if data.count or data.weight else tables.values():
        with account.collecting():
            refuse_unnamed_weight(table)
    rows = [_checked(each, answered, account, joined=joined) for each in rows]
    counts = np.ones(sizes[0] if ids is None else len(ids), np.int64)
    with account.collecting():
        if "count" in found:
            counts = read_counts(rows[0].table, found["count"][0])
        if ids and len(tables) > 1:
            count_unmatched(occasions.names, found["id"], ids, people, account)
    return Layout(rows, counts, ids, items.names, raters.names, occasions.names, items.labels)


def _key_columns(data: DataSpec, tables: Tables, account: Account) -> dict[str, list[RawColumn]]:
    # A row of a frequency table is no one person, so it has no id.
    names = {
        "id": None if data.count else " ".join(data.ids),
        "occasion": data.occasion,
        "rater": data.rater,
        "item": data.item,
        "count": data.count,
    }
    given = {key: name for key, name in names.items() if name}
    found = {}
    for key, name in given.items():
        with account.collecting():
            found[key] = [
                id_column(table, data.ids) if key == "id" else find_column(table, name, ("data", key))
                for table in tables.values()
            ]
    if found.keys() != given.keys() and (len(given) > 1 or len(tables) > 1):
        account.refuse_if_needed()
    return found


def _checked(rows: Rows, answered: Answered, account: Account, *, joined: bool) -> Rows:
    """`joined` says that the id has to bring a person's rows together."""
    if "id" not in rows.columns:
        return rows
    with account.collecting():
        rows = rows.without_idle(answered, account)
    with account.collecting():
        if joined:
            refuse_rounded_ids(rows.columns["id"])
        if not rows.by_instrument:
            rows.refuse_repeats(rows.placed)
    return rows
