"""Limits on a request's head, which uvicorn's fast parser would read for ever."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from service.domain import limits


class GuardedProtocol(HttpToolsProtocol):
    _deadline: asyncio.TimerHandle | None = None
    _unparsed = 0  # bytes since the parser last gave out a whole head or some body

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_waiting()
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._unparsed += len(data)
        super().data_received(data)
        if self._unparsed > limits.HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over {limits.HEAD_BYTES // 1024} KiB.")

    def on_headers_complete(self) -> None:
        self._unparsed = 0
        self._stop_waiting()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        if not self.pipeline:  # this also ends the body of a refused request, if it trickles on
            self._await_head()
        super().on_response_complete()

    def _await_head(self) -> None:
        self._stop_waiting()
        self._deadline = self.loop.call_later(limits.SILENCE_SECONDS, self.transport.close)

    def _stop_waiting(self) -> None:
        if self._deadline:
            self._deadline.cancel()
