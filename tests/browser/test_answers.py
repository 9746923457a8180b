"""How answers look and behave while they stream, and what copying them gives."""

from playwright.sync_api import expect

from tests.fixtures.model import says
from tests.fixtures.waiting import eventually

CODE = "def f():\r\n\treturn '<b>&amp;</b>'  # " + "wide " * 60 + "\r\n"
RICH = f"""It costs $5 and $10, so $x^2$ is `inline`.

$$
\\frac{{a}}{{b}} = \\boxed{{c}}
$$

| Item | Price |
| --- | --: |
| Tea | 3 |

- [x] Boil water
- [ ] Pour

![chart](http://127.0.0.1:9/chart.png?secret=1) <img src=x onerror=alert(1)>

~~~py
{CODE}~~~

````
```js
const unlabelled = true;
```
````
"""


def test_rich_answers_are_drawn_safely_and_copied_exactly(page, model, stack):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    model.replies(says(RICH, reasoning="Let me think."))
    reply = page.ask("Show me everything")

    expect(reply.locator("p").first).to_contain_text("It costs $5 and $10")
    expect(reply.locator("math")).to_have_count(2)
    expect(reply.get_by_role("cell", name="3")).to_have_css("text-align", "right")
    assert [box.is_checked() for box in reply.get_by_role("checkbox").all()] == [True, False]
    expect(reply.get_by_role("link", name="chart")).to_be_visible()
    expect(reply.locator("img, b")).to_have_count(0)

    python, unlabelled = reply.locator(".code").all()
    expect(python.locator(".code-header")).to_contain_text("py")
    expect(python.locator(".hljs-keyword").first).to_have_text("def")
    assert python.locator("pre").evaluate("pre => pre.scrollWidth > pre.clientWidth")
    assert unlabelled.locator("pre").text_content() == "```js\nconst unlabelled = true;\n```\n"
    expect(unlabelled.locator("[class^=hljs]")).to_have_count(0)

    page.button("Copy code", python).click()
    eventually(lambda: page.clipboard() == CODE)
    page.button("Copy as Markdown").click()
    eventually(lambda: page.clipboard() == RICH)
    page.evaluate("Object.defineProperty(window, 'isSecureContext', {value: false})")  # Plain HTTP
    page.button("Copy as formatted text").click()
    eventually(lambda: "Item\tPrice\nTea\t3" in page.clipboard())
    assert "<td>Tea</td>" in page.clipboard("text/html")

    expect(reply).not_to_contain_text("Let me think.")
    reply.get_by_text("Reasoning").click()
    expect(reply).to_contain_text("Let me think.")
    assert all(url.startswith(stack.url) for url in requested)


def test_scroll_and_selection_stay_put_and_the_answer_is_announced_once(page, model):
    lines = [f"Paragraph {number}.\n\n" for number in range(60)]
    first = says([*lines, "Select these words", " and more", "\n\n```\nopen fence"]).held_after(61)
    second = says(lines * 2).held_after(60)
    model.replies(first, second)
    scroller = page.get_by_role("region", name="Conversation")
    page.locator(".announcer").evaluate(
        """region => new MutationObserver(() => {
            if (region.textContent) (window.heard ??= []).push(region.textContent)
        }).observe(region, {childList: true, characterData: true, subtree: true})"""
    )

    page.send("Write a lot")
    words = page.reply.get_by_text("Select these words")
    expect(words).to_be_in_viewport()
    words.dblclick(position={"x": 10, "y": 10})
    page.wait_for_function("() => String(getSelection()) == 'Select'")
    top = scroller.evaluate("it => it.scrollTop")
    first.release()
    expect(page.finished().locator("pre")).to_have_text("open fence")
    expect(words).to_have_text("Select these words and more")
    assert page.evaluate("String(getSelection())") == "Select"
    assert scroller.evaluate("it => it.scrollTop") == top
    [heard] = page.wait_for_function("() => window.heard").json_value()
    assert heard.startswith("Paragraph 0.") and heard.endswith("open fence")

    page.send("More")
    expect(page.replies).to_have_count(2)
    expect(page.reply.get_by_text("Paragraph 59.")).to_be_in_viewport()
    top = scroller.evaluate("it => (it.scrollTop -= 300, it.scrollTop)")
    second.release()
    page.finished()
    assert scroller.evaluate("it => it.scrollTop") == top
    page.button("Go to the end").click()
    expect(page.reply.get_by_text("Paragraph 59.").last).to_be_in_viewport()


def test_enter_does_not_send_during_composition_or_with_shift(page, model):
    page.box.focus()
    keyboard = page.context.new_cdp_session(page.page)
    keyboard.send(
        "Input.imeSetComposition", {"text": "にほん", "selectionStart": 3, "selectionEnd": 3}
    )
    keyboard.send(
        "Input.dispatchKeyEvent",
        {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13},
    )
    keyboard.send("Input.insertText", {"text": "日本"})
    page.keyboard.press("Shift+Enter")
    page.keyboard.type("ok")
    page.keyboard.press("Enter")
    page.finished()
    assert [request["messages"][-1]["content"] for request in model.requests] == ["日本\nok"]
