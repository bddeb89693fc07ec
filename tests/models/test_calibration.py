"""A quick, seeded part of the benchmark of sizes and coverage."""

import numpy as np
import pytest

from model_calibration import SCENARIOS, cells, simulate


@pytest.mark.parametrize(
    ("scenario", "model"),
    [("more items than people", "gee"), ("unanimous by chance", "gee"), ("retest, both", "glmm")],
)
def test_true_nulls_are_rejected_at_the_stated_rate(scenario, model):
    """With 150 studies, one rate has a standard error of two points, and their mean of about one."""
    rates = list(simulate(SCENARIOS[scenario], 150, model, "size").values())
    assert 0.02 <= np.mean(rates) <= 0.07
    assert max(rates) <= 0.1


def test_intervals_cover_with_variance_that_the_model_lacks():
    found = list(cells(80, ["retest, person × occasion"]))
    assert {kind for _, kind, _ in found} == {"size", "coverage"}
    assert np.mean([rate for _, kind, rate in found if kind == "coverage"]) >= 0.9
