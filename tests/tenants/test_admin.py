"""The admin's frame, through its pages for people."""

import re

from django.test import Client

from tenants.admin import site
from tenants.models import Member, Team

TEAMS = "/admin/tenants/team/"


def test_saving_goes_through_the_service_and_keeps_what_was_typed(organisation):
    ana, ben = organisation.member("administrator"), organisation.member()
    teams = Team.objects.of(organisation.id)
    assert 'name="space"' not in ana.client.get(f"{TEAMS}add/").text

    typed = {"name": "Support", "slug": "support", "members": [ben.id]}
    assert ana.client.post(f"{TEAMS}add/", typed).status_code == 302
    team = teams.get()
    assert ben.actor.group_ids == (team.group_id,)
    assert ana.rest.get("log").json()["results"][1]["details"]["by"] == ana.email

    taken = ana.client.post(f"{TEAMS}add/", {"name": "<b>Second</b>", "slug": "support"}).text
    assert "already taken" in taken and 'value="&lt;b&gt;Second&lt;/b&gt;"' in taken

    page = f"{TEAMS}{team.id}/change/"
    assert 'name="expected_revision" value="1"' in ana.client.get(page).text
    ana.rest.patch(f"members/{ben.id}", {"teams": []})
    stale = ana.client.post(page, typed | {"name": "Help", "expected_revision": 1}).text
    assert "changed in the meantime" in stale and 'value="Help"' in stale
    assert (teams.get().name, ben.actor.group_ids) == ("Support", ())

    assert "lose what was granted" in ana.client.get(f"{TEAMS}{team.id}/delete/").text
    ana.client.post(f"{TEAMS}{team.id}/delete/", {"post": "yes"})
    assert not teams.exists()


def test_a_refused_bulk_deletion_deletes_nothing(organisation):
    ben, ana = (
        organisation.member(email=f"a@{organisation.slug}.example"),
        organisation.member("administrator"),
    )
    chosen = {"action": "delete_selected", "_selected_action": [ben.id, ana.id], "post": "yes"}

    reply = ana.client.post("/admin/tenants/member/", chosen, follow=True)

    assert "last administrator" in reply.text
    assert Member.objects.of(organisation.id).count() == 2


def test_the_admin_follows_the_chosen_organisation_and_the_role_there(
    organisation, other_organisation
):
    ana = organisation.member("administrator", teams=["ours"], superuser=True)
    other_organisation.member("administrator", teams=["theirs"])
    assert Client().get(TEAMS).url == f"/accounts/login/?next={TEAMS}"
    assert organisation.member("editor").client.get("/admin/").status_code == 403
    assert organisation.member("operator").client.get(TEAMS).status_code == 403
    assert ana.client.get(f"{TEAMS}?tenant={other_organisation.id}").status_code == 404

    other_organisation.member("administrator", email=ana.email)
    assert f"?tenant={other_organisation.id}" in ana.client.get(TEAMS).text
    there = ana.client.get(f"{TEAMS}?tenant={other_organisation.id}", follow=True).text
    assert ">theirs<" in there and ">ours<" not in there

    from_old_tab = {"slug": "new", "expected_tenant": organisation.id}
    assert "switched organisation" in ana.client.post(f"{TEAMS}add/", from_old_tab).text


def test_links_and_tokens_are_shown_once(organisation):
    ana = organisation.member("administrator")
    expiry = {"expires_at_0": "2999-01-01", "expires_at_1": "00:00"}

    page = ana.client.post("/admin/tenants/invitation/add/", {"role": "editor", **expiry}).text
    link = re.search(r"/accounts/invitation/[\w-]+/", page)[0]
    assert "Create your account" in Client().get(link).text
    assert link not in ana.client.get("/admin/tenants/invitation/").text

    page = ana.client.post("/admin/tenants/apitoken/add/", {"permissions": ["chat:use"]}).text
    token = re.search(r'value="(koinon_[\w-]+)"', page)[1]
    bounded = Client(headers={"Authorization": f"Bearer {token}"})
    assert bounded.get("/api/v1/me").json()["email"] == ana.email
    assert bounded.get(f"{organisation.api_root}log").status_code == 403
    for guess in ("digest__startswith=a", "q=%00"):
        assert ana.client.get(f"/admin/tenants/apitoken/?{guess}").status_code == 400


def test_every_page_opens(organisation):
    ana = organisation.member("administrator", teams=["support"])
    ana.rest.post("invitations", {"teams": ["support"]})
    organisation.apply(
        {
            "spaces": [{"slug": "north"}],
            "space_roles": [{"member": ana.email, "space": "north", "role": "editor"}],
        }
    )
    for model, page in site._registry.items():
        urls = [page.url("changelist")]
        urls += [page.url("change", row.pk) for row in model.objects.visible_to(ana.actor)[:1]]
        for url in ["/admin/", *urls]:
            assert ana.client.get(url, follow=True).status_code == 200, url
        assert ana.client.get(page.url("add"), follow=True).status_code in (200, 403)
