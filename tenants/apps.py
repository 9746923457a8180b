"""Registers the app, and keeps its triggers in step with the models."""

from django.apps import AppConfig
from django.db.models.signals import post_migrate
from django.utils.translation import gettext_lazy as _


class TenantsConfig(AppConfig):
    name = "tenants"
    verbose_name = _("Organisation")

    def ready(self) -> None:
        from tenants.stamps import install_triggers

        post_migrate.connect(install_triggers, sender=self)
