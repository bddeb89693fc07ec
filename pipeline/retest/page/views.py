"""The page's addresses, and what each shows or does."""

import io
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import IO, Any

from flask import Flask, Request, abort, redirect, render_template, request, send_file, url_for
from flask.typing import ResponseReturnValue as Reply
from jinja2 import PackageLoader, StrictUndefined
from werkzeug import Response
from werkzeug.exceptions import HTTPException

from retest.data.cells import cell_text
from retest.data.file import DataFile
from retest.data.limits import MAX_FILE_BYTES
from retest.errors import Problem, RefusalError
from retest.page import data_step, questions_step
from retest.page.controls import name_of, place_of, placed
from retest.page.folder import STUDIES, Folder, plain_name
from retest.page.planner import planned
from retest.page.running import DOWNLOADS, Job
from retest.page.work import Work, examples, from_example, from_folder, from_uploads, understood
from retest.render.text import shortened
from retest.results.formatting import counted, listing
from retest.study.plan import Plan
from retest.study.review import review

_STEPS = {
    "data": "Check the data",
    "questions": "Choose questions",
    "report": "Read the report",
    "save": "Keep it",
}
_FORMS = {"data": data_step, "questions": questions_step}
_TOO_LARGE = (
    f"That is past the limit of {MAX_FILE_BYTES // 2**30} GB. Export only the columns that the study uses."
)
_CLOSED = "default-src 'none'; base-uri 'none'; frame-ancestors 'self'"
_POLICY = f"{_CLOSED}; img-src data:; " + "; ".join(
    f"{kind} 'self'" for kind in ("style-src", "script-src", "connect-src", "frame-src", "form-action")
)
_REPORT_POLICY = (
    f"{_CLOSED}; form-action 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; sandbox allow-downloads"
)


class _InMemory(Request):
    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        """An upload reaches no disk until it is saved."""
        return io.BytesIO()


