"""The one way out. A send is claimed and committed before it is made, so a crash can lose it but never double it."""

from collections.abc import Callable
from dataclasses import asdict

from django.db import transaction
from django.utils import timezone

from replygate.adapters.providers.base import (
    AuthorizationError,
    Fetched,
    PermanentError,
    Ref,
    SentCopy,
    TemporaryError,
    UnknownOutcomeError,
)
from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.sections import lock_organization
from replygate.apps.cases import replies
from replygate.apps.cases.action_runs import report_held_reply
from replygate.apps.cases.facts import Situation, refresh_facts, with_late_changes
from replygate.apps.cases.mailbox_drafts import notice_persons_work, parent_of
from replygate.apps.cases.models import Reply
from replygate.apps.cases.pipeline import record_hold
from replygate.apps.cases.sent_copies import restore_markers
from replygate.apps.cases.thread_state import lock_thread, refresh_state
from replygate.apps.cases.verdicts import learn_from
from replygate.apps.inbox.connections import connection, why_it_cannot_send
from replygate.apps.inbox.models import Message
from replygate.apps.inbox.storing import note_new_ids, store_message
from replygate.apps.inbox.sync import sync_mailbox
from replygate.apps.jobs.queue import RetryLaterError, enqueue
from replygate.apps.jobs.running import THIS_WORKER, log_failure
from replygate.apps.notices.notify import notify
from replygate.apps.rules.sections import AUTOMATION
from replygate.core.mail.compose import wire_address
from replygate.core.policy.decide import decide
from replygate.core.policy.settings import Rules

State = Reply.State
MOST_ATTEMPTS = 10
LOOK_AGAIN_AFTER = (60, 600, 3600)  # a provider may file the sent copy late
INTERRUPTED = "Replygate was interrupted while it was sending this reply."


def deliver(reply_id: int) -> None:
    """A crash between the claim and the receipt makes the send unknown, so all else is done before or after."""
    reply = load_reply(reply_id)
    if reply and reply.state == State.SENDING:
        _settle_interrupted(reply)
    if reply is None or reply.state != State.QUEUED:
        return
    if why_it_cannot_send(reply.mailbox):
        _hold(reply)
        return
    sync_mailbox(reply.mailbox)
    with connection(reply.mailbox) as provider:
        if reply.is_automatic:
            notice_persons_work(reply, provider)
        with provider.sending(*_what_leaves(reply), parent_of(reply)) as send:
            if claimed := _claim(reply):
                _send(claimed, send)


def _settle_interrupted(reply: Reply) -> None:
    """We hold the thread's lock, so whoever claimed it is dead or has given up."""
    if reply.receipt:
        record_sent(reply, SentCopy(**reply.receipt))
    else:
        mark_problem(reply, State.UNKNOWN, INTERRUPTED)


def _hold(reply: Reply) -> None:
    """The claim refuses the reply and says why, unless its mailbox has been mended this very moment."""
    if (claimed := _claim(reply)) and replies.move(claimed, State.QUEUED, claimed_at=None):
        raise RetryLaterError


def _what_leaves(reply: Reply) -> tuple[bytes, str, list[str]]:
    recipients = [wire_address(each) for each in (reply.to, *(() if reply.is_automatic else reply.cc))]
    return bytes(reply.raw or b""), wire_address(reply.sender), recipients


def load_reply(reply_id: int, *related: str) -> Reply | None:
    replies_with = Reply.objects.select_related("organization", "mailbox", "thread", "parent", *related)
    reply = replies_with.filter(pk=reply_id).first()
    if reply:
        reply.mailbox.organization, reply.parent.mailbox = reply.organization, reply.mailbox
    return reply


def look_for_sent_copy(reply_id: int) -> None:
    """Absence proves nothing, so a reply that is not found stays unknown until a person decides."""
    reply = load_reply(reply_id)
    if reply and reply.state == State.UNKNOWN and reply.mailbox.is_connected and (copy := _find_sent_copy(reply)):
        record_sent(reply, copy)


def _find_sent_copy(reply: Reply) -> SentCopy | None:
    if synced := reply.thread.messages.filter(is_inbound=False, marker=reply.marker).first():
        return SentCopy(synced.provider_id, synced.header_id)
    with connection(reply.mailbox) as provider:
        return provider.find_sent(reply.marker, parent_of(reply))


def file_sent_copy(reply_id: int) -> None:
    reply = load_reply(reply_id)
    if reply and reply.raw and reply.mailbox.is_connected:
        with connection(reply.mailbox) as provider:
            provider.file_sent(bytes(reply.raw), reply.marker)
            if reply.is_automatic and reply.parent.provider_id:
                provider.mark_answered(reply.parent.provider_id)


