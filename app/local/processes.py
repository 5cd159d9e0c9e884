"""Child processes that end when we do, however that happens."""

import ctypes
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from covertrace.schemas.base import InputError

_PR_SET_PDEATHSIG = 1
_ENDINGS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_LIBC = ctypes.CDLL(None)


def _die_with_parent() -> None:
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


class Child:
    """A process in a session of its own, so that Ctrl-C reaches only us and we can stop things in order."""

    def __init__(
        self,
        name: str,
        command: Sequence[str],
        environment: Mapping[str, str] | None = None,
        log: Path | None = None,
        folder: Path | None = None,
    ) -> None:
        self.name, self.log = name, log
        with log.open("ab") if log else nullcontext(sys.stderr) as output:
            self.process = subprocess.Popen(
                command,
                env=environment,
                cwd=folder,
                umask=0o077,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=_die_with_parent,
            )

    def check(self) -> None:
        """Fail, with its last words, if it has ended."""
        status = self.process.poll()
        if status is not None and status < 0:
            raise InputError(f"the {self.name} was ended by {signal.Signals(-status).name}")
        if status is not None:
            lines = self.log.read_text(errors="replace").strip().splitlines() if self.log else []
            lines = [line for line in lines if not line.startswith("\t")]  # Those are the frames of Java's stack.
            cause = lines[-1].removeprefix("covertrace: ") if lines else f"exit status {status}"
            raise InputError(f"the {self.name} stopped: {cause}")


def service(name: str, environment: Mapping[str, str], log: Path | None = None) -> Child:
    """Start `covertrace run NAME`."""
    return Child(name, [sys.executable, "-P", "-m", "covertrace", "run", name], environment, log)


def stop(children: Sequence[Child], grace: float) -> None:
    """Ask them all to stop, and kill any that has not after `grace` seconds. A second Ctrl-C cannot cut this short."""
    with _handling(signal.SIG_IGN):
        for child in children:
            child.process.terminate()
        deadline = time.monotonic() + grace
        for child in children:
            with suppress(subprocess.TimeoutExpired):
                child.process.wait(max(0, deadline - time.monotonic()))
            child.process.kill()
            child.process.wait()


def interruptible() -> AbstractContextManager[None]:
    """Treat SIGTERM and a closed terminal like Ctrl-C, so that clean-up runs."""
    return _handling(signal.default_int_handler)


@contextmanager
def _handling(handler: Any) -> Iterator[None]:
    before = {number: signal.signal(number, handler) for number in _ENDINGS}
    try:
        yield
    finally:
        for number, previous in before.items():
            signal.signal(number, previous)
