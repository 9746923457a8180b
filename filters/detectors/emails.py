"""Email addresses, in Latin, Greek and Cyrillic letters."""

import re

from filters.detectors import Detector

_LETTER = r"A-Za-z\xc0-\xd6\xd8-\xf6\xf8-\u024f\u0300-\u052f"
_SIGN = f"0-9{_LETTER}"
_NAME = f"[{_SIGN}._%+'-]{{0,63}}+"
_PICTURE = re.compile(r"@[0-9]x\.(?:png|jpe?g|gif|webp|svg|avif)\Z")

DETECTOR = Detector(
    opening=f"[{_SIGN}](?<![{_SIGN}].)",
    rest=rf"{_NAME}@(?:[{_SIGN}-]{{1,63}}+\.){{1,8}}[{_LETTER}]{{2,24}}",
    unfinished=f"{_NAME}(?:@[{_SIGN}.-]{{0,540}}+)?",
    confirm=lambda found: 0 if _PICTURE.search(found[0]) else found.end(),
)
