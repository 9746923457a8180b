"""How an operation's arguments become an HTTP request."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote
from uuid import uuid4

import orjson
from pydantic import BaseModel

VARIABLE = re.compile(r"\{([^{}]+)\}")
FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}


class Slot(BaseModel):
    """A parameter, or a field of a form."""

    name: str
    place: Literal["path", "query", "header", "cookie", "form"]
    style: str = "form"  # one of OpenAPI's, or "json"
    explode: bool = True
    reserved: bool = False
    is_file: bool = False
    content_type: str = ""


class Route(BaseModel):
    method: str
    path: str
    server: str = ""  # if not the description's own
    accept: str = ""
    slots: dict[str, Slot] = {}  # by the argument's name
    media_type: str = ""  # of the body, if there is one
    body_argument: str = ""  # without one, the body is the arguments that have no slot
    body_required: bool = False
    fields: dict[str, Slot] = {}


@dataclass
class Request:
    method: str
    path: str  # encoded, like the query and the cookies
    query: list[str] = field(default_factory=list)
    cookies: list[str] = field(default_factory=list)
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None


class Unsendable(Exception):
    """An argument cannot be put where it belongs. The message is for the model."""


def is_json(media_type: str) -> bool:
    return essence(media_type).endswith(("/json", "+json"))


def essence(media_type: str) -> str:
    return media_type.partition(";")[0].strip().lower()


def build(route: Route, arguments: dict[str, Any]) -> Request:
    path, _, fixed = route.path.partition("#")[0].partition("?")
    request = Request(route.method, "", headers={"Accept": route.accept or "*/*"})
    variables = {}
    for argument, slot in route.slots.items():
        if (value := arguments.get(argument)) is None:
            continue
        if slot.place == "path":
            variables[slot.name] = _in_path(slot, value)
        elif slot.place == "query":
            request.query += _pairs(slot, value)
        elif slot.place == "cookie":
            request.cookies += _pairs(slot, value)
        else:
            request.headers[slot.name] = ",".join(_words(slot, value, str))
            if not request.headers[slot.name].isprintable():
                raise Unsendable(f"$.{argument}: This must be one line of text.")
    segments = []
    for template in path.split("/"):
        segments.append(segment := _filled(template, variables))
        # A server would fold these away, encoded or not, and reach another operation.
        is_dots = "{" in template and segment.partition(";")[0] in (".", "..")
        if is_dots or (template and not segment):
            raise Unsendable(f'$: The path\'s {template} cannot be empty, "." or "..".')
    request.path = "/".join(segments)
    if fixed:
        request.query.insert(0, _filled(fixed, variables))
    _add_body(request, route, arguments)
    return request


def _filled(template: str, variables: dict[str, str]) -> str:
    return "".join(
        variables.get(piece, "") if index % 2 else quote(piece, safe="!$&'()*+,;=:@%")
        for index, piece in enumerate(VARIABLE.split(template))
    )


def _plain(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)  # Models write 3.0, which JSON Schema takes for an integer.
    return value if isinstance(value, str) else orjson.dumps(value).decode()


def _escaped(word: str) -> str:
    return quote(word, safe="")


def _words(slot: Slot, value: Any, escape: Any) -> list[str]:
    if slot.style == "json":
        return [escape(orjson.dumps(value).decode())]
    if isinstance(value, dict):
        pairs = [(escape(k), escape(_plain(v))) for k, v in value.items() if v is not None]
        return [word for pair in pairs for word in (["=".join(pair)] if slot.explode else pair)]
    return [escape(_plain(each)) for each in (value if isinstance(value, list) else [value])]


def _in_path(slot: Slot, value: Any) -> str:
    words = _words(slot, value, _escaped)
    if slot.style == "label":
        return "." + ("." if slot.explode else ",").join(words)
    if slot.style == "matrix":
        return "".join(f";{pair}" for pair in _pairs(slot, value))
    return quote(DELIMITERS.get(slot.style, ","), safe=",").join(words)


def _pairs(slot: Slot, value: Any) -> list[str]:
    name = _escaped(slot.name)
    if slot.style == "deepObject":
        return [f"{_escaped(key)}={_escaped(word)}" for key, word in _deep(slot.name, value)]
    # Even where reserved characters are allowed, a value never starts another parameter.
    safe = ":/?@!$'()*,=" if slot.reserved else ""
    words = _words(slot, value, lambda word: quote(word, safe=safe))
    if not slot.explode and words:
        words = [quote(DELIMITERS.get(slot.style, ","), safe=",").join(words)]
    elif isinstance(value, dict) and slot.style != "json":
        return words
    return [f"{name}={word}" for word in words]


def _deep(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _deep(f"{name}[{key}]", inner)
    elif value is not None:
        yield name, _plain(value)


def _add_body(request: Request, route: Route, arguments: dict[str, Any]) -> None:
    body: Any = {name: value for name, value in arguments.items() if name not in route.slots}
    if not route.media_type or not (body or route.body_required):
        return
    body = body.get(route.body_argument) if route.body_argument else body
    media_type = route.media_type
    if is_json(media_type):
        request.body = orjson.dumps(body)
    elif not isinstance(body, dict):
        request.body = _plain(body).encode()
    elif essence(media_type) == MULTIPART:
        boundary = uuid4().hex
        media_type = f"{MULTIPART}; boundary={boundary}"
        parts = (part for slot, value in _fields(route, body) for part in _parts(slot, value))
        request.body = "".join(
            [*(f"--{boundary}\r\n{p}\r\n" for p in parts), f"--{boundary}--\r\n"]
        ).encode()
    else:
        pairs = (pair for slot, value in _fields(route, body) for pair in _pairs(slot, value))
        request.body = "&".join(pairs).encode()
    request.headers["Content-Type"] = media_type


def _fields(route: Route, body: dict[str, Any]) -> Iterator[tuple[Slot, Any]]:
    for name, value in body.items():
        if value is not None:
            style = "json" if isinstance(value, dict) else "form"
            yield route.fields.get(name) or Slot(name=name, place="form", style=style), value


def _parts(slot: Slot, value: Any) -> Iterator[str]:
    name = re.sub(r'["\\\x00-\x1f]', lambda found: _escaped(found[0]), slot.name)
    if slot.style == "json" or not isinstance(value, list):
        value = [value]
    elif not slot.explode:
        value = [DELIMITERS.get(slot.style, ",").join(map(_plain, value))]
    for each in value:
        head = f'Content-Disposition: form-data; name="{name}"'
        usual = "application/json" if isinstance(each, dict | list) else ""
        if slot.is_file:
            head, usual = f'{head}; filename="{name}"', "application/octet-stream"
        if content_type := slot.content_type or usual:
            head += f"\r\nContent-Type: {content_type}"
        yield f"{head}\r\n\r\n{_plain(each)}"
