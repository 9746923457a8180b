"""Derives, from any accent, shades that keep WCAG AA contrast."""

from pydantic import Field

from tenants.api.bodies import Shown

AA_CONTRAST = 4.5


class Shades(Shown):
    accent: str = Field(description="For text and fills, on any of the theme's backgrounds.")
    on_accent: str = Field(description="For text on that fill.")


class Colours(Shown):
    light: Shades
    dark: Shades


def colours_for(accent: str) -> Colours:
    # Each theme's least favourable background is a selected row on its muted surface.
    return Colours(
        light=Shades(accent=_readable(accent, on="#dededa", towards=0), on_accent="#ffffff"),
        dark=Shades(accent=_readable(accent, on="#404242", towards=255), on_accent="#111413"),
    )


def _readable(colour: str, *, on: str, towards: int) -> str:
    for percent in range(101):
        mixed = bytes(round(c + (towards - c) * percent / 100) for c in bytes.fromhex(colour[1:]))
        lighter, darker = (mixed, bytes.fromhex(on[1:]))[:: 1 if towards else -1]
        if (_luminance(lighter) + 0.05) / (_luminance(darker) + 0.05) >= AA_CONTRAST:
            break
    return f"#{mixed.hex()}"


def _luminance(channels: bytes) -> float:
    red, green, blue = (
        c / 255 / 12.92 if c <= 10 else ((c / 255 + 0.055) / 1.055) ** 2.4 for c in channels
    )
    return float(0.2126 * red + 0.7152 * green + 0.0722 * blue)