@transaction.atomic
def record_sent(reply: Reply, copy: SentCopy) -> None:
    fetched = Fetched(bytes(reply.raw or b""), max(timezone.now(), reply.parent.arrived_at))
    message = store_message(reply.mailbox, Ref(copy.id, "sent"), fetched, on_thread=reply.thread)
    note_new_ids(message, copy.id, copy.message_id)
    thread = lock_thread(reply.thread_id)
    if replies.move(reply, State.SENT, sent_message=message, error="", claimed_at=reply.claimed_at or timezone.now()):
        event = "ai_auto_reply_sent" if reply.is_automatic else "reply_sent"
        audit.record(Actor(reply.organization, reply.author), event, thread.pk, reply=reply.pk)
        enqueue("file_sent_copy", reply.organization_id, lock=thread.lock, reply_id=reply.pk)
        if not reply.is_automatic:
            learn_from(thread)
        refresh_state(thread)


@transaction.atomic
def mark_problem(reply: Reply, state: Reply.State, error: str) -> None:
    thread = lock_thread(reply.thread_id)
    may_have_left = state == State.UNKNOWN
    if not replies.move(
        reply, state, error=error, claimed_at=(reply.claimed_at or timezone.now()) if may_have_left else None
    ):
        return
    audit.record(Actor(reply.organization), f"reply_{state}", thread.pk, reply=reply.pk)
    what = "may or may not have been sent" if may_have_left else "could not be sent"
    case = reply.suggestion.case if reply.suggestion else None
    if not (case and case.is_muted):
        told = {*reply.mailbox.owners(), *filter(None, [reply.author])}
        notify(told, "delivery", f"The reply to {reply.to} {what}.", f"/threads/{thread.pk}", case.pk if case else None)
    for delay in (0, *LOOK_AGAIN_AFTER) if may_have_left else ():
        enqueue("look_for_sent_copy", reply.organization_id, lock=thread.lock, delay=delay, reply_id=reply.pk)
    refresh_state(thread)


@transaction.atomic
def _claim(prepared: Reply) -> Reply | None:
    """The organization's lock keeps two workers from both passing a limit, and settings from changing meanwhile."""
    lock_organization(prepared.organization_id)
    thread = lock_thread(prepared.thread_id)
    reply = load_reply(prepared.pk, "suggestion__case")
    if reply is None or reply.state != State.QUEUED:
        return None
    if _what_leaves(reply) != _what_leaves(prepared):
        return None  # it was taken back and queued anew, which has made a job of its own
    if sent := _sent_by_a_person(reply):
        replies.move(reply, State.SENT, sent_message=sent)
    elif not reply.is_automatic and (fault := why_it_cannot_send(reply.mailbox)):
        mark_problem(reply, State.FAILED, fault)
    elif not reply.is_automatic or _still_allowed(reply):
        claim = {"claimed_at": timezone.now(), "claimed_by": THIS_WORKER, "attempts": reply.attempts + 1}
        replies.move(reply, State.SENDING, receipt=None, **claim)
        return reply
    refresh_state(thread)
    return None


def _sent_by_a_person(reply: Reply) -> Message | None:
    """They may have sent this very draft from their own mail client."""
    sent = reply.thread.messages.filter(is_inbound=False)
    if not sent.exists():
        return None
    restore_markers(reply.thread)
    return sent.filter(marker=reply.marker).first()


def _still_allowed(reply: Reply) -> bool:
    """Runs the guardrails again on the stored readings. A reply that they hold is a draft from then on."""
    suggestion = reply.suggestion
    if suggestion is None:
        replies.move(reply, State.DISCARDED)
        return False
    case = suggestion.case
    case.thread, case.message = reply.thread, reply.parent
    situation = Situation(reply.parent, timezone.now(), case)
    facts = with_late_changes(refresh_facts(suggestion.facts, situation), situation, suggestion.last_message_id)
    decision = decide(facts, _rules_for(reply, situation.rules))
    if decision.outcome == "send":
        return True
    suggestion.set_decision(facts, decision)
    suggestion.save()
    record_hold(case, decision)
    report_held_reply(case)
    if decision.outcome == "draft" and situation.conversation[-1].is_inbound and facts.message.is_newest:
        replies.keep_as_draft(reply)
    else:
        replies.move(reply, State.DISCARDED, is_automatic=False)
    return False


def _rules_for(reply: Reply, rules: Rules) -> Rules:
    """Turning global automation off stops what is queued, also if it is on again before the next attempt."""
    if AUTOMATION.was_switched_since(reply.organization, reply.created_at):
        return rules.model_copy(update={"automation": rules.automation.model_copy(update={"enabled": False})})
    return rules


def _send(reply: Reply, send: Callable[[], SentCopy]) -> None:
    try:
        copy = send()
    except TemporaryError as error:
        if reply.attempts >= MOST_ATTEMPTS:
            mark_problem(reply, State.FAILED, str(error))
        elif replies.move(reply, State.QUEUED, claimed_at=None, error=str(error)):
            raise RetryLaterError(error.retry_after) from error
    except (PermanentError, AuthorizationError) as error:
        mark_problem(reply, State.FAILED, str(error))
    except UnknownOutcomeError as error:
        mark_problem(reply, State.UNKNOWN, str(error))
    except Exception as error:
        log_failure(f"Sending reply {reply.pk}", error)
        mark_problem(reply, State.UNKNOWN, INTERRUPTED)
    else:
        Reply.objects.filter(pk=reply.pk).update(receipt=asdict(copy))
        record_sent(reply, copy)
