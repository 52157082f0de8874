"""Trains a matcher, which embeds a request near the texts of the entry that answers it."""

import argparse
import random
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from replygate.adapters.encoders import bases
from replygate.adapters.encoders.tokens import Pieces, WordPieces
from replygate.core.reading.index import texts_of
from training.corpus import Desk, Query, load_desks
from training.network import Network, fit, save

QUERIES_IN_BATCH = 32
SHARPNESS = 14.0
NO_MATCH = 0.35  # the similarity that a request's own answer must beat, and that no other may reach
KEEPING = 20.0  # how strongly the base's own sense of likeness is kept, which is what carries to other trades


@dataclass(frozen=True)
class Batch:
    desk: Desk
    queries: list[Query]


class Matcher(Network):
    def __init__(self, base: bases.Base) -> None:
        super().__init__(base, rank=4 if base.mpnet else 8, frozen_layers=4)
        vocabulary = base.download(bases.WORD_LIST if base.mpnet else bases.PIECES)
        self.tokenizer = WordPieces(vocabulary) if base.mpnet else Pieces(vocabulary)
        self.centre = nn.Parameter(torch.zeros(self.width))
        self.untrained: dict[str, Tensor] = {}

    def pooled(self, texts: list[str]) -> Tensor:
        ids = [self.tokenizer.single(text) for text in texts]
        states = self.encode(ids).split([len(row) for row in ids])
        return torch.stack([rows.mean(0) if self.base.mpnet else rows[0] for rows in states])

    @torch.no_grad()
    def prepare(self, texts: list[str]) -> None:
        """Notes where the base puts each text, and moves the origin to their middle, which spreads the cosines."""
        texts = sorted(set(texts), key=len)
        vectors = torch.cat([self.pooled(texts[at : at + 64]) for at in range(0, len(texts), 64)])
        self.centre.copy_(0.9 * vectors.mean(0))
        self.untrained = dict(zip(texts, functional.normalize(vectors - self.centre), strict=True))

    def loss(self, batch: Batch) -> Tensor:
        """Each request must pick its entry from all of the desk's, or none."""
        entries, asked = batch.desk.entries, {query.label for query in batch.queries}
        keys = [key for key, entry in entries.items() if entry.examples or key in asked]
        texts = [random.choice(list(texts_of(entries[key]))) for key in keys for _ in range(2)]
        queries = [query.in_context for query in batch.queries]
        vectors = functional.normalize(torch.cat([self.pooled(queries), self.pooled(texts)]) - self.centre)
        similarity = vectors[: len(queries)] @ vectors[len(queries) :].T
        logits = (SHARPNESS * similarity).view(len(queries), len(keys), 2).logsumexp(2)
        wanted = torch.tensor(
            [keys.index(query.label) if query.label in keys else len(keys) for query in batch.queries]
        )
        choosing = functional.cross_entropy(functional.pad(logits, (0, 1), value=SHARPNESS * NO_MATCH), wanted)
        before = torch.stack([self.untrained[text] for text in queries + texts])
        return torch.stack([choosing, KEEPING * functional.mse_loss(vectors @ vectors.T, before @ before.T)])


def epoch(desks: list[Desk], english_only: bool, chance: random.Random) -> list[Batch]:
    batches = []
    for desk in desks:
        queries = [query for query in desk.queries() if query.language == "en" or not english_only]
        chance.shuffle(queries)
        count = len(queries) // QUERIES_IN_BATCH + 1
        batches += [Batch(desk, queries[first::count]) for first in range(count)]
    return chance.sample(batches, len(batches))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=("multilingual", "english"))
    parser.add_argument("output", type=Path)
    parser.add_argument("--epochs", type=int, default=1)
    options = parser.parse_args()
    torch.manual_seed(0)
    random.seed(0)
    matcher, desks, chance = Matcher(bases.MODELS[options.model][0]), load_desks(), random.Random(0)
    batches = [batch for _ in range(options.epochs) for batch in epoch(desks, matcher.base.mpnet, chance)]
    texts = [text for desk in desks for entry in desk.entries.values() for text in texts_of(entry)]
    matcher.eval().prepare(texts + [query.in_context for batch in batches for query in batch.queries])
    if batches:
        fit(matcher, batches, matcher.loss, rate=1e-3)
    else:
        matcher.layers.requires_grad_(False)
    save(matcher, options.output)


if __name__ == "__main__":
    main()
