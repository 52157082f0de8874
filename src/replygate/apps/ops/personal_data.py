"""One customer's data, exported or erased."""

import json
import re
import zipfile
from typing import IO

from django.db import transaction
from django.db.models import F, Q, QuerySet

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.describing import case_json, visible_cases
from replygate.apps.cases.models import ActionRun, Note, OwnerQuestion, Reply, Verdict
from replygate.apps.cases.thread_state import lock_thread
from replygate.apps.chat.models import Turn
from replygate.apps.inbox.access import visible_mailboxes, visible_threads
from replygate.apps.inbox.erased import mark_erased
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.knowledge.models import Example, PastReply
from replygate.apps.ops.erasing import erase_part, erase_thread, erase_turns
from replygate.apps.ops.remnants import purge_remnants
from replygate.core.mail.headers import read_addresses


def messages_of(actor: Actor, address: str) -> QuerySet[Message]:
    """Their own threads whole, what they wrote and were sent on other people's, and the bounces that name them."""
    actor.require(Permission.GOVERNANCE)
    address, mailboxes = _read_address(address), visible_mailboxes(actor)
    written = Message.objects.filter(author=address, is_inbound=True)
    answers = Message.objects.filter(thread__in=written.values("thread"), is_inbound=False, recipients__0=address)
    # A bounce that names no message of ours begins a thread of its own.
    near = Q(thread__customer=F("author")) | Q(thread__in=answers.values("thread"))
    bounces = Message.objects.filter(near, organization=actor.organization, machine="bounce")
    told = bounces.values_list("pk", "text", "raw__content").iterator(chunk_size=20)
    named = [pk for pk, text, raw in told if _names(address, text, bytes(raw).decode(errors="replace"))]
    own = Message.objects.filter(thread__in=_threads_of(actor, address))
    # A union, since with OR either database may read all mail.
    first, *others = (each.order_by().values("pk") for each in (own, written, answers, bounces.filter(pk__in=named)))
    return Message.objects.filter(pk__in=first.union(*others), mailbox__in=mailboxes)


def export_customer(actor: Actor, address: str, file: IO[bytes]) -> int:
    """Writes a zip of their mail, and of what was decided, noted and learned. Returns the number of messages."""
    messages, threads = messages_of(actor, address), _threads_of(actor, _read_address(address))
    records = {
        "cases": map(case_json, visible_cases(actor).filter(message__in=messages)),
        "replies": Reply.objects.filter(parent__in=messages).values("thread", "state", "to", "subject", "body"),
        "actions": ActionRun.objects.filter(case__message__in=messages).values("name", "state", "arguments", "results"),
        "notes": Note.objects.filter(thread__in=threads).values("thread", "text", "created_at"),
        "verdicts": Verdict.objects.filter(suggestion__case__message__in=messages).values(
            "suggestion__case", "kind", "reason"
        ),
        "questions": OwnerQuestion.objects.filter(case__message__in=messages).values(
            "case", "text", "case__owner_decision"
        ),
        "sources": PastReply.objects.filter(question_message__in=messages).values("thread", "question", "answer"),
        "learned": Example.objects.filter(message_id__in=messages.values("pk")).values("request", "source_id"),
    }
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for thread_id, message_id, raw in messages.values_list("thread", "pk", "raw__content").iterator(chunk_size=20):
            archive.writestr(f"mail/{thread_id}/{message_id}.eml", bytes(raw))
        for name, rows in records.items():
            archive.writestr(f"{name}.json", json.dumps(list(rows), default=str, ensure_ascii=False, indent=1))
    count = messages.count()
    audit.record(actor, "customer_exported", messages=count)
    return count


def erase_customer(actor: Actor, address: str) -> int:
    """Returns the number of messages erased."""
    load_encoder()  # forgetting needs it, and must not wait for it while it holds locks
    with transaction.atomic():
        messages, address = messages_of(actor, address), _read_address(address)
        _forget_sender(actor, address)
        threads = [lock_thread(each) for each in sorted(set(messages.values_list("thread", flat=True)))]
        if Reply.objects.filter(thread__in=threads, state=Reply.State.SENDING).exists():
            raise RefusedError("A reply to this customer is being sent. Nothing was erased: try again in a minute.")
        count = messages.count()
        mark_erased(messages)
        for thread in threads:
            theirs = list(messages.filter(thread=thread).values_list("pk", flat=True))
            if thread.customer == address or len(theirs) == thread.messages.count():
                erase_thread(thread)
            else:
                erase_part(thread, address, theirs)
        erase_turns(_turns_that_name(actor, address))
        audit.record(actor, "customer_erased", messages=count)
    purge_remnants(actor.organization)
    return count


def _read_address(typed: str) -> str:
    found = read_addresses(typed)
    if len(found) != 1:
        raise RefusedError(f"{typed!r} is not one email address.")
    return found[0].email


def _names(address: str, *texts: str) -> bool:
    """As a whole, and not as the end or the start of a longer one."""
    pattern = re.compile(rf"(?<![\w.+-]){re.escape(address)}(?![\w-]|\.\w)", re.IGNORECASE)
    return any(map(pattern.search, texts))


def _threads_of(actor: Actor, address: str) -> QuerySet[Thread]:
    return visible_threads(actor).filter(customer=address)


def _turns_that_name(actor: Actor, address: str) -> QuerySet[Turn]:
    turns = Turn.objects.filter(conversation__mailbox__in=visible_mailboxes(actor))
    said = turns.values_list("pk", "text", "answer").iterator()
    return turns.filter(pk__in=[pk for pk, *texts in said if _names(address, *texts)])


def _forget_sender(actor: Actor, address: str) -> None:
    for mailbox in visible_mailboxes(actor):
        if address in mailbox.allowed_senders:
            mailbox.allowed_senders.remove(address)
            mailbox.save(update_fields=["allowed_senders"])
