"""What a single cell says, whichever program wrote it."""

import datetime
import re
import unicodedata

# A reader gives a number, or text. Dates and times are text, booleans TRUE and FALSE, and no value is "".
Cell = str | float

# How programs write an empty cell.
BLANKS = frozenset({"", ".", "#null!", "nan", "<na>"})
# What stands for no answer unless it is a declared or labelled category. "None" is an answer.
MARKERS = frozenset({"na", "n/a", "n.a", "null", *(f".{tag}" for tag in "abcdefghijklmnopqrstuvwxyz")})
FORMULA_ERRORS = frozenset({"#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#spill!", "#calc!"})

# The keys of binary answers whose event is plain, as (no event, event).
EVENT_PAIRS = (("no", "yes"), ("false", "true"), ("n", "y"), ("unchecked", "checked"), ("0", "1"))
IS_EVENT = {word: bool(position) for pair in EVENT_PAIRS for position, word in enumerate(pair)}

# Stands for a formula that has no saved value. No program writes this.
UNCALCULATED = "#uncalculated!"

_NON_ANSWER = re.compile(
    r"(?:\d+ )?(?:i d |i would |i |would )?(?:"
    r"(?:(?:(?:don ?t|do not) know|dk|refus(?:ed?|al)|declined?|n ?a|not applicable)\b(?: or)? ?)+"
    r"(?:to (?:say|answer|respond|state))?|dna|missing(?: value| data)?|"
    r"no (?:answer|response|reply)|not (?:answered|asked|done|assessed|recorded|stated)|skipped|unanswered|"
    r"inapplicable|(?:(?:prefer|rather|choose) not|(?:don ?t|do not) (?:want|wish))(?: to)? (?:say|answer)|"
    r"(?:does|did) ?n(?:o| )?t apply(?: to me)?|can ?(?:no)?t (?:say|choose)|keine angabe|weiss nicht|"
    r"verweigert|(?:je )?ne sai[st] pas|sans objet|no sabe|no contesta|no aplica|weet niet|무응답|모름)"
)
_WHOLE = re.compile(r"([+-]?[0-9]{1,15})(?:\.0+|,00?)?")
_INVISIBLE = dict.fromkeys(map(ord, "\u200b\u200e\u200f\ufeff\0"))
# East Asian keyboards type digits and Latin letters in full width.
_PLAIN = {ord("’"): ord("'"), ord("−"): ord("-"), **{0xFEE0 + code: code for code in range(0x21, 0x7F)}}
_DIGITS = re.compile(r"([0-9]{1,30}(?:\.[0-9]+)?)")


def as_cell(value: object) -> Cell:
    """A value of Python's as a reader gives it. A whole number too long for a float keeps its digits."""
    match value:
        case bool():
            return str(value).upper()
        case float():
            return value
        case int() if abs(value) < 10**15:
            return float(value)
        case datetime.datetime():
            return value.isoformat(" ", "seconds").removesuffix(" 00:00:00")
        case datetime.time():
            return value.isoformat("milliseconds").removesuffix(".000")
        case datetime.timedelta():
            return clock_text(value.total_seconds())
    return str(value)


def clock_text(seconds: float) -> str:
    """A duration as h:mm:ss, which keeps it apart from a number of unknown unit."""
    minutes, rest = divmod(round(abs(seconds), 6), 60)
    text = f"{'-' * (seconds < 0)}{minutes // 60:.0f}:{minutes % 60:02.0f}:{rest:09.6f}"
    return text.rstrip("0").removesuffix(".")


def cell_text(cell: Cell) -> str:
    """The cell as a person would type it: 2 for 2.0, single spaces, accents composed."""
    if not isinstance(cell, str):
        return f"{cell:z.0f}" if cell % 1 == 0 and abs(cell) < 1e20 else f"{cell:.15g}"
    return " ".join(unicodedata.normalize("NFC", cell).translate(_INVISIBLE).split())


def plain_text(cell: Cell) -> str:
    """The text, in a form that ignores width, and the style of apostrophes and minus signs."""
    return cell_text(cell).translate(_PLAIN)


def folded(cell: Cell) -> str:
    return plain_text(cell).casefold()


def cell_key(cell: Cell) -> str:
    """What the spellings of one answer share: 1, 1.0, 01 and ' 1 ', or Yes, YES and 'yes.'."""
    text = folded(cell)
    if text.endswith(".") and text[-2:-1].isalnum():
        text = text[:-1]
    whole = _WHOLE.fullmatch(text)
    return str(int(whole[1])) if whole else text


def is_blank(cell: Cell) -> bool:
    return not (isinstance(cell, str) and cell.isdigit()) and folded(cell) in BLANKS


def means_no_answer(key: str) -> bool:
    return key in BLANKS or key in MARKERS or key in FORMULA_ERRORS


def is_non_answer(text: str) -> bool:
    """Words such as "don't know", or punctuation alone. But + and - may be a test's results."""
    words = " ".join(re.findall(r"[^\W_]+", folded(text)))
    return bool(_NON_ANSWER.fullmatch(words)) if words else text == "--" or not set(text) <= set("+-±")


def column_key(name: Cell) -> str:
    """Column names match whatever their case and outer spaces, and with SPSS's @ before a digit."""
    key = folded(name)
    return key[1:] if key.startswith("@") and key[1:2].isdigit() else key


def natural_order(text: str) -> tuple[list[str | float], str]:
    """A sort key that puts 'site 2' before 'site 10'."""
    parts = _DIGITS.split(text.casefold())
    return [float(part) if position % 2 else part for position, part in enumerate(parts)], text


def quoted(cell: Cell) -> str:
    """The cell as a message shows it."""
    text = "".join(char if char.isprintable() else "?" for char in cell_text(cell)[:61])
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"
