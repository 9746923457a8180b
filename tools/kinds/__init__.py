"""The kinds of tool. A new kind is one `tools.protocol.Kind`, and a line here."""

from functools import cache

from django.utils.module_loading import import_string

from tools.protocol import Kind

# Named, not imported: a kind's libraries load only where it is used.
KINDS: dict[str, str] = {
    "openapi": "tools.kinds.openapi.OpenApi",
    "mcp": "tools.kinds.mcp.Mcp",
    "client": "tools.kinds.client.kind.ClientKind",
    "present": "tools.kinds.present.kind.PresentKind",
    "plugin": "tools.plugins.kind.PluginKind",
}


@cache
def kind_named(name: str) -> Kind:
    kind: Kind = import_string(KINDS[name])()
    return kind
