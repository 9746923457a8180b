"""Makes a collection hold the files of a folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from uuid import UUID

from django.core.files import File
from django.utils.translation import gettext as _

from knowledge import items
from knowledge.formats import format_of
from knowledge.models import Collection, State
from tenants.actor import Actor
from tenants.errors import Invalid

# Begins the external ids of mirrored files, so that nothing else is ever removed.
PREFIX = "file:"


@dataclass
class Mirror:
    actor: Actor
    collection: Collection
    folder: Path
    files: list[Path] = field(default_factory=list)
    unsupported: list[Path] = field(default_factory=list)
    queued: list[UUID] = field(default_factory=list)
    unchanged: int = 0

    def __post_init__(self) -> None:
        """Hidden files, Office's lock files and links are left out."""
        for parent, folders, names in os.walk(self.folder, onerror=self._refuse):
            folders[:] = sorted(name for name in folders if not name.startswith("."))
            for path in (Path(parent, n) for n in sorted(names) if not n.startswith((".", "~$"))):
                if path.is_file() and not path.is_symlink():
                    (self.files if format_of(path.name) else self.unsupported).append(path)
        mirrored = self.collection.items.filter(external_id__startswith=PREFIX)
        self._stored = {item.external_id: item for item in mirrored.select_related("revision")}

    def _refuse(self, error: OSError) -> None:
        # Its files would pass for vanished.
        message = _("%(path)s cannot be read: %(cause)s")
        raise Invalid(message % {"path": error.filename, "cause": error.strerror})

    def name_of(self, path: Path) -> str:
        return os.fsencode(path.relative_to(self.folder)).decode(errors="backslashreplace")

    def send(self, path: Path, *, draft: bool) -> None:
        name = self.name_of(path)
        stored = self._stored.get(PREFIX + name)
        with File(path.open("rb"), path.name) as file:
            if not stored:
                fields = {"name": items.tidy_name(name), "external_id": PREFIX + name}
                item = items.add(self.actor, self.collection, file, draft=draft, **fields)
            elif stored.revision.sha256 != items.fingerprint(file) or stored.state == State.FAILED:
                item = items.replace(self.actor, stored.id, file)
            elif (item := stored).state == State.READY:
                self.unchanged += 1
                return
        self.queued.append(item.id)

    def remove_vanished(self) -> int:
        vanished = self._stored.keys() - {PREFIX + self.name_of(path) for path in self.files}
        for external_id in vanished:
            items.remove(self.actor, self._stored[external_id].id)
        return len(vanished)
