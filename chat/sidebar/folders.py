"""REST for folders and preferences."""

from datetime import datetime
from uuid import UUID

from django.urls import path
from drf_spectacular.utils import extend_schema
from pydantic import Field
from rest_framework.request import Request
from rest_framework.response import Response

from chat.sidebar import services
from chat.threads.models import Folder
from tenants.api.bodies import Shown
from tenants.api.views import TenantView, TenantViewSet, routes_for


class FolderInfo(Shown):
    id: UUID
    name: str
    instructions: str
    memory: bool
    revision: int
    created_at: datetime


class FolderPage(Shown):
    results: list[FolderInfo]
    next: str | None


class Folders(TenantViewSet):
    queryset = Folder.objects.all()
    ordering = ("name", "created_at")

    @extend_schema(responses=FolderPage)
    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(services.folders_of(self.actor))
        return self.get_paginated_response([FolderInfo.model_validate(row) for row in page or ()])

    @extend_schema(request=services.NewFolder, responses={201: FolderInfo})
    def create(self, request: Request) -> Response:
        folder = services.create_folder(self.actor, services.NewFolder.read(request.data))
        return Response(FolderInfo.model_validate(folder), status=201)

    @extend_schema(responses=FolderInfo)
    def retrieve(self, request: Request, id: str) -> Response:
        return Response(FolderInfo.model_validate(self.get_object()))

    @extend_schema(request=services.FolderChange, responses=FolderInfo)
    def partial_update(self, request: Request, id: str) -> Response:
        folder = services.change_folder(self.actor, id, services.FolderChange.read(request.data))
        return Response(FolderInfo.model_validate(folder))

    @extend_schema(responses={204: None})
    def destroy(self, request: Request, id: str) -> Response:
        services.remove_folder(self.actor, id)
        return Response(status=204)


class PreferencesInfo(Shown):
    instructions: str
    show_status: bool
    view: services.View = Field(description="Empty for the installation's default.")


class OwnPreferences(TenantView):
    @extend_schema(responses=PreferencesInfo)
    def get(self, request: Request) -> Response:
        return Response(PreferencesInfo.model_validate(services.preferences_of(self.actor)))

    @extend_schema(request=services.PreferencesChange, responses=PreferencesInfo)
    def patch(self, request: Request) -> Response:
        saved = services.change_preferences(
            self.actor, services.PreferencesChange.read(request.data)
        )
        return Response(PreferencesInfo.model_validate(saved))


routes = [
    *routes_for({"chat/folders": Folders}),
    path("chat/preferences", OwnPreferences.as_view()),
]
