"""Hugging Face datasets by name, with no copy of their text left in a cache."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from cascade.errors import CascadeError
from cascade.records.formats import frames
from cascade.records.rows import Record, Row, Table

PREFIX = "hf:"
_OWN_FORMATS = ("csv", "json", "parquet")

ReadFile = Callable[[str, BinaryIO], Table]


def is_saved_dataset(folder: Path) -> bool:
    """Whether `Dataset.save_to_disk` wrote this folder."""
    return (folder / "dataset_dict.json").is_file() or all(
        (folder / name).is_file() for name in ("state.json", "dataset_info.json")
    )


def hub_table(name: str, split: str | None, read_file: ReadFile) -> Table:
    """Open "hf:OWNER/NAME", "hf:OWNER/NAME:CONFIG" or a dataset's folder.

    `datasets` finds the files, and `read_file` streams them: `load_dataset` would keep them in the
    hub's shared cache whatever its `cache_dir`, and would read the id 007 as the number 7.
    """
    import datasets

    target, config = os.path.expanduser(name.removeprefix(PREFIX)), ""  # noqa: PTH111 (keeps "./")
    if not Path(target).exists():
        if target.startswith((".", "/")) or not target:
            raise CascadeError(f"{name} does not exist. Give a folder, or hf:OWNER/DATASET.")
        target, _, config = target.partition(":")
    with _failure_explained(name):
        if is_saved_dataset(Path(target)):
            return frames.frame_table(datasets.load_from_disk(target), split, name)
        with tempfile.TemporaryDirectory(prefix="cascade-") as private:
            builder = datasets.load_dataset_builder(target, config or None, cache_dir=private)
            files = {str(key): list(paths) for key, paths in builder.config.data_files.items()}
            split = frames.choose_split(name, list(files), split)
            if builder.name not in _OWN_FORMATS:
                return frames.frame_table(builder.as_streaming_dataset(split), None, name)
        tables = _tables(name, files[split], read_file)
        first = next(tables)
    # Where the names are numbers themselves, a file already holds names.
    classes = frames.class_names(builder.info.features)
    classes = {key: names for key, names in classes.items() if not any(map(str.isdecimal, names))}
    records = _records(name, first, tables, classes)
    return Table(name, first.columns, records, named=first.named)


def _tables(name: str, urls: list[str], read_file: ReadFile) -> Iterator[Table]:
    from datasets.utils.file_utils import xopen
    from fsspec.compression import compr
    from fsspec.utils import infer_compression

    for url in urls:
        packing = infer_compression(url)
        with xopen(url, "rb") as file:
            unpacked = compr[packing](file, mode="rb") if packing else file
            yield read_file(f"{name}, {url.rpartition('/')[2]}", unpacked)


def _records(
    name: str, first: Table, others: Iterator[Table], classes: dict[str, list[str]]
) -> Iterator[Record]:
    table: Table | None = first
    with _failure_explained(name):
        while table:
            if set(table.columns) != set(first.columns):
                raise CascadeError(f"{table.name} has other columns than {first.name}.")
            for record in table.records():
                yield (
                    frames.with_class_names(record, classes) if isinstance(record, Row) else record
                )
            table = next(others, None)


@contextmanager
def _failure_explained(name: str) -> Iterator[None]:
    try:
        yield
    except (CascadeError, MemoryError):
        raise
    except Exception as error:
        # The library's own message may quote a row.
        raise CascadeError(
            f"Can't load {name} ({type(error).__name__}). Check its name and the connection. "
            "A gated dataset needs `hf auth login`, and one with several configurations is "
            "hf:OWNER/DATASET:CONFIG. With no network, download its file elsewhere and name that."
        ) from None
