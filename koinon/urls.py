"""Every HTTP address."""

from importlib import import_module
from importlib.util import find_spec

from django.contrib import admin
from django.urls import include, path


def _optional(module: str, name: str) -> list:
    try:
        found = find_spec(module)
    except ModuleNotFoundError:
        found = None
    return getattr(import_module(module), name) if found else []


tenant_routes = [
    route
    for module in ("tenants.api.routes", "audit.api", "providers.api", "chat.api")
    for route in _optional(module, "routes")
]

urlpatterns = [
    path("api/v1/tenants/<str:tenant_id>/", include(tenant_routes)),
    *_optional("tenants.urls", "urlpatterns"),
    path("admin/", admin.site.urls),
]
