"""Keeping threads in order, and finding them again."""

from playwright.sync_api import expect

from tests.fixtures.model import says


def options_of(page, name):
    page.sidebar.get_by_text(name, exact=True).hover()
    return page.button(f"Options for {name}")


def test_folders_titles_and_the_archive(chat, model, browser):
    browser.expects_errors("status of 409")
    loose = chat.ask("Loose ends").finish().thread_id
    page = browser.open(chat.person)
    filed, unfiled = page.locator(".nested a"), page.locator(".lists > :last-child a")

    page.button("New folder").click()
    page.get_by_label("Name").fill("Taxes")
    page.get_by_label("Instructions").fill("Answer in euros.")
    page.button("Save").click()
    page.choose(options_of(page, "Taxes"), "New chat in this folder")
    assert len(chat.api.get("chat/threads").json()["results"]) == 1
    page.ask("What do I owe?")
    assert "Answer in euros." in model.requests[-1]["messages"][0]["content"]
    unfiled.drag_to(page.button("Taxes"))
    expect(filed).to_have_text(["What do I owe?", "Loose ends"])

    page.choose(options_of(page, "Loose ends"), "Rename")
    model.replies(says("Tying up"))
    page.button("Suggest a title").click()
    expect(page.get_by_label("Title")).to_have_value("Tying up")
    thread = chat.api.get(f"chat/threads/{loose}").json()
    assert thread["title"] == "Loose ends"
    chat.api.patch(
        f"chat/threads/{loose}", json={"title": "Theirs", "expected_revision": thread["revision"]}
    )
    page.button("Save").click()
    expect(page.alert).to_contain_text("Theirs")
    expect(filed).to_have_text(["What do I owe?", "Theirs"])
    page.button("Save").click()

    page.choose(options_of(page, "Tying up"), "Move to folder")
    page.button("No folder").click()
    expect(unfiled).to_have_text(["Tying up"])
    page.choose(options_of(page, "Taxes"), "Remove")
    page.button("Remove").click()
    expect(unfiled).to_have_text(["What do I owe?", "Tying up"])

    page.choose(options_of(page, "Tying up"), "Archive")
    expect(unfiled).to_have_text(["What do I owe?"])
    page.choose("Options", "Archived chats")
    page.button("Restore Tying up").click()
    page.button("Close").click()
    page.choose("Options", "Delete")
    page.button("Delete").click()
    expect(page.replies).to_have_count(0)
    expect(unfiled).to_have_text(["Tying up"])
    assert [it["id"] for it in chat.api.get("chat/threads").json()["results"]] == [loose]


def test_search_jumps_far_back_on_another_branch(chat, model, browser):
    run = first = chat.ask("Turn 0").finish()
    for turn in range(1, 26):
        run = run.then("Where is the 🦓 zebra?" if turn == 12 else f"Turn {turn}").finish()
    first.then("A later branch", parent_id=first.message_id).finish()
    page = browser.open(chat.person)
    expect(page.box).to_be_focused()

    page.keyboard.press("Control+k")
    page.get_by_role("combobox").fill("zebra")
    expect(page.get_by_role("option").locator("mark")).to_have_text("zebra")
    page.keyboard.press("Enter")
    expect(page.answers.filter(has_text="zebra")).to_be_in_viewport()
    expect(page.questions).not_to_have_count(26)

    page.button("Earlier messages").scroll_into_view_if_needed()
    expect(page.questions.first).to_have_text("Turn 0")
    expect(page.questions.first).not_to_be_in_viewport()

    page.ask("And then?")
    assert model.requests[-1]["messages"][-2]["content"] == "You said: Turn 25"
    expect(page.reply).to_be_in_viewport()
