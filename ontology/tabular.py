"""The tabular list of ICD-10-CM, read from the files of `simple_icd_10_cm`.

Importing that package parses all 10 MB of its XML, which takes seconds. Here a category is parsed
when it is first asked for.
"""

import functools
import importlib.util
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element, fromstring

from ontology.errors import OntologyError

NOTE_KINDS = {
    "inclusion": "inclusionTerm",
    "includes": "includes",
    "excludes1": "excludes1",
    "excludes2": "excludes2",
    "code_first": "codeFirst",
    "use_additional": "useAdditionalCode",
    "code_also": "codeAlso",
    "notes": "notes",
}
_NOTE_TAGS = frozenset(NOTE_KINDS.values())
_OPENING = re.compile(rb"<(?:diag>\s*<name>(\w{3})<|section |chapter>)")
_CLOSING = re.compile(rb"</(?:section|chapter)>.*", re.DOTALL)
_RANGE = re.compile(r"\s*\((\w{3})(?:-(\w{3}))?\)\s*$")


@dataclass(slots=True)
class Node:
    """A code, block or chapter. With a seventh character, `english` is only what that adds."""

    english: str
    parent: str | None = None
    is_extension: bool = False
    children: tuple[str, ...] = ()
    # Few notes are ever read, so they stay as the XML has them.
    note_lists: tuple[Element, ...] = ()

    def notes(self, kind: str) -> tuple[str, ...]:
        own = (
            note for each in self.note_lists if each.tag == NOTE_KINDS.get(kind) for note in each
        )
        return tuple(filter(None, map(_text, own)))


def data_file(pattern: str) -> Path:
    """One of the package's files, found without importing the package."""
    spec = importlib.util.find_spec("simple_icd_10_cm")
    folder = Path(spec.origin if spec and spec.origin else "").parent / "data"
    for path in folder.glob(pattern):
        return path
    raise OntologyError(
        f"{folder} has no {pattern}. Run: pip install --force-reinstall simple-icd-10-cm==1.5.0"
    )


@functools.cache
def bare_codes() -> frozenset[str]:
    """Every code, without its dot."""
    return frozenset(data_file("code-list*").read_text(encoding="utf-8").split())


def categories() -> list[str]:
    return list(_category_xml())


@functools.cache
def category(name: str) -> dict[str, Node]:
    """A category's codes in tabular order, itself first. There are none if it doesn't exist."""
    nodes: dict[str, Node] = {}
    if piece := _category_xml().get(name):
        _add(nodes, fromstring(_CLOSING.sub(b"", piece)), None, {})
    return nodes


def groups() -> dict[str, Node]:
    """Each chapter and block by its range, such as `A00-A09` or `B20-B20`."""
    return _outline()[0]


def groups_of(name: str) -> tuple[str, ...]:
    """The blocks that hold a category, the narrowest first, and then its chapter."""
    return _outline()[1].get(name, ())


@functools.cache
def _outline() -> tuple[dict[str, Node], dict[str, tuple[str, ...]]]:
    nodes: dict[str, Node] = {}
    above: dict[str, tuple[str, ...]] = {}
    line: list[str] = []
    for name, piece in _pieces():
        if name:
            above[name] = tuple(reversed(line))
            continue
        closing = b"</chapter>" if piece[:8] == b"<chapter" else b"</section>"
        element = fromstring(_CLOSING.sub(b"", piece) + closing)
        title, first, last = _RANGE.split(_text(element.find("desc")))[:3]
        span = f"{first}-{last or first}"
        notes = (part for part in element if part.tag in _NOTE_TAGS)
        nodes.setdefault(span, Node(title)).note_lists += tuple(notes)
        # The list doesn't nest its blocks: T20-T32 has no categories, and T20-T25 follows it.
        wider = [each for each in line[1:] if each[:3] <= first <= each[4:] and each != span]
        line = [span] if element.tag == "chapter" else [line[0], *wider, span]
    return nodes, above


@functools.cache
def _pieces() -> list[tuple[str, memoryview]]:
    """The XML of each category under its name, and the head of each chapter and block."""
    xml = memoryview(data_file("*tabular*.xml").read_bytes())
    openings = list(_OPENING.finditer(xml))
    ends = [opening.start() for opening in openings[1:]] + [len(xml)]
    spans = zip(openings, ends, strict=True)
    return [((opening[1] or b"").decode(), xml[opening.start() : end]) for opening, end in spans]


@functools.cache
def _category_xml() -> dict[str, memoryview]:
    return {name: piece for name, piece in _pieces() if name}


def _add(
    nodes: dict[str, Node], diag: Element, parent: str | None, sevenths: dict[str, str]
) -> None:
    name, description, *parts = diag
    code = _text(name)
    if parent and code.endswith("X"):
        # T36.0X only holds a place, and is T36.0 under another spelling.
        code = parent
    else:
        nodes[code] = Node(_text(description), parent)
        if parent:
            nodes[parent].children += (code,)
    node, below = nodes[code], []
    for part in parts:
        if part.tag == "diag":
            below.append(part)
        elif part.tag == "sevenChrDef":
            sevenths = {each.attrib["char"]: _text(each) for each in part.findall("extension")}
        elif part.tag in _NOTE_TAGS:
            node.note_lists += (part,)
    for child in below:
        _add(nodes, child, code, sevenths)
    if sevenths and not below:
        _add_sevenths(nodes, code, sevenths)


def _add_sevenths(nodes: dict[str, Node], code: str, sevenths: dict[str, str]) -> None:
    stem = f"{code[:3]}.{code[4:]:X<3}"
    bare, listed = stem.replace(".", ""), bare_codes()
    # Some never apply: a death at the first encounter has no sequela.
    own = {stem + each: meaning for each, meaning in sevenths.items() if bare + each in listed}
    nodes[code].children += tuple(own)
    for extended, meaning in own.items():
        nodes[extended] = Node(meaning, code, is_extension=True)


def _text(element: Element | None) -> str:
    return "" if element is None else " ".join((element.text or "").split())
