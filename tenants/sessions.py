"""What a browser session means for pages: the chosen organisation, language and time zone."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from tenants.actor import Actor, for_user
from tenants.errors import Forbidden, NotFound, Unauthenticated
from tenants.models import Member, User

View = Callable[[HttpRequest], HttpResponseBase]


def memberships(user_id: Any) -> QuerySet[Member]:
    """Where this person is an active member, oldest first."""
    active = Member.objects.everywhere().filter(user_id=user_id, is_active=True)
    return active.select_related("tenant").order_by("created_at")


def current_actor(request: HttpRequest) -> Actor:
    """The person in this session's organisation. `?tenant=<id or slug>` chooses another.

    Raises `Unauthenticated`, `NotFound` for an organisation that is not theirs, or `Forbidden`
    if they have none.
    """
    if "_actor" not in vars(request):
        actor = vars(request)["_actor"] = _choose(request)
        if request.session.get("tenant") != str(actor.tenant_id):
            request.session["tenant"] = str(actor.tenant_id)
    return vars(request)["_actor"]


def _choose(request: HttpRequest) -> Actor:
    if not isinstance(user := request.user, User):
        raise Unauthenticated
    if wanted := request.GET.get("tenant"):
        return for_user(user.id, wanted)
    if remembered := request.session.get("tenant"):
        with suppress(NotFound):
            return for_user(user.id, remembered)
    if first := memberships(user.id).first():
        return for_user(user.id, first.tenant_id)
    raise Forbidden(
        _("You are not a member of any organisation. Ask an administrator for an invitation."),
        code="NO_ORGANISATION",
    )


def personal_settings(get_response: View) -> View:
    """Middleware: pages follow the person's language and time zone. The API reads its actor's."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if request.path.startswith("/api/") or not isinstance(user := request.user, User):
            return get_response(request)
        if user.language:
            translation.activate(user.language)
            request.LANGUAGE_CODE = user.language
        with timezone.override(user.time_zone or None):
            return get_response(request)

    return middleware
