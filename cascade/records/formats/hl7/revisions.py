"""Which documents and results a later message edits, replaces or cancels."""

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
MAY_REVISE = re.compile(r"(?:MSH|EVN).*\bT(?:0[34789]|1[01])\b|TXA.*\b(?:OB|CA)\b|OBR")
# OBR-25: a preliminary result, a final one, a correction and a cancellation.
_RESULT_RANKS = {"P": 0, "R": 0, "A": 0, "F": 1, "C": 2, "X": 3}
_FINAL = _RESULT_RANKS["F"]


class _DocumentId(NamedTuple):
    key: tuple[str, str]
    # The application that numbered it, which a message may leave out.
    namespace: str


class Revisions:
    """Built from the messages that may revise a document, each with its number in the source."""

    def __init__(self, messages: Iterable[tuple[int, Message]]) -> None:
        # The number of the message before which a document's versions are out of date.
        self._current: dict[tuple[str, str], dict[str, float]] = {}
        # The rank and the message's number of the result that stands, for each revised order.
        self._results: dict[tuple[str, ...], tuple[int, int]] = {}
        for number, message in messages:
            for order, rank in _orders(message):
                if rank != _FINAL or order in self._results:
                    self._results[order] = max((rank, number), self._results.get(order, (0, 0)))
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

    def without_replaced_results(self, number: int, message: Message) -> bool:
        """Take out each order whose result another replaces. Returns whether there was one."""
        orders = iter(_orders(message))
        kept, is_replaced = [], False
        for segment in message.segments:
            if segment[0] == "OBR":
                order, rank = next(orders)
                standing = self._results.get(order, (rank, number))
                is_replaced = (rank, number) < standing and not rank == standing[0] == _FINAL
            if not (is_replaced and segment[0] in ("OBR", "OBX", "NTE")):
                kept.append(segment)
        had_one, message.segments = len(kept) < len(message.segments), kept
        return had_one

    def _current_from(self, document: _DocumentId) -> float:
        revised = self._current.get(document.key, {})
        names = (document.namespace, "") if document.namespace else revised
        return max((revised.get(name, 0) for name in names), default=0)

    def _outdate(self, document: _DocumentId | None, number: float) -> None:
        if document:
            revised = self._current.setdefault(document.key, {})
            revised[document.namespace] = max(number, revised.get(document.namespace, 0))


def _orders(message: Message) -> list[tuple[tuple[str, ...], int]]:
    """What names each OBR's order, and its result's rank. One with no number revises nothing."""
    sender = message.first("MSH", 4), message.first("PID", 3)
    orders: list[tuple[tuple[str, ...], int]] = []
    for segment in message.segments:
        if segment[0] == "OBR":
            number = message.value(segment, 3) or message.value(segment, 2)
            rank = _RESULT_RANKS.get(message.value(segment, 25), _FINAL)
            order = (*sender, number, message.value(segment, 4))
            orders.append((order, rank) if number else ((), _FINAL))
        elif segment[0] == "OBX" and orders and orders[-1][0] and message.value(segment, 11) == "C":
            orders[-1] = orders[-1][0], max(orders[-1][1], _RESULT_RANKS["C"])
    return orders


def is_notification(message: Message) -> bool:
    """Whether it only says that a document has changed, and carries none."""
    has_content = message.named("OBX") or message.named("NTE")
    event = _event(message)
    return event == _CANCELLATION or (not has_content and event in (*_EDITS, *_REPLACEMENTS))


def _is_same(one: _DocumentId | None, other: _DocumentId | None) -> bool:
    if not (one and other):
        return False
    return one.key == other.key and len({one.namespace, other.namespace} - {""}) < 2


def _is_withdrawn(message: Message) -> bool:
    return _event(message) == _CANCELLATION or message.first("TXA", 19) in _UNAVAILABLE


def _event(message: Message) -> str:
    return message.first("MSH", 9, 2) or message.first("EVN", 1)


def _document(message: Message, field: int) -> _DocumentId | None:
    """Two facilities may number their documents alike. Some leave the first component empty."""
    number = message.first("TXA", field) or message.first("TXA", field, None)
    if not number:
        return None
    return _DocumentId((message.first("MSH", 4), number), message.first("TXA", field, 2))
