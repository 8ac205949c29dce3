"""Notices and progress, on stderr. The library logs; only the command line sets up a handler."""

import logging
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")

PACKAGES = ("anonymize", "cascade", "ontology")


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        return prefix + record.getMessage()


@contextmanager
def log_to_stderr() -> Iterator[None]:
    """Show the three packages' notices while a command runs, from its first process only."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    handler.setLevel(logging.INFO if is_first_process() else logging.ERROR)
    loggers = [logging.getLogger(name) for name in PACKAGES]
    for logger in loggers:
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
    try:
        yield
    finally:
        for logger in loggers:
            logger.setLevel(logging.NOTSET)
            logger.removeHandler(handler)


@contextmanager
def silenced(name: str) -> Iterator[None]:
    """Hide all but a logger's errors."""
    logger = logging.getLogger(name)
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def progress(items: Iterable[Item], title: str) -> Iterable[Item]:
    """Show a bar on a terminal while `items` are worked through. It leaves no trace in a log."""
    if not (sys.stderr.isatty() and is_first_process()):
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track

    return track(items, escape(title), console=Console(stderr=True), transient=True)


def is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"
