"""P-values by simulation, and random tables with given margins."""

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


def conditional_p_value(observed: float, draw: Draw, cells: int) -> float:
    """`draw` gives the statistics of that many random tables: 1,999 in all, or down to 199 large ones."""
    draws = int(np.clip(2_000_000 // cells, 200, 2_000)) - 1
    return simulated_p(observed, draw, [(draws, 0)], cells)


def tables_with_margins(rows: Floats, columns: Floats, random: np.random.Generator) -> Floats:
    """One table under independence for each pair of margins, a cell at a time from the hypergeometric.

    SciPy's sampler takes one pair of margins a call, and nested margins differ with every draw.
    `rows` is ... × I and `columns` ... × J, with the same totals; the result is ... × I × J.
    """
    stack = np.broadcast_shapes(rows.shape[:-1], columns.shape[:-1])
    row_totals, unplaced = (
        np.moveaxis(np.broadcast_to(margin, (*stack, margin.shape[-1])), -1, 0).astype(np.int64, order="C")
        for margin in (rows, columns)
    )
    tables = np.zeros((len(row_totals), len(unplaced), *stack), np.int64)
    for row, total in zip(tables[:-1], row_totals[:-1], strict=True):
        wanted, later = total.copy(), unplaced.sum(0)
        for column in range(len(unplaced) - 1):
            later = later - unplaced[column]
            row[column] = random.hypergeometric(unplaced[column], later, wanted)
            wanted -= row[column]
        row[-1] = wanted
        unplaced -= row
    tables[-1] = unplaced
    return np.moveaxis(tables, (0, 1), (-2, -1)).astype(float)
