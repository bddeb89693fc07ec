"""Times every analysis, reader, format, command, Python call and step of the page, on three sizes of study.

    uv run python benchmarks/survey.py [analyses] [readers] [reports] [commands] [calls] [page]

Each study has three occasions and 5% of its answers missing. The list starts with the job that is furthest
from the time to read the same data from CSV.
"""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
from lxml import html
from threadpoolctl import threadpool_limits
from werkzeug.datastructures import MultiDict

from retest import analyse, draft, icc, kappa, run
from retest.analyses.runner import run_analysis
from retest.page.controls import name_of
from retest.page.folder import Folder
from retest.page.views import Page
from retest.render.formats import render_files
from retest.stages import analyse_study, read_study
from studies import MODELS, RELIABILITY, retest, write_study
from synthetic import synthetic_study

SIZES = {"60 people × 24 items": (60, 24), "20,000 × 24": (20_000, 24), "300 × 500": (300, 500)}
OCCASIONS = 3
Job = tuple[str, Callable[[], object]]


def _model(kind: str, *predictors: str, **options: object) -> dict:
    return MODELS[kind] | ({"predictors": list(predictors)} if predictors else {}) | options


ANALYSES = {
    **RELIABILITY,
    **MODELS,
    "kappa, 40 categories": {"type": "kappa", "measures": ["top"]},
    "kappa, ordinal": {"type": "kappa", "measures": ["grade"]},
    "kappa by 20 groups": RELIABILITY["kappa"] | {"by": "site", "occasions": ["T1", "T2"]},
    "drift, 40 categories": {"type": "marginal_homogeneity", "measures": ["top"]},
    "generalizability": {"type": "generalizability", "measures": ["does"]},
    "consistency": {"type": "consistency", "measures": ["does"]},
    "square_models, binary": {"type": "square_models", "measures": ["does"]},
    "square_models, 40 categories": {"type": "square_models", "measures": ["top"]},
    "square_models, ordinal": {"type": "square_models", "measures": ["grade"]},
    "latent_trait, binary": {"type": "latent_trait", "measures": ["does"]},
    "latent_trait, ordinal": {"type": "latent_trait", "measures": ["grade"]},
    "stratified_mcnemar": {"type": "stratified_mcnemar", "measures": ["does"], "strata": "site"},
    "cmh": {"type": "cmh", "exposure": "sex", "outcome": "hand", "strata": ["site", "job"]},
    "loglinear": {"type": "loglinear", "variables": ["sex", "education", "job", "hand"]},
    "gee, ar1": _model("gee", correlation="ar1"),
    "gee, item:sex": _model("gee", "item", "sex", "item:sex", "age"),
    "glmm, item:sex": _model("glmm", "item", "sex", "item:sex", "age"),
    "glmm, crossed": _model("glmm", "occasion", "sex", "age", random=["subject", "item"]),
    "glmm, likelihood ratio": _model("glmm", tests="likelihood_ratio"),
}


def wide_table(people: int, items: int) -> pd.DataFrame:
    rng = np.random.default_rng(7)
    extra = {"site": rng.integers(20, size=people)}
    for name, size in {"top": 40, "grade": 7}.items():
        usual = rng.integers(size, size=people)
        for n in range(1, OCCASIONS + 1):
            extra[f"{name}{n}"] = np.where(rng.random(people) < 0.7, usual, rng.integers(size, size=people))
    return pd.concat(
        [synthetic_study(people, items, OCCASIONS, missing=0.05, seed=7).wide(), pd.DataFrame(extra)], axis=1
    )


def wide_study(data: Path, analyses: dict) -> Path:
    measures = {
        name: {"level": level, "columns": {f"T{n}": f"{name}{n}" for n in range(1, OCCASIONS + 1)}}
        for name, level in {"top": "nominal", "grade": "ordinal"}.items()
    }
    return write_study(
        data, analyses, occasions=OCCASIONS, measures=measures, variables={"site": {"level": "nominal"}}
    )


def visit_study(path: Path, wide: pd.DataFrame) -> Path:
    """A row per visit, with a predictor that changes between them."""
    people = wide[["id", "sex", "age", "education", "job", "hand"]]
    visits = [
        pd.concat(
            [people, wide.filter(regex=f"^t{n}_").rename(columns=lambda name: name[2:])], axis=1
        ).assign(visit=n)
        for n in range(1, OCCASIONS + 1)
    ]
    long = pd.concat(visits)
    long.assign(pain=np.random.default_rng(7).integers(10, size=len(long))).to_csv(path, index=False)
    return write_study(
        path,
        {f"{kind}, changing predictor": _model(kind, "item", "occasion", "sex", "pain") for kind in MODELS},
        occasions=OCCASIONS,
        data={"occasion": "visit"},
        variables={"pain": {"level": "continuous"}},
        measures={"does": {"level": "binary", "columns": "_{item}"}},
    )


