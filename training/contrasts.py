"""What the verifier learns from: one request beside a reply that settles it, and beside some that just fail to.

A reply loses the fact that a request needs, or gains the one that a near miss lacks. So the same request is met with
both verdicts, and only a comparison with the reply can tell them apart.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from replygate.core.reading.encoder import Embed
from replygate.core.reading.vectors import compare
from replygate.core.reading.verdicts import offer, scene_of
from training.augment import with_request
from training.corpus import Desk, Mail, is_answered, is_near_miss, is_request, plain, topic

UNCONTRASTED_SHARE = 0.35  # of mails that name no facts, in each epoch; they teach less


@dataclass(frozen=True)
class Offer:
    text: str
    verdicts: list[tuple[bool | None, bool | None]]  # for each request, one of each of VERDICTS; None is not known


@dataclass(frozen=True)
class Contrast:
    scene: str
    requests: list[range]  # their places in the scene; the offers are chosen for the first
    offers: list[Offer]  # if one settles that request, it is the first


def contrasts(desk: Desk, embed: Embed, chance: random.Random) -> Iterator[Contrast]:
    shelf = _Shelf(desk, embed, chance)
    examples = [(label, chance.choice(entry.examples)) for label, entry in desk.entries.items() if entry.examples]
    for mail in [*desk.mails, *(Mail((), (example,), "en") for example in examples)]:
        if not (mail.needs or mail.missing or chance.random() < UNCONTRASTED_SHARE):
            continue
        if len(mail.marked) == 1 and chance.random() < 0.15:
            mail = with_request(mail, desk.mails, chance)
        if requests := list(_requests(mail)):
            chance.shuffle(requests)
            scene = scene_of(plain(mail.subject), plain(mail.text), *requests[0][1:])
            labels, places = [label for label, *_ in requests], [scene.places(*at) for _, *at in requests]
            words = scene.text[places[0].start : places[0].stop]
            yield Contrast(scene.text, places, shelf.offers(mail, labels, words))


def _requests(mail: Mail) -> Iterator[tuple[str, bool, int, int]]:
    for marked in (mail.subject, mail.text):
        start = 0
        for label, words in marked:
            if is_request(label):
                yield label, marked is mail.subject, start, start + len(words.rstrip())
            start += len(words)


class _Shelf:
    """A desk's entries, with the facts that they could have stated as well."""

    def __init__(self, desk: Desk, embed: Embed, chance: random.Random) -> None:
        self.desk, self.embed, self.chance = desk, embed, chance
        self.vectors = embed([f"{entry.title}. {entry.heading}" for entry in desk.entries.values()])
        self.spare = defaultdict(list)
        for mail in desk.mails:
            for label in {label for label, _ in mail.marked if is_near_miss(label)}:
                self.spare[topic(label)].append(mail.missing)

    def offers(self, mail: Mail, labels: list[str], words: str) -> list[Offer]:
        key = topic(labels[0])
        if key not in self.desk.entries:
            return [self._offer(mail, labels, near, self.desk.facts[near]) for near in self._nearest(words)[:1]]
        facts, entry = self.desk.facts[key], self.desk.entries[key]
        needed = [mail.missing] if is_near_miss(labels[0]) else [facts[at] for at in sorted(mail.needs.get(key, ()))]
        rivals = [near for near in self._nearest(f"{entry.title}. {entry.heading}") if near != key]
        rival = self.chance.choices(rivals[:4], (5, 3, 2, 1))[0]
        if entry.examples and is_answered(labels[0]) and self.chance.random() < 0.05:
            return [self._offer(mail, labels, one, []) for one in (key, rival)]  # a protocol may have no fixed reply
        wrong = self._offer(mail, labels, rival, self.desk.facts[rival])
        if not needed:
            return [self._offer(mail, labels, key, facts), wrong]
        spare = [fact for fact in self.spare[key] if fact != mail.missing]
        rest = [fact for fact in facts if fact not in needed]
        rest += self.chance.sample(spare, min(len(spare), self.chance.randint(0, 1)))
        lacking = [*rest, *self.chance.sample(needed, len(needed) - 1)]
        whole = [*self.chance.sample(rest, max(len(rest) - self.chance.randint(0, 2), 0)), *needed]
        offers = [self._offer(mail, labels, key, self.chance.sample(some, len(some))) for some in (whole, lacking)]
        return [*offers, wrong] if self.chance.random() < 0.4 else offers

    def _nearest(self, text: str) -> list[str]:
        keys = list(self.desk.entries)
        return [keys[at] for at in (-compare(self.vectors, self.embed([text])).overall[:, 0]).argsort()]

    def _offer(self, mail: Mail, labels: list[str], key: str, facts: list[str]) -> Offer:
        entry = replace(self.desk.entries[key], answer=" ".join(facts))
        stated = {at for at, fact in enumerate(self.desk.facts[key]) if fact in facts}
        needs = mail.needs.get(key, set(range(len(self.desk.facts[key]))))

        def verdict(label: str) -> tuple[bool | None, bool | None]:
            if topic(label) != key:
                return False, False if is_answered(topic(label)) else None
            return mail.missing in facts if is_near_miss(label) else needs <= stated or not facts, True

        return Offer(offer(entry, self.chance.choice(entry.examples or ("",))), list(map(verdict, labels)))
