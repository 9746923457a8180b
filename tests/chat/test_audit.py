"""The audit of a reply, who may open it, and its proof."""

import hashlib
import json
import os
import re
import subprocess
import sys

import pytest

from audit import proofs
from chat.audits.coverage import coverage_of
from chat.threads.parts import CitationPart, TextPart
from koinon.home import SOURCE
from tests.chat.test_sources import REFUNDS, SEARCH, attach, citing
from tests.fixtures.chat import ok
from tests.fixtures.model import calls, says


@pytest.fixture
def handbook(library, assistant):
    return library.add("refunds.md", REFUNDS)


def audit(run, of=None):
    return (of or run.chat).api.get(f"chat/runs/{run.id}/audit")


def receipts(run, type):
    return [each for each in ok(audit(run))["receipts"] if each["type"] == type]


def sha256(text):
    return hashlib.sha256(text.encode()).hexdigest()


def test_receipts_of_every_kind(chat, model, handbook, library, organisation):
    chat = chat.of(organisation.member("analyst", teams=["support"]))
    assert library.add("sales.csv", "city,total\nLima,5\nQuito,7\n")["state"] == "ready"
    thread = ok(chat.api.post("chat/threads", json={}))["id"]
    note = attach(chat, thread, "note.txt", b"The gate code is 4711.")
    model.replies(
        calls("run_sql", sql="DROP TABLE sales") + calls("run_sql", sql="SELECT *\r\n FROM sales"),
        SEARCH,
        citing('It is 4711. [REF "4711"] Or 12 [REF "12"]. Ask again.'),
    )
    run = chat.run(chat.submit(thread, "The code?", file_ids=[note])).finish()
    shown = ok(audit(run))

    assert len(model.requests) == 3 and shown["rlm_tools"] is None
    assert (shown["run"]["state"], shown["model_revision"]) == ("completed", 1)
    assert list(shown["coverage"].values()) == [3, 1, 1, 1]
    generations = receipts(run, "generation")
    assert [each["outcome"] for each in generations] == ["tool_calls", "tool_calls", "stop"]
    assert shown["usage"]["input_tokens"] == sum(each["input_tokens"] for each in generations) > 0
    [file] = receipts(run, "private_file")
    assert file["file_sha256"] == sha256("The gate code is 4711.") and file["passages"][0]["cited"]
    sources = {each["item_name"]: each for each in receipts(run, "source")}
    [passage] = sources["refunds.md"]["passages"]
    assert (passage["text_sha256"], passage["cited"]) == (sha256(REFUNDS), False)
    [table] = sources["sales.csv"]["tables"]
    assert table["table"].startswith("sales") and sources["sales.csv"]["revision_id"]
    attempts = {each["sql"]: each for each in receipts(run, "sql_attempt")}
    assert attempts["DROP TABLE sales"]["status"] == "blocked"
    assert attempts["SELECT *\r\n FROM sales"]["row_count"] == 2 and "Lima" not in json.dumps(shown)
    for read in (reads := receipts(run, "read")):
        stored = chat.api.get(f"chat/runs/{run.id}/evidence/{read['evidence_id']}")
        assert sha256(stored.text) == read["evidence_sha256"]
    assert len(reads) == 3

    first = ok(chat.api.get(f"chat/runs/{run.id}/audit/steps?limit=4"))
    steps = first["results"] + ok(chat.api.get(first["next"]))["results"]
    kinds = ["tool", "model", "tool", "tool", "model", "tool", "answer"]
    assert [step["kind"] for step in steps] == kinds and steps[5]["summary"] == "refunds"

    new = {"file": ("refunds.md", b"Refunds take 30 days.")}
    ok(library.api.post(f"items/{handbook['id']}/revisions", files=new))
    library.settled(handbook)
    model.replies(says("One two").held_after(1))
    later = run.then("And?").shows("One ")
    assert [each["gaps"] for each in receipts(run, "source")].count(["REPLACED"]) == 1
    assert ok(audit(later))["run"]["state"] == "running"
    later.cancel()
    later.reaches("cancelled")
    assert [each["gaps"] for each in receipts(later, "source")] == [["FROM_EARLIER_TURN"]] * 2
    assert ok(chat.api.get(f"chat/runs/{later.id}/proof"), 409)["code"] == "NOT_COMPLETED"


