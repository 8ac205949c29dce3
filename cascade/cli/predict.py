"""`cascade predict`."""

import dataclasses
from typing import Annotated, Literal

import typer

from cascade.cli.options import (
    BatchTokens,
    Device,
    Keep,
    Language,
    Lists,
    Model,
    Notes,
    Output,
    Precision,
    with_read_options,
)
from cascade.note import ReadOptions


@with_read_options
def command(
    model: Model,
    notes: Notes,
    k: Annotated[int, typer.Option("-k", help="Suggestions for each note.")] = 2,
    output: Output = None,
    form: Annotated[
        Literal["table", "cmbd", "fhir"] | None,
        typer.Option("--format", help="Write each note's selected codes as a record."),
    ] = None,
    keep: Keep = None,
    lists: Lists = None,
    coverage: Annotated[
        float | None,
        typer.Option(help="In place of k, a set that holds the diagnosis this often, such as 0.9."),
    ] = None,
    min_confidence: Annotated[
        float | None, typer.Option(help="Mark a note for review below this probability.")
    ] = None,
    accept: Annotated[
        float | None,
        typer.Option(help="Mark what can be taken unseen, so that this share of it is right."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Quote the mentions behind suggestions.")
    ] = False,
    language: Language = "en",
    device: Device = None,
    precision: Precision = "auto",
    batch_tokens: BatchTokens = None,
    *,
    read: ReadOptions,
) -> None:
    """Suggest the likeliest diagnoses for each note. -o FILE.html writes a review page."""
    from cascade.inference.prediction import Request

    request = Request(k, coverage, min_confidence, explain, accept)

    from cascade.inference.cascade import Cascade
    from cascade.inference.output import predict_to

    loaded = Cascade.load(
        model, lists=lists, device=device, precision=precision, batch_tokens=batch_tokens
    )
    read = dataclasses.replace(read, keep=tuple(keep or ()))
    predict_to(output, loaded, notes, request, read, form)
