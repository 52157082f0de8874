"""What a person does about a case's lookups and actions. The reply is then written again, as a draft."""

from collections.abc import Mapping

from django.db import transaction
from django.utils import timezone

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, NotFoundError, RefusedError
from replygate.apps.accounts.sections import lock_organization
from replygate.apps.cases import action_runs
from replygate.apps.cases.answering import current_suggestion
from replygate.apps.cases.facts import Situation
from replygate.apps.cases.lookups import Lookups, words_of
from replygate.apps.cases.models import ActionRun, Case, Suggestion, Verdict
from replygate.apps.cases.operating import open_for_work
from replygate.apps.cases.pipeline import run_again
from replygate.apps.cases.starting import is_being_answered
from replygate.apps.inbox.models import Thread
from replygate.apps.jobs.queue import enqueue
from replygate.apps.knowledge.endpoints import endpoints_of
from replygate.apps.knowledge.sections import PROTOCOLS, endpoint_specs
from replygate.core.calling.arguments import accept_argument
from replygate.core.calling.chains import arguments_of, in_order
from replygate.core.policy.facts import CallFacts

State = ActionRun.State
CHANGED = "The action or its protocol has been changed since it was proposed."


def open_actions(suggestion: Suggestion) -> list[CallFacts]:
    """Those that a person can approve now."""
    reply, case = suggestion.facts.reply, suggestion.case
    if reply is None or Verdict.objects.filter(suggestion=suggestion, kind=Verdict.Kind.REJECTED).exists():
        return []
    taken = set(case.action_runs.filter(state__in=action_runs.TAKEN).values_list("name", flat=True))
    waiting = {each.name: each for each in reply.actions if each.state in ("proposed", "failed")}
    return [call for name, call in waiting.items() if name not in taken]


@transaction.atomic
def approve_action(
    actor: Actor, thread_id: int, suggestion_id: int, name: str, arguments: Mapping[str, str] | None = None
) -> ActionRun:
    """`arguments` correct or complete the proposed ones, from the customer's words. It vouches for the sender."""
    thread = open_for_work(actor, thread_id)
    suggestion = _as_seen(thread, suggestion_id)
    call = next((each for each in open_actions(suggestion) if each.name == name), None)
    if call is None:
        raise RefusedError("This action no longer waits for approval.", "CONFLICT")
    case = suggestion.case
    if not _stands(case, call.protocol, name, call.digest):
        raise RefusedError(f"{CHANGED} Look it up again for a new proposal.", "CONFLICT")
    call = call.model_copy(update={"arguments": _corrected(case, call, arguments or {})})
    run = action_runs.approve_run(case, call, actor.member)
    Case.objects.filter(pk=case.pk).update(sender_confirmed=True)
    audit.record(actor, "action_approved", thread.pk, action=name, run=run.pk)
    enqueue("run_action", case.organization_id, lock=thread.lock, run_id=run.pk)
    return run


@transaction.atomic
def look_up(actor: Actor, thread_id: int, suggestion_id: int) -> None:
    """Makes the case's lookups, again or for a sender whom the person vouches for."""
    case = _as_seen(open_for_work(actor, thread_id), suggestion_id).case
    Case.objects.filter(pk=case.pk).update(sender_confirmed=True)
    audit.record(actor, "lookup_requested", thread_id, case=case.pk)
    _write_again(case)


@transaction.atomic
def settle_action(actor: Actor, thread_id: int, run_id: int, *, has_run: bool) -> None:
    """A person's word on an action whose result is unknown. If it did not run, it is proposed again."""
    thread = open_for_work(actor, thread_id)
    run = ActionRun.objects.filter(pk=run_id, case__thread=thread, state=State.UNKNOWN).first()
    if run is None:
        raise NotFoundError("unsettled action")
    reason = f"{actor.label} found that it {'had' if has_run else 'had not'} run."
    action_runs.move(run, State.SUCCEEDED if has_run else State.NOT_RUN, actor, reason=reason, was_reported=True)
    if suggestion := current_suggestion(thread):
        _write_again(suggestion.case)


def run_approved(run_id: int) -> None:
    run = ActionRun.objects.select_related("case__message__mailbox", "case__thread").filter(pk=run_id).first()
    if run is None:
        return
    action_runs.notice_interruptions(run.case.thread_id)
    if run.state == State.APPROVED:
        _check_and_call(run)
    _write_again(run.case)


def _check_and_call(run: ActionRun) -> None:
    """The lookups are made afresh: they show whose record it is, and the order may have been shipped meanwhile."""
    lookups = Lookups(endpoints_of(run.organization), run.case.message.author, is_proven=True)
    protocol = PROTOCOLS.find(run.organization, run.protocol)
    calls = lookups.plan(run.protocol, [*(protocol.lookups if protocol else ()), run.name], run.arguments)
    with transaction.atomic():
        lock_organization(run.organization_id)
        stands = _stands(run.case, run.protocol, run.name, run.digest) and calls[-1].digest == run.digest
        if reason := next((each.reason for each in calls if each.reason), "") if stands else CHANGED:
            action_runs.move(run, State.NOT_RUN, reason=reason)
        is_claimed = action_runs.move(run, State.RUNNING)
    if is_claimed:
        action_runs.call_claimed(run, lookups.endpoints[run.name], lookups.values_for(calls[-1], calls))


def _as_seen(thread: Thread, suggestion_id: int) -> Suggestion:
    suggestion = current_suggestion(thread)
    if suggestion is None or suggestion.pk != suggestion_id or suggestion.case.state == Case.State.PENDING:
        raise RefusedError("This thread has changed since you opened it. Look at it again.", "CONFLICT")
    if thread.is_off or not suggestion.facts.message.recipient:
        raise RefusedError("No lookup or action can be made on this thread.")
    return suggestion


def _stands(case: Case, protocol_name: str, name: str, digest: str) -> bool:
    protocol, endpoint = PROTOCOLS.find(case.organization, protocol_name), endpoints_of(case.organization).get(name)
    return bool(protocol and protocol.active and name in protocol.calls and endpoint and endpoint.digest == digest)


def _corrected(case: Case, call: CallFacts, typed: Mapping[str, str]) -> dict[str, str]:
    words, values = words_of(Situation(case.message, timezone.now(), case)), dict(call.arguments)
    for name, argument in arguments_of(in_order([call.name], endpoint_specs(case.organization))).items():
        if name in typed and typed[name] != values.get(name):
            values[name] = accept_argument(argument, words, typed[name])
        if not values.get(name):
            raise RefusedError(
                f"{argument.label}: copy the {argument.type} from the customer's message, word for word."
            )
    return values


def _write_again(case: Case) -> None:
    if not is_being_answered(case.message):
        run_again(case)
