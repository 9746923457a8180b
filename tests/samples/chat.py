"""An agent, an experience and an answered thread, for the isolation walk."""

from chat.threads.models import Thread
from tests.fixtures.waiting import eventually

BODIES = {"chat/threads/<id>/runs": {"client_request_id": "walk", "text": "Hello"}}


def subscribe(sample):
    thread = Thread.objects.of(sample.organisation.id).first()
    return {"type": "subscribe", "thread_id": str(thread.id), "after": 0}


SOCKETS = {"ws/v1/tenants/<str:tenant_id>/chat": subscribe}


def furnish(sample):
    named = {"name": sample.shared_text, "teams": ["support"]}
    sample.organisation.apply(
        {
            "agents": [{"slug": "helper", "model": "small", **named}],
            "experiences": [{"slug": "desk", "agent": "helper", **named}],
            "default_agent": "helper",
        }
    )
    api, question = sample.owner.api, {"client_request_id": "1", "text": sample.private_text}
    run = api.post("chat/threads", json={"question": question}).json()["run"]
    eventually(lambda: api.get(f"chat/runs/{run['id']}").json()["state"] == "completed")
