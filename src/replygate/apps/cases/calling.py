"""The lookups and actions of a case's protocols, from their arguments to the reply that tells of them."""

from collections.abc import Callable, Sequence

from django.db import transaction
from django.utils import timezone
from django.utils.functional import cached_property

from replygate.adapters.providers.base import ProviderError
from replygate.apps.accounts.sections import lock_organization
from replygate.apps.cases import action_runs
from replygate.apps.cases.facts import Situation, refresh_facts, with_late_changes
from replygate.apps.cases.lookups import UNPROVEN, Lookups, words_of
from replygate.apps.cases.mailbox_drafts import notice_persons_work
from replygate.apps.cases.models import ActionRun, Case, Reply
from replygate.apps.cases.rulebook import rules_of
from replygate.apps.cases.thread_state import lock_thread
from replygate.apps.inbox.connections import connection
from replygate.apps.inbox.sync import sync_mailbox
from replygate.apps.knowledge.endpoints import endpoints_of
from replygate.apps.knowledge.library import Library
from replygate.core.calling.chains import arguments_of, in_order
from replygate.core.calling.permitting import why_not_alone
from replygate.core.calling.replying import source_of, supposing_success, with_results
from replygate.core.policy.facts import CallFacts, Facts, Source
from replygate.core.policy.settings import Rules
from replygate.core.writing.fixed import variables_in

State = ActionRun.State
Judge = Callable[[Facts], Facts]
REPEATED = "It has been run for this thread or this request before, so repeating it takes a person."
SETTLED = (State.SUCCEEDED, State.FAILED, State.UNKNOWN)


