"""An answer's proof as one signed JSON file. Checking it needs no settings and no database."""

import hashlib
import re
from collections import Counter
from datetime import datetime
from typing import Literal
from uuid import UUID

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey, Ed25519PublicKey
from pydantic import Field, ValidationError

from audit.facts import Fact
from audit.seals import Seal
from tenants.api.bodies import Shown

MAX_BYTES = 64 * 2**20
# The signature is the last member, and covers every byte before it: no two files share one.
_ENDING = b',\n  "signature": "%s"\n}\n'
_ENDING_BYTES = len(_ENDING % (b"0" * 128))
_SIGNATURE = re.compile(_ENDING % b"([0-9a-f]{128})")


class Claim(Shown):
    """What stands behind `⟦number⟧` in the answer."""

    number: int
    status: Literal["checked", "unsupported", "filtered"]
    quotation: str = ""
    fact: Fact | None = None
    text_sha256: str | None = None
    sql: str | None = Field(None, description="The query that gave a value.")


class Proof(Shown):
    format: Literal["koinon-proof-v1"] = "koinon-proof-v1"
    public_key: str
    tenant_id: UUID
    run_id: UUID
    answered_at: datetime
    model: str
    language: str
    question: str
    answer: str
    seal: Seal | None = Field(description="Only a verified answer has one.")
    citations: list[Claim]


class SignedProof(Proof):
    signature: str


class NotProved(Exception):
    """Its message names the check that failed."""


def text_sha256(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def public_key_of(signing_key: str) -> str:
    return _private(signing_key).public_key().public_bytes_raw().hex()


def signed(proof: Proof, signing_key: str) -> bytes:
    body = proof.model_dump_json(indent=2).encode().removesuffix(b"\n}")
    return body + _ENDING % _private(signing_key).sign(body).hex().encode()


def verify(file: bytes, public_key: str) -> Proof:
    _check_signature(file, public_key)
    try:
        proof = Proof.model_validate_json(file)
    except ValidationError:
        raise NotProved("This version of Koinon does not know the proof's format.") from None
    if proof.seal and not proof.seal.holds_for(proof.answer):
        raise NotProved("The answer does not match its seal.")
    for claim in proof.citations:
        if claim.status == "checked" and not _holds(claim):
            raise NotProved(f"Citation {claim.number} does not match its source.")
        if proof.seal and claim.quotation not in proof.answer:
            raise NotProved(f"Citation {claim.number} is not in the answer.")
    return proof


def is_in(fact: Fact, quotation: str) -> bool:
    return quotation == fact.text if fact.is_value else quotation in fact.text


def report(proof: Proof) -> str:
    """It says what was not checked, too."""
    counts = Counter(claim.status for claim in proof.citations)
    quoted = sum(claim.status == "checked" and bool(claim.quotation) for claim in proof.citations)
    unchecked = {
        "References that quote nothing": counts["checked"] - quoted,
        "Citations that were shown as unsupported": counts["unsupported"],
        "Quotations that a filter changed, and so are not checked": counts["filtered"],
    }
    return "\n".join(
        [
            f"Signature: valid, for run {proof.run_id} of {proof.answered_at:%Y-%m-%d}",
            f"Seal: {'valid' if proof.seal else 'none, since this is not a verified answer'}",
            f"Quotations and values that match their sources: {quoted}",
            *(f"{what}: {count}" for what, count in unchecked.items() if count),
        ]
    )


def _private(signing_key: str) -> Ed25519PrivateKey:
    return Ed25519PrivateKey.from_private_bytes(bytes.fromhex(signing_key))


def _check_signature(file: bytes, public_key: str) -> None:
    try:
        key = Ed25519PublicKey.from_public_bytes(bytes.fromhex(public_key))
    except ValueError:
        raise NotProved("A public key is 64 hexadecimal digits.") from None
    if len(file) > MAX_BYTES:
        raise NotProved(f"A proof is at most {MAX_BYTES // 2**20} MiB.")
    if not (ending := _SIGNATURE.fullmatch(file[-_ENDING_BYTES:])):
        raise NotProved("This is not a proof, or it was changed or reformatted.")
    try:
        key.verify(bytes.fromhex(ending[1].decode()), file[:-_ENDING_BYTES])
    except InvalidSignature:
        raise NotProved(
            "The signature does not hold: the file was changed, or another key signed it."
        ) from None


def _holds(claim: Claim) -> bool:
    fact = claim.fact
    if not fact or claim.text_sha256 != text_sha256(fact.text):
        return False
    return is_in(fact, claim.quotation)
