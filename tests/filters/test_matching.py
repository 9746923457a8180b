"""What each kind finds in whole text and in JSON, and what happens then."""

import pytest

from filters import kinds
from filters.chains import EMPTY, Blocked, Stage
from tests.filters.examples import DETECTORS, FOUND, ORDINARY, chain, pattern, words


def shown(filters, text, stage=Stage.MESSAGE):
    return filters.text(stage, text).value


@pytest.mark.parametrize("name", FOUND)
def test_a_detector_finds_its_things_alone_and_among_the_others(name):
    for filters in (chain({"detectors": [name]}), chain(DETECTORS)):
        for secret in FOUND[name]:
            for frame in ("{}", "Use {}.", "**{}** then", '"{}", 12', "请用{}谢谢"):
                assert shown(filters, frame.format(secret)) == frame.format("[redacted]"), secret


def test_detectors_leave_ordinary_text_and_neighbouring_numbers_alone():
    filters = chain({**DETECTORS, "replacement": "X"})
    for text in ORDINARY:
        assert filters.text(Stage.MESSAGE, text) == (text, ())
    assert shown(filters, "12 4111 1111 1111 1111 123 12/28") == "12 X 123 12/28"
    assert shown(filters, "+44 20 7946 0958 24 hours") == "X 24 hours"
    assert shown(filters, "Tel: 612345678, call me at 555-0132") == "Tel: X, call me at X"


def test_words_match_whole_in_any_case_however_the_list_was_pasted():
    listed = 'cat, Straße;"New York"\r\nNew York Times\tC++\n\ncafé，机密, ΟΔΟΣ, İzmir, कम'
    filters = chain(words(listed, replacement="X"))
    assert shown(filters, "Cat's _CAT_ cats bobcat c\u200bat") == "X's _X_ cats bobcat X"
    assert shown(filters, "STRASSE οδος izmir CAFE\u0301 cafe") == "X X X X cafe"
    assert shown(filters, "new\n york times, New York Time, c++ c") == "X, X Time, X c"
    assert shown(filters, "这是机密文件 कम कमी") == "这是X文件 X कमी"
    many = chain(words("\n".join(f"word{n}" for n in range(10_000)), replacement="X"))
    assert shown(many, "word9999 word10000") == "X word10000"


def test_the_longest_match_binds_only_output():
    filters = chain(pattern("<.*?>", max_length=5, replacement="X"), pattern(r"号：\d+"))
    assert shown(filters, "<abc> <abcd>") == "X X"
    assert shown(filters, "<abc> <abcd>", Stage.OUTPUT) == "X <abcd>"
    assert shown(filters, "号：１２ \ud800") == "[redacted] \ud800"


def test_json_is_screened_in_strings_keys_and_numbers():
    value = {
        "card": 4111111111111111,
        "list": [4111111111111111.0, 7, 1.5, True, None, {"phone": "4155550132"}],
        "order": "4155550132",
        "a@example.com": 1,
        "b@example.com": 2,
    }
    screened, (hit,) = chain({**DETECTORS, "replacement": "X"}).json(Stage.ARGUMENTS, value)
    listed = ["X", 7, 1.5, True, None, {"phone": "X"}]
    assert screened == {"card": "X", "list": listed, "order": "4155550132", "X": 1, "X 5": 2}
    assert hit.line == "The filter “f0” redacted 5 matches in a tool's arguments."
    assert value["card"] == 4111111111111111
    assert EMPTY.json(Stage.ARGUMENTS, value).value is value


def test_each_filter_sees_what_those_before_it_let_through():
    log, hide, block = (words("owl", action=action) for action in ("log", "redact", "block"))
    text, hits = chain(log, hide, block).text(Stage.FILE, "an owl")
    assert (text, [hit.action for hit in hits]) == ("an [redacted]", ["log", "redact"])
    with pytest.raises(Blocked) as caught:
        chain(log, block, hide).text(Stage.FILE, "an owl")
    assert caught.value.detail == "The filter “f1” blocked a file."
    assert [hit.action for hit in caught.value.hits] == ["log", "block"]


def test_a_filter_that_fails_blocks_and_the_text_is_in_no_log(monkeypatch, caplog):
    class Broken(kinds.Matcher):
        def scan(self, text, start, final):
            raise ValueError(text)

    monkeypatch.setitem(kinds.KINDS, "x", kinds.Kind("x", "X", (), lambda *_: [Broken()]))
    deep = []
    for _ in range(5000):
        deep = [deep]
    for settings, value in (({"kind": "x"}, "owl"), ({"kind": "gone"}, "owl"), (DETECTORS, deep)):
        with pytest.raises(Blocked, match="could not check"):
            chain({**settings, "action": "log"}).json(Stage.RESULT, value)
    assert "failed with ValueError" in caplog.text
    assert "owl" not in caplog.text
