"""Seals a verified answer, so that a client can tell that it has all of it, unchanged."""

import hashlib
from collections.abc import Iterator
from typing import Literal, Self

from tenants.api.bodies import Shown


class Seal(Shown):
    type: Literal["seal"] = "seal"
    # A stored answer is read under the policy that its own seal names.
    policy: Literal["verified-unicode-v1"] = "verified-unicode-v1"
    fragment_size: int = 128  # in code points
    fragments: int = 0
    sha256: str = ""  # of the whole text as UTF-8

    @classmethod
    def of(cls, text: str) -> Self:
        return cls()._over(text)

    def holds_for(self, text: str) -> bool:
        return self == self._over(text)

    def cut(self, text: str) -> Iterator[tuple[int, str]]:
        """Each fragment, with its offset in UTF-16 units."""
        offset = 0
        for start in range(0, len(text), self.fragment_size):
            yield offset, (fragment := text[start : start + self.fragment_size])
            offset += len(fragment.encode("utf-16-le")) // 2

    def _over(self, text: str) -> Self:
        fragments = -(-len(text) // self.fragment_size)
        digest = hashlib.sha256(text.encode()).hexdigest()
        return self.model_copy(update={"fragments": fragments, "sha256": digest})
