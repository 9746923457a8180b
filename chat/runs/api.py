"""REST for runs."""

from datetime import datetime
from uuid import UUID

import orjson
from drf_spectacular.utils import extend_schema
from pydantic import RootModel
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from audit.findings import Finding
from chat.runs import services
from chat.runs.answers import ToolAnswer, answer_call
from chat.runs.models import Run
from chat.runs.sources import evidence_of
from chat.threads.events import Failure, State
from tenants.api.bodies import Shown
from tenants.api.views import TenantViewSet, routes_for


class RunInfo(Shown):
    id: UUID
    thread_id: UUID
    question_id: UUID
    message_id: UUID
    state: State
    attempt: int
    error: Failure | None
    agent_id: UUID
    agent_revision: int
    experience_id: UUID | None
    model_id: UUID
    created_at: datetime
    ended_at: datetime | None


class StoredEvidence(RootModel[Finding]):
    """As it was recorded."""


class Runs(TenantViewSet):
    queryset = Run.objects.all()

    @extend_schema(responses=RunInfo)
    def retrieve(self, request: Request, id: str) -> Response:
        return Response(RunInfo.model_validate(self.get_object()))

    @extend_schema(request=None, responses=RunInfo)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, id: str) -> Response:
        return Response(RunInfo.model_validate(services.cancel(self.actor, id)))

    @extend_schema(request=ToolAnswer, responses=RunInfo)
    @action(detail=True, methods=["post"], url_path="tool-results")
    def tool_results(self, request: Request, id: str) -> Response:
        run = answer_call(self.actor, id, ToolAnswer.read(request.data))
        return Response(RunInfo.model_validate(run))

    @extend_schema(responses=StoredEvidence)
    @action(detail=True, url_path="evidence/(?P<evidence_id>[^/]+)")
    def evidence(self, request: Request, id: str, evidence_id: str) -> Response:
        row = evidence_of(self.actor, self.get_object(), evidence_id)
        return Response(orjson.Fragment(row.data), headers={"ETag": f'"{row.sha256}"'})


routes = routes_for({"chat/runs": Runs})
