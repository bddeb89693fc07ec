"""`retest check`."""

from retest.cli.console import StudyPath, refusing_plainly, say


def check(study: StudyPath) -> None:
    """Say what was understood of a study and its data, and what would go wrong. Fits and writes nothing."""
    from retest.stages import read_study
    from retest.study.review import review

    with refusing_plainly():
        plan, panel = read_study(study)
    say(review(plan, panel), stdout=True)
