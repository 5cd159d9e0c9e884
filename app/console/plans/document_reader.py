"""Reading an uploaded list or policy, as a process of its own: a slow or broken file cannot end the server."""

import subprocess
import sys
import threading
from pathlib import Path

import msgspec

from covertrace.schemas.answers import Role
from covertrace.schemas.base import InputError
from covertrace.schemas.payer import PayerDocument

READING_SECONDS = 300
_ONE_AT_A_TIME = threading.Lock()


def read_in_subprocess(path: Path, role: Role) -> PayerDocument:
    command = [sys.executable, "-P", "-m", __name__, str(path), role]
    try:
        with _ONE_AT_A_TIME:
            printed = subprocess.run(command, stdout=subprocess.PIPE, timeout=READING_SECONDS, check=True).stdout
    except subprocess.SubprocessError:
        raise InputError("The file could not be read: the reader stopped, or ran out of time.") from None
    report: PayerDocument | str = msgspec.json.decode(printed, type=PayerDocument | str)
    if isinstance(report, str):
        raise InputError(report.replace(str(path), path.name))
    return report


def main(path: str, role: str) -> None:
    """Print the document as JSON, or else what is wrong with its file."""
    from covertrace.models.payer.read.reader import read_payer_document

    report: PayerDocument | str
    try:
        report = read_payer_document(Path(path), msgspec.convert(role, Role))
    except InputError as error:
        report = str(error)
    sys.stdout.buffer.write(msgspec.json.encode(report))


if __name__ == "__main__":
    main(*sys.argv[1:])
