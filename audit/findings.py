"""The kinds of evidence: what a tool found, with its source's identity and fingerprint."""

from typing import Annotated, Literal
from uuid import UUID, uuid4

from pydantic import Field, JsonValue, TypeAdapter
from typing_extensions import TypeAliasType

from tenants.api.bodies import Shown


class Source(Shown):
    """One revision of a document or dataset."""

    item_id: UUID
    item_name: str
    revision_id: UUID
    file_sha256: str


class Fact(Shown):
    """A passage that can be quoted, or a value that can be stated."""

    evidence_id: UUID
    locator: str  # its place in that evidence
    text: str
    is_value: bool = False
    caption: str = ""  # what a value is, such as its column
    page: int | None = None
    sources: list[Source]


class Found(Shown):
    id: UUID = Field(default_factory=uuid4)
    privacy_level: int = 0

    @property
    def label(self) -> str:
        """What a model calls it."""
        return self.id.hex[:6]

    @property
    def item_ids(self) -> set[UUID]:
        """The documents and datasets behind it. Whoever reads it must be allowed to read them."""
        return set()

    @property
    def has_facts(self) -> bool:
        return False

    def fact(self, locator: str) -> Fact | None:
        """What a model means by `[ref:LABEL:locator]`."""
        return None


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


Finding = TypeAliasType("Finding", Annotated[ToolReply | Passages, Field(discriminator="kind")])
FINDING = TypeAdapter[Finding](Finding)