class Caller:
    """For one reading of one message. A message that is only tried has no case, and runs no action."""

    def __init__(self, situation: Situation, facts: Facts, library: Library) -> None:
        self.situation, self.library, self.reading = situation, library, facts.reading
        self.is_authenticated = facts.message.authentication == "pass" and not facts.message.recipient_doubts
        self.customer = facts.message.recipient or ""

    @cached_property
    def lookups(self) -> Lookups:
        case = self.situation.case
        is_proven = self.is_authenticated or bool(case and case.sender_confirmed and self.customer)
        return Lookups(endpoints_of(self.situation.mailbox.organization), self.customer, is_proven)

    def wanted_arguments(self) -> dict[str, dict[str, str]]:
        """What an LLM is asked to find, for each protocol."""
        return {
            protocol: {
                name: each.explanation for name, each in arguments_of(in_order(names, self.lookups.specs)).items()
            }
            for protocol, names in self.library.calls.items()
        }

    def look_ahead(self) -> dict[str, list[Source]]:
        """An LLM that writes from instructions must see the results first, so the likeliest protocols look them up."""
        likely = [
            each.id for each in self.reading.candidates if each.kind == "protocol" and each.id in self.library.calls
        ]
        return {
            protocol: [
                source_of(call, self.lookups.specs[call.name], self.reading.language)
                for call in self._plan([protocol], ())
                if call.state == "succeeded"
            ]
            for protocol in likely
            if self.library.protocols[protocol].instructions
        }

    def complete(self, facts: Facts, rules: Rules, judge: Judge, picked: Sequence[tuple[str, str]] = ()) -> Facts:
        """`judge` gives the automation prompt's verdict, and `picked` are an LLM's values for arguments."""
        protocols = [name for name in (facts.reply.protocols if facts.reply else ()) if name in self.library.calls]
        calls = [self._as_it_stands(call) for call in self._plan(protocols, picked)]
        for name in dict.fromkeys(call.name for call in calls if call.kind == "action" and call.state == "proposed"):
            reason = self._why_it_waits(facts, calls, rules)
            if not reason:
                facts = self._judged(facts, calls, judge)
                reason = self._run(facts, calls, name)
            calls = [self._as_it_stands(call, reason) if call.name == name else call for call in calls]
            if not reason and facts.reply:
                calls = self.lookups.afresh(calls, variables_in(facts.reply.content))
        return with_results(facts, calls, self.lookups.specs) if self.library.calls else facts

    def _plan(self, protocols: Sequence[str], picked: Sequence[tuple[str, str]]) -> list[CallFacts]:
        calls = []
        for protocol in protocols:
            names = self.library.calls[protocol]
            arguments = self.lookups.find_arguments(names, words_of(self.situation), picked)
            calls += self.lookups.plan(protocol, names, arguments)
        return calls

    def _as_it_stands(self, call: CallFacts, reason: str = "") -> CallFacts:
        """What was run for this message counts, and so does the same for an earlier one that the reply covers."""
        case = self.situation.case
        if call.kind == "action" and case:
            runs = ActionRun.objects.filter(name=call.name, case__thread=case.thread_id, state__in=SETTLED)
            covered = runs.filter(case__message__in=self.situation.unanswered)
            same = [each for each in covered if each.arguments == call.arguments]
            if run := runs.filter(case=case).last() or next(reversed(same), None):
                fields = ("state", "reason", "arguments", "results")
                return call.model_copy(update={name: getattr(run, name) for name in fields})
        return call.model_copy(update={"reason": call.reason or reason})

    def _why_it_waits(self, facts: Facts, calls: Sequence[CallFacts], rules: Rules) -> str:
        case, waiting = (
            self.situation.case,
            [each for each in calls if (each.kind, each.state) == ("action", "proposed")],
        )
        if case and any(action_runs.earlier_runs(case, call) for call in waiting):
            return REPEATED
        if reason := next((call.reason for call in calls if call.reason), ""):
            return reason
        if not self.is_authenticated and any(self.lookups.specs[call.name].about == "customer" for call in calls):
            return UNPROVEN
        return why_not_alone(self._supposed(facts, calls), rules, awaits_judge=True)

    def _supposed(self, facts: Facts, calls: Sequence[CallFacts]) -> Facts:
        return with_results(facts, supposing_success(calls, self.lookups.specs), self.lookups.specs)

    def _judged(self, facts: Facts, calls: Sequence[CallFacts], judge: Judge) -> Facts:
        if facts.prompt_verdict:
            return facts
        judged = judge(self._supposed(facts, calls))
        return facts.model_copy(update={"prompt_verdict": judged.prompt_verdict, "llm_fault": judged.llm_fault})

    def _run(self, facts: Facts, calls: Sequence[CallFacts], name: str) -> str:
        """Why it was not called after all, if so."""
        case, supposed = self.situation.case, self._supposed(facts, calls)
        if case is None:
            rules = rules_of(self.situation.mailbox.organization)
            return why_not_alone(supposed, rules) or "It would run by itself, but trying a message runs no action."
        call = next(each for each in calls if each.name == name)
        claimed = _look_at_the_mailbox(case) or self._claim(case, supposed, call)
        if isinstance(claimed, str):
            return claimed
        action_runs.call_claimed(claimed, self.lookups.endpoints[name], self.lookups.values_for(call, calls))
        return ""

    @transaction.atomic
    def _claim(self, case: Case, supposed: Facts, call: CallFacts) -> ActionRun | str:
        """The organization's lock keeps two workers from both passing a limit, and settings from changing meanwhile."""
        lock_organization(case.organization_id)
        lock_thread(case.thread_id)
        current = Case.objects.select_related("message__mailbox__organization", "thread").get(pk=case.pk)
        endpoint = endpoints_of(case.organization).get(call.name)
        if current.run != case.run or endpoint is None or endpoint.digest != call.digest:
            return "The case or the action changed while the reply was being written."
        if action_runs.earlier_runs(case, call):
            return REPEATED
        now = Situation(current.message, timezone.now(), current)
        facts = with_late_changes(
            refresh_facts(supposed, now), now, max(each.pk for each in self.situation.conversation)
        )
        # Their replies may still be in the outbox, where the loop limit does not see them.
        acted = action_runs.todays_runs(case).filter(is_automatic=True).exclude(case=case).values("case").distinct()
        counts = facts.counts.model_copy(update={"sender": max(facts.counts.sender, acted.count())})
        if reason := why_not_alone(facts.model_copy(update={"counts": counts}), rules_of(case.organization)):
            return reason
        run = action_runs.approve_run(case, call, is_automatic=True)
        action_runs.move(run, State.RUNNING)
        return run


def _look_at_the_mailbox(case: Case) -> str:
    """A second message, or a person at work in their own mail client, must stop an action as it stops a send."""
    mailbox = case.message.mailbox
    try:
        sync_mailbox(mailbox)
        with connection(mailbox) as provider:
            notice_persons_work(Reply(mailbox=mailbox, thread=case.thread, parent=case.message), provider)
    except ProviderError:
        return "The mailbox could not be checked for newer mail."
    return ""
