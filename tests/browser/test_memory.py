"""A folder's memory, and saving a reply as knowledge, in both languages."""

import json

import pytest
from babel.messages.pofile import read_po
from playwright.sync_api import expect

from knowledge.models import Item
from koinon.home import SOURCE
from tests.fixtures.chat import ok
from tests.fixtures.model import says


@pytest.fixture(params=["en", "es"])
def language(request):
    return request.param


@pytest.fixture
def _(language):
    if language == "en":
        return str
    with (SOURCE / "koinon/locale/es/LC_MESSAGES/djangojs.po").open("rb") as file:
        catalogue = read_po(file)
    return lambda english: catalogue[english].string


def test_memory_is_switched_on_seen_and_deleted(chat, model, browser, language, _):
    folder = ok(chat.api.post("chat/folders", json={"name": "Trip"}))["id"]
    for fact in ("I fly on <b>Monday</b>", "My seat is 14C"):
        chat.ask(fact, folder_id=folder).finish()
    page = browser.open(chat.person, f"/?folder={folder}", locale=language)
    memories = page.dialog.get_by_role("article")

    def open_memory():
        page.button("Trip").hover()
        page.choose(_("Options for %(title)s") % {"title": "Trip"}, _("Memory"))

    open_memory()
    switch = page.dialog.get_by_role("checkbox")
    expect(switch).not_to_be_checked()
    with page.expect_response(f"**/folders/{folder}"):
        switch.check()
    expect(memories).to_contain_text(["My seat is 14C", "I fly on <b>Monday</b>"])
    assert page.violations() == []
    page.button(_("Forget"), memories.first).click()
    expect(memories).to_have_count(1)
    page.button(_("Close")).click()

    model.replies(says("On Monday."))
    reply = page.ask("When do I fly?")
    page.button(_("Audit")).click()
    page.get_by_role("tab", name=_("Sources")).click()
    expect(page.get_by_role("tabpanel")).to_contain_text("I fly on <b>Monday</b>")
    page.button(_("Audit")).click()
    reply.locator("button.status-line").click()
    sent = json.dumps(model.requests[-1])
    assert "Monday" in sent and "14C" not in sent
    expect(memories).to_contain_text(["I fly on <b>Monday</b>"])
    page.button(_("Forget")).click()
    deleted = _("Remembered then, and deleted since: %(count)s") % {"count": 1}
    expect(page.dialog).to_contain_text(deleted)
    page.button(_("Close")).click()
    expect(page.button(_("Save as knowledge"))).to_have_count(0)  # for a viewer

    open_memory()
    expect(memories).to_contain_text([_("Only your question is remembered.")])
    page.button(_("Forget all")).click()
    expect(page.dialog).to_contain_text(_("Forget all of it?"))
    page.button(_("Forget all")).click()
    expect(page.dialog).to_have_count(0)
    assert ok(chat.api.get(f"chat/folders/{folder}/memories"))["results"] == []


def test_a_reply_is_reviewed_consented_to_and_saved_once(
    chat, library, model, organisation, browser, language, _
):
    browser.expects_errors("409", "ERR_FAILED")
    editor, items = chat.of(library.editor), Item.objects.of(organisation.id)
    folder = ok(editor.api.post("chat/folders", json={"name": "Work", "memory": True}))["id"]
    editor.ask("Ana approves my leave", folder_id=folder).finish()
    model.replies(says("Ask Ana first."))
    run = editor.ask("Whom do I ask?", folder_id=folder).finish()
    page = browser.open(library.editor, f"/chat/{run.thread_id}", locale=language)
    dialog, confirmations = page.dialog, []
    title, text = (dialog.get_by_role("textbox").nth(n) for n in (0, 1))
    tick = dialog.locator(".consent input")

    def press(name):
        page.button(_(name), dialog).click()

    def lose_reply(route):
        confirmations.append(route.fetch().status if confirmations else "never arrived")
        route.abort()

    # A new scope discards the review and its tick. Leaving the reply also ends the revision.
    page.button(_("Save as knowledge")).click()
    expect(text).to_have_value("Ask Ana first.")
    press("Review")
    tick.check()
    scope = {"scope": {"collection_ids": ["handbook"]}}
    ok(editor.api.put(f"chat/threads/{run.thread_id}/scope", json=scope))
    page.evaluate("dispatchEvent(new Event('online'))")  # The page reads the thread again.
    press("Review")
    expect(tick).not_to_be_checked()
    tick.check()
    with page.expect_response("**/cancel") as cancelled:
        page.keyboard.press("Control+Shift+O")
    assert cancelled.value.json()["state"] == "cancelled"
    page.go_back()

    page.button(_("Save as knowledge")).click()
    title.fill("Leave")
    text.fill("Ask your manager <i>first</i>.")
    press("Review")
    expect(dialog).to_contain_text("Ana approves my leave")
    expect(page.button(_("Save draft"))).to_be_disabled()
    assert page.violations() == []
    tick.check()
    organisation.apply({"collections": [{"slug": "handbook", "name": "Staff handbook"}]})
    press("Save draft")
    expect(page.alert).to_be_visible()  # The destination changed.
    expect(text).to_have_value("Ask your manager <i>first</i>.")

    press("Review")
    expect(tick).not_to_be_checked()
    tick.check()
    page.route("**/confirm", lose_reply)
    press("Save draft")
    press("Check save status")
    expect(dialog).to_contain_text(_("It has not been saved. You can try again."))
    assert not items.exists()
    press("Save draft")
    press("Check save status")
    expect(dialog).to_contain_text(_("“%(title)s” was saved as a draft.") % {"title": "Leave"})
    assert confirmations == ["never arrived", 200] and items.get().draft
    page.unroute("**/confirm")
    press("Done")

    page.button(_("Save as knowledge")).click()
    dialog.get_by_role("combobox").last.select_option(str(items.get().id))
    dialog.get_by_role("checkbox").check()
    press("Review")
    expect(dialog.get_by_role("region", name=_("Before"))).to_contain_text("<i>first</i>")
    expect(dialog.get_by_role("region", name=_("After"))).to_contain_text("Ask Ana first.")
    tick.check()
    press("Publish")
    expect(page.button(_("Done"))).to_be_visible()
    assert (items.get().draft, items.get().revisions.count()) == (False, 2)
