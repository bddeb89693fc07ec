"""A quick part of benchmarks/defaults.py, on 30 people. Few runs a cell, so the mean over cells is judged."""

from collections import defaultdict

import numpy as np
import pytest

import defaults


@pytest.mark.parametrize(
    ("family", "runs"), [("scores", 60), ("lags", 60), ("kappa", 80), ("warnings", 80), ("forecast", 120)]
)
def test_the_defaults_hold_on_average(family, runs, monkeypatch):
    monkeypatch.setattr(defaults, "POPULATION", 30_000)
    cells = defaultdict(list)
    for cell in defaults.FAMILIES[family](runs, [30]):
        cells[cell.quantity, cell.bounds].append(cell.value)
    assert cells
    for (quantity, (low, high)), values in cells.items():
        assert low <= np.mean(values) <= high, quantity


def test_drift_is_seldom_found_where_there_is_none():
    assert 0.02 <= np.mean([cell.value for cell in defaults.drift_cells(24, [30])]) <= 0.07
