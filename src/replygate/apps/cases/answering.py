"""An operator's replies: accepting, editing, rejecting, writing their own, and settling a send that went wrong."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from replygate.adapters.providers.base import SentCopy
from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, NotFoundError, RefusedError
from replygate.apps.cases import replies
from replygate.apps.cases.facts import Situation
from replygate.apps.cases.models import Case, Reply, Suggestion, Verdict
from replygate.apps.cases.operating import open_for_work
from replygate.apps.cases.outbox import record_sent
from replygate.apps.cases.thread_state import refresh_state
from replygate.apps.cases.verdicts import record_reply, record_verdict
from replygate.apps.inbox.access import access_thread
from replygate.apps.inbox.connections import why_it_cannot_send
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.inbox.storing import lock_mailbox
from replygate.core.mail.compose import ComposeError
from replygate.core.mail.headers import is_address
from replygate.core.mail.parse import attachment_content, parse_mail
from replygate.core.mail.types import Attachment, OutgoingFile

State = Reply.State
MOST_FILE_BYTES = 18 * 1024 * 1024  # as base64 this is just under the 25 MB that most servers take


@dataclass(frozen=True)
class Answer:
    """What a person typed. None keeps what the draft has."""

    body: str | None = None
    to: str | None = None
    cc: Sequence[str] | None = None
    files: Sequence[OutgoingFile] = ()
    kept_files: Collection[int] | None = None  # among the draft's own, by index


def revision(thread: Thread) -> str:
    """Changes when mail arrives or leaves, or the suggestion is rewritten: whenever a person should look again."""
    messages = thread.messages.filter(machine="").aggregate(last=Max("pk"))["last"]
    sends = thread.replies.exclude(state__in=[State.DRAFT, State.DISCARDED]).aggregate(last=Max("pk"))["last"]
    suggestion = current_suggestion(thread)
    return f"{messages or 0}.{sends or 0}.{suggestion.pk if suggestion else 0}"


def message_to_answer(thread: Thread) -> Message | None:
    inbound = thread.messages.filter(is_inbound=True)
    return inbound.filter(machine="").last() or inbound.last()


def current_suggestion(thread: Thread) -> Suggestion | None:
    case = Case.objects.filter(message=message_to_answer(thread)).select_related("suggestion").first()
    return case.suggestion if case else None


def open_suggestion(thread: Thread) -> Suggestion | None:
    """The current one, while no person has judged it and it has not gone out."""
    suggestion = current_suggestion(thread)
    if suggestion is None or Verdict.objects.filter(suggestion=suggestion).exists():
        return None
    return None if suggestion.replies.filter(state__in=replies.LEAVING).exists() else suggestion


def current_draft(thread: Thread) -> Reply | None:
    return thread.replies.filter(state=State.DRAFT).order_by("is_edited", "pk").last()


@transaction.atomic
def send_reply(actor: Actor, thread_id: int, seen_revision: str, answer: Answer) -> Reply:
    """Of two people who saw the same revision, only the first sends."""
    thread = open_for_work(actor, thread_id)
    if seen_revision != revision(thread) or thread.replies.filter(state=State.SENDING).exists():
        raise RefusedError("This thread has changed since you opened it. Look at it again before you send.", "CONFLICT")
    if fault := why_it_cannot_send(thread.mailbox):
        raise RefusedError(f"{fault} Nothing was sent.")
    suggestion = open_suggestion(thread)
    reply = _draft_with(actor, thread, answer)
    if not reply.body.strip():
        raise RefusedError("The reply is empty.")
    if gap := next((each for each in _gaps_in(suggestion) if each in reply.body), None):
        raise RefusedError(f"The reply still holds the gap {gap}. Fill it in, or take it out.")
    files = [*_kept_files(reply, answer), *answer.files]
    refuse_large_files(len(each.content) for each in files)
    replies.queue(reply, _compose(reply, files), is_automatic=False)
    replies.discard_unsent(thread)
    for failed in thread.replies.filter(state=State.FAILED):
        replies.move(failed, State.DISCARDED)
    if suggestion:
        record_reply(actor, suggestion, reply.body)
    refresh_state(thread)
    return reply


@transaction.atomic
def save_draft(actor: Actor, thread_id: int, answer: Answer) -> Reply:
    """From here on the draft is the person's, and the AI neither replaces it nor sends on the thread."""
    thread = open_for_work(actor, thread_id)
    reply = _draft_with(actor, thread, answer)
    if len(kept := _kept_files(reply, answer)) < len(files_of(reply)):
        reply.raw = _compose(reply, kept)
        reply.save(update_fields=["raw"])
    if reply.is_edited:
        replies.discard_unsent(thread)
        replies.tend_drafts(thread)
    refresh_state(thread)
    return reply


