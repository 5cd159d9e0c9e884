"""Text to token ids. A service and a clause are tokenised apart, and joined only to be scored."""

from functools import lru_cache

import numpy as np

from covertrace.models.attributes.vocabulary import Vocabulary
from covertrace.models.clauses.entries import Entry
from covertrace.models.encoders.cpu import Ids
from covertrace.models.retrieval.model import Model
from covertrace.models.retrieval.service import Service, in_words


class Tokens:
    def __init__(self, model: Model, vocabulary: Vocabulary) -> None:
        self._manifest, self._vocabulary, self._tokenizer = model.manifest, vocabulary, model.encoder.tokenizer()
        sample = self._tokenizer.encode("a", "a")
        first, second = ([at for at, side in enumerate(sample.sequence_ids) if side == n] for n in (0, 1))
        self._before = sample.ids[: first[0]]
        self._between = sample.ids[first[-1] + 1 : second[0]]
        self._after = sample.ids[second[-1] + 1 :]
        self._ids = lru_cache(maxsize=4096)(self._encode)

    def query(self, service: Service) -> Ids:
        """Where its name and its wider kinds do not both fit, each has half of the room and what the other leaves."""
        room, (name, wider) = self._manifest.query_tokens, in_words(service, self._vocabulary)
        first, second = self._encode(name), self._ids(f"| {wider}")
        first = first[: max(room // 2, room - len(second))]
        return np.array([*self._before, *first, *second[: room - len(first)], *self._between], np.int32)

    def passage(self, entry: Entry, service: Service) -> Ids:
        """A clause behind its stance and its whole heading path, each heading cut short.

        Of a clause that does not fit, the encoder reads the stretch that has the most of the service's own tokens.
        """
        size, headings = self._manifest.window_tokens, entry.provision.heading
        lead = list(self._ids("excluded:" if entry.clause.stance == "excludes" else "benefit:"))
        for at, title in enumerate(headings[-4:], 1 - len(headings[-4:])):
            lead += [*self._ids(title)[: size // (12 if at else 6)], *self._ids(">" if at else ":")]
        body, room = self._ids(entry.text), max(size - len(lead), size // 2)
        wanted = np.isin(body, self._ids(in_words(service, self._vocabulary)[0]))
        start = int(np.convolve(wanted, np.ones(room), "valid").argmax()) if len(body) > room else 0
        return np.array(lead + body[start : start + room] + self._after, np.int32)

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False).ids)
