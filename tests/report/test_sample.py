import numpy as np
import pytest

from retest.stages import analyse_study
from support import write_study

STUDY = """
data: {path: data.csv, missing: [9]}
variables: {age: {level: continuous}, sex: {level: nominal}}
measures: {does: {level: binary, columns: {T1: 'a{item}', T2: 'b{item}'}}}
analyses: {agreement: {type: kappa, measures: does}}
"""


def described(folder, data, study=STUDY):
    return analyse_study(write_study(folder, study, data)).data


def test_people_and_answers_are_counted(tmp_path):
    data = "age,sex,a1,a2,b1,b2\n30,f,1,0,1,9\n40,m,1,1,0,1\n50,f,0,,,\n,f,,,,\n"
    section = described(tmp_path, data)
    people = {row["quantity"]: row["n"] for row in section.table("people").rows}
    assert people == {"read": 4, "retested": 2, "not_retested": 1, "no_answers": 1}
    assert [(row["n"], row["missing"]) for row in section.table("missing").rows] == [(3, 1), (2, 1)]
    assert not section.table("demographics").rows


def test_selective_retesting_needs_attention(tmp_path):
    rng = np.random.default_rng(3)
    age = np.arange(20, 80)
    again = np.where(age < 50, rng.integers(0, 2, 60), np.nan)
    data = {"age": age, "sex": ["f", "m"] * 30, "a1": rng.integers(0, 2, 60), "b1": again}
    (note,) = [note for note in described(tmp_path, data).notes if note.code == "attrition"]
    assert "age" in note.text
    assert "sex" not in note.text
    assert note.concern


@pytest.mark.parametrize("people", [8, 200])
def test_ids_and_matched_sets_are_not_listed(tmp_path, people):
    study = STUDY.replace("sex: {level: nominal}", "sex: {level: nominal}, pair: {level: nominal}")
    pairs = [f"set-{n // (1 if people < 20 else 2)}" for n in range(people)]
    data = {"pair": pairs, "age": range(people), "sex": ["f", "m"] * (people // 2), "a1": 1, "b1": 0}
    rows = described(tmp_path, data, study).table("demographics").rows
    assert {row["variable"] for row in rows} == {"age", "sex"}


def test_a_frequency_table_describes_its_people(tmp_path):
    rows = {"30,f,1,1": 3, "40,m,0,1": 2, "55,m,1,": 4}
    expanded = "age,sex,a1,b1\n" + "".join(f"{row}\n" * n for row, n in rows.items())
    counted = "age,sex,a1,b1,n\n" + "".join(f"{row},{n}\n" for row, n in rows.items())
    expected = described(tmp_path, expanded)
    section = described(tmp_path, counted, STUDY.replace("missing: [9]", "count: n"))
    for name in ("people", "missing", "demographics", "attrition"):
        assert list(section.table(name).rows) == [pytest.approx(row) for row in expected.table(name).rows]
