"""One customer's data, exported or erased."""

import json
import zipfile
from typing import IO

from django.db import transaction
from django.db.models import Q, QuerySet

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.describing import case_json, visible_cases
from replygate.apps.cases.models import ActionRun, Note, Reply
from replygate.apps.cases.thread_state import lock_thread
from replygate.apps.inbox.access import visible_mailboxes, visible_threads
from replygate.apps.inbox.erased import mark_erased
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.inbox.search import purge_erased_words
from replygate.apps.knowledge.models import Example
from replygate.apps.ops.erasing import erase_part, erase_thread


def messages_of(actor: Actor, address: str) -> QuerySet[Message]:
    """Their own threads whole, and what they wrote on other people's."""
    actor.require(Permission.GOVERNANCE)
    if "@" not in address:
        raise RefusedError(f"{address!r} is not an email address.")
    theirs = Q(thread__in=_threads_of(actor, address)) | Q(author=address.strip().lower(), is_inbound=True)
    # Apart, or SQLite goes by the mailboxes, and reads all their mail.
    return Message.objects.filter(pk__in=Message.objects.filter(theirs), mailbox__in=visible_mailboxes(actor))


def export_customer(actor: Actor, address: str, file: IO[bytes]) -> int:
    """Writes a zip of their mail, and of what was decided, noted and learned. Returns the number of messages."""
    messages = messages_of(actor, address)
    records = {
        "cases": map(case_json, visible_cases(actor).filter(message__in=messages)),
        "replies": Reply.objects.filter(parent__in=messages).values("thread", "state", "to", "subject", "body"),
        "actions": ActionRun.objects.filter(case__message__in=messages).values("name", "state", "arguments", "results"),
        "notes": Note.objects.filter(thread__in=_threads_of(actor, address)).values("thread", "text", "created_at"),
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
    messages, address = messages_of(actor, address), address.strip().lower()
    with transaction.atomic():
        count = messages.count()
        mark_erased(messages)
        for mailbox in visible_mailboxes(actor):
            if address in mailbox.allowed_senders:
                mailbox.allowed_senders.remove(address)
                mailbox.save(update_fields=["allowed_senders"])
        for thread_id in sorted(set(messages.values_list("thread", flat=True))):
            thread = lock_thread(thread_id)
            if thread.replies.filter(state=Reply.State.SENDING).exists():
                raise RefusedError("A reply to this customer is being sent. Nothing was erased: try again in a minute.")
            if thread.customer == address:
                erase_thread(thread)
            else:
                erase_part(thread, address)
        audit.record(actor, "customer_erased", messages=count)
    purge_erased_words()
    return count


def _threads_of(actor: Actor, address: str) -> QuerySet[Thread]:
    return visible_threads(actor).filter(customer=address.strip().lower())
