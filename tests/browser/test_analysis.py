"""Analysis in Python folds into one line, which opens to the code and its output."""

from playwright.sync_api import expect

from tests.fixtures.model import calls


def test_opening_the_line_shows_code_and_output_as_text(organisation, page, model):
    organisation.apply({"agents": [{"slug": "helper", "analysis": True}]})
    code = "total = sum(range(10))\nprint(f'<b>{total}</b>')"
    model.replies(
        calls("python", code=code) + calls("python", code="total / 0"),
        calls("final_answer", text="It is 45."),
    )

    reply = page.ask("Add them up")

    expect(page.answers).to_have_text("It is 45.")
    reply.locator(".retrieved summary").click()
    expect(reply.locator("pre").first).to_have_text(code)
    expect(reply.locator(".printout").first).to_have_text("<b>45</b>")
    expect(reply.locator(".printout").last).to_contain_text("ZeroDivisionError")
