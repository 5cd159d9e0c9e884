"""Values of any size, as content-addressed chunks. Each reader keeps what it has fetched on disk."""

import hashlib
import re
from pathlib import Path

from covertrace.models.home import home, write_whole
from covertrace.schemas.catalog import Blob, Chunk
from covertrace.schemas.codec import BadRecord
from covertrace.streams.kafka.connection import Connection
from covertrace.streams.kafka.tail import Start, position_key
from covertrace.streams.topics import Topic

CHUNK_BYTES = 512 * 1024  # Kafka's default limit on a message is 1 MiB.


def store(connection: Connection, content: bytes) -> Blob:
    """Publish content. The manifest that names the blob goes after this returns, so it never names missing chunks."""
    sha256 = hashlib.sha256(content).hexdigest()
    offset = min(connection.cluster.ends([Topic.chunks]).values())
    starts = range(0, len(content), CHUNK_BYTES)
    for index, start in enumerate(starts):
        connection.publish(Chunk(sha256=sha256, index=index, data=content[start : start + CHUNK_BYTES]))
    return Blob(sha256=sha256, chunks=len(starts), offset=offset)


def fetch(connection: Connection, blob: Blob) -> Path:
    """A local file with the blob's content. A copy that has been damaged on disk is fetched again."""
    if not re.fullmatch(r"[0-9a-f]{64}", blob.sha256):
        raise BadRecord("invalid", "a manifest names its content by something other than a SHA-256")
    path = home("blobs") / blob.sha256
    if not _holds(path, blob):
        hint = {position_key(each): blob.offset for each in connection.cluster.partitions(Topic.chunks)}
        # On a cluster that the topic was copied to, offsets differ.
        content = _collect(connection, blob, hint) or _collect(connection, blob, "beginning")
        if content is None:
            raise BadRecord("failed", f"the chunks of {blob.sha256[:12]} are missing or damaged; add the plan again")
        write_whole(path, content)
    return path


def _holds(path: Path, blob: Blob) -> bool:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == blob.sha256
    except OSError:
        return False


def _collect(connection: Connection, blob: Blob, start: Start) -> bytes | None:
    pieces: dict[int, bytes] = {}
    with connection.tail(Topic.chunks, start=start) as tail:
        for chunk in tail.drain():
            if chunk.sha256 == blob.sha256:
                pieces[chunk.index] = chunk.data
                if len(pieces) == blob.chunks:
                    break
    content = b"".join(pieces[index] for index in sorted(pieces))
    return content if hashlib.sha256(content).hexdigest() == blob.sha256 else None
