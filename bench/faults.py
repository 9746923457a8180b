"""Breaks a busy Koinon at seeded moments, then checks that nothing was lost or done twice."""

import argparse
import asyncio
import json
import os
import random
import signal
import tempfile
import time
import uuid
from collections import Counter
from contextlib import suppress
from pathlib import Path

import aiohttp
import psutil
import psycopg
import redis
from aiohttp import web

from bench import servers
from koinon.embedded.services import processes
from koinon.embedded.supervisor import STEADY_SECONDS
from koinon.home import free_port
from tests.fixtures.events import ENDED, reduce, text_of
from tests.fixtures.model import calls, chunk, last_question, says

LEASE_SECONDS = 3
PAYMENT = {"type": "object", "properties": {"ref": {"type": "string"}}, "required": ["ref"]}
PAY = {
    "operationId": "pay",
    "requestBody": {"required": True, "content": {"application/json": {"schema": PAYMENT}}},
    "responses": {"200": {"description": "Paid"}},
}
SHOP = {
    "openapi": "3.0.0",
    "info": {"title": "Shop", "version": "1"},
    "paths": {"/pay": {"post": PAY}},
}


class Remote:
    """The model, which pays once for each question and then echoes it, and the shop."""

    def __init__(self, dice):
        self.dice = dice
        self.payments = Counter()
        self.mischief = []

    async def complete(self, request):
        body = await request.json()
        question = last_question(body)
        if body["messages"][-1]["role"] == "tool":
            script = says([f"{question} "] * 30)
        else:
            script = says("Paying. ") + calls("pay", ref=question)
            script.closing = calls("pay").closing
        mischief = self.mischief.pop() if self.mischief else None
        if mischief == "fail":
            return web.json_response({"error": {"message": "Overloaded"}}, status=503)
        response = web.StreamResponse(headers=script.headers)
        with suppress(ConnectionError):
            await response.prepare(request)
            await response.write(script.opening)
            for piece in script.pieces:
                await response.write(piece)
                await asyncio.sleep(0.05)
                if mischief == "stall":
                    await asyncio.sleep(8)
                elif mischief == "rubbish":
                    await response.write(chunk({"content": "\0"}) + b"data: {\xff\n\n")
                if mischief:
                    return response
            await response.write(script.closing)
        return response

    async def pay(self, request):
        self.payments[(await request.json())["ref"]] += 1
        await asyncio.sleep(self.dice.uniform(0, 1))
        return web.json_response({"paid": True})


class Person:
    """Asks one question after another, as a careful client would: retrying and resuming."""

    def __init__(self, server, index):
        self.name = f"user{index}"
        headers = {"Authorization": f"Bearer {server.logins[self.name]}"}
        self.http = aiohttp.ClientSession(server.url, headers=headers)
        self.socket = None
        self.asked = {}  # thread id: (question, the events seen)

    async def call(self, method, path, **options):
        while True:
            with suppress(aiohttp.ClientError, TimeoutError):
                url, timeout = f"/api/v1/tenants/bench/chat/{path}", aiohttp.ClientTimeout(20)
                async with self.http.request(method, url, timeout=timeout, **options) as response:
                    if response.status < 500:
                        assert response.ok, await response.text()
                        return await response.json()
            await asyncio.sleep(0.3)

    async def ask_until(self, done, dice):
        while not done.is_set():
            await asyncio.sleep(dice.uniform(0, 2))
            await self.ask()

    async def ask(self):
        text = f"{self.name}-{uuid.uuid4().hex[:8]}"
        question = {"client_request_id": text, "text": text}
        thread = (await self.call("POST", "threads", json={"question": question}))["id"]
        self.asked[thread] = text, (events := [])
        while not (events and events[-1].get("state") in ENDED):
            with suppress(aiohttp.ClientError, ConnectionError):
                await self.follow(thread, events)
            await asyncio.sleep(0.2)

    async def follow(self, thread, events):
        async with self.http.ws_connect("/ws/v1/tenants/bench/chat") as self.socket:
            await self.socket.send_json(
                {"type": "subscribe", "thread_id": thread, "after": len(events)}
            )
            async for frame in self.socket:
                if frame.type is not aiohttp.WSMsgType.TEXT:
                    return
                events += [event for event in frame.json() if "seq" in event]
                if events and events[-1].get("state") in ENDED:
                    return

    async def violations(self):
        for thread, (question, events) in self.asked.items():
            stored = (await self.call("GET", f"threads/{thread}/messages"))["results"]
            whole = f"Paying. {f'{question} ' * 30}"
            if [(e["thread_id"], e["seq"]) for e in events] != [
                (thread, n + 1) for n in range(len(events))
            ]:
                yield "a gap, a repeat or another thread's event"
            elif reduce([], events) != stored:
                yield "the client's text is not the stored text"
            elif stored[-1]["state"] == "completed" and text_of(stored[-1]) != whole:
                yield "a completed answer is not whole, or is somebody else's"