def analysis_jobs(folder: Path, wide: pd.DataFrame) -> Iterator[Job]:
    for study in (wide_study(folder / "wide.csv", ANALYSES), visit_study(folder / "visits.csv", wide)):
        plan, panel = read_study(study)
        for name, options in plan.analyses.items():
            yield name, partial(_analysed, panel, options)


def _analysed(panel, options) -> None:
    section = run_analysis(panel, options)
    if section.status != "ok":
        print(f"  {section.status}: {section.notes[0].text}")


def reader_jobs(folder: Path, wide: pd.DataFrame) -> Iterator[Job]:
    numbers = wide.astype(float)
    pyreadstat.write_sav(numbers, folder / "spss.sav")
    pyreadstat.write_dta(numbers, folder / "stata.dta")
    numbers.to_excel(folder / "excel.xlsx", index=False)
    for name in ("spss.sav", "stata.dta", "excel.xlsx"):
        yield f"read {name}", partial(read_study, wide_study(folder / name, RELIABILITY))


def report_jobs(folder: Path, _: pd.DataFrame) -> Iterator[Job]:
    report = analyse_study(wide_study(folder / "wide.csv", RELIABILITY | MODELS))
    for formats in ([], ["html"], ["xlsx"], ["docx"]):
        yield f"write {formats[0] if formats else 'results.json'}", partial(render_files, report, formats, {})


def command_jobs(folder: Path, _: pd.DataFrame) -> Iterator[Job]:
    study = wide_study(folder / "wide.csv", RELIABILITY | MODELS)
    yield "retest init", partial(retest, "init", folder / "wide.csv", "-o", folder / "draft.yaml")
    yield "retest check", partial(retest, "check", study)
    yield "retest reshape", partial(retest, "reshape", study, "--measure", "does", "-o", folder / "long.csv")
    yield "retest run", partial(retest, "run", study)
    yield "retest run, unchanged", partial(retest, "run", study)
    yield "retest.run(), forced", partial(run, study, force=True)
    yield "retest history", partial(retest, "history", study)
    yield "retest diff", partial(retest, "diff", study)


def call_jobs(folder: Path, wide: pd.DataFrame) -> Iterator[Job]:
    yield "retest.draft()", partial(draft, wide)
    yield "retest.analyse()", partial(analyse, wide, wide_study(folder / "wide.csv", RELIABILITY))
    grades = wide.filter(like="grade")
    yield "retest.kappa()", partial(kappa, grades)
    yield "retest.icc()", partial(icc, grades + np.random.default_rng(7).normal(size=grades.shape))


def page_jobs(folder: Path, _: pd.DataFrame) -> Iterator[Job]:
    """One visit, with the study that the page drafts. Each form is sent as a browser would."""
    page = Page(Folder(folder.resolve()))
    client, shown = page.app.test_client(), []

    def post(address: str, form: dict) -> None:
        shown.append(client.post(address, data=form, follow_redirects=True))
        assert shown[-1].status_code == 200

    def click(key: tuple = (), value: str = "", **buttons: str) -> None:
        form = MultiDict([*html.fromstring(shown[-1].text).forms[0].form_values(), *buttons.items()])
        form[name_of(key)] = value
        post(shown[-1].request.path, form)

    def report() -> None:
        click(go="report")
        page.jobs[shown[-1].request.path.split("/")[1]].file("json")

    yield "page, drop the file", partial(post, "/", {"files": (folder / "wide.csv").open("rb")})
    yield "page, confirm the guesses", partial(click, confirm="all")
    yield "page, add a missing code", partial(click, ("data", "missing"), "99")
    yield "page, go to the questions", partial(click, go="questions")
    yield "page, run with every format", report


def _seconds(job: Callable[[], object]) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def main(parts: list[str]) -> None:
    kinds = {
        "analyses": analysis_jobs,
        "readers": reader_jobs,
        "reports": report_jobs,
        "commands": command_jobs,
        "calls": call_jobs,
        "page": page_jobs,
    }
    times: dict[str, list[float]] = {}
    for size in SIZES.values():
        with tempfile.TemporaryDirectory() as scratch, threadpool_limits(1):
            folder, wide = Path(scratch), wide_table(*size)
            wide.to_csv(folder / "wide.csv", index=False)
            reading = partial(read_study, wide_study(folder / "wide.csv", ANALYSES))
            times.setdefault("read wide.csv", []).append(min(_seconds(reading), _seconds(reading)))
            for part in parts or kinds:
                for name, job in kinds[part](folder, wide):
                    times.setdefault(name, []).append(_seconds(job))
    print(f"| Seconds | {' | '.join(SIZES)} | At worst, times the reading |")
    distance = {name: np.divide(each, times["read wide.csv"]).max() for name, each in times.items()}
    for name in sorted(times, key=distance.get, reverse=True):
        print(
            f"| {name} | {' | '.join(f'{seconds:.2f}' for seconds in times[name])} | {distance[name]:.0f} |"
        )


if __name__ == "__main__":
    main(sys.argv[1:])
