"""The `cascade` command. Its modules import their work inside the command, to start fast."""

import atexit
import gc
import importlib
import sys
from typing import Annotated

import typer

from cascade.cli.failures import exit_cleanly
from cascade.console import log_to_stderr
from cascade.errors import naming_flags

# Each module holds a `command`: a function, or a Typer with subcommands.
COMMANDS = (
    "demo",
    "doctor",
    "inspect",
    "anonymize",
    "enrich",
    "catalogue",
    "train",
    "sweep",
    "optimize",
    "predict",
    "check",
    "assertions",
    "evaluate",
    "compare",
    "drift",
    "report",
    "serve",
    "review",
    "users",
    "screen",
    "audit",
    "lists",
    "ontology",
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"clinical-cascade {version('clinical-cascade')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """The options that stand before any command."""


def build_app() -> typer.Typer:
    app = typer.Typer(
        name="cascade",
        help="Suggest diagnoses from Spanish clinical notes. For research: not a medical device.",
        no_args_is_help=True,
        add_completion=False,
        # Typer's tracebacks can show local variables, and so notes.
        pretty_exceptions_enable=False,
    )
    app.callback()(_options)
    for name in COMMANDS:
        command = importlib.import_module(f"cascade.cli.{name}").command
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def main(arguments: list[str] | None = None) -> None:
    """Run a command line, by default the process's own, and exit with its status."""
    if arguments is None:
        # Python's last search for garbage would take a tenth of a one-note run.
        atexit.register(gc.freeze)
        # Catalogues and notes are millions of objects, and nearly none of them is garbage.
        gc.set_threshold(200_000)
    with log_to_stderr(), naming_flags(), exit_cleanly():
        build_app()(args=sys.argv[1:] if arguments is None else arguments, prog_name="cascade")
