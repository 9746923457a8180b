"""Generative UI in the chat page: dashboards, comparisons and forms."""

import json
import re

from playwright.sync_api import expect

from tests.fixtures.datasets import workbook
from tests.fixtures.layouts import BOOKING, COMPARISON, DASHBOARD, ui
from tests.fixtures.model import calls, completion, says


def streams(components):
    """A call of `present` that arrives a component at a time."""
    pieces = ['{"components": [', *(f"{json.dumps(it)}," for it in components)]
    pieces[-1] = f"{pieces[-1][:-1]}]}}"
    deltas = [{"index": 0, "function": {"arguments": piece}} for piece in pieces]
    deltas[0] |= {"id": "call_1", "type": "function"}
    deltas[0]["function"]["name"] = "present"
    return completion([{"tool_calls": [delta]} for delta in deltas], "tool_calls")


def test_a_dashboard_appears_as_it_streams_and_shows_the_stored_values(presenter, page, model):
    scripts = []
    page.on("request", lambda request: scripts.append(request.url))
    layout = streams(DASHBOARD).held_after(7)
    model.replies(
        calls("get_order", order_id="7"), layout, says("Online sales have doubled since January.")
    )
    page.send("How are sales?")
    expect(page.get_by_role("heading", name="Sales, first half")).to_be_visible()
    revenue, orders, target = (page.locator(".ui-fact").nth(n) for n in range(3))
    expect(target).to_contain_text("96%Written by the assistant")
    expect(revenue).to_have_attribute("aria-busy", "true")
    expect(page.locator(".call")).to_have_count(1)
    assert not any("Canvas" in url for url in scripts)

    layout.release()
    page.finished()
    expect(revenue).to_contain_text("€482,310.50Source: Shop")
    expect(orders).to_contain_text("1,284")
    expect(page.get_by_role("img", name="Chart of Revenue by channel")).to_be_visible()
    expect(page.get_by_role("row", name="Jun 61,960.50")).to_be_visible()
    expect(page.locator(".call")).to_have_count(0)
    assert sum("/evidence/" in url for url in scripts) == 1
    assert any("Canvas" in url for url in scripts)
    assert page.violations() == []
    page.button("Show as a table").click()
    expect(page.get_by_role("row", name="Jan 31,200 28,400")).to_be_visible()
    revenue.get_by_role("button").click()
    expect(page.dialog).to_contain_text("get_order")
    page.keyboard.press("Escape")

    # Passing through the options by keyboard sends nothing.
    page.get_by_role("combobox", name="Region").press("ArrowDown")
    page.button("Send Region").click()
    expect(page.questions.last).to_have_text("pick regionEMEAyear 2026")
    expect(page.answers.last).to_have_text('You said: Action: pick_region "EMEA" {"year":2026}')


def test_a_comparison_and_a_booking_form_work_on_a_phone_in_the_dark(
    presenter, chat, browser, model
):
    page = browser.open(chat.person, phone=True, color_scheme="dark")
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    picture = ui("Image", src=f"{model.url}/pixel.png", alt="A")
    nonsense = [
        picture,
        ui("Icon", name="toString"),
        ui("Table", rows=3),
        ui("Text", text={"a": 1}),
        ui("Text", text="Last"),
        ui("Divider"),
        ui("Divider"),
    ]
    invalid = streams(nonsense).held_after(7)
    model.replies(invalid, calls("present", components=COMPARISON), says("Team suits you."))
    page.send("Compare the plans")
    expect(page.get_by_text("Last")).to_be_visible()
    invalid.release()
    page.finished()
    expect(page.locator(".call .status")).to_have_text("Failed")
    expect(page.locator("canvas")).to_have_count(4)
    expect(page.reply).to_contain_text("<b>Both</b>")
    assert page.locator(".scroller").evaluate("it => it.scrollWidth <= it.clientWidth")
    assert page.violations() == []
    assert not any("pixel" in url for url in requested)

    model.replies(calls("present", components=BOOKING), says("Fill this in."))
    page.button("Choose Team").click()
    page.button("Book").click()
    expect(page.locator("input:invalid")).to_have_count(1)
    page.get_by_label("Day").fill("2027-03-04")
    page.get_by_label("Terrace").check()
    page.get_by_label("Guests").press("Enter")
    entered = '{"day":"2027-03-04","guests":2,"place":"Terrace","high_chair":false}'
    expect(page.answers.last).to_have_text(
        f'You said: Action: book_table {entered} {{"venue":"Harbour"}}'
    )

    page.set_viewport_size({"width": 1280, "height": 800})
    expect(page.sidebar).to_be_visible()
    team, company = (page.button(name).bounding_box() for name in ("Choose Team", "Choose Company"))
    assert team["y"] == company["y"]


def test_a_dashboard_is_bound_to_queries_on_an_uploaded_workbook(
    organisation, chat, library, browser, model
):
    rows = [["region", "amount"], ["North", 1200.25], ["South", 800], ["North", 99.75]]
    [table] = library.add("sales.xlsx", workbook(Sales=rows))["tables"]
    organisation.apply({"agents": [{"slug": "helper", "tools": ["present"]}]})
    total = f"SELECT sum(amount) AS total, 5000 AS goal FROM {table['name']}"
    by_region = f"SELECT region, sum(amount) AS amount FROM {table['name']} GROUP BY 1 ORDER BY 1"

    def dashboard(body):
        sums, regions = (
            {"evidence": it} for it in re.findall(r"Result (\w+)\.", json.dumps(body["messages"]))
        )
        return calls(
            "present",
            components=[
                ui("Row", id="top"),
                *(
                    ui("Fact", "top", label=it.title(), source=sums, column=it)
                    for it in ("total", "goal")
                ),
                ui("Chart", variant="bar", title="Sales by region", source=regions),
                ui("Table", source=regions),
            ],
        )

    model.replies(
        calls("run_sql", sql=total) + calls("run_sql", sql=by_region),
        dashboard,
        says("North leads."),
    )
    page = browser.open(organisation.member("analyst", teams=["support"]))
    reply = page.ask("How are sales?")
    expect(reply.locator(".ui-fact")).to_have_text(
        [
            re.compile(r"Total2,100(\.00)?Source: sales.xlsx$"),
            "Goal5,000Source: sales.xlsx · partly written by the assistant",
        ]
    )
    expect(reply.get_by_role("img", name="Chart of Sales by region")).to_be_visible()
    expect(reply.get_by_role("row", name="North 1,300")).to_have_count(1)
    expect(reply.locator(".call")).to_have_count(0)
    reply.get_by_role("button", name="Source: sales.xlsx").last.click()
    expect(page.dialog).to_contain_text(by_region)
