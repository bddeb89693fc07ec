"""The typed study file. Importing it loads no numerical library."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from retest.data.spec import PanelSpec, Spec, one_or_more

Format = Literal["html", "xlsx", "docx"]
Formats = Annotated[list[Format], BeforeValidator(one_or_more, json_schema_input_type=list[Format] | Format)]


def _default_formats() -> list[Format]:
    return ["html", "xlsx"]


class ReportSpec(Spec):
    formats: Formats = Field(default_factory=_default_formats)
    """The reports to write beside results.json."""
    client: str = ""
    """Whom the report is for."""
    author: str = ""
    """Who signs it."""
    question: str = ""
    """What the client asked."""
    templates: str | None = None
    """A folder whose templates replace those of the same name."""


class Study(PanelSpec):
    title: str | None = None
    """The title of the report."""
    output: str | None = None
    """The output folder, relative to the study file."""
    keep_runs: int | None = Field(default=None, ge=1)
    """How many of the latest runs to keep. All, unless given."""
    analyses: dict[str, dict[str, Any]] = Field(min_length=1)
    """name: options, in the order of the report."""
    guesses: list[str] = Field(default_factory=list)
    """What a draft took for granted. The report lists each until you remove it."""
    verify: bool = False
    """Whether each run has its numbers recomputed by statsmodels and pingouin."""
    report: ReportSpec = ReportSpec()
    """What is written, and for whom."""
