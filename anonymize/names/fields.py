"""Names that a form's label announces: "Apellidos: Casa Grande", "Médico: Ramos"."""

from anonymize import cues, endings
from anonymize.names.runs import name_run
from anonymize.tokens import Tokens
from anonymize.words import Kind

_LONGEST_LABEL = 3
_LONGEST_VALUE = 7
_NO_NAMES = cues.ROLES | cues.PERSON_VERBS | cues.NO_ONE


def name_field(tokens: Tokens, first: int) -> list[int]:
    """The value of "Nombre:" and its like, which is a name whatever it looks like."""
    label = _label_end(tokens, first)
    end = tokens.field_end(label)
    run: list[int] = []
    for position in range(label + 1, label + 1 + _LONGEST_VALUE):
        if end is None or not tokens.key(position) or tokens.end(position) > end:
            break
        is_particle = tokens.key(position) in cues.PARTICLES
        if tokens.words[position].kind == Kind.NEVER and not is_particle:
            break
        if run and not tokens.follows_closely(position):
            break
        run.append(position)
    while run and tokens.key(run[-1]) in cues.PARTICLES:
        run.pop()
    return run and run + name_run(tokens, run[-1])[1:]


def person_field(tokens: Tokens, first: int) -> list[int]:
    """The value of "Médico:" or "Madre:", which may also be a department or a disease."""
    label = _label_end(tokens, first)
    gap = tokens.gaps[label + 1]
    is_closing = tokens.key(label) in cues.CLOSINGS
    if not gap or (
        gap.strip(" .,:\n") if is_closing else gap.strip(" .)\n") not in (":", "\t", "=")
    ):
        return []
    start = head = label + 1
    while tokens.key(head) in cues.PARTICLES and head < start + 2 and tokens.gaps[head + 1] == " ":
        head += 1
    word = tokens.words[head]
    # Only staff are surely named: a relative's field is often a family history.
    is_staff = tokens.key(first) in cues.STAFF and tokens.starts_field(first)
    is_disease = word.kind == Kind.CLINICAL and "surnames" not in word.lists  # Asma
    if is_disease or not (
        word.listed or _could_be_surname(tokens, head, is_staff and "\n" not in gap)
    ):
        return []
    run = [*range(start, head), *name_run(tokens, head)]
    if is_staff:
        run += _rest_of_value(tokens, run[-1])
    return run if (is_staff and word.listed) or _ends_value(tokens, run[-1]) else []


def _rest_of_value(tokens: Tokens, last: int) -> list[int]:
    """The few words up to the field's end, unless they say something else: "Ruiz, urólogo"."""
    for index in range(last + 1, last + 5):
        word = tokens.words[index]
        if _ends_value(tokens, index - 1):
            return [*range(last + 1, index)] if tokens.key(index - 1) not in cues.PARTICLES else []
        is_alike = (word.title, word.upper) == (tokens.words[last].title, tokens.words[last].upper)
        is_other = word.kind in (Kind.NEVER, Kind.CLINICAL) and not word.listed
        is_other |= word.key in _NO_NAMES
        if word.key not in cues.PARTICLES and (
            is_other or not is_alike or endings.CLINICAL.end(word.key)
        ):
            break
    return []


def _label_end(tokens: Tokens, first: int) -> int:
    label = first
    while label < first + _LONGEST_LABEL and tokens.key(label + 1) in cues.LABEL_TAILS:
        if tokens.gaps[label + 1] not in (" ", "/", "(", " ("):
            break
        label += 1
    return label


def _could_be_surname(tokens: Tokens, index: int, is_staff: bool) -> bool:
    word = tokens.words[index]
    if word.kind in (Kind.PROPER, Kind.UNKNOWN, Kind.RARE_WORD):
        return len(word.key) > 3 and word.name_score >= (-1 if is_staff else 2)
    if not is_staff or word.kind not in (Kind.WORD, Kind.EPONYM) or len(word.key) < 4:
        return False
    is_description = endings.CLINICAL.end(word.key) or word.key in cues.NO_ONE
    return not is_description and word.key not in cues.ROLES and (word.title or word.upper)


def _ends_value(tokens: Tokens, last: int) -> bool:
    after = last + 1
    if tokens.gaps[after].lstrip(" ").startswith(":"):
        return False
    is_label = tokens.gaps[after + 1].startswith(":") or tokens.key(after) in cues.NEXT_LABELS
    is_aged = tokens.key(after) == "de" and tokens.key(after + 1) == "anos"
    return tokens.gaps[after] != " " or is_label or is_aged or not tokens.key(after)
