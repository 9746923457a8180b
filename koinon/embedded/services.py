"""Keeps a home's PostgreSQL and Valkey up for as long as any command uses them."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from koinon.embedded.child import Child, Record, Service, environment, stop
from koinon.embedded.locks import is_locked, lock
from koinon.embedded.postgres import Postgres
from koinon.embedded.valkey import Valkey
from koinon.home import SOURCE, Home

SUPERVISED_ROLES = ("web", "generation", "jobs", "model")
ROLES = ("supervisor", *SUPERVISED_ROLES, "postgres", "redis")


def processes(home: Home) -> dict[str, int]:
    """The id of each role's process, for those that are alive."""
    return {role: pid for role in ROLES if (pid := Record(home, role).pid())}


def turn(home: Home) -> IO[str]:
    """Commands take turns to start and stop a home's processes."""
    return lock(home.folder("run") / "turn.lock")


def _users(home: Home) -> Path:
    return home.folder("run") / "users.lock"


@contextmanager
def running_services(home: Home) -> Iterator[list[Service]]:
    """Start or join the services that no URL replaces. The last user to leave stops them."""
    embedded = {"DATABASE_URL": Postgres(home), "REDIS_URL": Valkey(home)}
    services = [service for name, service in embedded.items() if not os.environ.get(name)]
    with tidied(home), lock(_users(home), shared=True):
        with turn(home):
            for service in services:
                service.ensure_ready()
        yield services


@contextmanager
def tidied(home: Home) -> Iterator[None]:
    """Tidy up after the block, however it ends."""
    with if_killed(home, "tidy"):
        try:
            yield
        finally:
            tidy(home)


def tidy(home: Home) -> None:
    """Stop the processes that nobody answers for any more."""
    with turn(home):
        if not Record(home, "supervisor").alive():
            stop([Child(home, role) for role in SUPERVISED_ROLES])
        if not is_locked(_users(home)):
            stop([Postgres(home), Valkey(home)])


@contextmanager
def if_killed(home: Home, command: str) -> Iterator[None]:
    """Have `koinon COMMAND` run if this process dies inside the block, even by `kill -9`.

    A shell waits on a pipe from this process, which the kernel closes when it dies.
    """
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", 'read _; exec "$0" -m koinon "$1"', sys.executable, command],
        cwd=SOURCE,
        env=environment(home),
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with watcher:
        try:
            yield
        finally:
            watcher.kill()
