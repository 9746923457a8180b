"""Serves each plugin's `static` folder from Koinon's own origin, as the page's policy demands."""

from django.contrib.staticfiles.finders import FileSystemFinder
from django.core.files.storage import FileSystemStorage

from tools.plugins.registry import INSTALLED


class PluginFinder(FileSystemFinder):
    def __init__(self) -> None:
        self.locations, self.storages = [], {}
        for name, manifest in INSTALLED.items():
            if manifest.static:
                prefix, root = f"plugins/{name}", str(manifest.static)
                self.locations.append((prefix, root))
                self.storages[root] = storage = FileSystemStorage(root)
                storage.prefix = prefix  # type: ignore[attr-defined]
