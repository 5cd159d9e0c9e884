"""Agents as real processes."""

import json
import os
import sys
from urllib.error import HTTPError
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from covertrace.local import processes
from tests.streams.fixtures import eventually


class Worker:
    """One agent under a fixed name, so that it can be killed and started again on any broker."""

    def __init__(self, agent, settings, folder, name="one", *, real_model=False, **variables):
        self.agent, self.log = agent, folder / f"{agent}-{name}.log"
        self.fake = agent == "scorer" and not real_model
        self.environment = os.environ | settings.environment() | {"COVERTRACE_INSTANCE_ID": name} | variables

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()

    def start(self):
        self.log.unlink(missing_ok=True)
        if self.fake:
            command = [sys.executable, "-m", "tests.streams.worker"]
            self.child = processes.Child("scorer", command, self.environment, self.log)
        else:
            self.child = processes.service(self.agent, self.environment, self.log)

    def stop(self):
        """SIGTERM, and the exit status."""
        processes.stop([self.child], grace=40)
        return self.child.process.returncode

    def kill(self):
        self.child.process.kill()
        self.child.process.wait()

    def lines(self, message):
        whole = self.log.read_text().split("\n")[:-1]
        return [line for line in map(json.loads, whole) if line["message"] == message]

    def ready(self):
        eventually(lambda: self.child.check() or self.lines("ready"), 120)
        return self

    def get(self, path):
        (started,) = eventually(lambda: self.child.check() or self.lines("started"))
        try:
            with urlopen(f"http://127.0.0.1:{started['metrics_port']}{path}", timeout=10) as response:
                return response.status, response.read().decode()
        except HTTPError as error:
            return error.code, ""

    def metric(self, name, **labels):
        """The sum of the samples that have these labels."""
        families = text_string_to_metric_families(self.get("/metrics")[1])
        samples = [sample for family in families for sample in family.samples if sample.name == name]
        return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())
