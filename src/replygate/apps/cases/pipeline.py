"""A case from admission to its outcome. Its jobs hold the thread's lock, so one thread's cases run one at a time."""

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor
from replygate.apps.cases import action_runs, replies
from replygate.apps.cases.drafting import read_and_write
from replygate.apps.cases.facts import Situation, refresh_facts
from replygate.apps.cases.models import Case, Reply, SourceUse, Suggestion
from replygate.apps.cases.modes import Modes
from replygate.apps.cases.questions import update_question
from replygate.apps.cases.thread_state import lock_thread, refresh_state
from replygate.apps.cases.verdicts import learn_from
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.jobs.queue import enqueue
from replygate.apps.notices.notify import notify
from replygate.core.policy.decide import decide
from replygate.core.policy.facts import Admission, Decision, Facts


def admit(message: Message, admission: Admission = "arrived") -> Case:
    defaults = {"organization_id": message.organization_id, "thread_id": message.thread_id, "admission": admission}
    return Case.objects.get_or_create(message=message, defaults=defaults)[0]


def run_again(case: Case, admission: Admission = "started") -> None:
    """A run that is under way is overtaken, and stores nothing."""
    Case.objects.filter(pk=case.pk).update(state=Case.State.PENDING, run=F("run") + 1, admission=admission)
    enqueue("run_case", case.organization_id, lock=case.thread.lock, once=True, case_id=case.pk)


def run_case(case_id: int) -> None:
    pending = Case.objects.filter(pk=case_id, state=Case.State.PENDING)
    case = pending.select_related("thread", "message__mailbox__organization").first()
    if case is None:
        return
    case.organization = case.message.mailbox.organization
    action_runs.notice_interruptions(case.thread_id)
    situation = Situation(case.message, timezone.now(), case)
    _screen_unread_mail(case, situation)
    last_message_id = max(each.pk for each in situation.thread_mail)
    facts = read_and_write(situation)
    with transaction.atomic():
        case.thread = lock_thread(case.thread_id)
        if pending.filter(run=case.run).update(state=Case.State.DECIDED):
            # Writing can be slow, and people and rules move on meanwhile.
            situation = Situation(case.message, timezone.now(), case)
            _conclude(case, situation, refresh_facts(facts, situation), last_message_id)


@transaction.atomic
def park(case: Case) -> None:
    thread = lock_thread(case.thread_id)
    if Case.objects.filter(pk=case.pk, state=Case.State.PENDING).update(state=Case.State.PARKED):
        audit.record(Actor(case.organization), "case_parked", case.thread_id, case=case.pk)
        action_runs.notice_interruptions(case.thread_id)
        action_runs.report_held_reply(case)
        refresh_state(thread)


def record_hold(case: Case, decision: Decision) -> None:
    reasons = [result.name for result in decision.failed]
    audit.record(Actor(case.organization), "ai_auto_send_blocked", case.thread_id, case=case.pk, reasons=reasons)
    if not case.is_muted:
        text = f"A reply to {case.message.author} was held for review."
        notify(case.message.mailbox.owners(), "held", text, f"/threads/{case.thread_id}", case.pk)


def _screen_unread_mail(case: Case, situation: Situation) -> None:
    """A message that no case has read, such as one from before the connection, may put its thread under off."""
    others = [each.pk for each in situation.conversation if each.is_inbound and each != case.message]
    unread = list(Message.objects.filter(pk__in=others).exclude(case__state=Case.State.DECIDED)) if others else []
    if unread and not case.thread.is_off and Modes(case.message.mailbox).any_is_off(unread):
        _switch_off(case.thread)


@transaction.atomic
def _switch_off(thread: Thread) -> None:
    thread.is_off = True
    thread.save(update_fields=["is_off"])
    learn_from(thread)  # which takes back what it has taught


def _conclude(case: Case, situation: Situation, facts: Facts, last_message_id: int) -> None:
    decision = decide(facts, situation.rules)
    if decision.mode == "off":
        facts = facts.model_copy(update={"reply": None})
    suggestion = _store_suggestion(case, facts, decision, last_message_id)
    _mark_thread(case.thread, facts, decision)
    _audit(case, suggestion)
    update_question(case, facts, decision)
    if decision.outcome != "send":
        action_runs.report_held_reply(case)
    if not facts.message.machine and facts.message.is_newest:
        _replace_reply(situation, suggestion)
    refresh_state(case.thread)


def _store_suggestion(case: Case, facts: Facts, decision: Decision, last_message_id: int) -> Suggestion:
    suggestion = Suggestion(
        organization=case.organization, case=case, llm_calls=facts.llm_usage.calls, last_message_id=last_message_id
    )
    suggestion.set_decision(facts, decision)
    suggestion.save()
    SourceUse.objects.bulk_create(
        SourceUse(
            organization=case.organization, suggestion=suggestion, kind=each.kind, key=each.id, version=each.version
        )
        for each in (facts.reply.sources if facts.reply else ())
    )
    Case.objects.filter(pk=case.pk).update(suggestion=suggestion)
    return suggestion


def _mark_thread(thread: Thread, facts: Facts, decision: Decision) -> None:
    reading = facts.reading
    # Machine mail is not read, so it has no category to be judged by.
    if decision.mode == "off" and not thread.is_off and not facts.message.machine:
        _switch_off(thread)
    before = (thread.floor_intents, thread.human_requested, thread.category)
    thread.floor_intents = sorted({*thread.floor_intents, *reading.floor_intents})
    thread.human_requested |= reading.human_requested
    thread.category = reading.category or thread.category
    if before != (thread.floor_intents, thread.human_requested, thread.category):
        thread.save(update_fields=["floor_intents", "human_requested", "category"])


def _audit(case: Case, suggestion: Suggestion) -> None:
    actor, decision, reading = Actor(case.organization), suggestion.decision, suggestion.facts.reading
    if decision.outcome not in (None, "blocked"):
        details = {"intents": reading.intents, "risk": decision.risk, "confidence": round(reading.confidence, 4)}
        audit.record(actor, "ai_suggestion_created", case.thread_id, case=case.pk, suggestion=suggestion.pk, **details)
    matched = {"policy": ", ".join(decision.policies) or None, "mode": decision.mode, "outcome": decision.outcome}
    audit.record(actor, "ai_policy_matched", case.thread_id, case=case.pk, **matched)
    needed_reply = decision.next_step != "no_reply"
    if decision.mode == "auto_send_low_risk" and decision.outcome != "send" and needed_reply:
        record_hold(case, decision)


def _replace_reply(situation: Situation, suggestion: Suggestion) -> None:
    thread, outcome = suggestion.case.thread, suggestion.decision.outcome
    if situation.replies:
        replies.discard_unsent(thread)
    already_answered = any(
        each.parent_id == situation.message.pk and each.state in replies.LEAVING for each in situation.replies
    )
    if outcome not in ("send", "draft") or already_answered or not situation.envelope.author:
        return
    if outcome == "draft" and not situation.conversation[-1].is_inbound:
        return
    reply: Reply = replies.reply_for(situation, suggestion)
    reply.organization = suggestion.organization
    if outcome == "send":
        replies.queue_automatically(reply)
    else:
        replies.keep_as_draft(reply)