class Page:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.works: dict[str, Work] = {}
        self.jobs: dict[str, Job] = {}
        self.app = app = Flask(__name__, static_folder=None)
        app.request_class = _InMemory
        app.config.update(MAX_CONTENT_LENGTH=MAX_FILE_BYTES, MAX_FORM_MEMORY_SIZE=2**25)
        app.jinja_options = {
            "loader": PackageLoader("retest.templates", ""),
            "autoescape": True,
            "undefined": StrictUndefined,
            "trim_blocks": True,
            "lstrip_blocks": True,
        }
        app.jinja_env.globals.update(folder=folder, steps=_STEPS, name_of=name_of, place_of=place_of)
        app.jinja_env.filters.update(cell=cell_text, shortened=shortened, counted=counted, listing=listing)
        app.get("/")(self.start)
        app.post("/")(self.begin)
        app.get("/plan")(self.plan)
        app.get("/<any('report.css', 'dark.css', 'open.css', 'open.js'):name>")(self.asset)
        app.get(f"/<id>/<any({', '.join(_STEPS)}):step>")(self.show)
        app.post(f"/<id>/<any({', '.join(_STEPS)}):step>")(self.change)
        app.get("/<id>/progress")(self.progress)
        app.get(f"/<id>/report.<any({', '.join(DOWNLOADS)}):ending>")(self.download)
        app.register_error_handler(Exception, self.failed)
        app.after_request(_with_headers)

    def keep(self, work: Work) -> str:
        self.works[work.id] = work
        return work.id

    def asset(self, name: str) -> Reply:
        return send_file(
            io.BytesIO(files("retest.templates").joinpath(name).read_bytes()), download_name=name
        )

    def start(self, problems: Sequence[Problem] = ()) -> str:
        return render_template(
            "open_start.html.j2",
            problems=problems,
            examples=examples(),
            limit=MAX_FILE_BYTES,
            too_large=_TOO_LARGE,
        )

    def failed(self, error: Exception) -> Reply:
        if isinstance(error, RefusalError):
            return self.start(error.problems), 422
        status = error.code or 500 if isinstance(error, HTTPException) else 500
        known = {404: "There is nothing at that address. Start from here.", 413: _TOO_LARGE}
        text = known.get(
            status, f"retest could not do that ({type(error).__name__}: {error}). Back returns to your study."
        )
        return self.start([Problem(text)]), status

    def begin(self) -> Reply:
        if "example" in request.form:
            work = from_example(self.folder, examples().get(request.form["example"]) or abort(404))
        elif "name" in request.form:
            work = from_folder(self.folder, Path(request.form["name"]))
        else:
            uploads = [DataFile(each.filename or "", each.read()) for each in request.files.getlist("files")]
            work = from_uploads(self.folder, uploads)
        return redirect(url_for("show", id=self.keep(work), step="data"), 303)

    def plan(self) -> Reply:
        size, refusal = None, ""
        try:
            size = planned(request.args) if request.args else None
        except RefusalError as error:
            refusal = str(error)
        return render_template("open_plan.html.j2", size=size, refusal=refusal)

    def show(self, id: str, step: str, refused: Sequence[Problem] = (), taken: Sequence[str] = ()) -> Reply:
        """A step is shown only when those before it have no problem."""
        work = self.works.get(id) or abort(404)
        seen = understood(work)
        if (reached := _reached(work, step)) != step:
            return redirect(url_for("show", id=id, step=reached), 303)
        groups = _FORMS[step].groups(work) if step in _FORMS else []
        own = [problem for problem in seen.problems if _step_of(problem, work) == step]
        if own:  # The user may mend a file of the folder, and reload.
            understood.cache_clear()
        return render_template(
            f"open_{step}.html.j2",
            work=work,
            seen=seen,
            step=step,
            groups=groups,
            problems=placed(refused or own, groups),
            review=review(Plan(work.study, {}), seen.panel) if seen.panel and step == "data" else "",
            columns=dict.fromkeys(name for table in seen.tables.values() for name in table.names if name),
            job=self.jobs.get(id),
            downloads=DOWNLOADS,
            taken=taken,
        )

    def change(self, id: str, step: str) -> Reply:
        work, form = self.works.get(id) or abort(404), request.form
        try:
            if step in _FORMS:
                work = _FORMS[step].applied(work, form.getlist)
            elif "save" in form and _reached(work, step) == "save":
                work = _renamed(work, form["name"])
                if taken := self.folder.save(
                    work.files, form.getlist("replace") if form["save"] == work.file.path.name else []
                ):
                    return self.show(self.keep(work), step, taken=taken)
        except RefusalError as refusal:
            return self.show(id, step, refusal.problems)
        step, job = _reached(work, form.get("go", step)), self.jobs.get(self.keep(work))
        if "cancel" in form:
            step = "questions"
            if job:
                self.jobs.pop(id).cancel()
        elif step == "report" and (not job or job.refusal) and (sources := understood(work).sources):
            self.jobs[work.id] = Job(sources)
        return redirect(url_for("show", id=work.id, step=step, at=form.get("at")), 303)

    def progress(self, id: str) -> Reply:
        job = self.jobs.get(id)
        return {"step": job.step if job and job.is_running else None}

    def download(self, id: str, ending: str) -> Reply:
        job = self.jobs.get(id) or abort(404)
        name = "results.json" if ending == "json" else f"{self.works[id].file.path.stem}-report.{ending}"
        reply = send_file(
            io.BytesIO(job.file(ending)), download_name=name, as_attachment="read" not in request.args
        )
        # A script in a study's own templates could read the token.
        reply.headers["Content-Security-Policy"] = _REPORT_POLICY + " allow-scripts" * (
            not job.has_own_templates
        )
        return reply


def _step_of(problem: Problem, work: Work) -> str:
    return "questions" if problem.key[:1] == ("analyses",) and understood(work).panel else "data"


def _reached(work: Work, step: str) -> str:
    """The step, or an earlier one that has a problem."""
    stops = {step, *(_step_of(problem, work) for problem in understood(work).problems)}
    return next((each for each in _STEPS if each in stops), "data")


def _renamed(work: Work, name: str) -> Work:
    if not name or name != plain_name(name):
        raise RefusalError("Give the study a plain name, with no folder and no sign such as * or ?.")
    path = work.file.path.with_name(name if name.lower().endswith(STUDIES) else f"{name}.yaml")
    return work if path == work.file.path else replace(work, file=replace(work.file, path=path))


def _with_headers(reply: Response) -> Response:
    reply.headers.setdefault("Content-Security-Policy", _POLICY)
    # With no referrer at all, a browser would send its forms with no origin.
    reply.headers.update(
        {"Referrer-Policy": "same-origin", "Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
    )
    return reply
