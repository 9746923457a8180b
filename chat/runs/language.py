"""The language of a reply, which governs all text that the server writes in it."""

import re

_NAMES = {"en": "english|ingl[eé]s", "es": "spanish|espa[nñ]ol|castellano"}
_ANY = "|".join(_NAMES.values())
_VERBS = (
    r"answer|reply|respond|write|explain|say|tell|speak|translate|summari[sz]e|"
    r"resp[oó]nd\w*|cont[eé]st\w*|escr[ií]b\w*|expl[ií][cq]\w*|d[ií](?:me\w*|lo)|h[aá]bl\w*|trad[uú]\w*"
)
_IN = r"(?:in|into|to|en|al)\s+"
# A verb of answering before it, or a clause of its own: "the exam in Spanish" asks for nothing.
_ASKED = re.compile(
    rf"\b(?:{_VERBS})\b(?:\s+\w+){{0,4}}?\s+{_IN}({_ANY})\b"
    rf"|(?:^|[.,;:?!(]\s*|\b(?:please|por favor)\s+){_IN}({_ANY})"
    r"\s*(?:[.,;:?!)]|$|please|por favor)",
    re.IGNORECASE | re.MULTILINE,
)
_DENIED = re.compile(r"\b(?:not|n't|never|no|nunca)\s+(?:me\s+)?$|n't\s+$", re.IGNORECASE)
_WORDS = {
    "en": frozenset(
        [
            "the",
            "is",
            "are",
            "what",
            "how",
            "of",
            "and",
            "to",
            "which",
            "who",
            "does",
            "my",
            "for",
            "with",
            "can",
            "you",
        ]
    ),
    "es": frozenset(
        [
            "el",
            "la",
            "los",
            "las",
            "es",
            "qué",
            "cómo",
            "cuál",
            "de",
            "y",
            "en",
            "por",
            "para",
            "que",
            "una",
            "del",
            "quién",
            "mi",
        ]
    ),
}
ENDS_CHARACTERS = 400  # A request stands at the start or the end, not inside a pasted document.


def reply_language(question: str, profile: str, fallback: str) -> str:
    """The one asked for; or the profile's; or, if that has none, the one that it is written in."""
    if len(question) > 2 * ENDS_CHARACTERS:
        question = f"{question[:ENDS_CHARACTERS]} … {question[-ENDS_CHARACTERS:]}"
    asked = [m for m in _ASKED.finditer(question) if not _DENIED.search(question, 0, m.start())]
    if asked:
        name = asked[-1][1] or asked[-1][2]
        return "en" if re.fullmatch(_NAMES["en"], name, re.IGNORECASE) else "es"
    if profile:
        return profile
    words = set(re.findall(r"\w+", question.lower()))
    english, spanish = (len(words & _WORDS[language]) for language in ("en", "es"))
    spanish += "¿" in question
    return fallback if english == spanish else "en" if english > spanish else "es"
