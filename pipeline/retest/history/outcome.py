"""How a run of a study ended, and what in that needs attention."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from retest.history.changes.sentences import conclusion_sentence, flip_sentence
from retest.history.estimates import failed_analyses, stored_changes
from retest.history.publish import Publication
from retest.render.results_json import RESULTS, Results
from retest.results.report import Report


@dataclass(frozen=True)
class Outcome:
    """With no `causes`, no run was stored, and there is a `report` only if one was asked for."""

    causes: Sequence[str]
    report: Report | None
    publication: Publication
    templates: Mapping[str, str]

    @property
    def results(self) -> Results:
        results = self.publication.run.results
        assert results is not None  # A damaged run is a cause to store another.
        return results

    def failures(self) -> list[str]:
        failed = [f"{name}: {reason}" for name, reason in failed_analyses(self.results).items()]
        notes = (self.results.get("verification") or {}).get("notes", ())
        return [*(note["text"] for note in notes if note["code"] == "disagreement"), *failed]

    def flips(self) -> list[str]:
        """Told when the run is published, which is later than it is stored if a workbook was held open."""
        if RESULTS not in self.publication.written:
            return []
        changed, flips = (stored_changes(self.results, table) for table in ("conclusions", "verdicts"))
        return [
            *(f"{row['subject']}: {conclusion_sentence(row)}" for row in changed),
            *(f"{flip['subject']}: {flip_sentence(flip)}" for flip in flips),
        ]
