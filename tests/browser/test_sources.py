"""From a file in the Library, or a private one, to a citation that the page has checked."""

import json
import re
from io import BytesIO

import pypdfium2
from PIL import Image
from playwright.sync_api import expect

from tests.fixtures.chat import ok
from tests.fixtures.model import calls, says
from tests.fixtures.waiting import eventually

LEAVE = "# Leave\n\nEveryone has 25 days of paid leave a year. Ask your manager <b>first</b>.\n"
DROP = """(area, [name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    area.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""
PASTE = """(box, bytes) => {
    const clipboardData = new DataTransfer();
    clipboardData.items.add(new File([new Uint8Array(bytes)], "image.png", {type: "image/png"}));
    box.dispatchEvent(new ClipboardEvent("paste", {clipboardData, cancelable: true}));
}"""


def citing(template):
    """A reply in which REF stands for the reference to the last search's best passage."""

    def reply(body):
        last = body["messages"][-1]["content"]
        return says(template.replace("REF", re.search(r"ref:\w+:1", json.dumps(last))[0]))

    return reply


def files(**contents):
    return [
        {"name": name.replace("_", "."), "mimeType": "text/plain", "buffer": text.encode()}
        for name, text in contents.items()
    ]


def upload(page, menu, item, chosen):
    with page.expect_file_chooser() as chooser:
        page.choose(menu, item)
    chooser.value.set_files(chosen)


def row(page, name):
    return page.get_by_role("row").filter(has_text=name)


def test_an_upload_becomes_a_checked_citation(chat, organisation, model, browser):
    browser.expects_errors("404")
    editor = organisation.member("editor", teams=["support"])
    assert chat.person.client.get("/library/").status_code == 403
    library = browser.open(editor)
    library.get_by_role("link", name="Library").click()
    library.button("Make a collection").click()
    library.get_by_label("Name").fill("Handbook")
    library.get_by_label("Support").check()
    assert library.violations() == []
    library.button("Create").click()
    expect(library.get_by_role("heading", level=1)).to_have_text("Handbook")
    upload(library, "Add", "Upload files", files(leave_md=LEAVE, broken_pdf="No PDF"))
    expect(row(library, "leave.md")).to_contain_text("Ready", timeout=110_000)
    expect(row(library, "broken.pdf")).to_contain_text("The file is damaged")
    assert library.violations() == []

    model.replies(
        calls("search_knowledge", query="paid leave"),
        calls("search_knowledge", query="days of leave"),
        citing(
            'You have **25 days** [REF "25 days of paid leave"]. Unused days are *paid out* '
            '[REF "unused days are paid out"]. Type `leave [REF]`.'
        ),
    )
    page = browser.open(chat.person)
    reply = page.ask("How much leave do I have?")
    expect(reply.locator(".badge")).to_have_text(["1", "Unsupported"])
    assert "".join(reply.locator(".unsupported").all_text_contents()) == "Unused days are paid out "
    reply.get_by_text("Retrieved in 2 steps").click()
    expect(reply.locator(".steps .row")).to_contain_text(["leave.md", "leave.md"])
    assert page.violations() == []

    badge = page.button("Source 1: leave.md")
    badge.click()
    expect(page.dialog.locator("mark")).to_have_text("25 days of paid leave")
    original = page.get_by_role("link", name="Open the original").get_attribute("href")
    assert page.request.get(original).text() == LEAVE
    assert page.violations() == []
    page.keyboard.press("Escape")
    expect(badge).to_be_focused()

    page.button("Copy as Markdown").click()
    thread = page.url.rpartition("/")[2]
    for copy in (eventually(page.clipboard), chat.api.get(f"chat/threads/{thread}/export.md").text):
        assert "**25 days** [1]. Unused days are *paid out* [Unsupported]." in copy
        assert "- [1] leave.md: “25 days of paid leave”" in copy
    pdf = pypdfium2.PdfDocument(chat.api.get(f"chat/threads/{thread}/export.pdf").content)
    printed = " ".join(pdf[0].get_textpage().get_text_bounded().split())
    assert "Unsupported" in printed and "leave.md: “25 days of paid leave”" in printed

    basic = browser.open(chat.person, f"/basic/{thread}", java_script_enabled=False)
    expect(basic.locator(".markdown .badge")).to_have_text(["1", "Unsupported"])
    assert "".join(basic.locator(".unsupported").all_text_contents()) == "Unused days are paid out "
    basic.get_by_role("link", name="leave.md").first.click()
    expect(basic.locator("mark")).to_have_text("25 days of paid leave")

    # The old answer keeps the words that it cited, until the reader may no longer read the file.
    upload(library, "Options for leave.md", "Replace the file", files(leave_md="Now 30 days."))
    expect(row(library, "leave.md")).to_contain_text(re.compile(r"Ready\s*12 B"))
    badge.click()
    expect(page.dialog).to_contain_text("has been replaced since")
    expect(page.dialog.locator("mark")).to_have_text("25 days of paid leave")
    page.keyboard.press("Escape")
    library.choose("Options for leave.md", "Make draft")
    expect(row(library, "leave.md")).to_contain_text("Draft")
    badge.click()
    expect(page.dialog).to_contain_text("This source is no longer available")
    assert basic.request.get(basic.url).status == 404


