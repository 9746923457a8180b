"""A tool with its listing and a personal key, for the isolation walk."""

from tools.keys import set_key
from tools.models import Tool

PICKS = {("", Tool): {"slug": "shop"}}


def furnish(sample):
    tool = {"name": sample.shared_text, "secret": sample.private_text, "personal_keys": True}
    form = {"slug": "ask", "name": sample.shared_text, "kind": "client"}
    sample.organisation.apply(
        {
            "tools": [sample.fixture("shop").tool | tool, form],
            "catalogues": [{"slug": "sales", "name": sample.shared_text, "tools": ["shop"]}],
        }
    )
    set_key(sample.owner.actor, sample.rows(Tool).get(slug="shop"), sample.private_text)
