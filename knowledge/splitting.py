"""Parses a file and cuts its text into passages. It runs in a resident process."""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from knowledge.formats import Block, Unreadable, format_of

# In UTF-8, which follows a model's tokens more closely than characters do, in any script.
PASSAGE_BYTES = 2000
OVERLAP = 0.08
SHORTEST_SECTION = 500  # A shorter one shares a passage with the next.
MOST_CHARACTERS = 20_000_000

# Taken for their larger neighbours, whose stemmers suit them and with which they get confused.
_LOOKALIKES = "an ary arz ext gcf gcr grc hbo lij pcm vec wa wuu yue zxx"
_UNPRINTABLE = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1f\x7f\xad\ud800-\udfff\ufeff\ufffe\uffff]"
)
_LINE_END = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")


class Piece(NamedTuple):
    text: str
    page: int | None
    heading: str
    overlap: int  # how many of its first characters end the piece before
    language: str


def printable(text: str) -> str:
    return _LINE_END.sub("\n", _UNPRINTABLE.sub("", text))


def read(name: str, data: bytes) -> list[Piece]:
    format = format_of(name)
    assert format and format.parse
    return split(format.parse(data))


def split(blocks: Iterable[Block]) -> list[Piece]:
    from semantic_text_splitter import TextSplitter

    sections = list(_sections(blocks))
    whole = "\n".join(text for text, _, _ in sections)
    if not whole:
        raise Unreadable("NO_TEXT")
    language = _language_of(whole)
    pieces = []
    for text, page, heading in sections:
        # Even shares, with room to end at a sentence, so that no scrap is left over.
        size = len(text.encode())
        shares = 1 if size <= PASSAGE_BYTES else math.ceil(size / PASSAGE_BYTES / 0.75) * 0.75
        capacity = math.ceil(len(text) / shares)
        splitter = TextSplitter(capacity, overlap=int(capacity * OVERLAP))
        end = 0
        # A line break inside a PDF's sentence is no place to cut.
        flowing = re.sub(r"(?<=[^\n.!?:])\n(?=[a-zß-ÿа-я])", " ", text)
        for start, chunk in splitter.chunk_indices(flowing):
            chunk = text[start : start + len(chunk)]
            pieces.append(Piece(chunk, page, heading, max(end - start, 0), language))
            end = start + len(chunk)
    return pieces


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(sorted(set(identifier.nb_classes) - set(_LOOKALIKES.split())))
    return identifier


def _language_of(text: str) -> str:
    sample = " ".join(text[at : at + 500] for at in range(0, len(text), max(len(text) // 8, 500)))
    language, confidence = _identifier().classify(sample)
    # Source code, figures and stray words are in no language, and English serves them best.
    return "en" if confidence < 0.15 and sample.isascii() else str(language)


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[str, int | None, str]]:
    """Runs of text on one page, each with the headings that it starts under."""
    outline: dict[int, str] = {}
    texts: list[str] = []
    page, heading, length, total = None, "", 0, 0
    for block in blocks:
        if (total := total + len(block.text)) > MOST_CHARACTERS:
            raise Unreadable("TOO_MUCH_TEXT")
        if not (text := printable(block.text).strip()):
            continue
        if texts and (block.page != page or (block.level and length >= SHORTEST_SECTION)):
            yield "\n\n".join(texts), page, heading
            texts, length = [], 0
        if block.level:
            outline = {level: title for level, title in outline.items() if level < block.level}
            outline[block.level] = " ".join(text.split())[:150]
        if not texts:
            page, heading = block.page, " › ".join(outline.values())
        texts.append(text)
        length += len(text)
    if texts:
        yield "\n\n".join(texts), page, heading


def with_context(name: str, heading: str, text: str) -> str:
    """What is indexed: a passage under its headings and, if it holds a word, its file's name."""
    title = name.rpartition(".")[0] or name
    worded = re.search(r"(?<![^\W_])[^\W\d_]{3,}(?![^\W_])", title)
    context = [title.replace("_", " ") if worded else "", heading]
    return "\n".join([*(line for line in context if not text.startswith(line)), text])
