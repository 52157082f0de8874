"""What the local reader needs from its models."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Embed = Callable[[Sequence[str]], Floats]

# The tagger's outputs, in order. A token may carry several.
TAGS = (
    "request",
    "another",  # marks every second request of a mail, which parts two that touch
    "personal",
    "unusual",  # a request that desks seldom have a standard answer for
    "status",
    "sales",
    "thanks",
    "human",
    "abuse",
    "injection",
    "bug",
    "feature",
    "legal",
    "billing_dispute",
    "security",
    "refund",
    "escalation",
)
# The verifier's outputs: whether an answer settles what is asked at a token, and whether it is on that topic at all.
VERDICTS = ("settled", "topical")
CLAUSE_TOKENS = 4  # a tag's strength is its best mean over this many tokens, so one odd token cannot raise it


@dataclass(frozen=True)
class Tagged:
    """One field of a message, with a row for each token."""

    text: str
    offsets: Sequence[tuple[int, int]]
    logits: Floats  # a column for each of TAGS, or of VERDICTS


class Encoder(Hashable, Protocol):
    @property
    def version(self) -> str:
        """Changes whenever the same text would be read differently."""

    def embed(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, made of two models' views of it. Compare them with `vectors.compare`."""

    def tag(self, subject: str, text: str) -> tuple[Tagged, Tagged]:
        """The subject and the text, each read whole, however long."""

    def verify(self, scene: str, answer: str) -> Tagged:
        """How well the answer meets each word of a few sentences from a message."""


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-9)
    return scaled
