"""Editing, regenerating and continuing: each adds to a thread, and nothing is overwritten."""

from playwright.sync_api import expect

from tests.fixtures.model import fails, says
from tests.fixtures.waiting import eventually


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


def test_a_reply_is_rated_and_regenerated_with_another_experience(page, chat, organisation, model):
    helpdesk = {"slug": "helpdesk", "agent": "helper", "system_prompt": "You are the help desk."}
    organisation.apply({"experiences": [helpdesk]})
    operator = organisation.member("operator")
    page.ask("My screen is blank")

    page.button("Bad reply").click()
    page.button("Say why").click()
    expect(page.get_by_label("Comment", exact=True)).to_be_disabled()
    assert "blank" not in operator.api.get("chat/feedback").text
    page.get_by_role("checkbox").check()
    page.get_by_label("Comment", exact=True).fill("It only repeated me")
    page.button("Save").click()
    expect(page.dialog).to_have_count(0)
    assert "It only repeated me" in operator.api.get("chat/feedback").text
    page.reload()
    expect(page.button("Bad reply")).to_have_attribute("aria-pressed", "true")

    page.choose("Regenerate with", "Help desk")
    expect(page.reply.locator(".switcher")).to_have_text("2 / 2")
    page.finished()
    page.choose("Help desk", "Standard chat")
    page.ask("Thanks")
    prompts = [request["messages"][0]["content"] for request in model.requests]
    assert ["help desk" in prompt for prompt in prompts] == [False, True, False]


def test_a_branch_is_shared_revoked_and_exported(page, organisation, model, browser):
    browser.expects_errors("status of 404")
    colleague = organisation.member(teams=["sales"])
    model.replies(says("For sales"), says("Not for sales"))
    page.ask("Our plan")
    page.button("Regenerate").click()
    expect(page.answers).to_have_text(["Not for sales"])
    page.button("Previous version").click()
    expect(page.answers).to_have_text(["For sales"])

    page.button("Share a copy").click()
    page.get_by_role("combobox").fill("sal")
    page.get_by_role("option", name="sales").click()
    page.button("Share").click()
    page.button("Copy link").click()
    expect(page.button("Copied")).to_be_visible()
    link = eventually(page.clipboard)

    reader = browser.open(colleague)
    reader.choose("Options", "Shared with me")
    reader.get_by_role("link", name="Our plan").click()
    expect(reader.answers).to_have_text(["For sales"])
    expect(reader.box).to_have_count(0)
    assert link.startswith(reader.url)

    page.button("Revoke").click()
    expect(page.button("Revoke")).to_have_count(0)
    reader.goto(link)
    expect(reader.alert).to_contain_text("no longer shared")

    page.button("Close").click()
    files = {}
    for kind in ("Markdown", "JSON", "PDF"):
        with page.expect_download() as download:
            page.choose("Options", f"Export as {kind}")
        files[download.value.suggested_filename] = download.value.path().read_bytes()
    assert b"For sales" in files["Our plan.md"] and b"Not for" not in files["Our plan.md"]
    assert b"Not for sales" in files["Our plan.json"]
    assert files["Our plan.pdf"].startswith(b"%PDF")
