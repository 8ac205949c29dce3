import pytest
import torch

from cascade.models.batches import pack
from cascade.models.encoders import Pretrained
from cascade.models.fused_network import FusedNetwork
from cascade.models.tokens import NoteTokenizer, Reading
from tests.models.test_decoding import tree_of
from tests.support.toy import tiny_encoder

TREE = tree_of(["aaa", "aaa", "aab", "aba", "baa", "bba", "bba", "caa"])
TEXTS = ["placas", "lesión con picor desde hace meses sin costra en labio zona piel"]


@pytest.fixture(scope="module", params=["bert", "roberta", "xlm-roberta"])
def pretrained(request, tmp_path_factory):
    return Pretrained(str(tiny_encoder(tmp_path_factory.mktemp("fused"), request.param)))


def build(pretrained, max_queries=32):
    tokenizer = NoteTokenizer(
        pretrained.tokenizer, Reading(lowercase=True, window=512, max_windows=1)
    )
    network = FusedNetwork(pretrained.load(), TREE, max_queries).eval()
    torch.nn.init.normal_(network.queries)
    windows = [tokenizer.windows(note)[0] for note in tokenizer.encode(TEXTS)]
    return network, pack(windows, torch.device("cpu")), tokenizer


@pytest.mark.parametrize("with_gradients", [False, True])
def test_the_note_is_encoded_as_the_stock_encoder_would_with_no_queries(pretrained, with_gradients):
    network, batch, _ = build(pretrained)
    with torch.set_grad_enabled(with_gradients):
        note, _ = network.states(batch)
    network.encoder.set_attn_implementation("sdpa")
    stock = network.encoder(input_ids=batch.ids, attention_mask=batch.mask).last_hidden_state
    torch.testing.assert_close(note[batch.mask], stock[batch.mask])


@torch.no_grad()
def test_a_query_reads_the_note_and_changes_no_other_query(pretrained):
    network, batch, _ = build(pretrained)
    _, before = network.states(batch)
    network.queries[1] = torch.randn_like(network.queries[1])
    _, after = network.states(batch)
    changed = (before != after).any(dim=2).any(dim=0)
    assert changed.tolist() == [place == 1 for place in range(len(network.queries))]
    assert not torch.equal(after[0], after[1])


@pytest.mark.parametrize("max_queries", [1, 3, 32])
def test_paths_sum_to_one_however_few_the_queries(pretrained, max_queries):
    network, batch, _ = build(pretrained, max_queries)
    assert len(network.queries) == min(max_queries, 6)
    _, paths = network.flat_and_paths(network(batch) * 50)
    torch.testing.assert_close(paths.exp().sum(dim=1), torch.ones(2))


def test_a_query_starts_as_the_mean_of_its_prefixs_words(pretrained):
    network, _, tokenizer = build(pretrained)
    network.start_queries(tokenizer)
    table = network.encoder.get_input_embeddings().weight
    a, comma = (tokenizer.backend.token_to_id(word) for word in "a,")
    query = network.queries[network.queried.index(("a", "a"))]
    torch.testing.assert_close(query, (2 * table[a] + table[comma]) / 3)
