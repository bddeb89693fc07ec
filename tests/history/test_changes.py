"""What changed, in the report and in the terminal; and the alerts."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import retest
from history.project import Project, command
from retest.history.changes import describe_changes
from retest.history.estimates import followed, shortfalls
from retest.history.runs import readable, stored_runs


def words(text):
    return " ".join(text.split())


def findings(project):
    return {finding["subject"]: finding["text"] for finding in project.results()["changes"]["findings"]}


def test_what_changed_leads_with_the_conclusion(ran):
    ran.collect(30, 30)
    ran.edit("[xlsx]", "[html]")
    ran.run()
    changes = ran.results()["changes"]
    (flip,) = changes["tables"]["verdicts"]
    assert (flip["verdict_before"], flip["verdict_after"]) == ("met", "not_met")
    assert (flip["before"], flip["after"]) == pytest.approx((1, 0))
    assert changes["findings"][0]["text"] == (
        "Agreement on walks falls short of the criterion of 0.60. "
        "Before: Agreement on walks meets the criterion of 0.60."
    )
    assert findings(ran)["Numbers"].startswith("20 people added: 40 before, 60 now. 1 verdict flipped.")
    page = (ran.out / "report.html").read_text("utf-8")
    assert all(
        text in page for text in ("across runs", "not independent tests", "wording or form was changed")
    )


def test_an_association_that_appears_alerts_a_quiet_run_once(tmp_path):
    command("example", "infant_care", tmp_path)
    study, data = tmp_path / "infant_care.yaml", tmp_path / "infant_care.csv"
    assert command("run", study, "--quiet").output == ""
    data.write_text(data.read_text().replace("1,died,0,3", "1,died,0,40").replace(",0,17\n", ",0,170\n"))
    alert = command("run", study, "--quiet").output
    assert "survival “lived” is more likely with prenatal care “more”" in alert
    assert "Before: Once clinic is allowed for, there is no clear link" in alert
    changed = json.loads((tmp_path / "infant_care-report/results.json").read_bytes())["changes"]["tables"]
    assert [row["analysis"] for row in changed["conclusions"]] == ["adjusted", "models"]
    assert command("run", study, "--quiet").output == ""

    data.write_text(data.read_text().replace("1,died,0,40", "1,died,0,41"))
    study.write_text(study.read_text().replace("1: more", "1: much"))
    assert command("run", study, "--quiet").output == ""


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        (
            "criterion: 0.75",
            "The criterion was raised from 0.60 to 0.75 for the analysis “Agreement on walks”.",
        ),
        (
            "criterion: 0.4",
            "The criterion was lowered from 0.60 to 0.40 for the analysis “Agreement on walks”.",
        ),
        ("interval: wald", "The method for intervals was changed for the analysis “Agreement on walks”."),
    ],
)
def test_the_cause_is_in_the_clients_words(ran, setting, cause):
    ran.edit("type: kappa", f"type: kappa, {setting}")
    ran.run()
    latest, *earlier = readable(stored_runs(ran.out))
    assert describe_changes(latest, earlier).body[0].text == cause


def test_people_gone_and_estimates_moved(project):
    project.collect(96, 4)
    project.run()
    project.collect(78, 2)
    project.run()
    (moved,) = project.results()["changes"]["tables"]["headlines"]
    assert (moved["before"], moved["after"], moved["change"]) == pytest.approx((0.92, 0.95, 0.03))
    assert findings(project)["Numbers"].startswith("20 people gone: 100 before, 80 now.")
    assert findings(project)["Conclusions"] == "No conclusion changed."


def test_a_forced_run_has_nothing_to_tell(ran):
    ran.run("--force")
    assert findings(ran)["Numbers"] == "40 people, as many as before. No estimate moved."
    assert ran.results()["changes"]["tables"] == {}


def test_a_p_value_that_crosses_is_told(project):
    project.edit("report:", "  drift: {type: marginal_homogeneity, measures: [walks]}\nreport:")
    project.run()
    with project.data.open("a") as file:
        file.writelines(f"late{i},0,1\n" for i in range(8))
    project.run()
    tests = project.results()["changes"]["tables"]["tests"]
    (mcnemar,) = [row for row in tests if "(pairs)" in row["subject"] and "McNemar" in row["subject"]]
    assert (mcnemar["before"], mcnemar["after"]) == pytest.approx((1, 2 / 2**8))


def test_the_figure_follows_each_run_past_a_failed_one(ran, request, monkeypatch):
    request.getfixturevalue("failing_kappa")
    ran.run("--force", status=1)
    monkeypatch.undo()
    ran.collect(36, 4)
    ran.run()
    latest, *earlier = readable(stored_runs(ran.out))
    changes = describe_changes(latest, earlier)
    (prose,), (figure,) = changes.body, changes.detail
    (points,) = figure.plot.series.values()
    assert [point.label for point in points] == ["Run 1", "Run 2", "Run 3"]
    assert [point.estimate for point in points] == pytest.approx([1, None, 0.8])
    assert "“Agreement on walks” now has results" in prose.text


def test_history_and_diff(ran):
    assert "only one" in command("diff", ran.study).stderr
    ran.collect(30, 30)
    ran.run()
    ran.run("--force")
    listed = words(command("history", ran.study).stdout)
    assert "1 verdict flipped" in listed
    assert "The inputs are the same" in listed
    assert "walks: kappa 1.00 0.00 0.00" in listed

    assert "No conclusion changed" in command("diff", ran.study).stdout
    assert "Now: Agreement on walks falls short" in command("diff", ran.study, "1").stdout
    assert "Now: Agreement on walks meets" in command("diff", ran.study, ran.runs()[1].name, "0001").stdout
    unknown = command("diff", ran.study, "7")
    assert (unknown.exit_code, unknown.stderr) == (
        2,
        "There is no run '7'. The stored runs are 3, 2 and 1.\n",
    )


def test_a_damaged_run_is_listed_and_passed_over(ran):
    ran.run("--force")
    (ran.runs()[1] / "results.json").write_text("{}")
    ran.run()
    assert "incomplete or altered" in words(command("history", ran.study).stdout)
    assert "differ from run 1" in command("diff", ran.study).stdout
    assert command("diff", ran.study, "2").exit_code == 2


def test_history_of_a_study_that_was_never_run_creates_nothing(project):
    assert "no stored run" in command("history", project.study).stderr
    assert not project.out.exists()


def test_a_run_stored_in_format_1_opens(tmp_path):
    """The fixture was written by the first release from synthetic data. It is never to be made again."""
    project = Project(tmp_path).create()
    shutil.copytree(Path(__file__).parent / "format_1", project.out / "runs")
    assert "1 verdict flipped" in words(command("history", project.study).stdout)
    assert "20 people added" in command("diff", project.study).stdout
    with_new_data = retest.run(project.study)
    assert with_new_data.run.id.startswith("0003")
    (moved,) = project.results()["changes"]["tables"]["headlines"]
    assert (moved["before"], moved["after"]) == pytest.approx((0, 1))


def test_strict_holds_when_the_run_is_skipped(project):
    project.collect(30, 10)
    for _ in range(2):
        said = project.run("--strict", "--quiet", status=3)
        assert said.count("is 0.50, below its criterion of 0.60.") == 1
        assert str(project.study) in said
    assert len(project.runs()) == 1
    project.run()


def test_strict_watches_each_item(project):
    rows = [f"{i},{f'{i % 2},' * 9}{i // 2 % 2}" for i in range(40)]
    header = ",".join(f"{occasion}{item}" for occasion in "ab" for item in range(1, 6))
    project.data.write_text("\n".join([f"id,{header}", *rows]))
    project.edit("{T1: first, T2: second}", "{T1: 'a{item}', T2: 'b{item}'}")
    (alert,) = project.run("--strict", "--quiet", status=3).strip().splitlines()[1:]
    assert "item 5" in alert


def test_quiet_prints_only_what_needs_attention(project):
    assert project.run("--quiet", "--strict") == ""
    assert project.run("--quiet", "--strict") == ""
    project.collect(60)
    assert project.run("--quiet") == ""
    project.collect(30, 30)
    assert "flipped from met to not met" in project.run("--quiet")
    assert project.run("--quiet") == ""


def test_the_gravest_problem_gives_the_status(tmp_path, monkeypatch):
    good, poor, failed, refused = (Project(tmp_path / name).create() for name in "abcd")
    poor.collect(20, 20)
    failed.edit("type: kappa", "type: marginal_homogeneity")
    monkeypatch.setattr("retest.analyses.marginal_homogeneity.run", lambda panel, options: 1 / 0)
    refused.study.write_text("nonsense")
    studies = [refused.study, failed.study, poor.study, good.study]
    assert [command("run", *studies[first:], "--strict").exit_code for first in range(4)] == [2, 1, 3, 0]


def test_several_studies_cannot_share_out(project, tmp_path):
    other = Project(tmp_path / "other").create()
    assert "--out is the folder of one study" in project.run(other.study, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_scores_that_share_a_title_are_each_named_and_followed(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(4, size=(50, 6)), columns=["a1", "a2", "a3", "b1", "b2", "b3"])
    measures = {name: {"level": "ordinal", "columns": name[0] + "{item}"} for name in ("anger", "boredom")}
    analyses = {"scales": {"type": "consistency", "measures": list(measures)}}
    report = retest.analyse(frame, {"measures": measures, "analyses": analyses})
    results = json.loads(report.save(tmp_path / "results.json").read_text("utf-8"))
    names = [name.partition(": ")[2] for name in followed([results])]
    assert names == ["anger, alpha", "boredom, alpha"]
    assert [each.partition(": ")[2].partition(" is ")[0] for each in shortfalls(results)] == names
