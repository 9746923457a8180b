"""REST for saving a reply as knowledge."""

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from chat.saving import proposals
from chat.saving.bodies import (
    Confirmation,
    OfRevision,
    ProposalEdit,
    ProposalInfo,
    SaveReview,
    SavingOptions,
)
from chat.saving.models import Proposal
from tenants.api.views import TenantView, TenantViewSet, routes_for


class ProposalsOfRun(TenantView):
    @extend_schema(responses=SavingOptions)
    def get(self, request: Request, id: str) -> Response:
        """Where the caller may write, and what has been saved of this reply."""
        return Response(proposals.options_for(self.actor, id))

    @extend_schema(request=ProposalEdit, responses={201: ProposalInfo})
    def post(self, request: Request, id: str) -> Response:
        proposal = proposals.propose(self.actor, id, ProposalEdit.read(request.data))
        return Response(ProposalInfo.model_validate(proposal), status=201)


class Proposals(TenantViewSet):
    queryset = Proposal.objects.all()

    @extend_schema(responses=ProposalInfo)
    def retrieve(self, request: Request, id: str) -> Response:
        """Says whether it was saved, after a confirmation that got no reply."""
        return Response(ProposalInfo.model_validate(self.get_object()))

    @extend_schema(request=ProposalEdit, responses=ProposalInfo)
    def update(self, request: Request, id: str) -> Response:
        proposal = proposals.edit(self.actor, id, ProposalEdit.read(request.data))
        return Response(ProposalInfo.model_validate(proposal))

    @extend_schema(request=OfRevision, responses=SaveReview)
    @action(detail=True, methods=["post"])
    def review(self, request: Request, id: str) -> Response:
        """Writes nothing."""
        return Response(proposals.review(self.actor, id, OfRevision.read(request.data).revision))

    @extend_schema(request=Confirmation, responses=ProposalInfo)
    @action(detail=True, methods=["post"])
    def confirm(self, request: Request, id: str) -> Response:
        proposal = proposals.confirm(self.actor, id, Confirmation.read(request.data))
        return Response(ProposalInfo.model_validate(proposal))

    @extend_schema(request=OfRevision, responses=ProposalInfo)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, id: str) -> Response:
        proposal = proposals.cancel(self.actor, id, OfRevision.read(request.data).revision)
        return Response(ProposalInfo.model_validate(proposal))


routes = [
    path("chat/runs/<str:id>/proposals", ProposalsOfRun.as_view()),
    *routes_for({"chat/proposals": Proposals}),
]
