"""Answers in English words whose order everyone knows."""

import re
from collections.abc import Iterable

from retest.study.draft.names import spaced

_STRONG = "(?:strongly|very|extremely|completely|totally|definitely)"
_WEAK = "(?:somewhat|slightly|mildly|fairly|a little|tend to)"
_MIDDLE = "neutral|undecided|uncertain|unsure|not sure|mixed|neither.*"


def _two_sided(low: str, high: str) -> tuple[str, ...]:
    def side(word: str) -> list[str]:
        graded = (f"{degree} (?:{word})|(?:{word}) {degree}" for degree in (_WEAK, "moderately", _STRONG))
        weak, moderate, strong = graded
        return [weak, moderate, word, strong]

    return (*reversed(side(low)), _MIDDLE, *side(high))


def _steps(wording: str) -> tuple[str, ...]:
    return tuple(wording.split(" < "))


# From lowest to highest. The first scale that knows the most answers orders them.
_SCALES = (
    _two_sided("disagree", "agree"),
    _two_sided("dissatisfied|unsatisfied", "satisfied"),
    _two_sided("unlikely", "likely"),
    _two_sided("unimportant|not important", "important"),
    _two_sided("unhappy", "happy"),
    _two_sided("difficult|hard", "easy"),
    _two_sided("false|untrue|not true", "true"),
    _two_sided("con|negative|against|oppose", "pro|positive|for|favou?r|support"),
    _steps(
        "never < almost never|hardly ever|very rarely < rarely|seldom < occasionally < sometimes < "
        "fairly often < often|frequently < very often|usually|most of the time < "
        "almost always|nearly always < always"
    ),
    _steps("not at all < several days < more than half (?:of )?the days < nearly every day"),
    _steps(
        "none of the time < a little of the time < some of the time < a good bit of the time < "
        "most of the time < all of the time"
    ),
    _steps("never < yearly < less than monthly < monthly < weekly < daily"),
    _steps(
        "not at all(?: \\w+)?|none < a little(?: bit)?|slightly(?: \\w+)? < somewhat(?: \\w+)?|some < "
        "moderately(?: \\w+)? < quite a (?:bit|lot) < a lot|much|very(?: \\w+)? < "
        "a great deal|extremely(?: \\w+)?"
    ),
    _steps(
        "none|absent|normal|no \\w+ < minimal|very mild < slight|mild < moderate < marked|severe < "
        "very severe|extreme"
    ),
    _steps("very (?:poor|bad) < poor|bad < fair|average|ok < good < very good < excellent"),
    _steps("none < very low < low < medium|moderate|middle|average < high < very high"),
    _steps(
        "much worse < worse < (?:about )?(?:the )?same|no change|unchanged < better|improved < much better"
    ),
    _steps(
        "no|absent|fail(?:ed)?|incorrect|wrong < maybe|perhaps|partly|sometimes < "
        "yes|present|pass(?:ed)?|correct|right"
    ),
    _steps("nein|non|nee|não|아니오|아니요 < ja|oui|sí|si|sim|예|네"),
)


def in_natural_order(answers: Iterable[str]) -> list[str]:
    """Those of the answers that one known scale holds, from its lowest to its highest."""
    words = {answer: spaced(answer) for answer in answers}
    ranks = [
        {
            answer: rank
            for answer, text in words.items()
            for rank, step in enumerate(scale)
            if re.fullmatch(step, text)
        }
        for scale in _SCALES
    ]
    best = max(ranks, key=len)
    return sorted(best, key=best.__getitem__)
