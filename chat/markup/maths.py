"""Sets a TeX formula: as MathML for a browser, and as outlines for paper."""

import re
from base64 import b64encode
from functools import lru_cache

import nh3
from django.utils.html import format_html
from latex2mathml.converter import convert

MAX_CHARACTERS = 4000
_DEFINES_A_MACRO = re.compile(r"\\(def|(re)?new(command|environment)|DeclareMathOperator)")
# Arabic, CJK and emoji: scripts that the formula font lacks.
_BEYOND_THE_FONT = re.compile("[\u0590-\u1cff\u2e80-\U0001d3ff\U0001f000-\U0010ffff]")
_MATHML = nh3.Cleaner(
    tags=set(
        "math menclose merror mfrac mi mmultiscripts mn mo mover mpadded mphantom mprescripts "  # noqa: SIM905
        "mroot mrow ms mspace msqrt mstyle msub msubsup msup mtable mtd mtext mtr munder "
        "munderover".split()
    ),
    attributes={
        "*": set(
            "accent accentunder columnalign display displaystyle fence form largeop "  # noqa: SIM905
            "linethickness lspace mathvariant movablelimits notation rspace scriptlevel "
            "stretchy".split()
        ),
        "mspace": {"width"},
    },
)


def _source(tex: str) -> str:
    """Models do write wrong TeX. Its source still tells the reader what was meant."""
    return format_html("<code>{}</code>", tex)


def _is_plain(tex: str) -> bool:
    # A few macros can expand without end.
    return len(tex) <= MAX_CHARACTERS and not _DEFINES_A_MACRO.search(tex)


def mathml(tex: str, display: bool) -> str:
    if not _is_plain(tex):
        return _source(tex)
    try:
        return _MATHML.clean(convert(tex, display="block" if display else "inline"))
    except Exception:  # The library's errors share no base class.
        return _source(tex)


@lru_cache(maxsize=1024)
def outlines(tex: str, display: bool) -> str:
    """WeasyPrint has no MathML."""
    import ziamath

    if not _is_plain(tex) or _BEYOND_THE_FONT.search(tex):
        return _source(tex)
    ziamath.config.svg2, ziamath.config.precision = False, 2
    size = 22  # drawn units to the text's em; a serif formula is set a tenth larger than that
    try:
        formula = ziamath.Latex(tex, size=size * 1.1, inline=not display, color="#1c1e1d")
        drawing = formula.svg()
        _, top, width, height = map(float, formula.svgxml().attrib["viewBox"].split())
    except Exception:
        return _source(tex)
    return format_html(
        '<img alt="{}" style="width:{}em;vertical-align:{}em" src="data:image/svg+xml;base64,{}">',
        tex,
        f"{width / size:.3f}",
        f"{-(top + height) / size:.3f}",
        b64encode(drawing.encode()).decode(),
    )
