"""Serves the Library's page, which does everything else through the API."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chat.basic.views import member_page
from tenants.actor import Actor
from tenants.errors import Forbidden
from tenants.roles import Permission


@member_page("GET", "HEAD")
def page(request: HttpRequest, actor: Actor) -> HttpResponse:
    if not actor.can(Permission.KNOWLEDGE_WRITE):
        raise Forbidden
    return render(request, "knowledge/library.html", {"tenant_id": actor.tenant_id})
