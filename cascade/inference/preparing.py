"""Notes as a model was trained to get them: read, labelled and anonymized in the same way."""

import dataclasses
import logging
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from anonymize import Anonymizer
from cascade.deidentify.running import anonymize_notes, build_anonymizer, lists_fingerprint
from cascade.errors import option
from cascade.labels.spelling import relabel
from cascade.models.manifest import Manifest
from cascade.note import Note, ReadOptions
from cascade.records.notes import NoteReader, NoteSource, read_notes
from cascade.records.review_exports import options_for
from ontology.codes import AUTO

logger = logging.getLogger(__name__)


class Preparer:
    def __init__(self, manifest: Manifest, lists: Path | None) -> None:
        self.manifest = manifest
        self.lists = lists

    def read(self, source: NoteSource, options: ReadOptions | None = None) -> NoteReader:
        options = options or ReadOptions()
        columns = options.text_columns or tuple(self.manifest.text_columns)
        options = dataclasses.replace(options, text_columns=columns)
        return read_notes(source, options_for(source, options))

    def relabel(self, notes: Iterable[Note]) -> list[Note]:
        manifest = self.manifest
        return relabel(
            notes,
            label_from=manifest.label_from,
            label_map=manifest.label_map,
            code_system=manifest.settings.get("code_system", AUTO),
        )

    def anonymize(self, notes: Iterable[Note]) -> Iterator[Note]:
        return anonymize_notes(notes, self.anonymizer)

    @cached_property
    def anonymizer(self) -> Anonymizer | None:
        settings = self.manifest.components.anonymizer
        if settings is None:
            if self.lists:
                logger.warning(
                    "This model does not anonymize, so %s has no effect.", option("lists")
                )
            return None
        given = lists_fingerprint(self.lists) if self.lists else None
        if given != settings.lists_fingerprint:
            logger.warning(
                "These are not the word lists that the model was trained with, so notes are "
                "masked differently."
                if given
                else "The model was trained with word lists that are missing now, so names may "
                f"go unmasked. Give their folder with {option('lists')}."
            )
        return build_anonymizer(
            settings.profile, lists=self.lists, keep_measurements=settings.keep_measurements
        )
