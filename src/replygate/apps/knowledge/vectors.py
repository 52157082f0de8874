"""Vectors of an organization's texts, computed once and kept in the database."""

import hashlib
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.knowledge.models import Embedding

BATCH = 500


def digest_of(text: str) -> str:
    return _digest(load_encoder().version, text)


def _digest(version: str, text: str) -> str:
    return hashlib.blake2b(f"{version}\0{text}".encode(), digest_size=16).hexdigest()


def cached_vectors(organization_id: int, texts: Sequence[str]) -> NDArray[np.float32]:
    if not texts:
        return load_encoder().embed([])
    return np.concatenate([_batch(organization_id, texts[at : at + BATCH]) for at in range(0, len(texts), BATCH)])


def _batch(organization_id: int, texts: Sequence[str]) -> NDArray[np.float32]:
    version = load_encoder().version
    digests = [_digest(version, text) for text in texts]
    stored = Embedding.objects.filter(organization_id=organization_id, digest__in=digests)
    vectors = dict(stored.values_list("digest", "vector"))
    if missing := {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in vectors}:
        computed = dict(
            zip(missing, map(np.ndarray.tobytes, load_encoder().embed(list(missing.values()))), strict=True)
        )
        rows = [Embedding(organization_id=organization_id, digest=key, vector=value) for key, value in computed.items()]
        Embedding.objects.bulk_create(rows, ignore_conflicts=True)
        vectors |= computed
    return np.stack([np.frombuffer(vectors[digest], dtype=np.float32) for digest in digests])
