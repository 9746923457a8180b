"""Markdown on the server, and the templates that every part needs."""

import re
from html.parser import HTMLParser
from typing import get_args

import pytest
from django.template.loader import get_template
from hypothesis import given, settings
from hypothesis import strategies as st

from chat.markup.markdown import to_html
from chat.threads.parts import Part


def test_every_type_of_part_has_a_template():
    kinds = get_args(get_args(Part.__value__)[0])
    assert kinds
    for kind in kinds:
        get_template(f"chat/parts/{kind.model_fields['type'].default}.html")


@pytest.mark.parametrize(
    ("text", "formulas"),
    [
        ("It costs $5 and $10, or $5-$10, or US$3 and A$4.", 0),
        (r"`$x$` and \$y\$ and a note \[1\]", 0),
        (r"$x^2$ and \(a_1\) and $$\frac{1}{2}$$ and \[x + y\]", 4),
        ("Then\n$$\nx\n- y\n$$\nand so on.", 1),
        (r"$\frac{$ and $\def\a{\a\a}\a$", 0),
    ],
)
def test_formulas_are_set_and_prices_stay_prices(text, formulas):
    assert to_html(text).count("<math") == formulas
    assert to_html(text, printing=True).count("<img") == formulas


def test_only_the_label_decides_highlighting():
    code = "def f():\n\treturn '<b>'\n"
    assert '<span class="k">def</span>' in to_html(f"~~~PY\n{code}~~~")
    for label in ("", "no-such-language"):
        assert "def f():\n\treturn '&lt;b&gt;'\n" in to_html(f"```{label}\n{code}```")


def test_lists_tables_links_and_images():
    html = to_html(
        "- [x] a\n- [ ] b\n\n|n|\n|-:|\n|1|\n\n![cat](https://example.com/c.png) setup.py"
    )
    assert re.findall('aria-label="(.*?)"', html) == ["Done", "Not done"]
    assert '<td class="right"' in html
    assert re.findall('<a href="(.*?)".*?>(.*?)<', html) == [("https://example.com/c.png", "cat")]


PIECES = [
    *'$`\n[]()<>|*\\"{} x',
    *("<script>", "<img src=x onerror=y>", "![a](https://example.com)", "[a](javascript:b)"),
    *(r"$\text{", "}$", r"$\href{javascript:b}{c}$", r"$\color{red}x$", "```", "$$\n", "- [x] "),
    '<span class="formula">',
]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_text_becomes_live_markup(text):
    class Reader(HTMLParser):
        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "img", "style")
            for name, value in attributes:
                assert name not in ("src", "style", "onerror")
                assert name != "href" or value.startswith("https://")

    Reader().feed(to_html(text))
