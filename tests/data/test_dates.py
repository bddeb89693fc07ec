"""The time between occasions, from dates as users save them."""

import pandas as pd
import pyreadstat
import pytest

import retest
from retest.errors import RefusalError

FIRST = pd.to_datetime(["2026-01-05", "2026-01-20", "2026-02-03", "2026-02-25", "2026-03-01", "2026-03-02"])
WIDE = pd.DataFrame(
    {
        "id": range(6),
        "y1": [3, 9, 4, 7, 1, 5],
        "y2": [4, 8, 4, 6, 2, 7],
        "d1": FIRST,
        "d2": FIRST + pd.to_timedelta([7, 14, 14, 10, 30, 12], "D"),
    }
)
TOLD = "was a median of 13 days (interquartile range 10.5 to 14, range 7 to 30; n = 6)."


def described(data, columns=None, **keys):
    study = {
        "data": {"id": "id", "dates": {"T1": "d1", "T2": "d2"}} | keys,
        "measures": {"m": {"level": "continuous", "columns": columns or {"T1": "y1", "T2": "y2"}}},
        "analyses": {"a": {"type": "icc", "measures": ["m"]}},
    }
    return retest.analyse(data, study)._report.data


def written(frame, layout):
    return frame.assign(**{name: frame[name].dt.strftime(layout) for name in ("d1", "d2")})


@pytest.mark.parametrize(
    "layout", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y 9:30 PM", "%d.%m.%Y 23:59:01", "%d-%b-%y"]
)
def test_dates_may_be_typed_in_any_one_way(layout):
    assert f"The interval from T1 to T2 {TOLD}" in described(written(WIDE, layout)).paper.results


def test_the_dates_of_spss_and_excel_are_read(tmp_path):
    pyreadstat.write_sav(WIDE, tmp_path / "data.sav")
    WIDE.to_excel(tmp_path / "data.xlsx", index=False)
    assert all(TOLD in described(tmp_path / name).body[0].text for name in ("data.sav", "data.xlsx"))


def test_rows_or_files_may_tell_the_occasion():
    long = pd.wide_to_long(WIDE, ["y", "d"], "id", "visit").reset_index()
    assert f"from visit 1 to visit 2 {TOLD}" in described(long, "y", occasion="visit", dates="d").body[0].text
    assert TOLD in described([own for _, own in long.groupby("visit")], "y", dates="d").body[0].text


def test_a_date_before_the_first_is_told_and_left_out():
    data = described(WIDE.assign(d2=WIDE.d2.mask(WIDE.id == 4, pd.Timestamp("2025-03-31"))))
    assert "range 7 to 14; n = 5" in data.body[0].text
    assert "For 1 person, a later occasion has an earlier date" in data.notes[0].text


def test_dates_that_cannot_be_read_for_sure_are_refused():
    early = WIDE.assign(d1=pd.Timestamp("2026-02-03"), d2=pd.Timestamp("2026-02-10"))
    with pytest.raises(RefusalError, match="the day or the month first"):
        described(written(early, "%d/%m/%Y"))
    with pytest.raises(RefusalError, match="column 'd2', row 2: '31/02/2026' is no date"):
        described(written(WIDE, "%d/%m/%Y").replace("17/02/2026", "31/02/2026"))
