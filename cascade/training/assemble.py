"""From trained stages to a model folder: gather the weights, then fit what stands on them."""

import datetime
from collections.abc import Iterator, Sequence
from importlib.metadata import distributions
from pathlib import Path

import numpy as np

from cascade.inference.cascade import Cascade
from cascade.inference.held_out import HeldOut
from cascade.inference.safeguards import fit_safeguards
from cascade.inference.scorer import Scorer
from cascade.models import folder as layout
from cascade.models.manifest import Components, Manifest
from cascade.records.output import write_rows
from cascade.training.combining import combine_sources
from cascade.training.corpus import Corpus
from cascade.training.jobs import Training
from cascade.training.splits import CALIBRATION, PARTS, TRAIN, VALIDATION
from ontology.codes import ICD10

_RECORDED_VERSIONS = ("clinical-cascade", "torch", "transformers", "accelerate", "scikit-learn")
# More would not move a conformal set's threshold.
_CALIBRATION_NOTES = 5_000
# A model with so many codes beyond its notes' has no rivals among ICD-10's.
_WHOLE_CATALOGUE = 1_500


def assemble(job: Training, order: Sequence[str], folder: Path) -> Cascade:
    """Write the model of this order, whose stages are trained, into an empty folder.

    It runs in one process.
    """
    return assemble_with_answers(job, order, folder)[0]


def assemble_with_answers(
    job: Training, order: Sequence[str], folder: Path
) -> tuple[Cascade, HeldOut | None]:
    """As `assemble`, with the answers that its notes got while they were held out."""
    corpus, manifest = job.corpus, _manifest(job)
    manifest.task = corpus.split.task
    (folder / layout.WEIGHTS).mkdir()
    if job.networks:
        from cascade.training.networks import add_networks

        add_networks(job.networks, order, folder, manifest)
    manifest.save(folder)
    manifest.save_codes(folder)
    corpus.split.seen.save(folder / layout.SEEN_NOTES)
    write_rows(corpus.relation_table, folder / layout.RELATION_TABLE)
    parts = corpus.split.parts
    rows = ({"id": note.id, "split": part} for part in PARTS for note in parts[part])
    write_rows(rows, folder / layout.SPLIT)

    model = Cascade(folder, job.placement, job.config.lists)
    held_out = combine_sources(model.scorer, job)
    if corpus.split.task.is_exclusive:
        model.manifest.components.conformal = (
            sorted(_own_probabilities(model.scorer, corpus)) or None
        )
    learned = parts[TRAIN] + parts[VALIDATION]
    rivals = corpus.split.code_system == ICD10 and len(corpus.untrained) < _WHOLE_CATALOGUE
    fit_safeguards(model.scorer, learned, parts[CALIBRATION], held_out, rivals=rivals)
    layout.seal(folder, model.manifest)
    return model, held_out


def _manifest(job: Training) -> Manifest:
    """Of a model that has no source yet."""
    corpus, split = job.corpus, job.corpus.split
    return Manifest(
        trained=datetime.date.today(),
        order=[],
        edition=corpus.edition,
        final_codes=corpus.final_codes,
        diseases=corpus.diseases + corpus.untrained,
        components=Components(anonymizer=split.anonymizer, assertions=corpus.assertions or None),
        text_columns=split.text_columns,
        label_from=split.label_from,
        label_map=split.label_map,
        label_codes=split.label_codes,
        code_system=split.code_system,
        settings=(job.networks or job).config.model_dump(mode="json"),
        versions={n: d.version for n in _RECORDED_VERSIONS for d in distributions(name=n)},
        data_fingerprint=split.fingerprint,
        split_sizes={part: len(split.parts[part]) for part in PARTS},
        dropped_classes=corpus.dropped_classes,
        history={},
    )


def _own_probabilities(scorer: Scorer, corpus: Corpus) -> Iterator[float]:
    """What the finished model gives each calibration note's own disease."""
    notes, targets = corpus.kept(CALIBRATION), np.array(corpus.targets(CALIBRATION))
    rows = np.random.default_rng(0).permutation(len(notes))[:_CALIBRATION_NOTES]
    for start in range(0, len(rows), scorer.chunk_notes):
        chunk = rows[start : start + scorer.chunk_notes]
        ranked = scorer.score([notes[row] for row in chunk])
        yield from np.exp(ranked.at(targets[chunk, None])[:, 0]).tolist()
