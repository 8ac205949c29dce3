"""Whether a run of words is a name: its own words' points, and those of its context."""

from anonymize import cues, endings
from anonymize.names.runs import has_surname_prefix, opens_with_particle
from anonymize.tokens import Tokens
from anonymize.words import NAME_LIKE, UNLISTED, UNLISTED_OR_RARE, Kind

# Evidence is counted in points, and a run of words with this many is a name.
_ENOUGH = 8
# The points for each kind of word, and more for a capital. Its `name_score` is added too.
_POINTS = {
    Kind.NAME: (8, 5),
    Kind.LIKELY_NAME: (6, 5),
    Kind.PROPER: (5, 3),
    Kind.NAME_OR_WORD: (3, 5),
    Kind.UNKNOWN: (4, 1),
    Kind.EPONYM: (2, 5),
    Kind.RARE_WORD: (2, 1),
    Kind.LETTER: (1, 0),
}
_NOT_EPONYMS = (Kind.LIKELY_NAME, Kind.NAME_OR_WORD, Kind.PROPER, Kind.UNKNOWN)
_ROLE_BEFORE = 4
_NO_ARTICLE = 2
_PARTICLE = 5
_WHOLE_PHRASE = 1
_PERSON_VERB_AFTER = 3
_VERB_AFTER = 2
_GIVEN_FIRST = 2
_ADJECTIVE = 3
_WRONG_CASE = 1


def is_name(tokens: Tokens, run: list[int]) -> bool:
    """Whether the words at `run`, and those around them, add up to a name."""
    first = tokens.words[run[0]]
    if has_surname_prefix(tokens, run[0]) and first.kind in _NOT_EPONYMS and len(first.key) > 3:
        return not tokens.is_eponym(run[0] - 1)
    words = [tokens.words[index] for index in run]
    listed = [index for index, word in zip(run, words, strict=True) if word.kind == Kind.NAME]
    if listed:
        is_alone = sum(word.kind in NAME_LIKE for word in words) == 1
        is_alone |= len(run) > 1 and _is_hyphenated(tokens, run) and tokens.is_eponym(run[0])
        return not (is_alone and _is_a_thing(tokens, listed[0])) or _follows_role(tokens, run[0])
    is_lone = len(run) == 1 and not first.title and first.kind == Kind.LIKELY_NAME
    if is_lone and not (_follows_role(tokens, run[0]) or acts(tokens, run[0])):
        return _stands_alone(tokens, run[0])
    return _has_enough_points(tokens, run)


def can_be_companion(tokens: Tokens, index: int) -> bool:
    """Whether a word that is listed beside a name could be one too."""
    word = tokens.words[index]
    if word.kind not in _NOT_EPONYMS or len(word.key) < 4 or _is_something_else(tokens, [index]):
        return False
    if word.kind == Kind.NAME_OR_WORD:  # "y Calvo", but not "y dolores en las manos"
        is_surname = not word.given and tokens.words[index + 1].kind == Kind.NEVER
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
        before = run[0] - 1 - (tokens.key(run[0] - 1) in cues.LOOKS)
        is_described = tokens.gaps[before + 1] == " " and tokens.key(before) in cues.DESCRIBED
        if is_described and not acts(tokens, run[-1]):
            return True
    is_all_words = len(run) == 1 or (
        kinds == {Kind.NAME_OR_WORD} and not tokens.words[run[-1]].title
    )
    return _is_drug(tokens, run) or (is_all_words and is_used_as_word(tokens, run[0]))


def _has_enough_points(tokens: Tokens, run: list[int]) -> bool:
    points = _points(tokens, run)
    if points < _ENOUGH or _is_something_else(tokens, run):
        return False
    # Looking for typos is slow, so it comes last.
    typo_points = (_word_points(tokens, index) - 1 for index in run if _is_typo(tokens, index))
    return points - sum(typo_points) >= _ENOUGH


