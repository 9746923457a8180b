"""The heading in the admin's sidebar, for every page about tools."""

from django.utils.translation import gettext_lazy as _

from tenants.admin import Section

TOOLS = Section(_("Tools"), 30)
