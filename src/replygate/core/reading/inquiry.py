"""One message's requests, held against a catalog by the matchers and the verifier."""

import re
from itertools import pairwise

from replygate.core.reading import spans
from replygate.core.reading.encoder import Encoder, Floats, Tagged
from replygate.core.reading.index import Index, Neighbour
from replygate.core.reading.matching import Option, options_of
from replygate.core.reading.spans import Asked
from replygate.core.reading.verdicts import Verdict, offer, scene_of, verdict_on

MOST_REQUESTS = 8  # further ones are listed, and left open
_VERIFIED = 3
_CLOSE_RIVAL = 0.3  # how far its promise may lie behind the best
_SETTLES_TOO, _AS_WELL, _OTHER_MATTER = -0.5, 1.0, 1.0  # log-odds
_REFERENCE = re.compile(r" [#A-Z-]{0,6}\d[\d-]{3,30}\b")  # an order number makes a question no different


class Inquiry:
    """No model is asked the same thing twice, though a request is looked at from several sides."""

    def __init__(self, subject: Tagged, text: Tagged, index: Index, encoder: Encoder) -> None:
        self._subject, self._text, self._index, self._encoder = subject, text, index, encoder
        self._found: dict[tuple[str, str], tuple[Floats, list[Neighbour]]] = {}
        self._judged: dict[tuple[str, str], Tagged] = {}

    def with_follow_ups_joined(self, asked: list[Asked]) -> list[Asked]:
        """A follow-up, such as "Does that cost anything?", belongs to the request before if one entry settles both."""
        for place, (first, second) in enumerate(pairwise(asked) if len(asked) <= MOST_REQUESTS else ()):
            if _may_be_one(first, second) and (self._covers(first, second) or self._covers(second, first)):
                return self.with_follow_ups_joined(spans.joined(asked, place, self._subject, self._text))
        return asked

    def meanings(self, asked: Asked) -> Floats:
        """In context, and alone."""
        return self._search(asked)[0]

    def options(self, asked: Asked) -> list[Option]:
        verdicts = [self._verdict(asked, neighbour) for neighbour in self._contenders(asked)]
        return options_of(self._search(asked)[1], verdicts, self._index.sparseness)

    def _covers(self, asked: Asked, other: Asked) -> bool:
        """Whether the best entry for one request settles both, and the other as well as any of that one's own."""
        contenders = self._contenders(asked)
        if not contenders:
            return False
        best = max(contenders, key=lambda neighbour: self._verdict(asked, neighbour).settled)
        own = max(self._verdict(other, neighbour).settled for neighbour in self._contenders(other))
        of_one, of_other = (self._verdict(one, best).settled for one in (asked, other))
        return min(of_one, of_other) >= _SETTLES_TOO and of_other >= own - _AS_WELL

    def _contenders(self, asked: Asked) -> list[Neighbour]:
        """The verifier is slow, so it sees only the best entry and its close rivals."""
        neighbours = self._search(asked)[1][:_VERIFIED]
        return [one for one in neighbours if one.promise >= neighbours[0].promise - _CLOSE_RIVAL]

    def _search(self, asked: Asked) -> tuple[Floats, list[Neighbour]]:
        texts = asked.in_context, _REFERENCE.sub("", asked.text)
        if texts not in self._found:
            meanings = self._encoder.embed([*dict.fromkeys(texts)])
            self._found[texts] = meanings, self._index.search(asked.in_context, meanings)
        return self._found[texts]

    def _verdict(self, asked: Asked, neighbour: Neighbour) -> Verdict:
        where = asked.span.field == "subject", asked.span.start, asked.span.end
        scene = scene_of(self._subject.text, self._text.text, *where)
        pair = scene.text, offer(neighbour.entry, neighbour.example)
        if pair not in self._judged:
            self._judged[pair] = self._encoder.verify(*pair)
        return verdict_on(scene.places(*where), self._judged[pair])


def _may_be_one(first: Asked, second: Asked) -> bool:
    plain = all(one.tags["personal"] <= 0 and one.tags["another"] < _OTHER_MATTER for one in (first, second))
    return plain and first.span.field == second.span.field
