"""What people make of suggestions, in the app or in their own mail client."""

from difflib import SequenceMatcher

from django.db import transaction
from django.db.models import F

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor
from replygate.apps.cases import replies
from replygate.apps.cases.facts import persons_replies
from replygate.apps.cases.models import Reply, Suggestion, Verdict
from replygate.apps.cases.sent_copies import restore_markers
from replygate.apps.cases.thread_state import lock_thread, refresh_state, without_asides
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.jobs.queue import enqueue
from replygate.core.writing.sameness import answer_alone, is_unchanged

STILL_AN_EDIT = 0.6  # the share of words in common
MOST_WORDS_COMPARED = 2000


def record_reply(actor: Actor, suggestion: Suggestion, body: str) -> None:
    """A person has answered the suggestion's message with this body."""
    if written := suggestion.facts.reply:
        record_verdict(actor, suggestion, _kind(written.body, body), final_body=body)
    elif suggestion.outcome == "suggest_only":
        record_verdict(actor, suggestion, Verdict.Kind.REPLACED, final_body=body)


def record_verdict(actor: Actor, suggestion: Suggestion, kind: str, *, reason: str = "", final_body: str = "") -> None:
    """The first verdict on a suggestion stands."""
    fields = {"organization": actor.organization, "kind": kind, "member": actor.member}
    _, is_first = Verdict.objects.get_or_create(
        suggestion=suggestion, defaults={**fields, "reason": reason, "final_body": final_body}
    )
    if is_first:
        accepted = kind in (Verdict.Kind.SENT, Verdict.Kind.EDITED)
        event = "ai_suggestion_accepted" if accepted else "ai_suggestion_rejected"
        audit.record(actor, event, suggestion.case.thread_id, suggestion=suggestion.pk, verdict=kind)
        learn_from(suggestion.case.thread)


def learn_from(thread: Thread) -> None:
    enqueue("learn_from_thread", thread.organization_id, lock=f"learn:{thread.pk}", once=True, thread_id=thread.pk)


@transaction.atomic
def notice_sent_mail(message: Message) -> None:
    """Mail in Sent proves a send of ours, or is a person's reply."""
    thread = lock_thread(message.thread_id)
    restore_markers(thread)
    message.refresh_from_db(fields=["marker"])
    ours = thread.replies.filter(marker=message.marker).first()
    if not (ours and ours.is_automatic and ours.claimed_at):
        learn_from(thread)
    if ours and ours.claimed_at:
        if ours.state == Reply.State.UNKNOWN:
            enqueue("look_for_sent_copy", message.organization_id, lock=thread.lock, reply_id=ours.pk)
    elif persons_replies(thread).filter(pk=message.pk, sent_as=None).exists():
        if ours:
            replies.move(ours, Reply.State.SENT, sent_message=message, is_automatic=False)
        _take_as_verdict(message)
        if _has_the_last_word(message):
            replies.discard_unsent(thread)
    refresh_state(thread)


def _has_the_last_word(sent: Message) -> bool:
    conversation = without_asides(sent.thread.messages.filter(machine="").defer("text"))
    return sent in conversation and not any(
        each.is_inbound and each.arrived_at > sent.arrived_at for each in conversation
    )


def _take_as_verdict(message: Message) -> None:
    if message.mail.is_auto_submitted:
        return  # an absence notice, or what this installation sent between a backup and its restore
    answered = message.thread.messages.filter(is_inbound=True, machine="", arrived_at__lte=message.arrived_at).last()
    if answered is None:
        return
    suggestion = Suggestion.objects.filter(case__message=answered, case__suggestion=F("pk")).first()
    # A forward to a colleague, or a reply after our own, says nothing about the suggestion.
    if suggestion and answered.author in message.recipients and not answered.replies.exclude(claimed_at=None):
        record_reply(Actor(message.organization), suggestion, message.text)


def _kind(suggested: str, sent: str) -> str:
    if is_unchanged(suggested, sent):
        return Verdict.Kind.SENT
    before, after = answer_alone(suggested).split(), answer_alone(sent).split()
    common = SequenceMatcher(None, before[:MOST_WORDS_COMPARED], after[:MOST_WORDS_COMPARED], autojunk=False).ratio()
    return Verdict.Kind.EDITED if common >= STILL_AN_EDIT else Verdict.Kind.REPLACED
