"""`/healthz` and `/readyz`, and the workers' heartbeat that the latter reads."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache
from urllib.request import ProxyHandler, Request, build_opener

import orjson
import redis
from django.conf import settings
from django.db import DatabaseError
from django.http import HttpRequest, JsonResponse

from tenants.database import query

QUEUES = ("generation", "jobs")
BEAT_SECONDS = 1


@cache
def _redis() -> redis.Redis:
    return redis.from_url(settings.KOINON_REDIS_URL, socket_timeout=2, socket_connect_timeout=2)


def start_heartbeat(queues: Iterable[str]) -> None:
    def beat() -> None:
        while True:
            with suppress(redis.RedisError):
                for queue in queues:
                    _redis().set(f"koinon:worker:{queue}", 1, ex=3 * BEAT_SECONDS)
            time.sleep(BEAT_SECONDS)

    threading.Thread(target=beat, name="heartbeat", daemon=True).start()


def healthz(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "up"})


def readyz(request: HttpRequest) -> JsonResponse:
    checks = {
        "database": _passes(query, "SELECT 1"),
        "redis": _passes(_redis().ping),
        **{queue: _passes(_redis().exists, f"koinon:worker:{queue}") for queue in QUEUES},
    }
    if settings.KOINON_BUILTIN_MODEL_URL:
        checks["model"] = _passes(_has_starter_model)
    return JsonResponse(checks, status=200 if all(checks.values()) else 503)


def _passes(check: Callable[..., object], *args: object) -> bool:
    try:
        return bool(check(*args))
    except (DatabaseError, redis.RedisError, OSError):
        return False


def _has_starter_model() -> bool:
    url = f"{settings.KOINON_BUILTIN_MODEL_URL}/api/show"
    request = Request(url, orjson.dumps({"model": "koinon-starter"}))  # noqa: S310 - our own
    with build_opener(ProxyHandler({})).open(request, timeout=2):
        return True
