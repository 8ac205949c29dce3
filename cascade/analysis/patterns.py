"""The cues, headings and word lists of this package's TOML files, compiled."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Literal

Kind = Literal["negated", "uncertain", "family", "past", "hypothetical"]

_FILES = ("cues", "words", "sections", "past", "layout", "patient")

# An entry that ends with a sign, such as "(-)", needs no word boundary there.
_ENDS = r"(?:(?!\w)|(?<!\w))"


@dataclass(frozen=True)
class Cue:
    """A group of cues that behave alike. cues.toml explains the fields."""

    kind: Kind | None = None
    side: Literal["after", "before", "either"] = "after"
    discounts: Literal["always", "never", "finding"] = "never"
    lists: str = ""
    ends: str = ""
    unless_after: str = ""
    in_advice: bool = False
    reach: Literal["phrase", "sentence"] = "phrase"
    only: str = ""


@cache
def data() -> dict[str, Any]:
    """The tables of all the files, which share their word lists."""
    folder = resources.files(__package__)
    files = [tomllib.loads((folder / f"{name}.toml").read_text("utf-8")) for name in _FILES]
    tables = {name: table for file in files for name, table in file.items()}
    return tables | {
        "words": {name: w for file in files for name, w in file.get("words", {}).items()}
    }


def any_of(entries: list[str]) -> str:
    return f"(?:{'|'.join(entries)})"


@cache
def _expanded(template: str) -> str:
    words = data()["words"]
    return re.sub(r"(?<!\?P)<(\w+)>", lambda name: _expanded(any_of(words[name[1]])), template)


@cache
def pattern(template: str) -> re.Pattern[str]:
    """A regular expression in which `<name>` is any entry of that word list.

    It is matched against text whose white space has been made single spaces and line feeds.
    """
    return re.compile(_expanded(template))


@cache
def scanner(template: str) -> re.Pattern[str]:
    """`pattern`, for searching a whole note. No match starts inside a word."""
    return pattern(f"(?<![a-z](?=[a-z]))(?:{template})")


@cache
def any_heading(*headings: str) -> re.Pattern[str]:
    """Any of these headings with what may stand around it. By default, any heading at all."""
    entries = list(headings) or [p for group in data()["headings"] for p in group["patterns"]]
    return pattern(f"<before_heading>{any_of(entries)}<after_heading>")


@cache
def cues() -> tuple[re.Pattern[str], dict[int | None, Cue]]:
    """One pattern for every cue, and each cue's behaviour under its match's `lastindex`."""
    entries: list[str] = []
    behaviours: dict[int | None, Cue] = {}
    for group in data()["cues"]:
        cue = Cue(**{key: group[key] for key in group if key != "patterns"})
        for entry in group["patterns"]:
            # With its group at the end, `re` skips an entry by its first letter.
            entries.append(f"{entry}{_ENDS}()")
            behaviours[len(entries)] = cue
    return scanner(rf"(?:\b(?=\w)|(?=[(?¿])){any_of(entries)}"), behaviours
