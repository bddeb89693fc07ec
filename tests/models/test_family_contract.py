"""The contract of all analyses, for the ordinal and linear models."""

from dataclasses import replace

import numpy as np
import pytest

from retest.analyses.registry import analysis
from retest.analyses.runner import run_analysis
from test_analysis_contract import check_same_tables, check_section, expanded_and_shuffled, messy_panel


@pytest.mark.parametrize("kind", ["gee", "glmm"])
@pytest.mark.parametrize("name", ["grade", "hours"])
@pytest.mark.parametrize(("seed", "rows"), list(enumerate([1, 2, 3, 8, 8, 20, 20, 40, 40, 40])))
def test_results_are_sound_and_ignore_order_and_counts(kind, name, seed, rows):
    panel = messy_panel(seed, rows, 2)
    if seed % 2:
        values = np.hstack([each.measures[name].values for each in (panel, messy_panel(seed + 100, rows, 2))])
        panel = replace(
            panel, measures={name: replace(panel.measures[name], values=values, items=("1", "2"))}
        )
    options = analysis(kind).OPTIONS(type=kind, measure=name, predictors=["item", "occasion:sex", "age"])
    section = run_analysis(panel, options)
    check_section(section)
    check_same_tables(run_analysis(expanded_and_shuffled(panel), options), section)
