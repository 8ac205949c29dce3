"""How reading and writing scale: time and peak memory at ten times the notes.

    python scripts/benchmarks/reading.py NOTES [--small 10000] [--only csv]

NOTES is any labelled source. Its notes are repeated, each with a distinct ending, to reach the
sizes. Every measurement is a process of its own, start-up included. Needs Linux or macOS.
"""

import argparse
import base64
import html
import itertools
import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cascade.records.notes import read_notes
from cascade.records.output import write_rows

READ = ("csv", "jsonl", "json", "parquet", "xlsx", "hl7", "fhir", "bundle", "rtf", "html", "folder")
JOBS = (*READ, "anonymize")
WRITTEN = ("csv", "jsonl", "parquet", "xlsx")
TIME_TARGET, MEMORY_TARGET = 12, 1.5
COPY = """
import pathlib, sys
from cascade.records.notes import read_notes
from cascade.records.output import write_rows
rows = ({"id": note.id, "text": note.text} for note in read_notes(sys.argv[1]))
write_rows(rows, pathlib.Path(sys.argv[2]))
"""
HL7_ESCAPES = str.maketrans(
    {"\\": "\\E\\", "|": "\\F\\", "^": "\\S\\", "~": "\\R\\", "\n": "\\.br\\", "\r": ""}
)


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float


def rows(source: str, count: int) -> Iterator[dict[str, str]]:
    for number, note in zip(range(count), itertools.cycle(read_notes(source))):
        yield {"id": f"n{number}", "text": f"{note.text} ({number})", "label": note.label or ""}


def make_input(source: str, count: int, path: Path) -> None:
    if path.suffix == ".folder":
        path.mkdir()
        for row in rows(source, count):
            (path / f"{row['id']}.txt").write_text(row["text"], encoding="utf-8")
    elif path.suffix == ".hl7":
        with path.open("w", encoding="utf-8", newline="") as file:
            file.writelines(map(hl7_message, rows(source, count)))
    elif path.suffix in (".fhir", ".bundle"):
        resources = list(map(fhir_resource, rows(source, count)))
        bundle = {"resourceType": "Bundle", "entry": [{"resource": one} for one in resources]}
        lines = resources if path.suffix == ".fhir" else [bundle]
        path.write_text("\n".join(map(json.dumps, lines)))
    elif path.suffix in (".rtf", ".html"):
        marked = (
            {**row, "text": in_markup(row["text"], path.suffix)} for row in rows(source, count)
        )
        write_rows(marked, path.with_suffix(".csv.csv"))
        path.with_suffix(".csv.csv").rename(path)
    elif path.suffix == ".xlsx":
        import pandas

        # With one table of shared strings, as Excel saves a sheet.
        pandas.DataFrame(rows(source, count)).to_excel(path, index=False, engine="xlsxwriter")
    else:
        write_rows(rows(source, count), path)


def hl7_message(row: dict[str, str]) -> str:
    return (
        f"MSH|^~\\&|HIS|H|||20240304||MDM^T02|{row['id']}|P|2.5||||||UNICODE UTF-8\r"
        f"PID|1||{row['id']}||Apellido^Nombre\r"
        f"DG1|1||^{row['label'].translate(HL7_ESCAPES)}\r"
        f"OBX|1|TX|||{row['text'].translate(HL7_ESCAPES)}||||||F\r"
    )


def fhir_resource(row: dict[str, str]) -> dict[str, object]:
    return {
        "resourceType": "DiagnosticReport",
        "id": row["id"],
        "subject": {"reference": f"Patient/{row['id']}"},
        "conclusionCode": [{"text": row["label"]}],
        "presentedForm": [{"data": base64.b64encode(row["text"].encode()).decode()}],
    }


def in_markup(text: str, suffix: str) -> str:
    if suffix == ".html":
        return f"<p>{html.escape(text)}</p>"
    signs = (c if c.isascii() and c not in "\\{}" else f"\\u{ord(c)}?" for c in text)
    return "{\\rtf1\\ansi " + "".join(signs) + "}"


def prepared(source: str, count: int, kind: str, folder: Path) -> Path:
    path = folder / f"{count}.{kind}"
    if not path.exists():
        # Elsewhere, since a child's peak memory starts from its parent's.
        maker = multiprocessing.Process(target=make_input, args=(source, count, path))
        maker.start()
        maker.join()
    return path


def measure(*arguments: str | Path) -> Cost:
    start = time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("A measured command failed.")
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Cost(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes)


def report(job: str, small: Cost, large: Cost) -> None:
    wall, cpu, memory = (b / a for a, b in zip(small, large, strict=True))
    met = "met" if cpu <= TIME_TARGET and memory <= MEMORY_TARGET else "MISSED"
    print(
        f"| {job} | {small.cpu:.1f} | {large.cpu:.1f} | {cpu:.1f} | {wall:.1f} "
        f"| {small.megabytes:.0f} | {large.megabytes:.0f} | {memory:.2f} | {met} |",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notes")
    parser.add_argument("--small", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", choices=JOBS, default=JOBS)
    given = parser.parse_args()
    sizes = (given.small, 10 * given.small)
    print("| Job | CPU s | CPU s, x10 | Ratio | Wall ratio | MB | MB, x10 | Ratio | Target |")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for kind in (kind for kind in READ if kind in given.only):
            paths = [prepared(given.notes, size, kind, folder) for size in sizes]
            report(f"inspect {kind}", *(measure("-m", "cascade", "inspect", p) for p in paths))
        for kind in (kind for kind in WRITTEN if kind in given.only):
            paths = [prepared(given.notes, size, "csv", folder) for size in sizes]
            output = folder / f"output.{kind}"
            report(f"csv to {kind}", *(measure("-c", COPY, path, output) for path in paths))
        if "anonymize" in given.only:
            paths = [prepared(given.notes, size, "csv", folder) for size in sizes]
            command = ("-m", "cascade", "anonymize", "-o", str(folder / "masked.csv"))
            report("anonymize csv", *(measure(*command, path) for path in paths))


if __name__ == "__main__":
    main()
