from replygate.apps.accounts.models import Organization
from replygate.apps.jobs.queue import enqueue, job
from replygate.apps.ops.remnants import purge_remnants
from replygate.apps.ops.retention import days_kept, erase_expired


@job("apply_retention", every=3600)
def apply_retention() -> None:
    unfinished = [erase_expired(organization) for organization in Organization.objects.all()]
    if any(unfinished):
        enqueue("apply_retention", None, lock="apply_retention", once=True)


# Not each hour, since it writes SQLite's whole search index anew.
@job("purge_after_retention", every=24 * 3600)
def purge_after_retention() -> None:
    if organizations := [each for each in Organization.objects.all() if days_kept(each)]:
        purge_remnants(*organizations)
