"""Learning a vector for each of thousands of codes, most of which have few notes or none.

A code's vector starts as the mean embedding of its names. To that it adds one for each of its
facets, which it shares with the codes like it: its relations, its ancestors, its block and chapter.
"""

import itertools
import unicodedata
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from cascade.models.batches import Batch
from cascade.models.code_network import CodeNetwork
from cascade.models.encoders import WORD_EMBEDDINGS
from cascade.models.groups import CodeGroups
from cascade.models.patients import patient_numbers
from cascade.models.sources.arrays import count_table
from cascade.models.sources.notes import MANY_NOTES, NAMES_AS_TEXT, AnalysedNotes, Codes, Examples
from cascade.models.sources.patterns import WORD
from cascade.models.sources.privacy import public_words
from cascade.models.sources.words import Words
from cascade.models.spelling import Spelling
from cascade.models.tokens import NoteTokenizer
from cascade.models.tree import Disease
from cascade.training.corpus import Corpus
from cascade.training.examples import Example
from cascade.training.splits import TRAIN
from ontology.codes import ancestors, chapter
from ontology.text import unaccented

# Every note meets every vector. In a larger catalogue, only the trained codes have one.
_MOST_CODES = 20_000
# The spread of a vector that starts from names, and how many names are learned as notes.
_NAME_SPREAD, _NAMES_AS_NOTES = 0.06, 5
# A word's embedding is in few batches, so it learns this much faster than the head.
_WORD_RATE = 10
# How many of a window's first places have a weight of their own, and how fast those learn.
_PLACES, _PLACE_RATE = 32, 5


class CodeLessons:
    """What a `CodeLearner` starts from. `notes` are the corpus's training notes."""

    def __init__(
        self, corpus: Corpus, tokenizer: NoteTokenizer, order: Sequence[str], notes: list[Example]
    ) -> None:
        self.notes, self.trained = notes, len(corpus.diseases)
        others = [d for d in corpus.untrained if d.kind == corpus.diseases[0].kind]
        diseases = corpus.diseases + (others if self.trained + len(others) <= _MOST_CODES else [])
        names = [own[:NAMES_AS_TEXT] for own in corpus.names[: len(diseases)]]
        tokens = iter(tokenizer.encode([name for own in names for name in own]))
        self.names = [list(itertools.islice(tokens, len(own))) for own in names]
        self.names_as_notes = [
            Example(tokenizer.windows(name), (code,))
            for code, own in enumerate(self.names[: self.trained])
            for name in own[:_NAMES_AS_NOTES]
        ]
        facets = [_facets(d, order, corpus.split.code_system) for d in diseases]
        learned = dict.fromkeys(facet for own in facets[: self.trained] for facet in own)
        numbers = {facet: number for number, facet in enumerate(learned, 1)}
        # A row for each code. Zero pads it, and stands for a facet that no trained code has.
        rows = [torch.tensor([0, *(numbers.get(facet, 0) for facet in own)]) for own in facets]
        self.facets = nn.utils.rnn.pad_sequence(rows, batch_first=True)
        self.patients = patient_numbers(corpus.kept(TRAIN))

    def shared_tokens(self) -> np.ndarray:
        """Those of several patients' notes, or of a name. No other embedding may change."""
        tokens = [np.concatenate([w.ids for w in e.windows]) for e in self.notes]
        owners, flat = np.repeat(self.patients, list(map(len, tokens))), np.concatenate(tokens)
        patients = count_table(owners, flat, (owners.max() + 1, flat.max() + 1)).getnnz(axis=0)
        named = [window.ids for example in self.names_as_notes for window in example.windows]
        return np.unique(np.concatenate([np.flatnonzero(patients > 1), *named]))


