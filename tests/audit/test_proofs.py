"""No changed proof verifies, nor a signed one whose answer does not match its sources."""

from datetime import UTC, datetime
from uuid import uuid4

import pytest

from audit import proofs
from audit.facts import Fact
from audit.seals import Seal

SIGNING_KEY = "07" * 32
KEY = proofs.public_key_of(SIGNING_KEY)
PASSAGE, ANSWER = "Refunds take 14 days 😀.", "“14 days 😀” ⟦1⟧"


def signed(claim=(), **changes):
    fact = Fact(evidence_id=uuid4(), locator="1", text=PASSAGE, sources=[])
    true = {"quotation": "14 days 😀", "fact": fact, "text_sha256": proofs.text_sha256(PASSAGE)}
    proof = proofs.Proof(
        public_key=KEY,
        tenant_id=uuid4(),
        run_id=uuid4(),
        answered_at=datetime.now(UTC),
        model="small",
        language="en",
        question="How long?",
        answer=ANSWER,
        seal=Seal.of(ANSWER),
        citations=[proofs.Claim(number=1, status="checked", **true | dict(claim))],
    )
    return proofs.signed(proof.model_copy(update=changes), SIGNING_KEY)


def test_one_changed_added_or_dropped_byte_fails():
    file = signed()
    assert proofs.verify(file, KEY).answer == ANSWER
    for at, byte in enumerate(file):
        for instead in (b"", bytes([byte ^ 1]), bytes([byte ^ 32]), bytes([byte, 32])):
            with pytest.raises(proofs.NotProved):
                proofs.verify(file[:at] + instead + file[at + 1 :], KEY)


@pytest.mark.parametrize(
    ("file", "key", "cause"),
    [
        (signed(), proofs.public_key_of("08" * 32), "another key"),
        (signed(), "07", "64 hexadecimal"),
        (b"", KEY, "not a proof"),
        (signed(answer=f"{ANSWER}!"), KEY, "seal"),
        (signed(format="koinon-proof-v9"), KEY, "format"),
        (signed({"quotation": "15 days"}), KEY, "its source"),
        (signed({"text_sha256": "0"}), KEY, "its source"),
        (signed({"fact": None}), KEY, "its source"),
        (signed({"quotation": "Refunds"}), KEY, "not in the answer"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_each_check_can_fail(file, key, cause):
    with pytest.raises(proofs.NotProved, match=cause):
        proofs.verify(file, key)
