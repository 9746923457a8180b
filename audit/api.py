"""The log over REST, newest first."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from audit import log
from audit.models import Entry
from tenants.api.views import TenantViewSet, routes_for
from tenants.roles import Permission


class EntrySerializer(serializers.ModelSerializer[Entry]):
    details = serializers.JSONField(allow_null=True, help_text="Null once erased.")

    class Meta:
        model = Entry
        fields = (
            "id",
            "seq",
            "created_at",
            "action",
            "member_id",
            "token_id",
            "target_id",
            "details",
            "seal",
        )


class VerificationSerializer(serializers.Serializer[log.Verification]):
    entries = serializers.IntegerField()
    seal = serializers.CharField()
    broken_at = serializers.IntegerField(allow_null=True)


class Log(TenantViewSet, mixins.ListModelMixin, mixins.RetrieveModelMixin):
    queryset = Entry.objects.all()
    serializer_class = EntrySerializer
    ordering = ("-seq",)

    def list(self, request: Request, *args: Any, **kwargs: Any) -> Response:
        self.actor.require(Permission.LOG_READ, self.actor.tenant_id)
        return super().list(request, *args, **kwargs)

    @extend_schema(responses=VerificationSerializer)
    @action(detail=False)
    def verification(self, request: Request) -> Response:
        return Response(VerificationSerializer(log.verify(self.actor)).data)


routes = routes_for({"log": Log})
