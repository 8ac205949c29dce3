"""Measure sections of docs/results.md again, and write their figures into the page.

    python scripts/benchmarks/results.py --shared FOLDER accuracy masking

A section is a block of shell commands, and after it the figures between `<!-- NAME -->` and
`<!-- /NAME -->`. The commands run in the checkout, with $DATA and $TOOLS set to FOLDER's data/ and
tools/, and $WORK to an empty folder. With no name, the sections are listed.
"""

import argparse
import datetime
import itertools
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from cascade.files import atomic_file
from cascade.workers import all_cores

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "results.md"
SECTION = re.compile(
    r"^```sh\n(?P<commands>[^`]*)```\n+"
    r"<!-- (?P<name>[\w-]+) -->\n(?P<figures>.*?)<!-- /(?P=name) -->",
    re.DOTALL | re.MULTILINE,
)


def sections(page: Path) -> dict[str, re.Match[str]]:
    return {found["name"]: found for found in SECTION.finditer(page.read_text(encoding="utf-8"))}


def printed_by(commands: str, shared: Path) -> str:
    with tempfile.TemporaryDirectory() as work:
        folders = {"DATA": str(shared / "data"), "TOOLS": str(shared / "tools"), "WORK": work}
        # The commands' `python` is this one.
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        printed = subprocess.check_output(
            ["bash", "-e", "-o", "pipefail", "-c", commands],
            cwd=ROOT,
            env={**os.environ, **folders, "PATH": path},
            encoding="utf-8",
        )
    # This machine's paths mean nothing to a reader.
    for name, folder in folders.items():
        printed = printed.replace(folder, f"${name}")
    return printed


def fields(line: str) -> list[str]:
    """The keys of a line of JSON."""
    with suppress(ValueError):
        return list(json.loads(line)) if line.startswith("{") else []
    return []


def paragraphs(printed: str) -> Iterator[str]:
    """Markdown stays as it is, and JSON lines with the same keys become a table."""
    for keys, lines in itertools.groupby(printed.splitlines(), fields):
        if keys:
            rows = [keys, ["---"] * len(keys), *(json.loads(line).values() for line in lines)]
            yield "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
            continue
        for is_table, own in itertools.groupby(lines, lambda line: line.startswith("|")):
            # Two spaces keep a line's end.
            yield ("\n" if is_table else "  \n").join(own).strip()


def machine() -> str:
    name = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        name = re.findall(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())[0]
    return f"{name}, {all_cores()} cores"


def measure(page: Path, name: str, shared: Path) -> None:
    """Replace one section's figures. A command that fails leaves the page as it was."""
    printed = printed_by(sections(page)[name]["commands"], shared)
    figures = [*filter(None, paragraphs(printed)), f"*{datetime.date.today()}, {machine()}.*"]
    # Read again, since the page may have been edited during a long run.
    found = sections(page)[name]
    before, after = found.string[: found.start("figures")], found.string[found.end("figures") :]
    with atomic_file(page) as draft:
        draft.write_text(before + "\n\n".join(figures) + "\n" + after, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    parser.add_argument("--shared", type=Path, default=ROOT.parent / "shared", metavar="FOLDER")
    arguments, known = parser.parse_args(), list(sections(PAGE))
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"no section is called {unknown[0]}. Use {', '.join(known)}.")
    if not arguments.names:
        print("\n".join(known))
    for name in arguments.names:
        try:
            measure(PAGE, name, arguments.shared.absolute())
        except subprocess.CalledProcessError:
            sys.exit(f"A command of the section {name} failed, so its figures are unchanged.")


if __name__ == "__main__":
    main()
