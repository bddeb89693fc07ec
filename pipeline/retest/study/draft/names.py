"""What the name of a column says about it. Names are compared in their `spaced` form."""

import re
from collections.abc import Container
from itertools import count

from retest.data.cells import cell_text

_WORD = re.compile(r"[0-9]+|[^\s0-9!-/:-@\[-`{-~–—’]+")
# WoSE is one abbreviation.
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?<!\b[A-Z][a-z])(?=[A-Z])|(?<=[a-z])(?=[A-Z][a-z])")
_PERSON = (
    "subject|subj|sub|participant|patient|pat|pt|person|respondent|resp|case|record|study|student|child|"
    "client|user|worker|proband|prolific"
)

# From the surest to the least sure. Qualtrics gives each sitting a response id of its own.
IDS = tuple(
    map(
        re.compile,
        (
            rf"(?:(?:{_PERSON}|unique|p|s) ?)?p?id|(?:{_PERSON}|id) ?(?:no|nr|num|number|code)|usubjid|mrn",
            rf"{_PERSON}|code|no|nr|number|번호|아이디|编号|番号",
            r"response ?id|(?:(?:first|full|last) ?)?name|(?:recipient )?e ?mail(?: address)?",
        ),
    )
)
_STAFF = "interviewer|therapist|clinician|doctor|nurse"
RATER = f"rater|judge|observer|reader|coder|examiner|assessor|reviewer|marker|{_STAFF}"
_NUMBER = "(?: ?(?:name|id|no|nr|num|number|code))?"
_ROLE = re.compile(
    r"(?:(?P<occasion>(?:study |assessment )?(?:visit|time|time ?point|wave|occasion|session|event|round|"
    r"period|phase|assessment|administration|measurement|test|trial|week|day|month|year|tp|t)s?|"
    rf"redcap event|redcap repeat instance|index 1)|(?P<rater>{RATER})|"
    rf"(?P<item>item|question|variable|activity|task|stimulus|q)){_NUMBER}"
)
COUNT = re.compile(r"n|counts?|freq|frequency|cases|people|weight|wt")
# A number after one of these words counts questions or choices, not occasions.
COUNTS_ITEMS = re.compile(
    r"q|qn|qu|qid|question|items?|it|i|v|var|col|column|top|rank|choice|option|scale|subscale|factor|domain|"
    r"block|section|part|med|medication|drug|child|문항"
)
# Numbers that name something.
CHOICE = re.compile(
    r"\b(?:top|favou?rite|fav|choice|chosen|preferred|code|type|category|diagnosis|dx)(?: \d+)?$"
)
PRIVATE = re.compile(
    r"\b(?:(?:first|last|sur|full|nick|user|vor|nach)?name|initials|e?mail|(?:tele)?phone|mobile|tel|"
    r"address|street|zip|zipcode|postcode|postal|ip|dob|birth|birthday|birthdate|date|datum|timestamp|"
    r"latitude|longitude|mrn|ssn|id|comments?|notes?|remarks?|text|specify|city|town|이름|성명)\b|"
    rf"\b(?:{_STAFF})\b(?! \w\d? \D)"
)
QUALTRICS_FIELD = re.compile(
    r"status|progress|finished|duration in seconds|response set|distribution channel|"
    r"user language|location accuracy"
)
REDCAP_FIELD = re.compile(r"redcap .*|.* complete")

RANKED = re.compile(r"\b(?:age|alter|edad|edu|educ|education|schooling|income|ses|나이|연령|학력)\b")
_TRAIT = (
    "age|alter|edad|sex|sexo|sexe|gender|geschlecht|female|male|edu|educ|education|schooling|income|ses|job|"
    "occupation|employment|marital|race|ethnicity|hand|handedness|group|grp|arm|treat|treatment|condition|cohort|"
    "site|centre|center|region|나이|연령|성별|학력|직업"
)
_FILLER = (
    "level|status|years?|yrs|of|in|at|cat|category|band|code|highest|dominant|patient|pt|study|baseline|dem"
)
DEMOGRAPHIC = re.compile(rf"(?:(?:{_FILLER}) )*(?:{_TRAIT})(?: ?(?:{_TRAIT}|{_FILLER}))*")


def spaced(name: str) -> str:
    """'q 1 pre' for Q1_pre, q1.pre and q1Pre."""
    return " ".join(_WORD.findall(_CAMEL_HUMP.sub(" ", cell_text(name)).casefold()))


def role(name: str) -> str | None:
    """The key under `data` for a column of this name: occasion, rater or item."""
    return match.lastgroup if (match := _ROLE.fullmatch(spaced(name))) else None


def unit(name: str) -> str | None:
    """'essay' for an id named Essay or essay_no, and None if the name is a word for anyone."""
    match = re.fullmatch(rf"([a-z]{{3,}}?){_NUMBER}", spaced(name))
    return match[1] if match and not any(pattern.fullmatch(match[1]) for pattern in IDS) else None


def without(name: str, match: re.Match[str]) -> str:
    return " ".join(f"{name[: match.start()]} {name[match.end() :]}".split())


def free_name(stem: str, taken: Container[str]) -> str:
    """A name for the study file: 'leisure_top1' for 'leisure top 1'."""
    name = re.sub(r"(?<=\D) (?=\d)", "", stem).replace(" ", "_")[:60]
    candidates = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in candidates if candidate not in taken)
