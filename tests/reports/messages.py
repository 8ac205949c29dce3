"""The messages in the source, and their Spanish.

`python -m tests.reports.messages [PATH...]` prints those that lack it, ready for a .po file.
"""

import functools
import json
import sys
from pathlib import Path

from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po

from cascade.reports.language import LOCALE_FOLDER

_SOURCE = LOCALE_FOLDER.parents[1]
_METHODS = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
_OPTIONS = {"**.html": {"trimmed": "true", "newstyle_gettext": "true", "silent": "false"}}


@functools.cache
def used():
    """The file of each (context, message). A message with a plural is a pair."""
    found = extract_from_dir(_SOURCE, _METHODS, _OPTIONS)
    return {(context, message): _SOURCE / name for name, _, message, _, context in found}


@functools.cache
def translated():
    """The (file, entry) of every Spanish message."""
    entries = []
    for path in sorted((LOCALE_FOLDER / "es").glob("*.po")):
        with path.open("rb") as file:
            catalog = read_po(file, abort_invalid=True)
        entries += [(path, entry) for entry in catalog if entry.id]
    return entries


def forms(text):
    return (text,) if isinstance(text, str) else tuple(text)


def untranslated():
    done = {(e.context, e.id) for _, e in translated() if all(forms(e.string)) and not e.fuzzy}
    return {key: path for key, path in used().items() if key not in done}


def _entry(context, message):
    fields = {"msgctxt": context} if context else {}
    if isinstance(message, str):
        fields |= {"msgid": message, "msgstr": ""}
    else:
        fields |= dict(zip(("msgid", "msgid_plural"), message, strict=True))
        fields |= {"msgstr[0]": "", "msgstr[1]": ""}
    return "".join(f"{k} {json.dumps(v, ensure_ascii=False)}\n" for k, v in fields.items())


if __name__ == "__main__":
    within = [Path(name).resolve() for name in sys.argv[1:]] or [_SOURCE]
    for key, source in untranslated().items():
        if any(source.is_relative_to(path) for path in within):
            print(_entry(*key))