@transaction.atomic
def discard_draft(actor: Actor, thread_id: int) -> None:
    thread = open_for_work(actor, thread_id)
    if draft := current_draft(thread):
        replies.move(draft, State.DISCARDED)
    refresh_state(thread)


@transaction.atomic
def reject_suggestion(actor: Actor, thread_id: int, reason: str) -> None:
    thread = open_for_work(actor, thread_id)
    suggestion = open_suggestion(thread)
    if suggestion is None:
        raise RefusedError("There is no open suggestion on this thread.", "CONFLICT")
    record_verdict(actor, suggestion, Verdict.Kind.REJECTED, reason=reason)
    replies.discard_unsent(thread)
    refresh_state(thread)


@transaction.atomic
def settle_send(actor: Actor, thread_id: int, reply_id: int, *, went_out: bool) -> None:
    """A person's word on a send that failed or whose result is unknown. If it did not go out, it is a draft again."""
    lock_mailbox(access_thread(actor, thread_id).mailbox_id)
    thread = open_for_work(actor, thread_id)
    reply = thread.replies.filter(pk=reply_id, state__in=[State.UNKNOWN, State.FAILED]).first()
    if reply is None:
        raise NotFoundError("unsettled send")
    if went_out and reply.state == State.UNKNOWN:
        record_sent(reply, SentCopy())
    else:
        replies.move(reply, State.DRAFT, is_automatic=False, claimed_at=None)
    audit.record(actor, "reply_settled", thread.pk, reply=reply.pk, went_out=reply.state == State.SENT)
    refresh_state(thread)


def refuse_large_files(sizes: Iterable[int]) -> None:
    if sum(sizes) > MOST_FILE_BYTES:
        raise RefusedError("The files are larger than 18 MB together. Nothing was sent.")


def files_of(draft: Reply) -> tuple[Attachment, ...]:
    """A draft has files only if it is a send that did not go out."""
    return parse_mail(bytes(draft.raw)).attachments if draft.raw else ()


def _kept_files(draft: Reply, answer: Answer) -> list[OutgoingFile]:
    return [
        OutgoingFile(each.filename, each.content_type, attachment_content(bytes(draft.raw or b""), each.index))
        for each in files_of(draft)
        if answer.kept_files is None or each.index in answer.kept_files
    ]


def _compose(reply: Reply, files: Sequence[OutgoingFile]) -> bytes:
    try:
        return replies.compose_reply(reply, reply.body, files=files)
    except ComposeError as error:
        raise RefusedError(str(error)) from None


def _gaps_in(suggestion: Suggestion | None) -> list[str]:
    written = suggestion.facts.reply if suggestion else None
    return re.findall(r"\[\[[^\[\]]+\]\]|\{\{[^{}]+\}\}", written.content) if written else []


def _draft_with(actor: Actor, thread: Thread, answer: Answer) -> Reply:
    message, suggestion = message_to_answer(thread), open_suggestion(thread)
    if message is None:
        raise RefusedError("There is no inbound message on this thread to answer.")
    reply = current_draft(thread) or replies.reply_for(Situation(message, timezone.now()), suggestion)
    body = reply.body if answer.body is None else answer.body.replace("\r\n", "\n").replace("\0", "")
    to = reply.to if answer.to is None else answer.to.strip().lower()
    cc = reply.cc if answer.cc is None else [each.strip().lower() for each in answer.cc if each.strip()]
    if odd := [each for each in (to, *cc) if not is_address(each)]:
        raise RefusedError(f"{odd[0]!r} is not an email address." if odd[0] else "Say whom the reply goes to.")
    reply.is_edited |= (body.split(), to, cc) != (reply.body.split(), reply.to, reply.cc) or bool(answer.files)
    reply.parent, reply.body, reply.to, reply.cc, reply.author = message, body, to, cc, actor.member
    reply.save(update_fields=["is_edited", "parent", "body", "to", "cc", "author"])
    return reply
