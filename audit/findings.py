"""The kinds of evidence: what a tool found, with its source's identity and fingerprint."""

from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field, JsonValue, TypeAdapter
from typing_extensions import TypeAliasType

from audit.facts import Fact as Fact
from audit.facts import Found as Found
from audit.facts import Source as Source
from audit.queries import Query, Tables
from tenants.api.bodies import Shown


class ToolReply(Found):
    kind: Literal["reply"] = "reply"
    tool_id: UUID
    tool_name: str
    function: str
    arguments: JsonValue
    value: JsonValue
    truncated: bool = False


class Passage(Shown):
    id: UUID
    item_id: UUID
    item_name: str
    revision_id: UUID
    file_sha256: str
    page: int | None
    heading: str = ""
    text: str
    text_sha256: str
    source_url: str = ""
    private: bool = False


class Passages(Found):
    kind: Literal["passages"] = "passages"
    query: str
    passages: list[Passage]

    @property
    def item_ids(self) -> set[UUID]:
        return {passage.item_id for passage in self.passages}

    @property
    def has_facts(self) -> bool:
        return bool(self.passages)

    def passage(self, locator: str) -> Passage | None:
        return {str(n): passage for n, passage in enumerate(self.passages, 1)}.get(locator)

    def fact(self, locator: str) -> Fact | None:
        if not (passage := self.passage(locator)):
            return None
        return Fact(
            evidence_id=self.id,
            locator=locator,
            text=passage.text,
            page=passage.page,
            sources=[Source.model_validate(passage)],
        )


class ProductHelp(Found):
    """Koinon's own words about itself. It is never a source."""

    kind: Literal["help"] = "help"
    topic: str
    text: str
    branding_revision: int


class Printout(Found):
    """What code printed. It is never a source, but can quote any that its run had read."""

    kind: Literal["printout"] = "printout"
    text: str
    source_ids: list[UUID]

    @property
    def item_ids(self) -> set[UUID]:
        return set(self.source_ids)


Finding = TypeAliasType(
    "Finding",
    Annotated[
        ToolReply | Passages | Query | Tables | ProductHelp | Printout, Field(discriminator="kind")
    ],
)
FINDING = TypeAdapter[Finding](Finding)
