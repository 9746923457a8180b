"""Measures the chat page in Chromium: `python -m bench.page [FIGURE...]`.

It starts its own server, needs a built page and the development requirements, and exits with 1
if a figure misses its target.
"""

import argparse
import os
import re
import statistics
import tempfile
from datetime import timedelta
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from uuid import uuid4

import django
from playwright.sync_api import sync_playwright

from bench.servers import koinon
from tests.fixtures.browser import DESKTOP, ChatPage, launch
from tests.fixtures.model import ScriptedModel, says

TOKENS = 10_000
ROUNDS = 9
PROSE = "The **cache** keeps each `entry` until it expires, and then asks the origin again. "
CODE = """def fetch(key: str, ttl: int = 60) -> bytes:
    # Expired entries are read again.
    if (entry := cache.get(key)) and entry.age < ttl:
        return entry.value
    return origin.read(f"/items/{key}")

"""
SECTION = f"""## Caching

{PROSE * 3}

- {PROSE}
- {PROSE}

| Key | Age |
| --- | --: |
| users | 12 |

```python
{CODE * 2}```

"""
# An opening, then a text that repeats, so that the first and last tenths hold the same things.
ANSWERS = {
    "prose, lists, tables and code": ("", SECTION),
    "one code block": ("```python\n", CODE),
    "one list": ("", f"- {PROSE}\n"),
    "one paragraph": ("", PROSE),
}

COUNT_RECEIVED = """
window.received = 0;
WebSocket = class extends WebSocket {
    constructor(url) {
        super(url);
        this.addEventListener("message", ({data}) => {
            for (const it of JSON.parse(data)) received += (it.value ?? it).text?.length ?? 0;
        });
    }
};
window.longestKey = 0;
new PerformanceObserver(list => {
    for (const {name, duration} of list.getEntries()) {
        if (name.startsWith("key")) longestKey = Math.max(longestKey, duration);
    }
}).observe({type: "event", durationThreshold: 16});
"""
# Milliseconds from now (or from the navigation) until the frame after `selector` matches.
UNTIL_PAINTED = """
window.untilPainted = (selector, start = performance.now()) => new Promise(resolve => {
    const look = () => {
        if (!document.querySelector("koinon-chat")?.shadowRoot?.querySelector(selector)) {
            return requestAnimationFrame(look);
        }
        setTimeout(() => resolve(performance.now() - start));
    };
    requestAnimationFrame(look);
});
window.sidebarPainted = untilPainted("nav li a", 0);
"""
TYPE_AND_WAIT = """(box, words) => {
    const painted = untilPainted("[role=option] mark");
    box.value = words;
    box.dispatchEvent(new Event("input"));
    return painted;
}"""
# The page waits this long for more typing. Counting it would flatter the ratio.
SEARCH_PAUSE_MS = 120


