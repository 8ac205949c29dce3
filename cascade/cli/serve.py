"""`cascade serve`."""

from pathlib import Path
from typing import Annotated

import typer

from cascade.cli.options import (
    BatchTokens,
    Device,
    Language,
    Lists,
    Model,
    Precision,
)


def command(
    model: Model,
    host: Annotated[str, typer.Option(help="Address to listen on. Others need --users.")] = (
        "127.0.0.1"
    ),
    port: Annotated[int, typer.Option(help="Port to listen on. 0 takes a free one.")] = 8000,
    store: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Serve the review app, and keep its notes here."),
    ] = None,
    users: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Require a login or token, from `cascade users`."),
    ] = None,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Serve HTTPS with this PEM certificate.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    allowed_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name under which clients reach it. Repeatable."),
    ] = None,
    proxy: Annotated[
        list[str] | None,
        typer.Option(metavar="ADDRESS", help="Trust this proxy's X-Forwarded-For. Repeatable."),
    ] = None,
    max_queue: Annotated[int, typer.Option(help="Waiting notes at which it answers 429.")] = 1024,
    max_mb: Annotated[float, typer.Option(help="A request's size past which it answers 413.")] = 5,
    lists: Lists = None,
    device: Device = None,
    precision: Precision = "auto",
    batch_tokens: BatchTokens = None,
    language: Language = "en",
) -> None:
    """Answer the record system over HTTP. With --store, serve the coders' review app too."""
    from cascade.serving.settings import Settings

    settings = Settings(
        host=host,
        port=port,
        store=store,
        users=users,
        tls_cert=tls_cert,
        tls_key=tls_key,
        allowed_hosts=tuple(allowed_host or ()),
        proxies=tuple(proxy or ()),
        max_queue=max_queue,
        max_mb=max_mb,
        language=language,
    )

    from cascade.inference.cascade import Cascade
    from cascade.serving.server import serve

    def load() -> Cascade:
        # Resolved each time, so that a link can be pointed at the next model.
        folder = model.expanduser().resolve() if model.is_symlink() else model
        return Cascade.load(
            folder, lists=lists, device=device, precision=precision, batch_tokens=batch_tokens
        )

    serve(load, settings)
