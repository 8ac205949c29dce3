"""An HL7 CDA document: the narrative of its sections, and whom it is about."""

import base64
import contextlib
from collections.abc import Callable
from xml.etree.ElementTree import Element, ParseError, tostring

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from cascade.records import limits
from cascade.records.decoding import decode
from cascade.records.formats.markup import html_text
from cascade.records.rows import RecordError

# The narrative block is HTML under other names. Any other element of it is a span.
_HTML_TAGS = {
    **dict.fromkeys(("title", "paragraph", "item", "caption", "footnote"), "p"),
    **{tag: tag for tag in ("br", "table", "tr", "td", "th")},
}
_PEOPLE = ("patient", "subject")


class Document:
    """Raises RecordError if the XML is not valid, or declares entities."""

    def __init__(self, data: bytes) -> None:
        try:
            # As text, since a file that an editor saved again still declares its old encoding.
            self._root: Element = fromstring(decode(data).lstrip())
        except DefusedXmlException:
            raise RecordError(limits.XML_ENTITIES, "Export it without them") from None
        except (ParseError, ValueError) as error:
            line = f" at line {error.position[0]}" if isinstance(error, ParseError) else ""
            cause = f"it is a CDA document whose XML is not valid{line}"
            raise RecordError(cause, "Export it again") from None
        for element in self._root.iter():
            element.tag = element.tag.rpartition("}")[2]

    @property
    def patient(self) -> str:
        numbers = self._root.iterfind("recordTarget/patientRole/id")
        return next(filter(None, (number.get("extension") for number in numbers)), "")

    @property
    def date(self) -> str:
        time = self._root.find("effectiveTime")
        return "" if time is None else time.get("value", "")

    def identifiers(self) -> list[str]:
        """The names of every person in it, and the patient's numbers and phones."""
        people = (e for e in self._root.iter() if e.tag in _PEOPLE or e.tag.endswith("Person"))
        names = (name for person in people for name in person.iterfind("name"))
        parts = (part for name in names for part in (name, *name) if part.tag != "prefix")
        found = [part.text or "" for part in parts if part.tag != "suffix"]
        role = "recordTarget/patientRole/"
        found += [one.get("extension", "") for one in self._root.iterfind(f"{role}/id")]
        phones = (one.get("value", "") for one in self._root.iterfind(f"{role}/telecom"))
        return found + [phone.rpartition(":")[2] for phone in phones]

    def text(self, read_body: Callable[[bytes], str]) -> str:
        """Each section's title and narrative, or what `read_body` makes of another body."""
        if (body := self._root.find("component/nonXMLBody/text")) is not None:
            return read_body(_content(body))
        sections = [one for one in self._root.iter("section") if one.find("text") is not None]
        parts = [part for one in sections for part in one if part.tag in ("title", "text")]
        try:
            return html_text("".join(map(_html, parts)))
        except RecursionError:
            raise RecordError(limits.TOO_DEEP, "Flatten it") from None


def _html(part: Element) -> str:
    for element in part.iter():
        is_deleted = element.get("revised") == "delete"
        element.tag = "del" if is_deleted else _HTML_TAGS.get(element.tag, "span")
        element.attrib.clear()
    # With no markup of its own, a narrative's line ends are all the layout that it has.
    part.tag, part.tail = "div" if len(part) else "pre", None
    return tostring(part, "unicode", method="html")


def _content(body: Element) -> bytes:
    content = "".join([body.text or "", *(child.tail or "" for child in body)]).strip()
    if content and not body.get("compression"):
        with contextlib.suppress(ValueError):
            is_encoded = body.get("representation") == "B64"
            return base64.b64decode(content) if is_encoded else content.encode()
    cause = "it is a CDA document whose body is only a link, or is compressed or damaged"
    raise RecordError(cause, "Export it with its text inside")
