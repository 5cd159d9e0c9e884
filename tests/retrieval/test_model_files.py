"""Model folders that are old, damaged or cannot be fetched."""

import gzip
import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save_file

from covertrace.models.encoders.encoder import ADAPTER, CONFIG, TOKENIZER, WEIGHTS, Encoder
from covertrace.models.retrieval.model import DEFAULT, MANIFEST, TREES, Model
from covertrace.models.retrieval.retriever import Retriever
from covertrace.models.retrieval.settings import Settings
from covertrace.schemas.base import InputError
from tests.retrieval.samples import CODES, QUERIES, plan_of


@pytest.fixture
def folder(tmp_path):
    """A copy of the shipped model."""
    return shutil.copytree(DEFAULT, tmp_path / "model")


def rank(vocabulary, folder):
    return list(Retriever(vocabulary, Settings(model=str(folder), device="cpu")).rank(plan_of(), QUERIES[:-1]))


def test_a_folder_from_the_first_release_ranks_with_the_shipped_trees(vocabulary, folder):
    (folder / TREES).unlink()
    shipped = Model.open().manifest
    manifest = {
        "format": 1,
        "base": shipped.base,
        "revision": shipped.revision,
        "query_tokens": 56,
        "window_tokens": 80,
    }
    manifest["calibration"] = {"encoder": 0.16355, "shortlist": 0.5, "silence": -0.2672}
    (folder / MANIFEST).write_text(json.dumps(manifest | {"features": {"code.benefit.title": 8.0018}}))
    assert [each.nearest[0].provision_id for each in rank(vocabulary, folder)] == [f"p{at}" for *_, at in CODES[:-1]]


@pytest.mark.parametrize("manifest", [None, "{", '{"format": 3, "base": "x"}'])
def test_a_folder_that_is_no_model_is_refused(vocabulary, tmp_path, manifest):
    if manifest:
        (tmp_path / MANIFEST).write_text(manifest)
    with pytest.raises(InputError, match="not a model folder"):
        Retriever(vocabulary, Settings(model=str(tmp_path)))


@pytest.mark.parametrize("differing", ["names", "width"])
def test_trees_with_another_releases_features_are_refused(vocabulary, folder, differing):
    stored = json.loads(gzip.decompress((folder / TREES).read_bytes()))
    if differing == "names":
        stored["features"] = ["grants", "colour"]
    else:
        stored["boosters"]["indication"] = stored["boosters"]["confidence"]
    (folder / TREES).write_bytes(gzip.compress(json.dumps(stored).encode(), 1))
    with pytest.raises(InputError, match="another release's features: train the model again"):
        rank(vocabulary, folder)


def test_an_adapter_for_another_base_is_named(vocabulary, folder):
    save_file({"elsewhere.up": np.ones((2, 1), "f4"), "elsewhere.down": np.ones((1, 2), "f4")}, folder / ADAPTER)
    with pytest.raises(InputError, match=f"{ADAPTER} as an adapter of"):
        rank(vocabulary, folder)


@pytest.mark.parametrize("name", [ADAPTER, CONFIG, TOKENIZER, WEIGHTS, TREES])
def test_a_damaged_file_is_named(vocabulary, folder, name):
    (folder / name).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(InputError, match=f"cannot read .*{name}"):
        rank(vocabulary, folder)


class BreakingHub(BaseHTTPRequestHandler):
    """Promises a file, and hangs up part of the way through it."""

    def do_HEAD(self):
        self.send_response(200)
        for header in {"X-Repo-Commit": "0" * 40, "ETag": "1" * 40, "Content-Length": 1000}.items():
            self.send_header(*header)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"{")

    def log_message(self, *_):
        pass


def test_a_broken_download_is_named(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), BreakingHub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{hub.server_port}/{{repo_id}}/resolve/{{revision}}/{{filename}}"
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        with pytest.raises(InputError, match=r"config\.json of the model some/encoder: peer closed"):
            Encoder(None, "some/encoder").file(CONFIG)
        hub.shutdown()