class Bench:
    def __init__(self, chromium, server, model, rate):
        self.chromium, self.server, self.model, self.rate = chromium, server, model, rate
        self.missed = False

    def member(self, index):
        from tenants.models import Member, Tenant

        members = Member.objects.of(Tenant.objects.get(slug="bench").id)
        return members.get(user__email=f"user{index}@example.com")

    def open(self, member):
        from django.test import Client

        (client := Client()).force_login(member.user)
        context = self.chromium.new_context(base_url=self.server.url, **DESKTOP)
        cookie = {"name": "sessionid", "value": client.cookies["sessionid"].value}
        context.add_cookies([cookie | {"url": self.server.url}])
        context.add_init_script(UNTIL_PAINTED)
        return ChatPage(context.new_page())

    def report(self, name, value, most, unit="", detail=""):
        verdict = "ok" if value <= most else "MISSED"
        self.missed |= value > most
        print(f"| {name} | {value:.3g}{unit} | {most}{unit} | {verdict} | {detail} |", flush=True)

    def compare(self, name, small, large):
        """Each argument times one round. They take turns, so that noise falls on both."""
        rounds = [(small(), large()) for _ in range(ROUNDS + 2)][2:]
        few, many = map(statistics.median, zip(*rounds, strict=True))
        self.report(name, many / few, 2, "x", f"{few:.0f} ms, then {many:.0f} ms")

    def bytes(self):
        page = self.open(self.member(0))
        page.goto("/")
        page.ask("Hello")
        files = page.evaluate("performance.getEntriesByType('resource').map(it => it.name)")
        replies = [
            page.request.head(url, headers={"Accept-Encoding": "gzip"})
            for url in files
            if re.search(r"\.(js|css)$", url)
        ]
        size = sum(int(reply.headers["content-length"]) for reply in replies)
        detail = f"{len(replies)} files, gzip"
        self.report("JS and CSS before the first answer", size / 1000, 120, " KB", detail)
        page.context.close()

    def streaming(self):
        for name, (opening, text) in ANSWERS.items():
            words = cycle(re.findall(r"\s*\w+|\s*\S|\s+", text))
            self.stream(name, [opening, *islice(words, TOKENS - 1)])

    def stream(self, name, tokens):
        """The middle of the answer is hurried. Typing covers the ninth tenth, and the ending."""
        answer = says(tokens).paced(1 / self.rate)
        # A short answer comes first, so that the first tenth runs no cold code.
        self.model.replies(says(tokens[:400]).paced(0.002), answer)
        page = self.open(self.member(0))
        page.add_init_script(COUNT_RECEIVED)
        page.goto("/")
        page.ask("Warm up")
        page.evaluate("received = 0")
        devtools = page.context.new_cdp_session(page.page)
        devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
        length = sum(map(len, tokens))

        def until(share, meanwhile=lambda: page.wait_for_timeout(100)):
            """Returns the main thread's CPU microseconds and the tokens so far."""
            while (received := page.evaluate("received") / length) < share:
                meanwhile()
            metrics = devtools.send("Performance.getMetrics")["metrics"]
            seconds = next(it["value"] for it in metrics if it["name"] == "TaskDuration")
            return seconds * 1e6, received * TOKENS

        def work_per_token(start, end):
            before, after = until(start), until(end)
            return (after[0] - before[0]) / (after[1] - before[1])

        def type_a_key():
            page.keyboard.type("a", delay=60)

        page.send("Write at length")
        first = work_per_token(0.001, 0.1)
        answer.paced(0.0001)
        until(0.7)
        answer.paced(1 / self.rate)
        until(0.8)
        until(0.89, type_a_key)
        last = work_per_token(0.9, 0.99)
        while page.reply.get_attribute("data-state") != "completed":
            type_a_key()
        page.keyboard.type("aaaaa", delay=60)

        detail = f"{first:.0f} µs a token, then {last:.0f} µs"
        self.report(f"Last tenth against first: {name}", last / first, 1.5, "x", detail)
        keys = f"{len(page.box.input_value())} keys"
        longest = max(page.evaluate("longestKey"), 16)  # Chromium reports nothing shorter.
        self.report(f"Longest key press to paint: {name}", longest, 50, " ms", keys)
        page.context.close()

    def opening(self):
        member = self.member(1)
        [short], [long] = seed(member, 1, 20), seed(member, 1, 2000)
        page = self.open(member)
        page.goto("/")

        def opens(thread):
            def timed():
                page.sidebar.get_by_role("link", name="New chat").click()
                return page.locator(f"nav a[href='/chat/{thread.id}']").evaluate(
                    """(link, id) => {
                        const painted = untilPainted(`[data-message='${id}']`);
                        link.click();
                        return painted;
                    }""",
                    str(thread.latest_message_id),
                )

            return timed

        self.compare("Opening 2,000 messages against 20", opens(short), opens(long))
        page.context.close()

    def sidebar(self):
        pages = []
        for index, count in ((2, 100), (3, 10_000)):
            seed(member := self.member(index), count, 2)
            pages.append(self.open(member))

        def loads(page):
            return lambda: page.goto("/") and page.evaluate("sidebarPainted")

        def finds(words):
            def search(page):
                page.keyboard.press("Control+k")
                page.get_by_role("option").first.wait_for()
                spent = page.get_by_role("combobox").evaluate(TYPE_AND_WAIT, words)
                page.keyboard.press("Escape")
                return spent - SEARCH_PAUSE_MS

            return [partial(search, page) for page in pages]

        self.compare("Sidebar with 10,000 threads against 100", *map(loads, pages))
        first = finds("zebra")[1]()
        print(f"| First search of 10,000 threads, which indexes them | {first:.0f} ms | | | |")
        self.compare("Search for a rare word, the same", *finds("zebra"))
        self.compare("Search for a word in every thread, the same", *finds("origin"))
        for page in pages:
            page.context.close()


def seed(member, threads, messages):
    """Finished conversations, written straight to the database. One question says "zebra"."""
    from django.db import connection
    from django.utils import timezone

    from chat.threads.models import Message, Thread
    from tenants.actor import for_member

    tenant, space = {"tenant_id": member.tenant_id}, for_member(member.id).space_id
    made, rows = [], []
    for number in range(threads):
        when = timezone.now() - timedelta(hours=number)
        thread = Thread(
            owner=member, space_id=space, title=f"Notes {number}", updated_at=when, **tenant
        )
        for seq in range(1, messages + 1):
            question = f"How does the {'zebra' if number == 50 else 'cache'} work in case {number}?"
            reply = {"role": "assistant", "run_id": uuid4(), "state": "completed"}
            rows.append(
                Message(
                    thread=thread,
                    seq=seq,
                    parent_id=thread.latest_message_id,
                    parts=[{"type": "text", "text": question if seq % 2 else SECTION}],
                    **({"role": "user"} if seq % 2 else reply),
                    **tenant,
                )
            )
            thread.latest_message_id = rows[-1].id
        thread.head = thread.folded = thread.pruned = messages
        made.append(thread)
    Thread.objects.of(member.tenant_id).bulk_create(made, batch_size=1000)
    Message.objects.of(member.tenant_id).bulk_create(rows, batch_size=1000)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    return made


def main():
    figures = ["bytes", "streaming", "opening", "sidebar"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", nargs="*", help=f"any of {', '.join(figures)}; all by default")
    parser.add_argument("--rate", type=int, default=250, help="tokens a second")
    arguments = parser.parse_args()
    if unknown := set(arguments.figures) - set(figures):
        parser.error(f"unknown figure: {', '.join(unknown)}")
    model = ScriptedModel()
    with (
        tempfile.TemporaryDirectory(prefix="koinon-bench-") as work,
        koinon(Path(work), model.url, users=4) as server,
        sync_playwright() as playwright,
    ):
        os.environ["KOINON_HOME"] = str(server.home.path)
        os.environ["DJANGO_SETTINGS_MODULE"] = "koinon.settings"
        os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright keeps an event loop here.
        django.setup()
        bench = Bench(launch(playwright), server, model, arguments.rate)
        print("| Figure | Measured | At most | | |\n| --- | --- | --- | --- | --- |")
        for figure in arguments.figures or figures:
            getattr(bench, figure)()
    raise SystemExit(bench.missed)


if __name__ == "__main__":
    main()
