"""The page by keyboard, on a phone, in the dark, in Spanish and in the organisation's colours."""

import pytest
from playwright.sync_api import expect

from tests.fixtures.model import fails, says

ANSWER = """## Plan

See [the guide](https://example.com), `this` and $x^2$.

| a | b |
| - | - |
| 1 | 2 |

- [x] Done

```js
const total = Math.max(1, "two"); // a comment
```
"""


@pytest.mark.parametrize(
    "look",
    [{"color_scheme": "light"}, {"color_scheme": "dark"}, {"phone": True}],
    ids=["light", "dark", "phone"],
)
def test_no_screen_breaks_wcag(look, chat, organisation, model, browser):
    # The palest accent that an operator could pick.
    organisation.member("administrator").api.patch(
        "chat/branding", json={"accent": "#ffff00"}
    ).raise_for_status()
    model.replies(says(ANSWER, reasoning="Hm."), fails(401))
    thread = chat.ask("Plan it").finish().then("More").reaches("failed").thread_id
    page = browser.open(chat.person, **look)
    page.box.fill("A draft")
    assert page.violations() == []

    page.goto(f"/chat/{thread}")
    expect(page.locator(".hljs-keyword")).to_be_visible()
    assert page.violations() == []
    assert page.get_by_role("region").evaluate("it => it.scrollWidth == it.clientWidth")
    page.button("Options").click()
    assert page.violations() == []
    page.keyboard.press("Escape")
    page.button("Share a copy").click()
    expect(page.get_by_role("option").first).to_be_visible()
    assert page.violations() == []
    page.keyboard.press("Escape")

    if look.get("phone"):
        page.button("Show sidebar").click()
        assert page.violations() == []
    page.choose(page.locator(".account"), "Settings")
    assert page.violations() == []


def test_the_keyboard_and_the_phone_drawer_keep_track_of_focus(page):
    page.ask("Hello")
    page.keyboard.press("Control+Shift+O")
    expect(page.replies).to_have_count(0)
    expect(page.box).to_be_focused()

    page.button("Options").press("Enter")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.dialog).to_have_accessible_name("Shared with me")
    page.keyboard.press("Escape")
    expect(page.button("Options")).to_be_focused()

    page.button("Hide sidebar").click()
    expect(page.button("Show sidebar")).to_be_focused()
    page.reload()
    expect(page.box).to_be_visible()
    expect(page.sidebar).to_have_count(0)

    page.set_viewport_size({"width": 390, "height": 780})
    expect(page.locator(".frame")).to_have_css("width", "390px")
    page.button("Show sidebar").press("Enter")
    expect(page.button("Hide sidebar")).to_be_focused()
    page.box.focus()
    expect(page.box).not_to_be_focused()
    page.keyboard.press("Escape")
    expect(page.button("Show sidebar")).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_role("link", name="Hello").click()
    expect(page.dialog).to_have_count(0)
    expect(page.answers).to_have_text(["You said: Hello"])


def test_branding_language_and_personal_instructions(chat, organisation, model, browser):
    brand = {"name": "Northwind", "assistant_name": "Nova", "accent": "#7a1fa2"}
    organisation.member("administrator").api.patch("chat/branding", json=brand).raise_for_status()
    page = browser.open(chat.person, timezone_id="Europe/Madrid")
    expect(page.sidebar).to_contain_text("Northwind")
    expect(page.box).to_have_attribute("placeholder", "Ask Nova")
    expect(page.locator("koinon-chat")).to_have_css("--koinon-accent", "#7a1fa2")

    page.choose(page.locator(".account"), "Settings")
    page.get_by_label("Language").select_option("es")
    page.get_by_label("Theme").select_option("dark")
    page.get_by_label("Personal instructions").fill("Llámame Ana.")
    page.button("Save").click()
    expect(page.sidebar).to_contain_text("Nuevo chat")

    page.reload()
    page.ask("Hola")
    expect(page.button("Regenerar")).to_be_visible()
    expect(page.locator("html")).to_have_attribute("lang", "es")
    expect(page.locator("koinon-chat")).to_have_css("color-scheme", "dark")
    prompt = model.requests[-1]["messages"][0]["content"]
    assert "Llámame Ana." in prompt and "Europe/Madrid" in prompt
