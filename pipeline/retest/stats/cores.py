"""Long runs of NumPy work, shared among the processor's cores."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, reduce
from itertools import chain, islice
from operator import add
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from retest.stats.arrays import Floats

Part = TypeVar("Part")
Result = TypeVar("Result")

# More threads would only wait for Python's lock.
_THREADS = min(os.cpu_count() or 1, 4)
# Fewer parts are done before threads could help.
_FEWEST_SHARED = 3
# Finding the libraries takes milliseconds, so it is done once.
_libraries = cache(ThreadpoolController)


def side_by_side(work: Callable[[Part], Result], parts: Iterable[Part]) -> Iterator[Result]:
    """As `map`. The results keep their order, so their sum is the same on any number of cores."""
    parts = iter(parts)
    first = list(islice(parts, _FEWEST_SHARED))
    if len(first) < _FEWEST_SHARED:
        yield from map(work, first)
        return
    waiting: deque[Future[Result]] = deque()
    with _libraries().limit(limits=1), ThreadPoolExecutor(_THREADS) as pool:
        for part in chain(first, parts):
            waiting.append(pool.submit(work, part))
            if len(waiting) > 2 * _THREADS:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)


def summed(work: Callable[[Part], tuple[Floats, ...]], parts: Iterable[Part]) -> tuple[Floats, ...]:
    """Each of the arrays that `work` gives, added up over one part or more."""
    return reduce(lambda total, each: tuple(map(add, total, each)), side_by_side(work, parts))
