"""Shows a JSON value with nothing hidden, so that what a person approves is what is sent."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import orjson
from django.utils.html import format_html, format_html_join
from django.utils.translation import gettext as _

from tools.controls import Control

# Letters and marks that draw nothing. The other unseen characters have categories of their own.
_BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0000-\U000e0fff]"
)


def exact(value: Any, labels: Sequence[Control] = ()) -> str:
    """`labels` name and order the keys that they know. Any other key is shown too."""
    if isinstance(value, list) and value:
        return format_html(
            "<ol>{}</ol>", format_html_join("\n", "<li>{}</li>", ([exact(item)] for item in value))
        )
    if isinstance(value, dict) and value:
        names = {each.path[0]: each.label for each in labels if len(each.path) == 1}
        rows = (
            (
                _visible(names.get(key) or key),
                _labelled(value[key]) if key in names else exact(value[key]),
            )
            for key in dict.fromkeys([*names, *value])
            if key in value
        )
        cells = format_html_join("\n", '<tr><th scope="row">{}</th> <td>{}</td></tr>', rows)
        return format_html('<table class="exact">{}</table>', cells)
    return _visible(
        value if isinstance(value, str) and value.strip() else orjson.dumps(value).decode()
    )


def _labelled(value: Any) -> str:
    return (_("Yes") if value else _("No")) if isinstance(value, bool) else exact(value)


def _visible(text: str) -> str:
    pieces = (
        (format_html("<mark>U+{}</mark>", f"{ord(piece):04X}") if _is_unseen(piece) else piece,)
        for piece in re.split(r"([^ -~\t\n])", text)
    )
    return format_html("<bdi>{}</bdi>", format_html_join("", "{}", pieces))


def _is_unseen(piece: str) -> bool:
    if len(piece) != 1 or piece in " \t\n":
        return False
    return unicodedata.category(piece) in ("Cc", "Cf", "Co", "Zs", "Zl", "Zp") or bool(
        _BLANK.match(piece)
    )
