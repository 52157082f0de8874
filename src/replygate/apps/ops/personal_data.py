"""One customer's data, exported or erased, and old mail erased by the retention setting."""

import json
import zipfile
from datetime import timedelta
from typing import IO

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.models import Organization
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.describing import case_json, visible_cases
from replygate.apps.cases.models import ActionRun, Case, Note, Reply, Suggestion
from replygate.apps.cases.thread_state import lock_thread, refresh_state
from replygate.apps.chat.models import Conversation, Turn
from replygate.apps.inbox.access import visible_mailboxes, visible_threads
from replygate.apps.inbox.erased import mark_erased
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.inbox.search import purge_erased_words
from replygate.apps.knowledge.models import Example
from replygate.apps.learning.forgetting import forget_thread
from replygate.apps.notices.models import EmailedAnswer, Notice
from replygate.apps.rules.retention import RETENTION

UNSETTLED = (Reply.State.QUEUED, Reply.State.SENDING)
RETENTION_BATCH = 200


def messages_of(actor: Actor, address: str) -> QuerySet[Message]:
    """Their own threads whole, and what they wrote on other people's."""
    actor.require(Permission.GOVERNANCE)
    if "@" not in address:
        raise RefusedError(f"{address!r} is not an email address.")
    theirs = Q(thread__in=_threads_of(actor, address)) | Q(author=address.strip().lower(), is_inbound=True)
    return Message.objects.filter(theirs, mailbox__in=visible_mailboxes(actor))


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
                _erase_thread(thread)
            else:
                _erase_part(thread, address)
        audit.record(actor, "customer_erased", messages=count)
    purge_erased_words()
    return count


def erase_expired(organization: Organization) -> bool:
    """Erases one batch of the threads that have been quiet for too long. True if more may wait."""
    retention = RETENTION.find(organization)
    if retention is None or retention.days is None:
        return False
    old = Thread.objects.filter(organization=organization, last_at__lt=timezone.now() - timedelta(retention.days))
    expired = old.exclude(replies__state__in=UNSETTLED)
    batch = list(expired.values_list("pk", flat=True)[:RETENTION_BATCH])
    for thread_id in batch:
        with transaction.atomic():
            thread = lock_thread(thread_id)
            if expired.filter(pk=thread_id).exists():
                _erase_thread(thread)
    if batch:
        audit.record(Actor(organization), "retention_applied", threads=len(batch))
    return len(batch) == RETENTION_BATCH


def _threads_of(actor: Actor, address: str) -> QuerySet[Thread]:
    return visible_threads(actor).filter(customer=address.strip().lower())


def _erase_thread(thread: Thread) -> None:
    _erase_traces(thread)
    thread.delete()


def _erase_part(thread: Thread, author: str) -> None:
    _erase_traces(thread)
    theirs = thread.messages.filter(author=author, is_inbound=True)
    first = min(theirs.values_list("pk", flat=True))
    # A later reading may cover their requests too.
    Suggestion.objects.filter(case__thread=thread, last_message_id__gte=first).delete()
    theirs.delete()
    Thread.objects.filter(pk=thread.pk).update(snippet="")
    refresh_state(thread)


def _erase_traces(thread: Thread) -> None:
    """What is drawn from a thread, but would not go with it."""
    forget_thread(thread)
    cases = list(Case.objects.filter(thread=thread).values_list("pk", flat=True))
    EmailedAnswer.objects.filter(bundle__notices__case_id__in=cases).delete()
    Notice.objects.filter(Q(case_id__in=cases) | Q(path=f"/threads/{thread.pk}")).delete()
    conversations = list(Conversation.objects.filter(turns__threads=thread).values_list("pk", flat=True))
    Turn.objects.filter(threads=thread).delete()
    Conversation.objects.filter(pk__in=conversations, turns=None).delete()
    Conversation.objects.filter(pk__in=conversations).update(title="Conversation")
