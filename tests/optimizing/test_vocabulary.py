import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from cascade.models.tokens import Reading
from cascade.training.optimizing.vocabulary import prune_tokenizer

LETTERS = "adlorñöμgбольAD1."
PIECES = ["боль", "▁боль", "▁dolor", "▁Dolor", "ol", "ño", "öl", "μg", "▁1.", "oль", "▁б"]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    pieces = ["<s>", "</s>", "<unk>", *PIECES, "▁", *LETTERS, "<mask>"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0 - len(piece) / 9) for piece in pieces], 2))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(["<s>", "</s>", "<unk>", "<mask>"])
    tokenizer.post_processor = processors.RobertaProcessing(("</s>", 1), ("<s>", 0))
    path = tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"
    tokenizer.save(str(path))
    return path


def pruned(path, lowercase):
    return prune_tokenizer(path, Reading(lowercase=lowercase, window=64, max_windows=1))


@given(st.lists(st.sampled_from([*"adlorñöμgAD1. €", "dolor", " Dolor", "<mask>"])).map("".join))
def test_spanish_text_keeps_its_tokens(path, text):
    tokenizer, kept = pruned(path, lowercase=False)
    before = Tokenizer.from_file(str(path)).encode(text, "dolor").ids
    assert [kept[number] for number in tokenizer.encode(text, "dolor").ids] == before


def test_other_alphabets_are_spelled_out(path):
    tokenizer, _ = pruned(path, lowercase=True)
    assert tokenizer.encode("боль").tokens == ["<s>", "▁б", "о", "л", "ь", "</s>"]
    assert {"▁dolor", "▁Dolor", "▁боль"} & set(tokenizer.get_vocab()) == {"▁dolor"}
