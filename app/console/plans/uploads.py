"""Plans on their way from a browser to the stream. They are read one at a time."""

import logging
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory
from uuid import uuid4

import msgspec
from starlette.datastructures import UploadFile

from covertrace.console.plans import plan_reader
from covertrace.console.plans.plan_reader import Report
from covertrace.plans.jobs import Job
from covertrace.plans.publishing import Published, Publisher, Start
from covertrace.schemas.base import InputError
from covertrace.schemas.plans import Plan

MAX_WAITING = 8
REMEMBERED = 100
READING_SECONDS = 900

log = logging.getLogger(__name__)


@dataclass
class Upload:
    """It ends `published` or with an `error`."""

    job: Job
    start: Start
    folder: TemporaryDirectory[str]
    id: str = field(default_factory=lambda: uuid4().hex)
    progress: Report = field(default_factory=Report)
    published: Published | None = None
    error: str | None = None

    @property
    def names(self) -> str:
        return ", ".join(Path(file).name for file in self.job.files)


def name_of(file: UploadFile) -> str:
    """The last part of an uploaded file's name, fit to show and to save under."""
    name = "".join(letter for letter in PureWindowsPath(file.filename or "").name if letter.isprintable())
    return name[-60:].lstrip(".") or "upload"


def save(file: UploadFile, folder: Path) -> Path:
    """Write an uploaded file into a new folder inside this one."""
    path = folder / uuid4().hex / name_of(file)
    path.parent.mkdir()
    with path.open("wb") as target:
        shutil.copyfileobj(file.file, target)
    return path


class Uploads:
    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self.known: dict[str, Upload] = {}
        self._worker = ThreadPoolExecutor(1)
        self._process: subprocess.Popen[bytes] | None = None

    def start(self, upload: Upload) -> None:
        uploads = list(self.known.values())
        if sum(not (other.published or other.error) for other in uploads) >= MAX_WAITING:
            raise InputError(f"{MAX_WAITING} plans are waiting to be read. Try again when one is done.")
        for old in uploads[:-REMEMBERED]:
            self.known.pop(old.id, None)
        self.known[upload.id] = upload
        self._worker.submit(self._publish, upload)

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.kill()

    def _publish(self, upload: Upload) -> None:
        error = "The file could not be read: the reader stopped, or ran out of time."
        try:
            with upload.folder:
                if plan := self._read(upload):
                    upload.published = self._publisher.publish(upload.job, plan, upload.start)
        except InputError as refusal:
            error = str(refusal)
        except Exception:
            log.exception("an upload failed")
        finally:
            upload.error = None if upload.published else error

    def _read(self, upload: Upload) -> Plan | None:
        command = [sys.executable, "-P", "-m", plan_reader.__name__]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdin and process.stdout
            self._process, limit = process, threading.Timer(READING_SECONDS, process.kill)
            limit.start()
            try:
                with process.stdin:
                    process.stdin.write(msgspec.json.encode(upload.job))
                for line in process.stdout:
                    report = msgspec.json.decode(line, type=Report)
                    if report.error:
                        raise InputError(report.error)
                    if report.plan:
                        return report.plan
                    upload.progress = report
            finally:
                limit.cancel()
        return None
