"""How far a name would reach, if one started at a given word."""

from anonymize import cues, endings, place_cues
from anonymize.tokens import Tokens
from anonymize.words import LISTED, MAJOR_PLACES, NAME_LIKE, UNLISTED, Kind, Word, spelling_score

_LONGEST_NAME = 8
_ABBREVIATED = ("mª", "ma", "fco", "fdez", "glez", "rguez", "hdez", "mtnez")
_MOST_INITIALS = 3
_SURNAME_PREFIXES = {("o", "'"), ("al", "-"), ("el", "-"), ("ben", "-")}


def name_run(tokens: Tokens, first: int) -> list[int]:
    """The indices of the name's words, without the particles between them."""
    run = [first]
    while len(run) < _LONGEST_NAME and (following := _next_word(tokens, run)):
        run.append(following)
    return run


def is_initial(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    return (
        len(word.key) == 1
        and tokens.gaps[index + 1].startswith(".")
        and not tokens.gaps[index][-1:].isdigit()
        and (word.upper or word.kind == Kind.LETTER)
    )


def has_surname_prefix(tokens: Tokens, index: int) -> bool:
    """As in O'Connor and Al-Khatib."""
    return (tokens.key(index - 1), tokens.gaps[index]) in _SURNAME_PREFIXES


def opens_with_particle(tokens: Tokens, first: int) -> bool:
    """Of two prepositions in a row, the second is part of a surname: "con del Pino"."""
    opener = first - 1 - (tokens.key(first - 1) in ("la", "las", "los"))
    return (
        tokens.key(opener) in ("de", "del")
        and tokens.key(opener - 1) in ("a", "con", "de", "por", "segun")
        and not tokens.words[opener - 1].upper > tokens.words[opener].upper
        and tokens.gaps[opener] == tokens.gaps[first] == " "
    )


def with_left_edge(tokens: Tokens, run: list[int], done: int) -> list[int]:
    """Take in what belongs to a name but could not start one. Words up to `done` are taken."""
    run = _with_word_before(tokens, run, done)
    for _ in range(_MOST_INITIALS):
        before = run[0] - 1 - (tokens.key(run[0] - 1) in ("de", "del"))
        if before <= done or not _is_abbreviated_name(tokens, before):
            break
        run = [before, *run]
    return run


def _has_stray_particle(tokens: Tokens, first: int) -> bool:
    """Names take no article, so "de la" or "el" before a surname is part of it: "el Halabi"."""
    word, article = tokens.words[first], tokens.key(first - 1)
    if word.title or tokens.gaps[first] != " ":
        return False
    if article in ("de", "del"):  # where no noun comes before, for it to follow
        is_first = tokens.starts_sentence(first - 1) or "," in tokens.gaps[first - 1]
        return is_first and not word.given and word.lists.isdisjoint(MAJOR_PLACES)
    if article in ("el", "da", "di"):
        return word.kind in LISTED or (word.kind in UNLISTED and word.name_score > 1)
    return article in ("la", "las", "los") and tokens.key(first - 2) == "de" and word.listed


def _is_abbreviated_name(tokens: Tokens, index: int) -> bool:
    word = tokens.words[index]
    if tokens.gaps[index + 1] not in (".", ". ") or tokens.key(index - 1) in cues.LETTERED:
        return False
    if word.key in _ABBREVIATED:
        return True
    is_apart = tokens.gaps[index][-1:] in ("", " ", ".", "(", "\n") and not tokens.is_glued(index)
    is_unit = tokens.gaps[index].rstrip()[-1:].isdigit()
    return len(word.key) == 1 and is_apart and not is_unit and (word.upper or tokens.is_lower_case)


def _with_word_before(tokens: Tokens, run: list[int], done: int) -> list[int]:
    """Take in an unusual given name, or particles, that a run's first surname follows."""
    first = run[0]
    opener = first - 1 - (tokens.key(first - 1) in ("la", "las", "los"))
    if opener > done and tokens.words[opener].title and tokens.key(opener) in cues.PARTICLES:
        is_tied = tokens.follows_closely(first) and tokens.follows_closely(first - 1)
        if is_tied and tokens.is_capitalised(opener):  # el Hamid is a man, El Hamid a surname
            return [opener, *run]
    if opener > done and opens_with_particle(tokens, first):
        return [opener, *run]
    if has_surname_prefix(tokens, first) and first - 1 > done:
        is_after_given = first - 2 > done and tokens.words[first - 2].given
        return [first - 1 - (is_after_given and tokens.gaps[first - 1] == " "), *run]
    if first - 1 > done and _has_stray_particle(tokens, first):
        return [first - 1 - (tokens.key(first - 2) == "de"), *run]
    if tokens.gaps[first] not in (" ", "-", "'") or first - 1 <= done:
        return run
    if _is_bare_before(tokens, first):
        return [first - 1 - (first - 2 > done and tokens.words[first - 2].given), *run]
    is_joined = not tokens.words[first].given and _joins_before(tokens, run)
    return [first - 1, *run] if is_joined else run


def _is_bare_before(tokens: Tokens, first: int) -> bool:
    """Whether one word stands between a preposition and the name: "a Tablado García"."""
    word, before, opener = (tokens.words[first - step] for step in range(3))
    if (before.title, before.upper) != (word.title, word.upper) or tokens.gaps[first - 1] != " ":
        return False
    is_noun = before.kind in UNLISTED or (not word.given and before.kind != Kind.NEVER)
    is_opened = opener.key in cues.BEFORE_A_NAME or opener.given
    return is_opened and is_noun and before.key not in cues.ROLES and _could_be_surname(before)


def _joins_before(tokens: Tokens, run: list[int]) -> bool:
    first = run[0]
    before = tokens.words[first - 1]
    if before.key in cues.ROLES:
        return False
    if before.kind == Kind.NEVER or before.key in cues.PARTICLES:
        joins = before.key in cues.PARTICLES and tokens.gaps[first] != " "  # O'Brien
    elif before.title != tokens.words[first].title:
        joins = False
    elif before.given or (before.title and not tokens.starts_sentence(first - 1)):
        joins = True
    elif before.kind in UNLISTED:
        joins = before.name_score > -2 and len(before.key) > 3 and not _is_typo(tokens, first - 1)
    else:
        # "Montón Ruiz, Ana" lacks a surname without it.
        is_inverted = len(run) > 1 and tokens.gaps[run[1]].startswith(",")
        is_apart = tokens.starts_sentence(first - 1) or tokens.key(first - 2) in cues.BEFORE_A_NAME
        is_rare = before.kind == Kind.RARE_WORD and _is_noun(tokens, first - 1)
        joins = is_rare or (is_inverted and is_apart)
    return joins


def _could_be_surname(word: Word) -> bool:
    """Whether nothing makes it a word of medicine but, at most, its ending."""
    if "medical" in word.lists or "clinical_words" in word.lists or word.key in cues.STAFF:
        return False
    return len(word.key) > 3 and spelling_score(word.key) >= 0


def _next_word(tokens: Tokens, run: list[int]) -> int | None:
    last, index = run[-1], run[-1] + 1
    gap = tokens.gaps[index]
    if gap in (", ", ","):
        return index if _is_given_after_surnames(tokens, run) else None
    is_abbreviated = len(tokens.key(last)) == 1 or tokens.key(last) in _ABBREVIATED
    if tokens.key(last) == "m" and gap == "." and tokens.key(index) == "a":  # M.a Teresa
        return index
    if is_abbreviated and gap in (".", ". "):
        if tokens.key(index) in ("de", "del") and not tokens.words[index].title:
            return _after_particles(tokens, run)
        is_next = is_initial(tokens, index) or tokens.words[index].kind in NAME_LIKE
        return index if is_next or tokens.key(index) == "ª" or _is_odd(tokens, index) else None
    if not tokens.follows_closely(index):
        return None
    if is_initial(tokens, index):
        return index
    if tokens.key(index) in cues.PARTICLES:
        return _after_particles(tokens, run)
    return index if _joins(tokens, run, index) else None


def _is_odd(tokens: Tokens, index: int) -> bool:
    return tokens.words[index].kind == Kind.RARE_WORD and tokens.words[index].title


def _is_given_after_surnames(tokens: Tokens, run: list[int]) -> bool:
    """As in "García López, Ana"."""
    first, word = tokens.words[run[0]], tokens.words[run[-1] + 1]
    if len(run) > 3 or ((first.title, first.upper) != (word.title, word.upper) and not word.title):
        return False
    if any(tokens.gaps[i].startswith(",") for i in run[1:]) or tokens.is_laboratory_test(
        run[-1] + 1
    ):
        return False
    if word.given and word.kind in NAME_LIKE:
        return not first.given or (len(run) == 2 and not tokens.words[run[1]].given)
    is_unlisted = word.kind in UNLISTED and len(word.key) > 3
    return is_unlisted and len(run) == 2 and not first.given and not _is_typo(tokens, run[-1] + 1)


def _after_particles(tokens: Tokens, run: list[int]) -> int | None:
    first = index = run[-1] + 1
    while index < first + 3 and tokens.key(index) in cues.PARTICLES:
        index += 1
        if not tokens.follows_closely(index):
            return None
    word, last = tokens.words[index], tokens.words[run[-1]]
    particles = " ".join(map(tokens.key, range(first, index)))
    if particles not in cues.NAME_LINKS or word.kind == Kind.NEVER:
        return None
    is_foreign = particles not in ("de", "del", "y", "el", "al", "la", "o")
    is_promising = word.kind == Kind.NAME and not word.given and last.kind in NAME_LIKE
    is_arabic = particles == "el" and word.kind in UNLISTED and word.name_score >= 2
    if not (is_arabic or _is_sure(tokens, run) or (is_promising and (last.title or is_foreign))):
        return None
    return index if _joins_across(tokens, run, index, particles) else None


def _joins_across(tokens: Tokens, run: list[int], index: int, particles: str) -> bool:
    word, last = tokens.words[index], tokens.words[run[-1]]
    if particles in ("y", "i"):  # Ramón y Cajal, but not Ana y Pedro
        is_surname = word.kind in LISTED or (word.title and word.kind in NAME_LIKE)
        return is_surname and not word.given and not last.given
    is_place = not word.lists.isdisjoint(MAJOR_PLACES)
    if is_place and _count_surnames(tokens, run) >= 2:
        return False
    if word.title:
        is_proper = word.kind in NAME_LIKE or word.kind == Kind.RARE_WORD
        return is_proper or _count_surnames(tokens, run) < 2
    if last.title:
        return False
    if word.kind in LISTED or (word.kind == Kind.EPONYM and particles.startswith("v")):  # van Berg
        return True
    if word.kind in (Kind.NAME_OR_WORD, Kind.PROPER) or word.key in cues.AFTER_PARTICLES:
        return True
    return word.kind == Kind.UNKNOWN and len(word.key) > 3 and not _is_typo(tokens, index)


def _is_sure(tokens: Tokens, run: list[int]) -> bool:
    """Whether the run so far is a name in its own right."""
    if tokens.key(run[0] - 1) in cues.ANY_TITLE:
        return True
    words = [tokens.words[index] for index in run]
    return any(word.kind in LISTED or (word.given and word.title) for word in words)


def _joins(tokens: Tokens, run: list[int], index: int) -> bool:
    word, last = tokens.words[index], tokens.words[run[-1]]
    if word.kind == Kind.NEVER:
        return False
    if word.kind in LISTED or (tokens.gaps[index] == "-" and last.title and word.kind in NAME_LIKE):
        return True
    if word.kind == Kind.LETTER:
        return word.upper and last.title and tokens.gaps[index + 1][:1] in (" ", ",", "")
    surnames = _count_surnames(tokens, run)
    if word.title:
        is_street = word.key in place_cues.STREETS and tokens.gaps[index + 1] == " "
        is_next_field = is_street or tokens.gaps[index + 1].startswith(":")
        is_specialty = word.kind not in NAME_LIKE and word.key.endswith(("logia", "logo", "loga"))
        if is_specialty or (is_next_field and surnames >= 2):
            return False
        return word.kind in NAME_LIKE or surnames < (3 if word.kind != Kind.CLINICAL else 2)
    if last.title:  # Ana GARRIGOU, but not Ana HTA
        return word.upper and word.kind in NAME_LIKE and len(word.key) > 4
    return _joins_without_case(tokens, run, index, surnames)


def _joins_without_case(tokens: Tokens, run: list[int], index: int, surnames: int) -> bool:
    word = tokens.words[index]
    if word.upper != tokens.words[run[-1]].upper and len(tokens.key(run[-1])) > 1:
        return False
    if word.key in cues.NAME_PREFIXES:
        return True
    if word.kind in (Kind.NAME_OR_WORD, Kind.EPONYM):
        return surnames < 3
    if word.kind in UNLISTED:
        return surnames < 2 or (len(word.key) > 4 and not _is_typo(tokens, index))
    return surnames < 2 and _is_word_as_surname(tokens, run, index)


def _is_word_as_surname(tokens: Tokens, run: list[int], index: int) -> bool:
    """An ordinary word can be a surname where a sure name still lacks one."""
    word, after = tokens.words[index], tokens.words[index + 1]
    if word.key in cues.PERSON_VERBS or word.key in cues.SINGULAR_VERBS or word.key in cues.ROLES:
        return False
    if after.kind not in LISTED and _is_said_of(tokens, run, index):
        return False
    is_noun = _is_noun(tokens, index)
    is_followed = tokens.gaps[index + 1] == " "
    if not _is_sure(tokens, run):
        return word.kind == Kind.RARE_WORD and is_noun
    is_before_surname = after.kind in (*LISTED, Kind.PROPER) or (
        after.kind == Kind.NAME_OR_WORD and word.kind == Kind.RARE_WORD
    )
    if tokens.follows_closely(index + 1) and is_before_surname and not after.given:
        return True
    before = tokens.words[run[0] - 1]
    if (word.upper and before.key and not before.upper) or tokens.gaps[index] == "-":
        return len(word.key) > 3
    # Where a doctor signs, a department or a licence number comes next, and no description.
    if _is_signature(tokens, run) and (not is_followed or after.kind == Kind.NEVER):
        return not (is_followed and (word.kind == Kind.VERB or word.key.endswith("cion")))
    ends_phrase = not is_followed or after.kind in (Kind.NEVER, Kind.VERB)
    if word.kind in (Kind.VERB, Kind.CLINICAL):
        is_surname = _could_be_surname(word) and (word.kind == Kind.CLINICAL or not is_followed)
        return ends_phrase and (word.listed or is_surname)  # Ana Mayor
    return is_noun and (word.kind == Kind.RARE_WORD or (word.kind == Kind.WORD and ends_phrase))


def _is_said_of(tokens: Tokens, run: list[int], index: int) -> bool:
    """Whether the word is the verb of a clause that a lone given name opens: "que Benja ronca"."""
    is_subject = len(run) == 1 and tokens.words[run[0]].given and tokens.opens_clause(run[0])
    return is_subject and tokens.vocabulary.could_be_verb(tokens.key(index))


def _is_noun(tokens: Tokens, index: int) -> bool:
    """Whether it is not an adjective or a technical term, unless one that is spelt like a name."""
    key = tokens.key(index)
    has_ending = endings.INFLECTED.end(key) or endings.CLINICAL.end(key)
    return not has_ending or spelling_score(key) > 0


def _is_signature(tokens: Tokens, run: list[int]) -> bool:
    before = tokens.key(run[0] - 1)
    return len(run) > 1 and (
        before in cues.SURE_TITLES or (before in ("medico", "por") and ":" in tokens.gaps[run[0]])
    )


def _count_surnames(tokens: Tokens, run: list[int]) -> int:
    """Words past the given names, with a compound such as Ruiz-Olalla or San Román as one."""
    return sum(
        not tokens.words[index].given
        and len(tokens.key(index)) > 1
        and tokens.key(index) not in cues.NAME_PREFIXES
        and tokens.gaps[index + 1] != "-"
        for index in run
    )


def _is_typo(tokens: Tokens, index: int) -> bool:
    return tokens.vocabulary.is_typo(tokens.key(index))
