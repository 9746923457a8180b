"""Each way that a verified answer ends, and product help, as a person sees them."""

import pytest
from django.utils import translation
from playwright.sync_api import expect

from knowledge.models import Revision
from tests.chat.test_sources import REFUNDS, SEARCH, citing
from tests.fixtures.model import calls, says

PAGE = {"en": ("Verified", "No answer in the sources."), "es": ("Verificada", "no tienen la")}


@pytest.mark.parametrize("language", PAGE)
def test_every_outcome_is_explained(language, chat, library, organisation, model, browser):
    def said(english):
        with translation.override(language):
            return translation.gettext(english)

    def fails(detail, *replies):
        model.replies(*replies)
        count = page.replies.count()
        page.send(f"Refunds? Answer in {'Spanish' if language == 'es' else 'English'}.")
        expect(page.replies).to_have_count(count + 1)
        expect(page.finished("failed")).to_contain_text(detail)
        expect(page.reply).not_to_contain_text("Made up")

    def replacing(body):
        file = {"file": ("refunds.md", b"Refunds take 30 days.")}
        library.api.post(f"items/{item['id']}/revisions", files=file)
        return citing('[REF "14 days"]')(body)

    verified, no_answer = PAGE[language]
    item = library.add("refunds.md", REFUNDS)
    organisation.apply({"agents": [{"slug": "helper", "answer_mode": "verified"}]})
    page = browser.open(chat.person, locale=language)

    nothing = "The sources that you may read hold nothing that matches this question."
    fails(said(nothing), says("Made up."))
    expect(page.reply).to_contain_text(no_answer)
    abstained = "Sources were found, but the assistant chose none of them as an answer."
    fails(said(abstained), SEARCH, says("Made up."))
    invalid = "The assistant twice chose words that are not in the sources, so nothing is shown."
    fails(said(invalid), SEARCH, *[citing('[REF "Made up"]')] * 2)

    model.replies(SEARCH, citing('Made up. [REF "within 14 days"]'))
    expect(page.ask("Refunds?").locator(".sealed")).to_contain_text(verified)
    expect(page.reply.locator(".words")).to_contain_text("“within 14 days”")

    model.replies(calls("product_help", topic="abilities"))
    page.send("¿Qué puedes hacer?" if language == "es" else "What can you do?")
    expect(page.reply).to_contain_text(
        said("I answer only with exact quotations and recorded values.")
    )
    page.finished()

    changed = said("%(name)s was replaced while this answer was being made. Ask again.")
    fails(changed % {"name": "refunds.md"}, SEARCH, replacing)

    library.settled(item)
    Revision.objects.of(organisation.id).update(sha256="")
    unproved = "The origin of a source is not on record, so the answer cannot be proved."
    fails(said(unproved), citing('[REF "14 days"]'))

    def revoking(body):
        organisation.apply({"collections": [{"slug": "handbook", "teams": []}]})
        return citing('[REF "14 days"]')(body)

    browser.expects_errors("404")
    fails(said("You no longer have access to a source that this answer had read."), revoking)
