"""The readers' messages, which are in English and name options, as a coder is told them."""

import re
from typing import NamedTuple

from cascade.reports.language import _, current_language, number
from cascade.serving.review.reader_wording import CAUSES, SHOWN_OTHERWISE

# What the readers are to call an upload.
FILE = "The file"

_ROW = re.compile(r", (?:line|row|item|message|resource|entry) (\d+)")
_SHEET = re.compile(r", sheet (.+?)(?:, row \d|:| has )")
_COUNTED = re.compile(r"(.+): (\d+) \(the first at .*\)\.", re.DOTALL)


class ShownMessage(NamedTuple):
    text: str
    # The reader's own words, where they say more.
    original: str = ""


def problem(message: str) -> ShownMessage:
    sentences = [_cause(message) or _("The file can't be read as notes.")]
    if "skip_bad" in message:
        sentences.append(_("Correct it, or leave out the unreadable rows."))
    return ShownMessage(_placed(" ".join(sentences), message), message)


def notice(message: str) -> ShownMessage | None:
    if SHOWN_OTHERWISE.search(message):
        return None
    counted = _COUNTED.fullmatch(message)
    if counted and current_language() == "en":
        return ShownMessage(f"{counted[1]}: {number(int(counted[2]))}.")
    if not (cause := _cause(message)):
        return ShownMessage(_("Part of the file may not have been read as it was meant."), message)
    if counted:
        return ShownMessage(cause + " " + _("Times: %(count)s.", count=number(int(counted[2]))))
    is_skipped = message.endswith("Skipped.")
    return ShownMessage(
        _placed(cause + " " + _("It is left out.") if is_skipped else cause, message)
    )


def _cause(message: str) -> str | None:
    return next((_(said) for words, said in CAUSES.items() if re.search(words, message)), None)


def _placed(text: str, message: str) -> str:
    if row := _ROW.search(message):
        text = _("Row %(number)s: %(problem)s", number=row[1], problem=text)
    if sheet := _SHEET.search(message):
        text = _("Sheet %(name)s. %(problem)s", name=sheet[1], problem=text)
    return text
