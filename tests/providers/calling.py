"""Calls a model without the database, and notes what the sink was given."""

from unittest import mock
from uuid import uuid4

from providers import gateway, history
from providers.conversation import Prompt, Question
from providers.errors import ProviderError
from providers.target import Target
from providers.wire.tap import Dialect
from tenants import outbound
from tenants.addresses import origin_of


class Heard:
    def __init__(self):
        self.pieces = []
        self.retries = []

    def text(self, piece):
        self.pieces.append(("text", piece))

    def reasoning(self, piece):
        self.pieces.append(("reasoning", piece))

    def arguments(self, index, name, piece):
        self.pieces.append(((index, name), piece))

    def retrying(self, error, wait):
        self.pieces.clear()
        self.retries.append((error.code, wait))

    def joined(self, kind):
        return "".join(piece for heard, piece in self.pieces if heard == kind)


def target_at(url, protocol="openai", model_name="scripted", **fields):
    usual = {
        "provider_name": "Lab",
        "trusted_origin": origin_of(url),
        "api_key": "sk-secret-key",
        "model_id": uuid4(),
        "model_label": "Small",
        "context_tokens": 32000,
        "privacy_level": 25,
    }
    return Target(protocol=protocol, base_url=url, model_name=model_name, **usual | fields)


def asking(text="Hi", **fields):
    return Prompt(turns=[Question(text=text)], **fields)


def try_once(target, prompt=None, *, tap=True):
    """The reply or the error, what the sink heard, and the usage."""
    heard = Heard()

    async def attempt():
        client = await gateway.client_for(target)
        attempt = client.attempt(target, history.repair(prompt or asking(), target), heard)
        reader = client.dialect if tap else Dialect
        with mock.patch.object(client.dialect, "more_text", reader.more_text):
            try:
                return await attempt.run(), heard, attempt.usage()
            except ProviderError as error:
                return error, heard, attempt.usage(error)

    return outbound.run(attempt)
