"""Saving must show nobody what they could not have read at its source."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from uuid import UUID

from django.utils.translation import gettext as _

from chat.runs.models import Run
from knowledge.models import Collection, Item
from knowledge.tree import Tree
from tenants.actor import Actor, command_line, for_member
from tenants.database import query
from tenants.errors import Conflict
from tenants.models import Team
from tenants.roles import Role
from tenants.rows import Rows
from tools.models import Tool

# One member for each different set of rights.
_KINDS_OF_MEMBER = """
SELECT DISTINCT ON (role, teams, roles) id FROM (
    SELECT m.id, m.role,
        ARRAY(SELECT team_id FROM tenants_team_members WHERE member_id = m.id ORDER BY 1) teams,
        ARRAY(SELECT space_id || role FROM tenants_spacerole
              WHERE member_id = m.id ORDER BY 1) roles
    FROM tenants_member m JOIN tenants_user u ON u.id = m.user_id
    WHERE m.tenant_id = %s AND m.is_active AND u.is_active
) members
"""


class Exposed(Conflict):
    code = "EVIDENCE_EXPOSED"


def teams_reading(tree: Tree, destination: Collection) -> Rows[Team]:
    groups = {id for above in tree.lineage(destination.id) for id in tree.nodes[above].group_ids}
    return Team.objects.of(destination.tenant_id).filter(group_id__in=groups)


def check_audience(
    tree: Tree, destination: Collection, run: Run, items: Sequence[Item], tools: Sequence[Tool]
) -> None:
    """A draft is held to the same rule, since anyone who edits the collection can publish it."""
    personal = [item.name for item in items if not item.collection_id]
    if personal := personal + [tool.name for tool in tools if tool.personal_keys]:
        detail = _("This reply drew on “%(name)s”, which is yours alone, so it cannot be saved.")
        raise Exposed(detail % {"name": personal[0]})
    homes = {item.collection_id: item.name for item in items if item.collection_id}
    levels = [run.privacy_level, *map(tree.level, homes), *(tool.privacy_level for tool in tools)]
    if tree.level(destination.id) < max(levels):
        detail = _("This reply needs a collection with a privacy level of at least %(level)s.")
        raise Conflict(detail % {"level": max(levels)}, code="PRIVACY_LEVEL")
    for reader in _people(tree, destination) if homes or tools else ():
        if not _opens(tree, reader, destination.id):
            continue
        lacking = [name for home, name in homes.items() if not _opens(tree, reader, home)]
        if lacking := lacking + [tool.name for tool in tools if not _uses(reader, tool)]:
            detail = _(
                "Some people who can open “%(collection)s” may not read “%(name)s”, "
                "which this reply drew on. Choose another collection."
            )
            raise Exposed(detail % {"collection": destination, "name": lacking[0]})


def _people(tree: Tree, destination: Collection) -> Iterator[Actor]:
    tenant_id = destination.tenant_id
    for (member_id,) in query(_KINDS_OF_MEMBER, [tenant_id]):
        yield for_member(member_id)
    # An empty team stands for the first person who joins it.
    for team in teams_reading(tree, destination).filter(members=None):
        roles = {tenant_id: Role.VIEWER}
        yield replace(command_line(tenant_id), roles=roles, group_ids=(team.group_id,))


def _standpoints(reader: Actor, space_id: UUID) -> Iterator[Actor]:
    """What lives in a space is reached from there or, by a role further down, from below."""
    return map(reader.acting_in, {space_id, *reader.roles})


def _opens(tree: Tree, reader: Actor, collection_id: UUID) -> bool:
    space_id = tree.nodes[collection_id].space_id
    return reader.can(Collection.WRITE, space_id) or any(
        collection_id in tree.readable_by(there) for there in _standpoints(reader, space_id)
    )


def _uses(reader: Actor, tool: Tool) -> bool:
    return any(
        there.permissions() and Tool.objects.visible_to(there).filter(id=tool.id).exists()
        for there in _standpoints(reader, tool.space_id)
    )
