"""Tables with typed columns: DataFrames, Parquet files and Hugging Face datasets."""

import json
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import unquote

from cascade.errors import CascadeError, option
from cascade.records.cells import NestedText, cell_text
from cascade.records.formats.mappings import Item, mapping_table
from cascade.records.grids import unique_names
from cascade.records.rows import Row, Table

ClassNames = dict[str, list[str]]

_BATCH_ROWS = 1000
_DATASET_TYPES = ("Dataset", "IterableDataset", "DatasetDict", "IterableDatasetDict")


def is_frame(source: Any) -> bool:
    return _is(source, "pandas", "DataFrame") or _is(source, "datasets", *_DATASET_TYPES)


def frame_table(source: Any, split: str | None, name: str = "the dataset") -> Table:
    if _is(source, "pandas", "DataFrame"):
        if any(index is not None and index not in source.columns for index in source.index.names):
            source = source.reset_index(allow_duplicates=True)
        return _typed_table("the DataFrame", source.columns, source.itertuples(False, None), {})
    if isinstance(source, dict):
        source = source[choose_split(name, list(source), split)]
    records = iter(source.with_format(None))
    if features := source.features:
        values = ([record[key] for key in features] for record in records)
        return _typed_table(name, features, values, class_names(features))
    return mapping_table(name, (Item(f"{name}, row {n}", r) for n, r in enumerate(records, 1)))


def choose_split(name: str, splits: Sequence[str], wanted: str | None) -> str:
    if wanted is None and len(splits) == 1:
        return splits[0]
    if wanted is None or wanted not in splits:
        problem = "has several splits" if wanted is None else f"has no split {wanted!r}"
        raise CascadeError(
            f"{name} {problem}. Choose one of {', '.join(splits)} with {option('sheet')}."
        )
    return wanted


def class_names(features: Mapping[str, Any] | None) -> ClassNames:
    """The names of each ClassLabel column, whether a cell holds one class or a list of them."""
    kinds = {key: getattr(kind, "feature", kind) for key, kind in (features or {}).items()}
    return {key: kind.names for key, kind in kinds.items() if hasattr(kind, "int2str")}


def with_class_names(row: Row, classes: ClassNames) -> Row:
    """Name the integers of ClassLabel columns. `datasets` marks an unlabelled row with -1."""
    for column, names in classes.items():
        cell = row.cells.get(column, "")
        if isinstance(cell, NestedText):
            row.cells[column] = cell_text([_class_name(str(n), names) for n in json.loads(cell)])
        elif cell:
            row.cells[column] = _class_name(cell, names)
    return row


def _class_name(cell: str, names: list[str]) -> str:
    if cell.isdecimal() and int(cell) < len(names):
        return names[int(cell)]
    return "" if cell == "-1" else cell


def parquet_table(name: str, file: BinaryIO) -> Table:
    records = _parquet_records(name, file)
    schema = next(records)
    return _typed_table(name, schema.names, records, _stored_class_names(schema))


def parquet_folder_table(folder: Path, files: Sequence[str]) -> Table:
    """The parts of one table. A subfolder such as year=2024 gives its rows a column."""

    def part(file: str) -> tuple[Table, dict[str, str]]:
        pairs = (name.split("=", 1) for name in file.split("/")[:-1] if "=" in name)
        cells = {
            key: unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "") for key, value in pairs
        }
        return parquet_table(str(folder / file), (folder / file).open("rb")), cells

    columns = list(
        {name: "" for table, cells in map(part, files) for name in (*table.columns, *cells)}
    )
    blank = dict.fromkeys(columns, "")
    rows = (
        Row(row.place, blank | cells | row.cells)
        for table, cells in map(part, files)
        for row in table
    )
    return Table(str(folder), columns, rows)


def _parquet_records(name: str, file: BinaryIO) -> Iterator[Any]:
    """The schema, then each row's values."""
    import pyarrow
    import pyarrow.parquet

    try:
        with file:
            parquet = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 16, pre_buffer=False)
            yield parquet.schema_arrow
            for batch in parquet.iter_batches(_BATCH_ROWS, use_threads=False):
                yield from zip(*map(_values, batch.columns), strict=True)
    except (pyarrow.ArrowException, OSError, ValueError):
        raise CascadeError(f"{name} is a damaged Parquet file. Export it again.") from None


def _values(column: Any) -> list[Any]:
    try:
        return column.to_pylist()
    except (OverflowError, ValueError):
        # Python has no date past the year 9999, which databases use for "never".
        return column.cast("string").to_pylist()


def _stored_class_names(schema: Any) -> ClassNames:
    """`datasets` keeps a ClassLabel's names in the metadata of the files that it writes."""
    if b"ClassLabel" not in (schema.metadata or {}).get(b"huggingface", b""):
        return {}
    from datasets import Features

    return class_names(Features.from_arrow_schema(schema))


def _typed_table(
    name: str, header: Iterable[Any], records: Iterable[Sequence[Any]], classes: ClassNames
) -> Table:
    columns = unique_names(map(str, header))
    rows = (
        Row(f"{name}, row {number}", dict(zip(columns, map(cell_text, values), strict=True)))
        for number, values in enumerate(records, 1)
    )
    return Table(name, columns, (with_class_names(row, classes) for row in rows))


def _is(source: Any, module: str, *types: str) -> bool:
    """isinstance, without the seconds that it takes to import a library that nobody is using."""
    library = sys.modules.get(module)
    return library is not None and isinstance(source, tuple(getattr(library, t) for t in types))
