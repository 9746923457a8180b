"""Marks and seals in the basic view and in exports."""

from uuid import uuid4

import pytest
from django.template.loader import render_to_string
from django.utils import timezone

from audit.seals import Seal
from chat.markup.markdown import to_html
from chat.threads.events import Message
from chat.threads.parts import CitationPart, TextPart

CITATIONS = {
    "⟦1⟧": CitationPart(number=1, status="checked", source="<i>a.md"),
    "⟦2⟧": CitationPart(number=2, status="unsupported"),
}


def test_only_a_mark_with_a_citation_is_a_badge():
    html = to_html("True ⟦1⟧, ⟦7⟧ `⟦1⟧`. Is <b> 3.5 m? ⟦2⟧\n\n```\n⟦1⟧\n```", citations=CITATIONS)
    assert html.count('<span class="badge">1</span>') == 1 and html.count("⟦") == 3
    assert '. <span class="unsupported">Is &lt;b&gt; 3.5 m? </span>' in html


@pytest.mark.parametrize(
    ("stored", "state", "shown"),
    [
        ("<b>*25* ⟦1⟧ days ⟦1⟧", "completed", '&lt;b&gt;*25* ⟦1⟧ days <span class="badge">1<'),
        ("<b>*26* ⟦1⟧ days ⟦1⟧", "completed", "does not match its seal"),
        ("<b>*25* ⟦1⟧ days", "running", "still being written"),
    ],
)
def test_a_sealed_answer_is_plain_text_and_needs_its_seal(stored, state, shown):
    seal = Seal.of("<b>*25* ⟦1⟧ days ⟦1⟧")
    message = Message(
        id=uuid4(),
        parent_id=None,
        role="assistant",
        state=state,
        created_at=timezone.now(),
        parts=[seal, TextPart(text=stored, plain=True), CITATIONS["⟦1⟧"]],
    )
    html = render_to_string("chat/message.html", {"message": message, "printing": True})
    assert shown in html and "<i>" not in html
    assert ("days" in html) == ("Verified" in html) == seal.holds_for(stored)
