"""Training one stage. `train`, resuming and `sweep` all come through `train_stage`."""

import gc
import hashlib
import json
import logging
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from datasets import Dataset
from datasets.utils import are_progress_bars_disabled, disable_progress_bars, enable_progress_bars
from pydantic import BaseModel
from safetensors.torch import load_file, save
from transformers import PreTrainedModel

from cascade.config import Config
from cascade.files import atomic_file
from cascade.models.encoders import Pretrained, longest_window
from cascade.models.fused_network import FusedNetwork
from cascade.models.network import Network
from cascade.models.neural import advising_on_memory
from cascade.models.runtime import Placement
from cascade.models.scores import DISEASE
from cascade.models.sources.notes import MANY_NOTES
from cascade.models.spelling import Spelling
from cascade.models.tokens import NoteTokenizer, Reading
from cascade.models.tree import Prefix, RelationTree
from cascade.processes import on_first_process, processes
from cascade.training.accelerator import for_this_device
from cascade.training.adapting import adapt_encoder
from cascade.training.classifier import TextClassifier
from cascade.training.code_vectors import CodeLearner, CodeLessons, without_private_words
from cascade.training.collapse import CHECKPOINTS, train_without_collapse
from cascade.training.corpus import Corpus
from cascade.training.examples import Example
from cascade.training.loop import History, Loop
from cascade.training.passages import PASSAGES, PHRASES, need_passages, rank_passages
from cascade.training.probing import fit_heads_first, is_anisotropic
from cascade.training.splits import TRAIN, VALIDATION
from cascade.training.warm_start import DISEASE_HEAD, RelationNetwork, start_from

logger = logging.getLogger(__name__)

STAGE_WEIGHTS = "weights.safetensors"
_STAGE_RECORD = "stage.json"
# What the next stage starts from beside those weights, and the model does not need.
_DISEASE_HEAD_WEIGHTS = "disease_head.safetensors"
_LEARNED_PARTS = (TRAIN, VALIDATION)

# What names a stage: the relations before it, and what it predicts.
StageKey = tuple[tuple[str, ...], str]


class StageRecord(BaseModel):
    """A finished stage. One with a single possible answer has no history and no weights."""

    history: History = []
    # Its guess for each train and validation note, for later stages under context=predicted.
    guesses: dict[str, list[str]] = {}


class Job:
    """What the stages of one training share. Their progress is kept under `folder`.

    The stages do not depend on `config.order`, so one job serves every order of a sweep.
    """

    def __init__(self, corpus: Corpus, config: Config, encoder: Pretrained, folder: Path) -> None:
        self.corpus = corpus
        self.config = for_this_device(config)
        self.encoder = encoder.first_layers(config.encoder_layers)
        self.folder = folder
        window = min(config.max_length, longest_window(encoder.config))
        is_respelt = config.has_code_vectors and len(corpus.kept(TRAIN)) > MANY_NOTES
        self.spelling = Spelling.of(corpus.names) if is_respelt else None
        reading = Reading(
            lowercase=config.lowercase,
            window=window,
            max_windows=config.max_windows,
            layers=config.encoder_layers,
            respelt=is_respelt,
        )
        # Whether each code attends to its own part of a note.
        self.attends = config.has_code_vectors and not corpus.split.task.is_exclusive
        self._in_windows = NoteTokenizer(encoder.tokenizer, reading, spelling=self.spelling)

    @cached_property
    def tokenizer(self) -> NoteTokenizer:
        wanted = self.config.passages
        if wanted == "auto":
            wanted = not self.attends and need_passages(self.tokens[TRAIN], self.config.max_windows)
        passages = PASSAGES if wanted else None
        if self.attends and self.config.encoder_layers == 0:
            passages = PHRASES
        return NoteTokenizer(
            self.encoder.tokenizer, self._in_windows.reading, passages, self.spelling
        )

    @cached_property
    def guide(self) -> TextClassifier:
        """Fitted on the training notes alone, to rank passages. Not stored."""
        return self.corpus.fit_lexical(TRAIN)

    @cached_property
    def tokens(self) -> dict[str, list[np.ndarray]]:
        """The train and validation notes, tokenized once for all stages."""
        learns_words = self.config.has_code_vectors and not self.config.freeze_embeddings
        learned = self.corpus.texts(TRAIN)
        if learns_words:
            learned = without_private_words(self.corpus, self.spelling)
        texts = {TRAIN: learned, VALIDATION: self.corpus.texts(VALIDATION)}
        tokens = {part: _tokenize(own, self._in_windows) for part, own in texts.items()}
        capacity = self._in_windows.capacity()
        if cut := sum(len(note) > capacity for note in tokens[TRAIN]):
            logger.warning("Training notes cut at %d tokens (see max_windows): %d.", capacity, cut)
        return tokens

    @cached_property
    def first_last(self) -> bool:
        """What `pooling` means for this encoder."""
        if self.config.has_code_vectors:
            return False
        if self.config.pooling != "auto":
            return self.config.pooling == "first_last"
        examples = [Example(self.tokenizer.windows(note)[:1], ()) for note in self.tokens[TRAIN]]
        network = Network(self.encoder.load(), 1).to(processes().device)
        return is_anisotropic(network, examples, self.config)

    @property
    def placement(self) -> Placement:
        """For scoring what was trained: what fitted and stayed finite in training does so again."""
        return Placement(str(processes().device), self.config.precision, self.config.batch_tokens)

    def is_fused(self, order: Sequence[str]) -> bool:
        """With no relations there is nothing to fuse: that is the single model."""
        return self.config.has_code_vectors or (self.config.architecture == "fused" and bool(order))

    def places(self, order: Sequence[str]) -> list[StageKey]:
        """The stages that a model of this order needs, in the order to train them."""
        if self.is_fused(order):
            return [(tuple(order), DISEASE)]
        return [(tuple(order[:depth]), name) for depth, name in enumerate([*order, DISEASE])]

    @property
    def adapted_folder(self) -> Path:
        """Of the masked-language-model phase, which every stage starts from."""
        return self.folder / "adapted"

    def stage_folder(self, prefix: Sequence[str], target: str) -> Path:
        return self.folder / _digest([*prefix, target])


