"""The app's name in admin, and the kinds that ship with it."""

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from filters import kinds
from filters.kinds import detector, pattern, words


class FiltersConfig(AppConfig):
    name = "filters"
    verbose_name = _("Filters")

    def ready(self) -> None:
        for kind in (detector.KIND, words.KIND, pattern.KIND):
            kinds.register(kind)
