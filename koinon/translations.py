"""Keeps each app's catalogue of translations: `python -m koinon.translations extract|compile`.

Babel does the work, so gettext need not be installed. The build runs this file on its own.
"""

import sys
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.mofile import read_mo, write_mo
from babel.messages.pofile import read_po, write_po

ROOT = Path(__file__).resolve().parents[1]
LANGUAGES = {"es": "nplurals=2; plural=(n != 1);"}  # each with its plural rule
KEYWORDS = DEFAULT_KEYWORDS | {
    f"{name}_lazy": DEFAULT_KEYWORDS[name]
    for name in ("gettext", "ngettext", "pgettext", "npgettext")
}
KEYWORDS["gettext_noop"] = None


def apps() -> list[str]:
    return sorted(file.parent.name for file in ROOT.glob("*/apps.py"))


def catalogue_file(app: str, language: str) -> Path:
    return ROOT / app / "locale" / language / "LC_MESSAGES" / "django.po"


def read(file: Path) -> Catalog:
    with file.open("rb") as stream:
        return read_po(stream, abort_invalid=True)


def compile_catalogues() -> None:
    for file in ROOT.glob("*/locale/*/LC_MESSAGES/django.po"):
        compiled = BytesIO()
        write_mo(compiled, read(file))
        target = file.with_suffix(".mo")
        if not target.exists() or target.read_bytes() != compiled.getvalue():
            target.write_bytes(compiled.getvalue())


def _sources(app: str) -> Iterator[Path]:
    yield from sorted((ROOT / app).rglob("*.py"))
    names = apps()
    for template in sorted((ROOT / "templates").rglob("*.*")):
        folders = template.relative_to(ROOT).parts
        if next((folder for folder in folders if folder in names), "tenants") == app:
            yield template
    if app == "koinon":  # The admin's theme comes without translations.
        import unfold

        yield from sorted(Path(unfold.__file__).parent.glob("templates/**/*.html"))
        yield from sorted(Path(unfold.__file__).parent.glob("*.py"))


def strings_of(app: str) -> Catalog:
    """Every translatable string in the app's code and templates."""
    import django
    from django.utils.translation.template import templatize

    found = Catalog()
    for source in _sources(app):
        code = source.read_text()
        if source.suffix != ".py":
            code = "\n".join(line.strip() for line in templatize(code).splitlines())
        for _, text, _, context in extract("python", BytesIO(code.encode()), KEYWORDS):
            found.add(text, context=context)
    if app == "koinon":
        for folder in ("conf", "contrib/admin", "contrib/auth"):
            with Path(django.__path__[0], folder, "locale/es/LC_MESSAGES/django.mo").open(
                "rb"
            ) as mo:
                for known in read_mo(mo):
                    found.delete(known.id, known.context)
    return found


def update(app: str, language: str) -> int:
    """Add new strings and drop unused ones. Returns how many await translation."""
    file = catalogue_file(app, language)
    old = read(file) if file.exists() else Catalog()
    new = Catalog(language)
    new.mime_headers = [("Plural-Forms", LANGUAGES[language])]
    for message in strings_of(app):
        if message.id:
            known = old.get(message.id, message.context)
            new.add(message.id, known.string if known else None, context=message.context)
    body = BytesIO()
    write_po(body, new, width=0, omit_header=True, sort_output=True)
    # A header without dates, and no line numbers: the file changes only when its strings do.
    header = (
        'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        f'"Language: {language}\\n"\n"Plural-Forms: {LANGUAGES[language]}\\n"\n\n'
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text((header + body.getvalue().decode()).rstrip() + "\n")
    return sum(not (message.string and all(message.string)) for message in read(file) if message.id)


def main(command: str = "compile", *chosen: str) -> None:
    if command == "extract":
        for app in chosen or apps():
            for language in LANGUAGES:
                missing = update(app, language)
                print(f"{catalogue_file(app, language).relative_to(ROOT)}: {missing} to translate")
    compile_catalogues()


if __name__ == "__main__":
    main(*sys.argv[1:])