def train_stage(job: Job, prefix: Sequence[str], target: str) -> StageRecord:
    """Train the stage that predicts `target` after the relations in `prefix`, unless it is done."""
    folder = job.stage_folder(prefix, target)
    if not on_first_process((folder / _STAGE_RECORD).is_file):
        also = "" if job.tokenizer.passages else ", then max_windows"
        advice = f"Lower batch_tokens, which is now {job.config.batch_tokens}{also}."
        with advising_on_memory(advice):
            _adapt(job, job.adapted_folder)
            gc.collect()
            _train(job, tuple(prefix), target, folder)
        # The network, its optimizer and accelerate's wrappers refer to one another.
        gc.collect()
        torch.cuda.empty_cache()
    return on_first_process(lambda: finished_stage(job, prefix, target))


def finished_stage(job: Job, prefix: Sequence[str], target: str) -> StageRecord:
    record = job.stage_folder(prefix, target) / _STAGE_RECORD
    return StageRecord.model_validate_json(record.read_bytes())


def _untrained_encoder(job: Job) -> PreTrainedModel:
    encoder = job.encoder.load(attention_probs_dropout_prob=job.config.attention_dropout)
    encoder.get_input_embeddings().requires_grad_(not job.config.freeze_embeddings)
    if job.config.unlabelled_epochs:
        encoder.load_state_dict(load_file(job.adapted_folder / STAGE_WEIGHTS), strict=False)
    return encoder


def build_network(job: Job, tree: RelationTree, depth: int) -> Network:
    """The untrained network of the stage at this depth of the tree."""
    encoder, prefix = _untrained_encoder(job), tree.targets[:depth]
    if job.is_fused(prefix):
        fused = FusedNetwork(encoder, tree, job.config.max_queries)
        fused.start_queries(job.tokenizer)
        return fused
    classes = len(tree.classes[depth])
    if _learns_the_disease_too(job, tree, depth):
        network: Network = RelationNetwork(encoder, classes, len(tree.paths))
    else:
        network = Network(encoder, classes)
    if earlier := _stage_to_start_from(job, prefix):
        weights = load_file(earlier / STAGE_WEIGHTS) | load_file(earlier / _DISEASE_HEAD_WEIGHTS)
        start_from(network, weights, tree.columns(depth))
    return network


def _stage_to_start_from(job: Job, prefix: Sequence[str]) -> Path | None:
    earlier = [job.stage_folder(*key) for key in job.places(prefix)[:-1]]
    trained = [folder for folder in earlier if (folder / _DISEASE_HEAD_WEIGHTS).is_file()]
    return trained[-1] if job.config.warm_start and trained else None


def _adapt(job: Job, folder: Path) -> None:
    """The masked-language-model phase, if it is wanted and not yet done."""
    if not job.config.unlabelled_epochs or on_first_process((folder / _STAGE_RECORD).is_file):
        return
    split, tokenizer = job.corpus.split, job.tokenizer
    notes = _tokenize(split.unlabelled + [note.text for note in split.parts[TRAIN]], tokenizer)
    windows = [window for note in notes for window in tokenizer.windows(note)]
    history, weights = adapt_encoder(job.encoder, windows, job.config, folder)
    on_first_process(lambda: _finish(folder, StageRecord(history=history), weights))


