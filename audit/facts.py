"""What every kind of evidence offers: facts that can be quoted or stated, and their sources."""

from uuid import UUID, uuid4

from pydantic import Field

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
