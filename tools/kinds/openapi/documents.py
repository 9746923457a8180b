"""Reads the text of a description, JSON or YAML, into plain values."""

import re
from typing import Any

import orjson
import yaml
from django.utils.translation import gettext as _

from tenants.errors import Invalid

MAX_DEPTH = 200
MAX_VALUES = 5_000_000

# YAML 1.2, which OpenAPI asks for: `no`, `on` and dates are text.
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_INTEGER = re.compile(r"[-+]?(0|[1-9][0-9]{0,17})")
_FLOAT = re.compile(r"[-+]?((0|[1-9][0-9]{0,30})(\.[0-9]{0,30})?|\.[0-9]+)([eE][-+]?[0-9]{1,2})?")
_CONTROLS = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def load(source: str) -> Any:
    source = source.removeprefix("\ufeff")
    start = source.lstrip()[:1]
    if start == "<":
        raise Invalid(_("This is a web page. Use the JSON or YAML file that the page shows."))
    if start not in ("{", "["):
        return _load_yaml(source)
    try:
        return orjson.loads(source)
    except orjson.JSONDecodeError as error:
        raise _refusal(error.lineno, error.colno, error.msg) from None


def _refusal(line: int, column: int, cause: object) -> Invalid:
    message = _("Line %(line)d, column %(column)d: %(cause)s")
    return Invalid(message % {"line": line, "column": column, "cause": cause})


def _load_yaml(source: str) -> Any:
    try:
        # Published descriptions do hold stray control characters, in prose.
        return _build(yaml.parse(_CONTROLS.sub(" ", source), yaml.CSafeLoader))
    except yaml.MarkedYAMLError as error:
        mark: Any = error.problem_mark
        cause = ", ".join(filter(None, (error.context, error.problem)))
        line = "".join(source.split("\n", mark.line + 1)[mark.line : mark.line + 1])
        if line.lstrip(" ").startswith("\t"):
            cause = _("YAML is indented with spaces, and this is a tab.")
        elif line.startswith("```"):
            cause = _("Remove the Markdown fence around the description.")
        elif ":\xa0" in source:
            cause += ". " + _("The file has a no-break space after a colon.")
        raise _refusal(mark.line + 1, mark.column + 1, cause) from None


def _build(events: Any) -> Any:
    """Without recursion, and aliases share their value, so that no file can exhaust the reader."""
    anchors: dict[str, Any] = {}
    open_: list[tuple[Any, list[Any]]] = [(None, [])]
    values = 0

    def refuse(cause: str) -> Invalid:
        return _refusal(event.start_mark.line + 1, event.start_mark.column + 1, cause)

    for event in events:
        anchor = None
        if isinstance(event, yaml.CollectionStartEvent):
            open_.append((event, []))
            if len(open_) > MAX_DEPTH:
                raise refuse(_("This is nested too deeply."))
            continue
        parent, siblings = open_[-1]
        is_key = isinstance(parent, yaml.MappingStartEvent) and len(siblings) % 2 == 0
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            plain = event.implicit[0] and not is_key
            anchor, value = event.anchor, _scalar(event.value) if plain else event.value
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise refuse(_("This alias comes before the end of its anchor, or has none."))
            value = anchors[event.anchor]
        elif isinstance(event, yaml.CollectionEndEvent):
            open_.pop()
            anchor, value = parent.anchor, siblings
            if isinstance(event, yaml.MappingEndEvent):
                if not all(isinstance(key, str) for key in siblings[::2]):
                    raise refuse(_("A key must be text."))
                value = dict(zip(siblings[::2], siblings[1::2], strict=True))
                bases = value.pop("<<", [])
                for base in bases if isinstance(bases, list) else [bases]:
                    values += len(value) + len(base) if isinstance(base, dict) else 1
                    if isinstance(base, dict) and values < MAX_VALUES:
                        value = base | value
        elif isinstance(event, yaml.DocumentEndEvent):
            break
        else:
            continue
        if (values := values + 1) > MAX_VALUES:
            raise refuse(_("The description expands to too much. Split it into smaller ones."))
        if anchor:
            anchors[anchor] = value
        open_[-1][1].append(value)
    return next(iter(open_[0][1]), None)


def _scalar(word: str) -> object:
    if word in _WORDS:
        return _WORDS[word]
    if _INTEGER.fullmatch(word):
        return int(word)
    return float(word) if _FLOAT.fullmatch(word) else word
