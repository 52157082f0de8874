"""Likeness of spelling, which catches the names and jargon that an encoder does not know."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from replygate.core.reading.encoder import Floats

_BUCKETS = 1 << 16
_LONGEST_TEXT = 1200
_SAMPLE = 1500  # texts enough to tell common letter groups from rare ones
_NOT_WORD = re.compile(r"\W+")


class Spelling:
    """TF-IDF over hashed groups of three to five letters."""

    def __init__(self, texts: Sequence[str]) -> None:
        sample = texts[:: len(texts) // _SAMPLE + 1]
        counts = np.bincount(np.concatenate([_groups(text) for text in ("", *sample)]), minlength=_BUCKETS)
        self._rarity = (np.log((len(sample) + 10) / (counts + 1)) + 0.5).astype(np.float32)

    def likeness(self, texts: Sequence[str]) -> Floats:
        """The cosine between each two of the texts."""
        groups = [_groups(text) for text in texts]
        starts, columns = np.cumsum([0, *map(len, groups)]), np.concatenate(groups)
        matrix = csr_array((self._rarity[columns], columns, starts), shape=(len(texts), _BUCKETS))
        products = (matrix @ matrix.T).toarray()
        lengths = np.sqrt(products.diagonal()).clip(min=1e-9)
        cosines: Floats = products / np.outer(lengths, lengths)
        return cosines


@lru_cache(maxsize=4096)
def _groups(text: str) -> NDArray[np.uint16]:
    words = f" {_NOT_WORD.sub(' ', text[:_LONGEST_TEXT].casefold()).strip()} "
    letters = np.frombuffer(words.encode("utf-32-le"), np.uint32)
    hashes, found = letters, []
    for size in range(2, 6):
        hashes = (hashes[:-1] * np.uint32(1_000_003) + letters[size - 1 :]) * np.uint32(2_654_435_761)
        found.append(hashes >> 16)
    return np.unique(np.concatenate(found[1:]).astype(np.uint16))
