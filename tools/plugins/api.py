"""REST for switching plugins on, and for the functions that their cards call."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from pydantic import JsonValue
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from tenants.api.bodies import Body
from tenants.api.serializers import GrantedSerializer
from tenants.api.views import ConfigurationViewSet
from tenants.deferred import Deferred
from tenants.rows import Managed, Rows
from tools.models import PLUGIN, Tool
from tools.plugins.page import PluginReply, call_from_page, page_function
from tools.plugins.registry import INSTALLED


class PluginSerializer(GrantedSerializer):
    installed = serializers.SerializerMethodField()

    class Meta:
        model = Tool
        public_fields = ("slug", "name", "description", "enabled")
        fields = (
            *public_fields,
            "everyone",
            "privacy_level",
            "approval",
            "timeout_seconds",
            "filters",
        )

    def get_installed(self, tool: Tool) -> bool:
        return tool.slug in INSTALLED

    def update(self, instance: Managed, validated_data: dict[str, Any]) -> Managed:
        return super().update(instance, validated_data | {"kind": PLUGIN})


class PluginCall(Body):
    name: str
    payload: dict[str, JsonValue] = {}


class Plugins(ConfigurationViewSet):
    queryset = Tool.objects.all()
    serializer_class = PluginSerializer

    def get_queryset(self) -> Rows[Any]:
        return super().get_queryset().filter(kind=PLUGIN)

    @extend_schema(request=PluginCall, responses=PluginReply)
    @action(detail=True, methods=["post"])
    def call(self, request: Request, id: str) -> HttpResponse:
        """Runs one of the plugin's page functions as the caller."""
        actor, body = self.actor, PluginCall.read(request.data)
        offer = page_function(actor, id, body.name)

        async def finish() -> HttpResponse:
            reply = await call_from_page(actor, offer, body.payload)
            return HttpResponse(reply.model_dump_json(), content_type="application/json")

        return Deferred(request, finish)
