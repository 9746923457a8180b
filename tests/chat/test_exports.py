"""A thread as PDF, Markdown and JSON."""

from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psutil
import pypdfium2
import pytest
import redis
from django.conf import settings
from markdown_it import MarkdownIt

from audit.models import Entry
from koinon.embedded import typesetter
from koinon.http import VIEW_THREADS
from tenants.confinement import confined
from tenants.errors import TooLarge
from tests.fixtures.chat import ok
from tests.fixtures.model import fails, says
from tests.fixtures.waiting import eventually

COLUMNS = range(16)
ANSWER = f"""## Overview
Plans cost $5 and $10. The root is $x = \\frac{{-b}}{{2a}}$, and **so**:

$$
\\int_0^\\infty e^{{-x^2}} dx = \\frac{{\\sqrt\\pi}}{{2}}
$$

- [x] 你好，世界 🎉 👍🏽
- [ ] Привет, नमस्ते, こんにちは, 안녕

مرحبا بالعالم، هذه فقرة باللغة العربية.

|{"|".join(f"Heading{n}" for n in COLUMNS)}|
|{"-:|" * len(COLUMNS)}
|{"|".join(f"{n},234.56" for n in COLUMNS)}|

```python
def total(rows):  # ![kept](as-it-is)
\treturn sum(1 for row in rows if row == "{"long_" * 40}END")
```
"""


@pytest.fixture(scope="module", autouse=True)
def fonts():
    typesetter.environment()  # A fresh machine downloads them outside any test's time limit.


def export(chat, run, format, **query):
    return chat.api.get(f"chat/threads/{run.thread_id}/export.{format}", params=query, timeout=90)


def pages_of(response):
    assert response.headers["Content-Type"] == "application/pdf", response.text
    pages = [page.get_textpage() for page in pypdfium2.PdfDocument(response.content)]
    for page in pages:
        edges = [page.get_rect(index)[2] for index in range(page.count_rects())]
        assert max(edges) < page.parent.get_width() - 60, "Text runs into the margin"
    return [page.get_text_range() for page in pages]


def test_a_thread_is_exported_in_every_format(chat, model, organisation):
    images = f"![chart]({model.url}/a.png) <img src='{model.url}/b.png'>"
    model.replies(
        says(["First try.\n```\nleft open"]),
        says([ANSWER + images], reasoning="Let me think."),
        fails(400, "No such thing."),
    )
    first = chat.ask("Budget <b>2027</b> / 预算").finish()
    second = first.then(parent_id=first.question_id).finish()
    second.then("And then?\n" * 40).reaches("failed")

    pdf = export(chat, first, "pdf")
    pages = pages_of(pdf)
    text = "".join("".join(pages).split())
    assert pypdfium2.PdfDocument(pdf.content).get_metadata_value("Title").startswith("Budget <b>")
    assert "Budget%20b%202027" in pdf.headers["Content-Disposition"]
    assert len(pages) > 1
    assert all(f"{number} / {len(pages)}" in page for number, page in enumerate(pages, 1))
    for wanted in ("$5and$10", "你好，世界", "15,234.56", 'END")', "Letmethink", "replyfailed"):
        assert wanted in text
    assert sum("\u0600" <= letter <= "\u06ff" for letter in text) > 25
    first_page = pypdfium2.PdfDocument(pdf.content)[0]
    assert len(list(first_page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))) == 2  # the emoji
    assert "frac" not in text and "Firsttry" not in text
    assert not [request for request in model.received if request.path_qs.endswith(".png")]

    markdown = export(chat, first, "md").text
    assert ANSWER in markdown and "> Let me think." in markdown and "First try" not in markdown
    assert "<img" not in MarkdownIt().render(markdown)
    older = export(chat, first, "md", message_id=first.message_id).text
    assert older.endswith("left open\n```\n") and "Overview" not in older
    assert ok(export(chat, first, "json"))["messages"] == chat.messages(first.thread_id)
    assert export(chat, first, "pdf", message_id=uuid4()).status_code == 404

    entries = Entry.objects.of(organisation.id).filter(action="thread.exported")
    assert entries.count() == 4 and not entries.filter(payload__contains="Budget")


def test_waiting_for_a_pdf_holds_no_view_thread_and_ends_if_the_worker_does(chat, stack):
    run = chat.ask("Hello").finish()
    worker = psutil.Process(stack.pid("jobs"))
    pool = worker.children()
    waiting = VIEW_THREADS + 2

    store = redis.from_url(settings.KOINON_REDIS_URL)
    eventually(lambda: store.exists("koinon:worker:jobs"))
    before = set(store.keys("koinon:job:*:wanted"))
    with ThreadPoolExecutor(waiting) as clients:
        for process in pool:
            process.suspend()
        replies = [clients.submit(export, chat, run, "pdf") for _ in range(waiting)]
        eventually(lambda: len(set(store.keys("koinon:job:*:wanted")) - before) == waiting)
        assert export(chat, run, "md").status_code == 200
        with stack.stopped("jobs"):
            outcomes = {(it.result().status_code, it.result().json()["code"]) for it in replies}
            store.delete(*store.keys("koinon:job:*"), "none")  # as they soon would by themselves
    assert outcomes == {(503, "QUEUE_UNAVAILABLE")}

    assert "Hello" in pages_of(export(chat, run, "pdf"))[0]


def spin(given):
    while True:
        pass


def swell(given):
    return spin(b"x" * 400 * 2**20)


def test_confined_work_is_stopped_at_its_limits():
    for function, seconds, code in (("spin", 1, "TIME_LIMIT"), ("swell", 60, "MEMORY_LIMIT")):
        with pytest.raises(TooLarge) as refusal:
            confined(f"tests.chat.test_exports.{function}", b"", seconds=seconds, mebibytes=300)
        assert refusal.value.code == code
