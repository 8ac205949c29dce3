"""Real processes, stopped as users' are."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from cascade.cli.failures import exit_cleanly

# A command that writes rows for ever, or `count` of them, and says when it is under way.
COMMAND = """
import itertools, pathlib, resource, signal, sys, typer
from cascade.cli.failures import exit_cleanly
from cascade.records.output import write_rows

def rows(count):
    for number in range(count) if count else itertools.count():
        if number == 2000:
            print("writing", file=sys.stderr, flush=True)
        yield {"id": number, "text": f"SECRETO {hash(str(number))}"}

def command(output: pathlib.Path = None, count: int = 0, room: int = 0):
    if room:
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    write_rows(rows(count), output)

signal.signal(signal.SIGINT, signal.default_int_handler)
with exit_cleanly():
    typer.run(command)
"""


def start(*arguments, stdout=subprocess.PIPE):
    command = [sys.executable, "-B", "-c", COMMAND, *map(str, arguments)]
    environment = {**os.environ, "PYTHONUNBUFFERED": ""}
    return subprocess.Popen(
        command, stdout=stdout, stderr=subprocess.PIPE, text=True, env=environment
    )


def finish(process):
    with process:
        return process.stderr.read().removeprefix("writing\n"), process.wait()


@pytest.mark.parametrize(
    ("number", "name"), [(signal.SIGINT, "o.xlsx"), (signal.SIGTERM, "o.jsonl")]
)
def test_a_stopped_run_leaves_nothing(tmp_path, number, name):
    process = start("--output", tmp_path / name)
    assert process.stderr.readline() == "writing\n"
    process.send_signal(number)
    assert finish(process) == ("", 128 + number)
    assert not list(tmp_path.iterdir())


# The largest room holds a sheet's rows while they wait, and runs out inside XlsxWriter.
@pytest.mark.parametrize(
    ("suffix", "room"), [("jsonl", 9000), ("csv", 9000), ("parquet", 9000), ("xlsx", 70_000)]
)
def test_a_full_disk_names_the_output_and_leaves_nothing(tmp_path, suffix, room):
    output = tmp_path / f"o.{suffix}"
    errors, status = finish(start("--output", output, "--count", 1000, "--room", room))
    assert (
        errors == f"Error: {output}: File too large. Free some space, or write to another disk.\n"
    )
    assert status == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_behind_stdout():
    with Path("/dev/full").open("w") as full:
        errors, status = finish(start("--count", 1, stdout=full))
    assert (errors.count("\n"), status) == (1, 2)
    assert "No space left" in errors


def test_a_closed_pipe_ends_quietly():
    process = start()
    process.stdout.readline()
    process.stdout.close()
    assert finish(process) == ("", 1)


def test_a_bug_shows_its_frames_and_not_its_message(capsys):
    note = "secreto".upper()
    with pytest.raises(SystemExit) as stop, exit_cleanly():
        int(note)
    errors = capsys.readouterr().err
    assert stop.value.code == 1
    assert "Internal error: ValueError" in errors
    assert "test_failures.py" in errors
    assert note not in errors


def test_a_closed_stdout_is_no_error_when_the_rows_go_to_a_file(tmp_path):
    output = tmp_path / "rows.jsonl"
    command = [sys.executable, "-c", COMMAND, "--output", output, "--count", "3"]
    done = subprocess.run(command, stderr=subprocess.PIPE, preexec_fn=lambda: os.close(1))
    assert (done.returncode, len(output.read_text().splitlines())) == (0, 3)
    assert b"error" not in done.stderr.lower()
