"""The type size, column widths and page on which a table breaks no word."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from docx.shared import Cm

from retest.render.page_table import PageTable
from retest.render.text import display_width

A4, MARGIN = (Cm(21), Cm(29.7)), Cm(2)
PADDING = 3.0  # Points on each side of a cell's text.
# In ems. No letter of Arial is wider than its class.
_LETTERS = (
    dict.fromkeys("ijl'’", 0.23)
    | dict.fromkeys("ftI .,:;/![]", 0.28)
    | dict.fromkeys("r()-", 0.34)
    | dict.fromkeys("abcdeghknopqsuvxyz0123456789–?", 0.56)
    | dict.fromkeys("mMW%@…—", 1.02)
)
_OTHER_LETTER, _TO_SPARE = 0.78, 1.03
_NARROWEST_PROSE, _LONGEST_WORD = 14, 20


@dataclass(frozen=True)
class Layout:
    """The size and the widths are in points."""

    size: int
    widths: Sequence[float]
    is_landscape: bool


def lay_out(shown: PageTable) -> Layout:
    """Numbers stay on one line, while headings and text wrap between words."""
    least, most = [], []
    for index, column in enumerate(shown.columns):
        cells = {row.cells[index] + (f" {row.mark}" if row.mark and not index else "") for row in shown.rows}
        whole = _widest(cells)
        words = {word for text in (column.heading, *cells) for word in text.split()}
        on_one_line = whole if column.style == "number" else min(whole, _NARROWEST_PROSE)
        least.append(min(max(_widest(words), on_one_line, 1), _LONGEST_WORD))
        most.append(max(whole, least[-1]))
    for page, size in ((A4[0], 9), (A4[0], 8), (A4[1], 9), (A4[1], 8), (A4[1], 7)):
        room = (page.pt - 2 * MARGIN.pt - 2 * PADDING * len(least)) / size
        if sum(least) <= room:
            break
    if sum(least) <= room < sum(most):
        share = (room - sum(least)) / (sum(most) - sum(least))
        ems = [low + share * (high - low) for low, high in zip(least, most, strict=True)]
    else:
        ems = most if sum(most) <= room else least
    widths = [em * size + 2 * PADDING for em in ems]
    scale = (page.pt - 2 * MARGIN.pt) / sum(widths)
    return Layout(size, [width * scale for width in widths], page == A4[1])


def _widest(texts: Iterable[str]) -> float:
    return _TO_SPARE * max(
        (
            sum(_LETTERS.get(letter) or _OTHER_LETTER * display_width(letter) for letter in text)
            for text in texts
        ),
        default=0,
    )
