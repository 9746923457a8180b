"""A plugin's element stands in for a card, and the ordinary card is back if it fails."""

import json

from playwright.sync_api import expect

from tests.fixtures.model import calls, says

TIMES = ["2027-03-04T14:00:00Z", "2027-03-04T15:00:00Z"]
TITLE = "<img src=x> Planning"


def pick():
    return calls("pick_time", title=TITLE, times=TIMES)


def test_the_example_is_switched_on_in_admin_and_answers_a_call(
    organisation, chat, browser, model, meetings
):
    operator = organisation.member("operator")
    operator.api.delete("plugins/meetings")
    admin = browser.open(operator, "/admin/tools/plugin/add/")
    admin.get_by_label("Open to every member").check()
    admin.locator("[name=_save]").click()
    expect(admin.locator("#result_list")).to_contain_text("Meetings")
    model.replies(pick(), says("Booked."), pick(), says("Another day, then."))
    page = browser.open(chat.person, timezone_id="UTC")

    page.send("Find a time")

    card = page.locator("meeting-times").last
    expect(card).to_have_attribute("data-status", "requires-action")
    expect(card.get_by_role("heading")).to_have_text(TITLE)
    assert json.loads(card.get_attribute("data-args")) == {"title": TITLE, "times": TIMES}
    assert card.get_attribute("data-tool-name") == "pick_time"
    assert card.get_attribute("data-result") is None and not page.get_by_role("form").count()
    assert page.evaluate("portalPluginAPI.call('in_my_zone', {times: []})")["labels"] == []
    page.button("Thu 04 Mar, 15:00").click()
    page.finished()
    answer = json.loads(model.requests[-1]["messages"][-1]["content"])
    assert answer["untrusted"] and answer["answer"] == {"time": TIMES[1]}
    page.reload()
    expect(card.locator("[aria-current]")).to_have_text("Thu 04 Mar, 15:00")
    assert card.evaluate("it => it.toolCall") == {
        "toolName": "pick_time",
        "args": {"title": TITLE, "times": TIMES},
        "result": answer,
        "isError": False,
        "status": "complete",
    }
    assert not page.violations()

    page.send("And the next one")
    expect(card).to_have_attribute("data-status", "requires-action")
    page.button("None of these", card).click()
    expect(card).to_have_attribute("data-status", "incomplete")
    expect(card).to_have_attribute("data-is-error", "true")


def test_a_script_that_is_missing_or_throws_leaves_the_ordinary_card(
    chat, browser, model, meetings
):
    model.replies(pick(), says("Booked."))
    run = chat.ask("Find a time").reaches("waiting")
    page = browser.open(chat.person)
    browser.expects_errors("404")
    define = "customElements.define('meeting-times', class extends HTMLElement { %s })"
    members = ("constructor", "connectedCallback", "async render")
    scripts = ["throw 1", "", *(define % f"{name}() {{ throw new Error() }}" for name in members)]

    for reply in [{"status": 404}, *({"body": script} for script in scripts)]:
        page.route(
            "**/meeting-times.js",
            lambda route, _, reply=reply: route.fulfill(content_type="text/javascript", **reply),
        )
        page.goto(f"/chat/{run.thread_id}")
        expect(form := page.get_by_role("form", name="Pick a time")).to_be_visible()

    form.get_by_label("Time").fill(TIMES[0])
    page.button("Submit", form).click()
    expect(page.finished()).to_contain_text("Booked.")
