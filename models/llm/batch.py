"""Batch API files: the same questions, asked through files instead of a server."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.llm import replies
from covertrace.models.llm.asking import keep
from covertrace.models.llm.errors import Unusable, complaint, parse
from covertrace.models.llm.prompts.questions import Question
from covertrace.models.llm.settings import Settings
from covertrace.models.llm.store import Store
from covertrace.schemas.base import InputError

_LARGEST_FILE = 256 << 20
_ID = re.compile(r"[a-z]{1,16}-[0-9a-f]{12}")


class _Response(msgspec.Struct):
    status_code: int
    body: Any = None


class _Result(msgspec.Struct):
    """`error` is an object from OpenAI, a nested one from Azure, and may be plain text from vLLM."""

    custom_id: str
    response: _Response | None = None
    error: Any = None


class Imported(NamedTuple):
    """What became of one line of results. `fault` is empty if all of it was kept."""

    line: int
    fault: str
    input_tokens: int = 0
    output_tokens: int = 0


def export(questions: Sequence[Question], path: Path, settings: Settings) -> None:
    """Write the requests, and remember each, so that its result can be checked when it comes back."""
    store, lines = Store(), []
    for question in questions:
        store.put(question.id, question)
        request = {"method": "POST", "url": "/v1/chat/completions", "body": question.body(settings)}
        lines.append(msgspec.json.encode({"custom_id": question.id, **request}) + b"\n")
    try:
        path.write_bytes(b"".join(lines))
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def import_results(path: Path, vocabulary: Vocabulary) -> Iterator[Imported]:
    """Keep the usable answers in a results file. A bad line loses nothing else."""
    try:
        if path.stat().st_size > _LARGEST_FILE:
            raise InputError(f"{path} is larger than {_LARGEST_FILE >> 20} MB")
        lines = path.read_bytes().removeprefix(b"\xef\xbb\xbf").splitlines()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    store = Store()
    for number, line in enumerate(lines, 1):
        if line.strip():
            try:
                question, reply = _open(line, store)
                fault = keep(question, reply, vocabulary, store)
            except Unusable as error:
                yield Imported(number, str(error))
            else:
                yield Imported(number, fault, reply.usage.prompt_tokens, reply.usage.completion_tokens)


def _open(line: bytes, store: Store) -> tuple[Question, replies.Reply]:
    result = parse(line, _Result, "not a batch result")
    question = store.get(result.custom_id, Question) if _ID.fullmatch(result.custom_id) else None
    if question is None:
        raise Unusable(f"{result.custom_id!r:.40} was not exported from this COVERTRACE_HOME")
    if result.error or result.response is None:
        raise Unusable(f"the request failed: {complaint(result.error or 'it holds no response')}")
    if result.response.status_code != 200:
        raise Unusable(f"the server answered {result.response.status_code}: {complaint(result.response.body)}")
    return question, replies.decode(msgspec.json.encode(result.response.body))
