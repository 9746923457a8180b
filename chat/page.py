"""Serves the chat page, which does everything else through the API."""

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from tenants.errors import KoinonError
from tenants.failures import error_page
from tenants.models import Tenant
from tenants.sessions import current_actor


@require_safe
@never_cache
@login_required
def page(request: HttpRequest) -> HttpResponse:
    try:
        tenant = Tenant.objects.get(id=current_actor(request).tenant_id)
    except KoinonError as error:
        return error_page(request, error)
    return render(request, "chat/page.html", {"tenant": tenant})
