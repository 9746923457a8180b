"""What is downloaded once per machine and shared between homes."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

from koinon.embedded.locks import lock
from koinon.home import StartError


def cache_folder() -> Path:
    if chosen := os.environ.get("KOINON_CACHE"):
        folder = Path(chosen)
    elif os.geteuid() == 0:
        # Root runs PostgreSQL as another user, who could not reach programs under /root.
        folder = Path("/var/cache/koinon")
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache") / "koinon"
    return folder.expanduser().resolve()


def cached(name: str, build: Callable[[Path], None]) -> Path:
    """The folder `name`, which `build` fills if nobody has finished doing so before."""
    folder = cache_folder() / name
    complete = folder / ".complete"
    if complete.exists():
        return folder
    umask = os.umask(0o022)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with lock(folder.with_name(f"{name}.lock")) as held:
            # A download that outlives a killed Koinon keeps the next start waiting.
            os.set_inheritable(held.fileno(), True)
            if not complete.exists():
                # Built in place, because installed programs remember their own path.
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                complete.touch()
    except OSError as error:
        raise StartError(
            f"Cannot fill {folder} ({error}). KOINON_CACHE can name another folder."
        ) from error
    finally:
        os.umask(umask)
    return folder
