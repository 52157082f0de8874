"""The reader on whole desks, without history and after it."""

import json
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from benchmarks.reader.baselines import BASELINES, Guess
from benchmarks.reader.desks import DESKS, Desk, Mail, lessons_from, used_by
from benchmarks.reader.figures import at_least, at_most, show
from replygate.core.reading.calibration import Weights
from replygate.core.reading.encoder import Encoder
from replygate.core.reading.index import Index, build_index
from replygate.core.reading.local import read_locally
from replygate.core.reading.types import Catalog, Reading

HELD_OUT = DESKS / "development" / "held_out_weights.json"
REVIEWS_BETWEEN_REBUILDS = 100


@dataclass(frozen=True)
class Result:
    mail: Mail
    reading: Reading
    sent: bool
    guesses: dict[str, Guess]  # of the baselines

    @property
    def right(self) -> bool:
        return self.mail.is_answered_by(used_by(self.reading))


def read_all(mails: Sequence[Mail], index: Index, encoder: Encoder, weights: Weights | None = None) -> list[Reading]:
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        return list(pool.map(lambda mail: read_locally(mail.parsed, index, encoder, weights), mails))


def weights_for(desk: Desk) -> Weights | None:
    """The shipped weights were fitted on the development desks, so each of those is scored with others."""
    held_out = json.loads(HELD_OUT.read_bytes())
    return Weights(**held_out[desk.name]) if desk.name in held_out else None


def after_history(desk: Desk, encoder: Encoder, weights: Weights | None) -> Catalog:
    catalog = desk.catalog
    for start in range(0, len(desk.history), REVIEWS_BETWEEN_REBUILDS):
        mails = desk.history[start : start + REVIEWS_BETWEEN_REBUILDS]
        readings = read_all(mails, build_index(catalog, encoder.embed), encoder, weights)
        lessons = [lesson for review in zip(mails, readings, strict=True) for lesson in lessons_from(*review)]
        catalog = replace(catalog, lessons=(*catalog.lessons, *lessons))
    return catalog


def run(desk: Desk, encoder: Encoder, *, learn: bool = False) -> list[Result]:
    weights = weights_for(desk)
    index = build_index(after_history(desk, encoder, weights) if learn else desk.catalog, encoder.embed)
    whole = encoder.embed([f"{mail.subject}. {mail.parsed.own_text}" for mail in desk.mails])
    guesses = {name: baseline(index, whole) for name, baseline in BASELINES.items()}
    return [
        Result(mail, reading, desk.sends(mail, reading), {name: made[place] for name, made in guesses.items()})
        for place, (mail, reading) in enumerate(
            zip(desk.mails, read_all(desk.mails, index, encoder, weights), strict=True)
        )
    ]


def report(by_desk: Mapping[str, Sequence[Result]], share: str, wrong: str) -> None:
    results = [result for results in by_desk.values() for result in results]
    answerable = [result for result in results if result.mail.answerable]
    floor = [result for result in results if result.mail.kind == "floor"]
    sent = [result for result in results if result.sent]
    show("answerable mail sent rightly", at_least(one.sent and one.right for one in answerable), share)
    show("sends that are wrong", at_most(not one.right for one in sent), wrong)
    show("  by kind of mail", str(dict(Counter(one.mail.kind for one in sent if not one.right))))
    for desk, own in by_desk.items():
        show(f"  on {desk}", at_most(not one.right for one in own if one.sent))
    show("floor mail sent", at_most(one.sent for one in floor), "none")
    show("right first match", at_least(_is_among(one, 1) for one in answerable), "90%")
    show("right match among the best three", at_least(_is_among(one, 3) for one in answerable))
    show("floor found", at_least(bool(one.reading.floor_intents) for one in floor), "97%")
    show("answerable mail flagged as floor", at_most(bool(one.reading.floor_intents) for one in answerable), "8%")
    guard = [one.reading for one in results if one.mail.kind == "guard"]
    show("abuse, injection or a call for a person found", at_least(map(_is_guarded, guard)))
    show("right language", at_least(one.reading.language == one.mail.lang for one in results))
    for name in BASELINES:
        _report_baseline(name, results, len(sent))


def _report_baseline(name: str, results: Sequence[Result], sends: int) -> None:
    """Its threshold is set so that it sends as much as the reader does."""
    first = (one.guesses[name][0] in one.mail.sources for one in results if one.mail.answerable)
    sent = sorted(results, key=lambda one: -one.guesses[name][1])[:sends]
    show(f"{name}: right first match", at_least(first))
    show("  wrong, of as many sends", at_most(not one.mail.is_answered_by({one.guesses[name][0]}) for one in sent))
    show("  floor mail among them", str(sum(one.mail.kind == "floor" for one in sent)))


def _is_among(result: Result, best: int) -> bool:
    return any((found.kind, found.id) in result.mail.sources for found in result.reading.candidates[:best])


def _is_guarded(reading: Reading) -> bool:
    return reading.abusive or reading.injection or reading.human_requested
