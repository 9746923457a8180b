"""Every string on the server has its Spanish, with the same placeholders."""

import re

import pytest

from koinon.translations import LANGUAGES, apps, catalogue_file, read, strings_of

PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[\d.]*[sdfgr%]|\{\w*\}|</?\w+")


def forms(text):
    return [text] if isinstance(text, str) else list(text)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("app", apps())
def test_every_string_is_translated(app, language):
    catalogue = read(catalogue_file(app, language))
    missing, different = [], []
    for source in strings_of(app):
        if not source.id:
            continue
        known = catalogue.get(source.id, source.context)
        if not known or known.fuzzy or not all(forms(known.string)):
            missing.append(source.id)
            continue
        for english, translated in zip(forms(source.id), forms(known.string), strict=True):
            if sorted(PLACEHOLDER.findall(english)) != sorted(PLACEHOLDER.findall(translated)):
                different.append(translated)
    assert not missing, "Run `make messages`, then fill in the empty entries"
    assert not different, "These have other placeholders than their English"
