"""The coding rules of data/rules.txt, which explains their format."""

import heapq
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from cascade.coding.entries import NO_CLAIM, Entries, Entry, enter
from cascade.coding.lexicon import SIDES, data_lines
from cascade.coding.mentions import Mention, procedure_words, specify_for
from cascade.coding.ranges import Ranges, classes_of, weight_of, within
from cascade.coding.report import Report
from cascade.coding.specifying import title_terms
from ontology import cie10es, pcs
from ontology.codes import PROCEDURE, kind_of

_MARKS = "#~?^*<>"


class Condition(NamedTuple):
    absent: bool
    mark: str
    value: str


class Rule(NamedTuple):
    subject: Condition
    others: tuple[Condition, ...]
    results: tuple[str, ...]


def apply_rules(report: Report, entries: Entries, affirmed: list[Mention]) -> None:
    """Fire, in the file's order, each rule whose conditions hold."""
    facts = [*entries, *report.cues, *("?" + mention.specified for mention in affirmed)]
    waiting = sorted({number for fact in facts for number in _rules_for(fact)})
    done = -1
    while waiting:
        number = heapq.heappop(waiting)
        if number > done:
            done, rule = number, rules()[number]
            for subject in _meeting(rule.subject, None, report, entries, affirmed):
                for code in _fire(rule, subject, report, entries, affirmed):
                    for later in _rules_for(code):
                        heapq.heappush(waiting, later)


@cache
def rules() -> list[Rule]:
    found = []
    for line in data_lines("rules.txt"):
        conditions, results = line.split(" => ")
        subject, *others = map(_condition, conditions.split())
        found.append(Rule(subject, tuple(others), tuple(results.split())))
    return found


def _condition(written: str) -> Condition:
    bare = written.removeprefix("!")
    mark = bare[0] if bare[0] in _MARKS else "=" if bare[:3] in ("age", "sex") else ""
    return Condition(bare != written, mark, bare.lstrip(_MARKS).replace("|", " "))


@lru_cache(maxsize=50_000)
def _rules_for(fact: str) -> tuple[int, ...]:
    """The rules whose subject this code, cue or mention could be."""
    mark = fact[0] if fact[0] in "#?" else ""
    if mark == "#":
        subjects = enumerate(rule.subject for rule in rules())
        return tuple(at for at, each in subjects if fact[1:] in each.value.split())
    return tuple(_subjects(mark).holding(fact.removeprefix(mark)))


@cache
def _subjects(mark: str) -> Ranges:
    subjects = (rule.subject for rule in rules())
    return Ranges(each.value if each.mark.strip("^*") == mark else "" for each in subjects)


def _meeting(
    condition: Condition,
    subject: Entry | None,
    report: Report,
    entries: Entries,
    affirmed: list[Mention],
) -> list[Entry]:
    """What meets a condition. A cue or a mention outside the record stands as an entry too."""
    _, mark, value = condition
    found: Iterable[Mention]
    if mark == "#":
        found = [cue for name in value.split() for cue in report.cues.get("#" + name, ())]
    elif mark == "~":
        own = subject.mentions if subject else ()
        found = [c for name in value.split() for m in own for c in report.beside(m, "#" + name)]
    elif mark == "?":
        found = [mention for mention in affirmed if within(mention.specified, value)]
    elif mark in ("<", ">"):
        has = report.before if mark == "<" else report.after
        found = [
            mention for mention in (subject.mentions if subject else ()) if has(mention, value)
        ]
    elif mark == "=":
        return [Entry("")] if _is_patient(report, value) else []
    else:
        return _entries_meeting(condition, entries)
    mentions = list(found)
    return [Entry(mentions[0].specified, "", mentions)] if mentions else []


def _entries_meeting(condition: Condition, entries: Entries) -> list[Entry]:
    met = [e for code, e in entries.items() if within(code, condition.value)]
    if condition.mark == "^" and met:
        best = max(entry.claim for entry in entries.values())
        return [entry for entry in met if entry.claim == best]
    return [entry for entry in met if entry.poa == "N"] if condition.mark == "*" else met


def _is_patient(report: Report, condition: str) -> bool:
    if condition.startswith("sex"):
        return report.analysis.sex == condition[-1]
    return report.analysis.age is not None and report.analysis.age < int(condition[4:])


def _fire(
    rule: Rule, subject: Entry, report: Report, entries: Entries, affirmed: list[Mention]
) -> list[str]:
    """Carry out the rule if its other conditions hold, and give the codes that it adds."""
    if subject.kind and entries.get(subject.code) is not subject:
        return []
    reasons = [subject]
    for condition in rule.others:
        met = _meeting(condition, subject, report, entries, affirmed)
        if bool(met) == condition.absent:
            return []
        reasons += met
    added, heir = [], subject
    for result in rule.results:
        sign, code = result[0], result[1:].replace("@", subject.code[:3])
        if sign == "-":
            _remove(entries, code.replace("|", " ") or subject.code, heir, spare=bool(code))
        elif sign == "*":
            subject.poa = "N"
        elif not code:
            subject.claim = max(entry.claim for entry in reasons) + 0.5
        else:
            entry = _add(sign, code, reasons, report, entries)
            heir = heir if sign == "+" and heir.kind else entry
            added.append(entry.code)
    return added


def _add(sign: str, code: str, reasons: list[Entry], report: Report, entries: Entries) -> Entry:
    subject = reasons[0]
    mentions = [mention for entry in reasons for mention in entry.mentions]
    said = title_terms(subject.code)
    # Another diagnosis of the record has words of its own, which do not describe this one.
    for mention in (m for e in reasons if e is subject or not e.kind for m in e.mentions):
        said |= mention.context - SIDES if said & SIDES else mention.context
    if not cie10es.is_final(code):
        code = specify_for(report.analysis, code, said)
    claim = NO_CLAIM if sign == "+" else max(entry.claim for entry in reasons) + 0.5 * (sign == "^")
    if "crisis" in classes_of(code) and "crisis" not in classes_of(subject.code):
        claim += weight_of(code) - weight_of(subject.code)
    is_late = subject.poa == "N" or (sign != "=" and any(e.poa == "N" for e in reasons))
    if is_late and subject.poa != "N":
        claim = NO_CLAIM
    if sign == "=":
        entries.pop(subject.code, None)
    if kind_of(code) == PROCEDURE:
        words = [word for m in mentions for word in procedure_words(report.analysis, m.start)]
        code = pcs.specify(code, words)
        return entries.setdefault(code, Entry(code, PROCEDURE, mentions))
    return enter(entries, code, mentions, claim, "N" if is_late else "S")


def _remove(entries: Entries, codes: str, heir: Entry, *, spare: bool) -> None:
    """The code that stands for those removed inherits their claim to be the principal."""
    for code in [code for code in entries if within(code, codes)]:
        if not (spare and code == heir.code):
            removed = entries.pop(code)
            heir.claim = max(heir.claim, removed.claim)
            heir.mentions = list(dict.fromkeys(heir.mentions + removed.mentions))
