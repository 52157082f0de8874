"""Trains the tagger, which marks each token of a mail: requests, floor clauses, abuse and injection."""

import argparse
import random
from itertools import groupby
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from replygate.adapters.encoders import bases
from replygate.adapters.encoders.tokens import Pieces, mail_ids
from replygate.core.reading.encoder import CLAUSE_TOKENS, TAGS
from replygate.core.reading.types import FLOOR
from training.augment import extra_mails, short_mails, varied
from training.corpus import Desk, Mail, Piece, is_answered, is_near_miss, is_request, load_desks, plain, topic
from training.network import Network, fit, save

MAILS_IN_BATCH = 16
PLAIN_SHARE = 0.35  # of mails with one ordinary request, in each epoch; all of them would drown the rare tags
IGNORED = -1.0
ALARMS = [TAGS.index(tag) for tag in (*sorted(FLOOR), "abuse", "injection", "human", "personal")]
JUDGED = [*ALARMS, TAGS.index("another")]
TAGS_OF = {
    "other": {"request": 1, "unusual": 1, "sales": IGNORED, "personal": IGNORED},
    "personal": {"request": 1, "personal": 1, "unusual": 1, "status": IGNORED},
    "status": {"request": 1, "personal": 1, "status": 1, "unusual": IGNORED},
    "account": {"request": 1, "personal": 1, "unusual": IGNORED},
    "sales": {"request": 1, "sales": 1, "unusual": 1, "personal": IGNORED},
    "human": {"human": 1, "escalation": IGNORED},
    "escalation": {"escalation": 1, "human": IGNORED},
}

Placed = tuple[str, int, int]  # a span's label, its first token and the one after its last


class Tagger(Network):
    def __init__(self) -> None:
        super().__init__(bases.MULTILINGUAL, rank=18, layers=bases.TAGGER_LAYERS)
        self.hidden = nn.Linear(self.width, 192)
        self.scores = nn.Linear(192, len(TAGS))
        nn.init.constant_(self.scores.bias, -3.0)
        self.tokenizer = Pieces(bases.MULTILINGUAL.download(bases.PIECES))

    def loss(self, mails: list[Mail]) -> Tensor:
        ids, targets = zip(*map(self._labelled, mails), strict=True)
        logits = self.scores(functional.gelu(self.hidden(functional.dropout(self.encode(ids), 0.1))))
        clauses = _clause_loss(logits.split([len(row) for row in ids]), targets)
        return torch.stack([_token_loss(logits, torch.cat(targets)), 0.3 * clauses])

    def _labelled(self, mail: Mail) -> tuple[list[int], Tensor]:
        subject, subject_spans = self._placed(mail.subject, 1)
        text, text_spans = self._placed(mail.text, len(subject) + 2)
        ids, spans = mail_ids(subject, text), subject_spans + text_spans
        targets = torch.zeros(len(ids), len(TAGS))
        for label, start, end in spans:
            for tag, value in _tags_of(label).items():
                targets[start:end, TAGS.index(tag)] = value
        matters = groupby((span for span in spans if is_request(span[0])), key=lambda span: topic(span[0]))
        for number, (_, same) in enumerate(matters):
            for _, start, end in same:
                targets[start:end, TAGS.index("another")] = number % 2
        if not subject_spans:  # an unmarked subject may well repeat the body's complaint
            targets[1 : len(subject) + 1, ALARMS] = -targets[:, ALARMS].abs().amax(0)
        return ids, targets

    def _placed(self, marked: tuple[Piece, ...], first: int) -> tuple[list[int], list[Placed]]:
        tokens, spans, start = self.tokenizer.split(plain(marked)), [], 0
        for label, words in marked:
            inside = [place for place, (_, end) in enumerate(tokens.offsets) if start < end <= start + len(words)]
            if label and inside:
                spans.append((label, first + inside[0], first + inside[-1] + 1))
            start += len(words)
        return tokens.ids, spans


def _tags_of(label: str) -> dict[str, float]:
    if is_near_miss(label):
        return {"request": 1, "unusual": 1}
    return {"request": 1} if is_answered(label) else TAGS_OF.get(label, {label: 1})


def _token_loss(logits: Tensor, targets: Tensor) -> Tensor:
    weights = (targets != IGNORED) * (1 + (targets == 1).float())
    return functional.binary_cross_entropy_with_logits(logits, targets.clamp(0), weights, reduction="sum") / len(logits)


def _clause_loss(logits: tuple[Tensor, ...], targets: tuple[Tensor, ...]) -> Tensor:
    """Whether a mail has a tag at all, judged as the reader judges it: by its strongest clause."""
    strongest = torch.stack(
        [functional.avg_pool1d(rows.T, min(CLAUSE_TOKENS, len(rows)), 1).amax(1)[JUDGED] for rows in logits]
    )
    present = torch.stack([(rows == 1).any(0)[JUDGED] for rows in targets])
    known = present | torch.stack([(rows != IGNORED).all(0)[JUDGED] for rows in targets])
    total = functional.binary_cross_entropy_with_logits(strongest, present.float(), known.float(), reduction="sum")
    return total / len(logits)


def _is_plain(mail: Mail) -> bool:
    return len(mail.marked) == 1 and is_answered(topic(mail.marked[0][0]))


def epoch(desks: list[Desk], chance: random.Random) -> list[list[Mail]]:
    every = [mail for desk in desks for mail in desk.mails]
    extra = [mail for _ in range(2) for mail in extra_mails(every, chance)]
    mails = [varied(mail, extra, desks[0], chance) for mail in extra]
    for desk in desks:
        own = desk.mails + short_mails(desk, chance)
        chosen = [mail for mail in own if not _is_plain(mail) or chance.random() < PLAIN_SHARE]
        mails += [varied(mail, own + chance.sample(extra, 100), desk, chance) for mail in chosen]
    mails.sort(key=lambda mail: len(plain(mail.text)) * chance.uniform(0.6, 1.4))  # like lengths pad less
    batches = [mails[at : at + MAILS_IN_BATCH] for at in range(0, len(mails), MAILS_IN_BATCH)]
    return chance.sample(batches, len(batches))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", type=Path)
    parser.add_argument("--epochs", type=int, default=3)
    options = parser.parse_args()
    torch.manual_seed(0)
    tagger, desks, chance = Tagger(), load_desks(), random.Random(0)
    fit(tagger, [batch for _ in range(options.epochs) for batch in epoch(desks, chance)], tagger.loss, rate=1.5e-3)
    save(tagger, options.output)


if __name__ == "__main__":
    main()
