"""What kappa and marginal_homogeneity say of raters, of repeats, and under the protocol's choices."""

import re
from typing import get_args

import numpy as np
import pytest

from retest.analyses.kappa.options import Headline
from retest.analyses.registry import analysis
from retest.analyses.runner import run_analysis
from retest.data.panel import Measure, Panel, Sample
from sentences.reading import Told, says, tell
from support import analyse

OF_TIME = r"drift|practice|retest|occasion|chang|people|person|\brose\b|moved"


def marks(subjects, raters, each, *, lenient=None, careless=None, items=1):
    random = np.random.default_rng(5)
    essay, marker = np.nonzero(random.random((subjects, raters)).argsort() < each)
    marker += 1
    data = {"essay": essay, "marker": marker}
    for item in range(items):
        error = np.where(marker == careless, 1.5, 0.4) * random.normal(size=len(essay))
        data[f"g{item}"] = np.digitize(
            random.normal(size=subjects)[essay] + 0.7 * (marker == lenient) + error, [-1, 0, 1]
        )
    return data


def sections(folder, data, level="ordinal", design="rater: marker", options=""):
    items = [name for name in data if name.startswith("g")]
    data = data | {name: data[name] // 2 for name in items if level == "binary"}
    study = f"""
    data: {{path: data.csv, id: essay, unit: essay, {design}}}
    measures: {{grade: {{level: {level}, columns: {items if len(items) > 1 else items[0]}}}}}
    analyses:
      k: {{type: kappa, measures: [grade], {options}}}
      h: {{type: marginal_homogeneity, measures: [grade]}}
    """
    found = analyse(folder, study, data)
    return found["k"], found["h"]


def all_words(section):
    told, blocks = Told(section), [*section.body, *section.detail, *section.tables]
    texts = [section.title, section.question, section.rationale, *told.everywhere, *told.notes.values()]
    texts += [each.text for each in section.paper.methods]
    texts += [getattr(block, name, "") for block in blocks for name in ("title", "caption", "description")]
    texts += [
        c.heading for t in section.tables for c in t.columns if any(row[c.name] is not None for row in t.rows)
    ]
    return " ".join([*texts, *(row.get("note") or "" for table in section.tables for row in table.rows)])


def test_the_lenient_and_the_careless_marker_are_named(tmp_path):
    kappa, bias = sections(tmp_path, marks(400, 8, 3, lenient=3, careless=5))
    says(Told(kappa).accounts, "marker 5 agreed less", "marker 3 rated higher")
    says(Told(kappa).body, "Retrain marker 5 and marker 3 first", "8 raters as a sample")
    says(Told(bias).everywhere, "marker 3 rated higher")
    says(Told(bias).notes["some_pairs"], "only 10 of the 28 pairs of raters")


def test_a_nominal_rater_is_told_by_the_category_that_they_over_use(tmp_path):
    data = marks(200, 4, 4)
    data["g0"][(data["marker"] == 2) & (data["essay"] % 3 == 0)] = 1
    _, bias = sections(tmp_path, data, "nominal")
    says(Told(bias).everywhere, "marker 2 chose “1” more often")


def test_none_of_hundreds_of_like_raters_is_named(tmp_path):
    for section in sections(tmp_path, marks(900, 300, 3)):
        says(Told(section).accounts, "No single rater stood out")
        assert not re.search(r"marker \d", " ".join(Told(section).everywhere))
        assert len(section.table("raters").rows) == 300


def test_a_rater_of_under_five_essays_has_no_numbers(tmp_path):
    rows = sections(tmp_path, marks(60, 40, 3))[0].table("raters").rows
    assert {(row["n"] < 5, row["severity"] is None) for row in rows} == {(True, True), (False, False)}


@pytest.mark.parametrize("level", ["binary", "nominal", "ordinal"])
@pytest.mark.parametrize("items", [1, 3])
@pytest.mark.parametrize(("raters", "each"), [(2, 2), (4, 3), (30, 2)])
def test_raters_are_never_spoken_of_as_time(tmp_path, level, items, raters, each):
    for section in sections(tmp_path, marks(90, raters, each, lenient=2, items=items), level):
        assert section.status == "ok"
        assert not re.findall(
            rf"\$\w+|.{{,30}}(?:{OF_TIME})", all_words(section).replace("interchang", ""), re.I
        )


@pytest.mark.parametrize("repeats", [2, 3])
def test_repeats_get_only_what_ignores_their_order(tmp_path, repeats):
    data = marks(80, repeats, repeats)
    kappa, bias = sections(tmp_path, data, design="unordered: true", options="coefficient: linear")
    assert bias.status == "not_applicable"
    says(bias.notes[0].text, "in no order")
    says(Told(kappa).notes["coefficient"], "'coefficient: linear'…so Fleiss's linear weighted kappa leads")
    assert not kappa.table("agreement").rows
    assert not {"kappa", "linear", "conger"} & {row["coefficient"] for row in kappa.table("overall").rows}


@pytest.mark.parametrize("name", get_args(Headline))
@pytest.mark.parametrize(("raters", "table"), [(2, "agreement"), (3, "overall")])
def test_the_chosen_coefficient_is_the_headline(tmp_path, name, raters, table):
    kappa, _ = sections(tmp_path, marks(60, raters, raters), options=f"coefficient: {name}")
    row = kappa.table(table).one(coefficient=name)
    assert (kappa.findings[0].estimate, kappa.findings[0].verdict) == (row["estimate"], row["verdict"])
    assert row["verdict"]
    assert (row["band"] is None) == (name == "observed")


@pytest.mark.parametrize("across", ["occasion", "rater", "repeat"])
def test_odd_data_gives_numbers_or_reasons(across):
    random = np.random.default_rng(6)
    for _ in range(30):
        level, size = [("binary", 2), ("nominal", 3), ("ordinal", 4)][random.integers(3)]
        shape = [random.choice(each) for each in ([1, 2, 7, 25], [1, 2], [2, 3, 5, 8])]
        values = random.integers(random.integers(size) + 1, size=shape, dtype=np.int8)
        values[random.random(shape) < random.choice([0, 0.4, 0.8, 1])] = -1
        items, names, occasions = (tuple("abcdefgh"[:each]) for each in (shape[1], size, shape[2]))
        scale = {"level": level, "categories": names, "codes": names, "scores": tuple(range(size))}
        measure = Measure(
            name="m", label="m", values=values, items=items, occasions=occasions, across=across, **scale
        )
        panel = Panel(Sample(random.integers(1, 3, shape[0])), {"m": measure}, {})
        chosen = {
            "kappa": {"coefficient": str(random.choice(get_args(Headline)))},
            "marginal_homogeneity": {},
        }
        for kind, options in chosen.items():
            section = run_analysis(panel, analysis(kind).OPTIONS(type=kind, measures=["m"], **options))
            assert section.status != "failed", (section.notes, values, options)
            rows = [row for table in section.tables for row in table.rows if "coefficient" in row]
            assert all(row["note"] for row in rows if row.get("estimate", 0) is None)


def test_weights_on_unordered_categories_are_explained(tmp_path):
    kappa, _ = sections(tmp_path, marks(60, 2, 2, items=2), "nominal", options="coefficient: ac2")
    says(Told(kappa).notes["coefficient"], "'coefficient: ac2' needs ordered categories, so Gwet's AC1 leads")
    says(Told(kappa).finding, "Gwet's pooled AC1")


@pytest.mark.parametrize(
    ("bands", "said"),
    [("altman", "good by the rule of Altman"), ("mchugh", "moderate by the rule of McHugh")],
)
def test_the_chosen_rule_of_thumb_gives_the_word(tmp_path, bands, said):
    data = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "n": [850, 150, 150, 850]}
    says(tell(tmp_path, f"kappa, bands: {bands}", "binary", data).body, "kappa is 0.70", said)


def test_drift_among_those_who_dropped_out_is_not_lost(tmp_path):
    # The 20 with all three answers never change. Of the 400 who left after two, 80 rise and 20 fall.
    data = {
        "a": [0, 1, 0, 1, 0],
        "b": [0, 1, 1, 0, 0],
        "c": ["0", "1", "", "", ""],
        "n": [10, 10, 80, 20, 300],
    }
    told = tell(tmp_path, "marginal_homogeneity", "binary", data)
    assert told.findings[0].n == 420
    says(told.accounts, "drifted (Cochran's Q", "from T1 to T2…changed by +14.3")


def test_a_shift_in_the_mean_counts_though_the_test_of_all_categories_misses_it(tmp_path):
    # Between neighbours among 16 categories, 3 people move up for each who moves down.
    first, second, n = np.transpose([move for k in range(15) for move in ((k, k + 1, 3), (k + 1, k, 1))])
    data = {
        "a": np.tile(first, 2),
        "b": np.tile(second, 2),
        "c": np.append(first, second),
        "n": np.tile(n, 2),
    }
    data["n"][::2] -= np.arange(30) % 2
    told = tell(tmp_path, "marginal_homogeneity", "ordinal", data)
    says(told.accounts, "the answers drifted (test of mean scores")
