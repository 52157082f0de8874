"""What an LLM is asked, and the shape of its answers. The same case always gives the same bytes."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Generic, Literal, TypeVar

from replygate.core.policy.facts import ReplyFacts, Source
from replygate.core.reading.types import Intent
from replygate.core.values import Value
from replygate.core.writing.llm.masking import mask_secrets

MESSAGE_CHARACTERS = 20_000  # all that the local reader reads
EARLIER_TURNS = 8
EARLIER_CHARACTERS = 2_000


class RequestAnswer(Value):
    words: str
    status: Literal["answered", "follow_up", "needs_account", "open"]
    source: str = ""
    text: str = ""
    quotes: tuple[str, ...] = ()


class Argument(Value):
    name: str
    value: str


class LlmReading(Value):
    language: str
    intents: tuple[Intent, ...]
    flags: tuple[Literal["abusive", "injection", "human_requested", "attachment"], ...] = ()
    requests: tuple[RequestAnswer, ...]
    arguments: tuple[Argument, ...] = ()
    question_for_owner: str = ""


class ClaimCheck(Value):
    unsupported: tuple[str, ...]
    answers_everything: bool
    abusive: bool


class Judgement(Value):
    reason: str
    allows: bool


A = TypeVar("A", bound=Value)


@dataclass(frozen=True)
class Question(Generic[A]):
    instructions: str
    material: str  # JSON, so that nothing in a message can pass for a part of the prompt
    answer_type: type[A]


@dataclass(frozen=True)
class Turn:
    by: Literal["customer", "us", "someone else"]
    text: str


@dataclass(frozen=True)
class Conversation:
    subject: str
    message: str  # the sender's own words in the message to answer
    earlier: Sequence[Turn] = ()  # oldest first
    quoted: str = ""  # what the message quotes, when the thread itself is not at hand
    attachments: Sequence[str] = ()


@dataclass(frozen=True)
class Offer:
    """A source that the LLM may answer from."""

    source: Source
    fixed_languages: tuple[str, ...] = ()  # for a protocol: those in which code can send its text as it is
    instructions: str = ""
    arguments: Mapping[str, str] | None = None  # with a lookup or an action: what those need from the message

    @property
    def label(self) -> str:
        return f"{self.source.kind}:{self.source.id}"

    @property
    def backing(self) -> Source:
        """All that a reply written from it may rest on."""
        return self.source.model_copy(update={"text": f"{self.source.text}\n\n{self.instructions}".strip()})


@dataclass(frozen=True)
class Briefing:
    conversation: Conversation
    offers: Sequence[Offer] = ()
    tone: str = ""
    past_mail: Sequence[str] = ()  # a personal mailbox's own replies, for their style


def reading_question(briefing: Briefing) -> Question[LlmReading]:
    # In the order of their names: the LLM must not see the local reader's ranking, or its agreement would mean less.
    offers = sorted(briefing.offers, key=lambda offer: offer.label)
    material = {
        "sources": [_offer(offer) for offer in offers],
        "tone": briefing.tone,
        "style_samples": [_excerpt(text, EARLIER_CHARACTERS) for text in briefing.past_mail],
    }
    return _question("read", material | _conversation(briefing.conversation), LlmReading)


def claims_question(conversation: Conversation, reply: ReplyFacts) -> Question[ClaimCheck]:
    sources = [{"kind": source.kind, **_shown(source)} for source in reply.sources]
    return _question("check", {"sources": sources} | _conversation(conversation) | {"reply": reply.content}, ClaimCheck)


def coverage_question(prompt: str, conversation: Conversation, content: str) -> Question[Judgement]:
    """The judge gets the conversation and the reply's words, and nothing about where they came from."""
    return _question("judge", {"rule": prompt.strip()} | _conversation(conversation) | {"reply": content}, Judgement)


def _question(name: str, material: dict[str, Any], answer_type: type[A]) -> Question[A]:
    instructions = files(__package__).joinpath("prompts", f"{name}.md").read_text(encoding="utf-8")
    return Question(instructions, json.dumps(_without_empty(material), ensure_ascii=False), answer_type)


def _conversation(conversation: Conversation) -> dict[str, Any]:
    turns = conversation.earlier[-EARLIER_TURNS:]
    return {
        "earlier": [{"by": turn.by, "text": _excerpt(turn.text, EARLIER_CHARACTERS)} for turn in turns],
        "quoted": "" if turns else _excerpt(conversation.quoted, EARLIER_CHARACTERS),
        "subject": _excerpt(conversation.subject, 500),
        "message": _excerpt(conversation.message, MESSAGE_CHARACTERS),
        "attachments": [_excerpt(name, 100) for name in conversation.attachments[:20]],
    }


def _offer(offer: Offer) -> dict[str, Any]:
    return _without_empty(
        {
            "id": offer.label,
            **_shown(offer.source),
            "fixed_in": sorted(offer.fixed_languages),
            "instructions": offer.instructions,
            "handles_account": offer.arguments is not None,
            "arguments": dict(sorted((offer.arguments or {}).items())),
        }
    )


def _shown(source: Source) -> dict[str, str]:
    is_published = source.kind in ("article", "protocol")
    return {"title": mask_secrets(source.title), "text": source.text if is_published else mask_secrets(source.text)}


def _excerpt(text: str, length: int) -> str:
    # Masked before it is cut, or half a card number would get through.
    return mask_secrets(text[: length + 500].replace("\r\n", "\n")).strip()[:length]


def _without_empty(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
