"""Dated exports."""

import os

import pytest

from history.project import export
from retest.errors import RefusalError
from retest.study.exports import latest_export


def make(folder, names):
    """The later in the list, the older the file's time."""
    for age, name in enumerate(names):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()
        os.utime(folder / name, (1000 - age, 1000 - age))


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("acs_*.sav", ["acs_2025-12-31.sav", "acs_2026-01-05.sav"]),
        ("acs_*.sav", ["acs_2026-9-30.sav", "acs_2026-10-1.sav"]),
        ("acs_*.sav", ["acs_20251231.sav", "acs_20260105.sav"]),
        ("acs_*.sav", ["acs_2026-01-05_0900.sav", "acs_2026-01-05_2015.sav", "acs_2026-01-05_2030.sav"]),
        ("acs_*.sav", ["acs_9.sav", "acs_10.sav"]),
        ("acs_*.sav", ["acs_2026-01-05.sav", "acs_2026-01-05 (1).sav", "acs_2026-01-06.sav"]),
        ("acs_*.sav", ["acs_20260105T235900.sav", "acs_20260106T090000.sav", "acs_20260106T201530.sav"]),
        ("acs_*.sav", ["acs_2025-Q4.sav", "acs_2026-Q1.sav", "acs_2026-Q2.sav"]),
        ("acs_*.sav", ["acs_12_2025-12.sav", "acs_12_2026-01.sav"]),
        ("acs_*.sav", ["acs_w1_2026-01-05.sav", "acs_w2_2026-02-01.sav"]),
        ("phq9_*.sav", ["phq9_0099.sav", "phq9_100.sav"]),
        ("may_?.sav", ["may_1.sav", "may_2.sav"]),
        ("*.xlsx", ["~$acs_3.xlsx", "._acs_3.xlsx", "acs_4.xlsx/inside", "acs_2.xlsx"]),
        ("acs [v2]_*.sav", ["acs v_9.sav", "acs [v2]_1.sav"]),
        ("acs[1].sav", ["acs1.sav", "acs[1].sav"]),
        ("*/acs.sav", ["2026-01/acs.sav", "2026-02/acs.sav"]),
        ("acs_*.sav", ["acs_31-01-2026.sav"]),
    ],
)
def test_the_latest_is_told_by_name(tmp_path, pattern, names):
    folder = tmp_path / "exports [a]"
    make(folder, names)
    assert latest_export(folder, pattern) == folder / names[-1]
    assert latest_export(tmp_path / "elsewhere", str(folder / pattern)) == folder / names[-1]


@pytest.mark.parametrize(
    "names",
    [
        ["a_31-01-2026.csv", "a_01-02-2026.csv"],
        ["a_31-01-26.csv", "a_02-02-26.csv"],
        ["a_310126.csv", "a_020226.csv"],
        ["a_201225.csv", "a_200126.csv"],
        ["a_12-31.csv", "a_01-05.csv"],
        ["a_1231.csv", "a_0105.csv"],
        ["a_31janv2026.csv", "a_02févr2026.csv"],
        ["a_31jan2025.csv", "a_05jan2026.csv"],
        ["a_2026-31-01.csv", "a_2026-02-02.csv"],
        ["a_2026-01-31.csv", "a_02-02-26.csv"],
        ["a_2026-01-31_11.00am.csv", "a_2026-01-31_01.00pm.csv"],
        ["a_2026-01-31.csv", "a_2026-01-31 (1).csv"],
        ["a_v2_2026-01-05.csv", "a_v1_2026-02-01.csv"],
        ["a_9.csv", "a_final.csv"],
        ["a_9.csv", "a_2026.csv"],
        ["a_9.csv", "a_09.csv"],
        ["a_31012026.csv", "a_01022026.csv"],
        ["a_12-2025.csv", "a_01-2026.csv"],
        ["a_January 31, 2026_08.35.csv", "a_February 1, 2026_08.35.csv"],
    ],
)
def test_names_whose_order_is_in_doubt_are_refused(tmp_path, names):
    make(tmp_path, names)
    with pytest.raises(RefusalError, match="year first"):
        latest_export(tmp_path, "a_*.csv")


def test_the_run_names_the_export_and_skips_an_identical_one(project):
    project.edit("data.csv", "'wave_*.csv'")
    assert "line 2 (data.path): no file matches" in project.run(status=2)
    (project.folder / "wave_1.csv").write_text(export(30))
    project.run()
    (project.folder / "wave_2.csv").write_text(export(30))
    assert "Unchanged" in project.run()
    (project.folder / "wave_3.csv").write_text(export(36))
    assert "wave_3.csv took the place of wave_1.csv" in project.run()
    assert project.results()["run"]["data"][0]["name"] == "wave_3.csv"
