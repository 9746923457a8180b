"""REST for what a thread may read: picking sources, and private files."""

from uuid import UUID

from django.db import transaction
from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from chat.agents.plans import Route, Way, plan_for
from chat.runs import attachments
from chat.runs.sources import checked_pick
from chat.threads.services import own_thread
from knowledge import private
from knowledge.api import uploaded
from knowledge.bodies import ItemShown
from knowledge.models import Collection
from knowledge.scopes import Scope, items_within, reach_of
from tenants.api.bodies import Body, Shown, parameters_of
from tenants.api.views import TenantView

MOST_ITEMS = 50
_UPLOAD = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}


class SourceQuery(Body):
    experience_id: str | None = None
    q: str = Field("", max_length=200, pattern=r"^[^\x00]*$")


class CollectionOption(Shown):
    id: UUID
    name: str
    parent_id: UUID | None


class ItemOption(Shown):
    id: UUID
    name: str
    kind: str
    collection_id: UUID


class SourceOptions(Shown):
    collections: list[CollectionOption]
    items: list[ItemOption]


class Sources(TenantView):
    @extend_schema(parameters=parameters_of(SourceQuery), responses=SourceOptions)
    def get(self, request: Request) -> Response:
        """What may be picked in standard chat, or in an experience."""
        asked, actor = SourceQuery.from_query(request), self.actor
        route = Route(Way.EXPERIENCE, asked.experience_id) if asked.experience_id else Route()
        plan = plan_for(actor, route)
        reach = reach_of(actor, plan.sources.offered, max_level=plan.target.privacy_level)
        collections = Collection.objects.of(actor.tenant_id).filter(id__in=reach.collection_ids)
        items = items_within(actor, reach).filter(name__icontains=asked.q).order_by("name")
        found = {
            "collections": list(collections.order_by("name")),
            "items": list(items[:MOST_ITEMS]),
        }
        options = SourceOptions.model_validate(found)
        for option in options.collections:
            if option.parent_id not in reach.collection_ids:
                option.parent_id = None
        return Response(options)


class ThreadScope(Body):
    scope: Scope | None


class ScopeOfThread(TenantView):
    @extend_schema(request=ThreadScope, responses=ThreadScope)
    @transaction.atomic
    def put(self, request: Request, id: str) -> Response:
        """Holds from the next question on."""
        thread, scope = own_thread(self.actor, id, lock=True), ThreadScope.read(request.data).scope
        actor, thread.scope = self.actor.acting_in(thread.space_id), None
        if scope is not None:
            thread.scope = checked_pick(actor, thread.route, scope)
        thread.save(update_fields=["scope"])
        return Response({"scope": thread.scope})


class Capabilities(TenantView):
    @extend_schema(responses=private.FileLimits)
    def get(self, request: Request) -> Response:
        """The formats and limits of private files."""
        return Response(private.limits(self.actor.tenant_id))


class Files(TenantView):
    parser_classes = (MultiPartParser,)

    @extend_schema(request={"multipart/form-data": _UPLOAD}, responses={202: ItemShown})
    def post(self, request: Request, id: str) -> Response:
        own_thread(self.actor, id)  # before the body is read
        return Response(ItemShown.of(attachments.attach(self.actor, id, uploaded(request))), 202)


class File(TenantView):
    @extend_schema(responses=ItemShown)
    def get(self, request: Request, id: str, item_id: str) -> Response:
        thread = own_thread(self.actor, id)
        files = private.in_thread(self.actor.acting_in(thread.space_id), thread.id)
        return Response(ItemShown.of(files.get_or_not_found(item_id)))

    @extend_schema(responses={204: None})
    def delete(self, request: Request, id: str, item_id: str) -> Response:
        thread = own_thread(self.actor, id)
        private.detach(self.actor.acting_in(thread.space_id), thread.id, item_id)
        return Response(status=204)


routes = [
    path("chat/sources", Sources.as_view()),
    path("chat/capabilities", Capabilities.as_view()),
    path("chat/threads/<str:id>/scope", ScopeOfThread.as_view()),
    path("chat/threads/<str:id>/files", Files.as_view()),
    path("chat/threads/<str:id>/files/<str:item_id>", File.as_view()),
]
