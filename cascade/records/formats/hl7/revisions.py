"""Which documents a later MDM message edits, replaces or cancels."""

import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from cascade.records.formats.hl7.messages import Message

# Trigger events. An addendum, T05 or T06, is a document of its own.
_EDITS = ("T03", "T04", "T07", "T08")
_REPLACEMENTS = ("T09", "T10")
_CANCELLATION = "T11"
# TXA-19: obsolete, or cancelled.
_UNAVAILABLE = ("OB", "CA")
# A quick test of a segment, which spares parsing most messages twice.
MAY_REVISE = re.compile(r"(?:MSH|EVN).*\bT(?:0[34789]|1[01])\b|TXA.*\b(?:OB|CA)\b")


class _Document(NamedTuple):
    key: tuple[str, str]
    # The application that numbered it, which a message may leave out.
    namespace: str


class Revisions:
    """Built from the messages that may revise a document, each with its number in the source."""

    def __init__(self, messages: Iterable[tuple[int, Message]]) -> None:
        # The number of the message before which a document's versions are out of date.
        self._current: dict[tuple[str, str], dict[str, float]] = {}
        for number, message in messages:
            own, parent = _document(message, 12), _document(message, 13)
            if _event(message) in _REPLACEMENTS and not _is_same(parent, own):
                self._outdate(parent, math.inf)
            if _is_withdrawn(message):
                self._outdate(own or (parent if _event(message) == _CANCELLATION else None), number)
            elif _event(message) in (*_EDITS, *_REPLACEMENTS) and message.named("OBX"):
                self._outdate(own, number)

    def is_outdated(self, number: int, message: Message) -> bool:
        own = _document(message, 12)
        return _is_withdrawn(message) or (own is not None and number < self._current_from(own))

    def _current_from(self, document: _Document) -> float:
        revised = self._current.get(document.key, {})
        names = (document.namespace, "") if document.namespace else revised
        return max((revised.get(name, 0) for name in names), default=0)

    def _outdate(self, document: _Document | None, number: float) -> None:
        if document:
            revised = self._current.setdefault(document.key, {})
            revised[document.namespace] = max(number, revised.get(document.namespace, 0))


def is_notification(message: Message) -> bool:
    """Whether it only says that a document has changed, and carries none."""
    has_content = message.named("OBX") or message.named("NTE")
    event = _event(message)
    return event == _CANCELLATION or (not has_content and event in (*_EDITS, *_REPLACEMENTS))


def _is_same(one: _Document | None, other: _Document | None) -> bool:
    if not (one and other):
        return False
    return one.key == other.key and len({one.namespace, other.namespace} - {""}) < 2


def _is_withdrawn(message: Message) -> bool:
    return _event(message) == _CANCELLATION or message.first("TXA", 19) in _UNAVAILABLE


def _event(message: Message) -> str:
    return message.first("MSH", 9, 2) or message.first("EVN", 1)


def _document(message: Message, field: int) -> _Document | None:
    """Two facilities may number their documents alike. Some leave the first component empty."""
    number = message.first("TXA", field) or message.first("TXA", field, None)
    if not number:
        return None
    return _Document((message.first("MSH", 4), number), message.first("TXA", field, 2))
