"""What a draft concludes from synthetic answers whose design is known, and what the user can state."""

import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
import yaml

from retest import RefusalError, analyse, draft
from retest.study.draft import draft_study
from retest.study.draft.entries import Choices, UndecidedError

N = 120


@pytest.fixture
def rng():
    return np.random.default_rng(8)


def alike(rng, columns, r=0.8, n=N):
    """Columns that correlate by r."""
    return (np.sqrt(r) * rng.normal(size=n) + np.sqrt(1 - r) * rng.normal(size=(columns, n))).round(3)


def points(latent, top=5):
    return np.clip(np.round(latent * top / 5 + (top + 1) / 2), 1, top).astype(int)


def named(names, columns):
    return pd.DataFrame(dict(zip(names.split(), columns, strict=True)))


def stacked(rng, id="id", n=N, **facets):
    """A row for each subject and each combination of the facets."""
    frame = pd.MultiIndex.from_product([range(n), *facets.values()], names=[id, *facets]).to_frame(
        index=False
    )
    return frame.assign(score=alike(rng, len(frame) // n, n=n).T.ravel())


def keys(study):
    return {key: value for key, value in study["data"].items() if key != "path"}


def kinds(study):
    return [analysis["type"] for analysis in study["analyses"].values()]


def is_repeated(frame):
    try:
        return kinds(draft(frame)) != ["consistency"]
    except RefusalError:
        return False


@pytest.mark.parametrize(
    ("id", "facets", "expected"),
    [
        ("id", {"Zeitpunkt": [1, 2]}, {"occasion": "Zeitpunkt"}),
        ("Teilnehmer", {"Zeitpunkt": [1, 2]}, {"occasion": "Zeitpunkt"}),
        ("essay_no", {"marker": "ABC"}, {"rater": "marker", "unit": "essay"}),
        ("patient", {"rater": "AB", "session": [1, 2]}, {"rater": "rater", "occasion": "session"}),
    ],
)
def test_the_columns_that_tell_rows_apart_are_found_in_any_row_order(rng, id, facets, expected):
    frame = stacked(rng, id, **{name: list(levels) for name, levels in facets.items()})
    study = draft(frame.sample(frac=1, random_state=1))
    assert keys(study) == {"id": id, **expected}
    assert list(study["measures"]) == ["score"]
    assert id in study["guesses"][0]
    assert ("generalizability" in kinds(study)) == (len(facets) == 2)


def test_ids_that_start_again_in_each_study_are_other_subjects(rng):
    frame = pd.concat([stacked(rng, time=[1, 2]).assign(sample=name) for name in "ABC"], ignore_index=True)
    assert keys(draft(frame)) == {"id": ["sample", "id"], "occasion": "time"}
    assert not is_repeated(frame[frame.time == 1].reset_index(drop=True))


def test_a_key_holds_for_the_last_rows_of_a_long_file(rng):
    late = stacked(rng, n=20, visit=[1, 2]).assign(sample="B", id=lambda rows: rows.id + 19_001)
    frame = pd.concat([stacked(rng, n=20_000, visit=[1, 2]).assign(sample="A"), late], ignore_index=True)
    assert keys(draft(frame)) == {"id": ["sample", "id"], "occasion": "visit"}


def test_a_few_who_came_back_are_not_duplicates(rng):
    frame = stacked(rng, visit=[1, 2]).query("visit == 1 or id < 2").reset_index(drop=True)
    assert keys(draft(frame)) == {"id": "id", "occasion": "visit"}


def test_rows_that_nothing_tells_apart_are_repeats_in_no_order(rng):
    frame = stacked(rng, visit=[1, 2, 3]).drop(columns="visit")
    assert keys(study := draft(frame)) == {"id": "id", "unordered": True}
    assert analyse(frame, study)["reliability"].findings[0].estimate == pytest.approx(0.8, abs=0.07)


def test_counters_and_design_columns_are_no_measures(rng):
    frame = stacked(rng, visit=[1, 2, 3])
    frame = frame.assign(line=frame.index + 1, dose=frame.visit * 5, day=frame.visit * 30 + frame.index % 4)
    assert list(draft(frame)["measures"]) == ["score"]


@pytest.mark.parametrize("seed", range(8))
def test_unrelated_columns_are_never_repeats(seed):
    rng = np.random.default_rng(seed)
    columns = [rng.integers(1, top, 40 * (seed + 1)) for top in (3, 3, 6, 6, 13, 13, 30, 90)]
    assert not is_repeated(named("smoker owner mood sleep month district rooms cost", columns))


@pytest.mark.parametrize(("r", "expected"), [(0.85, True), (0.45, False)])
@pytest.mark.parametrize("names", ["pain_1 pain_2 pain_3", "glass screen", "KL MB TS"])
def test_names_that_say_little_need_answers_that_agree(rng, names, r, expected):
    assert (
        is_repeated(
            named(names, points(alike(rng, len(names.split()), r), 10)).assign(
                x=0.5, y=rng.random(N), z=rng.random(N)
            )
        )
        == expected
    )


def test_twins_share_a_scale(rng):
    first, second = alike(rng, 2, 0.9)
    assert is_repeated(named("tape laser", [first, second]))
    assert not is_repeated(named("height mass", [170 + 9 * first, 70 + 9 * second]))


def test_a_square_table_is_a_pair_however_little_it_agrees():
    table = named("adult juvenile n", [["no", "no", "yes", "yes"], ["no", "yes"] * 2, [30, 28, 25, 27]])
    assert "kappa" in kinds(draft(table))


def test_initials_are_raters(rng):
    assert draft(named("KL MB", alike(rng, 2)))["measures"]["answer"]["raters"] == {"KL": "KL", "MB": "MB"}


def test_raters_on_occasions_in_columns(rng):
    frame = named("rom_rater1_t1 rom_rater1_t2 rom_rater2_t1 rom_rater2_t2", alike(rng, 4))
    study = draft(frame)
    assert study["measures"]["rom"]["raters"]["rater2"] == {"T1": "rom_rater2_t1", "T2": "rom_rater2_t2"}
    assert analyse(frame, study)["sources_of_error"].status == "ok"


def test_a_column_per_rater_with_a_row_per_visit(rng):
    frame = stacked(rng, visit=[1, 2]).rename(columns={"score": "rater1"})
    study = draft(frame.assign(rater2=frame.rater1 + rng.normal(size=len(frame)) / 3))
    assert study["measures"]["answer"]["raters"] == {"rater1": "rater1", "rater2": "rater2"}


def test_a_renumbered_block_is_found(rng):
    trait = rng.normal(size=N)
    first, second = np.stack([points(alike(rng, 2, 0.7) * 0.7 + 0.7 * trait) for _ in range(5)], axis=1)
    study = draft(named("Q1 Q2 Q3 Q4 Q5 Q11 Q12 Q13 Q14 Q15", [*first, *second]))
    assert study["measures"]["q"]["columns"] == {"T1": "Q{item}", "T2": "Q1{item}"}
    assert study["measures"]["q"]["items"] == list("12345")


@pytest.mark.parametrize("names", ["anx1 anx2 anx3 dep1 dep2 dep3", "d1_1 d1_2 d1_3 d2_1 d2_2 d2_3"])
def test_two_subscales_are_no_retest(rng, names):
    shared = 0.5 * rng.normal(size=N)
    assert not is_repeated(named(names, points(np.vstack([alike(rng, 3, 0.4), alike(rng, 3, 0.4)]) + shared)))


def test_exact_copies_are_distrusted_unless_stated(rng):
    (answers,) = points(alike(rng, 1))
    with pytest.raises(RefusalError, match="never differ"):
        draft(copied := named("q q_1", [answers, answers]))
    assert "kappa" in kinds(draft(copied, pair=["q", "q_1"]))
    assert any(
        "never differ" in guess for guess in draft(named("q_pre q_post", [answers, answers]))["guesses"]
    )


@pytest.mark.parametrize("scales", [1, 3])
def test_only_items_that_hold_together_get_a_total(rng, scales):
    items = np.vstack([alike(rng, 9 // scales, 0.5) for _ in range(scales)])
    again = items + rng.normal(size=items.shape) / 2
    study = draft(
        named(" ".join(f"q{i}_t{t}" for t in (1, 2) for i in range(9)), points(np.vstack([items, again])))
    )
    assert ({"icc", "consistency"} & set(kinds(study)), list(study["scores"])) == (
        ({"icc", "consistency"}, ["q_total"]) if scales == 1 else (set(), [])
    )


@pytest.mark.parametrize(("reach", "level"), [(1, "ordinal"), (4, "nominal")])
def test_numbered_answers_are_in_order_only_if_changes_are_small(rng, reach, level):
    words, first = (
        np.array([f"{n}. Answer {letter}" for n, letter in enumerate("EBDAC", 1)]),
        rng.integers(5, size=N),
    )
    moved = first + rng.integers(1, reach + 1, N) * (rng.random(N) < 0.4)
    second = moved.clip(0, 4) if reach == 1 else moved % 5
    assert draft(named("x_t1 x_t2", [words[first], words[second]]))["measures"]["x"]["level"] == level


@pytest.mark.parametrize(
    ("cells", "split"),
    [
        ("Bus|Car|Bike|Bus;Car|Car;Bike|Bus;Bike", ";"),
        ("1|2|3|4|1,5|2,5|3,5", None),
        ("No|Yes, often|Yes, rarely|Yes, once", None),
    ],
)
def test_tick_lists_are_split_and_halves_are_not(rng, cells, split):
    study = draft(named("x_t1 x_t2", rng.choice(cells.split("|"), (2, N))))
    assert study["measures"]["x"].get("split") == split


def test_files_are_matched_by_a_code_and_not_by_their_row_numbers(rng):
    codes = np.array([f"K{n}X" for n in range(N)])
    files = [
        named("id key score", [range(N), codes[at], own[at]])
        for own in alike(rng, 2)
        for at in [rng.permutation(N)]
    ]
    study = draft(files)
    assert (study["data"]["id"], list(study["measures"])) == ("key", ["score"])


def test_a_workbook_is_drafted_from_the_sheet_with_repeats(rng, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        named("cost size", rng.random((2, 2 * N))).to_excel(book, sheet_name="Other", index=False)
        named("x_t1 x_t2", alike(rng, 2)).to_excel(book, sheet_name="Retest", index=False)
    assert draft(tmp_path / "book.xlsx")["data"]["sheet"] == "Retest"


@pytest.mark.parametrize(("weights", "key"), [([30, 4, 6, 20], "count"), ([1.5, 0.5, 2, 1] * 9, "weight")])
def test_a_declared_weight_is_a_count_only_in_a_table(rng, tmp_path, weights, key):
    frame = named(
        "before after w", [np.resize([0, 0, 1, 1], len(weights)), np.resize([0, 1], len(weights)), weights]
    )
    pyreadstat.write_sav(frame, path := tmp_path / "weighted.sav")
    content = path.read_bytes()
    path.write_bytes(content[:76] + (3).to_bytes(4, "little") + content[80:])  # WEIGHT BY the third variable.
    study = draft(path)
    assert keys(study) == {key: "w"}
    assert "w " in study["guesses"][0]
    assert "guess" in analyse(path, study).summary[-1]


def test_what_is_stated_is_no_guess(rng):
    frame = stacked(rng, "a", b=[1, 2], c=[1, 2])
    study = draft(frame, id="a", rater="b", occasion="c")
    assert (keys(study), study["guesses"]) == ({"id": "a", "rater": "b", "occasion": "c"}, [])
    assert keys(draft(frame, rater="b")) == keys(study)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--id scroe", "score"),
        ("--pair score", "two or more"),
        ("--id id --rater id", "once"),
        ("--pair id,score", "no pair"),
    ],
)
def test_a_wrong_option_is_refused_plainly(rng, retest, options, words):
    stacked(rng, visit=[1, 2]).to_csv("export.csv", index=False)
    result = retest("init", "export.csv", *options.split())
    assert (result.exit_code, words in result.stderr) == (2, True)


@pytest.mark.parametrize("names", [("$(a) `b`", "it's; c"), ('d, "e"', "-f\ng")])
def test_the_printed_command_gives_a_draft_whatever_the_names(rng, retest, names):
    pd.DataFrame(dict(zip(names, alike(rng, 2, 0.5), strict=True))).to_csv("my export.csv", index=False)
    refused = retest("init", "my export.csv")
    assert refused.exit_code == 2
    assert retest(*shlex.split(refused.stderr.splitlines()[-1])[1:]).exit_code == 0
    (measure,) = yaml.safe_load(Path("my export.yaml").read_text())["measures"].values()
    assert [name.split() for name in measure["columns"].values()] == [name.split() for name in names]


def test_the_likeliest_choices_and_the_guesses_are_data(rng, tmp_path):
    named("a b", alike(rng, 2, 0.5)).to_csv(path := tmp_path / "export.csv", index=False)
    with pytest.raises(UndecidedError) as undecided:
        draft_study([path], tmp_path)
    assert undecided.value.likeliest == Choices(pair=[("a", "b")])
    named("a b", alike(rng, 2, 0.9)).to_csv(path, index=False)
    assert list(draft_study([path], tmp_path).guesses.values()) == [[("measures", "answer", "columns")]]


def test_the_report_rests_on_a_guess_until_its_line_is_deleted(rng, retest):
    stacked(rng, visit=[1, 2]).to_csv("export.csv", index=False)
    retest("init", "export.csv")
    assert "guess" in analyse("export.csv", "export.yaml").summary[-1]
    lines = Path("export.yaml").read_text().splitlines()
    Path("export.yaml").write_text("\n".join(line for line in lines if not line.startswith("  - ")))
    assert "guess" not in " ".join(analyse("export.csv", "export.yaml").summary)
