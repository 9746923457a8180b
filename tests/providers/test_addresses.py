"""The address rule, as pure functions and against this test's own server."""

import ssl
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.core.exceptions import ValidationError
from django.test import override_settings
from yarl import URL

from tenants import addresses, outbound
from tests.fixtures.model import ScriptedModel, raw
from tests.providers.calling import target_at, try_once


def test_what_is_public():
    private = (
        "127.0.0.1 10.1.2.3 172.16.0.1 192.168.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: "
        "fe80::1 fec0::1 fd00::1 ff02::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1:: ::10.0.0.1"
    )
    assert [ip for ip in private.split() if addresses.is_public(ip)] == []
    assert all(map(addresses.is_public, ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"]))


@override_settings(KOINON_PRIVATE_HOSTS=["LLM.corp", "wiki.corp:8080", "10.1.0.0/16"])
def test_what_may_be_private():
    def allowed(url):
        return addresses.may_be_private(URL(url), "https://saved.corp:443")

    assert all(
        map(
            allowed,
            [
                "https://SAVED.corp/v1",
                "http://llm.corp:1",
                "http://wiki.corp:8080",
                "http://10.1.2.3",
            ],
        )
    )
    assert not any(
        map(
            allowed,
            [
                "http://saved.corp",
                "https://saved.corp:444",
                "http://wiki.corp",
                "http://10.2.0.1",
                "http://a.llm.corp",
            ],
        )
    )


@pytest.mark.parametrize(
    "url",
    [
        "",
        "lab",
        "ftp://lab",
        "http://",
        "http://a:b@lab",
        "http://lab/?key=1",
        "http://lab:99999",
        "http://l ab",
        "http://[",
        "http://lab/\0",
    ],
)
def test_a_malformed_address_is_refused(url):
    with pytest.raises(ValidationError):
        addresses.validate_address(url)


def test_the_rule_applies_to_the_address_really_connected_to(model):
    by_name = model.url.replace("127.0.0.1", "localhost")
    for url in (model.url, by_name):
        assert try_once(target_at(url, trusted_origin=""))[0].code == "ADDRESS_REFUSED"
    assert not model.received
    with override_settings(KOINON_PRIVATE_HOSTS=["localhost"]):
        assert try_once(target_at(by_name, trusted_origin=""))[0].text

    async def after_a_trusted_request():
        url = URL(model.url)
        response = await outbound.request("GET", url, trusted_origin=model.origin, headers={})
        await response.read()
        await outbound.request("GET", url, trusted_origin="", headers={})

    with pytest.raises(outbound.PrivateAddress):
        outbound.run(after_a_trusted_request)


def test_a_redirect_is_not_followed(model):
    moved = raw("", status=307)
    moved.headers["Location"] = f"{model.url}/elsewhere"
    model.replies(moved)
    assert try_once(target_at(model.url))[0].code == "PROVIDER_BAD_REPLY"
    assert len(model.received) == 1


def test_the_proxy_comes_from_settings_and_loopback_skips_it(model):
    with override_settings(KOINON_PROXY=model.origin):
        assert try_once(target_at("http://models.invalid/v1"))[0].text
        assert try_once(target_at(model.url))[0].text
    paths = [request.message.path for request in model.received]
    assert paths == ["http://models.invalid/v1/chat/completions", "/v1/chat/completions"]


def test_a_private_authority_comes_from_settings(tmp_path, request):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=lab")
    certificate = (
        x509.CertificateBuilder(
            name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1)
        )
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    (file := tmp_path / "lab.pem").write_bytes(certificate.public_bytes(pem) + private)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(file)
    server = ScriptedModel(tls)
    request.addfinalizer(server.close)

    assert try_once(target_at(server.url))[0].code == "PROVIDER_TLS_FAILED"
    with override_settings(KOINON_CA_FILE=str(file)):
        assert try_once(target_at(server.url))[0].text == "You said: Hi"
