"""International bank account numbers: a country's length, and the checksum."""

import re

from filters.detectors import FIRST_OR_ESCAPED, Detector

_COUNTRIES = {
    15: "NO",
    16: "BE",
    18: "DK FI FK FO GL NL SD",
    19: "MK SI",
    20: "AT BA EE KZ LT LU MN XK",
    21: "CH HR LI LV",
    22: "BG BH CR DE GB GE IE ME RS VA",
    23: "AE GI IL IQ OM SO TL",
    24: "AD CZ ES MD PK RO SA SE SK TN VG",
    25: "LY PT ST",
    26: "IS TR",
    27: "BI DJ FR GR IT MC MR SM",
    28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
    29: "BR EG PS QA UA",
    30: "JO KW MU YE",
    31: "MT SC",
    32: "LC",
    33: "RU",
}
_LENGTHS = {code: length for length, codes in _COUNTRIES.items() for code in codes.split()}
_SIGN = re.compile("[0-9A-Za-z]")


def _confirm(found: re.Match[str]) -> int:
    length = _LENGTHS.get(found[0][:2].upper(), 0)
    signs = list(_SIGN.finditer(found.string, *found.span()))[:length]
    if not length or len(signs) < length or _SIGN.match(found.string, signs[-1].end()):
        return 0
    number = "".join(str(int(sign[0], 36)) for sign in signs[4:] + signs[:4])
    return signs[-1].end() if int(number) % 97 == 1 else 0


_ACCOUNT = "(?:[ -]{0,2}[0-9A-Za-z])"

DETECTOR = Detector(
    opening=f"[A-Za-z](?![A-Za-z]{{2}}){FIRST_OR_ESCAPED}",
    rest=f"[A-Za-z][0-9]{{2}}{_ACCOUNT}{{11,29}}",
    unfinished=f"[A-Za-z]?|[A-Za-z][0-9]|[A-Za-z][0-9]{{2}}{_ACCOUNT}{{0,29}}+[ -]{{0,2}}",
    confirm=_confirm,
)
