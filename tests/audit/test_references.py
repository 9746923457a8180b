"""Marks are read the same however they stream, and no false quotation passes its check."""

import hashlib
import random
from collections import Counter
from itertools import groupby
from uuid import UUID, uuid4

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from audit import evidence
from audit.findings import Passage, Passages
from audit.queries import Query, QueryLimits, ResultColumn
from audit.quotations import locate
from audit.references import Mark, MarkReader, Unsupported, check, marks_in, reference
from audit.seals import Seal
from chat.runs.citing import Citing
from chat.runs.verifying import selection_in, written_from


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
        ("000 euros", "Up to 2 010 000 euros", "2 010 000 euros"),
        ("to 10", "Up to 10\u00a0000 euros", "to 10\u00a0000"),
        ("500 came", "In 2020 500 came", "500 came"),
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


def figures(dice):
    """Its last column is one that the SQL's own text supplied."""
    cells = [0, 15, 1.5, "-40", "9007199254740993", "cafe\u0301", "👩\u200d🚒", "⟦1⟧", None]
    columns = [
        ResultColumn(name=name, type="VARCHAR", numeric=False, from_data=name != "typed")
        for name in ("city", "total", "typed")
    ]
    rows = [[*dice.choices(cells, k=2), "1000000"] for _ in range(4)]
    limits = QueryLimits(seconds=1, mebibytes=1, rows=4)
    return Query(status="completed", sql="", limits=limits, columns=columns, rows=rows)


def test_a_lying_model_publishes_no_false_value_or_foreign_fact_in_10_000_tries(
    organisation, other_organisation
):
    dice, run_id, known = random.Random(11), uuid4(), []
    # Another run of this organisation, and a run with the very same id in another.
    homes = (organisation, run_id), (organisation, uuid4()), (other_organisation, run_id)
    for number, (home, run) in enumerate(homes):
        found = [figures(dice), passages(f"Secret {number} is kept 👩\u200d🚒 here.")]
        for place, each in enumerate(found):
            each.id = UUID(f"{number}{place}0000{uuid4().hex[6:]}")
        if number == 2:  # Even its label is the same as ours.
            found[1].id = UUID(known[1].label + uuid4().hex[6:])
        tenant_id = UUID(str(home.id))
        evidence.record(found, tenant_id=tenant_id, owner_id=run, thread_id=run, run_id=run)
        known += found
    ours = evidence.findings_of(UUID(str(organisation.id)), [run_id])
    table, text = known[0].rows, known[1].passages[0].text
    published = Counter()
    for _ in range(10_000):
        finding, row = dice.choice([known[0], *known]), dice.randint(0, 5)
        column = dice.choice(["city", "total", "typed", "2", "9", ""])
        if isinstance(finding, Query):
            cell = str(dice.choice(dice.choice(finding.rows)))
            said = dice.choice([None, None, cell, f"{cell}0", f"{cell}\u0301", "1000000"])
            mark = reference(finding, f"{row}:{column}")
        else:
            said = dice.choice([finding.passages[0].text, "kept 👩", "Secret 0 here"])
            mark = reference(finding, 1)
        mark = mark if said is None else f'{mark[:-1]} "{said}"]'
        live = []
        Citing(ours, lambda checked, live=live: live.append(checked) or 1, str).feed(mark)
        try:
            [checked] = selection_in(f"It is 1000000. {mark}", ours)
        except Unsupported:
            assert live == [None]
            continue
        assert live == [checked] and "1000000" not in written_from([checked])
        if checked.fact.is_value:
            true = table[row - 1][{"city": 0, "total": 1, "2": 1}[column]]
            assert finding is known[0] and row > 0 and true is not None
            assert checked.words == str(true) and said in (None, checked.words)
        else:
            assert checked.fact.evidence_id == known[1].id and finding.label == known[1].label
            assert said in checked.words and checked.words in (text, "kept 👩\u200d🚒")
        published[checked.fact.is_value] += 1
    assert min(published[True], published[False]) > 200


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


@pytest.mark.parametrize(
    ("prose", "stands"),
    [
        ("It is 9@", False),
        ("It is **1,**@", False),
        ("Down -@", False),
        ("- @", True),
        ("@-@", True),
    ],
)
def test_a_value_cannot_be_made_part_of_another_figure(prose, stands):
    query, live = figures(random.Random(1)), []
    query.rows[0][1] = 459
    citing = Citing([query], lambda checked: live.append(checked) or 1, str)
    shown = "".join(map(citing.feed, prose.replace("@", reference(query, "1:total"))))
    assert (all(live), "459" in shown) == (stands, stands)


@pytest.mark.parametrize(
    ("sentence", "is_checked"),
    [
        ("It costs 1250.5 euros within 14 days", True),
        ("In 2020 it was less. It is now 1.250,50", True),
        ("3. Refunds take **14** days, says page 1.", True),
        ("Refunds take 30 days.", False),
        ("Refunds take 1**4**0 days", False),
        ("It costs 125,050 euros", False),
    ],
)
def test_a_figure_beside_a_mark_must_be_in_its_passage(sentence, is_checked):
    found, live = passages("Refunds of up to 1,250.50 euros take 14 days."), []
    citing = Citing([found], lambda checked: live.append(checked) or 1, str)
    citing.feed(f"{sentence} {reference(found, 1)}")
    assert bool(live[0]) == is_checked
