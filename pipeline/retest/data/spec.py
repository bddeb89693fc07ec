"""The part of a study file that says where the data is and how it is coded."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    model_validator,
)

from retest.results.words import USUAL, Words

Level = Literal["binary", "nominal", "ordinal", "continuous"]
DecimalMark = Literal["point", "comma"]

# What stands for the item in a pattern of column names.
ITEM = "{item}"

_IRREGULAR = {"child": "children", "foot": "feet", "man": "men", "tooth": "teeth", "woman": "women"}
_SEVERAL_NUMBERS = re.compile(r"-?\d+(?:(?:[,; ]+| to | thru )-?\d+)+|\d*[789] ?- ?\d*9", re.IGNORECASE)


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def one_or_more(value: Any) -> Any:
    """One name may be written without brackets. Several would pass for one that matches nothing."""
    if isinstance(value, str) and "," in value:
        raise ValueError(f"a list needs brackets. Write [{value}], or ['{value}'] if this is one value.")
    return _as_list(value)


def _one_code(code: str) -> str:
    # Two ticks in one cell, as in '2,3', are one value.
    if _SEVERAL_NUMBERS.fullmatch(code) and not re.fullmatch(r"\d,\d", code):
        raise ValueError(f"'{code}' looks like several codes. List each one, as in [97, 98, 99.9].")
    return code


def _level_alone(value: Any) -> Any:
    return {"level": value} if value and isinstance(value, str) else value


_ONE_OR_MORE = BeforeValidator(one_or_more, json_schema_input_type=list[str] | str)
Names = Annotated[list[str], _ONE_OR_MORE]
Codes = Annotated[list[Annotated[str, AfterValidator(_one_code)]], _ONE_OR_MORE]


class Spec(BaseModel):
    """An entry of the study file. The docstring under each key is its help in an editor."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _without_empty_keys(cls, entry: Any) -> Any:
        """A key with nothing after it, as when its lines are commented out, counts as not given."""
        if not isinstance(entry, dict):
            return entry or {}
        return {key: value for key, value in entry.items() if value != "" or key not in cls.model_fields}


