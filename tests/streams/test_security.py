"""One set of properties secures both Kafka clients. A stand-in broker records how each introduces itself."""

import asyncio
import base64
import json
import socketserver
import struct
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError
from faust.transport.drivers.aiokafka import credentials_to_aiokafka_auth

from covertrace.schemas.base import InputError
from covertrace.streams.agents.faust_connection import connection_options, credentials
from covertrace.streams.errors import Unavailable
from covertrace.streams.kafka.cluster import Cluster
from covertrace.streams.settings import Settings
from tests.streams.certificates import client_properties, server_context

SECRET = "open-sesame"
API_VERSIONS, SASL_HANDSHAKE, SASL_AUTHENTICATE = 18, 17, 36


def segment(data):
    return base64.urlsafe_b64encode(json.dumps(data).encode()).decode().rstrip("=")


TOKEN = f"{segment({'alg': 'none'})}.{segment({'sub': 'ann', 'exp': 4_000_000_000})}.x"


class Broker(socketserver.BaseRequestHandler):
    """Demands a client certificate, then speaks Kafka's protocol as far as the first SASL message."""

    def handle(self):
        with suppress(OSError, struct.error), self.server.tls.wrap_socket(self.request, server_side=True) as secure:
            stream = secure.makefile("rb")
            while True:
                request = stream.read(struct.unpack(">i", stream.read(4))[0])
                api, version, correlation, name_size = struct.unpack_from(">hhih", request)
                body = request[10 + name_size :]
                if api == API_VERSIONS:
                    reply = self.versions(version)
                elif api == SASL_HANDSHAKE:
                    mechanism, reply = body[2:].decode(), struct.pack(">hi", 0, 1) + body
                else:
                    return self.server.logins.append((mechanism, body))
                secure.sendall(struct.pack(">ii", 4 + len(reply), correlation) + reply)

    def versions(self, version):
        apis = [(API_VERSIONS, 0, 0), (SASL_HANDSHAKE, 0, 1), (SASL_AUTHENTICATE, 0, 0), (3, 0, 1)]
        unsupported = 35 if version else 0
        return struct.pack(">hi", unsupported, len(apis)) + b"".join(struct.pack(">hhh", *api) for api in apis)


class Issuer(BaseHTTPRequestHandler):
    def do_POST(self):
        form = self.rfile.read(int(self.headers["Content-Length"]))
        known = self.headers["Authorization"] == "Basic " + base64.b64encode(f"ann:{SECRET}".encode()).decode()
        self.send_response(200 if known and b"client_credentials" in form else 401)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"access_token": TOKEN, "expires_in": 600}).encode())

    def log_message(self, *_):
        pass


@contextmanager
def serving(kind, handler):
    with kind(("127.0.0.1", 0), handler) as server:
        server.daemon_threads, server.address = True, f"127.0.0.1:{server.server_address[1]}"
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def stand_in(certificate):
    with serving(socketserver.ThreadingTCPServer, Broker) as server:
        server.logins, server.tls = [], server_context(certificate)
        yield server


@pytest.fixture
def properties(certificate):
    with serving(ThreadingHTTPServer, Issuer) as issuer:
        oauth = {"token.endpoint.url": f"http://{issuer.address}/token", "client.id": "ann", "client.secret": SECRET}
        yield (
            lambda mechanism: (
                {"security.protocol": "SASL_SSL", "sasl.mechanism": mechanism}
                | client_properties(certificate)
                | (
                    {f"sasl.oauthbearer.{name}": value for name, value in (oauth | {"method": "oidc"}).items()}
                    if mechanism == "OAUTHBEARER"
                    else {"sasl.username": "ann", "sasl.password": SECRET}
                )
            )
        )


def with_librdkafka(settings):
    with pytest.raises(Unavailable) as raised:
        Cluster(settings)
    assert SECRET not in str(raised.value)


def with_faust(settings):
    async def connect():
        security = credentials_to_aiokafka_auth(credentials(settings.kafka_properties()))
        producer = AIOKafkaProducer(bootstrap_servers=settings.bootstrap_servers, request_timeout_ms=3000, **security)
        with pytest.raises(KafkaError):
            await producer.start()
        await producer.stop()

    asyncio.run(connect())


@pytest.mark.parametrize("connect", [with_librdkafka, with_faust])
@pytest.mark.parametrize(
    ("mechanism", "proof"),
    [("PLAIN", f"\0ann\0{SECRET}"), ("SCRAM-SHA-512", "n,,n=ann,r="), ("OAUTHBEARER", f"auth=Bearer {TOKEN}")],
    ids=["plain", "scram", "oauth"],
)
def test_both_clients_log_in_over_tls(stand_in, properties, connect, mechanism, proof):
    connect(Settings(bootstrap_servers=stand_in.address, broker_timeout_seconds=2, kafka=properties(mechanism)))
    used, message = stand_in.logins[0]
    assert used == mechanism
    assert proof.encode() in message


@pytest.mark.parametrize("connect", [with_librdkafka, with_faust])
def test_no_password_goes_to_a_broker_that_is_not_trusted(stand_in, properties, connect):
    distrusting = {name: value for name, value in properties("PLAIN").items() if name != "ssl.ca.location"}
    connect(Settings(bootstrap_servers=stand_in.address, broker_timeout_seconds=1, kafka=distrusting))
    assert stand_in.logins == []


def test_properties_come_from_a_file_and_variables_and_stay_secret(tmp_path, monkeypatch):
    (tmp_path / "kafka.properties").write_text(f"# ours\nsasl.password={SECRET}\nlinger.ms = 1\n")
    monkeypatch.setenv("COVERTRACE_CLIENT_PROPERTIES", str(tmp_path / "kafka.properties"))
    monkeypatch.setenv("COVERTRACE_KAFKA_LINGER_MS", "20")
    monkeypatch.setenv("COVERTRACE_KAFKA_SSL_KEY_PASSWORD", SECRET)
    settings = Settings()
    assert settings.kafka_properties() == {"sasl.password": SECRET, "linger.ms": "20", "ssl.key.password": SECRET}
    assert SECRET not in repr(settings) + settings.model_dump_json()

    (tmp_path / "kafka.properties").write_text(SECRET)
    with pytest.raises(InputError, match=r"line 1: expected name=value$"):
        settings.kafka_properties()


@pytest.mark.parametrize("name", ["ssl.crl.location", "ssl.certificate.pem", "ssl.keystore.location"])
def test_the_builder_refuses_a_tls_setting_that_it_would_have_to_ignore(name):
    with pytest.raises(InputError, match=name):
        credentials({"security.protocol": "SSL", name: "given"})


def test_the_builder_reads_a_list_of_brokers_as_librdkafka_does():
    options = connection_options(Settings(bootstrap_servers="SSL://one:9093, two:9093 [::1]:9093,"))
    assert options["broker"] == ["kafka://one:9093", "kafka://two:9093", "kafka://[::1]:9093"]
