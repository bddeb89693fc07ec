"""Who may ask, what may be read and written, and what is left behind."""

import html
import io
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from retest.page import running
from retest.page.folder import Folder
from retest.page.views import Page
from retest.study.file import MAX_BYTES

STUDY = """\
data: {path: 'PATH', id: id}
measures:
  pain: {level: continuous, columns: {T1: pain_t1, T2: pain_t2}}
analyses:
  stable: {type: icc, measures: [pain]}
"""


@pytest.fixture
def folder(tmp_path, answers):
    """Beside it lies one that is not to be touched."""
    for name in ("here", "private"):
        (tmp_path / name).mkdir()
        answers.to_csv(tmp_path / name / "data.csv", index=False)
    (tmp_path / "private" / "custom.css").write_text("secret")
    return tmp_path / "here"


@pytest.fixture
def page(folder):
    page = Page(Folder(folder))
    yield page
    for job in page.jobs.values():
        job.cancel()


def upload(page, files):
    parts = [(io.BytesIO(text.encode()), name) for name, text in files.items()]
    return page.app.test_client().post("/", data={"files": parts}, follow_redirects=True)


def post(page, reply, step, **form):
    address = f"{reply.request.path.rpartition('/')[0]}/{step}"
    return page.app.test_client().post(address, data=form, follow_redirects=True)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_only_its_own_address_is_served_and_ctrl_c_leaves_nothing(serving, folder):
    before = contents(folder)
    with serving("data.csv", folder=folder) as server:
        address = urlsplit(server.address)
        token, ours = address.path.split("/")[1], f"http://{address.netloc}"

        def ask(path, form=None, **headers):
            connection = HTTPConnection(address.hostname, address.port)
            kind = {"Content-Type": "application/x-www-form-urlencoded"}
            connection.request("POST" if form else "GET", path, form, kind | headers)
            return connection.getresponse()

        assert address.hostname == "127.0.0.1"
        assert "pain_t1" in (reply := ask(address.path)).read().decode()
        assert reply.headers["Referrer-Policy"] == "same-origin"
        assert reply.headers["Content-Security-Policy"].startswith("default-src 'none'")
        report = address.path.replace("/data", "/report")
        refused = [
            *map(ask, ["/", "/open.js", f"/{token[:-1]}/", f"/{token}x/", "/%C3%A9/", f"/{token}/../"]),
            ask(address.path, Host=f"example.org:{address.port}"),
            ask(address.path, Origin="http://example.org"),
            ask(report, "go=report"),
            *(ask(report, "go=report", Origin=other) for other in ("null", "http://127.0.0.1", f"{ours}0")),
        ]
        assert [each.status for each in refused if each.status not in (403, 404)] == []
        assert not any(token in each.read().decode() for each in refused if each.status == 403)
        too_large = {"Origin": ours, "Content-Length": str(4 * 2**30 + 1)}
        assert "limit of 4 GB" in ask(f"/{token}/", "name=x", **too_large).read().decode()
        assert ask(report, "go=report", Origin=ours).status == 303
    assert (server.status, list(server.temporary.iterdir()), contents(folder)) == (0, [], before)
    assert token not in server.log
    assert "Traceback" not in server.log


@pytest.mark.parametrize(
    "path",
    [
        "../private/data.csv",
        "PRIVATE/data.csv",
        "../*/data.csv",
        "link.csv",
        "out/data.csv",
        "o*/d*.csv",
        "~/x.csv",
        "..\\private\\data.csv",
    ],
)
def test_a_study_reads_no_data_outside_the_folder(page, folder, path):
    (folder / "link.csv").symlink_to(folder.parent / "private" / "data.csv")
    (folder / "out").symlink_to(folder.parent / "private")
    path = path.replace("PRIVATE", str(folder.parent / "private"))
    reply = upload(page, {"study.yaml": STUDY.replace("PATH", path)})
    assert "leads out of" in reply.text
    assert "mood1_t1" not in reply.text
    assert post(page, reply, "report", go="report").request.path.endswith("/data")
    assert not page.jobs
    assert page.app.test_client().post("/", data={"name": path}).status_code == 422
    assert page.folder.offered() == ["data.csv"]


