"""The column vocabulary that all tables share."""

from retest.results.tables import Column, Kind

GROUP = Column("group", "Group")
MEASURE = Column("measure", "Measure")
ITEM = Column("item", "Item")
FIRST = Column("first", "First")
SECOND = Column("second", "Second")
OCCASION = Column("occasion", "$Occasion")
RATER = Column("rater", "Rater")
CATEGORY = Column("category", "Category")
STRATUM = Column("stratum", "Stratum")
TERM = Column("term", "Term")
LEVEL = Column("level", "Level")
PAIR = (MEASURE, ITEM, FIRST, SECOND)

N = Column("n", "n", Kind.COUNT)
SE = Column("se", "SE", Kind.NUMBER)
STATISTIC = Column("statistic", "Statistic", Kind.STATISTIC)
DF = Column("df", "df", Kind.DEGREES)
DF2 = Column("df2", "df₂", Kind.DEGREES)
P_VALUE = Column("p_value", "p", Kind.P_VALUE)
P_ADJUSTED = Column("p_adjusted", "Adjusted p", Kind.P_VALUE)
METHOD = Column("method", "Method")
DESIGN_EFFECT = (
    Column("design_effect", "Design effect", Kind.STATISTIC),
    Column("effective_n", "Effective n", Kind.COUNT),
)
NOTE = Column("note", "Note")

# An `estimate` that has a criterion is one that `--strict` and the comparison of runs watch.
CRITERION = Column("criterion", "Criterion", Kind.COEFFICIENT)
VERDICT = Column(
    "verdict", "Verdict", labels={"met": "met", "not_met": "not met", "inconclusive": "inconclusive"}
)


def limits(kind: Kind, prefix: str = "ci") -> tuple[Column, Column]:
    return Column(f"{prefix}_low", "95% CI, lower", kind), Column(f"{prefix}_high", "95% CI, upper", kind)


def estimate(heading: str = "Estimate", kind: Kind = Kind.NUMBER) -> tuple[Column, ...]:
    """`estimate`, `ci_low` and `ci_high`."""
    return (Column("estimate", heading, kind), *limits(kind))
