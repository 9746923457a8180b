"""Code has nothing but its host functions, and is stopped at its limits."""

import asyncio
import os

import psutil
import pytest
from django.test import override_settings

from tenants import outbound
from tests.fixtures.waiting import eventually
from tools.kinds.python.sandbox import MAX_OUTPUT_CHARACTERS, NOT_KEPT, Refusal, Sandbox

pytestmark = pytest.mark.usefixtures("own_loop")


def run(*snippets, **functions):
    async def in_turn():
        sandbox = Sandbox()
        return [await sandbox.run(code, functions) for code in snippets]

    return outbound.run(in_turn)


def test_variables_last_and_an_error_costs_none_of_them():
    async def shout(text):
        if not text:
            raise Refusal("Say something.")
        return text.upper()

    first, broken, unreadable, last, misused, large, after = run(
        "words = [shout(w) for w in 'a b'.split()]\ndef twice(): return words * 2\nprint('set')",
        "words.append('C')\n1 / 0",
        "1 +",
        "try:\n    shout('')\nexcept RuntimeError as error:\n    print(error)\ntwice()",
        "shout(['a'])",
        "words = 'x' * 17_000_000",
        "é = 1; (len(\n  words)), é  # both",
        shout=shout,
    )

    assert (first.text, first.status) == ("set", "succeeded")
    assert (broken.status, broken.state) == ("failed", "ready")
    assert "line 2" in broken.text and "ZeroDivisionError" in broken.text
    assert "SyntaxError" in unreadable.text and unreadable.state == "ready"
    assert last.text == "Say something.\n['A', 'B', 'C', 'A', 'B', 'C']"
    assert "takes only strings" in misused.text
    assert (large.text, after.text) == (NOT_KEPT, "(3, 1)")


def test_code_reaches_no_file_setting_module_or_other_sandbox(tmp_path, monkeypatch):
    (secret := tmp_path / "secret.py").write_text("value = 'hunter2'")
    monkeypatch.setenv("SANDBOX_SECRET", "hunter2")
    run("theirs = 'hunter2'")

    attempts = run(
        f"open({str(secret)!r}).read()",
        f"open({str(secret)!r}, 'w').write('gone')",
        f"from pathlib import Path\nPath({str(tmp_path / 'new')!r}).write_text('x')",
        f"from pathlib import Path\nlist(Path({str(tmp_path)!r}).iterdir())",
        f"import os\nos.chdir({str(tmp_path)!r})\nimport secret\nsecret.value",
        "import os\nos.getenv('SANDBOX_SECRET')",
        "import socket",
        "import subprocess",
        "from django.conf import settings",
        "().__class__.__base__.__subclasses__()",
        "theirs",
    )

    assert [each.status for each in attempts] == ["failed"] * 11
    assert not any("hunter2" in each.text for each in attempts)
    assert list(tmp_path.iterdir()) == [secret] and "hunter2" in secret.read_text()


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True:\n    try:\n        pass\n    except BaseException:\n        pass", "time"),
        ("x = 'a' * 10**10", "memory"),
        ("10 ** 10 ** 10", "memory"),
        ("['a' * 10**6] * 3000", "memory"),
        ("a = [1]\nfor _ in range(80):\n    a = [a, a]\na", ""),
        ("while True:\n    print('x' * 10_000)", ""),
    ],
)
def test_a_runaway_script_is_halted(code, cause):
    with override_settings(KOINON_PYTHON_SECONDS=0.1 if cause != "memory" else 10):
        [execution] = run(code)

    assert (execution.status, execution.state) == ("failed", "halted")
    assert cause in execution.fault.lower() and len(execution.output) <= MAX_OUTPUT_CHARACTERS


def living():
    found = psutil.process_iter(["ppid", "name", "status"])
    ours = (p for p in found if (p.info["ppid"], p.info["name"]) == (os.getpid(), "monty"))
    return {p for p in ours if p.info["status"] != psutil.STATUS_ZOMBIE}


def test_cancelling_ends_the_process():
    async def cancel():
        started = asyncio.Event()

        async def start():
            started.set()

        task = asyncio.create_task(Sandbox().run("start()\nwhile True: pass", {"start": start}))
        await started.wait()
        child = max(living(), key=psutil.Process.create_time)
        while child.cpu_times().user < 0.02:
            await asyncio.sleep(0.01)
        task.cancel()
        await asyncio.wait([task])
        return child

    with override_settings(KOINON_PYTHON_SECONDS=600):
        child = outbound.run(cancel)

    eventually(lambda: child not in living())
