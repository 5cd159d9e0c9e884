"""Code sets in the plain-text layouts that their publishers use. Tables with headings are the intake's to read."""

import re
from pathlib import Path

from covertrace.models.attributes.codes import CODE
from covertrace.schemas.base import InputError

LARGEST = 64 << 20

# The CMS record: code, sequence number, 3 for a first line or 4 for a further one, 80 characters of description.
_CMS_RECORD = re.compile(r"^([A-Z][0-9]{4})[0-9]{5}[34](.{1,80})", re.MULTILINE)
# The AMA's consolidated list: a concept's number, the code, then descriptions from the longest down.
_CONCEPT = re.compile(rf"^[0-9]{{6,}}\t({CODE})\t([^\t\n]+)", re.MULTILINE)
_CODE_AND_TEXT = re.compile(rf"^({CODE})[ \t]+(\S[^\t\n]*)$", re.MULTILINE)
_BINARY = (b"PK", b"\xd0\xcf")


def read_published(path: Path) -> dict[str, str]:
    """The descriptions in a CMS or AMA text file, or in lines of a code and its text. Any other file gives none."""
    try:
        with path.open("rb") as stream:
            content = stream.read(LARGEST + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > LARGEST:
        raise InputError(f"{path}: a code set may have {LARGEST >> 20} MB")
    if content.startswith(_BINARY):
        return {}
    text = content.decode("utf-8-sig", errors="replace").replace("\r", "")
    parts: dict[str, list[str]] = {}
    for code, part in _CMS_RECORD.findall(text) or _CONCEPT.findall(text) or _CODE_AND_TEXT.findall(text):
        parts.setdefault(code, []).append(part.strip())
    return {code: " ".join(lines) for code, lines in parts.items()}
