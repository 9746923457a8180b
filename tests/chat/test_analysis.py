"""Analysis in Python: code reads only what its question may, and each call leaves a receipt."""

import hashlib
import json

import pytest

from audit.traces import Trace
from providers.models import UsageRecord
from tests.filters.examples import words
from tests.fixtures.chat import ok
from tests.fixtures.model import calls, says
from tests.fixtures.waiting import eventually

REFUNDS = "Refunds are paid within 14 days."
SALARIES = "The director's salary is 250,000. Refunds of expenses are paid monthly."


def python(code):
    return calls("python", code=code)


def results(request):
    return [message["content"] for message in request["messages"] if message["role"] == "tool"]


def trace_of(run):
    shown = ok(run.chat.api.get(f"chat/runs/{run.id}/audit"))["rlm_tools"]
    return shown and Trace.model_validate(shown)


def fates(run):
    receipts = trace_of(run).receipts
    return [(r.result_kind, r.outcome, r.execution_status, r.execution_state) for r in receipts]


def configure(organisation, **agent):
    organisation.apply({"agents": [{"slug": "helper", "analysis": True, **agent}]})


@pytest.fixture(autouse=True)
def analysis(organisation, assistant):
    configure(organisation)


def test_code_reads_in_scope_asks_the_model_and_gives_a_cited_answer(
    chat, model, library, organisation
):
    handbook = library.add("refunds.md", REFUNDS)
    organisation.apply({"collections": [{"slug": "payroll", "teams": ["support"]}]})
    payroll = library.add("salaries.md", SALARIES, into="payroll")
    model.replies(
        python("found = search('salary refunds')") + python("read(found[0]['ref'])"),
        python(f"read_document({payroll['id']!r})") + python(f"read({payroll['id']!r})"),
        python(
            "days = ask('How long? ' + found[0]['text'])\n"
            "final(days + found[0]['ref'][:-1] + ' \"within 14 days\"]')\n"
            "search('never made')"
        )
        + calls("final_answer", text="Too late"),
        says("Two weeks "),
    )

    run = chat.ask("Refunds?", {"scope": {"collection_ids": ["handbook"]}}).finish()

    assert run.text == "Two weeks ⟦1⟧"
    assert run.parts("citation")[0]["quotation"] == "within 14 days"
    quiet, passages, unknown, refused = results(model.requests[2])
    assert quiet == "[No output.]" and REFUNDS in passages
    assert "NameError" in unknown and "no such passage" in refused
    assert "250,000" not in json.dumps(model.requests)
    assert "tools" not in model.requests[3] and "Refunds?" not in json.dumps(model.requests[3])
    purposes = UsageRecord.objects.everywhere().filter(run_id=run.id).values_list("purpose")
    assert list(purposes).count(("sub_question",)) == 1
    assert [str(id) for id in run.row.get().item_ids] == [handbook["id"]]

    assert fates(run) == [
        *[("tool_return", "accepted", "succeeded", "ready")] * 2,
        *[("tool_return", "accepted", "failed", "ready")] * 2,
        ("accepted_final", "accepted", "succeeded", "ready"),
        ("execution_failure", "rejected", None, "ready"),
    ]
    trace = trace_of(run)
    first, second, third, _, final, _ = trace.receipts
    assert not trace.may_be_partial
    assert first.model_call_id == second.model_call_id != third.model_call_id
    assert first.fingerprints.model_request != third.fingerprints.model_request
    assert second.tool_call_id == run.tool_calls[1]["tool_call_id"]
    assert second.fingerprints.delivered_value == hashlib.sha256(passages.encode()).hexdigest()
    assert final.fingerprints.delivered_value is None and final.evidence_ids == []
    assert [str(id) for id in first.scope.collection_ids] == [handbook["collection_id"]]
    assert len(first.evidence_ids) == 1

    # The output is not in the thread, and goes with access to its source.
    output = f"chat/runs/{run.id}/evidence/{second.result_id}"
    assert REFUNDS not in json.dumps(run.tool_calls) and REFUNDS in chat.api.get(output).text
    organisation.apply({"collections": [{"slug": "handbook", "teams": []}]})
    assert chat.api.get(output).status_code == 404


