"""P-values by simulation."""

from collections.abc import Callable, Sequence

import numpy as np

from retest.stats.arrays import Flags, Floats, generator

# Gives the statistics of so many random samples.
Draw = Callable[[np.random.Generator, int], Floats]

_BLOCK_CELLS = 2**20


def simulated_p(observed: float, draw: Draw, stages: Sequence[tuple[int, int]], cells_per_draw: int) -> float:
    """(hits + 1) / (draws + 1), which is never 0. A stage is a total of draws and the hits that suffice."""
    random, block = generator(), max(1, _BLOCK_CELLS // cells_per_draw)
    draws = hits = 0
    for total, enough in stages:
        for start in range(draws, total, block):
            hits += int(reaches(draw(random, min(block, total - start)), observed).sum())
        draws = total
        if hits >= enough:
            break
    return (hits + 1) / (draws + 1)


def reaches(statistics: Floats, observed: float) -> Flags:
    """Rounding must not turn a tie with the observed statistic into a smaller value."""
    return statistics >= observed - 1e-9 * (1 + observed)
