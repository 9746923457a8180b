"""A message is a list of tagged parts."""

from typing import Annotated, Literal

from pydantic import Field, TypeAdapter
from typing_extensions import TypeAliasType

from tenants.api.bodies import Shown


class TextPart(Shown):
    type: Literal["text"] = "text"
    text: str = ""


class ReasoningPart(Shown):
    type: Literal["reasoning"] = "reasoning"
    text: str = ""


class StatusPart(Shown):
    """A line from Koinon itself, such as a retry. It never reaches a model."""

    type: Literal["status"] = "status"
    code: str
    text: str


Part = TypeAliasType(
    "Part", Annotated[TextPart | ReasoningPart | StatusPart, Field(discriminator="type")]
)
PARTS = TypeAdapter(list[Part])


def text_of(parts: list[Part]) -> str:
    return "\n\n".join(part.text for part in parts if isinstance(part, TextPart) and part.text)
