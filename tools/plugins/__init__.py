"""Plugins: installed packages that add tools, filters and cards. These names are their API."""

from filters.kinds import Kind as FilterKind
from tools.plugins.manifest import Function, Invocation, Manifest, ToolRenderer

__all__ = ["FilterKind", "Function", "Invocation", "Manifest", "ToolRenderer"]
