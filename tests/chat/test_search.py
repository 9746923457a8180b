"""Searching one's own titles and messages."""

from hypothesis import given, settings
from hypothesis import strategies as st

from chat.sidebar.search import services, sweeping
from chat.sidebar.search.models import SearchEntry
from chat.sidebar.search.words import snippet, terms_of
from tests.fixtures.chat import ok
from tests.fixtures.model import says


def marked(found):
    units = found["text"].encode("utf-16-le")
    return [units[2 * start : 2 * end].decode("utf-16-le") for start, end in found["matches"]]


def hits(chat, words, **more):
    return ok(chat.api.get("chat/search", params={"q": words, **more}))["results"]


def test_any_language_is_found_by_prefix_with_or_without_accents(chat, model):
    text = "😀 <b>Canción</b> Straße 東京都の天気 ภาษาไทย हिन्दी Привет 서울에서 user_id cafe\u0301"
    model.replies(says(["filler " * 300, text, " filler" * 300], reasoning="pondering"))
    run = chat.ask("Hello").finish()

    for words, shown in {
        "CANCION": ["Canción"],
        "canc strasse": ["Canción", "Straße"],
        "京都": ["京都"],
        "東京都": ["東京都"],
        "気": ["気"],
        "天": ["天"],
        "ไทย": ["ไทย"],
        "हिन": ["हिन्दी"],
        "прив": ["Привет"],
        "서울": ["서울"],
        "user_id": ["user", "id"],
        "café' & !(:*\\": ["cafe\u0301"],
    }.items():
        [hit] = hits(chat, words)
        assert (hit["message_id"], marked(hit["snippet"])) == (run.message_id, shown), words
        assert len(hit["snippet"]["text"]) < 200
    for words in ("", "&", "ancion", "cancion missing", "京東", "pondering", "ﷺ ㈱ ½ ŉ"):
        assert hits(chat, words) == [], words


def test_search_follows_changes_on_every_branch_and_stays_private(chat, organisation, model):
    model.replies(says("Apples"), says("Pears"), held := says("Plums quinces").held_after(1))
    first = chat.ask("Name a fruit").finish()
    first.then(parent_id=first.question_id).finish()
    assert [hit["message_id"] for hit in hits(chat, "apple")] == [first.message_id]

    later = chat.ask("Another fruit").shows("Plums ")
    assert hits(chat, "quince") == []
    held.release()
    assert later.finish() and hits(chat, "quince")
    assert [hit["message_id"] for hit in hits(chat, "fruit")] == [
        later.question_id,
        first.question_id,
    ]
    assert [hit["thread_id"] for hit in hits(chat, "fruit", limit=1)] == [later.thread_id]

    thread = f"chat/threads/{first.thread_id}"
    ok(chat.api.patch(thread, json={"title": "Orchard", "expected_revision": 0, "archived": True}))
    [hit] = hits(chat, "orch")
    assert (hit["message_id"], hit["archived"], hit["title"]) == (None, True, "Orchard")
    ok(chat.api.patch(thread, json={"title": "Garden", "expected_revision": 1}))
    assert hits(chat, "orch") == []

    organisation.apply({"spaces": [{"slug": "lab"}]})
    assert hits(chat, "fruit", workspace_id="lab") == []
    assert hits(chat.of(organisation.member("administrator")), "fruit") == []


def test_only_a_large_backlog_is_indexed_ahead(chat, organisation, monkeypatch):
    chat.ask("Zebra").finish()
    waiting = SearchEntry.objects.of(organisation.id).filter(terms=None)
    sweeping.sweep()
    assert waiting.count() == 3
    monkeypatch.setattr(sweeping, "BACKLOG_ENTRIES", 3)
    sweeping.sweep()
    assert waiting.count() == 0 and hits(chat, "zebra")


def test_old_and_very_long_messages_are_found(chat, model, monkeypatch):
    model.replies(says([" ".join(f"{n:05}{'x' * 40}" for n in range(30_000))]))
    old = chat.ask("Zebra").finish()
    chat.ask("Newer").finish()
    monkeypatch.setattr(services, "RECENT_ENTRIES", 2)
    monkeypatch.setattr(services, "BATCH_ENTRIES", 2)

    found = services.search(chat.person.actor, services.SearchQuery(q="24000x"))

    assert [str(hit.message_id) for hit in found] == [old.message_id]


@settings(derandomize=True, max_examples=300, database=None)
@given(st.text(st.characters(exclude_categories=["Cs"], max_codepoint=0x2FFFF), max_size=30))
def test_a_text_is_found_by_itself(text):
    asked, held = terms_of(text, asking=True), terms_of(text)

    assert set(asked) <= set(held)
    assert not set("".join(held)) & set("'\\\0 ")
    assert bool(marked(snippet(text, asked).model_dump())) == bool(asked)
