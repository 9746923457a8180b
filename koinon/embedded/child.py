"""One long-running process of a home, recorded on disk so that any command can find it."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import psutil

from koinon.home import SOURCE, Home, StartError

START_SECONDS = 120
STOP_SECONDS = 15
POLL_SECONDS = 0.02
LOG_BYTES = 10 * 2**20


def environment(home: Home) -> dict[str, str]:
    """What Koinon's own Python processes run with."""
    variables = {**os.environ, "KOINON_HOME": str(home.path), "PYTHONUNBUFFERED": "1"}
    # Without cached bytecode, every start would compile the same few thousand modules.
    variables.pop("PYTHONDONTWRITEBYTECODE", None)
    return variables


def answers(url: str) -> bool:
    """Whether a GET of one of our own addresses gives a 200. No proxy is asked."""
    parts = urlsplit(url)
    with (
        suppress(OSError, HTTPException),
        closing(HTTPConnection(parts.netloc, timeout=1)) as connection,
    ):
        connection.request("GET", parts.path)
        return connection.getresponse().status == 200
    return False


def _birth(process: psutil.Process) -> float:
    # Counted from boot, so that setting the clock does not change it.
    return process.create_time() - psutil.boot_time()


class Record:
    """Which process fills a role. Its birth time tells it from a later one with the same id."""

    stop_signal = signal.SIGTERM

    def __init__(self, home: Home, role: str) -> None:
        self.home = home
        self.role = role
        self.file = home.folder("run") / f"{role}.pid"

    def write(self, pid: int) -> None:
        draft = self.file.with_suffix(".new")
        draft.write_text(f"{pid} {_birth(psutil.Process(pid))}")
        draft.replace(self.file)

    def pid(self) -> int | None:
        """None unless that very process is alive."""
        with suppress(FileNotFoundError, ValueError, psutil.Error):
            pid, birth = self.file.read_text().split()
            process = psutil.Process(int(pid))
            same = abs(_birth(process) - float(birth)) < 0.005
            if same and process.status() != psutil.STATUS_ZOMBIE:
                return process.pid
        return None

    def alive(self) -> bool:
        return self.pid() is not None

    def send(self, number: int) -> None:
        if pid := self.pid():
            with suppress(ProcessLookupError):
                os.kill(pid, number)

    def wait_until_gone(self, deadline: float) -> None:
        while self.alive() and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)


class Child(Record):
    """Runs in a process group of its own, which its workers share."""

    def __init__(
        self, home: Home, role: str, command: Sequence[str | Path] = (), **options: Any
    ) -> None:
        super().__init__(home, role)
        self.command = command
        self.options = options
        self.log: Path | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        self.kill()
        options = {"cwd": SOURCE, "env": environment(self.home), "umask": 0o077, **self.options}
        with ExitStack() as files:
            if self.log:
                output = files.enter_context(self.log.open("ab"))
                options |= {"stdout": output, "stderr": output}
            self._process = subprocess.Popen(
                self.command, stdin=subprocess.DEVNULL, start_new_session=True, **options
            )
        self.write(self._process.pid)

    def alive(self) -> bool:
        return (self._process is not None and self._process.poll() is None) or super().alive()

    def kill(self) -> None:
        """End its whole group at once, with any workers that outlived it."""
        if group := self.pid() or self._orphaned_group():
            with suppress(ProcessLookupError):
                os.killpg(group, signal.SIGKILL)
        self.wait_until_gone(time.monotonic() + STOP_SECONDS)
        self._process = None
        self.file.unlink(missing_ok=True)

    def _orphaned_group(self) -> int | None:
        """The recorded group, if it has members that show it is still ours."""
        with suppress(OSError, ValueError, IndexError):
            group = int(self.file.read_text().split()[0])
            os.killpg(group, 0)
            for process in psutil.process_iter():
                with suppress(OSError, psutil.Error):
                    if os.getpgid(process.pid) != group:
                        continue
                    if process.environ().get("KOINON_HOME") == str(self.home.path):
                        return group
        return None

    @property
    def hold(self) -> Path:
        """While this file exists, the supervisor leaves the role down."""
        return self.file.with_suffix(".hold")


class Service(Child):
    """A program of somebody else's, with a log file and a way to ask whether it is ready."""

    def __init__(self, home: Home, role: str) -> None:
        super().__init__(home, role)
        self.log: Path = home.folder("logs") / f"{role}.log"

    def ready(self) -> bool:
        raise NotImplementedError

    def ensure_ready(self) -> None:
        """Start it unless it runs, and wait. What a crash left behind can fail the first tries."""
        deadline = time.monotonic() + START_SECONDS
        pauses = [0, 0.5, 1, 2]
        while not (self.alive() and self.ready()):
            if time.monotonic() > deadline or not (pauses or self.alive()):
                tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-8:])
                raise StartError(f"{self.role} did not start. {self.log} ends with:\n{tail}")
            if not self.alive():
                time.sleep(pauses.pop(0))
                self.start()
            time.sleep(POLL_SECONDS)

    def trim_log(self) -> None:
        with suppress(FileNotFoundError):
            if self.log.stat().st_size > LOG_BYTES:
                self.log.with_suffix(".log.1").write_bytes(self.log.read_bytes())
                os.truncate(self.log, 0)


def stop(children: Sequence[Child]) -> None:
    """Ask them all to stop, and kill what is left after a while."""
    for child in children:
        child.send(child.stop_signal)
    deadline = time.monotonic() + STOP_SECONDS
    for child in children:
        child.wait_until_gone(deadline)
        child.kill()