def _points(tokens: Tokens, run: list[int]) -> int:
    first, kinds = tokens.words[run[0]], {tokens.words[index].kind for index in run}
    context = _context_points(tokens, run)
    if kinds <= {Kind.LETTER, Kind.NEVER}:  # paciente J. M.
        return context + 2 * min(len(run), 2) if _follows_role(tokens, run[0]) else 0
    # Eponyms come in twos and threes (Child-Turcotte-Pugh), so their number is no evidence.
    if Kind.EPONYM in kinds and (kinds.isdisjoint(_NOT_EPONYMS) or _is_hyphenated(tokens, run)):
        of_a_person = _ROLE_BEFORE * (_follows_role(tokens, run[0]) or acts(tokens, run[-1]))
        return of_a_person + _word_points(tokens, run[0]) + (first.given and len(run) > 1)
    is_led = first.given or (first.title and first.kind == Kind.LIKELY_NAME)
    # As adjectives, "izquierdo" and "severa" follow any word.
    adjectives = sum([tokens.is_adjective(index) for index in run[1:]]) * (not first.given)
    words = sum([_word_points(tokens, index) for index in run])
    return context + _GIVEN_FIRST * is_led + words - _ADJECTIVE * adjectives


def _word_points(tokens: Tokens, index: int) -> int:
    word = tokens.words[index]
    if word.kind not in _POINTS or (word.kind != Kind.LIKELY_NAME and tokens.is_glued(index)):
        return 0
    plain, capital = _POINTS[word.kind]
    is_capitalised = tokens.is_capitalised(index)
    if (
        word.kind in UNLISTED_OR_RARE
        and len(word.key) < (4 if word.title else 5)
        and not word.given
    ):
        return 1 + is_capitalised  # an acronym
    if not (word.given or tokens.has_case_of_a_name(index)):
        return max(
            plain + min(word.name_score, 0) - _WRONG_CASE * (word.kind in UNLISTED_OR_RARE), 0
        )
    return max(plain + word.name_score + capital * is_capitalised, 0)


