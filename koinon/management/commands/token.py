"""Print a new API token for each member, one a line."""

from typing import Any

from django.core.management.base import CommandError
from django.db import transaction
from django.utils.translation import gettext as _

from koinon.management.base import TenantCommand
from tenants.models import Member
from tenants.tokens import issue_token


class Command(TenantCommand):
    help = __doc__

    def add_arguments(self, parser: Any) -> None:
        super().add_arguments(parser)
        parser.add_argument("emails", nargs="+", metavar="EMAIL")

    def handle(self, *args: Any, **options: Any) -> None:
        actor = self.actor(options["tenant"])
        emails = [email.lower() for email in options["emails"]]
        active = Member.objects.visible_to(actor).filter(is_active=True, user__email__in=emails)
        members = dict(active.values_list("user__email", "id"))
        if missing := [email for email in emails if email not in members]:
            raise CommandError(
                _("Not an active member of %(tenant)s: %(emails)s")
                % {"tenant": actor.tenant_slug, "emails": ", ".join(missing)}
            )
        with transaction.atomic():
            tokens = [issue_token(actor, member_id=members[email]) for email in emails]
        self.stdout.write("\n".join(str(token.secret) for token in tokens))
