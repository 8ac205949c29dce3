"""The exception for mistakes that a user can put right, and how its messages name an option."""

from collections.abc import Iterator
from contextlib import contextmanager

# The flags that are not their argument's name with hyphens.
_FLAGS = {
    "k": "-k",
    "output": "-o",
    "columns": "--column",
    "codings": "--coding",
    "models": "--model",
    "text_columns": "--text-column",
}
_on_command_line = False


class CascadeError(ValueError):
    """Bad input or settings. The message names the file, the place, the cause and the fix.

    It never quotes a note, since messages end up in logs.
    """


def option(name: str, value: object = None) -> str:
    """An argument as this caller types it: `--device cpu` in a shell, `device='cpu'` in Python."""
    if not _on_command_line:
        return name if value is None else f"{name}={value!r}"
    flag = _FLAGS.get(name, f"--{name.replace('_', '-')}")
    return flag if value is None or value is True else f"{flag} {value}"


def setting(name: str, value: object) -> str:
    """A training setting as this caller types it: `--set epochs=3`, or `epochs=3` in Python."""
    return f"--set {name}={value}" if _on_command_line else f"{name}={value!r}"


@contextmanager
def naming_flags(on: bool = True) -> Iterator[None]:
    """While a command runs, messages name flags. It holds for the command's threads too."""
    global _on_command_line
    before, _on_command_line = _on_command_line, on
    try:
        yield
    finally:
        _on_command_line = before
