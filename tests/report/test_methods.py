"""The paper describes every analysis and every group, in whole sentences."""

import numpy as np
import pandas as pd

import retest
from report_text import report_text


def paper_of(frame, measures, analyses):
    text = report_text(retest.analyse(frame, {"measures": measures, "analyses": analyses})._report)
    methods, results = text.split("# Methods\n")[1].split("# References")[0].split("# Results")
    return methods, results


def answers(people=160):
    rng = np.random.default_rng(2)
    return pd.DataFrame(rng.integers(2, size=(people, 2)), columns=["a", "b"])


def measure(label="mood"):
    return {"level": "binary", "label": label, "columns": {"T1": "a", "T2": "b"}}


def test_a_full_stop_in_a_label_cuts_nothing():
    measures = {"one": measure("Part A. Daily activities"), "two": measure("Part B. Daily activities")}
    methods, _ = paper_of(
        answers(), measures, {name: {"type": "kappa", "measures": name} for name in measures}
    )
    for part in "AB":
        assert f"Agreement on Part {part}. Daily activities between T1 and T2 was described" in methods
    assert methods.count("Verbal labels follow") == 1


def test_every_group_stands_in_the_results():
    frame = answers().assign(site=np.repeat(list("abcdefgh"), 20))
    analyses = {
        kind: {"type": kind, "measures": "m", "by": "site"} for kind in ("kappa", "marginal_homogeneity")
    }
    methods, results = paper_of(frame, {"m": measure()}, analyses)
    assert [site for site in "abcdefgh" if f"(site: {site}) Agreement on mood was" not in results] == []
    assert methods.count("repeated in each group of site") == 2


def test_methods_do_not_depend_on_the_first_group():
    frame = answers().assign(site=np.repeat(["a", "b"], 80))
    frame.loc[:79, ["a", "b"]] = 1
    analyses = {"gee": {"type": "gee", "measure": "m", "predictors": "occasion", "by": "site"}}
    methods, results = paper_of(frame, {"m": measure()}, analyses)
    assert "by logistic generalized estimating equations" in methods
    assert "(site: a) There was no result. (site: b) The GEE described" in results
