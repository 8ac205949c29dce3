import functools
import itertools
import re
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cascade.deidentify import running as deidentify
from cascade.deidentify.running import anonymize_notes, build_anonymizer
from cascade.note import Note
from cascade.records.notes import read_notes

anonymizer = functools.cache(build_anonymizer)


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


PIECES = [
    "\ufeff",
    " Dra. Inés Peña ",
    "12/03/2024 ",
    "cÃ³lico ",
    "e\u0301 ",
    "3 mg ",
    "\r\n",
    "😷 ",
]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8), st.sampled_from(["clinical", "strict", None]))
def test_offsets_lead_back_to_the_text_as_given(pieces, profile):
    text = "".join(pieces) + " con tos y Ãºlcera, dice Inés Peña, y fiebre"
    (note,) = anonymize_notes(read_notes([{"text": text}]), profile and anonymizer(profile))
    for word, written in [("tos", "tos"), ("úlcera", "Ãºlcera"), ("fiebre", "fiebre")]:
        start, end = note.given_span(*re.search(word, note.text).span())
        assert text[start:end] == written


def test_a_masked_note_keeps_its_patients_sex_and_age():
    notes = [Note("1", "Mujer de 93 años con tos."), Note("2", "Mujer de 93 años.", age=50)]
    first, second = anonymize_notes(notes, anonymizer("strict"))
    assert "93" not in first.text
    assert (first.sex, first.age, second.age) == ("F", 93, 50)
