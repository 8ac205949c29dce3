"""What detection finds, and how it is taken out of the text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

MASK = "[Entidad]"
KIND_MASKS = {
    "name": "[Nombre]",
    "place": "[Lugar]",
    "institution": "[Institución]",
    "address": "[Dirección]",
    "email": "[Correo]",
    "url": "[Web]",
    "phone": "[Teléfono]",
    "id": "[Identificador]",
    "date": "[Fecha]",
    "age": "[Edad]",
}

# Start, end and kind, as the rules report them: in any order, and free to overlap.
Found = tuple[int, int, str]


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of the text as it was given, in code points, with `end` exclusive.

    `kind` is name, place, institution, address, email, url, phone, id, date, age or listed,
    all masked; or number, which is deleted.
    """

    start: int
    end: int
    kind: str


@dataclass(frozen=True, slots=True)
class Anonymized:
    """The masked text, and the spans of the original that were masked or deleted."""

    text: str
    spans: tuple[Span, ...]


def merge(text: str, found: Iterable[Found]) -> list[Found]:
    """Sort, and join what overlaps or is one name in parts. The earliest, longest kind wins."""
    merged: list[Found] = []
    for start, end, kind in sorted(found, key=lambda span: (span[0], -span[1])):
        if merged:
            first, last, last_kind = merged[-1]
            if start < last or (kind == last_kind == "name" and _joins(text, last, start)):
                merged[-1] = first, max(end, last), kind if last_kind == "number" else last_kind
                continue
        merged.append((start, end, kind))
    return merged


def _joins(text: str, end: int, start: int) -> bool:
    return start - end <= 3 and text[end:start].strip(" ") in ("", "-") and text[end:start] != " - "


def subtract(text: str, found: Sequence[Found], kept: Sequence[Found]) -> Iterator[Found]:
    """What remains of `found` outside `kept`. Both are merged."""
    position = 0
    for start, end, kind in found:
        while position < len(kept) and kept[position][1] <= start:
            position += 1
        index = position
        if index == len(kept) or kept[index][0] >= end:
            yield start, end, kind
            continue
        while index < len(kept) and kept[index][0] < end:
            yield from trimmed(text, start, kept[index][0], kind)
            start = kept[index][1]
            index += 1
        yield from trimmed(text, start, end, kind)


def trimmed(text: str, start: int, end: int, kind: str) -> Iterator[Found]:
    while start < end and not text[start].isalnum():
        start += 1
    while start < end and not text[end - 1].isalnum():
        end -= 1
    if start < end:
        yield start, end, kind


def replacement(kind: str, show_kind: bool = False) -> str:
    if kind == "number":
        return ""
    return KIND_MASKS.get(kind, MASK) if show_kind else MASK


def replace(text: str, found: Iterable[Found], show_kinds: bool = False) -> str:
    """Delete the spans of kind `number` and mask the rest. They are merged."""
    pieces: list[str] = []
    position = 0
    for start, end, kind in found:
        pieces += text[position:start], replacement(kind, show_kinds)
        position = end
    return "".join(pieces) + text[position:]
