"""The three agents and a client, through a proxy that ends TLS and demands a client certificate."""

import asyncio
import struct
import threading
from contextlib import ExitStack, closing, contextmanager, suppress

from covertrace.local.broker import HOST, LocalBroker, free_port
from covertrace.local.pacer import Pacer
from covertrace.streams.client import Client
from tests.streams.certificates import client_properties, server_context
from tests.streams.fakes import make_plan, make_request
from tests.streams.fixtures import fresh_settings
from tests.streams.workers import Worker


async def pump(reader, writer):
    with closing(writer), suppress(OSError):
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()


@contextmanager
def tls_in_front_of(broker, certificate):
    """It gives the proxy's address, which is also the only one that clients are told of."""
    port, loop = free_port(), asyncio.new_event_loop()

    async def relay(reader, writer):
        answers, questions = await asyncio.open_connection(*pacer.server_address)
        await asyncio.gather(pump(reader, questions), pump(answers, writer))

    with closing(Pacer((HOST, 0), (HOST, broker.port))) as pacer:
        pacer.ours = HOST.encode() + struct.pack(">i", port)
        server = loop.run_until_complete(asyncio.start_server(relay, HOST, port, ssl=server_context(certificate)))
        threading.Thread(target=loop.run_forever, daemon=True).start()
        try:
            yield f"{HOST}:{port}"
        finally:
            loop.call_soon_threadsafe(server.close)


def test_a_plan_is_built_and_a_request_answered_over_mutual_tls(certificate, tmp_path):
    with ExitStack() as stack:
        broker = stack.enter_context(LocalBroker(tmp_path, paced=False))
        address = stack.enter_context(tls_in_front_of(broker, certificate))
        settings = fresh_settings(address, kafka={"security.protocol": "SSL"} | client_properties(certificate))
        workers = [stack.enter_context(Worker(name, settings, tmp_path)) for name in ("builder", "scorer", "inference")]
        client = stack.enter_context(Client(settings))
        client.add_plan(make_plan())
        (answer,) = client.ask([make_request()], 90, lambda: [worker.child.check() for worker in workers])
    assert answer.finding.indication == "excluded"
