"""The basic view, in a browser without JavaScript."""

import re

from django.test import override_settings
from playwright.sync_api import expect

from chat.limits import MAX_MESSAGE_CHARACTERS
from tests.chat.test_exports import ANSWER
from tests.fixtures.chat import ok
from tests.fixtures.model import fails, says


def test_a_person_chats_without_javascript(chat, model, browser):
    browser.expects_errors("413")
    model.replies(says("It is **coming** slowly now.").held_after(3), fails(400), says("Done."))
    page = browser.open(chat.person, java_script_enabled=False)
    replies = page.locator("article.assistant")
    page.get_by_role("link", name="basic view").click()

    page.get_by_label("Help desk").check()
    page.box.fill("Where is\nmy order?")
    page.button("Send").click()
    expect(replies.locator("strong")).to_have_text("coming")
    page.get_by_role("link", name="Pause updates").click()
    page.button("Stop").click()
    expect(replies).to_contain_text("This reply was stopped.")
    assert model.requests[0]["messages"][-1]["content"] == "Where is\nmy order?"
    assert ok(chat.api.get("chat/threads"))["results"][0]["experience_id"]

    too_long = "\n" + "word " * (MAX_MESSAGE_CHARACTERS // 5)
    page.box.fill(too_long)
    page.button("Send").click()
    expect(page.alert).to_contain_text("limit")
    assert page.box.input_value() == too_long

    page.box.fill("Again?")
    page.button("Send").click()
    expect(replies.last).to_contain_text("This reply failed.")
    page.button("Try again").click()
    expect(replies.last).to_have_attribute("data-state", "completed")

    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Markdown").click()
    assert download.value.path().read_text().endswith("Done.\n")
    page.get_by_role("link", name="Chats").click()
    expect(page.get_by_role("link", name="Where is my order?")).to_be_visible()


def test_a_form_asks_once_and_the_view_is_remembered(chat, model):
    client = chat.person.client
    form = {"once": re.search('name="once" value="(.+?)"', client.get("/basic/").text)[1]}
    first, second = (client.post("/basic/", form | {"text": "Hi"}) for _ in range(2))
    [thread] = ok(chat.api.get("chat/threads"))["results"]
    assert first.url == second.url == f"/basic/{thread['id']}"
    ok(chat.api.delete(f"chat/threads/{thread['id']}"))
    late = client.post(first.url, form | {"text": "Still here"})
    assert late.status_code == 404 and "Still here</textarea>" in late.text

    assert client.get("/").status_code == 200
    with override_settings(KOINON_CHAT_UI="basic"):
        assert client.get("/").url == "/basic/"
        client.post("/basic/view", {"view": "full"})
        assert client.get("/").status_code == 200
    client.post("/basic/view", {"view": "basic"})
    assert client.get(f"/chat/{thread['id']}").url == first.url


def test_branches_are_switched_and_text_outlives_the_sign_in(chat, model):
    model.replies(says("Apples"), says("Ripe ones"), says("Pears"))
    first = chat.ask("Name a fruit").finish()
    ripe = first.then("Which?").finish()
    first.then(parent_id=first.question_id).finish()
    client, here = chat.person.client, f"/basic/{first.thread_id}"

    latest = client.get(here).text
    assert "Pears" in latest and "2 / 2" in latest and "Apples" not in latest
    older = client.get(here + re.search(r'"(\?through=.+?)"', latest)[1]).text
    assert "1 / 2" in older and f'name="parent_id" value="{ripe.message_id}"' in older

    client.logout()
    assert "login" in client.post(here, {"text": "Unsent words"}).url
    client.force_login(chat.person.user)
    assert "Unsent words</textarea>" in client.get(here).text
    assert "Unsent words" not in client.get(here).text


def test_every_layout_is_accessible(chat, model, browser):
    model.replies(says([ANSWER], reasoning="Hm."), fails(400), says("So far").held_after(1))
    run = chat.ask("Show everything").finish()
    run.then("More").reaches("failed").then("And more").reaches("running")
    for options in ({}, {"color_scheme": "dark"}, {"phone": True}):
        page = browser.open(chat.person, "/basic/", **options)
        assert page.violations() == []
        page.goto(f"/basic/{run.thread_id}?paused")
        assert page.violations() == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
