"""Filters through `koinon apply`, REST and the admin, and which of them apply where."""

from playwright.sync_api import expect

from audit.models import Entry
from filters.chains import Stage, chain_for, log_hits
from filters.models import Filter
from tests.filters.examples import pattern, words


def test_the_chain_holds_what_applies_in_order_and_its_log_holds_no_text(
    organisation, other_organisation
):
    rows = [
        words(["owl", "hawk"], slug="all", everywhere=True, action="log"),
        words("owl", slug="north", everywhere=True, space="north", action="log", position=1),
        words("owl", slug="attached", position=200, stages=["message"]),
        words("owl", slug="off", everywhere=True, enabled=False),
    ]
    document = {"spaces": [{"slug": "north"}], "filters": rows}
    organisation.apply(document)
    assert organisation.apply(document) == []
    actor = organisation.actor
    attached = list(Filter.objects.of(actor.tenant_id).exclude(slug="north").values_list("id"))
    attached = [row_id for (row_id,) in attached]
    north = actor.spaces.lineage(actor.spaces.find("north"))

    def acting(spaces, ids, stage=Stage.MESSAGE):
        hits = chain_for(actor.tenant_id, spaces, ids).text(stage, "an owl").hits
        return [hit.filter_name for hit in hits]

    assert acting([actor.tenant_id], []) == ["all"]
    assert acting(north, attached) == ["north", "all", "attached"]
    assert acting(north, attached, Stage.OUTPUT) == ["north", "all"]
    assert not chain_for(other_organisation.id, north, attached)

    before = chain_for(actor.tenant_id, north, attached)
    log_hits(actor, before.text(Stage.MESSAGE, "an owl").hits)
    entries = Entry.objects.of(actor.tenant_id).order_by("-seq")[:3]
    assert [entry.action for entry in entries] == ["filter.redacted", *["filter.matched"] * 2]
    assert not any("owl" in entry.payload for entry in entries)
    organisation.apply({"filters": [{"slug": "all", "words": "wren"}]})
    assert chain_for(actor.tenant_id, north, attached).fingerprint != before.fingerprint


def test_rest_explains_bad_filters_and_tries_good_ones(organisation):
    rest = organisation.member("operator").rest
    for settings, cause in (
        (pattern("(a"), "missing )"),
        (pattern("a(?=b)"), "Lookahead"),
        (pattern("a*"), "empty text"),
        (pattern(r"x|\b"), "empty text"),
        (pattern("a", max_length=5000), "2000"),
        (words(" ,\n"), "at least one word"),
        (words("word " * 50), "too long"),
        ({"detectors": []}, "thing to detect"),
        ({"detectors": ["names"]}, "not a valid choice"),
        ({"kind": "magic"}, "not a valid choice"),
        (words("a", stages=[]), "stages"),
    ):
        reply = rest.post("filters", {"slug": "bad", **settings})
        assert (reply.status_code, cause in reply.text) == (400, True), reply.text

    assert rest.post("filters", pattern("(a+)+b", slug="slow")).status_code == 201
    tried = rest.post("filters/slow/try", {"text": "a" * 5000 + " aab"}).json()
    assert (tried["text"][-12:], tried["matches"]) == ("a [redacted]", 1)
    rest.patch("filters/slow", {"action": "block"})
    assert rest.post("filters/slow/try", {"text": "ab"}).json()["text"] is None
    viewer = organisation.member()
    assert viewer.rest.post("filters/slow/try", {"text": "ab"}).status_code == 404
    assert viewer.client.post("/admin/filters/filter/try/").status_code in (302, 403)


def test_an_operator_tries_a_filter_before_saving_it(organisation, browser):
    page = browser.open(organisation.member("operator"), "/admin/filters/filter/add/")
    result = page.locator("#filter-trial")
    page.get_by_label("Try it").fill("<b>Write</b> to ana@example.com about T-42")
    expect(result).to_contain_text("Choose at least one thing to detect")
    page.get_by_label("Email addresses").check()
    expect(result).to_contain_text("<b>Write</b> to [redacted] about T-42")

    page.locator("#id_kind").select_option("pattern")
    page.locator("#id_pattern").fill(r"T-\d+")
    page.locator("#id_action").select_option("block")
    expect(result).to_contain_text("blocked")
    expect(page.locator("#id_replacement")).to_be_hidden()
    assert not Filter.objects.of(organisation.id).exists()

    page.locator("#id_name").press_sequentially("Tickets")
    page.locator("[name=_save]").click()
    expect(page.get_by_role("link", name="Tickets").last).to_be_visible()
    saved = Filter.objects.of(organisation.id).get(slug="tickets")
    assert (saved.pattern, saved.everywhere, saved.stages) == (r"T-\d+", True, Stage.values)
