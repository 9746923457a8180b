"""An organisation's name, logo, accent and assistant's name."""

from base64 import b64encode
from io import BytesIO

from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from chat.branding.colours import colours_for
from tests.fixtures.chat import ok

SVG = b'<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>'


def picture(size, kind="PNG"):
    Image.new("L", size, 90).save(file := BytesIO(), kind)
    return file.getvalue()


def test_branding_is_set_through_every_door_and_read_by_every_member(organisation):
    admin, viewer = organisation.member("administrator"), organisation.member()

    def brand():
        return ok(viewer.rest.get("chat/branding"), 200)

    assert (brand()["assistant_name"], brand()["logo_url"]) == ("Assistant", None)
    logo = b64encode(picture((2000, 500), "JPEG") + SVG).decode()
    document = {"branding": {"name": "Acme", "accent": "#ffee00", "logo": logo}}
    assert organisation.apply(document) and organisation.apply(document) == []
    served = viewer.client.get(brand()["logo_url"])
    assert served["Content-Type"] == "image/png" and b"script" not in served.content
    assert Image.open(BytesIO(served.content)).size == (512, 128)

    ok(organisation.member("operator").rest.patch("chat/branding", {"name": "Mine"}), 403)
    ok(admin.rest.patch("chat/branding", {"name": "Stale", "expected_revision": 0}), 409)
    images = (SVG, picture((900, 900))[:200], picture((6000, 1)), bytes(3 * 2**20))
    bad = [("logo", b64encode(image).decode()) for image in images]
    for name, value in (*bad, ("logo", "ñ!"), ("accent", "red;}"), ("assistant_name", "a" * 61)):
        assert name in ok(admin.rest.patch("chat/branding", {name: value}), 400)["errors"]
    assert (brand()["name"], brand()["revision"]) == ("Acme", 1)

    page, before = "/admin/chat/branding/", brand()["logo_url"]
    form = {"name": "Acme", "assistant_name": "Ada", "expected_revision": 1}
    refused = admin.client.post(page, form | {"logo": SimpleUploadedFile("logo.png", SVG)})
    assert "Export an SVG as PNG" in refused.text
    upload = {"logo": SimpleUploadedFile("logo.png", picture((40, 40)))}
    assert admin.client.post(page, form | upload).status_code == 302
    assert brand()["assistant_name"] == "Ada" and brand()["logo_url"] not in (None, before)
    assert "changed in the meantime" in admin.client.post(page, form).text
    assert ok(admin.rest.patch("chat/branding", {"logo": None}), 200)["logo_url"] is None


def contrast(*colours):
    def luminance(colour):
        channels = [c / 255 for c in bytes.fromhex(colour[1:])]
        linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
        return sum(c * weight for c, weight in zip(linear, (0.2126, 0.7152, 0.0722), strict=True))

    dark, light = sorted(map(luminance, colours))
    return (light + 0.05) / (dark + 0.05)


@settings(derandomize=True, max_examples=200, database=None)
@given(st.binary(min_size=3, max_size=3))
def test_any_accent_keeps_aa_contrast(accent):
    colours = colours_for(f"#{accent.hex()}")

    for shades, surface in ((colours.light, "#efefeb"), (colours.dark, "#2a2c2c")):
        assert contrast(shades.accent, surface) >= 4.5
        assert contrast(shades.accent, shades.on_accent) >= 4.5
