"""Phone numbers: international ones, national ones by their shape, and others after a cue."""

import re

import phonenumbers

from filters.detectors import FIRST_OR_ESCAPED, Detector, digits_of, readings
from filters.kinds import BEHIND

_INTERNATIONAL = re.compile(r"\(?(?:\+|00(?=[1-9].*[ .-]))(?!\d+\.\d\d?\Z)")
_NATIONAL = re.compile(
    r"""(?:1[ .-])?[2-9]\d\d([ .-])\d{3}\1\d{4}                      # 415-555-0132
      | (?:[18]\ ?)?\(\d{2,3}\)[ -]?\d{3,5}[ .-]?\d\d[ -]?\d\d       # (415) 555-0132
      | [6-9]\d\d(?:\ \d\d){3}                                       # 612 34 56 78
    """,
    re.VERBOSE,
)
# With a leading zero, as in most of the world: 020 7946 0958, 01 42 68 53 00.
_TRUNK = re.compile(r"(?:0[1-9]\d{0,3}|\(0[1-9]\d{0,3}\))(?:[ ./-]{1,3}\d{2,8}){1,4}")
_DATE = re.compile(r"(?:\d\d?([ ./-])\d\d?\1(?:19|20)\d\d|(?:19|20)\d\d([./-])\d\d?\2\d\d?)(?!\d)")
_NO_PHONE = re.compile(r"\d+\.\d\d?|\d{1,3}(?:\.\d{1,3}){3}|(?:19|20)\d\d ?- ?(?:19|20)\d\d")
_CUE = re.compile(
    r"(?:phone|(?<![a-z])(?:tel|tlf|tfno|t[eé]l[eé]fono?|mobile?|m[oó]vil|cell|celular|fax"
    r"|whatsapp|(?:call|text|reach) (?:me|us|him|her|them)|ll[aá]ma(?:me|nos)))"
    r"(?:[\W_]{1,3}(?:number|no|n[uú]mero|is|es|at|on|al)){0,2}[\W_]{0,6}\Z",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"[0-9A-Za-wyz]|[.,:-][0-9]| ?[€%]")
_IN_A_NUMBER = re.compile(r"(?<=[0-9] )")


def _international(choices: list[tuple[str, int]]) -> int:
    """The longest reading that is in use, or else the longest of a possible length."""
    possible = 0
    for written, end in choices:
        digits = digits_of(written).lstrip("0")
        try:
            number = phonenumbers.parse("+" + digits)
        except phonenumbers.NumberParseException:
            continue
        if len(digits) < 8:
            break
        if phonenumbers.is_valid_number(number):
            return end
        verdict = phonenumbers.is_possible_number_with_reason(number)
        if verdict == phonenumbers.ValidationResult.IS_POSSIBLE:
            possible = possible or end
    return possible


def _confirm(found: re.Match[str]) -> int:
    text, start = found.string, found.start()
    abroad = _INTERNATIONAL.match(found[0])
    cued = _CUE.search(text, max(start - BEHIND + 1, 0), start)
    shaped = _NATIONAL.match(found[0]) or _TRUNK.match(found[0])
    if not (abroad or cued or shaped) or _DATE.match(found[0]):
        return 0
    choices = [choice for choice in readings(found) if not _GOES_ON.match(text, choice[1])]
    if abroad:
        return _international(choices)
    for written, end in choices:
        size = len(digits_of(written))
        if (
            _NATIONAL.fullmatch(written)
            or (
                10 <= size <= 12
                and _TRUNK.fullmatch(written)
                and not _IN_A_NUMBER.match(text, start)
            )
            or (cued and 7 <= size <= 12 and not _NO_PHONE.fullmatch(written))
        ):
            return end
    return 0


DETECTOR = Detector(
    # Not an amount, and not the rest of a fraction, a path or an id.
    opening=rf"[0-9+(]{FIRST_OR_ESCAPED}(?<![$€£¥#_+].)(?<![0-9]\..)(?<![0-9A-Za-z][/-].)",
    rest=r"(?:(?<=[0-9])|(?<=\+) ?(?=[0-9(])|\+?(?=[0-9]))[0-9 ()./-]{6,25}",
    unfinished=r"[0-9 ()./+-]{0,30}+[,:]?",
    confirm=_confirm,
    reads_labels=True,
)
