"""What a plugin declares. A mistake raises here, which keeps the whole plugin from loading."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, get_type_hints
from uuid import UUID

from pydantic import ConfigDict, create_model

from filters.kinds import Kind as FilterKind
from tenants.actor import Actor
from tools.protocol import ToolFunction


@dataclass(frozen=True)
class Invocation:
    """A function's first argument."""

    actor: Actor
    id: UUID  # the same at every attempt: use it as an idempotency key
    thread_id: UUID | None  # None when a card calls


class Function:
    """Its name, description and schema come from the Python function and its annotations."""

    def __init__(self, run: Callable[..., object], *, read_only: bool = False) -> None:
        self.run, self.name = run, run.__name__
        if inspect.iscoroutinefunction(run) or not re.fullmatch(r"\w{1,64}", self.name, re.ASCII):
            raise ValueError(f"{self.name} must be a plain function with a short name.")
        _invocation, *parameters = inspect.signature(run).parameters.values()
        types = get_type_hints(run, include_extras=True)
        fields: dict[str, Any] = {
            p.name: (types[p.name], ... if p.default is p.empty else p.default) for p in parameters
        }
        self.arguments = create_model(self.name, __config__=ConfigDict(extra="forbid"), **fields)
        self.declared = ToolFunction(
            name=self.name,
            description=inspect.getdoc(run) or "",
            parameters=self.arguments.model_json_schema(),
            read_only=read_only,
        )


@dataclass(frozen=True, kw_only=True)
class ToolRenderer:
    """A custom element that stands in for the card of one function."""

    SLOT: ClassVar[str] = "chat.tool_renderer"

    function: str  # an `operationId`, a client tool's slug, or the name of a plugin's tool
    tag: str
    script: str  # a JavaScript module in the manifest's `static` folder

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)+", self.tag):
            raise ValueError(f"The tag {self.tag!r} must be in lower case, with a hyphen.")
        if not (self.function.strip() and re.fullmatch(r"\w[\w./-]*", self.script)):
            raise ValueError(f"{self.tag} needs a function, and a script's relative path.")


@dataclass(frozen=True, kw_only=True)
class Manifest:
    name: str
    description: str = ""
    tools: Sequence[Function] = ()  # for the model
    page_functions: Sequence[Function] = ()  # for `portalPluginAPI.call`
    filters: Sequence[FilterKind] = ()
    slots: Sequence[ToolRenderer] = ()
    static: Path | None = None  # Everything in it is public.

    def __post_init__(self) -> None:
        lists: dict[str, type] = {"tools": Function, "page_functions": Function}
        for field, kind in (lists | {"filters": FilterKind, "slots": ToolRenderer}).items():
            entries = getattr(self, field)
            if not all(isinstance(entry, kind) for entry in entries):
                raise TypeError(f"Each of `{field}` must be a {kind.__name__}.")
            names = [entry.function if kind is ToolRenderer else entry.name for entry in entries]
            if len(set(names)) < len(names):
                raise ValueError(f"`{field}` has a name twice.")
        if self.slots and not isinstance(self.static, Path):
            raise ValueError("Slots need `static`, the path of the folder with their scripts.")
