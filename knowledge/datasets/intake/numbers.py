"""Reads a number as people write it."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

from knowledge.datasets.intake.grids import Value

_CURRENCY = (
    r"(?:US|AU|CA|NZ|HK|MX|[ACRS])?\$|[€£¥₹₩₽₺₪₫₱฿]|USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|INR|BRL|MXN"
    r"|SEK|NOK|DKK|PLN|CZK|zł|Kč|kr\.?"
)
_MEASURE = (
    r"%|‰|°[CF]?|[kmμ]g|[kcmμ]m|m[23lL]|km[2]|km/h|m/s|mph|[kMG]Wh?|[kMGT]B|lbs?|oz|ft|ms|pcs"
)
# After a space only: `12m` may be millions, and `12h` a code.
_SPACED = r"[gmlLhst]|min|ha|mi|hrs?|hours?|days?|years?|units?"
UNIT = re.compile(f"{_CURRENCY}|{_MEASURE}|{_SPACED}")
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?) ?(?P<before>{_CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)"
    r"(?P<exponent>[eE][-+]?[0-9]{1,3})?(?P<close>[-)]?)"
    rf"(?: ?(?P<after>{_CURRENCY}|{_MEASURE})| (?P<spaced>{_SPACED}))?"
)
_PLAIN = re.compile(r"-?(?:0|[1-9][0-9]*)")
# A leading zero, a telephone number, or a part number such as 12E3.
_CODE = re.compile(r"0[0-9]+|\+[0-9 ]{8,}|[0-9]+E[0-9]+")
_SIGNS = str.maketrans({"\u2212": "-", "\u2013": "-", "\u2019": "'"})
_INFINITE = re.compile(r"([-+]?)(?:inf|infinity|∞)", re.IGNORECASE)
_SUPERSCRIPT = re.compile("(?<!m)[¹²³⁰-⁹₀-₉①-⑳]")  # A footnote's mark is not a digit.


def _spelling(mark: str, groups: str) -> re.Pattern[str]:
    grouped = rf"[1-9][0-9]{{0,2}}([{groups}])(?:[0-9]{{3}}\1)*[0-9]{{3}}"
    indian = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if "," in groups else ""
    return re.compile(rf"(?:[0-9]*|{grouped}{indian})(?:[{mark}][0-9]*)?")


_SPELLINGS = {".": _spelling(".", ", '"), ",": _spelling(",", ". '")}


class Number(NamedTuple):
    point: Decimal | None  # its value if the decimal mark is a point
    comma: Decimal | None
    unit: str = ""
    is_code: bool = False


def read_number(value: Value) -> Number | None:
    if isinstance(value, Decimal) or _PLAIN.fullmatch(value):
        return Number(exact := Decimal(value), exact)
    if len(value) > 80:
        return None
    if not value.isascii():
        if _SUPERSCRIPT.search(value):
            return None
        value = unicodedata.normalize("NFKC", value).translate(_SIGNS)
    bracketed = value[:1] + value[-1:] == "()"
    if not (match := _NUMBER.fullmatch(value[1:-1].strip() if bracketed else value)):
        infinite = _INFINITE.fullmatch(value)
        return infinite and Number(exact := Decimal(f"{infinite[1]}Infinity"), exact)
    sign, before, inner, digits, exponent, close, after, spaced = match.groups("")
    signs = sign + inner + close + "-" * bracketed
    if signs not in ("", "+", "-", "()") or (before and (after or spaced)):
        return None

    def with_mark(mark: str) -> Decimal | None:
        if not _SPELLINGS[mark].fullmatch(digits):
            return None
        bare = re.sub(f"[^0-9{mark}]", "", digits).replace(",", ".")
        return Decimal(("" if signs in "+" else "-") + bare + exponent)

    point, comma = with_mark("."), with_mark(",")
    if point is None and comma is None:
        return None
    return Number(point, comma, before or after or spaced, bool(_CODE.fullmatch(value)))
