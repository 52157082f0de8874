"""Trains the verifier, a cross-encoder, on "does this reply settle what is asked at this word?"."""

import argparse
import random
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.reader.remembering import Remembering
from replygate.adapters.encoders import bases
from replygate.adapters.encoders.local import load_encoder
from replygate.adapters.encoders.tokens import Pieces
from replygate.core.reading.encoder import VERDICTS
from training.contrasts import Contrast, contrasts
from training.corpus import load_desks
from training.network import Network, fit, save

CONTRASTS_IN_BATCH = 12


class Verifier(Network):
    def __init__(self) -> None:
        super().__init__(bases.RERANKER, rank=24)
        self.hidden, self.scores = nn.Linear(self.width, self.width), nn.Linear(self.width, len(VERDICTS))
        with torch.no_grad():
            for layer, name in ((self.hidden, "dense"), (self.scores, "out_proj")):
                for kind, parameter in layer.named_parameters():
                    parameter.copy_(self._tensors[f"classifier.{name}.{kind}"])
        self.tokenizer = Pieces(bases.MULTILINGUAL.download(bases.PIECES))

    def loss(self, batch: list[Contrast]) -> Tensor:
        pairs = [self.tokenizer.pair(one.scene, offer.text) for one in batch for offer in one.offers]
        states = iter(self.encode([pair.ids for pair in pairs]).split([len(pair.ids) for pair in pairs]))
        offsets = iter(pair.offsets for pair in pairs)
        judging, choosing = [], []
        for one in batch:
            verdicts = []
            for offer in one.offers:
                rows, ends = next(states), [end - 1 for _, end in next(offsets)]
                logits = self.scores(self.hidden(rows[: 1 + len(ends)]).tanh())
                logits = (logits[0] + logits[1:]) / 2
                spans = [logits[[end in places for end in ends]] for places in one.requests]
                judging += [_judged(*pair) for pair in zip(spans, offer.verdicts, strict=True) if len(pair[0])]
                verdicts.append(spans[0][:, 0].mean())
            if one.offers[0].verdicts[0][0] and len(spans[0]):
                choosing.append(-torch.stack(verdicts).log_softmax(0)[0])
        return torch.cat([torch.stack(judging).mean(0), (sum(choosing) / len(batch) + torch.zeros(1)) / 2])


def _judged(logits: Tensor, wanted: tuple[bool | None, ...]) -> Tensor:
    known = torch.tensor([weight * (one is not None) for weight, one in zip((1.0, 0.4), wanted, strict=True)])
    targets = torch.tensor([float(bool(one)) for one in wanted]).expand_as(logits)
    return known * functional.binary_cross_entropy_with_logits(logits, targets, reduction="none").mean(0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--epochs", type=int, default=2)
    options = parser.parse_args()
    torch.manual_seed(0)
    encoder, chance, batches = Remembering(load_encoder()), random.Random(0), []
    for _ in range(options.epochs):
        found = [contrast for desk in load_desks() for contrast in contrasts(desk, encoder.embed, chance)]
        found.sort(key=lambda one: (len(one.scene) + len(one.offers[0].text)) * chance.uniform(0.8, 1.2))  # pads less
        epoch = [found[at : at + CONTRASTS_IN_BATCH] for at in range(0, len(found), CONTRASTS_IN_BATCH)]
        batches += chance.sample(epoch, len(epoch))
    verifier = Verifier()
    fit(verifier, batches, verifier.loss, rate=1e-3)
    save(verifier, options.output)


if __name__ == "__main__":
    main()
