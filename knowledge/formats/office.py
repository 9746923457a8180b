"""What Word and PowerPoint files share."""

from io import BytesIO

from knowledge.formats import Unreadable


def package(data: bytes) -> BytesIO:
    # Office wraps an encrypted file in its old container, where stream names are UTF-16.
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        encrypted = "EncryptedPackage".encode("utf-16-le") in data
        raise Unreadable("PASSWORD_PROTECTED" if encrypted else "UNSUPPORTED_FORMAT")
    return BytesIO(data)
