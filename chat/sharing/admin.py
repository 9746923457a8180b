"""The feedback that people sent, read-only."""

from django.contrib import admin
from django.utils.text import Truncator
from django.utils.translation import gettext_lazy as _
from unfold.decorators import display

from chat.agents.admin import CHAT
from chat.sharing.models import Feedback, Verdict
from tenants.admin import TenantAdmin, site


@admin.register(Feedback, site=site)
class FeedbackAdmin(TenantAdmin):
    section, icon, position = CHAT, "thumbs_up_down", 60
    list_display = ("created_at", "verdict", "summary", "agent", "model")
    list_filter = ("value", "agent", "model")
    search_fields = ("comment", "question", "answer")
    ordering = ("-created_at",)
    fields = ("created_at", "value", "comment", "question", "answer", "agent", "model")

    @display(description=_("rating"), label={Verdict.UP: "success", Verdict.DOWN: "danger"})
    def verdict(self, feedback: Feedback) -> tuple[str, str]:
        return feedback.value, feedback.get_value_display()

    @display(description=_("comment"))
    def summary(self, feedback: Feedback) -> str:
        return Truncator(feedback.comment).chars(80) or "–"
