"""Check an organisation's log, or erase what it says about someone or something."""

from typing import Any
from uuid import UUID

from django.core.management.base import CommandError
from django.utils.translation import gettext as _

from audit import log
from koinon.management.base import TenantCommand


class Command(TenantCommand):
    help = __doc__

    def add_arguments(self, parser: Any) -> None:
        super().add_arguments(parser)
        parser.add_argument("--erase", type=UUID, metavar="ID", help="a member's or a row's id")

    def handle(self, *args: Any, **options: Any) -> str:
        actor = self.actor(options["tenant"])
        if options["erase"]:
            return _("Entries erased: %(count)d") % {"count": log.erase(actor, options["erase"])}
        found = log.verify(actor)
        if found.broken_at:
            raise CommandError(_("The log was altered at entry %(broken_at)d.") % vars(found))
        return _("The log is intact up to entry %(entries)d, sealed as %(seal)s") % vars(found)
