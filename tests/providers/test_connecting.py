"""The short form: from a key, or a download, to a model in standard chat."""

import json

from django.test import override_settings

from providers import downloads, tasks
from providers.builtin import ensure_builtin
from providers.models import Download, Model, Provider
from tenants.models import Tenant
from tests.fixtures.model import echo, fails, raw


def answering_model(person):
    agent_id = person.rest.get("chat/settings").json()["default_agent_id"]
    return person.rest.get(f"models/{person.rest.get(f'agents/{agent_id}').json()['model']}").json()


def test_a_key_becomes_the_model_of_standard_chat(organisation, model):
    person = organisation.member("administrator", superuser=True)
    model.api_key, model.listing = "right", {"data": [{"id": "big/one", "context_length": 64000}]}
    form = {"kind": "compatible", "base_url": model.url}

    refused = person.client.post("/admin/connect/", form | {"api_key": "wrong"})
    assert "refused the API key" in refused.text and model.url in refused.text
    assert not Provider.objects.of(organisation.id).exists()

    second_step = person.client.post("/admin/connect/", form | {"api_key": "right"}).url
    assert "big/one" in person.client.get(second_step).text
    model.default = fails(404, "No such model")
    assert "No such model" in person.client.post(second_step, {"name": "typo"}).text
    assert not Model.objects.of(organisation.id).exists()

    model.default = echo
    assert person.client.post(second_step, {"listed": "big/one"}).url == "/"
    chosen = answering_model(person)
    assert (chosen["name"], chosen["context_tokens"], chosen["is_proved"]) == (
        "big/one",
        64000,
        True,
    )

    operator = organisation.member("operator").client
    assert "This address is private" in operator.post("/admin/connect/", form).text
    assert organisation.member("editor").client.get("/admin/connect/").status_code == 403


def test_a_superuser_downloads_a_bigger_local_model(organisation, model, monkeypatch):
    def pulling(*news):
        return raw([json.dumps(each) + "\n" for each in news], content_type="application/x-ndjson")

    def download(name, script):
        # The stack's own worker has no built-in Ollama, so the job is done here.
        monkeypatch.setattr(downloads.current_app, "send_task", lambda *sent: queued.append(sent))
        page = person.client.post("/admin/connect/", {"name": name}).url
        assert "Starting the download" in person.client.get(page).text
        model.replies(script)
        task, arguments = queued.pop()
        assert task == tasks.download.name
        tasks.download(*arguments)
        return person.client.get(page, follow=True)

    person = organisation.member("administrator", superuser=True)
    queued = []
    model.listing = {"data": [{"id": "koinon-starter:latest"}, {"id": "qwen3:latest"}]}
    layer = {"status": "pulling", "digest": "a", "total": 100}
    with override_settings(KOINON_BUILTIN_MODEL_URL=model.origin):
        ensure_builtin(Tenant.objects.get(id=organisation.id))
        colleague = organisation.member("administrator")
        assert colleague.rest.post("model-downloads", {"name": "qwen3"}).status_code == 403
        assert person.rest.post("model-downloads", {"name": "not a name"}).status_code == 400

        assert (
            "file does not exist"
            in download("typo", pulling({"error": "file does not exist"})).text
        )
        assert "broke off" in download("cut", pulling(layer)).text
        page = download("qwen3", pulling(layer, layer | {"completed": 100}, {"status": "success"}))
        assert '<option value="qwen3:latest" selected>' in page.text
        assert Download.objects.of(organisation.id).get(name="qwen3").done_bytes == 100

        person.client.post(page.request["PATH_INFO"], {"listed": "qwen3:latest"})
    chosen = answering_model(person)
    assert (chosen["name"], chosen["privacy_level"]) == ("qwen3:latest", 100)
