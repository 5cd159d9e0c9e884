"""Take the pictures in docs/images again, of the sample plan: python -m tests.console.pictures"""

import os
import tempfile
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from io import BytesIO
from pathlib import Path

from msgspec.structs import replace
from PIL import Image

from covertrace import sample
from covertrace.console.pages.common import plan_path
from covertrace.console.store import tables
from covertrace.intake.files import read_requests
from covertrace.local.broker import LocalBroker
from covertrace.models.attributes.vocabulary import load_vocabulary
from covertrace.models.clauses.reader import read_plan
from covertrace.models.retrieval.retriever import Retriever
from covertrace.streams.agents import assembly as agents
from covertrace.streams.client import Client
from tests.console.browser import browser_page
from tests.console.samples import queued
from tests.console.serving import serving
from tests.streams.fixtures import builder_without_faust, eventually, fresh_settings, in_threads, scorer_with

SAMPLE = Path(sample.__file__).parent
IMAGES = Path(__file__).parents[2] / "docs" / "images"


def requests():
    """The sample's codes, as if they had come in over the past week."""
    for number, request in enumerate(read_requests(SAMPLE / "codes.csv", "larkspur")):
        urgent = request.code in ("70553", "S9212")
        sent = datetime.now(UTC) - timedelta(hours=50 - number if urgent else 165 - 9 * number)
        facts = {"service_date": sent.date(), "claim_line": f"CLM{48210 + number}/1", "units": 1}
        yield replace(request, urgency="urgent" if urgent else "standard", submitted_at=sent, **facts)


def main():
    with ExitStack() as stack:
        folder = os.environ["COVERTRACE_HOME"] = stack.enter_context(tempfile.TemporaryDirectory())
        settings = fresh_settings(stack.enter_context(LocalBroker(Path(folder))).address)
        retriever = Retriever(load_vocabulary())
        for parts in (scorer_with(retriever), agents.inference, builder_without_faust):
            stack.enter_context(in_threads(settings, parts))
        client = stack.enter_context(Client(settings))
        entry = client.add_plan(read_plan(SAMPLE / "plan.pdf", plan_id="larkspur"), [SAMPLE / "plan.pdf"])
        sent = {request.code: request for request in requests()}
        client.publish(*sent.values())
        console = stack.enter_context(serving(client, f"sqlite:///{folder}/console.db", retriever))
        eventually(lambda: len(queued(console.database)) == len(sent), 300)
        page = stack.enter_context(browser_page(console.url))
        page.context.add_cookies([{"name": "covertrace_reviewer", "value": "Sam", "url": console.url}])
        for name, path, height in (
            ("queue", "/", 780),
            ("case", f"/cases/{tables.case_id(sent['15823'])}", 900),
            ("grid", plan_path("larkspur", entry.version), 900),
        ):
            page.set_viewport_size({"width": 1440, "height": height})
            page.goto(path)
            page.wait_for_selector("#working:not([hidden])", state="detached", timeout=600_000)
            picture = Image.open(BytesIO(page.screenshot())).convert("RGB")
            picture.quantize(128, Image.Quantize.FASTOCTREE).save(IMAGES / f"{name}.png", optimize=True)


if __name__ == "__main__":
    main()
