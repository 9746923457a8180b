"""The audit beside the thread, and the proof that it hands out, in both languages."""

import pytest
from playwright.sync_api import expect

from audit import proofs
from tests.chat.test_sources import REFUNDS, SEARCH, citing
from tests.fixtures.chat import ok
from tests.fixtures.model import calls, fails, says
from tests.fixtures.waiting import eventually

SQL = "select  city, total -- <b>\r\n\tFROM sales "
SPANISH = {
    "Audit": "Auditoría",
    "Sources": "Fuentes",
    "Execution": "Ejecución",
    "Cited": "Citado",
    "Blocked": "Bloqueada",
    "Stopped": "Detenida",
    "Product help": "Ayuda del producto",
    "Download proof": "Descargar la prueba",
    "Copy code": "Copiar el código",
    "Show rows (2)": "Mostrar filas (2)",
    "Statements with evidence: 1 of 2": "Afirmaciones con evidencia: 1 de 2",
    "This audit is no longer available": "Esta auditoría ya no está disponible",
}


@pytest.mark.parametrize("language", ["en", "es"])
def test_a_reply_is_audited(language, chat, library, organisation, model, browser):
    def said(english):
        return SPANISH[english] if language == "es" else english

    browser.expects_errors("404")
    library.add("refunds.md", REFUNDS)
    library.add("sales.csv", "city,total\nLima,5\nQuito,7\n")
    chat = chat.of(organisation.member("analyst", teams=["support"]))
    model.replies(
        calls("product_help", topic="identity"),
        calls("run_sql", sql="DROP TABLE sales") + calls("run_sql", sql=SQL),
        sum((calls("search_knowledge", query=f"refunds {n}") for n in range(17)), SEARCH),
        citing('Two weeks [REF "within 14 days"]. Ask again any time.'),
        says("One two").held_after(1),
        fails(400),
    )
    run = chat.ask("Who are you?").finish().then("Refunds and sales?").finish()
    later = run.then("Go on").shows("One ")
    page = browser.open(chat.person, f"/chat/{run.thread_id}", locale=language)
    buttons, panel = page.button(said("Audit")), page.get_by_role("complementary")

    def tab(name):
        panel.get_by_role("tab", name=said(name)).click()

    expect(page.replies).to_have_count(3)
    expect(buttons).to_have_count(2)
    buttons.first.click()
    expect(panel).to_contain_text(said("Product help"))
    buttons.last.click()
    expect(panel).to_contain_text(said("Statements with evidence: 1 of 2"))
    assert page.violations() == []
    with page.expect_download() as download:
        page.button(said("Download proof")).click()
    key = ok(chat.api.get("chat/proof-key"))["public_key"]
    assert proofs.verify(download.value.path().read_bytes(), key).answer == run.text

    tab("Sources")
    expect(panel.get_by_role("heading")).to_have_text(["refunds.md", "sales.csv"])
    panel.get_by_role("button", name=said("Cited")).click()
    expect(page.dialog).to_contain_text(REFUNDS)
    page.keyboard.press("Escape")

    tab("Execution")
    steps = panel.locator(".executed > li")
    expect(steps.nth(1)).to_contain_text(said("Blocked"))
    steps.nth(19).evaluate("step => step.closest('.panel').scrollTo(0, 9999)")
    expect(steps).to_have_count(23)
    query = steps.nth(2)
    query.locator("summary").click()
    expect(query.locator("pre .lines span").first).to_have_text("select")
    assert query.locator("pre").text_content() == SQL and "Lima" not in query.text_content()
    page.button(said("Copy code"), query).click()
    page.button(said("Show rows (2)")).click()
    expect(query.get_by_role("cell")).to_have_text(["Lima", "5", "Quito", "7"])
    eventually(lambda: page.clipboard() == SQL)
    assert page.violations() == []
    page.keyboard.press("Escape")
    expect(buttons.last).to_be_focused()
    assert len(model.requests) == 5 and later.state == "running"

    later.cancel()
    later.reaches("cancelled")
    page.set_viewport_size({"width": 390, "height": 780})
    page.button(said("Audit"), page.finished("cancelled")).click()
    expect(page.dialog.locator(".outcome")).to_contain_text(said("Stopped"))
    expect(page.button(said("Download proof"))).to_have_count(0)
    page.keyboard.press("Escape")
    failed = later.then("Once more").reaches("failed")
    page.button(said("Audit"), page.finished("failed")).click()
    expect(page.dialog.locator(".outcome")).to_contain_text(failed.error)
    page.keyboard.press("Escape")
    organisation.apply({"collections": [{"slug": "handbook", "teams": []}]})
    buttons.nth(1).click()
    expect(panel).to_contain_text(said("This audit is no longer available"))