class Bounds(Spec):
    min: FiniteFloat | None = None
    """The lowest value that is kept."""
    max: FiniteFloat | None = None
    """The highest value that is kept."""

    @model_validator(mode="after")
    def _has_an_end(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give the values to keep, as in [a, b] or {min: 18, max: 65}.")
        return self


# The values of a column that are kept.
Condition = list[str] | Bounds


def _condition(value: Any) -> Any:
    """Each shape is validated as what it is, so that a mistake is not reported for both."""
    return one_or_more(value) if value and not isinstance(value, dict) else Bounds.model_validate(value)


def _header(value: Any) -> Any:
    rows = _as_list(value) if isinstance(value, list | str) else [value]
    if [str(row).casefold() for row in rows] == ["none"]:
        return []
    numbers = [int(row) if str(row).isdecimal() else 0 for row in rows]
    if not numbers or numbers[0] < 1 or numbers != list(range(numbers[0], numbers[0] + len(numbers))):
        raise ValueError(
            "give the number of the row with the column names, or none. Several rows must adjoin."
        )
    return numbers


Where = dict[str, Annotated[Condition, BeforeValidator(_condition, json_schema_input_type=Condition | str)]]
HeaderRows = Annotated[
    list[int], BeforeValidator(_header, json_schema_input_type=int | list[int] | Literal["none"])
]


def _noun(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    regular = re.sub("(?<=[^aeiou])y$", "ie", value) + "e" * value.endswith(("s", "x", "ch", "sh")) + "s"
    return {"one": value, "many": _IRREGULAR.get(value, regular)}


class Noun(Spec):
    one: str = Field(min_length=1)
    """The word for one, such as child."""
    many: str = Field(min_length=1)
    """The word for several, such as children."""


class Replicates(Spec):
    columns: Names
    """The columns of replicate weights, as a list or as a pattern such as rep{n}."""
    method: Literal["jackknife", "brr", "fay", "sdr"]
    """How they were made. sdr is successive differences."""
    rho: float | None = Field(default=None, ge=0, lt=1)
    """Fay's coefficient."""

    @model_validator(mode="after")
    def _rho_goes_with_fay(self) -> Self:
        if (self.rho is None) == (self.method == "fay"):
            raise ValueError("Fay's method needs 'rho', which is often 0.5, and the others take none.")
        return self


class DataSpec(Spec):
    path: str | dict[str, str]
    """The export, or one export per occasion. Relative to the study file."""
    id: str | list[str] | None = None
    """The column that tells people apart, or several that do so together."""
    occasion: str | None = None
    """The column that tells the occasion, when a person has one row per occasion."""
    occasions: list[str] | dict[str, str] | None = None
    """The values of the occasion column in order, as a list or as value: label."""
    dates: str | dict[str, str] | None = None
    """The column of dates, or one per occasion. The report then gives the time between occasions."""
    rater: str | None = None
    """The column that tells the rater, when a subject has one row per rater."""
    unordered: bool = False
    """A subject's rows, or a measure's columns, are repeats in no order."""
    transpose: bool = False
    """The file has a column for each subject. It is turned on its side, and then read as usual."""
    unit: Annotated[Noun | None, BeforeValidator(_noun, json_schema_input_type=Noun | str)] = None
    """What is measured, if not people: a word such as essay, or {one: child, many: children}."""
    item: str | None = None
    """The column that tells the item, when a person has one row per item."""
    count: str | None = None
    """In a frequency table, the column that says how many people a row stands for."""
    weight: str | None = None
    """The column of survey weights."""
    stratum: str | None = None
    """The column that tells the stratum of the survey's design."""
    cluster: str | list[str] | None = None
    """The column that tells the cluster, such as a class or an area. Numbers may repeat between strata."""
    replicates: Replicates | None = None
    """Replicate weights, in place of strata and clusters."""
    missing: Codes = Field(default_factory=list)
    """Codes that mean no answer, in every column."""
    sheet: str | dict[str, str] | None = None
    """The sheet of a workbook, or one sheet per occasion of `path`."""
    where: Where = Field(default_factory=dict)
    """The rows to keep, as column: [values] or column: {min: 18, max: 65}."""
    header: HeaderRows | None = None
    """The row with the column names; a list, if rows of question text follow it; or none."""
    summary_rows: Names | None = None
    """The labels of all rows of totals or means, or [] if there are none. Detected unless given."""
    short_rows: Literal["pad"] | None = None
    """pad, if a text row with too few cells lacks only its last ones."""
    encoding: str | dict[str, str] | None = None
    """The encoding of the text, such as cp1252, or one per occasion of `path`."""
    delimiter: str | None = None
    """What separates the columns of a text file: one character, or the word tab."""
    decimal: DecimalMark | None = None
    """The decimal mark of numbers stored as text, where the file leaves it open."""

    @property
    def ids(self) -> list[str]:
        names: list[str] = _as_list(self.id or [])
        return names

    @property
    def clusters(self) -> list[str]:
        names: list[str] = _as_list(self.cluster or [])
        return names

    @property
    def date_columns(self) -> list[str]:
        return list(self.dates.values()) if isinstance(self.dates, dict) else _as_list(self.dates or [])

    @property
    def keys(self) -> list[str]:
        """The columns that say what a row is."""
        design = (
            self.weight,
            self.stratum,
            *self.clusters,
            *(self.replicates.columns if self.replicates else ()),
        )
        return [
            name for name in (*self.ids, self.occasion, self.rater, self.item, self.count, *design) if name
        ]


def for_occasion(given: str | Mapping[str, str] | None, occasion: str | None) -> str | None:
    return given.get(occasion or "") if isinstance(given, Mapping) else given


# What is known of a file before there is a study.
NO_DATA = DataSpec.model_construct(path="")


class ScaleSpec(Spec):
    label: str | None = None
    """The name that the report uses."""
    categories: list[str] | dict[str, str] | None = None
    """The categories in order, as a list or as code: label."""
    missing: Codes = Field(default_factory=list)
    """Codes that mean no answer."""
    valid: Codes = Field(default_factory=list)
    """Numbers such as 99 that look like missing codes but are real answers."""

    def declared(self) -> dict[str, str]:
        """The categories as code: label. Those of a list have an empty label."""
        given = self.categories or {}
        return given if isinstance(given, dict) else dict.fromkeys(given, "")


class VariableSpec(ScaleSpec):
    level: Level | None = None
    """Needed when the column holds bare numbers."""
    reference: str | None = None
    """The category that the others are compared with. The first, unless given."""


# 'sex: nominal' is short for 'sex: {level: nominal}'.
VariableEntry = Annotated[
    VariableSpec, BeforeValidator(_level_alone, json_schema_input_type=VariableSpec | Level)
]


Mic = Annotated[FiniteFloat | None, Field(gt=0)]
Columns = str | list[str] | dict[str, str | list[str]]


def _own_columns(value: Any) -> Any:
    """[a, b] is short for {a: a, b: b}."""
    return {name: name for name in value} if isinstance(value, list) else value


class MeasureSpec(ScaleSpec):
    level: Level
    """What kind of answer it is."""
    columns: Columns | None = None
    """For each occasion a column, a list of columns or a pattern with {item}."""
    raters: Annotated[
        dict[str, Columns] | None,
        BeforeValidator(_own_columns, json_schema_input_type=dict[str, Columns] | list[str]),
    ] = None
    """In place of `columns`: for each rater, what `columns` would hold."""
    items: list[str] | dict[str, str] | None = None
    """The ids that {item} stands for, as a list or as id: label. Digits, unless given."""
    range: list[FiniteFloat] | None = Field(default=None, min_length=2, max_length=2)
    """The lowest and the highest possible value of a continuous measure, for its floor and ceiling."""
    mic: Mic = None
    """The minimal important change, with which the smallest detectable change is compared."""
    split: str | None = None
    """What separates the ticked options that a cell lists. Each option becomes a binary item."""

    def entries(self) -> dict[tuple[str | None, str | None], list[str]]:
        """The column names or the pattern by rater and occasion. Either is None if it is not named here."""
        by_rater: Mapping[Any, Columns] = self.raters or {None: self.columns or []}
        return {
            (rater, occasion): _as_list(names)
            for rater, columns in by_rater.items()
            for occasion, names in (columns.items() if isinstance(columns, dict) else [(None, columns)])
        }

    def key_of(self, rater: str | None, occasion: str | None) -> tuple[str, ...]:
        """Where an entry stands under the measure."""
        return tuple(filter(None, ("raters" if self.raters else "columns", rater, occasion)))


class ScoreSpec(Spec):
    label: str | None = None
    """The name that the report uses."""
    sum: str | None = None
    """The measure whose items are added."""
    mean: str | None = None
    """The measure whose items are averaged."""
    items: Names | None = None
    """The items that count. All, unless given."""
    reverse: Names = Field(default_factory=list)
    """Items that are scored from the other end."""
    range: list[FiniteFloat] | None = Field(default=None, min_length=2, max_length=2)
    """The lowest and the highest possible answer, for reversing. Those of the categories, unless given."""
    mic: Mic = None
    """The minimal important change, with which the smallest detectable change is compared."""
    min_answered: int | None = Field(default=None, ge=1)
    """Prorate the score of a person who answered at least this many items."""

    @property
    def source(self) -> str:
        return self.sum or self.mean or ""


class PanelSpec(Spec):
    data: DataSpec
    """Where the data is and how its rows are laid out."""
    variables: dict[str, VariableEntry] = Field(default_factory=dict)
    """Predictors, strata and groups, by the name of their column."""
    measures: dict[str, MeasureSpec] = Field(default_factory=dict)
    """What was asked repeatedly."""
    scores: dict[str, ScoreSpec] = Field(default_factory=dict)
    """Sums or means of a measure's items."""

    @property
    def has_raters(self) -> bool:
        return bool(self.data.rater or any(each.raters for each in self.measures.values()))

    @property
    def words(self) -> Words:
        """Raters are people too, so those whom they rate are subjects, unless `unit` has a word for them."""
        unit, rated = self.data.unit, self.has_raters
        if unit and unit.one != USUAL.person:
            return USUAL.about(unit.one, unit.many)
        return USUAL.about("subject", "subjects") if rated and not unit else USUAL