def test_a_value_is_proved_with_its_query(chat, model, library, organisation):
    library.add("sales.csv", "city,total\nLima,5\nQuito,7\n")
    chat = chat.of(organisation.member("analyst", teams=["support"]))

    def stating(body):
        label = re.search(r"ref:(\w+):", body["messages"][-1]["content"])[1]
        return says(f"In all, [ref:{label}:1:n].")

    sql = "SELECT sum(total) AS n FROM sales"
    model.replies(calls("list_tables"), says("One."), calls("run_sql", sql=sql), stating)
    listed = chat.ask("Which tables?").finish()
    run = listed.then("How much?").finish()

    assert [each["gaps"] for each in receipts(listed, "source")] == [["REVISION_NOT_ON_RECORD"]]
    key = ok(chat.api.get("chat/proof-key"))["public_key"]
    [claim] = proofs.verify(chat.api.get(f"chat/runs/{run.id}/proof").content, key).citations
    assert (claim.status, claim.quotation, claim.sql) == ("checked", "12", sql)


def test_product_help_is_no_source(chat, model):
    model.replies(calls("product_help", topic="identity"))
    shown = ok(audit(chat.ask("Who are you?").finish()))
    assert [each["type"] for each in shown["receipts"]] == ["generation", "product_help"]


def test_access_and_the_bounds_of_the_token_that_asked(chat, model, library, organisation):
    leave = {"slug": "leave", "parent": "handbook", "teams": ["support"]}
    organisation.apply({"collections": [leave, {"slug": "payroll", "teams": ["support"]}]})
    library.add("refunds.md", REFUNDS, into="leave")
    library.add("salaries.md", "Refunds of expenses are paid monthly.", into="payroll")
    token = ok(chat.api.post("tokens", json={"collection_ids": ["handbook"]}))
    headers = {"Authorization": f"Bearer {token['token']}"}
    ok(chat.api.post("tokens", json={"collection_ids": ["payroll"]}, headers=headers), 400)
    child = ok(chat.api.post("tokens", json={}, headers=headers))
    assert child["collection_ids"] == token["collection_ids"] != ["handbook"]

    model.replies(SEARCH, says("Wide."), SEARCH, says("Two weeks."))
    wide = chat.ask("Refunds?").finish()
    ok(chat.api.get(f"chat/runs/{wide.id}/audit", headers=headers), 404)
    thread = ok(chat.api.post("chat/threads", json={}))["id"]
    question = {"client_request_id": "1", "text": "Refunds?"}
    run = chat.run(chat.api.post(f"chat/threads/{thread}/runs", json=question, headers=headers))
    assert [each["item_name"] for each in receipts(run.finish(), "source")] == ["refunds.md"]

    operator = organisation.member("operator")
    colleague = organisation.member("operator", teams=["support"])
    rating = {"value": "down", "send_to_operators": True}
    ok(chat.api.put(f"chat/ratings/{run.message_id}", json=rating))
    for reader, may_read in ((operator, False), (colleague, True)):
        [sent] = ok(reader.api.get("chat/feedback"))["results"]
        page = reader.client.get(f"/admin/chat/feedback/{sent['id']}/change/")
        assert page.status_code == 200
        for text in (sent["answer"], page.text, reader.api.get(f"chat/feedback/{sent['id']}").text):
            assert ("Two weeks." in text) == may_read
    ok(colleague.api.get(f"chat/runs/{run.id}/audit"), 404)

    def answers(run):
        evidence = f"evidence/{run.tool_calls[0]['evidence_ids'][0]}"
        paths = "audit", "audit/steps", "proof", evidence
        return {chat.api.get(f"chat/runs/{run.id}/{path}").status_code for path in paths}

    ok(chat.api.delete(f"tokens/{token['id']}"))
    assert answers(run) == {200}
    organisation.apply({"collections": [{"slug": "leave", "parent": "payroll"}]})
    assert (answers(run), answers(wide)) == ({404}, {200})
    organisation.apply({"collections": [{"slug": "payroll", "teams": []}]})
    assert answers(wide) == {404} and audit(wide).json()["code"] == "SOURCE_UNAVAILABLE"


