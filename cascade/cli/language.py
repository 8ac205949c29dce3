"""The option of every command that writes a page."""

from typing import Annotated

import typer


def _checked(language: str) -> str:
    from cascade.reports.language import check_language

    return check_language(language)


Language = Annotated[
    str,
    typer.Option(
        "--language", metavar="en|es", callback=_checked, help="Language of pages and verdicts."
    ),
]