class Pooling(nn.Module):
    """What stands in for layers: attention by word and place, and then one hidden layer.

    It starts as the mean of the words. `Embeddings` does the same in NumPy.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.zeros(size))
        self.places = nn.Parameter(torch.zeros(_PLACES))
        self.hidden = nn.Linear(size, 2 * size)
        self.output = nn.Parameter(torch.zeros(2 * size, size))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        places = torch.arange(mask.shape[1], device=mask.device).clamp(max=_PLACES - 1)
        logits = states @ self.query + _PLACE_RATE * self.places[places]
        pooled = (states * logits.masked_fill(~mask, -1e4).softmax(dim=1)[..., None]).sum(dim=1)
        hidden = self.hidden(nn.functional.dropout(pooled, 0.1, self.training))
        return pooled + hidden.relu() @ self.output

    def finished(self) -> dict[str, Tensor]:
        own = {"query": self.query, "places": _PLACE_RATE * self.places, "output": self.output}
        return own | {"hidden": self.hidden.weight, "hidden_biases": self.hidden.bias}


class CodeLearner(CodeNetwork):
    """A `CodeNetwork` in training. Its logits are those of the trained codes."""

    facets_of_code: Tensor
    change_of_token: Tensor
    first_vectors: Tensor

    def __init__(self, encoder: PreTrainedModel, lessons: CodeLessons, *, several: bool) -> None:
        """It learns the word embeddings unless the encoder has them frozen."""
        super().__init__(encoder, lessons.trained, several=several)
        self.learns_words = encoder.get_parameter(WORD_EMBEDDINGS).requires_grad
        encoder.requires_grad_(self.has_layers)
        table = encoder.get_parameter(WORD_EMBEDDINGS).requires_grad_(False)
        shared = torch.from_numpy(lessons.shared_tokens()).long()
        self.word_mean.copy_(table[shared].mean(dim=0))
        self.word_scale.copy_(1 / (table[shared] - self.word_mean).std())
        # The few rows in use are learned as changes to the table, which spares the optimizer the
        # rest. The first row of each of these tables stays at zero.
        changing = shared if self.learns_words else shared[:0]
        self.word_changes = nn.Parameter(torch.zeros(1 + len(changing), table.shape[1]))
        self.facet_vectors = nn.Parameter(
            torch.zeros(1 + int(lessons.facets.max()), table.shape[1])
        )
        changes = torch.zeros(len(table), dtype=torch.int64)
        changes[changing] = torch.arange(1, len(changing) + 1)
        self.register_buffer("change_of_token", changes, persistent=False)
        self.register_buffer("facets_of_code", lessons.facets, persistent=False)
        self.register_buffer("first_vectors", self._from_names(lessons.names), persistent=False)

        notes = lessons.notes
        has_pooling = len(notes) > MANY_NOTES and not self.has_layers
        self.pooling = Pooling(table.shape[1]) if has_pooling else None
        counts = np.bincount([code for e in notes for code in e.targets], minlength=lessons.trained)
        windows = [window for example in notes for window in example.windows]
        # The attention adds up the odds of all the places that it looks at.
        places = sum(len(window.ids) if self.has_layers else 1 for window in windows)
        self.rarest = -float(np.log(places)) if several else 0.0
        biases = torch.from_numpy(np.log(counts.clip(min=1)) + self.rarest)
        self.head.load_state_dict({"weight": self.first_vectors[: len(biases)], "bias": biases})

    def forward(self, batch: Batch) -> Tensor:
        if not self.pooling:
            return super().forward(batch)
        return self.scores(self.pooling(self.standardized(self.words(batch.ids)), batch.mask))

    def words(self, ids: Tensor) -> Tensor:
        changes = nn.functional.embedding(self.change_of_token[ids], self.word_changes, 0)
        return super().words(ids) + changes * (_WORD_RATE / self.word_scale)

    def scores(self, states: Tensor) -> Tensor:
        states = nn.functional.dropout(states, 0.1, self.training)
        return nn.functional.linear(states, self._with_facets(self.head.weight), self.head.bias)

    @torch.no_grad()
    def finished(self) -> dict[str, Tensor]:
        """The weights of a `CodeNetwork` of every code, or with no layers those of `Embeddings`."""
        self.cpu()
        unseen = self.first_vectors[self.head.out_features :]
        vectors = self._with_facets(torch.cat([self.head.weight, unseen]))
        biases = nn.functional.pad(self.head.bias, (0, len(unseen)), value=self.rarest)
        tokens = torch.arange(len(self.change_of_token))
        words = torch.cat([self.words(ids) for ids in tokens.split(8192)])
        if not self.has_layers:
            own = {"words": self.standardized(words).half(), "vectors": vectors, "biases": biases}
            return own | (self.pooling.finished() if self.pooling else {})
        weights = {k: p for k, p in self.trained_weights().items() if k.startswith("encoder.")}
        if self.learns_words:
            weights[f"encoder.{WORD_EMBEDDINGS}"] = words
        standard = {"word_mean": self.word_mean, "word_scale": self.word_scale}
        return weights | standard | {"head.weight": vectors, "head.bias": biases}

    def _with_facets(self, vectors: Tensor) -> Tensor:
        facets, table = self.facets_of_code[: len(vectors)], self.facet_vectors
        return vectors + nn.functional.embedding_bag(facets, table, mode="sum", padding_idx=0)

    def _from_names(self, names: Sequence[Sequence[np.ndarray]]) -> Tensor:
        tokens = [np.concatenate([np.zeros(0, int), *own]) for own in names]
        lengths = torch.tensor(list(map(len, tokens)))
        ids, starts = torch.from_numpy(np.concatenate(tokens)), lengths.cumsum(0) - lengths
        means = nn.functional.embedding_bag(
            ids, self.encoder.get_parameter(WORD_EMBEDDINGS), starts
        )
        directions = nn.functional.normalize(self.standardized(means)) * (lengths > 0)[:, None]
        return _NAME_SPREAD * means.shape[1] ** 0.5 * directions


def without_private_words(corpus: Corpus, spelling: Spelling | None = None) -> list[str]:
    """The training notes, less each word of one patient that no dictionary or catalogue has.

    Such a word may be a name that the anonymizer missed, and its pieces' embeddings would tell.
    """
    texts = [unicodedata.normalize("NFC", text) for text in corpus.texts(TRAIN)]
    texts = list(map(spelling.in_text, texts)) if spelling else texts
    diseases, patients = corpus.diseases + corpus.untrained, patient_numbers(corpus.kept(TRAIN))
    unread = AnalysedNotes([], assertions=False)
    examples = Examples.of(unread, corpus.all_targets(TRAIN), len(diseases), patients)
    codes = Codes(diseases, corpus.names, {}, "", CodeGroups.none(0), 0)
    public = set(public_words(Words.of(texts), examples, codes.knows).vocabulary)
    return [
        WORD.sub(lambda word: word[0] * (unaccented(word[0]) in public), text) for text in texts
    ]


def _facets(disease: Disease, order: Sequence[str], system: str) -> list[tuple[str, str]]:
    facets = [(name, disease.relations[name]) for name in order]
    if disease.code:
        line = (disease.code, *ancestors(disease.code, disease.system(system)))
        facets += [("", code) for code in line[1:]]
        facets += [("block", line[-1][:-1]), ("chapter", chapter(line[-1], system) or "")]
    return facets
