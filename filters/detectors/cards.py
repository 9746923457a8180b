"""Payment card numbers: an issuer's prefix and length, a printed grouping, and Luhn's check."""

import re

from filters.detectors import FIRST_OR_ESCAPED, Detector, digits_of, readings

_ISSUED = re.compile(
    r"""4\d{12}(?:\d{3}){0,2}                                 # Visa
      | (?:5[0-8]|220[0-4]|22[2-9]|2[3-6]|27[01]|2720|8[12])\d+(?<=^.{16})  # Mastercard, Mir, RuPay
      | 3[47]\d{13}                                           # American Express
      | 3[0689]\d{12}(?:\d\d)?                                # Diners Club
      | (?:35|6\d)\d{14,17}                                   # JCB, Discover, UnionPay, Maestro
    """,
    re.VERBOSE,
)
_GROUPED = re.compile(r"\d+|\d{4}(?:[ .-]{1,3}\d{4,6}){1,3}(?:[ .-]{1,3}\d{1,5})?")
_GOES_ON = re.compile("[0-9A-Za-z]")


def _luhn(digits: str) -> bool:
    doubled = (sum(divmod(2 * int(digit), 10)) for digit in digits[-2::-2])
    return (sum(map(int, digits[::-2])) + sum(doubled)) % 10 == 0


def _confirm(found: re.Match[str]) -> int:
    for written, end in readings(found):
        digits = digits_of(written)
        shaped = _ISSUED.fullmatch(digits) and _GROUPED.fullmatch(written)
        if shaped and _luhn(digits) and not _GOES_ON.match(found.string, end):
            return end
    return 0


DETECTOR = Detector(
    # Not the decimals of a fraction.
    opening=rf"[2-68]{FIRST_OR_ESCAPED}(?<![0-9]\..)",
    rest="[0-9]{3}(?:[ .-]{0,3}[0-9]){9,15}",
    unfinished="[0-9 .-]{0,64}+",
    confirm=_confirm,
)
