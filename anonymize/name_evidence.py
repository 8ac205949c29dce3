"""Whether a run of words is a name: its own words' points, and those of its context."""

from anonymize import cues, patterns
from anonymize.name_runs import has_surname_prefix
from anonymize.tokens import Tokens
from anonymize.vocabulary import NAME_LIKE, Kind

# Evidence is counted in points, and a run of words with this many is a name.
_ENOUGH = 8
_POINTS = {
    Kind.NAME: 8,
    Kind.LIKELY_NAME: 6,
    Kind.PROPER: 4,
    Kind.NAME_OR_WORD: 3,
    Kind.UNKNOWN: 2,
    Kind.EPONYM: 2,
    Kind.RARE_WORD: 1,
    Kind.LETTER: 1,
}
_NOT_EPONYMS = (Kind.LIKELY_NAME, Kind.NAME_OR_WORD, Kind.PROPER, Kind.UNKNOWN)
_LISTED = (Kind.NAME, Kind.LIKELY_NAME)
_CUES = cues.ROLES | {"clinico", *cues.PERSON_PREPOSITIONS}
_CAPITAL = 5
_ROLE_BEFORE = 4
_PREPOSITION_BEFORE = 2
_VERB_AFTER = 3
_GIVEN_FIRST = 2


def is_name(tokens: Tokens, run: list[int]) -> bool:
    """Whether the words at `run`, and those around them, add up to a name."""
    first = tokens.words[run[0]]
    if has_surname_prefix(tokens, run[0]) and first.kind in _NOT_EPONYMS and len(first.key) > 3:
        return not tokens.is_eponym(run[0] - 1)
    if len(run) == 1 and not first.title and first.kind not in _LISTED:
        # Most candidates end here: with no capital, only the context could speak for them.
        if first.given or tokens.key(run[0] - 1) in _CUES:
            return not _is_something_else(tokens, run) and _points(tokens, run) >= _ENOUGH
        return False
    words = [tokens.words[index] for index in run]
    listed = [index for index, word in zip(run, words, strict=True) if word.kind is Kind.NAME]
    if listed:
        is_alone = sum(word.kind in NAME_LIKE for word in words) == 1
        is_alone |= len(run) > 1 and _is_hyphenated(tokens, run) and tokens.is_eponym(run[0])
        return not (is_alone and _is_a_thing(tokens, listed[0])) or _follows_role(tokens, run[0])
    if len(run) == 1 and not first.title and not _context_points(tokens, run):
        return _stands_alone(tokens, run[0])
    return not _is_something_else(tokens, run) and _points(tokens, run) >= _ENOUGH


def can_be_companion(tokens: Tokens, index: int) -> bool:
    """Whether a word that is listed beside a name could be one too."""
    word = tokens.words[index]
    if word.kind not in _NOT_EPONYMS or len(word.key) < 4 or _is_something_else(tokens, [index]):
        return False
    if word.kind is Kind.NAME_OR_WORD:  # "y Calvo", but not "y dolores en las manos"
        is_surname = not word.given and tokens.words[index + 1].kind is Kind.NEVER
        is_last = not tokens.follows_closely(index + 1)
        return word.key not in cues.ROLES and (word.title or is_last or is_surname)
    return word.title or acts(tokens, index) or not tokens.vocabulary.is_typo(word.key)


def _is_hyphenated(tokens: Tokens, run: list[int]) -> bool:
    return all(tokens.gaps[index] == "-" for index in run[1:])


def _is_something_else(tokens: Tokens, run: list[int]) -> bool:
    """An eponym, a drug, or words that are used as words."""
    first, kinds = tokens.words[run[0]], {tokens.words[index].kind for index in run}
    is_full_name = first.given and len(run) > 1 and Kind.EPONYM not in kinds
    if tokens.is_eponym(run[0]) and not is_full_name:
        return True
    if not first.title and all(tokens.key(index) in cues.LOOKS for index in run):
        is_described = tokens.gaps[run[0]] == " " and tokens.key(run[0] - 1) in cues.DESCRIBED
        if is_described and not acts(tokens, run[-1]):
            return True
    is_all_words = len(run) == 1 or (
        kinds == {Kind.NAME_OR_WORD} and not tokens.words[run[-1]].title
    )
    return _is_drug(tokens, run) or (is_all_words and is_used_as_word(tokens, run[0]))


def _points(tokens: Tokens, run: list[int]) -> int:
    first, kinds = tokens.words[run[0]], {tokens.words[index].kind for index in run}
    context = _context_points(tokens, run)
    if kinds <= {Kind.LETTER, Kind.NEVER}:  # paciente J. M.
        return context + 2 * min(len(run), 2)
    # Eponyms come in twos and threes (Child-Turcotte-Pugh), so their number is no evidence.
    if kinds.isdisjoint(_NOT_EPONYMS) or (Kind.EPONYM in kinds and _is_hyphenated(tokens, run)):
        has_surname = first.given and len(run) > 1
        return context + _word_points(tokens, run[0]) + has_surname - (first.kind is Kind.RARE_WORD)
    points = context + sum(_word_points(tokens, index) for index in run)
    if first.given or (first.title and first.kind is Kind.LIKELY_NAME):
        return points + _GIVEN_FIRST
    if len(run) == 1:
        return points + _is_referred_to(tokens, run[0])
    return points + (context > 0 and tokens.starts_sentence(run[0]))


