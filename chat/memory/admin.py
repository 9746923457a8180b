"""The admin's page for the limits on memory."""

from django.contrib import admin

from chat.agents.admin import CHAT
from chat.memory.models import MemorySettings
from tenants.actor import Actor
from tenants.admin import SingleRowAdmin, site


@admin.register(MemorySettings, site=site)
class MemorySettingsAdmin(SingleRowAdmin):
    section, icon, position = CHAT, "history", 45
    fields = ("allowed", "max_characters", "max_days")

    def row_of(self, actor: Actor) -> MemorySettings:
        return MemorySettings.of(actor.tenant_id)
