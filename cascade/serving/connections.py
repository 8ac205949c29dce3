"""Connections that are dropped when their client stalls. Uvicorn times only the idle ones."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

STALL_SECONDS = 30
# Once the server is stopping, this is all the time that a client has left to send or to read.
STOP_SECONDS = 3
# Each of these bytes buys a second more, so that a large upload lasts and a trickle does not.
_SLOWEST_BYTES_A_SECOND = 500


class Connection(HttpToolsProtocol):
    """Its clock runs while the server waits for the client, and never while the server works."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._is_receiving, self._is_stopping = True, False
        self._allowance, self._unsent = float(STALL_SECONDS), 0
        self._clock = self.loop.call_later(1, self._tick)

    def connection_lost(self, exc: Exception | None) -> None:
        self._clock.cancel()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._credit(len(data))
        super().data_received(data)

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._is_receiving = True

    def on_message_complete(self) -> None:
        super().on_message_complete()
        self._is_receiving = False
        self._credit(STALL_SECONDS * _SLOWEST_BYTES_A_SECOND)

    def shutdown(self) -> None:
        super().shutdown()
        self._is_stopping, self._allowance = True, min(self._allowance, STOP_SECONDS)

    def _credit(self, moved: int) -> None:
        if not self._is_stopping:
            self._allowance = min(self._allowance + moved / _SLOWEST_BYTES_A_SECOND, STALL_SECONDS)

    def _tick(self) -> None:
        unsent = self.transport.get_write_buffer_size()
        self._credit(max(self._unsent - unsent, 0))
        self._unsent = unsent
        # Closing waits for the client too, where there is TLS.
        is_owed = self._is_receiving and not self.flow.read_paused
        self._allowance -= bool(is_owed or unsent or self.transport.is_closing())
        if self._allowance > 0:
            self._clock = self.loop.call_later(1, self._tick)
        else:
            self.transport.abort()
