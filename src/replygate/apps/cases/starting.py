"""Starting cases by hand: for older mail, or to run an unanswered case again."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.cases.models import Case, Reply
from replygate.apps.cases.pipeline import admit, run_again
from replygate.apps.cases.replies import LEAVING
from replygate.apps.inbox.models import Mailbox, Message
from replygate.core.policy.facts import Admission

FIRST_SUGGESTIONS = 20


def unanswered_messages(mailbox: Mailbox) -> QuerySet[Message]:
    return unanswered_among(mailbox.messages.all())


def unanswered_among(messages: QuerySet[Message]) -> QuerySet[Message]:
    """Mail by people that is the last on its thread, newest first."""
    later = Q(arrived_at__gt=OuterRef("arrived_at")) | Q(arrived_at=OuterRef("arrived_at"), pk__gt=OuterRef("pk"))
    not_crossing = Q(sent_as=None) | Q(sent_as__parent=OuterRef("pk"))
    no_aside = Q(is_inbound=True) | ~Q(marker="") | Q(recipients__icontains=OuterRef("author"))
    followed = Message.objects.filter(later, not_crossing, no_aside, thread=OuterRef("thread"), machine="")
    return messages.filter(~Exists(followed), is_inbound=True, machine="").order_by("-arrived_at")


def is_being_answered(message: Message) -> bool:
    return message.replies.filter(state__in=[*LEAVING, Reply.State.QUEUED]).exists()


def refusal_under_off() -> RefusedError:
    return RefusedError("AI is off for this thread, so no case can be started on it.", "AUTOMATIC_REPLY_MODE_OFF")


@transaction.atomic
def start_case(actor: Actor, message: Message, admission: Admission = "started") -> Case:
    """The caller has checked that the actor may. Only an approved proposal admits a case that can auto-send."""
    if message.thread.is_off:
        raise refusal_under_off()
    if not message.is_inbound or is_being_answered(message):
        raise RefusedError("This message has already been answered.", "AUTOMATIC_REPLY_ALREADY_ANSWERED")
    case = admit(message, admission)
    run_again(case, admission)
    audit.record(actor, "case_started", case.thread_id, case=case.pk, admission=admission)
    return case


def cover_late_message(message: Message) -> None:
    """It was synced after a newer one had been read. That one's reply is written again for both, as a draft."""
    newer = Case.objects.filter(thread=message.thread_id, message__arrived_at__gt=message.arrived_at)
    unaware = newer.filter(suggestion__last_message_id__lt=message.pk, thread__is_off=False)
    for case in () if message.machine else unaware.select_related("thread"):
        answers = Q(state__in=LEAVING) | Q(state=Reply.State.QUEUED, is_automatic=False)
        waits = unanswered_messages(message.mailbox).filter(pk=case.message_id).exists()
        if waits and not case.message.replies.filter(answers).exists():
            with transaction.atomic():
                run_again(case)


def suggest_for_recent_mail(actor: Actor, mailbox: Mailbox) -> list[Case]:
    """For a new mailbox, so that its queue is not empty. None of these is ever auto-sent."""
    recent = unanswered_messages(mailbox).filter(case=None, thread__is_off=False).select_related("thread")
    return [start_case(actor, message) for message in recent[:FIRST_SUGGESTIONS]]
