"""Nothing reaches a model whose privacy level is below its own."""

from collections.abc import Iterable

from django.utils.translation import gettext as _

from knowledge.models import Collection
from knowledge.tree import Tree
from providers.models import Model
from tenants.errors import Conflict
from tools.models import Tool


def mismatch(
    model: Model, tools: Iterable[Tool], collections: Iterable[Collection] = ()
) -> Conflict | None:
    levels: list[tuple[object, int]] = [(tool, tool.privacy_level) for tool in tools]
    if collections := list(collections):
        tree = Tree.of(model.tenant_id)
        levels += [(collection, tree.level(collection.id)) for collection in collections]
    for thing, needed in levels:
        if needed > model.privacy_level:
            detail = _(
                "%(thing)s has privacy level %(needed)d, but the model %(model)s is trusted only "
                "up to %(level)d. An operator must choose another model, or change a level."
            )
            names = {"thing": thing, "needed": needed, "model": model, "level": model.privacy_level}
            return Conflict(detail % names, code="PRIVACY_LEVEL")
    return None
