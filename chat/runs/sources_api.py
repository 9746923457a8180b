"""REST for what a thread may read: picking sources, and private files."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from chat.agents.plans import Route, Way
from chat.runs import attachments
from chat.runs.picking import SourceOptions, pickable, set_scope
from chat.threads.services import own_thread
from knowledge import private
from knowledge.api import uploaded
from knowledge.bodies import ItemShown
from knowledge.scopes import Scope
from tenants.api.bodies import Body, parameters_of
from tenants.api.views import TenantView

_UPLOAD = {"type": "object", "properties": {"file": {"type": "string", "format": "binary"}}}


class SourceQuery(Body):
    experience_id: str | None = None
    q: str = Field("", max_length=200, pattern=r"^[^\x00]*$")


class Sources(TenantView):
    @extend_schema(parameters=parameters_of(SourceQuery), responses=SourceOptions)
    def get(self, request: Request) -> Response:
        """What may be picked in standard chat, or in an experience."""
        asked, actor = SourceQuery.from_query(request), self.actor
        route = Route(Way.EXPERIENCE, asked.experience_id) if asked.experience_id else Route()
        return Response(pickable(actor, route, asked.q))


class ThreadScope(Body):
    scope: Scope | None


class ScopeOfThread(TenantView):
    @extend_schema(request=ThreadScope, responses=ThreadScope)
    def put(self, request: Request, id: str) -> Response:
        """Holds from the next question on."""
        thread = set_scope(self.actor, id, ThreadScope.read(request.data).scope)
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
