"""Old mail, erased by the retention setting."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.models import Organization
from replygate.apps.cases.models import Reply
from replygate.apps.cases.thread_state import lock_thread
from replygate.apps.inbox.models import Thread
from replygate.apps.ops.erasing import erase_thread
from replygate.apps.rules.retention import RETENTION

UNSETTLED = (Reply.State.QUEUED, Reply.State.SENDING)
RETENTION_BATCH = 200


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
                erase_thread(thread)
    if batch:
        audit.record(Actor(organization), "retention_applied", threads=len(batch))
    return len(batch) == RETENTION_BATCH