def _is_typo(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    if word.kind not in UNLISTED or word.given or (word.name_score > 2 and len(word.key) < 8):
        return False
    is_known_name = word.kind == Kind.PROPER and tokens.is_capitalised(index)
    return not is_known_name and tokens.vocabulary.is_typo(word.key)


def _context_points(tokens: Tokens, run: list[int]) -> int:
    first, last = run[0], run[-1]
    is_subject_here = is_subject(tokens, last)
    if _follows_role(tokens, first):
        before = _ROLE_BEFORE
    elif opens_with_particle(tokens, first):
        before = _PARTICLE
    elif tokens.gaps[first] == " ":  # A noun would have its article, and a name has none.
        word = tokens.words[first - 1]
        before = _NO_ARTICLE * (word.key in cues.BEFORE_A_NAME or word.kind == Kind.VERB)
    else:
        before = _NO_ARTICLE * is_subject_here
    before += _WHOLE_PHRASE * _is_whole_phrase(tokens, run)
    return before + (_PERSON_VERB_AFTER if acts(tokens, last) else _VERB_AFTER * is_subject_here)


def _is_whole_phrase(tokens: Tokens, run: list[int]) -> bool:
    """Whether a surname's spelling comes with nothing that would describe a noun."""
    word, after = tokens.words[run[0]], run[-1] + 1
    is_last = tokens.gaps[after][:1] in ",.:;)" or tokens.key(after) in cues.AFTER_A_NAME
    least = 3 if tokens.key(run[0] - 1) in ("con", "de") else 0  # these also take drugs
    is_in_prose = tokens.gaps[run[0]] == " " and not word.title
    return is_last and is_in_prose and word.kind in UNLISTED_OR_RARE and word.name_score >= least


def _follows_role(tokens: Tokens, index: int) -> bool:
    before, gap = tokens.key(index - 1), tokens.gaps[index]
    if gap.strip(" ,:(-\"'") and not (
        gap.strip() == "." and before in ("pte", "pac", "pcte", "atte")
    ):
        return False
    if before in cues.PERSON_PREPOSITIONS:
        return ":" in gap or tokens.key(index - 2) in cues.PERSON_PREPOSITIONS[before]
    return before in cues.ROLES or (before == "clinico" and ":" in gap)


def acts(tokens: Tokens, last: int) -> bool:
    """Whether what follows is said of a person: "X refiere", "X, de 40 años", "X, su hija"."""
    after = last + 1 + (tokens.key(last + 1) in ("no", "nos", "me", "su", "de"))
    gap, key = tokens.gaps[last + 1], tokens.key(after)
    if "." in gap or "\n" in gap:
        return False
    if key == "anos":
        return tokens.words[last].given or "," in gap or "(" in gap
    if tokens.words[last].given and is_subject(tokens, last):
        has_pronoun = tokens.key(last + 1) in ("se", "no")
        if tokens.words[last].title or (has_pronoun and tokens.opens_clause(last)):
            return True
    if (tokens.words[last].given or tokens.is_capitalised(last)) and gap == " ":
        is_object = key == "le" and tokens.key(last - 1) == "a"
        if is_object or key in cues.SINGULAR_VERBS:
            return True
    return key in cues.PERSON_VERBS or (key in cues.ROLES and gap in (", ", " ("))


def is_subject(tokens: Tokens, index: int) -> bool:
    """Whether a verb in the third person singular comes next."""
    if tokens.gaps[index + 1] != " ":
        return False
    has_pronoun = tokens.key(index + 1) in cues.BEFORE_A_VERB
    verb = tokens.words[index + 1 + has_pronoun]
    if verb.key in cues.SINGULAR_VERBS or (has_pronoun and verb.key in cues.BEFORE_A_VERB):
        return True
    is_verb = verb.kind == Kind.VERB or (has_pronoun and verb.kind == Kind.WORD)
    if tokens.words[index].given and verb.kind in (Kind.WORD, Kind.RARE_WORD):
        is_verb = is_verb or (
            tokens.opens_clause(index) and tokens.vocabulary.could_be_verb(verb.key)
        )
    is_singular = verb.key.endswith(("a", "e", "o"))
    return is_verb and is_singular and not endings.INFLECTED.end(verb.key)


def _stands_alone(tokens: Tokens, index: int) -> bool:
    """Whether a likely name, with no capital or cue in its favour, is still not a typo."""
    if tokens.key(index) in cues.NAMED_DRUGS:
        return not _is_drug(tokens, [index])
    return not (tokens.is_eponym(index) or tokens.vocabulary.is_typo(tokens.key(index)))


def _is_a_thing(tokens: Tokens, index: int) -> bool:
    """Whether a lone name is a test (ELISA), a word ("los remedios") or a syndrome's name."""
    word = tokens.words[index]
    if len(word.key) < 4 and tokens.is_glued(index):
        return True
    if word.upper and word.key in cues.ACRONYMS:
        return tokens.is_laboratory_test(index)
    if word.key in cues.NAMED_DRUGS:
        return _is_drug(tokens, [index])
    if word.key in cues.SOMETIMES_WORDS and not tokens.is_capitalised(index):
        return is_used_as_word(tokens, index) or tokens.key(index + 2) == "vida"
    return (
        tokens.key(index - 1) == "de"
        and tokens.key(index - 2) in cues.SURE_EPONYM_HEADS
        and tokens.key(index - 3) not in ("la", "su")
        and (not word.given or "surnames" in word.lists or tokens.gaps[index + 1] == "-")
    )


def _is_drug(tokens: Tokens, run: list[int]) -> bool:
    before = run[0] - 1 - (tokens.key(run[0] - 1) in ("con", "de", "a", "al", "y"))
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
    before = tokens.words[index - 1]
    is_adjective = before.kind == Kind.CLINICAL and tokens.words[index].kind == Kind.NAME_OR_WORD
    if before.is_plainly_clinical and tokens.is_adjective(index):  # vértigo paroxístico benigno
        is_adjective |= not (acts(tokens, index + 1) or tokens.key(index - 2) in cues.ROLES)
    if is_adjective and before.title >= tokens.words[index].title:  # aloe vera, queratosis pilar
        return tokens.key(index + 1) not in cues.PERSON_VERBS
    return before.key in cues.BEFORE_A_WORD
