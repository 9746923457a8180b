"""Migrates the database when the code has changed, and finds that out without loading Django."""

import hashlib
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from koinon.embedded.child import environment
from koinon.embedded.locks import lock
from koinon.embedded.progress import say
from koinon.home import SOURCE, Home, StartError

APPS = ("koinon", "chat", "tools", "knowledge", "providers", "filters", "audit", "tenants")
LIBRARY_MIGRATIONS = {
    "django": "contrib/*/migrations/*.py",
    "allauth": "*/migrations/*.py",
    "guardian": "migrations/*.py",
}


def fingerprint() -> str:
    """Changes whenever `migrate` might have something to do."""
    files = [file for app in APPS for file in (SOURCE / app).glob("migrations/*.py")]
    # What runs after them: the hooks in apps.py, and the triggers that they install.
    files += [file for app in APPS for file in (SOURCE / app).glob("apps.py")]
    files += SOURCE.glob("tenants/stamps.py")
    files += [file for app in APPS for file in sorted((SOURCE / app).rglob("triggers.py"))]
    files += SOURCE.glob("koinon/settings/*.py")  # They say which libraries' apps are installed.
    for library, pattern in LIBRARY_MIGRATIONS.items():
        if (spec := find_spec(library)) and spec.origin:
            files += Path(spec.origin).parent.glob(pattern)
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in sorted(files))).hexdigest()


def _stamp(home: Home) -> Path:
    # Kept with the data, so that it is still true of a folder restored from a backup.
    return home.path / "postgres/koinon_schema"


def forget(home: Home) -> None:
    """Somebody is migrating by hand, perhaps backwards."""
    _stamp(home).unlink(missing_ok=True)


def migrate_if_needed(home: Home) -> bool:
    """Whether the embedded database needed it. Of any other, Django is asked every time."""
    embedded = not os.environ.get("DATABASE_URL")
    stamp, current = _stamp(home), fingerprint()
    with lock(home.folder("run") / "migrate.lock"):
        if embedded and stamp.exists() and stamp.read_text() == current:
            return False
        if embedded:
            say("Updating the database's tables")
        result = subprocess.run(
            [sys.executable, "-m", "django", "migrate", "--no-input", "--skip-checks", "-v0"],
            cwd=SOURCE,
            env={"DJANGO_SETTINGS_MODULE": "koinon.settings"} | environment(home),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
        )
        if result.returncode:
            log = home.folder("logs") / "migrate.log"
            log.write_text(result.stderr)
            # The last traceback's frames are indented, and its message follows them.
            cause = result.stderr.rpartition("\n    ")[2].partition("\n")[2].strip()
            raise StartError(f"Could not update the database: {cause}\nDetails are in {log}.")
        if embedded:
            stamp.write_text(current)
        return embedded
