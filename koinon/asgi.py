"""The ASGI application."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "koinon.settings")
django.setup(set_prefix=False)

from channels.routing import ProtocolTypeRouter  # noqa: E402

from koinon.http import PooledHandler  # noqa: E402

application = ProtocolTypeRouter({"http": PooledHandler()})