def test_an_editors_bounded_token_stays_in_its_collections(library, organisation, assistant):
    organisation.apply({"collections": [{"slug": "payroll", "teams": ["support"]}]})
    salaries = library.upload("salaries.md", "Secret.", into="payroll")
    token = ok(library.api.post("tokens", json={"collection_ids": ["handbook"]}))["token"]
    bounded = {"headers": {"Authorization": f"Bearer {token}"}}

    listed = ok(library.api.get("collections", **bounded))["results"]
    assert [each["slug"] for each in listed] == ["handbook"]
    ok(library.api.get(f"items/{salaries['id']}", **bounded), 404)
    ok(
        library.api.post("collections/payroll/items", files={"file": ("a.md", b"a")}, **bounded),
        404,
    )
    ok(library.api.post("collections", json={"slug": "outside"}, **bounded), 400)
    ok(library.api.post("collections", json={"slug": "in", "parent": "handbook"}, **bounded), 201)


def test_a_proof_is_checked_offline(chat, model, handbook, organisation, tmp_path):
    organisation.apply({"agents": [{"slug": "helper", "answer_mode": "verified"}]})
    model.replies(
        says("Zebra. ", reasoning="Zebra.") + SEARCH,
        citing('Zebra. [REF "Zebra"]'),
        citing('Zebra. [REF "within 14 days"]'),
    )
    run = chat.ask("Refunds?").finish()
    steps, proof = (chat.api.get(f"chat/runs/{run.id}/{path}") for path in ("audit/steps", "proof"))
    assert "Zebra" not in audit(run).text + steps.text + proof.text
    assert [step["status"] for step in ok(steps)["results"] if step["kind"] == "check"] == [
        "failed"
    ]
    key, file = ok(chat.api.get("chat/proof-key"))["public_key"], tmp_path / "proof.json"

    def koinon(*arguments, **environment):
        command = [sys.executable, "-m", "koinon", *arguments]
        environment = os.environ | {"DATABASE_URL": "postgres://%2Fnowhere/none"} | environment
        return subprocess.run(command, capture_output=True, text=True, cwd=SOURCE, env=environment)

    file.write_bytes(proof.content)
    assert koinon("public-key").stdout.strip() == key
    assert "Seal: valid" in koinon("verify", file).stdout
    elsewhere = {"KOINON_HOME": str(tmp_path / "elsewhere")}
    assert koinon("verify", file, "--key", key, **elsewhere).returncode == 0
    assert not (tmp_path / "elsewhere").exists()
    file.write_bytes(proof.content.replace(b"14", b"15"))
    refused = koinon("verify", file)
    assert refused.returncode == 1 and "signature does not hold" in refused.stderr
    assert proofs.verify(proof.content, key).answer == run.text


@pytest.mark.parametrize(
    ("text", "statements", "with_evidence"),
    [
        ("One.⟦1⟧ Two. Three ⟦1⟧.", 3, 2),
        ("It is 1.5 ⟦1⟧ or 2 ⟦2⟧.\n\n1. A list\n---", 2, 0),
        ("See:\n```py\na. b. c\n```\nDone ⟦1⟧", 2, 1),
        ("", 0, 0),
    ],
)
def test_coverage_counts_sentences(text, statements, with_evidence):
    marks = CitationPart(number=1, status="checked"), CitationPart(number=2, status="unsupported")
    coverage = coverage_of([TextPart(text=text), *marks])
    assert (coverage.statements, coverage.with_evidence) == (statements, with_evidence)
