"""The page that shows each of the anonymizer's spans in its note."""

from collections import Counter
from collections.abc import Iterator, Sequence

from anonymize import Anonymized, Span
from cascade.note import Note
from cascade.reports.language import N_, _
from cascade.reports.page import render_page

_KINDS = {
    N_("name"),
    N_("place"),
    N_("institution"),
    N_("address"),
    N_("email"),
    N_("url"),
    N_("phone"),
    N_("id"),
    N_("date"),
    N_("age"),
    N_("listed"),
    N_("number"),
}


def audit_page(results: Sequence[tuple[Note, Anonymized]], shares: Sequence[Sequence[int]]) -> str:
    """`shares` holds, for each reviewer, the positions in `results` that they read."""
    read = [set(share) for share in shares]
    notes = [
        {
            "item": position + 1,
            "id": note.id,
            "reviewers": [number for number, own in enumerate(read, 1) if position in own],
            "pieces": list(_pieces(note.text, result.spans)),
        }
        for position, (note, result) in enumerate(results)
    ]
    kinds = Counter(span.kind for _note, result in results for span in result.spans)
    return render_page("audit.html", notes=notes, kinds=kinds.most_common(), kind_name=_kind_name)


def _kind_name(kind: str) -> str:
    return _(kind) if kind in _KINDS else kind


def _pieces(text: str, spans: Sequence[Span]) -> Iterator[tuple[str, str | None]]:
    position = 0
    for span in spans:
        yield text[position : span.start], None
        yield text[span.start : span.end], span.kind
        position = span.end
    yield text[position:], None
