"""Which source a person answered a request from, judged by what they wrote."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from django.utils.functional import cached_property

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.knowledge.library import Library
from replygate.apps.learning.topics import likeness
from replygate.core.reading.encoder import Floats
from replygate.core.reading.types import Request, SourceKind
from replygate.core.writing.sameness import numbers_in, share_said, stems

Key = tuple[SourceKind, str]

QUOTED = 0.7  # the share of a source's words from which a reply is that source
# Likeness is the cosine, plus half the share of words: either alone mistakes a neighbouring answer for this one.
PARAPHRASED = 0.85  # from here a reply is the source in other words
RELATED = 0.5  # below this it is about something else
_COMPARED_CHARACTERS = 1000


@dataclass
class Attribution:
    answer: str  # what the person wrote, without greeting and signature
    requests: Sequence[Request]
    library: Library

    def source_of(self, request: Request) -> Key | None:
        scores = {(each.kind, each.id): each.score for each in request.candidates}
        quoted = [key for key in self._quoted if self._may_answer(key, request)]
        if quoted:
            return max(quoted, key=lambda key: (round(self._quoted[key], 1), scores.get(key, 0)))
        likeness = self._likeness(request)
        best = max(likeness, key=likeness.__getitem__, default=None)
        return best if best and likeness[best] >= PARAPHRASED else None

    def is_near(self, request: Request) -> bool:
        """Whether the answer may yet be what the request's best match says. Then it teaches nothing."""
        best = request.answer
        return best is not None and self._likeness(request).get((best.kind, best.id), 0) >= RELATED

    def _may_answer(self, key: Key, request: Request) -> bool:
        """Among several requests, a source belongs to the one that it fits best."""
        if len(self.requests) == 1 or (request.answer and (request.answer.kind, request.answer.id) == key):
            return True
        fits = [
            (each.score, asked) for asked in self.requests for each in asked.candidates if (each.kind, each.id) == key
        ]
        return bool(fits) and max(fits, key=lambda fit: fit[0])[1] is request

    @cached_property
    def _quoted(self) -> dict[Key, float]:
        written, shares = stems(self.answer), dict[Key, float]()
        for key, text in self._texts():
            if (share := share_said(stems(text), written)) >= QUOTED:
                shares[key] = max(share, shares.get(key, 0))
        return shares

    def _texts(self) -> Iterator[tuple[Key, str]]:
        for protocol in self.library.protocols.values():
            yield from ((("protocol", protocol.name), text) for text in protocol.replies.values())
        for request in self.requests:
            yield from (((each.kind, each.id), each.passage) for each in request.candidates if each.passage)

    def _likeness(self, request: Request) -> dict[Key, float]:
        wanted = {(each.kind, each.id) for each in request.candidates[:3]}
        texts = {key: text for key, text in reversed(list(self._texts())) if key in wanted}
        if not (texts and self.answer):
            return {}
        cosines = likeness(_meanings([self.answer]), _meanings(list(texts.values())))[0].tolist()
        return {key: self._weighed(texts[key], cosine) for key, cosine in zip(texts, cosines, strict=True)}

    def _weighed(self, text: str, cosine: float) -> float:
        """An answer with figures of its own is no paraphrase."""
        alike = cosine + share_said(stems(text), stems(self.answer)) / 2
        return alike if numbers_in(self.answer) <= numbers_in(text) else min(alike, RELATED)


def _meanings(texts: Sequence[str]) -> Floats:
    return np.stack([_meaning(text[:_COMPARED_CHARACTERS]) for text in texts])


@lru_cache(maxsize=1024)
def _meaning(text: str) -> Floats:
    vector: Floats = load_encoder().embed([text])[0]
    return vector
