"""What an API's description or an MCP server offers, for an operator to choose from."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence

from pydantic import BaseModel

from tools.protocol import ToolFunction

MAX_NAME_CHARACTERS = 64
MAX_OPERATIONS = 10_000


class Operation(ToolFunction):
    """Here `read_only` is only the other side's suggestion."""

    label: str  # "GET /pets/{id}", or an MCP tool's own name
    alias: str = ""  # the `operationId` as it was written
    deprecated: bool = False
    # Set when a chosen MCP tool has changed, until an operator chooses it again.
    changed_from: ToolFunction | None = None


class Skipped(BaseModel):
    label: str
    alias: str = ""
    cause: str


class Listing(BaseModel):
    title: str = ""
    summary: str = ""
    operations: list[Operation] = []
    skipped: list[Skipped] = []
    servers: list[str] = []
    own_servers: list[str] = []  # of the operations that name another
    sign_in: dict[str, str] = {}  # values for the tool's `auth`, `auth_name` and `token_url`


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def legal_name(alias: str) -> str:
    plain = unicodedata.normalize("NFKD", alias).encode("ascii", "ignore").decode()
    if not re.fullmatch(r"[A-Za-z0-9_-]+", plain):
        plain = re.sub(r"[^A-Za-z0-9-]+", "_", plain).strip("_") or "call"
    return plain if re.match(r"[A-Za-z_]", plain) else f"_{plain}"


def name_all(operations: Sequence[Operation]) -> None:
    """Legal, unique names, which do not depend on the order of the operations."""
    for operation in operations:
        method, _, path = operation.label.partition(" ")
        operation.name = legal_name(operation.alias or f"{method.lower()} {path}")
    uses = Counter(operation.name for operation in operations)
    exact = Counter(each.name for each in operations if each.name == each.alias)
    for operation in operations:
        name = operation.name
        keeps = uses[name] == 1 or (name == operation.alias and exact[name] == 1)
        if not keeps or len(name) > MAX_NAME_CHARACTERS:
            operation.name = f"{name[: MAX_NAME_CHARACTERS - 9]}_{digest(operation.label)[:8]}"
