"""A field for credentials: encrypted in the database, and never shown again."""

from functools import cache
from typing import Any

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from django.conf import settings
from django.core.validators import RegexValidator
from django.db import models
from django.utils.translation import gettext_lazy as _

fits_a_header = RegexValidator(
    r"\A[!-~]{1,8192}\Z", _("This holds spaces or unusual characters. Copy it again.")
)


class Stored(str):
    """A secret as read from the database, rather than one that somebody has just entered."""

    def __repr__(self) -> str:
        return "(secret)"


class Unreadable(Stored):
    """Ciphertext that none of today's keys opens. It is kept, in case its key comes back."""


@cache
def _cipher(keys: tuple[str, ...]) -> MultiFernet:
    return MultiFernet([Fernet(key) for key in keys])


class SecretField(models.TextField):
    """The first of KOINON_ENCRYPTION_KEYS encrypts, and any of them decrypts."""

    is_secret = True

    def from_db_value(self, value: str | None, expression: object, connection: object) -> str:
        if not value:
            return ""
        try:
            return Stored(_cipher(tuple(settings.KOINON_ENCRYPTION_KEYS)).decrypt(value).decode())
        except InvalidToken:
            return Unreadable(value)

    def get_prep_value(self, value: Any) -> str:
        if not value or isinstance(value, Unreadable):
            return "".join(value or "")
        return _cipher(tuple(settings.KOINON_ENCRYPTION_KEYS)).encrypt(value.encode()).decode()
