"""Running the app: its socket, its TLS and its signals."""

import asyncio
import contextlib
import logging
import os
import signal
import socket
import ssl
from collections.abc import Callable, Iterator

import uvicorn
from fastapi import FastAPI

from cascade.errors import CascadeError, naming_flags, option
from cascade.inference.cascade import Cascade
from cascade.serving.app import build_app
from cascade.serving.connections import Connection
from cascade.serving.engine import Engine, settle_memory
from cascade.serving.failures import log_bug
from cascade.serving.settings import Settings, is_loopback

logger = logging.getLogger(__name__)


def serve(load: Callable[[], Cascade], settings: Settings) -> None:
    """Answer requests until SIGTERM or Ctrl-C, then finish those that were accepted.

    Args:
        load: Gives the model, at the start and at each reload.
        settings: Where to listen, and what to serve.

    Raises:
        CascadeError: The address is taken, or the model, store, users or TLS files can't be used.
    """
    _check_tls(settings)
    with _bound_socket(settings) as bound:
        app = build_app(load, settings)
        settle_memory()
        # A message now goes to a caller, whose options are named as in Python.
        with contextlib.closing(app.state.engine), naming_flags(False):
            _Server(server_config(app, settings), app.state.engine, settings).run([bound])
    logger.info("Stopped.")


def server_config(app: FastAPI, settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http=Connection,
        forwarded_allow_ips=list(settings.proxies) or None,
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        # An address may hold the words that a coder searched for.
        access_log=False,
        log_config=None,
        log_level=logging.ERROR,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_keep_alive=75,
    )


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, engine: Engine, settings: Settings) -> None:
        super().__init__(config)
        self._engine = engine
        self._settings = settings
        self._reloads: set[asyncio.Task[None]] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGTERM) == self.handle_exit:
            asyncio.get_running_loop().add_signal_handler(signal.SIGHUP, self._on_hangup)
        await super().startup(sockets)
        assert sockets
        settings, port = self._settings, sockets[0].getsockname()[1]
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        address = f"{'https' if settings.tls_cert else 'http'}://{host}:{port}"
        logger.info("Model %s answers at %s/v1/predict", self._engine.model.manifest.id, address)
        if settings.store:
            logger.info("The review app is at %s/", address)

    @contextlib.contextmanager
    def capture_signals(self) -> Iterator[None]:
        with super().capture_signals():
            yield
            # Uvicorn would raise the signal again, but a stop that was asked for is no failure.
            self._captured_signals.clear()

    def _on_hangup(self) -> None:
        task = asyncio.create_task(self._reload())
        self._reloads.add(task)
        task.add_done_callback(self._reloads.discard)

    async def _reload(self) -> None:
        try:
            await self._engine.reload()
        except CascadeError as error:
            logger.error("%s The old model still answers.", error)
        except Exception as error:
            log_bug(error)


def _bound_socket(settings: Settings) -> socket.socket:
    """Bound before the model loads, so that a taken port is known at once. It listens later."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    # Asyncio turns Nagle's delay off only where the protocol is named.
    bound = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    if os.name == "posix":
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        bound.bind((settings.host, settings.port))
    except (OSError, OverflowError) as error:
        bound.close()
        raise CascadeError(
            f"Can't listen on {settings.host}, port {settings.port}: "
            f"{getattr(error, 'strerror', error)}. Give another {option('port')} or "
            f"{option('host')}."
        ) from None
    return bound


def _check_tls(settings: Settings) -> None:
    if settings.tls_cert is None:
        if not is_loopback(settings.host):
            logger.warning(
                "Without %s, notes and passwords cross the network unencrypted.", option("tls_cert")
            )
        return
    files = [path for path in (settings.tls_cert, settings.tls_key) if path]
    if missing := [path for path in files if not path.is_file()]:
        raise CascadeError(f"{missing[0]} does not exist. Check the path.")
    try:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(settings.tls_cert, settings.tls_key, password="")
    except ssl.SSLError:
        raise CascadeError(
            f"{' and '.join(map(str, files))}: not a certificate with its key. Give both in PEM "
            f"form, the key with no passphrase, as {option('tls_cert')} and {option('tls_key')}."
        ) from None