class Faults:
    def __init__(self, server, remote, people, dice):
        self.server, self.remote, self.people, self.dice = server, remote, people, dice
        self.last_kill = dict.fromkeys(processes(server.home), time.monotonic())

    async def pid(self, role):
        while not (pid := processes(self.server.home).get(role)):
            await asyncio.sleep(0.1)
        return pid

    async def restart(self, role, how=signal.SIGKILL):
        old = await self.pid(role)
        # Any sooner, and the supervisor would take it for a crash loop and back off.
        await asyncio.sleep(self.last_kill.get(role, 0) + STEADY_SECONDS + 1 - time.monotonic())
        self.last_kill[role] = time.monotonic()
        os.kill(old, how)
        while await self.pid(role) == old:
            await asyncio.sleep(0.1)
        # A worker that has not yet claimed anything has nothing to lose.
        paid = self.remote.payments.total()
        while self.remote.payments.total() == paid:
            await asyncio.sleep(0.05)

    async def kill_worker(self):
        await self.restart("generation")

    async def stop_worker(self):
        await self.restart("generation", signal.SIGTERM)

    async def kill_web(self):
        await self.restart("web")

    async def restart_redis(self):
        await self.restart("redis")

    async def restart_postgres(self):
        await self.restart("postgres", signal.SIGQUIT)  # as in a crash: no checkpoint

    async def freeze_worker(self):
        worker = psutil.Process(await self.pid("generation"))
        worker.suspend()
        await asyncio.sleep(self.dice.uniform(0.5, 2 * LEASE_SECONDS))
        worker.resume()

    async def flush_redis(self):
        with redis.from_url(self.server.home.redis_url) as store:
            store.flushall()

    async def drop_sockets(self):
        for person in self.dice.sample(self.people, len(self.people) // 2):
            if person.socket and (connection := person.socket._conn) and connection.transport:
                connection.transport.abort()

    async def upset_model(self):
        self.remote.mischief += self.dice.choices(["stall", "fail", "rubbish"], k=5)


FAULTS = [name for name in vars(Faults) if name not in ("pid", "restart") and name[0] != "_"]


async def run(server, port, args):
    dice = random.Random(args.seed)
    remote, app = Remote(random.Random(args.seed)), web.Application()
    app.router.add_post("/v1/chat/completions", remote.complete)
    app.router.add_post("/pay", remote.pay)
    await (runner := web.AppRunner(app, access_log=None, shutdown_timeout=1)).setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()

    people, done = [Person(server, n) for n in range(args.streams)], asyncio.Event()
    asking = asyncio.gather(*(p.ask_until(done, random.Random(dice.random())) for p in people))
    faults, made = Faults(server, remote, people, dice), Counter()
    for name in dice.choices(args.only or FAULTS, k=args.faults):
        await asyncio.sleep(dice.uniform(0.2, 2))
        await asyncio.wait_for(getattr(faults, name)(), 180)
        made[name] += 1
    done.set()
    await asyncio.wait_for(asking, 180)

    violations = Counter([found for person in people async for found in person.violations()])
    violations["a write was sent twice"] = sum(count > 1 for count in remote.payments.values())
    with psycopg.connect(server.home.database_url) as database:
        ends = dict(
            database.execute(
                "SELECT coalesce(error->>'code', state), count(*) FROM chat_run GROUP BY 1"
            )
        )
        [(unknown,)] = database.execute("SELECT count(*) FROM chat_step WHERE state = 'unknown'")
    questions = sum(len(person.asked) for person in people)
    violations["runs and questions differ in number"] = abs(sum(ends.values()) - questions)
    await asyncio.gather(runner.cleanup(), *(person.http.close() for person in people))
    return {
        "faults": made,
        "questions": questions,
        "ends": ends,
        "writes": remote.payments.total(),
        "outcomes_unknown": unknown,
        "violations": +violations,
    }


def configuration(origin):
    shop = {"slug": "shop", "kind": "openapi", "spec_file": "shop.json", "base_url": origin}
    return {
        "providers": [{"slug": "mock", "base_url": f"{origin}/v1", "timeout_seconds": 5}],
        "tools": [shop | {"operations": "all", "approval": "never"}],
        "catalogues": [{"slug": "open", "everyone": True, "tools": ["shop"]}],
        "agents": [{"slug": "paced", "model": "paced", "tools": ["shop"]}],
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--streams", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", nargs="+", choices=FAULTS)
    args = parser.parse_args()
    os.environ["KOINON_LEASE_SECONDS"] = str(LEASE_SECONDS)  # More recoveries in the same time.

    origin, started = f"http://127.0.0.1:{(port := free_port())}", time.monotonic()
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "shop.json").write_text(json.dumps(SHOP))
        with servers.koinon(
            Path(folder), origin, users=args.streams, extra=configuration(origin)
        ) as server:
            result = asyncio.run(run(server, port, args))
    print(json.dumps(result | {"seconds": round(time.monotonic() - started)}))
    raise SystemExit(bool(result["violations"]))


if __name__ == "__main__":
    main()
