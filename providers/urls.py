"""Addresses of the page that connects a model. They must come before the admin's own."""

from django.urls import URLPattern, path

from providers import views
from providers.connecting import Adopt
from tenants.admin import site


def patterns(*, adopt: Adopt) -> list[URLPattern]:
    """`adopt(actor, model)` makes standard chat answer with the model."""
    return [
        path("admin/connect/", site.admin_view(views.choose_provider), name="connect"),
        path(
            "admin/connect/<uuid:provider_id>/",
            site.admin_view(views.choose_model),
            {"adopt": adopt},
            name="connect-model",
        ),
        path(
            "admin/connect/downloads/<uuid:download_id>/",
            site.admin_view(views.follow_download),
            name="connect-download",
        ),
    ]
