"""Where a layout's images may come from. An image's address can carry data out."""

import re
from typing import Annotated
from uuid import UUID

from pydantic import Field, StringConstraints

from knowledge import private
from knowledge.models import Kind, State
from tenants.api.bodies import Body
from tools.models import Tool
from tools.protocol import Context

_HOST = r"[a-z0-9-]+(\.[a-z0-9-]+)*(:[0-9]{1,5})?"
Host = Annotated[str, StringConstraints(pattern=f"^{_HOST}$", max_length=253)]


class Settings(Body):
    image_hosts: list[Host] = Field([], max_length=50)


def hosts_of(tool: Tool) -> list[str]:
    return Settings.read(tool.definition).image_hosts


def is_listed(address: str, hosts: list[str]) -> bool:
    """By a shape so narrow that a browser cannot read another host out of it."""
    shape = re.fullmatch(rf"https://({_HOST})/[^\s\\]*", address)
    return bool(shape and shape[1] in hosts)


def attached(context: Context, src: str) -> UUID | None:
    """The image in this thread that `src` names, by its number or its file's name."""
    if not context.thread_id:
        return None
    files = private.in_thread(context.actor, context.thread_id)
    sent = files.filter(id__in=context.file_ids, kind=Kind.IMAGE, state=State.READY)
    named = (it.id for n, it in enumerate(sent, 1) if src in (f"attachment:{n}", it.name))
    return next(named, None)


def image_origins(tenant_id: UUID) -> list[str]:
    """For the page's Content-Security-Policy, which also stops a redirect to another host."""
    tools = Tool.objects.of(tenant_id).filter(kind="present", enabled=True).only("definition")
    return [f"https://{host}" for tool in tools for host in hosts_of(tool)]
