"""The language of pages and verdicts: their messages and their numbers.

Messages are written in English where they are used. Their Spanish is in the .po files of
`locale/es/`, which are read as they are, with no step that compiles them.
"""

import functools
import gettext
import io
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from decimal import Decimal
from pathlib import Path

from babel import Locale
from babel.numbers import format_decimal, format_percent, get_decimal_symbol

from cascade.errors import CascadeError, option

LANGUAGES = ("en", "es")
LOCALE_FOLDER = Path(__file__).parent / "locale"
_MISSING = "–"
# Not a global, since a server answers in both languages at once.
_language = ContextVar("language", default="en")


def check_language(language: str) -> str:
    """The language of a tag such as `es`, `ES` or `es-CL`.

    Raises:
        CascadeError: Pages don't come in that language.
    """
    short = str(language).strip().lower().replace("_", "-").partition("-")[0]
    if short not in LANGUAGES:
        raise CascadeError(
            f"{option('language', language)}: pages come in English (en) and Spanish (es)."
        )
    return short


@contextmanager
def in_language(language: str | None) -> Iterator[None]:
    """Inside the block, this thread or task writes in `language`. None changes nothing."""
    token = _language.set(current_language() if language is None else check_language(language))
    try:
        yield
    finally:
        _language.reset(token)


def current_language() -> str:
    return _language.get()


def translations() -> gettext.NullTranslations:
    """The messages of the current language."""
    return _read_translations(current_language())


def _(message: str, /, **values: object) -> str:
    """Translate a message and fill its `%(name)s` fields. A percent sign is written `%%`."""
    return translations().gettext(message) % values


def ngettext(singular: str, plural: str, count: int, /, **values: object) -> str:
    """Like `_`, in the form that suits `count`, which also fills the field `%(num)s`."""
    return translations().ngettext(singular, plural, count) % {"num": number(count), **values}


def pgettext(context: str, message: str, /, **values: object) -> str:
    """Like `_`, for English words whose Spanish depends on what they refer to."""
    return translations().pgettext(context, message) % values


def N_(message: str) -> str:  # noqa: N802 (gettext's own name for it)
    """Mark a message in a constant, which `_` translates where it is shown."""
    return message


def number(count: int | None) -> str:
    """A whole number: 12,345 in English, and 12.345 in Spanish."""
    return decimal(count, 0)


def decimal(value: float | None, digits: int = 3) -> str:
    if value is None:
        return _MISSING
    pattern = f"#,##0.{'0' * digits}".rstrip(".")
    return format_decimal(Decimal(f"{value:z.{digits}f}"), pattern, _locale(current_language()))


def percent(share: float | None, digits: int = 1) -> str:
    """A share: 87.5% in English, and 87,5 % in Spanish."""
    if share is None:
        return _MISSING
    # A reader takes "100%" for "always", and "0%" for "never".
    if not digits and 0 < share < 1 and round(100 * share) in (0, 100):
        digits = 1
    locale = _locale(current_language())
    pattern = locale.percent_formats[None].pattern.replace("0", f"0.{'0' * digits}".rstrip("."))
    return format_percent(Decimal(f"{100 * share:z.{digits}f}") / 100, pattern, locale)


def significant(value: float, digits: int = 6) -> str:
    """A measurement of any size, with no zeros after its last digit."""
    return f"{value:.{digits}g}".replace(".", get_decimal_symbol(_locale(current_language())))


def points(difference: float | None) -> str:
    """A difference between two shares, in signed percentage points."""
    if difference is None:
        return _MISSING
    text = decimal(100 * difference, 1)
    return text.replace("-", "−") if text.startswith("-") else f"+{text}"


@functools.cache
def _locale(language: str) -> Locale:
    return Locale.parse(language)


@functools.cache
def _read_translations(language: str) -> gettext.NullTranslations:
    merged = gettext.NullTranslations()
    for path in sorted((LOCALE_FOLDER / language).glob("*.po")):
        # Imported here, as English has no files and the parser is slow to import.
        from babel.messages.mofile import write_mo
        from babel.messages.pofile import read_po

        compiled = io.BytesIO()
        with path.open("rb") as file:
            # With no locale there are two plural forms. Babel's Spanish has a third, for millions.
            write_mo(compiled, read_po(file, abort_invalid=True))
        compiled.seek(0)
        merged.add_fallback(gettext.GNUTranslations(compiled))
    return merged
