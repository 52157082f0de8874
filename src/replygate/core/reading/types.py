"""What a reader is given, and what it makes of a message."""

from dataclasses import dataclass
from typing import Literal, get_args

from replygate.core.values import Value

FloorIntent = Literal["bug", "feature", "legal", "billing_dispute", "security", "refund", "escalation"]
Intent = Literal["faq", "qa", "status", "account", "sales", "thanks", "other", FloorIntent]
FLOOR: frozenset[Intent] = frozenset(get_args(FloorIntent))
INTENTS: tuple[Intent, ...] = get_args(Intent)

Risk = Literal["low", "medium", "high"]
NextStep = Literal["answer", "ask_follow_up", "ask_owner", "hand_over", "no_reply"]
SourceKind = Literal["protocol", "article", "thread"]
SpanLabel = Literal["request", "abuse", "injection", "human", FloorIntent]


@dataclass(frozen=True)
class Entry:
    """Something that can answer a request: a protocol, one passage of an article, or a resolved thread."""

    kind: SourceKind
    id: str
    title: str  # a protocol's description, an article's title, a thread's subject
    answer: str  # a protocol's reply or instructions, the passage, the team's reply
    examples: tuple[str, ...] = ()  # a protocol's examples; a thread's question
    heading: str = ""  # a passage's own heading
    category: str | None = None
    handles_account: bool = False  # it has a lookup or action, so it may answer about the sender's own account
    acts: bool = False  # it has an action

    @property
    def as_text(self) -> str:
        return ". ".join(filter(None, (self.title, self.heading, self.answer)))


@dataclass(frozen=True)
class CategoryEntry:
    name: str
    description: str = ""
    examples: tuple[str, ...] = ()


@dataclass(frozen=True)
class Lesson:
    """A person's verdict on one request."""

    request: str
    answered_by: tuple[SourceKind, str] | None  # None teaches "none of these"
    estimate: float | None = None  # the Reading.estimate of the suggestion, to calibrate on
    was_right: bool | None = None  # whether that suggestion went out unchanged


@dataclass(frozen=True)
class Catalog:
    """All that one mailbox can answer from."""

    entries: tuple[Entry, ...] = ()
    categories: tuple[CategoryEntry, ...] = ()
    lessons: tuple[Lesson, ...] = ()


class Span(Value):
    label: SpanLabel
    field: Literal["subject", "text", "elsewhere"]  # text is ParsedMail.own_text; elsewhere is quoted or hidden
    start: int
    end: int
    score: float


class Candidate(Value):
    kind: SourceKind
    id: str
    title: str
    score: float  # the chance that it is the right match
    passage: str = ""  # for an article or a thread: the text that would answer


class Request(Value):
    text: str
    in_context: str = ""  # with the words around it, as it was matched; this is what a Lesson should hold
    candidates: tuple[Candidate, ...] = ()  # the best few, best first
    answer: Candidate | None = None  # the one to reply with; None leaves the request open
    personal: bool = False  # it needs the sender's own account, or the usual answer was tried


class Reading(Value):
    language: str  # ISO 639-1
    category: str | None = None
    possible_categories: tuple[str, ...] = ()  # every category that it may belong to, the best included
    intents: tuple[Intent, ...] = ()
    requests: tuple[Request, ...] = ()
    spans: tuple[Span, ...] = ()
    candidates: tuple[Candidate, ...] = ()  # the three best over all requests, even when none is used
    abusive: bool = False
    injection: bool = False
    human_requested: bool = False
    needs_account: bool = False  # a request is personal, and no matched protocol handles that
    rests_on_attachment: bool = False
    estimate: float = 0.0  # the confidence before the organization's own reviews calibrate it
    confidence: float = 0.0  # the chance that a careful operator would send the reply unchanged
    doubt: str = ""  # why the sender may not want done what was matched

    @property
    def floor_intents(self) -> tuple[Intent, ...]:
        return tuple(intent for intent in self.intents if intent in FLOOR)
