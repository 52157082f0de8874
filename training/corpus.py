"""The training desks, whose mails mark their spans as [[label|words]]."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

from replygate.core.reading.passages import split_article
from replygate.core.reading.spans import in_context
from replygate.core.reading.types import Entry

HERE = Path(__file__).parent
_MARK = re.compile(r"\[\[([^|\]]+)\|(.*?)\]\]", re.DOTALL)
_NEEDS = re.compile(r"#\d(,\d)*$")

Piece = tuple[str, str]  # a label, empty for plain words, and the words


@dataclass(frozen=True)
class Query:
    label: str
    in_context: str
    language: str


@dataclass(frozen=True)
class Mail:
    subject: tuple[Piece, ...]
    text: tuple[Piece, ...]
    language: str = ""
    needs: dict[str, set[int]] = field(default_factory=dict)  # by label, the places of the facts that settle it
    missing: str = ""  # a fact that would settle its near miss

    @property
    def marked(self) -> list[Piece]:
        return [piece for piece in self.subject + self.text if piece[0]]

    def queries(self) -> Iterator[Query]:
        """Each request of the text, with the context that the reader would give it."""
        places = [place for place, (label, _) in enumerate(self.text) if is_request(label)]
        subject = plain(self.subject) if len(places) == 1 else ""
        for previous, place in pairwise([-1, *places]):
            label, words = self.text[place]
            after = plain(self.text[place + 1 :]) if place == places[-1] else ""
            yield Query(label, in_context(subject, plain(self.text[previous + 1 : place]), words, after), self.language)


@dataclass(frozen=True)
class Desk:
    name: str
    entries: dict[str, Entry]  # by the label of the requests that each answers
    facts: dict[str, list[str]]  # each entry's answer, in parts
    mails: list[Mail]

    def queries(self) -> list[Query]:
        wanted = {*self.entries, "other"}
        return [query for mail in self.mails for query in mail.queries() if query.label in wanted]


def pieces(marked: str) -> tuple[Piece, ...]:
    parts = _MARK.split(marked)
    found = [("", parts[0])]
    for label, words, after in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        found += [(_NEEDS.sub("", label), words), ("", after)]
    return tuple(piece for piece in found if piece[1])


def plain(marked: tuple[Piece, ...]) -> str:
    return "".join(words for _, words in marked)


def is_answered(label: str) -> bool:
    return label.startswith(("p:", "a:"))


def is_near_miss(label: str) -> bool:
    return label.startswith("n:")


def topic(label: str) -> str:
    """The label of the entry that a request is about, whether or not that settles it."""
    return f"{'a' if '#' in label else 'p'}:{label[2:]}" if is_near_miss(label) else label


def is_request(label: str) -> bool:
    return is_answered(label) or is_near_miss(label) or label in ("other", "personal", "status", "account", "sales")


def extras(name: str) -> list[str]:
    return [line.replace("\\n", "\n") for line in (HERE / "extras" / f"{name}.txt").read_text().splitlines()]


def load_desks() -> list[Desk]:
    return [_desk(file.parent) for file in sorted(HERE.glob("desks/*/mails.jsonl"))]


def _desk(folder: Path) -> Desk:
    protocols = {f"p:{row['name']}": row for row in json.loads((folder / "protocols.json").read_text())}
    entries = {
        label: Entry("protocol", row["name"], row["description"], " ".join(row["facts"]), (*row["examples"],))
        for label, row in protocols.items()
    }
    for row in _rows(folder / "articles.jsonl"):
        entries |= {f"a:{row['id']}#{entry.heading}": entry for entry in split_article(**row)}
    facts = {label: protocols[label]["facts"] if label in protocols else [one.answer] for label, one in entries.items()}
    return Desk(folder.name, entries, facts, list(map(_mail, _rows(folder / "mails.jsonl"))))


def _mail(row: dict[str, str]) -> Mail:
    needs: dict[str, set[int]] = {}
    for label, _ in _MARK.findall(row["subject"] + row["text"]):
        if found := _NEEDS.search(label):
            needs.setdefault(label[: found.start()], set()).update(int(at) - 1 for at in found[0][1:].split(","))
    return Mail(pieces(row["subject"]), pieces(row["text"]), row["lang"], needs, row.get("missing", ""))


def _rows(file: Path) -> list[dict[str, str]]:
    return [json.loads(line) for line in file.read_text().splitlines() if line] if file.exists() else []
