"""`cascade users`."""

import logging
import sys
from pathlib import Path
from typing import Annotated

import typer

logger = logging.getLogger(__name__)

command = typer.Typer(help="Say who may use `cascade serve --users`.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The person's or program's name.")]
UsersFile = Annotated[Path, typer.Option("--users", metavar="FILE", help="The users file.")]


@command.command()
def add(
    name: Name,
    users: UsersFile,
    token: Annotated[
        bool, typer.Option("--token", help="It is a program: print a token for it, once.")
    ] = False,
) -> None:
    """Add a person or a program, or give one a new password or token."""
    from cascade.serving.users import add_person, add_program

    if token:
        print(add_program(users, name))
        logger.info("Keep this token now: %s holds only its hash.", users)
        return
    if sys.stdin.isatty():
        password = typer.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    else:
        password = sys.stdin.readline().rstrip("\r\n")
    add_person(users, name, password)
    logger.info("%s can now sign in.", name)


@command.command()
def remove(name: Name, users: UsersFile) -> None:
    """Remove a person or a program. A running server stops letting them in at once."""
    from cascade.serving.users import remove_user

    remove_user(users, name)
    logger.info("Removed %s.", name)
