"""Opt-in translation of labels to English: the only part of this package that uses the network."""

import json
import logging
import re
import threading
from concurrent.futures import Future
from pathlib import Path

import platformdirs

from ontology.errors import OntologyError
from ontology.text import fold

logger = logging.getLogger(__name__)

CACHE_VERSION = 1
TIMEOUT_SECONDS = 10.0
# Over 120 characters or 12 words, or with a field, an address, a date or a long number: this may
# be part of a note in the wrong column, and must not leave the machine.
_UNLIKE_A_DIAGNOSIS = re.compile(r".{121}|(?:\S+ ){12}|[:@]|\d[\d ./-]{2,}\d")
# Google can send its error page with the status 200, and the library returns the page's text.
_ERROR_PAGE = re.compile(
    r".{300}|<\w|error\W*\d{3}|\b[45]\d\d\W+\w.*error|server error|try again|unusual traffic",
    re.IGNORECASE | re.DOTALL,
)


class Translator:
    """Google Translate, through deep-translator. After one failure it asks no more."""

    def __init__(self) -> None:
        try:
            from deep_translator import GoogleTranslator
        except ImportError as error:
            raise OntologyError(
                "deep-translator is not installed. Run: pip install 'clinical-cascade[translate]'"
            ) from error
        self._service = GoogleTranslator(source="es", target="en")
        self._path = platformdirs.user_cache_path("clinical-cascade") / "translations.json"
        self._cache = _read_cache(self._path)
        self._given_up = False

    def translate(self, label: str) -> str | None:
        key = fold(label)
        if key in self._cache or self._given_up:
            return self._cache.get(key)
        if _UNLIKE_A_DIAGNOSIS.search(key):
            logger.warning("A label looks like part of a note, and was not sent to translate.")
            return None
        english = self._ask(label)
        if english:
            self._cache[key] = english
            _write_cache(self._path, self._cache)
        elif not self._given_up:
            logger.warning("The service gave no translation of %r.", label)
        return english or None

    def _ask(self, label: str) -> str | None:
        from deep_translator.exceptions import RequestError, TooManyRequests, TranslationNotFound

        try:
            english = self._start(label).result(timeout=TIMEOUT_SECONDS)
            if not _ERROR_PAGE.search(english or ""):
                return english
            problem = "answered with an error page"
        except TranslationNotFound:
            return None
        except TimeoutError:
            problem = f"did not answer in {TIMEOUT_SECONDS:g} seconds"
        except TooManyRequests:
            problem = "refused more requests (429)"
        except RequestError:
            problem = "answered with an error"
        except OSError:
            problem = "could not be reached"
        self._given_up = True
        logger.warning(
            "The translation service %s, so no more labels are sent. Run again later: "
            "the answers so far are kept.",
            problem,
        )
        return None

    def _start(self, label: str) -> Future[str | None]:
        """The library sets no timeout, and a pool's hung thread would keep Python from exiting."""
        answer: Future[str | None] = Future()

        def ask() -> None:
            try:
                answer.set_result(self._service.translate(label))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=ask, daemon=True).start()
        return answer


def _read_cache(path: Path) -> dict[str, str]:
    """A cache that is absent, damaged or of another version is simply empty."""
    try:
        stored = json.loads(path.read_bytes())
        kept = dict(stored["es-en"]) if stored["version"] == CACHE_VERSION else {}
        return {label: text for label, text in kept.items() if not _ERROR_PAGE.search(text)}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _write_cache(path: Path, translations: dict[str, str]) -> None:
    draft = path.with_suffix(f".{threading.get_native_id()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(json.dumps({"version": CACHE_VERSION, "es-en": translations}))
        draft.replace(path)
    except OSError as error:
        logger.warning("A translation could not be kept in %s: %s.", path, error.strerror)
