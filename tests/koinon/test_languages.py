"""The language in a person's profile reaches pages, the API, exports and the admin."""

from tests.fixtures.chat import ok


def test_spanish_is_chosen_in_the_profile(chat, organisation):
    operator = organisation.member("operator")
    for person in (chat.person, operator):
        ok(person.api.patch(person.api.base_url.join("/api/v1/me"), json={"language": "es"}))
    run = chat.ask("Hola").finish()

    assert chat.submit(run.thread_id, " ").json()["detail"] == "El mensaje está vacío."
    assert "## Tú" in chat.api.get(f"chat/threads/{run.thread_id}/export.md").text
    assert "¿En qué puedo ayudarte?" in chat.person.client.get("/basic/").text
    assert "Proveedores" in operator.client.get("/admin/").text
