"""The log: what it records, who reads it, and what cannot be done to it unnoticed."""

import pytest
from django.db import DatabaseError, transaction

from audit import log
from audit.models import Entry
from tenants.database import query


def test_changes_are_logged_and_erasing_keeps_the_chain_whole(organisation):
    ana = organisation.member("administrator")
    ana.rest.post("teams", {"slug": "support"})
    ana.rest.patch("teams/support", {"name": "Help"})
    ana.rest.patch("teams/support", {"name": "Help"})

    latest, created, *_, first = ana.rest.get("log").json()["results"]
    assert [entry["action"] for entry in (latest, created, first)] == [
        "team.changed",
        "team.created",
        "tenant.created",
    ]
    assert latest["details"] == {
        "by": ana.email,
        "label": "Help",
        "before": {"name": "support"},
        "after": {"name": "Help"},
    }
    assert latest["token_id"] and ana.rest.delete(f"log/{latest['id']}").status_code == 405
    assert organisation.member("operator").rest.get("log").status_code == 403

    assert log.erase(organisation.actor, ana.id) == 4
    assert ana.email not in ana.rest.get("log").text
    assert "(erased)" in ana.client.get("/admin/audit/entry/").text
    assert ana.rest.get("log/verification").json()["broken_at"] is None


def test_the_database_refuses_edits_and_the_chain_shows_those_made_anyway(organisation):
    organisation.apply({"teams": [{"slug": "a"}, {"slug": "b"}]})
    second = Entry.objects.of(organisation.id).filter(seq=2)
    edits = (second.delete, lambda: second.update(payload="{}"), lambda: second.update(action="x"))

    for edit in edits:
        with pytest.raises(DatabaseError, match="append-only"):
            edit()
        with transaction.atomic():
            query("SET LOCAL session_replication_role = replica")  # Switches the trigger off.
            edit()
            assert log.verify(organisation.actor).broken_at == 2
            transaction.set_rollback(True)
    assert log.verify(organisation.actor).broken_at is None
