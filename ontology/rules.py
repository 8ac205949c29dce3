"""The open default: a code's relations, by data/icd10_rules.toml and data/icdo_rules.toml."""

import functools
from typing import NamedTuple

from ontology.codes import ICD10, ICDO, is_code
from ontology.resources import read_toml


class Rule(NamedTuple):
    first: str
    last: str
    value: str

    def holds(self, code: str) -> bool:
        start = code[: len(self.first)]
        return len(start) == len(self.first) and self.first <= start <= self.last


def relations_of_code(code: str, system: str = ICD10) -> dict[str, str]:
    """Each relation's value, from the narrowest rule that holds the code."""
    if system == ICDO:
        return _relations_of_morphology(code)
    if system != ICD10:
        return {}
    bare = code.replace(".", "")
    found = {}
    for relation, rules in _rules_of_category(bare[:3]).items():
        rule = next((rule for rule in rules if rule.holds(bare)), None)
        if rule:
            found[relation] = rule.value
    return found


def is_finer(relation: str, value: str, *, than: str) -> bool:
    """Whether the value is one kind, or one part, of what the other covers."""
    return value in read_toml("finer.toml").get(relation, {}).get(than, ())


def vocabulary(relation: str) -> list[str]:
    """The values that the built-in sources give a relation."""
    return list(read_toml("icd10_rules.toml").get(relation, ()))


@functools.cache
def load_rules() -> dict[str, list[Rule]]:
    """Each relation's rules, with every rule before those that contain it."""
    loaded = {}
    for relation, values in read_toml("icd10_rules.toml").items():
        rules = [_rule(span, value) for value, spans in values.items() for span in spans.split()]
        rules.sort(key=lambda rule: rule.last)
        rules.sort(key=lambda rule: (len(rule.first), rule.first), reverse=True)
        loaded[relation] = rules
    return loaded


def _rule(span: str, value: str) -> Rule:
    first, _, last = span.replace(".", "").partition("-")
    return Rule(first, last or first, value)


@functools.cache
def _rules_of_category(category: str) -> dict[str, list[Rule]]:
    return {
        relation: [rule for rule in rules if rule.first[:3] <= category <= rule.last[:3]]
        for relation, rules in _rules_of_letter(category[:1]).items()
    }


@functools.cache
def _rules_of_letter(letter: str) -> dict[str, list[Rule]]:
    return {
        relation: [rule for rule in rules if rule.first[0] <= letter <= rule.last[0]]
        for relation, rules in load_rules().items()
    }


def _relations_of_morphology(code: str) -> dict[str, str]:
    if not is_code(code, ICDO):
        return {}
    rules = read_toml("icdo_rules.toml")
    cells, _, kind = code.partition("/")
    spans = ((site, span) for site, spans in rules["site"].items() for span in spans.split())
    site = next(site for site, span in spans if _rule(span, site).holds(cells))
    return {**rules["behaviour"].get(kind[:1], {}), "site": site}
