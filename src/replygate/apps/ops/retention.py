"""Old mail, erased by the retention setting."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.models import Organization
from replygate.apps.cases.models import Reply
from replygate.apps.cases.thread_state import lock_thread
from replygate.apps.chat.models import Turn
from replygate.apps.inbox.erased import mark_erased
from replygate.apps.inbox.models import Thread
from replygate.apps.ops.erasing import erase_thread, erase_turns
from replygate.apps.rules.retention import RETENTION

UNSETTLED = (Reply.State.QUEUED, Reply.State.SENDING)
RETENTION_BATCH = 200


def days_kept(organization: Organization) -> int | None:
    retention = RETENTION.find(organization)
    return retention.days if retention else None


def erase_expired(organization: Organization) -> bool:
    """Erases one batch of the threads that have been quiet for too long. True if more may wait."""
    if (days := days_kept(organization)) is None:
        return False
    limit = timezone.now() - timedelta(days)
    erase_turns(Turn.objects.filter(organization=organization, created_at__lt=limit, threads=None))
    old = Thread.objects.filter(organization=organization, last_at__lt=limit)
    expired = old.exclude(replies__state__in=UNSETTLED)
    batch = list(expired.values_list("pk", flat=True)[:RETENTION_BATCH])
    for thread_id in batch:
        with transaction.atomic():
            thread = lock_thread(thread_id)
            if expired.filter(pk=thread_id).exists():
                mark_erased(thread.messages.all())
                erase_thread(thread)
    if batch:
        audit.record(Actor(organization), "retention_applied", threads=len(batch))
    return len(batch) == RETENTION_BATCH