@pytest.mark.parametrize("templates", ["../private", "own"])
def test_a_study_reads_no_template_outside_the_folder(page, folder, templates):
    (folder / "own").mkdir()
    (folder / "own" / "custom.css").symlink_to(folder.parent / "private" / "custom.css")
    study = STUDY.replace("PATH", "data.csv") + f"report: {{templates: {templates}}}"
    assert "leads out of" in upload(page, {"study.yaml": study}).text


def test_own_templates_run_no_script_and_a_run_writes_nothing(page, folder):
    (folder / "own").mkdir()
    (folder / "own" / "custom.css").write_text("/* ours */")
    before = contents(folder.parent)
    study = STUDY.replace("PATH", "data.csv") + "output: ../private/report\nreport: {templates: own}"
    reply = post(page, upload(page, {"study.yaml": study}), "report", go="report")
    report = page.app.test_client().get(f"{reply.request.path}.html?read=1")
    assert "/* ours */" in report.text
    assert report.headers["Content-Security-Policy"].endswith("sandbox allow-downloads")
    assert contents(folder.parent) == before


def test_saving_stays_in_the_folder(page, folder):
    (folder / "link.yaml").symlink_to(folder.parent / "private" / "new.yaml")
    before = contents(folder.parent)
    reply = upload(page, {"../private/new.csv": (folder / "data.csv").read_text()})
    for name in ("../private/new.yaml", "link.yaml", "", "a\0b"):
        assert 'class="refusal"' in post(page, reply, "save", save=name, name=name, replace=name).text
    assert contents(folder.parent) == before
    post(page, reply, "save", save="", name="mine")
    assert contents(folder.parent).keys() - before.keys() == {folder / "new.csv", folder / "mine.yaml"}


def test_nothing_is_replaced_without_asking(page, folder):
    (folder / "data.yaml").write_text("mine")
    (folder / "other.yaml").write_text("mine")
    before, fewer = contents(folder), "".join((folder / "data.csv").read_text().splitlines(True)[:-1])
    reply = upload(page, {"data.csv": fewer})
    assert "Replace data.csv and data.yaml" in post(page, reply, "save", save="", name="data.yaml").text
    agreed = {"save": "data.yaml", "replace": ["data.csv", "data.yaml"]}
    assert "Replace data.csv and other.yaml" in post(page, reply, "save", name="other", **agreed).text
    assert contents(folder) == before
    assert "is saved" in post(page, reply, "save", name="data.yaml", **agreed).text
    assert (folder / "data.csv").read_text() == fewer


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"big.yaml": "#" * (MAX_BYTES + 1)}, "limit of 2 MB"),
        ({"a.yaml": "title: x\ndata: {pth: x}"}, "a.yaml, line 2 (data.pth): 'pth' is not a known key"),
        ({"a.yaml": "", "b.yml": ""}, "or one study"),
        ({"run.py": "x"}, "not a kind of file"),
        ({"empty.csv": ""}, "is empty"),
        ({}, "Choose one export"),
    ],
)
def test_a_refused_upload_says_why(page, files, said):
    reply = upload(page, files)
    assert reply.status_code == 422
    assert said in html.unescape(reply.text)


def test_cancelling_ends_the_process(page, monkeypatch):
    started, start = [], subprocess.Popen
    monkeypatch.setattr(
        running.subprocess, "Popen", lambda *a, **k: started.append(start(*a, **k)) or started[-1]
    )
    reply = page.app.test_client().post("/", data={"example": "acs"}, follow_redirects=True)
    assert "Cancel" in post(page, reply, "report", go="report").text
    assert post(page, reply, "report", cancel="yes").request.path.endswith("/questions")
    assert started[-1].returncode not in (None, 0)


def test_other_commands_do_not_load_the_page():
    code = "import sys, retest.cli; sys.exit(bool({'flask', 'ruamel', 'retest.page'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
