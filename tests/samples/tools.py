"""A tool with its listing and a personal key, for the isolation walk."""

from tools.admin.plugins import Plugin
from tools.keys import set_key
from tools.models import Tool

PICKS = {("", Tool): {"slug": "shop"}}

MODELS = {"/api/v1/tenants/<tenant_id>/plugins/": Plugin}
BODIES = {"/plugins/<id>/call": {"name": "in_my_zone"}}


def furnish(sample):
    tool = {"name": sample.shared_text, "secret": sample.private_text, "personal_keys": True}
    form = {"slug": "ask", "name": sample.shared_text, "kind": "client"}
    sample.organisation.apply(
        {
            "tools": [sample.fixture("shop").tool | tool, form],
            "plugins": [{"slug": "meetings", "name": sample.shared_text, "everyone": True}],
            "catalogues": [{"slug": "sales", "name": sample.shared_text, "tools": ["shop"]}],
        }
    )
    set_key(sample.owner.actor, sample.rows(Tool).get(slug="shop"), sample.private_text)
