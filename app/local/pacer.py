"""A loopback relay in front of the local broker, which spaces out each connection's fetches.

Kafka holds an empty fetch until there is data. The local broker answers at once, so each idle consumer would ask again
thousands of times a second, and together they would take the cores that the model needs.
"""

import socket
import socketserver
import struct
import threading
import time
from collections.abc import Callable
from contextlib import suppress

FETCH_SECONDS = 0.025

_LARGEST_FRAME = 1 << 30
_FETCH = b"\x00\x01"
_NAMES_BROKERS = (b"\x00\x03", b"\x00\x0a", b"\x00\x3c")  # Metadata, FindCoordinator and DescribeCluster.


class Pacer(socketserver.ThreadingTCPServer):
    """Listens at `address`, and passes for the broker that listens at `broker`."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, address: tuple[str, int], broker: tuple[str, int]) -> None:
        super().__init__(address, _Relay)
        self.broker = broker
        self.real, self.ours = (host.encode() + struct.pack(">i", port) for host, port in (broker, address))
        threading.Thread(target=self.serve_forever, args=(0.1,), name="pacer", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class _Relay(socketserver.BaseRequestHandler):
    server: Pacer

    def handle(self) -> None:
        self._fetched_at = 0.0
        self._to_rewrite: set[bytes] = set()
        with suppress(OSError), socket.create_connection(self.server.broker) as broker:
            threading.Thread(target=_pump, args=(broker, self.request, self._response), daemon=True).start()
            _pump(self.request, broker, self._request)

    def _request(self, frame: bytes) -> bytes:
        api, correlation_id = frame[:2], frame[4:8]
        if api == _FETCH:
            time.sleep(max(0, self._fetched_at + FETCH_SECONDS - time.monotonic()))
            self._fetched_at = time.monotonic()
        elif api in _NAMES_BROKERS:
            self._to_rewrite.add(correlation_id)
        return frame

    def _response(self, frame: bytes) -> bytes:
        if frame[:4] not in self._to_rewrite:
            return frame
        self._to_rewrite.remove(frame[:4])
        return frame.replace(self.server.real, self.server.ours)


def _pump(source: socket.socket, sink: socket.socket, edit: Callable[[bytes], bytes]) -> None:
    """Pass on Kafka's frames, each a size and then that many bytes, until either side hangs up."""
    with suppress(OSError), source.makefile("rb") as stream:
        sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while (size := stream.read(4)) and int.from_bytes(size) <= _LARGEST_FRAME:
            sink.sendall(size + edit(stream.read(int.from_bytes(size))))
    with suppress(OSError):
        sink.shutdown(socket.SHUT_RDWR)
