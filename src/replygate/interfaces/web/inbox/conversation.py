"""A thread's messages, notes and unfinished sends, in the order that they happened."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from django.core.cache.backends.locmem import LocMemCache
from django.db.models.functions import Left

from replygate.apps.cases.answering import files_of
from replygate.apps.cases.models import Case, Note, Reply
from replygate.apps.cases.thread_state import in_answering_order, without_asides
from replygate.apps.inbox.models import Message, RawMessage, Thread
from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import Attachment, ParsedMail
from replygate.interfaces.web.inbox.explanation import Piece, flagged_text

SHOWN_MESSAGES = 20
SHOWN_CHARACTERS = 50_000
UNFINISHED = (Reply.State.QUEUED, Reply.State.SENDING, Reply.State.FAILED, Reply.State.UNKNOWN)

# An open thread is rendered every few seconds, and its raw mail may be 50 MB.
_extras_by_digest = LocMemCache("message-extras", {"TIMEOUT": 300})


@dataclass(frozen=True)
class Extras:
    """What only the raw mail holds."""

    mail: ParsedMail  # without its HTML, and with its texts cut
    has_html: bool
    has_images: bool


@dataclass(frozen=True)
class MessageEntry:
    at: datetime
    message: Message
    text: list[Piece]
    is_cut: bool
    extras: Extras | None
    case: Case | None
    reply: Reply | None  # what it was sent as, if it left through Replygate
    template = "inbox/message.html"


@dataclass(frozen=True)
class NoteEntry:
    at: datetime
    note: Note
    template = "inbox/note.html"


@dataclass(frozen=True)
class SendEntry:
    at: datetime
    reply: Reply
    template = "inbox/send.html"

    def files(self) -> Sequence[Attachment]:
        """Not while it is leaving, when the page is rendered every second."""
        return files_of(self.reply) if self.reply.state in (Reply.State.FAILED, Reply.State.UNKNOWN) else ()


class Conversation:
    def __init__(self, thread: Thread, *, whole: bool) -> None:
        messages = thread.messages.defer("text").annotate(shown_text=Left("text", SHOWN_CHARACTERS)).reverse()
        shown = list(messages if whole else messages[:SHOWN_MESSAGES])[::-1]
        self.hidden = thread.messages.count() - len(shown)
        self.cases = {
            case.message_id: case for case in thread.cases.filter(message__in=shown).select_related("suggestion")
        }
        replies = list(thread.replies.defer("raw").select_related("author__user"))
        sent_as = {reply.sent_message_id: reply for reply in replies}
        extras = _extras(shown)
        happened: list[MessageEntry | NoteEntry] = [
            *(self._entry(each, each.shown_text, extras.get(each.digest), sent_as.get(each.pk)) for each in shown),
            *(NoteEntry(note.created_at, note) for note in thread.notes.select_related("author__user")),
        ]
        sends = [
            SendEntry(reply.claimed_at or reply.created_at, reply) for reply in replies if reply.state in UNFINISHED
        ]
        self.entries = [*sorted(happened, key=lambda entry: entry.at), *sends]
        self.has_unfinished_send = bool(sends)
        by_people = [each for each in without_asides(in_answering_order(thread, shown)) if not each.machine]
        self.ends_with_ours = bool(by_people) and not by_people[-1].is_inbound

    def _entry(self, message: Message, text: str, extras: Extras | None, reply: Reply | None) -> MessageEntry:
        case = self.cases.get(message.pk)
        suggestion = case.suggestion if case else None
        # The reader's text may go beyond the stored one: by answers typed inside a quotation.
        is_flagged = suggestion and suggestion.stored_facts["reading"]["spans"] and len(text) < SHOWN_CHARACTERS
        pieces = flagged_text(suggestion.facts) if suggestion and is_flagged else [Piece(text)] * bool(text)
        return MessageEntry(message.arrived_at, message, pieces, len(text) == SHOWN_CHARACTERS, extras, case, reply)


def cached_mail(message: Message) -> ParsedMail:
    extras = _extras([message]).get(message.digest)
    return extras.mail if extras else ParsedMail()


def _extras(messages: Sequence[Message]) -> dict[str, Extras]:
    known: dict[str, Extras] = _extras_by_digest.get_many([message.digest for message in messages])
    missing = {message.pk: message.digest for message in messages if message.digest not in known}
    for raw in RawMessage.objects.filter(pk__in=missing).iterator(chunk_size=1):
        known[missing[raw.pk]] = extras = _read_extras(bytes(raw.content))
        _extras_by_digest.set(missing[raw.pk], extras)
    return known


def _read_extras(raw: bytes) -> Extras:
    mail = parse_mail(raw)
    own_text, quoted_text = mail.own_text[:SHOWN_CHARACTERS], mail.quoted_text[:SHOWN_CHARACTERS]
    slim = replace(mail, html="", hidden_text="", text=own_text, own_text=own_text, quoted_text=quoted_text)
    return Extras(slim, has_html=bool(mail.html), has_images="<img" in mail.html.lower())
