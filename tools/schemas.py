"""Checks a value against a JSON Schema that an operator or another server wrote."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

import re2
from jsonschema import Draft202012Validator, FormatChecker, ValidationError, validators
from jsonschema.exceptions import best_match
from referencing import Registry
from referencing.exceptions import Unresolvable

from tools.controls import FORMAT_PATTERNS

_QUIET = re2.Options()
_QUIET.log_errors = False


def _pattern(validator: Any, pattern: str, value: Any, schema: Any) -> Iterator[ValidationError]:
    """In linear time. A pattern that needs backtracking is left to the server that wrote it."""
    with suppress(re2.error):
        if isinstance(value, str) and not re2.search(pattern, value, _QUIET):
            yield ValidationError(f"{value!r} does not match {pattern!r}")


_Validator = validators.extend(Draft202012Validator, {"pattern": _pattern})


def _has_format(pattern: str, value: object) -> bool:
    return not isinstance(value, str) or bool(re2.fullmatch(pattern, value))


# jsonschema's own checks pass any phone number, any web address, and "@" as an email.
_FORMATS = FormatChecker()
for _name, _whole in FORMAT_PATTERNS.items():
    _FORMATS.checks(_name)(partial(_has_format, _whole))


def problem_with(value: object, schema: Mapping[str, Any], *, formats: bool = False) -> str | None:
    checker = _FORMATS if formats else None
    # An empty registry fetches no `$ref`.
    validator = _Validator(schema, registry=Registry(), format_checker=checker)
    try:
        error = best_match(validator.iter_errors(value))
    except (Unresolvable, RecursionError):
        return "$: The schema has a reference that cannot be followed."
    return f"{error.json_path}: {error.message[-400:]}" if error else None