def _word_points(tokens: Tokens, index: int) -> int:
    word = tokens.words[index]
    points = _POINTS.get(word.kind, 0)
    if word.kind is not Kind.LIKELY_NAME and tokens.is_glued(index):
        return 1
    if word.kind in (Kind.PROPER, Kind.UNKNOWN):
        is_acronym = len(word.key) < (4 if word.title else 5) and not word.given
        is_vouched_for = word.given or (word.kind is Kind.PROPER and tokens.is_capitalised(index))
        if is_acronym or (not is_vouched_for and tokens.vocabulary.is_typo(word.key)):
            return 1 + tokens.is_capitalised(index)
    if points and tokens.is_capitalised(index):
        points += _CAPITAL if word.kind in NAME_LIKE else 2
    return points


def _context_points(tokens: Tokens, run: list[int]) -> int:
    if _follows_role(tokens, run[0]):
        before = _ROLE_BEFORE
    else:
        is_object = tokens.key(run[0] - 1) in ("a", "segun") and tokens.gaps[run[0]] == " "
        before = _PREPOSITION_BEFORE * (is_object and len(run) > 1)
    return before + _VERB_AFTER * acts(tokens, run[-1])


def _follows_role(tokens: Tokens, index: int) -> bool:
    before, gap = tokens.key(index - 1), tokens.gaps[index]
    if gap.strip(" ,:(-\"'") and not (gap.strip() == "." and before in ("pte", "pac", "pcte")):
        return False
    if before in cues.PERSON_PREPOSITIONS:
        return ":" in gap or tokens.key(index - 2) in cues.PERSON_PREPOSITIONS[before]
    return before in cues.ROLES or (before == "clinico" and ":" in gap)


def _is_referred_to(tokens: Tokens, index: int) -> bool:
    """People take no article, and brands end in letters that Spanish names don't."""
    before = tokens.words[index - 1]
    is_bare = before.kind is Kind.VERB or before.key in ("a", "con", "de", "por", "que", "segun")
    return is_bare and not patterns.BRAND_ENDING.search(tokens.key(index))


def acts(tokens: Tokens, last: int) -> bool:
    """Whether what follows is said of a person: "X refiere", "X, de 40 años", "X, su hija"."""
    after = last + 1 + (tokens.key(last + 1) in ("no", "nos", "me", "su", "de"))
    gap, key = tokens.gaps[last + 1], tokens.key(after)
    if "." in gap or "\n" in gap:
        return False
    if key == "anos":
        return tokens.words[last].given or "," in gap or "(" in gap
    if tokens.words[last].given and is_subject(tokens, last):
        opens_clause = tokens.starts_sentence(last) or tokens.key(last - 1) in cues.BEFORE_A_SUBJECT
        if tokens.words[last].title or (opens_clause and tokens.key(last + 1) in ("se", "no")):
            return True
    if (tokens.words[last].given or tokens.is_capitalised(last)) and gap == " ":
        is_object = key == "le" and tokens.key(last - 1) == "a"
        if is_object or key in cues.SINGULAR_VERBS:
            return True
    return key in cues.PERSON_VERBS or (key in cues.ROLES and gap in (", ", " ("))


def is_subject(tokens: Tokens, index: int) -> bool:
    """Whether a verb in the third person singular comes next."""
    after = index + 1 + (tokens.key(index + 1) in ("no", "se"))
    verb = tokens.words[after]
    is_singular = verb.key.endswith(("a", "e")) and not patterns.INFLECTED_ENDING.search(verb.key)
    return tokens.gaps[index + 1] == " " and verb.kind is Kind.VERB and is_singular


def _stands_alone(tokens: Tokens, index: int) -> bool:
    """Whether a likely name, with no capital or cue to vouch for it, is still not a typo."""
    if tokens.key(index) in cues.NAMED_DRUGS:
        return not _is_drug(tokens, [index])
    return not (tokens.is_eponym(index) or tokens.vocabulary.is_typo(tokens.key(index)))


def _is_a_thing(tokens: Tokens, index: int) -> bool:
    """Whether a lone name is a test (ELISA), a word ("los remedios") or a syndrome's name."""
    word = tokens.words[index]
    if len(word.key) < 4 and tokens.is_glued(index):
        return True
    if word.upper and word.key in cues.ACRONYMS:
        near = (tokens.key(index + step) for step in (-2, -1, 1, 2, 3))
        return word.key != "ana" or not tokens.is_one_case or not cues.LABORATORY.isdisjoint(near)
    if word.key in cues.NAMED_DRUGS:
        return _is_drug(tokens, [index])
    if word.key in cues.SOMETIMES_WORDS and not tokens.is_capitalised(index):
        return is_used_as_word(tokens, index) or tokens.key(index + 2) == "vida"
    return (
        tokens.key(index - 1) == "de"
        and tokens.key(index - 2) in cues.SURE_EPONYM_HEADS
        and tokens.key(index - 3) not in ("la", "su")
        and (not word.given or tokens.gaps[index + 1] == "-")
    )


def _is_drug(tokens: Tokens, run: list[int]) -> bool:
    before = run[0] - 1 - (tokens.key(run[0] - 1) in ("con", "de", "a", "al"))
    after = run[-1] + 1
    return tokens.gaps[after].lstrip().startswith(("®", "™")) or (
        len(run) == 1
        and (not tokens.words[run[0]].given or tokens.key(run[0]) in cues.NAMED_DRUGS)
        and (tokens.key(before) in cues.BEFORE_A_DRUG or tokens.key(after) in cues.AFTER_A_DRUG)
    )


def is_used_as_word(tokens: Tokens, index: int) -> bool:
    if tokens.key(index + 1) in cues.AFTER_A_WORD and tokens.gaps[index + 1] == " ":
        return True
    if tokens.gaps[index] != " ":
        return False
    if tokens.key(index - 1) in cues.BEFORE_A_SYMPTOM:  # refiere dolores, but: refiere Dolores que
        return not tokens.is_capitalised(index) and tokens.key(index + 1) != "que"
    return tokens.key(index - 1) in cues.BEFORE_A_WORD