def test_an_editor_keeps_the_library_in_order(library, browser, tmp_path):
    folder = tmp_path / "Policies"
    for name in ("travel.md", "2026/pay.md", ".git/config.txt"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"Code ERR-4012 is in {name}.")
    handbook = ok(library.api.patch("collections/handbook", json={"privacy_level": 60}))
    page = browser.open(library.editor, f"/library/?collection={handbook['id']}")
    upload(page, "Add", "Upload a folder", folder)
    page.locator(".cards").get_by_role("link", name="Policies").click()
    expect(page.locator(".heading .tag").first).to_contain_text(re.compile("from handbook", re.I))
    expect(row(page, "travel.md")).to_contain_text("Ready", timeout=110_000)

    (folder / "travel.md").write_text("Take the train.")
    page.go_back()
    upload(page, "Add", "Upload a folder", folder)
    page.locator(".cards").get_by_role("link", name="Policies").click()
    expect(row(page, "travel.md")).to_contain_text(re.compile(r"Ready\s*15 B"))
    assert len(ok(library.api.get("items"))["results"]) == 2
    row(page, "travel.md").locator(".title").click()
    expect(page.dialog.get_by_role("listitem")).to_have_count(2)
    assert page.violations() == []
    page.keyboard.press("Escape")

    page.choose("Add", "Upload as drafts")
    page.locator("main").evaluate(DROP, ["<i>memo.txt", "Bicycles are lent for free."])
    expect(row(page, "<i>memo.txt")).to_contain_text("Draft")
    assert "<i>memo.txt" not in library.finds("bicycles")
    page.get_by_label("Select all").check()
    page.button("Publish").click()
    expect(row(page, "<i>memo.txt")).to_contain_text("Ready")
    page.button("Move").click()
    page.dialog.get_by_role("combobox").select_option(handbook["id"])
    page.button("Move", page.dialog).click()
    expect(page.get_by_text("Drop files or folders here")).to_be_visible()

    page.get_by_role("searchbox").fill("ERR-4012")
    page.locator(".hit").first.click()
    expect(page.dialog).to_contain_text("Code ERR-4012 is in 2026/pay.md.")
    page.keyboard.press("Escape")
    page.get_by_role("searchbox").fill("memo")
    page.locator(".results .row:not(.hit)").click()
    page.choose(page.button("Options for <i>memo.txt", page.dialog), "Delete")
    page.button("Delete", page.dialog).click()
    expect(page.locator("tbody tr")).to_contain_text(["travel.md"])
    expect(row(page, "memo")).to_have_count(0)


