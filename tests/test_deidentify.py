import itertools
import subprocess
import sys

import pytest

from cascade.deidentify import running as deidentify
from cascade.deidentify.running import anonymize_notes, build_anonymizer
from cascade.note import Note


def endless_notes():
    for number in itertools.count():
        yield Note(str(number), f"Ana y zuqui, {'x' * (number % 7)}", identifiers=("Zuqui",))


@pytest.mark.parametrize("one_core_limit", [10**9, 100])
def test_streams_in_order_with_or_without_workers(monkeypatch, one_core_limit):
    monkeypatch.setattr(deidentify, "_CHARACTERS_ON_ONE_CORE", one_core_limit)
    monkeypatch.setattr(deidentify, "_BATCH_NOTES", 9)
    monkeypatch.setattr(deidentify, "own_cores", lambda: 2)
    masked = anonymize_notes(endless_notes(), build_anonymizer("strict", allow=["Ana"]))
    assert [(note.id, note.text) for note in itertools.islice(masked, 200)] == [
        (str(number), f"Ana y [Entidad], {'x' * (number % 7)}") for number in range(200)
    ]
    masked.close()


def test_workers_do_not_run_an_unguarded_script_again(tmp_path):
    script = tmp_path / "script.py"
    script.write_text(
        "from cascade.deidentify import running as d\n"
        "print('start')\n"
        "d._CHARACTERS_ON_ONE_CORE, d.own_cores = 0, lambda: 2\n"
        "notes = [d.Note('1', 'Inés')] * 3\n"
        "print(*(note.text for note in d.anonymize_notes(notes, d.build_anonymizer('strict'))))\n",
        "utf-8",
    )
    output = subprocess.check_output([sys.executable, script], text=True)
    assert output == "start\n[Entidad] [Entidad] [Entidad]\n"


def test_workers_end_when_their_parent_is_killed():
    code = (
        "import os, signal; from cascade.workers import Workers\n"
        "workers = Workers(abs, 2)\n"
        "print(workers.submit(-3).result(), flush=True)\n"
        "os.kill(os.getpid(), signal.SIGKILL)"
    )
    # The workers hold the pipe too, so it closes only once they are gone.
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, timeout=60)
    assert (done.returncode, done.stdout) == (-9, b"3\n")


@pytest.mark.parametrize(("ranks", "cores"), [("1", 16), ("4", 4), ("32", 1), ("", 16)])
def test_a_machines_ranks_share_its_cores(monkeypatch, ranks, cores):
    monkeypatch.setattr("loky.cpu_count", lambda: 16)
    monkeypatch.setenv("LOCAL_WORLD_SIZE", ranks)
    assert deidentify.own_cores() == cores
