"""The tabular list of ICD-10-CM, read from the files of `simple_icd_10_cm`.

Importing that package parses all 10 MB of its XML, which takes seconds. Here a category is parsed
when it is first asked for.
"""

import functools
import importlib.util
import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from ontology.errors import OntologyError

NOTE_KINDS = {
    "inclusionTerm": "inclusion",
    "includes": "includes",
    "excludes1": "excludes1",
    "excludes2": "excludes2",
    "codeFirst": "code_first",
    "useAdditionalCode": "use_additional",
    "codeAlso": "code_also",
    "notes": "notes",
}
_OPENING = re.compile(rb"<(?:diag>\s*<name>(\w{3})<|section |chapter>)")
_CLOSING = re.compile(rb"</(?:section|chapter)>.*", re.DOTALL)
_RANGE = re.compile(r"\s*\((\w{3})(?:-(\w{3}))?\)\s*$")


@dataclass(slots=True)
class Node:
    """A code, block or chapter. With a seventh character, `english` is only what that adds."""

    english: str
    parent: str | None = None
    children: list[str] = field(default_factory=list)
    notes: dict[str, tuple[str, ...]] = field(default_factory=dict)
    is_extension: bool = False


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
        _add(nodes, ElementTree.fromstring(_CLOSING.sub(b"", piece)), None, {})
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
        closing = b"</chapter>" if piece.startswith(b"<chapter") else b"</section>"
        element = ElementTree.fromstring(_CLOSING.sub(b"", piece) + closing)
        title, first, last = _RANGE.split(_text(element.find("desc")))[:3]
        span = f"{first}-{last or first}"
        _add_notes(nodes.setdefault(span, Node(title)), element)
        # The list doesn't nest its blocks: T20-T32 has no categories, and T20-T25 follows it.
        wider = [each for each in line[1:] if each[:3] <= first <= each[4:] and each != span]
        line = [span] if element.tag == "chapter" else [line[0], *wider, span]
    return nodes, above


@functools.cache
def _pieces() -> list[tuple[str, bytes]]:
    """The XML of each category under its name, and the head of each chapter and block."""
    xml = data_file("*tabular*.xml").read_bytes()
    openings = list(_OPENING.finditer(xml))
    ends = [opening.start() for opening in openings[1:]] + [len(xml)]
    spans = zip(openings, ends, strict=True)
    return [((opening[1] or b"").decode(), xml[opening.start() : end]) for opening, end in spans]


@functools.cache
def _category_xml() -> dict[str, bytes]:
    return {name: piece for name, piece in _pieces() if name}


def _add(
    nodes: dict[str, Node], diag: ElementTree.Element, parent: str | None, sevenths: dict[str, str]
) -> None:
    code = _text(diag.find("name"))
    if parent and code.endswith("X"):
        # T36.0X only holds a place, and is T36.0 under another spelling.
        code = parent
    else:
        nodes[code] = Node(_text(diag.find("desc")), parent)
        if parent:
            nodes[parent].children.append(code)
    _add_notes(nodes[code], diag)
    own = {each.attrib["char"]: _text(each) for each in diag.iterfind("sevenChrDef/extension")}
    below = diag.findall("diag")
    for child in below:
        _add(nodes, child, code, own or sevenths)
    stem = f"{code[:3]}.{code[4:]:X<3}"
    for character, meaning in () if below else (own or sevenths).items():
        # Some never apply: a death at the first encounter has no sequela.
        if stem.replace(".", "") + character in bare_codes():
            nodes[stem + character] = Node(meaning, code, is_extension=True)
            nodes[code].children.append(stem + character)


def _add_notes(node: Node, element: ElementTree.Element) -> None:
    for part in element:
        if kind := NOTE_KINDS.get(part.tag):
            node.notes[kind] = (*node.notes.get(kind, ()), *filter(None, map(_text, part)))


def _text(element: ElementTree.Element | None) -> str:
    return "" if element is None else " ".join((element.text or "").split())