def test_files_and_picked_sources_go_with_a_question(chat, library, model, browser):
    leave = library.add("leave.md", LEAVE)
    page = browser.open(chat.person)
    chips, send = page.locator(".tray .file[data-state]"), page.button("Send")
    page.box.fill("Sum up")
    with page.expect_response(re.compile("/files$")) as stored:
        upload(page, "Add files or sources", "Attach files", files(broken_pdf="No PDF"))
    page.locator("main").evaluate(DROP, ["my notes.txt", "The launch is on Tuesday."])
    expect(chips).to_contain_text(["The file is damaged", "Ready"])
    expect(send).to_be_disabled()
    assert page.violations() == []
    page.button("Remove broken.pdf").click()
    broken = f"{stored.value.url}/{stored.value.json()['id']}"
    eventually(lambda: chat.api.get(broken).status_code == 404)
    assert ok(chat.api.get("chat/threads?started=true"))["results"] == []

    page.choose("Add files or sources", "Pick sources")
    page.get_by_label("leave.md").check()
    assert page.violations() == []
    page.button("Use these").click()
    chips.get_by_text("my notes.txt").click()
    expect(page.box).to_have_value("Sum up @my notes.txt ")
    send.click()
    page.finished()
    assert "The launch is on Tuesday." in json.dumps(model.requests[-1])
    expect(chips).to_have_count(0)
    expect(page.locator(".tray")).to_contain_text("leave.md")
    (thread,) = ok(chat.api.get("chat/threads"))["results"]
    assert thread["scope"]["item_ids"] == [leave["id"]]
    mention = page.questions.get_by_role("link", name="@my notes.txt")
    assert page.request.get(mention.get_attribute("href")).text() == "The launch is on Tuesday."

    Image.new("RGB", (8, 8)).save(picture := BytesIO(), "PNG")
    page.box.evaluate(PASTE, list(picture.getvalue()))
    expect(chips).to_contain_text(["Ready"])
    page.get_by_role("link", name="New chat").click()
    expect(page.locator(".tray")).to_have_count(0)

    (notes,) = (part for part in chat.messages(thread["id"])[0]["parts"] if part["type"] == "file")
    ok(chat.api.delete(f"chat/threads/{thread['id']}/files/{notes['file_id']}"))
    page.go_back()
    expect(page.locator(".attached")).to_have_text("my notes.txtNo longer available")
    expect(page.questions.get_by_role("link")).to_have_count(0)
    page.button("Stop limiting the sources").click()
    expect(page.locator(".tray")).to_have_count(0)
    assert ok(chat.api.get(f"chat/threads/{thread['id']}"))["scope"] is None


def test_a_verified_answer_is_shown_only_if_its_seal_holds(
    chat, library, organisation, model, browser
):
    words = "Se pagan *25 días* 🏖️ al año"
    library.add("permisos.txt", f"Vacaciones. {words}, sin excepciones.")
    organisation.apply({"agents": [{"slug": "helper", "answer_mode": "verified"}]})
    search = calls("search_knowledge", query="vacaciones")
    model.replies(search, says("NONE"), calls("search_knowledge", query="días"))
    model.replies(citing(f'[REF "{words}"]'))
    page = browser.open(chat.person, locale="es")
    page.add_init_script("delete Crypto.prototype.subtle")  # as on plain HTTP
    page.reload()

    page.send("¿Hay piscina?")
    expect(page.finished("failed")).to_contain_text("Las fuentes no tienen la respuesta.")
    expect(page.locator(".notice.danger")).to_have_count(0)
    page.send("¿Cuántos días?")
    expect(page.finished().locator(".sealed")).to_contain_text(f"“{words}”")
    expect(page.reply).to_contain_text("Verificada")
    assert page.violations() == []
    page.button("Fuente 1: permisos.txt").click()
    expect(page.dialog.locator("mark")).to_have_text(words)

    basic = browser.open(chat.person, f"/basic/{page.url.rpartition('/')[2]}")
    expect(basic.locator(".no-answer")).to_be_visible()
    expect(basic.locator(".verified")).to_contain_text(f"“{words}”")

    def alter(route):
        route.fulfill(response=(reply := route.fetch()), body=reply.text().replace("25 d", "26 d"))

    page.route("**/branch*", alter)
    page.reload()
    expect(page.alert).to_contain_text("no coincide con su sello")
    expect(page.reply).not_to_contain_text("26")


def test_files_and_sources_need_no_javascript(chat, library, model, browser):
    leave = library.add("leave.md", LEAVE)
    page = browser.open(chat.person, "/basic/", java_script_enabled=False)
    page.box.fill("Sum <b>up")
    page.button("Files and sources").click()
    page.locator("[type=file]").set_input_files(files(notes_txt="On Tuesday.", broken_pdf="No PDF"))
    page.button("Attach").click()
    expect(page.locator(".line small")).to_contain_text(["Ready", "The file is damaged"])
    page.button("Remove broken.pdf").click()
    expect(page.locator(".line small")).to_have_text(["Ready"])
    page.get_by_label("leave.md").check()
    page.button("Use these").click()

    expect(page.box).to_have_value("Sum <b>up")
    page.button("Send").click()
    expect(page.locator("article.assistant")).to_have_attribute("data-state", "completed")
    assert "On Tuesday." in json.dumps(model.requests[-1])
    expect(page.locator("article.user").get_by_role("link")).to_have_text("notes.txt")
    expect(page.get_by_role("checkbox")).to_have_count(0)
    expect(page.box).to_have_value("")
    (thread,) = ok(chat.api.get("chat/threads"))["results"]
    assert thread["scope"]["item_ids"] == [leave["id"]]
    page.button("Files and sources (limited)").click()
    expect(page.get_by_label("leave.md")).to_be_checked()
