"""Plain text and source code, in any encoding."""

from collections.abc import Iterator

from knowledge.formats import Block, Format, Unreadable

_PROSE = "txt text log rst adoc org tex srt vtt readme license"
_CODE = """bash bat c cc cfg clj conf cpp cs css cxx dart diff dockerfile erl ex exs go gradle
graphql groovy h hpp hs ini java jl js json jsx kt less lua m makefile mjs patch php pl
properties proto ps1 py r rb rs scala scss sh sql svelte swift tf toml ts tsx vb vue xml yaml yml
zig zsh"""


def decode(data: bytes) -> str:
    from chardet import detect

    # It names no encoding for text with control characters, such as a log with colours.
    encoding = detect(data, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    try:
        return data.decode(encoding or "utf-8-sig")
    except UnicodeDecodeError:
        raise Unreadable("NOT_TEXT") from None


def parse(data: bytes) -> Iterator[Block]:
    yield Block(decode(data))


FORMAT = Format((*_PROSE.split(), *_CODE.split()), parse=parse)
