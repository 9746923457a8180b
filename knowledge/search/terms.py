"""Cuts text into the terms that BM25 counts, in the text's own language."""

import unicodedata
from collections import Counter
from collections.abc import Iterator
from functools import cache, lru_cache
from hashlib import blake2b
from typing import Any

LONGEST_WORD = 80

STEMMERS = {
    "ar": "arabic",
    "ca": "catalan",
    "cs": "czech",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "en": "english",
    "eo": "esperanto",
    "es": "spanish",
    "et": "estonian",
    "eu": "basque",
    "fa": "persian",
    "fi": "finnish",
    "fr": "french",
    "ga": "irish",
    "hi": "hindi",
    "hu": "hungarian",
    "hy": "armenian",
    "id": "indonesian",
    "it": "italian",
    "lt": "lithuanian",
    "ne": "nepali",
    "nl": "dutch",
    "no": "norwegian",
    "pl": "polish",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sr": "serbian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
    "yi": "yiddish",
    # Close relatives, which have no stemmer of their own.
    "bs": "serbian",
    "hr": "serbian",
    "ms": "indonesian",
    "nb": "norwegian",
    "nn": "norwegian",
}
# People often type these without accents, and their stemmers cope.
_FOLDED_FIRST = {"ca", "es", "it", "pt"}

_SIGNS = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}ー"
_LETTERS = r"[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]--[\p{P}\p{N}]"
_WORD = rf"[[\p{{L}}\p{{M}}\p{{N}}]--[{_SIGNS}[{_LETTERS}]]]+"


@cache
def _patterns() -> tuple[Any, ...]:
    import regex

    return tuple(
        regex.compile(pattern, regex.V1)
        for pattern in (
            rf"([{_SIGNS}]+)|([{_LETTERS}]+)|({_WORD}(?:[\-‐–_./:,]{_WORD})*)",
            _WORD,
            r"\X",
            r"(?<=[\p{Latin}\p{Greek}\p{Hebrew}\p{Arabic}])\p{Mn}+",
        )
    )


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text).replace("İ", "i").casefold()


def _runs(signs: list[str] | str, *lengths: int) -> Iterator[str]:
    for length in lengths:
        for start in range(max(len(signs) - length, 0) + 1):
            yield "".join(signs[start : start + length])


def words_of(text: str) -> Iterator[str]:
    """Scripts without spaces give short runs of signs. `ERR-4012` gives its parts and itself."""
    token, word, grapheme, _ = _patterns()
    for signs, letters, chain in token.findall(plain(text)):
        if signs:
            yield from _runs(signs, 1, 2) if len(signs) > 1 else signs
        elif letters:
            yield from _runs(grapheme.findall(letters), 2, 3)
        elif chain.isalnum():
            yield chain
        else:
            yield from (parts := word.findall(chain))
            if len(parts) > 1 and ("_" in chain or any(map(str.isdigit, chain))):
                yield "".join(parts)


def is_code(word: str) -> bool:
    digits = sum(map(str.isdigit, word))
    return 3 <= digits < len(word)


def _without_accents(word: str) -> str:
    return word if word.isascii() else _patterns()[3].sub("", unicodedata.normalize("NFD", word))


@lru_cache(50_000)
def term(word: str, language: str) -> int:
    from Stemmer import Stemmer

    word = word[:LONGEST_WORD]
    if language in _FOLDED_FIRST:
        word = _without_accents(word)
    if language in STEMMERS and not any(map(str.isdigit, word)):
        word = Stemmer(STEMMERS[language], 0).stemWord(word)  # One cannot serve two threads.
    if language != "vi":  # Its accents tell words apart.
        word = _without_accents(word)
    return int.from_bytes(
        blake2b(word.encode(errors="replace"), digest_size=8).digest(), signed=True
    )


def counted(text: str, language: str) -> Counter[int]:
    return Counter(term(word, language) for word in words_of(text))
