"""HTTP for tools: says when nothing was sent, and reads no more of a reply than the limit."""

import asyncio
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING

from django.utils.translation import gettext as _
from yarl import URL

from tenants import outbound
from tenants.errors import KoinonError
from tools.protocol import MAX_REPLY_BYTES

if TYPE_CHECKING:
    from aiohttp import ClientResponse

HEADER_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
# No argument sets these.
OWN_HEADERS = {
    *("accept", "accept-encoding", "authorization", "connection", "content-length"),
    *("content-type", "cookie", "expect", "host", "idempotency-key", "proxy-authorization"),
    *("te", "transfer-encoding", "upgrade"),
}
MAX_REDIRECTS = 4


class Unreachable(KoinonError):
    code = "TOOL_UNREACHABLE"


async def send(
    method: str,
    url: URL,
    *,
    trusted_origin: str,
    headers: Mapping[str, str],
    body: bytes | None = None,
    once: bool = False,
) -> "ClientResponse":
    """Raises a `KoinonError` only if no connection was made. Close what it returns."""
    import aiohttp

    place = {"host": url.host_port_subcomponent}
    try:
        return await outbound.request(
            method,
            url,
            trusted_origin=trusted_origin,
            headers={"User-Agent": "Koinon", **headers},
            body=body,
            once=once,
        )
    except outbound.PrivateAddress:
        detail = _(
            "%(host)s is a private address. Whoever runs this installation must save it, "
            "or add it to KOINON_PRIVATE_HOSTS."
        )
        raise Unreachable(detail % place, code="PRIVATE_ADDRESS") from None
    except aiohttp.ClientSSLError:
        detail = _("No secure connection to %(host)s could be made. Check its certificate.")
        raise Unreachable(detail % place) from None
    except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError):
        raise Unreachable(_("%(host)s could not be reached.") % place) from None


def redirect_of(response: "ClientResponse") -> URL | None:
    if response.status not in (301, 302, 303, 307, 308) or "Location" not in response.headers:
        return None
    try:
        url = response.url.join(URL(response.headers["Location"]))
    except ValueError:
        return None
    return url if url.scheme in ("http", "https") and url.host and not url.user else None


async def read(
    response: "ClientResponse", *, limit: int = MAX_REPLY_BYTES, until: float | None = None
) -> tuple[bytes, bool]:
    """The body after decompression, and whether it was cut by the limit, the time or the sender."""
    import aiohttp

    body = bytearray()
    try:
        async with asyncio.timeout_at(until):
            while len(body) <= limit and (chunk := await response.content.read(2**16)):
                body += chunk
    except (TimeoutError, aiohttp.ClientError):
        return bytes(body), True
    return bytes(body[:limit]), len(body) > limit


def deadline(seconds: float) -> float:
    """Just inside a time limit, which leaves time to say what happened."""
    return asyncio.get_running_loop().time() + seconds - min(1, seconds / 5)


@contextmanager
def harmless(url: str | URL) -> Iterator[None]:
    """Around requests that change nothing, so that their failure leaves no doubt."""
    import aiohttp

    place = {"host": URL(url).host_port_subcomponent}
    try:
        yield
    except TimeoutError:
        raise Unreachable(_("%(host)s took too long.") % place, code="TOOL_TIMEOUT") from None
    except aiohttp.ClientError:
        raise Unreachable(_("%(host)s gave no usable reply.") % place) from None
