"""The cues and word lists of cues.toml, compiled."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache
from importlib import resources
from typing import Any, Literal

Kind = Literal["negated", "uncertain", "family"]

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


@cache
def _data() -> dict[str, Any]:
    return tomllib.loads((resources.files(__package__) / "cues.toml").read_text("utf-8"))


def _any_of(entries: list[str]) -> str:
    return f"(?:{'|'.join(entries)})"


def _expanded(template: str) -> str:
    words = _data()["words"]
    return re.sub(r"(?<!\?P)<(\w+)>", lambda name: _expanded(_any_of(words[name[1]])), template)


@cache
def pattern(template: str) -> re.Pattern[str]:
    """A regular expression in which `<name>` is any entry of that word list.

    It is matched against text whose white space has been made single spaces and line feeds.
    """
    return re.compile(_expanded(template))


@cache
def cues() -> tuple[re.Pattern[str], dict[str, Cue]]:
    """One pattern for every cue, and each cue's behaviour under the name of its group."""
    groups, behaviours = [], {}
    for index, group in enumerate(_data()["cues"]):
        name = f"cue{index}"
        groups.append(f"(?P<{name}>{_any_of(group['patterns'])}{_ENDS})")
        behaviours[name] = Cue(**{key: group[key] for key in group if key != "patterns"})
    return pattern(rf"(?:\b(?=\w)|(?=[(?¿])){_any_of(groups)}"), behaviours
