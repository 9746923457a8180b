"""The kinds of file that can be read. Each module here that has a `FORMAT` is one.

The web process imports them all, so a module imports its libraries inside its functions.
"""

import pkgutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import PurePosixPath
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from knowledge.models import Revision


class Block(NamedTuple):
    """A heading, or a stretch of text such as a paragraph or a table."""

    text: str
    page: int | None = None
    level: int = 0  # a heading's, from 1


class Unreadable(Exception):
    """Its argument is a code in `knowledge.causes`."""


@dataclass(frozen=True)
class Loaded:
    """What `Format.load` made of a file."""

    details: dict[str, Any]  # kept on the revision; the item shows `tables` and `questions`
    blocks: tuple[Block, ...] = ()  # what search finds it by
    needs_input: bool = False


@dataclass(frozen=True)
class Format:
    """A format has `parse` or `load`."""

    extensions: tuple[str, ...]
    kind: str = "document"
    # Runs in a confined process, without Django.
    parse: Callable[[bytes], Iterable[Block]] | None = None
    # Runs in the jobs worker, outside a transaction, and again if that was killed. It confines its
    # own work. A `KoinonError` becomes the item's error.
    load: "Callable[[Revision], Loaded] | None" = None


@cache
def by_extension() -> dict[str, Format]:
    modules = (import_module(f"{__name__}.{each.name}") for each in pkgutil.iter_modules(__path__))
    formats = [module.FORMAT for module in modules if hasattr(module, "FORMAT")]
    return {extension: format for format in formats for extension in format.extensions}


def format_of(name: str) -> Format | None:
    """A name without a dot, such as `Makefile`, is its own extension."""
    return by_extension().get(PurePosixPath(name).name.rpartition(".")[2].lower())
