"""A query's stored rows, for the basic view and exports."""

from typing import Any

from django import template

from audit.queries import Query, cell_text
from chat.cards.layouts import result_ids
from chat.threads.parts import ToolCallPart

SHOWN_ROWS = 100

register = template.Library()


@register.inclusion_tag("chat/cards/result.html", takes_context=True)
def query_result(context: template.Context, call: ToolCallPart) -> dict[str, Any]:
    found = (context.get("evidence") or {}).get(next(iter(result_ids(call)), None))
    if not isinstance(found, Query):
        return {}
    rows = [
        [
            ("–" if cell is None else cell_text(cell), column.numeric)
            for column, cell in zip(found.columns, row, strict=True)
        ]
        for row in found.rows[:SHOWN_ROWS]
    ]
    return {
        "query": found,
        "rows": rows,
        "is_cut": found.truncated or len(rows) < len(found.rows),
        "typed": [column.name for column in found.columns if not column.from_data],
        "download": "request" in context and not context.get("printing"),
    }
