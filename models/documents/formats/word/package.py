"""The parts of a DOCX, which is a zip file of XML."""

import io
import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

from covertrace.schemas.base import InputError

LARGEST = 30 * 2**20
MOST_PARAGRAPHS, MOST_TAGS = 60_000, 1_000_000
Node = Any  # An element of lxml.


class Package:
    """Gives out parts until they add up to more than may be unpacked. Pictures are never unpacked."""

    def __init__(self, data: bytes, allowance: int = LARGEST) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self.allowance = allowance
        self.main = next(target for kind, target in self._relations("").values() if kind == "officeDocument")
        self.related = self._relations(self.main)

    def read(self, name: str) -> bytes:
        self.allowance -= self._archive.getinfo(name).file_size
        if self.allowance < 0:
            raise InputError(f"the DOCX's text unpacks to more than {LARGEST // 2**20} MB")
        data = self._archive.read(name)
        if data.count(b"<") > MOST_TAGS:
            raise InputError(f"a part of the DOCX has more than {MOST_TAGS:,} tags: save it as a PDF")
        return data

    def part(self, kind: str) -> Node:
        """The root of the part of a kind, such as "styles". It is empty if there is none."""
        return next(self.parts(kind), etree.Element("none"))

    def parts(self, *kinds: str) -> Iterator[Node]:
        return (_parse(self.read(target)) for kind, target in self.related.values() if kind in kinds)

    def body(self) -> Iterator[Node]:
        """The document's paragraphs and tables, each forgotten once it is read, so that memory stays small."""
        tags = [f"{{*}}{name}" for name in ("p", "tbl", "sdt", "altChunk", "customXml", "ins", "moveTo")]
        data = self.read(self.main)
        if data.count(b"</w:p>") + data.count(b"<w:p/>") > MOST_PARAGRAPHS:
            raise InputError(f"the DOCX has more than {MOST_PARAGRAPHS:,} paragraphs")
        for _, node in etree.iterparse(io.BytesIO(data), tag=tags, resolve_entities=False):
            if name_of(parent := node.getparent()) == "body":
                yield node
                node.clear()
                del parent[: parent.index(node)]

    def _relations(self, name: str) -> dict[str, tuple[str, str]]:
        folder, file = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{file}.rels")
        related = {}
        for each in _parse(self.read(listing)) if listing in self._archive.namelist() else ():
            target = posixpath.normpath(posixpath.join(folder, each.get("Target"))).lstrip("/")
            related[each.get("Id")] = posixpath.basename(each.get("Type")), target
        return related


def _parse(data: bytes) -> Node:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True))


def name_of(node: Node) -> str:
    """An element's name without its namespace, of which Word has two."""
    return str(node.tag).rpartition("}")[2]


def attribute(node: Node, name: str = "val", default: str = "") -> str:
    found = (value for key, value in (node.items() if node is not None else ()) if key.rpartition("}")[2] == name)
    return str(next(found, default))
