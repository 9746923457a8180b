"""Connecting a tool through a file, REST and the admin."""

import copy
import json

import pytest
import yaml
from playwright.sync_api import expect

from audit.models import Entry
from koinon.apply import apply
from tenants.database import query
from tenants.errors import Invalid
from tools.models import Tool

pytestmark = pytest.mark.usefixtures("own_loop")


def ok(response, status=None):
    assert response.status_code in ((status,) if status else (200, 201)), response.text
    return response.json()


def test_a_file_connects_an_api_once(organisation, shop, tmp_path):
    (tmp_path / "shop.yaml").write_text(yaml.safe_dump(shop.description), "utf-16")
    entry = {"slug": "shop", "kind": "openapi", "spec_file": "shop.yaml", "base_url": shop.url}
    entry |= {"operations": ["get_order", "POST /payments"], "secret": "sesame-42"}

    def applied(**changes):
        return apply({"tenant": {"slug": organisation.slug}, "tools": [entry | changes]}, tmp_path)

    assert applied() == ["tool.created Shop"]
    assert applied() == []
    tool = Tool.objects.of(organisation.id).get(slug="shop")
    assert (tool.operations, tool.read_only) == (["get_order", "pay"], ["get_order"])
    assert (tool.auth, tool.secret) == ("bearer", "sesame-42")
    assert "cancel_order" not in tool.chosen
    stored = str(query("SELECT * FROM tools_tool WHERE id = %s", [tool.id]))
    logged = str(list(Entry.objects.of(organisation.id).values()))
    assert "sesame" not in stored + logged and "get_order" in logged and "Look up" not in logged

    for changes, cause in [
        ({"operations": ["refund"]}, "no usable operation “refund”. These are some: "),
        ({"spec_file": "gone.yaml"}, "spec_file: .*gone.yaml: No such file"),
        ({"kind": "mcp"}, "cannot be changed"),
        ({"slug": "other", "kind": "soap"}, "Only an OpenAPI tool"),
        ({"auth": "header"}, "auth_name: Enter the key's name"),
        ({"base_url": "file:///etc"}, "base_url: Enter an address"),
    ]:
        with pytest.raises(Invalid, match=cause):
            applied(**changes)
    # Not even the command line vouches for an address that it only read in a description.
    local = shop.description | {"servers": [{"url": shop.url}]}
    with pytest.raises(Invalid, match=r"base_url: The description gives .* private"):
        organisation.apply({"tools": [{"slug": "other", "kind": "openapi", "spec": local}]})
    with pytest.raises(Invalid, match="kind: This field is required"):
        organisation.apply({"tools": [{"slug": "other"}]})


def test_an_operator_manages_a_tool_and_others_see_only_its_functions(organisation, shop, stack):
    operator = organisation.member("operator").rest
    owner = organisation.member("operator", superuser=True).rest
    ana = organisation.member(teams=["support"]).rest
    by_address = {"slug": "shop", "kind": "openapi", "spec_url": f"{shop.url}/openapi.json"}

    assert "private" in operator.post("tools", by_address).json()["errors"]["spec_url"][0]
    broken = operator.post("tools", shop.tool | {"spec": "openapi: 3.0.0\npaths: [\n"}).json()
    assert broken["code"] == "INVALID_DESCRIPTION" and "Line 3" in broken["errors"]["spec"][0]
    made = ok(owner.post("tools", by_address | {"secret": "sesame-42"}), 201)
    assert (made["base_url"], made["has_secret"]) == (shop.url, True)
    assert "sesame" not in json.dumps(made)

    assert ana.get("tools/shop").status_code == 404
    ok(operator.post("catalogues", {"slug": "sales", "tools": ["shop"], "teams": ["support"]}))
    seen = ok(ana.get("tools/shop"))
    assert "base_url" not in seen and len(seen["functions"]) == 3
    payment = {"function": "pay", "arguments": {"amount": 1}}
    assert ana.post("tools/shop/try", payment | {"approved": True}).status_code == 403
    assert ana.get("tools/shop/operations").status_code == 403
    assert ana.post("tools/shop/refresh").status_code == 403
    assert operator.post("tools/shop/try", payment).json()["code"] == "APPROVAL_REQUIRED"
    assert not shop.requests

    # What the operator decided outlasts other changes, and a new description.
    ok(operator.patch("tools/shop", {"read_only": [], "description": "Our shop."}))
    shop.description = copy.deepcopy(shop.description)
    del shop.description["paths"]["/payments"]
    shop.description["paths"]["/stock"] = {"get": {}, "put": {"parameters": 3}}
    again = ok(operator.post("tools/shop/refresh"))
    assert (again["operations"], again["read_only"]) == (["get_order", "cancel_order"], [])
    assert again["functions"][0]["description"] == "Our shop.\n\nLook up an order."
    listed = ok(operator.get("tools/shop/operations"))
    assert listed["results"][-1]["name"] == "get_stock"
    assert listed["skipped"][0]["label"] == "PUT /stock"

    # A description cannot send the stored secret to another server, and nor can a new address.
    elsewhere = {"get": {"servers": [{"url": "https://files.example.com"}]}}
    moved = shop.description | {"paths": {"/files": elsewhere}}
    assert not ok(operator.patch("tools/shop", {"spec": moved}))["has_secret"]
    assert ok(operator.patch("tools/shop", {"secret": "sesame-43"}))["has_secret"]
    assert not ok(operator.patch("tools/shop", {"base_url": f"{shop.url}/v2"}))["has_secret"]
    assert ok(operator.get("catalogues/default"))["everyone"]


def test_an_operator_connects_an_api_in_the_admin(organisation, shop, browser):
    owner = organisation.member("operator", teams=["support"], superuser=True)
    page = browser.open(owner, "/admin/tools/tool/")
    expect(page.get_by_text("chooses a tool by its description")).to_be_visible()
    page.get_by_role("link", name="Connect an API").click()
    file = {"name": "shop.json", "mimeType": "application/json", "buffer": b'{"openapi":\n 3,,}'}
    page.locator("[type=file]").set_input_files(file)
    page.button("Connect").click()
    expect(page.get_by_text("Line 2, column 4")).to_be_visible()

    page.get_by_label("Address of the description").fill(f"{shop.url}/openapi.json")
    page.get_by_label("Secret").fill("sesame-42")
    page.button("Connect").click()
    page.button("Tick all").click()
    page.locator("[data-choice] [type=search]").fill("cancel")
    expect(page.locator("[data-name=pay]")).to_be_hidden()
    page.button("None").click()
    page.locator("[data-choice] [type=search]").fill("")
    page.button("Save").click()

    page.get_by_label("order_id").fill("A-7")
    page.button("Try it").click()
    expect(page.locator("#reply")).to_contain_text('"status": "shipped"')
    page.locator("#function").select_option("pay")
    page.get_by_label("amount").fill("40")
    page.button("Approve and send").click()
    expect(page.locator("#reply")).to_contain_text('"paid": 40')

    tool = Tool.objects.of(organisation.id).get(slug="shop")
    assert (tool.operations, tool.read_only) == (["get_order", "pay"], ["get_order"])
    assert [r.headers["Authorization"] for r in shop.requests] == ["Bearer sesame-42"] * 2
