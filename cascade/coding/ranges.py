"""Sets of codes, written as "I10 I20-I25 E11.2". A code stands for all those below it."""

from functools import cache, lru_cache

from cascade.coding.lexicon import table


@lru_cache(maxsize=200_000)
def within(code: str, ranges: str) -> bool:
    ends = _by_letter(ranges).get(code[:1])
    return (
        any(first <= code and code[: len(last)] <= last for first, last in ends) if ends else False
    )


@lru_cache(maxsize=50_000)
def classes_of(code: str) -> frozenset[str]:
    """The classes of data/guidelines.toml that hold a diagnosis. After "but" come exceptions."""
    classes = (
        (name, *codes.split("but")) for name, codes in table("guidelines")["classes"].items()
    )
    return frozenset(
        name
        for name, codes, *exceptions in classes
        if within(code, codes) and not any(within(code, each) for each in exceptions)
    )


@lru_cache(maxsize=50_000)
def weight_of(code: str) -> float:
    """What a diagnosis's classes add to its claim to be the principal one."""
    return sum(table("guidelines")["claims"].get(name, 0.0) for name in classes_of(code))


@lru_cache(maxsize=50_000)
def mapped(code: str, name: str) -> str:
    """The first code of a table of data/guidelines.toml whose ranges hold this one, or ""."""
    return next((to for to, codes in table("guidelines")[name].items() if within(code, codes)), "")


@cache
def _by_letter(ranges: str) -> dict[str, list[tuple[str, str]]]:
    """The ends of each range, under every first character that its codes may have."""
    found: dict[str, list[tuple[str, str]]] = {}
    for each in ranges.split():
        first, last = each.partition("-")[0], each.rpartition("-")[2]
        for letter in range(ord(first[0]), ord(last[0]) + 1):
            found.setdefault(chr(letter), []).append((first, last))
    return found
