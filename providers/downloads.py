"""Pulls a bigger model into the embedded Ollama, on the jobs queue."""

import re
import time
from collections.abc import AsyncIterator
from datetime import timedelta
from functools import partial
from uuid import UUID

import orjson
from celery import current_app
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.translation import gettext as _
from kombu.exceptions import OperationalError

from providers import errors
from providers.exchange import Exchange, exchange_with
from providers.models import Download, Provider
from providers.target import Endpoint
from tenants import hooks, outbound
from tenants.actor import Actor
from tenants.database import in_database
from tenants.errors import Forbidden, Invalid, KoinonError
from tenants.roles import Permission

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.:/-]{0,199}")
REPORT_EVERY_SECONDS = 1
# Longer than the built-in provider may stay silent, so the worker must be gone.
GIVEN_UP_AFTER = timedelta(minutes=11)
ACTIVE = (Download.Stage.QUEUED, Download.Stage.RUNNING)


def embedded_ollama(tenant_id: UUID) -> Provider | None:
    provider = Provider.objects.of(tenant_id).filter(is_builtin=True).first()
    return provider if provider and not provider.problem() else None


def may_download(actor: Actor) -> bool:
    """It fills the installation's disk, which no single organisation owns."""
    is_superuser = actor.trusts_addresses and actor.member_id is not None
    return is_superuser and actor.can(Permission.AGENTS_WRITE, actor.tenant_id)


def start_download(actor: Actor, name: str) -> Download:
    if not may_download(actor):
        raise Forbidden(_("Only whoever runs this installation can download models."))
    if not embedded_ollama(actor.tenant_id):
        raise errors.ModelUnavailable(
            _("The built-in model is switched off."), code="BUILTIN_MODEL_OFF"
        )
    if not NAME.fullmatch(name):
        raise Invalid.field("name", _("Enter a name from Ollama's library, such as qwen3:4b."))
    assert actor.member_id
    download = Download.objects.of(actor.tenant_id).create(
        tenant_id=actor.tenant_id, member_id=actor.member_id, name=name
    )
    hooks.changed(hooks.Change(actor, "download.created", str(download.id), name))
    try:
        current_app.send_task("providers.tasks.download", [str(actor.tenant_id), str(download.id)])
    except OperationalError:
        _report(download, stage=Download.Stage.FAILED, error=_("The job queue is down. Try again."))
    return download


def current(download: Download) -> Download:
    """Marks one whose worker has died as failed. Ollama resumes it when it is started again."""
    if download.stage in ACTIVE and download.updated_at < timezone.now() - GIVEN_UP_AFTER:
        stopped = _("The download stopped. Start it again to go on from where it was.")
        _report(download, stage=Download.Stage.FAILED, error=stopped)
    return download


def carry_out(download: Download) -> None:
    provider = Provider.objects.of(download.tenant_id).get(is_builtin=True)
    _report(download, stage=Download.Stage.RUNNING)
    try:
        if problem := provider.problem():
            raise problem
        outbound.run(partial(_pull, provider.endpoint(), download))
    except KoinonError as error:
        _report(download, stage=Download.Stage.FAILED, error=error.detail)
    else:
        _report(download, stage=Download.Stage.DONE)


async def _pull(endpoint: Endpoint, download: Download) -> None:
    done: dict[str, int] = {}
    totals: dict[str, int] = {}
    reported, status = 0.0, ""
    async with exchange_with(endpoint) as exchange:
        request = orjson.dumps({"model": download.name})
        await exchange.send("POST", f"{endpoint.base_url}/api/pull", body=request)
        async for line in _lines(exchange):
            news = orjson.loads(line)
            if failure := news.get("error"):
                message = _("%(name)s could not be downloaded: %(cause)s")
                raise KoinonError(message % {"name": download.name, "cause": str(failure)[:400]})
            status = news.get("status")
            if layer := news.get("digest"):
                done[layer], totals[layer] = news.get("completed", 0), news.get("total", 0)
            is_due = totals and time.monotonic() > reported + REPORT_EVERY_SECONDS
            if is_due or status == "success":
                reported = time.monotonic()
                sizes = {"done_bytes": sum(done.values()), "total_bytes": sum(totals.values())}
                await in_database(_report, download, **sizes)
    if status != "success":
        raise errors.Interrupted(endpoint)


async def _lines(exchange: Exchange) -> AsyncIterator[bytes]:
    rest = b""
    while data := await exchange.read():
        *lines, rest = (rest + data).split(b"\n")
        for line in filter(None, lines):
            yield line
    if rest:
        yield rest


def _report(download: Download, **fields: object) -> None:
    vars(download).update(fields)
    Download.objects.of(download.tenant_id).filter(pk=download.pk).update(
        updated_at=Now(), **fields
    )
