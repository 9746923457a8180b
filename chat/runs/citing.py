"""`cited` mode: prose streams live, and each mark in it is checked before it is shown."""

import html
import re
from collections.abc import Callable, Iterator, Sequence

from audit.findings import Finding
from audit.quotations import figures_in, locate
from audit.references import Checked, Mark, MarkReader, Unsupported, check
from chat.threads.parts import CitationPart, badge

INSTRUCTIONS = """\
Passages and query results come with references such as [ref:3fa91c:2]. After each sentence that \
rests on a passage, write its reference with the words that support it, copied exactly: \
[ref:3fa91c:2 "exact words from the passage"]. Never type a figure from a query result: write the \
reference of its cell, [ref:LABEL:ROW:COLUMN], and the value is filled in for you. Never invent a \
reference. If the sources do not answer the question, say so."""

SENTENCE_CHARACTERS = 2000
# Only Koinon writes a badge.
_NO_BADGES = str.maketrans("⟦⟧", "[]")
_BADGE_ENTITY = re.compile(r"&(?:#0*10214|#x0*27e6|lobrk|LeftDoubleBracket);", re.IGNORECASE)
_ENTITY_CHARACTERS = 32
_QUOTED = re.compile(
    r'"([^"\n]+)"|“([^”\n]+)”|«([^»\n]+)»|„([^“”\n]+)[“”]|「([^」\n]+)」|『([^』\n]+)』'
    r"|(?<!\w)['\u2018]([^\W\d](?:[^'\u2018\u2019\n]|\b['\u2019]\b)*)['\u2019](?!\w)"
)
# One word in quotation marks is a term, not a quotation. Some scripts have no spaces to tell by.
_SEVERAL_WORDS = re.compile(r"\S\s+\S|[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{5}")
_NO_EMPHASIS = str.maketrans("", "", "*_`\\")
# A digit or a minus just before a value would make another figure of it.
_STARTS_FIGURE = re.compile(r"(?:\d[.,]?|(?<![\w⟧%])[-\u2212])[\u200b-\u200d\u2060]*\Z")
_LIST_NUMBER = re.compile(r"^[\s>#*]*\d+[.)]\s")
_SENTENCE_END = re.compile(r"[.!?]\s+(?=[^\W\da-z])|[。！？](?=.)")
_NEXT_SENTENCE = re.compile(r"\n|[.!?]\s+\w")


def citation(number: int, checked: Checked | None) -> CitationPart:
    if not checked:
        return CitationPart(number=number, status="unsupported")
    fact = checked.fact
    return CitationPart(
        number=number,
        status="checked",
        evidence_id=fact.evidence_id,
        locator=fact.locator,
        is_value=fact.is_value,
        quotation=checked.words,
        source=", ".join(source.item_name for source in fact.sources),
        page=fact.page,
    )


class Citing:
    """A sieve for one text part. `cite` adds a part, and returns the citation's number."""

    def __init__(
        self,
        findings: Sequence[Finding],
        cite: Callable[[Checked | None], int],
        screen: Callable[[str], str],
    ) -> None:
        self._findings, self._cite, self._screen = findings, cite, screen
        self._reader = MarkReader()
        self._prose = ""  # since the last mark
        self._ending = ""  # of what has been shown

    def feed(self, piece: str) -> str:
        return "".join(map(self._show, self._reader.feed(piece)))

    def finish(self) -> str:
        return "".join(map(self._show, self._reader.feed("", last=True)))

    def _show(self, piece: str | Mark) -> str:
        shown = self._written(piece)
        self._ending = (self._ending + shown)[-_ENTITY_CHARACTERS:]
        return shown

    def _written(self, piece: str | Mark) -> str:
        if isinstance(piece, str):
            return self._as_prose(piece)
        try:
            checked: Checked | None = self._check(piece)
        except Unsupported:
            checked = None
        if checked:
            checked = Checked(checked.fact, self._screen(checked.words))
        value = ""
        if checked and checked.fact.is_value:
            value = as_plain_markdown(checked.words).translate(_NO_BADGES)
        else:
            self._prose = ""
        return value + badge(self._cite(checked))

    def _as_prose(self, piece: str) -> str:
        if ";" in piece:
            # Markdown would make a badge of an entity too, whose start may be out already.
            shown = self._prose[-_ENTITY_CHARACTERS:]
            piece = _BADGE_ENTITY.sub(lambda it: f"{it[0][:-1]} ;", shown + piece)[len(shown) :]
        self._prose = (self._prose + piece)[-SENTENCE_CHARACTERS:]
        return piece.translate(_NO_BADGES)

    def _check(self, mark: Mark) -> Checked:
        checked = check(mark, self._findings)
        if checked.fact.is_value:
            before = html.unescape(self._ending).translate(_NO_EMPHASIS)
            if checked.words[:1].isdigit() and _STARTS_FIGURE.search(before):
                raise Unsupported
            return checked
        # The sentence's figures, and what it puts in quotation marks, must be in the source too.
        fact, prose = checked.fact, html.unescape(self._prose).rstrip()
        source = fact.text
        about = " ; ".join([source, str(fact.page), *(each.item_name for each in fact.sources)])
        if figures_in(_last_sentence(prose)) - figures_in(about, generously=True):
            raise Unsupported
        for quoted in _quoted_in(prose):
            if not _SEVERAL_WORDS.search(words := quoted.strip(" .,;:")):
                continue
            plain = words.translate(_NO_EMPHASIS)
            span = locate(words, source, widen=False) or locate(plain, source, widen=False)
            if not span:
                raise Unsupported
            checked = Checked(checked.fact, checked.words or source[span[0] : span[1]])
        return checked


def _last_sentence(prose: str) -> str:
    line = _LIST_NUMBER.sub("", prose.rpartition("\n")[2])
    return _SENTENCE_END.split(line)[-1].translate(_NO_EMPHASIS)


def _quoted_in(prose: str) -> Iterator[str]:
    """What its last sentence gives as somebody's own words."""
    for quoted in _QUOTED.finditer(prose):
        if not _NEXT_SENTENCE.search(prose, quoted.end()):
            yield "".join(quoted.groups(""))
    line = prose.rpartition("\n")[2].lstrip()
    if line.startswith(">") and not _QUOTED.search(line):
        yield line.lstrip("> ")


def as_plain_markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|$~&#]", r"\\\g<0>", " ".join(text.split()))
