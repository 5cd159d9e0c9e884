"""Run each stage of the Dockerfile with no container engine: `python -m tests.infra.stages`.

A stage's files go under a folder of its own, and every stage installs into one fresh virtual environment. Commands
that would change this machine are only checked: apt-get simulates, and useradd does nothing.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
import venv
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.infra.programs import INFRA, ROOT

HARMLESS = """
useradd() { :; }
apt-get() { [ "$1" = update ] || ! command -v dpkg >/dev/null || command apt-get --simulate "$@" >/dev/null; }
"""
LAST = "scorer-cuda"  # It borrows this environment's torch, which is gigabytes, and so must follow the others.


def stages():
    """Each stage's parent and instructions."""
    text = re.sub(r"(?m)^#.*\n|\\\n", "", (INFRA / "Dockerfile").read_text())
    found = re.findall(r"(?ms)^FROM (\S+) AS (\S+)\n(.*?)(?=^FROM|\Z)", text)
    return {name: (parent, re.findall(r"(?m)^(\w+) (.*)", body)) for parent, name, body in found}


def copy_context(target):
    for name in re.findall(r"(?m)^!(.+)", (ROOT / ".dockerignore").read_text()):
        target.mkdir(exist_ok=True)
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, target / name)


def run(command, root, variables):
    """Run a shell command, with the image's paths moved under `root`."""

    def moved(text):
        return re.sub(r"(?<![\w/])(?=/(?:opt|src|wheel|var/lib)\b)", str(root), text)

    tools = {"PATH": f"{root.parent / 'venv/bin'}:{os.environ['PATH']}", "PIP_QUIET": "1", "PIP_COMPILE": "0"}
    environment = os.environ | {name: moved(value) for name, value in variables.items()} | tools
    subprocess.run(["bash", "-ec", HARMLESS + moved(command)], cwd=root, env=environment, check=True)


def build(instructions, root, variables):
    for word, rest in instructions:
        if word == "ENV":
            variables |= dict(pair.split("=", 1) for pair in shlex.split(rest))
        elif word == "COPY":
            source, target = rest.split()
            run(f"mkdir -p {target} && cp -R ../context/{source} {target}", root, variables)
        elif word == "RUN":
            if mount := re.match(r"--mount=from=(\S+),source=/(\S+),target=/(\S+)", rest):
                shutil.copytree(root.parent / mount[1] / mount[2], root / mount[3])
            run(rest[mount.end() if mount else 0 :], root, variables)


def main(scratch):
    copy_context(scratch / "context")
    venv.create(scratch / "venv", with_pip=True)
    environments = {}
    for name, (parent, instructions) in sorted(stages().items(), key=lambda stage: stage[0] == LAST):
        print(f"Stage {name}", file=sys.stderr)
        root, variables = scratch / name, environments.setdefault(name, dict(environments.get(parent, {})))
        shutil.copytree(scratch / parent, root, symlinks=True) if parent in environments else root.mkdir()
        if name == LAST:
            (packages,) = scratch.glob("venv/lib/*/site-packages")
            (packages / "borrowed.pth").write_text("\n".join(filter(None, sys.path[1:])))
        build(instructions, root, variables)
        if name == "inference":
            run("covertrace --help >/dev/null; python -c 'import covertrace.streams.agents.inference'", root, variables)
        if name == "app":
            sample = ROOT / "app/sample"
            run(
                f"covertrace assess --plan '{sample}/plan.pdf' --codes '{sample}/codes.csv' >/dev/null", root, variables
            )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(folder))
