"""Finds the installed plugins when a process starts. A broken one is logged and left out."""

import logging
import re
from dataclasses import replace
from functools import partial
from importlib.metadata import EntryPoint, entry_points
from uuid import UUID

from filters import kinds
from tools.models import PLUGIN, Tool
from tools.plugins.manifest import Manifest

logger = logging.getLogger(__name__)

GROUP = "koinon.plugins"

INSTALLED: dict[str, Manifest] = {}
BROKEN: set[str] = set()


def load() -> None:
    for point in entry_points(group=GROUP):
        try:
            _add(point)
        except (Exception, SystemExit):
            logger.exception("The plugin %s could not be loaded, and is left out", point.name)
            BROKEN.add(point.name)


def _add(point: EntryPoint) -> None:
    name = point.name
    if not re.fullmatch(r"[a-z0-9_-]{1,32}", name):
        raise ValueError("Its entry point's name must be a slug of up to 32 characters.")
    if not isinstance(manifest := point.load(), Manifest):
        raise TypeError("Its entry point must name a Manifest.")
    if INSTALLED.setdefault(name, manifest) is not manifest:
        raise ValueError("Another package has a plugin of this name.")
    for kind in manifest.filters:
        kinds.register(replace(kind, name=f"{name}.{kind.name}", is_on=partial(_is_on, name)))


def _is_on(name: str, tenant_id: UUID) -> bool:
    return Tool.objects.of(tenant_id).filter(kind=PLUGIN, slug=name, enabled=True).exists()
