"""What building a panel has to tell the user: problems, what was left out, remarks and doubts."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar

from retest.data.panel import LeftOut, Unit
from retest.errors import Problem, RefusalError
from retest.results.formatting import counted
from retest.results.report import Concern, Note

Key = TypeVar("Key")
Built = TypeVar("Built")

# One fault in a battery is the same fault in every column of it.
MOST_PROBLEMS_ALIKE = 10


class Account:
    def __init__(self) -> None:
        self.remarks: list[str] = []
        self.doubts: list[Note] = []
        self._problems: list[Problem] = []
        self._left_out: Counter[tuple[str, Unit, str | None]] = Counter()

    @contextmanager
    def collecting(self) -> Iterator[None]:
        """Keep a refusal for later and go on after the block, so that the user hears of all problems."""
        try:
            yield
        except RefusalError as refusal:
            self._problems += refusal.problems

    def each(self, keys: Iterable[Key], build: Callable[[Key], Built]) -> dict[Key, Built]:
        """What can be built for each key. The refusals of the others are kept for later."""
        built = {}
        for key in keys:
            with self.collecting():
                built[key] = build(key)
        return built

    def refuse_if_needed(self) -> None:
        if self._problems:
            raise RefusalError(*dict.fromkeys(self._problems))

    def doubt(self, text: str, code: str = "doubt") -> None:
        self.doubts.append(Note(code, text, Concern.MISLEADING))

    def leave_out(self, reason: str, count: int, unit: Unit, name: str | None = None) -> None:
        self._left_out[reason, unit, name] += count

    def left_out(self) -> list[LeftOut]:
        return [LeftOut(reason, n, unit, name) for (reason, unit, name), n in self._left_out.items() if n]


def refuse_any(problems: Sequence[Problem | str], subject: str, total: int = 0) -> None:
    """Refuse with the first few of these problems of `subject`. `total` counts those not spelt out too."""
    shown = problems[:MOST_PROBLEMS_ALIKE]
    if more := max(total, len(problems)) - len(shown):
        raise RefusalError(*shown, f"'{subject}' has {counted(more, 'more problem')} of this kind.")
    if shown:
        raise RefusalError(*shown)
