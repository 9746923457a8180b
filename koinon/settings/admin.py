"""The look of the admin. Each page names its own place in the sidebar."""

from django.utils.translation import gettext_lazy as _


def _shades(hue: int, steps: dict[int, tuple[float, float]]) -> dict[str, str]:
    return {str(name): f"oklch({light}% {chroma} {hue})" for name, (light, chroma) in steps.items()}


# fmt: off
_GREYS = {
    50: (98.5, .002), 100: (96.7, .003), 200: (92.4, .004), 300: (87, .005), 400: (71, .007),
    500: (53, .008), 600: (44, .008), 700: (36, .007), 800: (27.5, .005), 900: (21.5, .003),
    950: (17, .003),
}
_ACCENT = {
    50: (97.5, .014), 100: (94.5, .033), 200: (90, .06), 300: (84, .085), 400: (78, .1),
    500: (68, .105), 600: (48.5, .085), 700: (43, .075), 800: (38, .066), 900: (33, .056),
    950: (25, .042),
}
# fmt: on

UNFOLD = {
    "SITE_TITLE": "Koinon",
    "SITE_SUBHEADER": _("Koinon admin"),
    "SITE_ICON": "/static/koinon/logo.svg",
    "SITE_FAVICONS": [{"rel": "icon", "href": "/static/koinon/logo.svg"}],
    "DASHBOARD_CALLBACK": "koinon.admin.front_page",
    "STYLES": ["/static/tenants/admin.css"],
    "SHOW_HISTORY": False,
    "BORDER_RADIUS": "8px",
    "COLORS": {"base": _shades(165, _GREYS), "primary": _shades(183, _ACCENT)},
}
