from replygate.apps.accounts.models import Organization
from replygate.apps.jobs.queue import enqueue, job
from replygate.apps.ops.retention import erase_expired


@job("apply_retention", every=3600)
def apply_retention() -> None:
    unfinished = [erase_expired(organization) for organization in Organization.objects.all()]
    if any(unfinished):
        enqueue("apply_retention", None, lock="apply_retention", once=True)
