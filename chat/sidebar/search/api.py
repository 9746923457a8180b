"""REST for searching one's own threads."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response

from chat.sidebar.search.services import Hit, SearchQuery, search
from tenants.api.bodies import Shown, parameters_of
from tenants.api.views import TenantView


class HitPage(Shown):
    results: list[Hit]
    next: str | None = None


class Search(TenantView):
    @extend_schema(parameters=parameters_of(SearchQuery), responses=HitPage)
    def get(self, request: Request) -> Response:
        return Response(HitPage(results=search(self.actor, SearchQuery.from_query(request))))


routes = [path("chat/search", Search.as_view())]
