"""The tables that ship inside the package."""

import functools
import itertools
import re
import tomllib
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

_CHOICE = re.compile(r"\{([^{}]*)\}")
_LIST = re.compile(r"<\w+>")


def read_text(name: str) -> str:
    return files("ontology").joinpath("data", name).read_text(encoding="utf-8")


def list_files(folder: str, prefix: str) -> list[str]:
    names = (file.name for file in files("ontology").joinpath("data", folder).iterdir())
    return sorted(f"{folder}/{name}" for name in names if name.startswith(prefix))


@functools.cache
def read_toml(name: str) -> dict[str, Any]:
    """Callers share the result, and must not change it."""
    return tomllib.loads(read_text(name))


def read_names(name: str) -> Iterator[tuple[str, str]]:
    """Each heading of a names file with each of its names. names_skin.txt explains the format."""
    lists: dict[str, str] = {}
    for line in read_text(name).splitlines():
        if not line or line.startswith("#"):
            continue
        heading, patterns = line.split(": ")
        if heading.startswith("<"):
            lists[heading] = _LIST.sub(lambda found: lists[found[0]], patterns)
            continue
        for text in expand(_LIST.sub(lambda found: lists[found[0]], patterns)):
            yield heading, text


def expand(patterns: str) -> Iterator[str]:
    """Each text that patterns such as "tiña {pedis|del pie}; pie de atleta" stand for."""
    for pattern in patterns.split(";"):
        for parts in itertools.product(*(part.split("|") for part in _CHOICE.split(pattern))):
            yield " ".join("".join(parts).split())
