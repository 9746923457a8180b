"""File locks. The kernel releases them however their holder ends, so none goes stale."""

import fcntl
from pathlib import Path
from typing import IO


def lock(file: Path, *, shared: bool = False) -> IO[str]:
    """Wait for the lock. Closing the result releases it."""
    handle = file.open("a")
    fcntl.flock(handle, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    return handle


def is_locked(file: Path) -> bool:
    with file.open("a") as handle:
        try:
            fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False
