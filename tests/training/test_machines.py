"""Two processes that stand for two machines: no launcher watches both, and no disk is shared."""

import os
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

PROGRAM = """
import signal, sys, time
from pathlib import Path
from cascade import processes

processes._DISK_SECONDS = processes._STOP_SECONDS = 0.2
signal.signal(signal.SIGTERM, lambda *_: sys.exit(99))
processes.end_soon_after_signals()
for work in (
    lambda: processes.require_shared(Path("..")),
    lambda: processes.require_shared(Path(".")),
    lambda: processes.on_first_process(Path("missing").read_text),
):
    try:
        print(work(), flush=True)
    except BaseException as error:
        print(repr(error), flush=True)
processes.on_first_process(lambda: print("stuck", flush=True) or time.sleep(600))
"""


def test_no_machine_waits_for_ever(tmp_path):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    group = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    group |= {"ACCELERATE_USE_CPU": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    machines = []
    try:
        for rank in "01":
            (tmp_path / rank).mkdir()
            environment = {**os.environ, **group, "RANK": rank, "LOCAL_RANK": "0"}
            options = {"cwd": tmp_path / rank, "env": environment, "stdout": subprocess.PIPE}
            machines.append(subprocess.Popen([sys.executable, "-c", PROGRAM], text=True, **options))
        for machine, failure in zip(machines, ("FileNotFoundError", "SystemExit"), strict=True):
            lines = (line for line in machine.stdout if not line.startswith("[Gloo]"))
            assert next(lines) == "None\n"
            assert "a disk that all the machines share" in next(lines)
            assert next(lines).startswith(failure)
        assert machines[0].stdout.readline() == "stuck\n"
        time.sleep(1)
        machines[1].terminate()
        assert machines[1].wait(60) == 128 + signal.SIGTERM
    finally:
        for machine in machines:
            machine.kill()
            machine.communicate()
    assert not list(tmp_path.rglob(".probe*"))
