"""How a command ends when something goes wrong."""

import os
import signal
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from cascade.errors import CascadeError
from cascade.files import NO_ROOM
from cascade.processes import end_soon_after_signals, is_launched

FAILURE = 1
USER_MISTAKE = 2
INTERRUPTED = 130
_STOP_SIGNALS = ("SIGTERM", "SIGHUP")


@contextmanager
def exit_cleanly() -> Iterator[None]:
    """Turn a user's mistake into a few lines and status 2, and a bug into a text-free trace."""
    try:
        _replace_closed_stdout()
        with _unwind_on_signals():
            try:
                yield
            finally:
                # Here a closed pipe or a full disk can still be reported; at exit it can't.
                _flush_stdout()
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:
        sys.exit(FAILURE)
    except Exception as error:
        if explanation := _explain(error):
            print(f"Error: {explanation}", file=sys.stderr)
            sys.exit(USER_MISTAKE)
        # A library's message may quote the note that it choked on, so only the frames are shown.
        traceback.print_tb(error.__traceback__)
        print(f"Internal error: {type(error).__name__}. Please report this.", file=sys.stderr)
        sys.exit(FAILURE)


def _explain(error: Exception) -> str | None:
    from anonymize import AnonymizeError
    from ontology import OntologyError

    if isinstance(error, CascadeError | AnonymizeError | OntologyError):
        return str(error)
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return (
            f"This needs {error.name}, which a light install leaves out. Install it, or the whole "
            "package. Training with --set encoder=none needs no torch."
        )
    if isinstance(error, MemoryError):
        return "The machine ran out of memory. Close other programs, or give fewer notes at once."
    place = f"{error.filename}: " if isinstance(error, OSError) and error.filename else ""
    # safetensors and tokenizers write from Rust, and keep the system's error only as words.
    for reason in map(os.strerror, NO_ROOM):
        if reason in str(error):
            return f"{place}{reason}. Free some space, or write to another disk."
    if isinstance(error, OSError) and error.errno:
        return f"{place}{os.strerror(error.errno) if error.errno > 0 else error.strerror}."
    return None


def _replace_closed_stdout() -> None:
    """Under `>&-` or a service manager, what would be printed is dropped, as `print` drops it.

    The lowest free descriptor is stdout's, so no file that is opened later can take its place.
    """
    if sys.stdout is None:
        sys.stdout = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115


def _flush_stdout() -> None:
    try:
        sys.stdout.flush()
    except OSError:
        # What is still buffered can never be written, and Python would try again as it exits.
        with suppress(OSError), open(os.devnull, "wb") as nowhere:  # noqa: PTH123
            os.dup2(nowhere.fileno(), sys.stdout.fileno())
        raise


@contextmanager
def _unwind_on_signals() -> Iterator[None]:
    """Let `kill` and a closed terminal unwind as Ctrl-C does, which removes drafts."""

    def stop(number: int, _frame: object) -> NoReturn:
        sys.exit(128 + number)

    numbers = [getattr(signal, name) for name in _STOP_SIGNALS if hasattr(signal, name)]
    # Only the main thread may set handlers, and what `nohup` has ignored stays ignored.
    is_main = threading.current_thread() is threading.main_thread()
    numbers = [n for n in numbers if is_main and signal.getsignal(n) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, stop)
    if numbers and is_launched():
        end_soon_after_signals()
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)
