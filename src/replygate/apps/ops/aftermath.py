"""After a restore. The original went on working after its backup, so whatever was pending may have happened."""

from django.db import transaction
from django.utils import timezone

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.models import Organization
from replygate.apps.cases.action_runs import mark_pending_actions_unknown
from replygate.apps.cases.models import Case, Reply
from replygate.apps.cases.outbox import mark_problem
from replygate.apps.inbox.models import Mailbox
from replygate.apps.jobs.models import Job
from replygate.apps.notices.models import Notice
from replygate.apps.ops.keys import forget_secrets
from replygate.apps.rules.sections import AUTOMATION

RESTORED = "Replygate was restored from a backup that was made before this reply's result was known."


@transaction.atomic
def hold_everything(mailbox_ids: list[int], *, without_secrets: bool) -> None:
    Job.objects.update(running_on="")
    # Mail that arrived since the backup may have been answered, so it only gets drafts.
    Mailbox.objects.filter(pk__in=mailbox_ids).update(is_connected=True, watched_by="", connected_at=timezone.now())
    Case.objects.filter(state=Case.State.PENDING, admission="approved").update(admission="started")
    Notice.objects.filter(bundle=None).delete()
    for organization in Organization.objects.all():
        actor = Actor(organization)
        if (automation := AUTOMATION.find(organization)) and automation.enabled:
            AUTOMATION.save(actor, automation.model_copy(update={"enabled": False}))
        audit.record(actor, "backup_restored")
    for reply in Reply.objects.filter(state__in=[Reply.State.QUEUED, Reply.State.SENDING]):
        mark_problem(reply, Reply.State.UNKNOWN, RESTORED)
    mark_pending_actions_unknown()
    if without_secrets:
        forget_secrets()
