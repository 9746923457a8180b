"""Mirror a folder into a collection of the Library."""

import time
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.utils.text import slugify
from django.utils.translation import gettext as _
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from knowledge.mirror import Mirror
from knowledge.models import UNFINISHED, Collection, State
from knowledge.tasks import BUSY_SECONDS, steps
from koinon.management.base import TenantCommand
from tenants import configuration
from tenants.actor import Actor
from tenants.errors import KoinonError, NotFound
from tenants.models import Team


def _collection(actor: Actor, key: str, name: str, team_keys: list[str]) -> Collection:
    try:
        teams = [Team.objects.visible_to(actor).get_or_not_found(team) for team in team_keys]
    except NotFound:
        raise CommandError(_("--team names a team that does not exist.")) from None
    try:
        stored = Collection.objects.visible_to(actor).get_or_not_found(key)
    except NotFound:
        return configuration.save(actor, Collection(), {"slug": key, "name": name, "teams": teams})
    return configuration.save(actor, stored, {"teams": {*stored.teams.all(), *teams}})


class Command(TenantCommand):
    help = __doc__

    def add_arguments(self, parser: Any) -> None:
        super().add_arguments(parser)
        parser.add_argument("folder", metavar="DIR", type=Path)
        parser.add_argument(
            "--collection", metavar="SLUG", help="made if missing; by default named after DIR"
        )
        parser.add_argument(
            "--team", metavar="SLUG", action="append", default=[], help="grant it to this team"
        )
        parser.add_argument("--remove", action="store_true", help="delete what has left DIR")
        parser.add_argument("--draft", action="store_true", help="add new files as drafts")

    def handle(self, *args: Any, **options: Any) -> None:
        actor, folder = self.actor(options["tenant"]), options["folder"].resolve()
        if not folder.is_dir():
            raise CommandError(_("%(path)s is not a folder.") % {"path": options["folder"]})
        key = options["collection"] or slugify(folder.name)[:64] or "files"
        collection = _collection(actor, key, options["collection"] or folder.name, options["team"])
        mirror = Mirror(actor, collection, folder)
        problems = self._send(mirror, draft=options["draft"])
        removed = mirror.remove_vanished() if options["remove"] else 0

        sent = collection.items.filter(id__in=mirror.queued)
        problems += [f"{item}: {item.error.detail}" for item in sent if item.error]
        notes = {item.warning.detail for item in sent if item.warning}
        if not (collection.parent_id or collection.teams.all()):
            notes.add(_("Nobody can search this collection yet. Grant it with --team."))
        for line in (*problems, *sorted(notes)):
            self.stderr.write(line)
        counts = {
            "read": sent.exclude(state=State.FAILED).count(),
            "unchanged": mirror.unchanged,
            "removed": removed,
            "skipped": len(mirror.unsupported),
            "failed": len(problems),
        }
        summary = _(
            "%(read)d read, %(unchanged)d unchanged, %(removed)d removed, "
            "%(skipped)d of other formats skipped, %(failed)d failed."
        )
        self.stdout.write(summary % counts)
        if problems:
            raise SystemExit(1)

    def _send(self, mirror: Mirror, *, draft: bool) -> list[str]:
        problems, console = [], Console(stderr=True)
        columns = (*Progress.get_default_columns(), MofNCompleteColumn())
        with Progress(*columns, console=console, disable=not console.is_terminal) as bars:
            for path in bars.track(mirror.files, description=_("Copying")):
                try:
                    mirror.send(path, draft=draft)
                except (OSError, KoinonError) as error:
                    problems.append(f"{mirror.name_of(path)}: {error}")
            bar = bars.add_task(_("Reading"), total=len(mirror.queued))
            unfinished = mirror.collection.items.filter(UNFINISHED)

            def left() -> int:
                count = min(unfinished.count(), len(mirror.queued))
                bars.update(bar, completed=len(mirror.queued) - count)
                return count

            # Unless a running server has taken the work, it is done here.
            while left():
                for _step in steps(private=False):
                    if not left():
                        break
                time.sleep(BUSY_SECONDS)
        return problems
