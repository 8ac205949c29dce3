import unicodedata

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from cascade import CascadeError
from cascade.models.encoders import Pretrained, longest_window
from cascade.models.tokens import NoteTokenizer, Passages, Reading, cut_like
from tests.support.toy import tiny_encoder

SPECIAL = ["<s>", "<pad>", "</s>", "<unk>"]


def sentencepiece(window=512, max_windows=8, lowercase=True, passages=None):
    """Like XLM-R's tokenizer, it has its special tokens in the model's own vocabulary."""
    letters = [(letter, -5.0) for letter in "▁<>/abcdefghijklmnopqrstuvwxyzáéñ,\u0301"]
    backend = Tokenizer(models.Unigram([(token, 0.0) for token in SPECIAL] + letters, unk_id=3))
    backend.pre_tokenizer = pre_tokenizers.Metaspace()
    backend.add_special_tokens(SPECIAL)
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>",
        pair="<s> $A </s> $B:1 </s>:1",
        special_tokens=[("<s>", 0), ("</s>", 2)],
    )
    reading = Reading(lowercase=lowercase, window=window, max_windows=max_windows)
    return NoteTokenizer(backend, reading, passages)


def test_a_short_note_is_framed_as_the_tokenizer_frames_a_pair():
    tokenizer = sentencepiece()
    [window] = tokenizer.windows(tokenizer.encode(["placa roja"])[0], ("piel", "leve"))
    pair = tokenizer.backend.encode("placa roja", "piel, leve")
    assert window.ids.tolist() == pair.ids
    assert window.second_from == pair.type_ids.index(1)


@given(length=st.integers(0, 700), max_windows=st.integers(1, 6))
def test_windows_cover_the_note_up_to_the_cap_and_all_keep_the_relations(length, max_windows):
    tokenizer = sentencepiece(window=64, max_windows=max_windows)
    note = np.arange(1000, 1000 + length, dtype=np.int32)
    ending = [2, *tokenizer.encode(["piel"])[0], 2]
    windows = tokenizer.windows(note, ("piel",))
    assert len(windows) <= max_windows
    assert all(len(w.ids) <= 64 and w.ids[-len(ending) :].tolist() == ending for w in windows)
    read = {token for window in windows for token in window.ids if token >= 1000}
    assert read == set(note[: tokenizer.capacity(("piel",))])


@given(length=st.integers(0, 700), window=st.integers(32, 200), tokens=st.integers(4, 64))
def test_passages_cover_just_what_windows_would(length, window, tokens):
    note = np.arange(1000, 1000 + length, dtype=np.int32)
    whole = sentencepiece(window, max_windows=3).pieces(note, ("piel",))
    tokenizer = sentencepiece(window, max_windows=3, passages=Passages(tokens=tokens))
    pieces = tokenizer.pieces(note, ("piel",))
    assert set(np.concatenate(pieces)) == set(np.concatenate(whole))
    assert all(min(length, 1) <= len(piece) <= tokens for piece in pieces)
    assert all(len(w.ids) <= window for w in tokenizer.windows(note, ("piel",)))


@given(length=st.integers(1, 400), start=st.integers(0, 400), removed=st.integers(0, 150))
def test_a_removal_leaves_the_passages_where_they_were(length, start, removed):
    tokenizer = sentencepiece(window=64, max_windows=4, passages=Passages(tokens=16))
    whole = np.arange(1000, 1000 + length, dtype=np.int32)
    shortened = np.delete(whole, slice(start, start + removed))
    expected = [piece[np.isin(piece, shortened)].tolist() for piece in tokenizer.pieces(whole)]
    assert [piece.tolist() for piece in tokenizer.pieces(cut_like(whole, shortened))] == expected


@given(st.lists(st.sampled_from([*SPECIAL, "</S>", "<", "s>", "/", " ", "a"])).map("".join))
def test_special_tokens_in_a_note_stay_text(text):
    assert not set(sentencepiece().encode([text])[0]) & {0, 1, 2, 3}


@given(st.text("aáéñÁ \n\r\t", max_size=30))
def test_unicode_form_and_line_endings_change_no_token(text):
    other = unicodedata.normalize("NFD", text).replace("\n", "\r\n")
    first, second = sentencepiece().encode([text, other])
    assert first.tolist() == second.tolist()


def test_relations_that_fill_the_window_are_refused():
    with pytest.raises(CascadeError, match="Raise max_length"):
        sentencepiece(window=32).windows(np.arange(5), ("x" * 40,))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_the_window_comes_from_the_position_table(tmp_path, family):
    assert longest_window(Pretrained(str(tiny_encoder(tmp_path, family))).config) == 512
