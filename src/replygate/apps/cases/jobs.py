from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from replygate.apps.cases import approving, mailbox_drafts, notice_mail, outbox, pipeline, starting, verdicts
from replygate.apps.cases.models import Case, Reply, SourceUse
from replygate.apps.cases.replies import LEAVING
from replygate.apps.inbox.jobs import retried_on_provider_errors
from replygate.apps.inbox.models import Message
from replygate.apps.jobs.queue import job


def _park_message(message_id: int) -> None:
    if message := Message.objects.filter(pk=message_id, is_inbound=True).first():
        pipeline.park(pipeline.admit(message))


def _park_case(case_id: int) -> None:
    if case := Case.objects.filter(pk=case_id).first():
        pipeline.park(case)


@job("message_stored", lane="cases", on_parked=_park_message)
def message_stored(message_id: int) -> None:
    message = Message.objects.filter(pk=message_id).first()
    if message and message.is_inbound:
        pipeline.run_case(pipeline.admit(message).pk)
        starting.cover_late_message(message)
    elif message:
        verdicts.notice_sent_mail(message)


@job("source_changed")
@transaction.atomic
def source_changed(organization: int, kind: str, key: str) -> None:
    """Unsent AI replies that rest on it are written again. What was held stays held."""
    uses = SourceUse.objects.filter(organization_id=organization, kind=kind, key=key)
    resting = Case.objects.filter(
        suggestion__in=uses.values("suggestion"), suggestion__verdict=None, thread__closed_at=None
    )
    touched = Reply.objects.filter(
        Q(is_edited=True) | Q(state__in=[*LEAVING, Reply.State.QUEUED]), parent=OuterRef("message")
    )
    # A draft that a person discarded is not made again.
    resting = resting.filter(Q(suggestion__outcome="suggest_only") | Q(suggestion__replies__state=Reply.State.DRAFT))
    for case in resting.exclude(Exists(touched)).select_related("thread"):
        pipeline.run_again(case)


job("run_case", lane="cases", on_parked=_park_case)(pipeline.run_case)
job("run_action", lane="mail")(approving.run_approved)
job("deliver", lane="mail")(retried_on_provider_errors()(outbox.deliver))
job("file_sent_copy", lane="mail")(retried_on_provider_errors()(outbox.file_sent_copy))
job("look_for_sent_copy", lane="mail")(retried_on_provider_errors()(outbox.look_for_sent_copy))
job("tend_drafts", lane="mail")(retried_on_provider_errors()(mailbox_drafts.tend_drafts))
job("mail_notices", lane="mail")(retried_on_provider_errors()(notice_mail.mail_notices))
