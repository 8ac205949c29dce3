"""Which documents a later MDM message edits, replaces or cancels."""

import math
import re
from collections.abc import Iterable

from cascade.records.formats.hl7.messages import Message

# Trigger events. An addendum, T05 or T06, is a document of its own.
_EDITS = ("T03", "T04", "T07", "T08")
_REPLACEMENTS = ("T09", "T10")
_CANCELLATION = "T11"
# TXA-19: obsolete, or cancelled.
_UNAVAILABLE = ("OB", "CA")
# A quick test of a segment, which spares parsing most messages twice.
MAY_REVISE = re.compile(r"(?:MSH|EVN).*\bT(?:0[34789]|1[01])\b|TXA.*\b(?:OB|CA)\b")

_Document = tuple[str, str]


class Revisions:
    """Built from the messages that may revise a document, each with its number in the source."""

    def __init__(self, messages: Iterable[tuple[int, Message]]) -> None:
        # The number of the message before which a document's versions are out of date.
        self._current: dict[_Document | None, float] = {}
        for number, message in messages:
            own, parent = _document(message, 12), _document(message, 13)
            if _event(message) in _REPLACEMENTS and parent != own:
                self._outdate(parent, math.inf)
            if _is_withdrawn(message):
                self._outdate(own or (parent if _event(message) == _CANCELLATION else None), number)
            elif _event(message) in (*_EDITS, *_REPLACEMENTS) and message.named("OBX"):
                self._outdate(own, number)

    def is_outdated(self, number: int, message: Message) -> bool:
        return _is_withdrawn(message) or number < self._current.get(_document(message, 12), 0)

    def _outdate(self, document: _Document | None, number: float) -> None:
        if document:
            self._current[document] = max(number, self._current.get(document, 0))


def is_notification(message: Message) -> bool:
    """Whether it only says that a document has changed, and carries none."""
    has_content = message.named("OBX") or message.named("NTE")
    event = _event(message)
    return event == _CANCELLATION or (not has_content and event in (*_EDITS, *_REPLACEMENTS))


def _is_withdrawn(message: Message) -> bool:
    return _event(message) == _CANCELLATION or message.first("TXA", 19) in _UNAVAILABLE


def _event(message: Message) -> str:
    return message.first("MSH", 9, 2) or message.first("EVN", 1)


def _document(message: Message, field: int) -> _Document | None:
    """Two facilities may number their documents alike. Some leave the first component empty."""
    number = message.first("TXA", field) or message.first("TXA", field, None)
    return (message.first("MSH", 4), number) if number else None
