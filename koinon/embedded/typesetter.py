"""Pango and the fonts that PDFs are set with. Run as a module, it installs them."""

import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from html import escape
from pathlib import Path

from koinon.embedded.cache import cache_folder, cached
from koinon.embedded.programs import download
from koinon.home import SOURCE, StartError

NAME = "typesetter-2"  # Change it with the packages or the fonts.
PACKAGES = (
    "pango ==1.58.2",
    "font-inter ==4.1",
    "font-ttf-dejavu ==2.37",
    "font-ttf-noto ==20201206",
    "font-ttf-noto-cjk ==2.004",
    "font-ttf-noto-emoji ==2.034",
)
# One of the ten CJK files is enough: each has all of Chinese, Japanese and Korean.
KEPT_FONTS = re.compile(
    r"(Inter-(Regular|Italic|SemiBold|SemiBoldItalic)|DejaVuSans(Mono)?(-Bold)?|NotoColorEmoji"
    r"|NotoSansCJKsc-VF|NotoSans(?!CJK|Mono|Display)[\w-]+|NotoSerif(Devanagari|Tibetan)-VF)\.ttf"
)
# The machine's own fonts stay out, so that a PDF is the same everywhere.
FONT_SETTINGS = """<fontconfig>
  <dir>{folder}/fonts</dir>
  <cachedir>{folder}/font-cache</cachedir>
  <include>{folder}/etc/fonts/conf.d/10-scale-bitmap-fonts.conf</include>
  <include>{folder}/etc/fonts/conf.d/45-generic.conf</include>
  <include>{folder}/etc/fonts/conf.d/60-generic.conf</include>
</fontconfig>
"""


def environment() -> dict[str, str]:
    """What a process needs to find them, after installing them if this machine lacks them."""
    try:
        folder = cached(NAME, _install)
    except StartError as error:
        raise OSError(str(error)) from error
    return {
        "LD_LIBRARY_PATH": str(folder / "lib"),
        "DYLD_FALLBACK_LIBRARY_PATH": str(folder / "lib"),
        "FONTCONFIG_FILE": str(folder / "fonts.conf"),
    }


def _install(folder: Path) -> None:
    advice = "Only PDF export needs them."
    download("the fonts for PDFs", "packages", folder, *PACKAGES, advice=advice)
    for font in (folder / "fonts").iterdir():
        if not KEPT_FONTS.fullmatch(font.name):
            font.unlink()
    (folder / "fonts.conf").write_text(FONT_SETTINGS.format(folder=escape(str(folder))))


@contextmanager
def installing() -> Iterator[None]:
    """Install them in the background while the block runs. Nothing waits but a first PDF."""
    if (cache_folder() / NAME / ".complete").exists():
        yield
        return
    command = [sys.executable, "-m", __name__]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, cwd=SOURCE, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            yield
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)


if __name__ == "__main__":
    os.nice(19)
    environment()
