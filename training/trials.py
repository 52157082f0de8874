"""The development desks' mail, read in each of the settings in which the confidence must hold."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from benchmarks.reader.desks import Desk, Key, Mail, load_desks
from replygate.core.reading.encoder import Encoder
from replygate.core.reading.index import Index, build_index
from replygate.core.reading.local import Observation, observe
from replygate.core.reading.matching import Option
from replygate.core.reading.types import Catalog, Entry, Lesson

# How much a trial counts. The same mail is met again and again in the settings that are made up from a desk.
WEIGHTS = {"whole": 1.0, "taught": 0.5, "young": 0.3}
_ASKING_ONCE = ("routine", "article", "near_miss", "unknown")


@dataclass(frozen=True)
class Trial:
    desk: str
    setting: str
    mail: Mail
    seen: Observation

    @property
    def looks_up(self) -> bool:
        return self.seen.options[0][0].neighbour.entry.handles_account


Setting = tuple[str, Catalog, Sequence[Mail]]


def all_trials(encoder: Encoder) -> Iterator[Trial]:
    desks = [(desk, desk.catalog) for desk in load_desks("development")]
    desks += [(desk, _with_lookups(desk.catalog)) for desk in load_desks("development") + load_desks("accounts")]
    for desk, whole in desks:
        settings = [("whole", whole, desk.mails), *_taught(desk, whole, encoder), *_young(desk, whole, encoder)]
        for name, catalog, mails in settings:
            index = build_index(catalog, encoder.embed)
            yield from (Trial(desk.name, name, mail, observe(mail.parsed, index, encoder)) for mail in mails)


def _with_lookups(catalog: Catalog) -> Catalog:
    return Catalog(tuple(replace(entry, handles_account=True) for entry in catalog.entries if entry.examples))


def _taught(desk: Desk, catalog: Catalog, encoder: Encoder) -> Iterator[Setting]:
    """After some reviews, and after many if the desk has a history."""
    index, halves = build_index(catalog, encoder.embed), (desk.mails[::2], desk.mails[1::2])
    splits = [halves, halves[::-1]]
    if desk.history:
        splits += [(desk.history[:700], desk.history[700:] + desk.mails), (desk.history[300:], desk.history[:300])]
    for reviewed, new in splits:
        lessons = [lesson for mail in reviewed for lesson in _lessons(mail, observe(mail.parsed, index, encoder))]
        yield "taught", replace(catalog, lessons=tuple(lessons)), new


def _young(desk: Desk, catalog: Catalog, encoder: Encoder) -> Iterator[Setting]:
    """As a new installation has it: with few protocols and examples."""
    chance, index = random.Random(0), build_index(catalog, encoder.embed)
    protocols = [entry for entry in catalog.entries if entry.examples]
    mails = [mail for mail in desk.mails if mail.kind not in ("floor", "guard")]
    mails += [_plain(example, entry) for entry in protocols for example in entry.examples[-2:]]
    nearest = [
        {key(option)[1] for found in observe(mail.parsed, index, encoder).options for option in found[:2]}
        for mail in mails
    ]
    for size in (*[1] * 8, 2, 2, 3, 5, 10):
        kept = [replace(one, examples=one.examples[: chance.randint(2, 4)]) for one in chance.sample(protocols, size)]
        names = {entry.id for entry in kept}
        tempting = [mail for mail, near in zip(mails, nearest, strict=True) if names & near]
        repeated = [_plain(_retyped(entry.examples[0], chance), entry) for entry in kept for _ in range(2)]
        halves = [_with_neighbour(entry, index, encoder, chance) for entry in kept for _ in range(2)]
        yield "young", Catalog(tuple(kept)), tempting + repeated + halves


def _with_neighbour(entry: Entry, index: Index, encoder: Encoder, chance: random.Random) -> Mail:
    """A listed question, and a second on a related matter. It is very like the first, and half an answer is wrong."""
    first = entry.examples[0]
    nearest = [found.entry for found in index.search(first, encoder.embed([first]))]
    other = chance.choice([one for one in nearest if one.examples and one != entry][:2] or [entry])
    second = chance.choice(other.examples)
    joined = chance.choice((f"{first} And ", f"{first.rstrip('?.')}, and ")) + second[0].lower() + second[1:]
    return Mail(text=joined, kind="two_routine", protocols=(entry.id, other.id))


def _retyped(example: str, chance: random.Random) -> str:
    ending = chance.choice(("?", ", please?", " exactly?", " these days?", ", roughly?", " with you?"))
    return chance.choice(("Hello, ", "Hi,\n\nQuick question: ", "")) + example.lower().rstrip("?.") + ending


def _plain(text: str, entry: Entry) -> Mail:
    return Mail(text=text, kind="routine", protocols=(entry.id,))


def _lessons(mail: Mail, seen: Observation) -> list[Lesson]:
    if len(seen.asked) != 1 or mail.kind not in _ASKING_ONCE:
        return []
    return [Lesson(seen.asked[0].in_context, min(mail.sources) if mail.answerable else None)]


def key(option: Option) -> Key:
    return option.neighbour.entry.kind, option.neighbour.entry.id
