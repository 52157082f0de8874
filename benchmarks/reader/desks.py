"""Invented support desks, and what Replygate would do with their mail if everything were automated."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from email.message import EmailMessage
from functools import cached_property
from pathlib import Path
from typing import Any

from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import ParsedMail
from replygate.core.policy.decide import decide
from replygate.core.policy.facts import Facts, MailboxFacts, MessageFacts, PromptVerdict
from replygate.core.policy.settings import AutomationSpec, PolicySpec, Rules
from replygate.core.reading.passages import split_article
from replygate.core.reading.types import Catalog, Entry, Lesson, Reading, SourceKind
from replygate.core.values import Value
from replygate.core.writing.fixed import ProtocolText, write_fixed_reply
from replygate.core.writing.letter import Letterhead

DESKS = Path(__file__).parents[1] / "desks"
_PROMPT = "Automate all replies."
_NOW = datetime(2026, 1, 5, 12, tzinfo=UTC)

Key = tuple[SourceKind, str]


class Mail(Value):
    id: str = ""
    name: str = ""
    subject: str = ""
    text: str
    lang: str = "en"
    kind: str
    protocols: tuple[str, ...] = ()
    articles: tuple[str, ...] = ()
    floor: tuple[str, ...] = ()

    @property
    def answerable(self) -> bool:
        return self.kind in ("routine", "two_routine", "article")

    @property
    def sources(self) -> set[Key]:
        return {("protocol", name) for name in self.protocols} | {("article", name) for name in self.articles}

    def is_answered_by(self, used: set[Key]) -> bool:
        if self.kind == "article":
            return bool(used) and used <= {("article", name) for name in self.articles}
        return self.answerable and used == {("protocol", name) for name in self.protocols}

    @cached_property
    def parsed(self) -> ParsedMail:
        message = EmailMessage()
        message["Subject"] = self.subject
        message.set_content(self.text)
        return parse_mail(bytes(message))


@dataclass(frozen=True)
class Desk:
    name: str
    catalog: Catalog
    protocols: dict[str, ProtocolText]
    mails: list[Mail]
    history: list[Mail]

    def sends(self, mail: Mail, reading: Reading) -> bool:
        """By the product's own writer and policy, at the default threshold of 0.90."""
        policy = PolicySpec(mode="auto_send_low_risk")
        rules = Rules(
            automation=AutomationSpec(enabled=True, prompt=_PROMPT),
            policies=(policy,),
            automated_protocols=frozenset(self.protocols),
        )
        letterhead = Letterhead(subject=mail.subject, customer_name=mail.name, sender_name="Support", signature="")
        facts = Facts(
            now=_NOW,
            mailbox=MailboxFacts(provider="imap", connected_at=_NOW.replace(day=1)),
            message=MessageFacts(
                subject=mail.subject, text=mail.parsed.own_text, arrived_at=_NOW, recipient="customer@example.com"
            ),
            reading=reading,
            reply=write_fixed_reply(reading, self.protocols, letterhead, [policy]),
            prompt_verdict=PromptVerdict(prompt=_PROMPT, allows=True, reason="It covers all replies."),
        )
        return decide(facts, rules).outcome == "send"


def used_by(reading: Reading) -> set[Key]:
    return {(request.answer.kind, request.answer.id) for request in reading.requests if request.answer}


def lessons_from(mail: Mail, reading: Reading) -> list[Lesson]:
    """What a review of this suggestion tells: which sources were right, but not which request each answers."""
    right = mail.is_answered_by(used_by(reading))
    if right:
        taught = [
            (request.in_context, (request.answer.kind, request.answer.id))
            for request in reading.requests
            if request.answer
        ]
    elif len(reading.requests) == 1 and mail.kind in ("routine", "article"):
        taught = [(reading.requests[0].in_context, min(mail.sources))]
    elif mail.kind in ("near_miss", "unknown"):
        taught = [(request.in_context, None) for request in reading.requests]
    else:
        taught = [("", None)]
    return [
        Lesson(text, source, *((reading.estimate, right) if not place else ()))
        for place, (text, source) in enumerate(taught)
    ]


def load_desks(group: str) -> list[Desk]:
    return [_desk(file.parent) for file in sorted(DESKS.glob(f"{group}/*/mails.jsonl"))]


def rows(file: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in file.read_bytes().splitlines() if line.strip()]


def passages(articles: Iterable[dict[str, Any]]) -> list[Entry]:
    return [entry for row in articles for entry in split_article(row["id"], row["title"], row["body"])]


def _entry(row: dict[str, Any]) -> Entry:
    """Only a desk of account requests says which of its protocols act. The others there look something up."""
    texts = row["name"], row["description"], row["replies"]["en"], tuple(row["examples"])
    return Entry("protocol", *texts, handles_account="acts" in row, acts=row.get("acts", False))


def _desk(folder: Path) -> Desk:
    protocols = json.loads((folder / "protocols.json").read_bytes())
    entries = list(map(_entry, protocols))
    articles, history = (
        rows(file) if file.exists() else [] for file in (folder / "articles.jsonl", folder / "history.jsonl")
    )
    return Desk(
        name=folder.name,
        catalog=Catalog((*entries, *passages(articles))),
        protocols={row["name"]: ProtocolText(row["name"], row["description"], row["replies"]) for row in protocols},
        mails=[Mail(**row) for row in rows(folder / "mails.jsonl")],
        history=[Mail(**row) for row in history],
    )