def test_sql_in_code_is_exact_and_has_the_usual_checks(chat, model, library, organisation):
    library.add("sales.csv", "region,amount\nNorth,0.10\nNorth,0.20\nSouth,5.00\n")
    organisation.apply({"collections": [{"slug": "payroll", "teams": ["support"]}]})
    library.add("wages.csv", "name,wage\nDirector,250000\n", into="payroll")
    total = python(
        "found = sql(\"SELECT amount FROM sales WHERE region = 'North'\")\n"
        "print(sum(row['amount'] for row in found['rows']), tables())"
    )
    outside = python("sql('SELECT * FROM wages')") + python("sql('DELETE FROM sales')")
    cite = python("final(f\"First: [ref:{found['label']}:1:amount]\")")
    model.replies(total + outside, cite, total, says("Sorry."))
    scope = {"scope": {"collection_ids": ["handbook"]}}

    run = chat.of(library.editor).ask("North?", scope).finish()
    chat.ask("And for a viewer?", scope).finish()

    summed, *refused = results(model.requests[1])
    assert summed.startswith("0.30 sales") and "wages" not in summed
    assert all("RuntimeError" in each for each in refused)
    assert run.text == "First: 0.10⟦1⟧" and "250000" not in json.dumps(model.requests)
    assert "RuntimeError" in results(model.requests[3])[0]


def test_both_endings_and_all_that_code_reads_are_checked(chat, model, library, organisation):
    library.add("refunds.md", f"{REFUNDS} Ask Falcon.")
    organisation.apply(
        {"filters": [words("Falcon", slug="names", stages=["result", "output"], everywhere=True)]}
    )
    configure(organisation, answer_mode="verified")
    model.replies(
        python("[found] = search('refunds')\nfound['text'][::-1]"),
        calls("final_answer", text='print("Falcon") [ref:000000:1 "never"]'),
        python("final(found['ref'][:-1] + ' \"within 14 days\"]')"),
    )

    run = chat.ask("Refunds?").finish()

    [backwards, _] = results(model.requests[2])
    assert "syad 41" in backwards and "noclaF" not in backwards
    assert run.text.startswith("“within 14 days”") and run.parts("seal")
    assert "Falcon" not in json.dumps(run.reply)
    assert [fate[:2] for fate in fates(run)] == [
        ("tool_return", "accepted"),
        ("tool_return", "rejected"),
        ("accepted_final", "accepted"),
    ]


def test_limits_halt_the_sandbox_but_not_the_answer(chat, model):
    many = sum([python("1")] * 20, python("2"))
    model.replies(
        python("'a' * 10**10") + python("1") + calls("python"),
        calls("final_answer", text="1 / 0"),
        many,
        says("Enough."),
    )

    run = chat.ask("Use it all").finish()

    assert run.text == "1 / 0"
    assert fates(run) == [
        ("tool_return", "accepted", "failed", "halted"),
        *[("tool_return", "rejected", None, "halted")] * 2,
        ("accepted_final", "accepted", None, "halted"),
    ]
    errors = [call["error"] for call in run.then("Again").finish().tool_calls]
    assert errors == [None] * 20 + ["TOO_MANY_ITERATIONS"]


def test_sub_questions_and_evidence_have_their_own_limits(chat, model, library):
    library.add("notes.csv", "id,note\n" + "".join(f"{n},{'x' * 2000}\n" for n in range(1000)))
    until_refused = "try:\n  for n in range(50): %s\nexcept RuntimeError as error: print(n, error)"
    model.replies(
        python(until_refused % "sql('SELECT * FROM notes')") + python(until_refused % "ask('?')"),
        *(says("Yes.") for _ in range(31)),
    )

    chat.of(library.editor).ask("Read it all").finish()

    rows, questions = results(model.requests[-1])
    assert "EVIDENCE_LIMIT" in rows and not rows.startswith("0")
    assert questions.startswith('30 {"error":"TOO_MANY_SUB_QUESTIONS"')


def test_others_are_answered_while_a_script_spins_and_stop_ends_it(chat, model):
    model.replies(python("ask('Ready?')\nwhile True: pass"), says("Yes."))
    run = chat.ask("Spin")
    eventually(lambda: len(model.requests) == 2)

    other = chat.ask("Hello").finish()
    spinning = run.tool_calls[0]["status"]
    run.cancel()

    assert (other.text, spinning) == ("You said: Hello", "running")
    assert trace_of(other) is None
    assert fates(run.reaches("cancelled")) == [("execution_failure", "accepted", None, "halted")]
    assert trace_of(run).may_be_partial


def test_the_model_is_told_when_its_variables_are_gone(chat, model):
    held = says("Thinking").held_after(0)
    model.replies(python("x = 1"), held, python("x") + python("y = 2") + python("y"), says("Done."))
    run = chat.ask("Count")
    assert held.holding.wait(30)

    run.expire()

    run.finish()
    _, lost, _, kept = results(model.requests[-1])
    assert "variables of earlier calls are gone" in lost and "NameError" in lost and kept == "2"
    assert trace_of(run).may_be_partial
