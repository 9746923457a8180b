"""REST for tools, catalogues and personal keys."""

from typing import Any

import orjson
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_field
from pydantic import JsonValue
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from tenants.api.bodies import Body, Shown
from tenants.api.serializers import GrantedSerializer
from tenants.api.views import ConfigurationViewSet, routes_for
from tools import keys
from tools.connecting import save_tool
from tools.kinds import kind_named
from tools.listings import Skipped
from tools.models import Catalogue, Tool
from tools.plugins.api import Plugins
from tools.trials import Trial, try_function

_NAMES = {"oneOf": [{"type": "array", "items": {"type": "string"}}, {"enum": ["all"]}]}


@extend_schema_field(_NAMES)
class NamesField(serializers.JSONField):
    pass


@extend_schema_field(
    {"oneOf": [{"type": "string"}, {"type": "object"}], "description": "JSON or YAML."}
)
class DescriptionField(serializers.Field[Any, Any, Any, Any]):
    def to_internal_value(self, data: object) -> str | bytes:
        if isinstance(data, dict):
            try:
                return orjson.dumps(data).decode()
            except orjson.JSONEncodeError:
                raise serializers.ValidationError(_("This is nested too deeply.")) from None
        if not (data and isinstance(data, str | bytes)):
            raise serializers.ValidationError(_("This must be the text of a description."))
        return data


class FunctionSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    description = serializers.CharField()
    parameters = serializers.DictField()


class ToolSerializer(GrantedSerializer):
    spec = DescriptionField(write_only=True, required=False)
    operations = NamesField(required=False)
    read_only = NamesField(required=False)  # type: ignore[assignment]
    has_secret = serializers.SerializerMethodField()
    functions = serializers.SerializerMethodField()

    class Meta:
        model = Tool
        public_fields = (
            "slug",
            "name",
            "kind",
            "description",
            "enabled",
            "personal_keys",
            "functions",
        )
        fields = (
            *public_fields,
            "privacy_level",
            "approval",
            "timeout_seconds",
            "filters",
            "definition",
            "base_url",
            "spec_url",
            "auth",
            "auth_name",
            "username",
            "secret",
            "token_url",
            "scopes",
        )

    def get_has_secret(self, tool: Tool) -> bool:
        return bool(tool.secret)

    @extend_schema_field(FunctionSerializer(many=True))
    def get_functions(self, tool: Tool) -> list[dict[str, Any]]:
        shown = {"name", "description", "parameters"}
        return [each.model_dump(include=shown) for each in kind_named(tool.kind).functions(tool)]

    def update(self, instance: Any, validated_data: dict[str, Any]) -> Tool:
        expected = validated_data.pop("expected_revision", None)
        return save_tool(self.actor, instance, validated_data, expected)


class CatalogueSerializer(GrantedSerializer):
    class Meta:
        model = Catalogue
        public_fields = ("slug", "name")
        fields = (*public_fields, "tools", "everyone")


class KeyBody(Body):
    key: str


class TrialBody(Body):
    function: str
    arguments: dict[str, JsonValue] = {}
    approved: bool = False


class ListedOperation(Shown):
    name: str
    label: str
    description: str
    read_only: bool
    deprecated: bool
    changed: bool


class Operations(Shown):
    results: list[ListedOperation]
    skipped: list[Skipped]


class Tools(ConfigurationViewSet):
    queryset = Tool.objects.all()
    serializer_class = ToolSerializer

    @extend_schema(responses=Operations)
    @action(detail=True)
    def operations(self, request: Request, id: str) -> Response:
        """All that the server offers. Here `read_only` is only its suggestion."""
        tool = self.get_object()
        self.actor.require(Tool.WRITE, tool.space_id)
        listing = tool.listing()
        results = [
            ListedOperation(**dict(each), changed=each.changed_from is not None)
            for each in listing.operations
        ]
        return Response(Operations(results=results, skipped=listing.skipped))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def refresh(self, request: Request, id: str) -> Response:
        """Reads the description, or the MCP server's list, again."""
        tool = self.get_object()
        tool = save_tool(self.actor, tool, {}, tool.revision, read_again=True)
        return Response(self.get_serializer(tool).data)

    @extend_schema(request=TrialBody, responses=Trial)
    @action(detail=True, methods=["post"], url_path="try")
    def trial(self, request: Request, id: str) -> Response:
        """Makes a real call, for an operator."""
        tool, body = self.get_object(), TrialBody.read(request.data)
        return Response(
            try_function(self.actor, tool, body.function, body.arguments, approved=body.approved)
        )

    @extend_schema(request=KeyBody, responses={204: None})
    @action(detail=True, methods=["put"], http_method_names=("put", "delete"))
    def key(self, request: Request, id: str) -> Response:
        """Stores the caller's own key. It is never shown again."""
        keys.set_key(self.actor, self.get_object(), KeyBody.read(request.data).key)
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @key.mapping.delete
    def remove_key(self, request: Request, id: str) -> Response:
        keys.remove_key(self.actor, self.get_object())
        return Response(status=204)


class Catalogues(ConfigurationViewSet):
    queryset = Catalogue.objects.all()
    serializer_class = CatalogueSerializer


routes = routes_for({"tools": Tools, "catalogues": Catalogues, "plugins": Plugins})
