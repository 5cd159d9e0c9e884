"""Decoding answers. Most of one's bytes are a finding that many others share, which is decoded once."""

from datetime import datetime
from functools import lru_cache
from typing import TypeVar

from covertrace.schemas import codec
from covertrace.schemas.answers import Answer, Finding, Versions
from covertrace.schemas.base import Record
from covertrace.schemas.requests import Request

A = TypeVar("A", bound=Answer)


class _Own(Record, frozen=True):
    answer_id: str
    answered_at: datetime
    request: Request


class _Shared(Record, frozen=True):
    versions: Versions
    finding: Finding


def read_answer(body: bytes, event: type[A]) -> A:
    """The answer whose Avro body, in today's schema, this is."""
    own, size = codec.read(body, _Own)
    shared = _shared(body[size:])
    return event(
        answer_id=own.answer_id,
        answered_at=own.answered_at,
        request=own.request,
        versions=shared.versions,
        finding=shared.finding,
    )


@lru_cache(2048)
def _shared(body: bytes) -> _Shared:
    return codec.read_whole(body, _Shared)
