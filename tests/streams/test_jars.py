"""Fetching Kafka's jars, from a Maven repository of our own on loopback."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from covertrace.local.java import MIRROR, classpath
from covertrace.schemas.base import InputError


def test_a_jar_is_fetched_once_and_must_have_its_checksum(tmp_path, monkeypatch):
    served, listing = tmp_path / "repository/org/example/thing/1/thing-1.jar", tmp_path / "thing.jars"
    served.parent.mkdir(parents=True)
    listing.write_text(f"{hashlib.sha256(b'right').hexdigest()} org.example:thing:1\n")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        monkeypatch.setenv(MIRROR, f"http://127.0.0.1:{server.server_port}/repository/")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        with pytest.raises(InputError, match=r"cannot download org\.example:thing:1"):
            classpath(listing)
        served.write_bytes(b"wrong")
        with pytest.raises(InputError, match="SHA-256"):
            classpath(listing)

        served.write_bytes(b"right")
        Path(classpath(listing)).write_bytes(b"damaged on disk")
        assert Path(classpath(listing)).read_bytes() == b"right"
        served.unlink()
        assert Path(classpath(listing)).read_bytes() == b"right"
        server.shutdown()
