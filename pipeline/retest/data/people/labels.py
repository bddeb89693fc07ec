"""What the first cell of a row of totals, means or notes says."""

import re
from enum import IntEnum

from retest.data.cells import folded


def _words(text: str) -> frozenset[str]:
    return frozenset(text.casefold().split())


TOTALS = _words(
    "total totals subtotal subtotals sums gesamt insgesamt summe gesamtsumme zwischensumme gesamtergebnis "
    "totaal subtotaal totale totales totaux totais totalt yhteensä razem celkem összesen toplam ukupno "
    "итого всего σύνολο 합계 총계 소계 合計 総計 小計 合计 总计 小计 總計"
)
_STATISTICS = TOTALS | _words(
    "mean means average averages median stdev stddev std deviation variance minimum maximum count "
    "quartile percentile skewness kurtosis "
    "mittelwert durchschnitt standardabweichung varianz anzahl moyenne médiane écart promedio média mediana "
    "desviación desvio deviazione gemiddelde mediaan standaarddeviatie standaardafwijking medelvärde "
    "gennemsnit gjennomsnitt keskiarvo keskihajonta średnia odchylenie průměr átlag ortalama среднее "
    "평균 표준편차 平均 平均値 平均值 均值 標準偏差 标准差"
)
# These could as well be someone's name or initials.
_SHORT = _words(
    "cv ci iqr range "
    "sum summa suma soma somma somme som media avg m mw md mdn sd se sem var min max n all alle"
)
_QUALIFIERS = _words("grand column overall standard dev error type général general estándar padrão of the")
WORDS = _STATISTICS | _SHORT

TOKEN = re.compile(r"[^\W_]+")
NOTE = re.compile(r"[*†#]+\s*\w+ |(notes?|source|key|legend)\s*[:.]|n\s*=\s*\d", re.IGNORECASE)


class Sign(IntEnum):
    """How clearly a text names a statistic."""

    NONE = 0
    POSSIBLE = 1  # SD, Max
    LIKELY = 2  # Total of site 2
    SURE = 3  # Grand total


def sign_of(text: str) -> Sign:
    words = set(TOKEN.findall(folded(text)))
    if text.endswith("%"):
        return Sign.LIKELY
    if words & _STATISTICS or {"standard", "error"} <= words:
        return Sign.SURE if words <= WORDS | _QUALIFIERS else Sign.LIKELY
    return Sign.POSSIBLE if words and words <= _SHORT | _QUALIFIERS and words & _SHORT else Sign.NONE


def names_total(text: str) -> bool:
    words = set(TOKEN.findall(folded(text)))
    return bool(words & {*TOTALS, "sum"}) and words <= WORDS | _QUALIFIERS