def _train(job: Job, prefix: tuple[str, ...], target: str, folder: Path) -> None:
    order = prefix if target == DISEASE else (*prefix, target)
    tree, depth = RelationTree(job.corpus.diseases, order), len(prefix)
    classes = tree.classes[depth]
    name = " → ".join([*prefix, target])
    if len(classes) == 1:
        logger.info(
            "%s: every disease has the same %s, so there is nothing to learn.", name, target
        )
        guesses = {part: classes * len(job.corpus.kept(part)) for part in _LEARNED_PARTS}
        on_first_process(lambda: _finish(folder, StageRecord(guesses=guesses), {}))
        return

    examples = {part: _examples(job, tree, depth, part) for part in _LEARNED_PARTS}
    # From the stage's key alone, so that it is the same whenever and in whichever order it runs.
    seed = int(_digest([job.config.seed, *prefix, target])[:8], 16)
    told_truth = bool(prefix) and not job.is_fused(prefix) and job.config.context == "gold"
    first_last = job.first_last

    def start(config: Config) -> tuple[Network, list[Example]]:
        if config.has_code_vectors:
            lessons = CodeLessons(job.corpus, job.tokenizer, order, examples[TRAIN])
            learner = CodeLearner(_untrained_encoder(job), lessons, several=job.attends)
            return learner, examples[TRAIN] + lessons.names_as_notes
        network = build_network(job, tree, depth).to(processes().device)
        network.first_last = first_last
        is_new = not _stage_to_start_from(job, prefix)
        if is_new and fit_heads_first(network, examples[TRAIN], config):
            logger.info("%s: the heads are fitted first, on the untouched encoder.", name)
        return network, examples[TRAIN]

    def attempt(config: Config, checkpoint: Path) -> Loop:
        torch.manual_seed(seed)
        loop = Loop(*start(config), config, seed)
        loop.run(name, examples[VALIDATION], checkpoint, told_truth=told_truth)
        return loop

    loop = train_without_collapse(name, job.config, folder, attempt)
    stage = StageRecord(history=loop.history)

    def guess(chosen: Sequence[Example]) -> list[str]:
        best = loop.log_probs([e.windows for e in chosen]).argmax(axis=1) if chosen else []
        return [classes[column] for column in best]

    if job.config.context == "predicted" and target != DISEASE:
        stage.guesses = {part: guess(examples[part]) for part in _LEARNED_PARTS}
    on_first_process(lambda: _finish(folder, stage, loop.network.finished()))


def _examples(job: Job, tree: RelationTree, depth: int, part: str) -> list[Example]:
    notes, diseases = job.tokens[part], job.corpus.all_targets(part)
    contexts: list[Prefix] = [tree.paths[own[0]][:depth] for own in diseases]
    if job.config.architecture == "fused":
        contexts = [()] * len(notes)
    elif job.config.context == "predicted" and depth:
        earlier = [train_stage(job, *key) for key in job.places(tree.targets[:depth])[:-1]]
        contexts = list(zip(*(stage.guesses[part] for stage in earlier), strict=True))
    rankings: Iterable[list[int] | None] = [None] * len(notes)
    if part == TRAIN and job.tokenizer.passages and not job.attends:
        rankings = rank_passages(job.guide, job.tokenizer, notes, contexts, diseases)
    targets: list[tuple[int, ...]] = [(column,) for column in tree.columns(depth)]
    if part == TRAIN and _learns_the_disease_too(job, tree, depth):
        targets = [(*own, len(tree.classes[depth]) + i) for i, own in enumerate(targets)]
    hidden = job.config.hide_context if part == TRAIN else 0.0

    def example(
        note: np.ndarray, context: Prefix, own: tuple[int, ...], ranking: list[int] | None
    ) -> Example:
        pieces = job.tokenizer.pieces(note, context)
        bare = job.tokenizer.framed(pieces) if context and hidden else None
        wanted = tuple(target for disease in own for target in targets[disease])
        return Example(job.tokenizer.framed(pieces, context), wanted, ranking, bare, hidden)

    return list(map(example, notes, contexts, diseases, rankings))


def _learns_the_disease_too(job: Job, tree: RelationTree, depth: int) -> bool:
    return job.config.warm_start and tree.targets[depth] != DISEASE


def _finish(folder: Path, stage: StageRecord, weights: dict[str, torch.Tensor]) -> None:
    disease_head = {key: weights.pop(key) for key in list(weights) if key.startswith(DISEASE_HEAD)}
    for name, tensors in ((STAGE_WEIGHTS, weights), (_DISEASE_HEAD_WEIGHTS, disease_head)):
        if tensors:
            with atomic_file(folder / name) as draft:
                draft.write_bytes(save(tensors))
    # Written last: a stage is done once its record is there.
    with atomic_file(folder / _STAGE_RECORD) as draft:
        draft.write_text(stage.model_dump_json(), encoding="utf-8")
    for checkpoint in folder.glob(CHECKPOINTS):
        checkpoint.unlink()


def _tokenize(texts: list[str], tokenizer: NoteTokenizer) -> list[np.ndarray]:
    """In memory and under a fixed fingerprint, so `datasets` neither reads nor writes a cache."""
    if not texts:
        return []
    had_bars = not are_progress_bars_disabled()
    disable_progress_bars()
    try:
        tokenized = Dataset.from_dict({"text": texts}).map(
            lambda batch: {"ids": tokenizer.encode(batch["text"])},
            batched=True,
            remove_columns="text",
            keep_in_memory=True,
            load_from_cache_file=False,
            new_fingerprint="tokens",
        )
    finally:
        if had_bars:
            enable_progress_bars()
    return [ids.values.to_numpy() for ids in tokenized.data.column("ids")]


def _digest(values: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(values).encode()).hexdigest()[:16]
