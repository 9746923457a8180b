"""From a messy workbook to a figure in a sentence, its chart and its SQL."""

import json
import re

import pypdfium2
from PIL import Image
from playwright.sync_api import expect

from tests.browser.test_sources import files, row, upload
from tests.fixtures.datasets import messy_workbook
from tests.fixtures.model import calls, says

SQL = "SELECT Region, sum(Amount) AS total FROM sales GROUP BY 1 ORDER BY 1"


def stating(template):
    """A reply in which REF stands for the reference to the first total."""

    def reply(body):
        found = re.search(r"\[ref:\w+:1:total\]", json.dumps(body["messages"][-1]))
        return says(template.replace("REF", found[0]))

    return reply


def test_a_messy_workbook_becomes_a_checked_figure(chat, library, model, browser):
    page = browser.open(library.editor)
    page.get_by_role("link", name="Library").click()
    page.get_by_role("link", name="handbook").first.click()
    book = {"name": "q1.xlsx", "mimeType": "application/zip", "buffer": messy_workbook()}
    upload(page, "Add", "Upload files", [book])
    expect(row(page, "q1.xlsx")).to_contain_text("Ready", timeout=60_000)
    row(page, "q1.xlsx").get_by_text("q1.xlsx").click()
    expect(page.get_by_role("table", name="First rows")).to_contain_text("0122026-02-030.30")
    page.get_by_text("How it was read").click()
    expect(page.dialog).to_contain_text("Row 8 is a total, and was left out")
    with page.expect_response(lambda reply: reply.request.method == "PATCH"):
        page.get_by_label("Description of Amount").fill("Euros, before tax")
        page.keyboard.press("Tab")
    assert page.violations() == []
    page.get_by_role("tab", name="Targets").click()
    page.get_by_label("Type of Target").select_option("Text")
    expect(page.dialog).to_contain_text("a person set its type to text", timeout=60_000)

    model.replies(
        calls("read_schema", table="sales"),
        calls("run_sql", sql=SQL),
        stating("The North sold REF. Yes, REF."),
    )
    page.goto("/")
    reply = page.ask("What did the North sell?")
    expect(page.answers.last).to_contain_text("The North sold 1200.40")
    assert "Euros, before tax" in json.dumps(model.requests[-1])
    card = reply.locator(".result")
    expect(card).to_have_count(1)
    expect(card.get_by_role("table")).to_contain_text("North1200.40South800.25")
    with page.expect_download() as saved:
        page.button("Download as CSV").click()
    assert "North,1200.40" in saved.value.path().read_text("utf-8")

    card.get_by_role("tab", name="Chart").click()
    expect(card.get_by_role("img", name="Chart of total")).to_be_visible()
    with page.expect_download() as saved:
        page.button("Save as an image").click()
    assert len(Image.open(saved.value.path()).getcolors(2**24)) > 10
    assert page.violations() == []

    page.button("Source 1: q1.xlsx").click()
    expect(page.dialog.locator("mark")).to_have_text("1200.40")
    expect(page.dialog.locator("pre")).to_have_text(SQL)
    page.dialog.get_by_text("q1.xlsx, sheet Sales").click()
    expect(page.dialog).to_contain_text("not to a row or a cell")
    assert page.violations() == []

    thread = page.url.rpartition("/")[2]
    pdf = pypdfium2.PdfDocument(library.api.get(f"chat/threads/{thread}/export.pdf").content)
    assert "800.25" in pdf[0].get_textpage().get_text_range()
    page.goto(f"/basic/{thread}")
    page.get_by_text("Retrieved").click()
    expect(page.get_by_role("table")).to_contain_text("800.25")
    with page.expect_download() as saved:
        page.get_by_role("link", name="XLSX").click()
    assert saved.value.suggested_filename.endswith(".xlsx")


def test_a_private_table_asks_before_it_is_sent(chat, organisation, model, browser):
    page = browser.open(organisation.member("analyst", teams=["support"]), phone=True)
    upload(
        page,
        "Add files or sources",
        "Attach files",
        files(days_csv="Day,n\n03/04/2026,1\n05/06/2026,2\n"),
    )
    page.button("Month first").click(timeout=60_000)
    page.button("Import").click()
    expect(page.locator(".tray .file")).to_contain_text("Ready", timeout=60_000)
    sql = "SELECT max(day) AS total, max(n) * 9007199254740993 AS long FROM days"
    model.replies(calls("run_sql", sql=sql), stating("Until REF."))

    reply = page.ask("Until when?")

    expect(reply).to_contain_text("Until 2026-05-06")
    expect(reply.get_by_role("table")).to_contain_text("18014398509481986")
    expect(reply.get_by_role("tab")).to_have_text(["Table", "SQL"])
