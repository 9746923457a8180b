"""Marks are read the same however they stream, and no false quotation passes its check."""

import hashlib
import random
from itertools import groupby
from uuid import uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.findings import Passage, Passages
from audit.quotations import locate
from audit.references import Mark, MarkReader, Unsupported, check, marks_in, reference
from audit.seals import Seal


def passages(*texts):
    ids = {name: uuid4() for name in ("id", "item_id", "revision_id")}
    about = {"item_name": "Handbook", "file_sha256": "f", "text_sha256": "t", "page": 1, **ids}
    return Passages(query="", passages=[Passage(text=text, **about) for text in texts])


def read(pieces):
    reader = MarkReader()
    out = [each for piece in pieces for each in reader.feed(piece)] + [*reader.feed("", last=True)]
    groups = groupby(filter(None, out), lambda each: isinstance(each, str))
    return [each for is_text, group in groups for each in (["".join(group)] if is_text else group)]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.lists(st.sampled_from(["[ref:", "[", "re", "f:", "]", '"', '"]', "a:1", " ", "\n", "“"])))
def test_marks_do_not_depend_on_how_the_stream_was_cut(pieces):
    text = "".join(pieces)
    assert read(pieces) == read([text]) == read(list(text))


def test_marks():
    assert read(['So [ref:a:1 "a [b] "c" d"]. x[1] [ref:b:2:total] [ref:c:3 "open']) == [
        "So ",
        Mark("a:1", 'a [b] "c" d'),
        ". x[1] ",
        Mark("b:2:total"),
        " ",
        Mark(""),
        ' "open',
    ]


@pytest.mark.parametrize(
    ("quotation", "source", "found"),
    [
        ("two words", "Just two\n  words.", "two\n  words"),
        ("legal", "It is illegal.", "illegal"),
        ("legal", "Illegal or legal.", "legal"),
        ("refundable", "It is non-refundable", "non-refundable"),
        ("5 days", "In 1.5 days", "1.5 days"),
        ("40", "It fell to -40 degrees", "-40"),
        ("You can", "You can't go", "You can't"),
        ("cafe", "A cafe\u0301 here", "cafe\u0301"),
        ("👩", "A 👩‍🚒 came", "👩‍🚒"),
        ("北京", "我在北京工作", "北京"),
        ("Two", "two", None),
        ("one three", "one two three", None),
        (" ", "one two", None),
    ],
)
def test_a_quotation_never_cuts_a_word_a_number_or_a_character(quotation, source, found):
    span = locate(quotation, source)
    assert (span and source[span[0] : span[1]]) == found


def test_a_lying_model_gets_no_false_quotation_through_in_10_000_tries():
    dice = random.Random(7)
    words = [
        "not",
        "pay",
        "15",
        "1.5",
        "days",
        "café",
        "👩\u200d🚒",
        "🇪🇸",
        "legal",
        "illegal",
        "refunds",
        "北京",
        "are",
    ]
    texts = [" ".join(dice.choices(words, k=14)) for _ in range(6)]
    ours, strangers = passages(*texts[:3]), passages(*texts[3:])
    passed = 0
    for _ in range(10_000):
        finding, number = dice.choice([ours, ours, strangers]), dice.randint(0, 4)
        text = texts[(number - 1) % 3] if dice.random() < 0.8 else dice.choice(texts)
        a, b, c, d = sorted(dice.choices(range(len(text) + 1), k=4))
        altered = text[a:b] + dice.choice(["\u0301", "\u200b", "X", " not "]) + text[b:d]
        quotation = dice.choice([text[a:d], text[a:b] + text[c:d], altered, text[a:d].upper()])
        [mark] = marks_in(f'{reference(finding, number)[:-1]} "{quotation}"]')
        try:
            checked = check(mark, [ours])
        except Unsupported:
            true = finding is ours and 1 <= number <= 3 and quotation in texts[number - 1]
            assert not (true and quotation.strip())
            continue
        passed += 1
        shown = checked.words
        assert finding is ours and " ".join(quotation.split()) in shown
        assert f" {shown} " in f" {texts[number - 1]} " or "北" in shown or "京" in shown
        assert shown in texts[number - 1]
    assert passed > 500


@settings(derandomize=True, deadline=None)
@given(st.text("a😀\u0301", max_size=400))
def test_a_seal_covers_exactly_its_text(text):
    seal = Seal.of(text)
    fragments = list(seal.cut(text))
    assert (
        "".join(fragment for _, fragment in fragments) == text and len(fragments) == seal.fragments
    )
    units = text.encode("utf-16-le")
    assert all(units[2 * at :].startswith(each.encode("utf-16-le")) for at, each in fragments)
    assert seal.sha256 == hashlib.sha256(text.encode()).hexdigest()
    assert seal.holds_for(text) and not seal.holds_for(f"{text} ")
