"""Editing, regenerating and continuing: each adds to a thread, and nothing is overwritten."""

from playwright.sync_api import expect

from tests.fixtures.model import fails, says


def test_edits_and_regenerations_are_branches(page, model):
    model.replies(says("First"), says("Second"))
    page.ask("Pick one")
    page.button("Regenerate").click()
    expect(page.answers).to_have_text(["Second"])
    expect(page.finished().locator(".switcher")).to_have_text("2 / 2")

    page.button("Previous version").press("Enter")
    expect(page.answers).to_have_text(["First"])
    expect(page.button("Next version")).to_be_focused()
    page.ask("Why?")
    assert [turn["content"] for turn in model.requests[-1]["messages"][1:]] == [
        "Pick one",
        "First",
        "Why?",
    ]

    page.button("Edit").first.click()
    editor = page.get_by_role("textbox", name="Edit your message")
    editor.fill("Pick two")
    page.reload()
    expect(editor).to_have_value("Pick two")
    editor.press("Enter")
    expect(page.answers).to_have_text(["You said: Pick two"])
    expect(page.locator(".question .switcher")).to_have_text("2 / 2")
    page.button("Previous version").click()
    expect(page.answers).to_have_text(["Second"])
    page.button("Previous version", page.reply).click()
    expect(page.answers).to_have_text(["First", "You said: Why?"])


def test_status_lines_can_be_hidden_but_a_failure_and_continue_stay(page, model):
    model.replies(fails(429, retry_after=0), says("Once upon", finish="length"), fails(401))
    reply = page.ask("Tell a story")
    expect(reply.locator(".status-line")).to_have_count(2)

    page.choose("Options", "System and context messages")
    page.reload()
    page.button("Continue").click()
    expect(page.finished("failed")).to_contain_text("This reply failed.")
    assert model.requests[-1]["messages"][-2]["content"] == "Once upon"
    expect(page.locator(".status-line")).to_have_count(0)
    expect(page.reply).not_to_contain_text("API key")
