"""API keys of well-known shapes, JSON web tokens and private key blocks."""

import re

from filters.detectors import FIRST_OR_ESCAPED, Detector

_PLAIN, _URL = "[0-9A-Za-z]", "[0-9A-Za-z_-]"
# Prefixes, none longer than 12 characters, and what follows them.
_SHAPES = {
    # OpenAI, Anthropic and others. A capital or a digit tells a key from a hyphenated phrase.
    "sk-": rf"(?=[a-z_-]{{0,40}}[0-9A-Z]){_URL}{{20,400}}",
    "sk_live_ sk_test_ rk_live_ rk_test_ whsec_": f"{_PLAIN}{{16,250}}",
    "ghp_ gho_ ghu_ ghs_ ghr_ hf_ npm_ gsk_ r8_ xai- pplx-": f"{_PLAIN}{{30,250}}",
    "shpat_ shpss_ dop_v1_": f"{_PLAIN}{{32,64}}",
    "github_pat_ glpat- pypi-AgE GOCSPX- ya29.": f"{_URL}{{20,2000}}",
    "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-": f"[0-9]{_URL}{{10,250}}",
    "AKIA ASIA": f"[0-9A-Z]{{16}}(?!{_PLAIN})",
    "AIza": f"{_URL}{{35}}",
    "SG.": rf"{_URL}{{16,32}}\.{_URL}{{32,64}}",
    "eyJ": rf"{_URL}{{8,2000}}+\.{_URL}{{2,12000}}+(?:\.{_URL}{{0,2000}}+){{1,3}}(?<!\w\.)",
}


def _after(prefixes: str) -> str:
    """Any of the prefixes, once its first character has been read."""
    rests = (f"(?<={prefix[0]}){re.escape(prefix[1:])}" for prefix in prefixes.split())
    return f"(?:{'|'.join(rests)})"


_PREFIXES = " ".join(_SHAPES)
_TOKEN = "|".join(_after(prefixes) + shape for prefixes, shape in _SHAPES.items())

_LABEL = "[A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----"
# Between lines, also when the block is quoted or is a string in source code.
_GAP = r"""(?:\\[nr]|[\s"'>,#]){0,40}+"""
_BASE64 = "[0-9A-Za-z+/=]"
_HEADER = r"(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,80}"
_BLOCK = f"(?<=-)----BEGIN {_LABEL}(?:{_GAP}(?:{_HEADER}|{_BASE64}{{16,80}})){{0,400}}+"
_END = f"(?:{_GAP}{_BASE64}{{1,15}}+){{0,2}}{_GAP}-----END {_LABEL}"

_FIRSTS = "".join(sorted({prefix[0] for prefix in _PREFIXES.split()}))
# Checking the second character at once keeps ordinary words cheap.
_SECONDS = "".join(sorted({prefix[1] for prefix in _PREFIXES.split()}))

DETECTOR = Detector(
    opening=rf"[{_FIRSTS}-](?![^{_SECONDS}-])(?:(?<=-)|{FIRST_OR_ESCAPED})",
    rest=f"{_TOKEN}|{_BLOCK}(?:{_END})?",
    unfinished=(
        f"(?<!-)[0-9A-Za-z_.-]{{0,11}}+|{_after(_PREFIXES)}[0-9A-Za-z_.-]{{0,20100}}+"
        f"|(?<=-)(?:-{{0,4}}|----B[A-Z0-9 -]{{0,50}}+)|{_BLOCK}(?!{_END})(?s:.{{0,220}}+)"
    ),
)
