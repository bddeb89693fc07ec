"""A second opinion on the stored numbers, from statsmodels and pingouin. It shares no code with `stats`."""

import warnings
from collections.abc import Iterator, Mapping

from retest.data.panel import Panel
from retest.results.columns import CRITERION
from retest.results.report import Section
from retest.results.tables import Kind, Row, Table
from retest.results.words import speaking
from retest.verification import categories, contingency, models, scores  # noqa: F401 (they fill CHECKS)
from retest.verification.check import CHECKS, Check, NotComparedError, Theirs
from retest.verification.people import Analysis, People
from retest.verification.section import Comparison, verification_section

# What one analysis may take: in a run, and in `retest verify`.
_SECONDS, _THOROUGH_SECONDS = 4, 60
_NO_NUMBERS = (Kind.TEXT, Kind.FLAG, Kind.COUNT, Kind.DEGREES)


def verify(
    panel: Panel, options: Mapping[str, Row], sections: Mapping[str, Section], *, thorough: bool = False
) -> Section:
    """`options` and `sections` are by the name of the analysis."""
    comparisons: list[Comparison] = []
    for name, section in sections.items():
        analysis = Analysis(panel, options[name], section, _THOROUGH_SECONDS if thorough else _SECONDS)
        for table in section.tables:
            comparisons += _compare(name, table, analysis)
    with speaking(panel.words.across(panel.across)):
        return verification_section(comparisons, is_survey=bool(panel.sample.design))


def _compare(name: str, table: Table, analysis: Analysis) -> Iterator[Comparison]:
    checks = CHECKS[analysis.section.type, table.name]
    numbers = [column for column in table.values if column.kind not in _NO_NUMBERS and column != CRITERION]
    adjustment = Check(
        categories.adjusted(table), ["p_adjusted"], {"adjust": "holm bonferroni fdr"}, "statsmodels"
    )
    for row in table.rows:
        # A column with a row for each quantity may hold counts beside estimates.
        stored = {
            each.name: Comparison(name, table, row, each)
            for each in numbers
            if isinstance(row[each.name], float)
        }
        for check in (*checks, adjustment):
            own = stored.keys() & check.columns
            # A right adjustment of a p-value that was not confirmed confirms nothing.
            if (
                own
                and check.suits(analysis.options | row)
                and (check is not adjustment or stored["p_value"].agrees)
            ):
                theirs = _ask(check, row, analysis)
                for column in own & theirs.keys():
                    stored[column].settle(theirs[column], check.library, check.tolerance)
        yield from stored.values()


def _ask(check: Check, row: Row, analysis: Analysis) -> Theirs:
    try:
        with warnings.catch_warnings(action="error"):
            for about_code in (DeprecationWarning, FutureWarning):  # These say nothing of the result.
                warnings.simplefilter("ignore", about_code)
            analysis.spend(0.001)
            return check.function(row, People.behind(row, analysis))
    except NotComparedError as reason:
        return dict.fromkeys(check.columns, str(reason))
    except Exception as error:  # Its message is left out, since that may quote the data.
        verb = "warned" if isinstance(error, Warning) else "stopped"
        return dict.fromkeys(check.columns, f"{check.library} {verb} on these data ({type(error).__name__}).")
