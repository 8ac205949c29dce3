import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade.analysis.openings import opening_of

_SHAPES = (
    *("(?:{}{})", "(?:{}|{})", "({}){}", "(?:{})?{}", "(?:{})*{}", "(?:{})+?{}", "(?:{}){{2}}{}"),
    *("(?:{})?+{}", "(?={}){}", "(?!{}){}", "(?>{}){}", "(?i:{}){}"),
)
_EXPRESSIONS = st.recursive(
    st.sampled_from(["a", "b", "ab", "abba", " ", "[ab]", "[^ab]", "[^a]", r"[a\s]", r"\b", "."]),
    lambda parts: st.builds(str.format, st.sampled_from(_SHAPES), parts, parts),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("expression", "opening"),
    [
        (r"\bsin|sino|se(?= \w)", "s(?:e|in)"),
        (r"(?:des)?cart[ao]\w+", "(?:cart(?:a|o)|descar)"),
        (r"n+i", "n"),
        (r"no|\w+mente", ""),
    ],
)
def test_the_opening_is_a_trie_of_first_letters(expression: str, opening: str) -> None:
    assert opening_of(expression) == opening


@given(_EXPRESSIONS, st.text("abA ", max_size=12))
def test_the_opening_turns_no_match_away(expression: str, text: str) -> None:
    whole, opening = re.compile(expression), re.compile(opening_of(expression))
    assert all(opening.match(text, at) for at in range(len(text)) if whole.match(text, at))
