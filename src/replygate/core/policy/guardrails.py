"""The guardrails. Each is a function of one case, and is known by the function's name."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, wraps
from zoneinfo import ZoneInfo

from replygate.core.policy.claims import unsupported_claims
from replygate.core.policy.disclosure import required_disclosures
from replygate.core.policy.facts import Coverage, Facts, GuardrailResult, ReplyFacts
from replygate.core.policy.matching import Match, budget_of, threshold_of
from replygate.core.policy.placeholders import find_placeholder
from replygate.core.policy.risk import assess_risk
from replygate.core.policy.settings import Rules
from replygate.core.policy.words import fold, mentions

MAX_AGE = timedelta(hours=72)

Finding = tuple[bool | None, str]  # None: the check needs an LLM call, which has not been made


@dataclass(frozen=True)
class Case:
    facts: Facts
    rules: Rules
    match: Match

    @property
    def categories(self) -> set[str]:
        reading = self.facts.reading
        return {fold(name) for name in (reading.category, *reading.possible_categories) if name}

    @cached_property
    def coverage(self) -> Coverage:
        return Coverage(by_protocols=evaluate(by_protocols, self), by_prompt=evaluate(by_prompt, self))


Guardrail = Callable[[Case], Finding]


def evaluate(guardrail: Guardrail, case: Case) -> GuardrailResult:
    passed, reason = guardrail(case)
    return GuardrailResult(name=guardrail.__name__, passed=passed, reason=reason)


def _about_the_reply(*, without_one: bool) -> Callable[[Callable[[Case, ReplyFacts], Finding]], Guardrail]:
    def decorate(check: Callable[[Case, ReplyFacts], Finding]) -> Guardrail:
        @wraps(check)
        def guardrail(case: Case) -> Finding:
            return check(case, case.facts.reply) if case.facts.reply else (without_one, "There is no reply to send.")

        return guardrail

    return decorate


def _list(names: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(names))


def _against(confidence: float, threshold: float) -> str:
    """Enough digits that a confidence just under the threshold does not look equal to it."""
    digits = next((n for n in (2, 3, 4) if round(confidence, n) != round(threshold, n)), 2)
    return f"{confidence:.{digits}f} is {'at least' if confidence >= threshold else 'below'} {threshold:.{digits}f}"


def global_automation(case: Case) -> Finding:
    if case.rules.automation.enabled:
        return True, "Global automation is on."
    return False, "Global automation is off. Nothing is sent by itself until an admin turns it on."


def governance(case: Case) -> Finding:
    ceiling, facts = case.rules.governance, case.facts
    if not ceiling.enabled:
        return True, "The organization sets no ceiling."
    faults = []
    if case.match.mode != case.match.policies[0].mode:
        faults.append(f"it lowers the mode from {case.match.policies[0].mode} to {ceiling.max_mode}")
    if ceiling.min_confidence and facts.reading.confidence < ceiling.min_confidence:
        faults.append(f"the confidence {_against(facts.reading.confidence, ceiling.min_confidence)}")
    if ceiling.allowed_channels and facts.mailbox.provider not in ceiling.allowed_channels:
        faults.append(f"{facts.mailbox.provider} is not a channel that may auto-send")
    if topics := _restricted_topics(case):
        faults.append(f"the message touches a restricted topic ({_list(topics)})")
    if faults:
        return False, f"Governance holds this: {'; '.join(faults)}. An admin sets it under Governance."
    return True, "The ceiling allows this mode, confidence, channel and topic."


def _restricted_topics(case: Case) -> list[str]:
    facts = case.facts
    labels = {label.replace("_", " ") for label in (*case.categories, *facts.reading.intents)}
    text = fold(f"{facts.message.subject}\n{facts.message.text}\n{facts.reply.content if facts.reply else ''}")
    topics = case.rules.governance.restricted_topics
    return [topic for topic in topics if fold(topic).replace("_", " ").rstrip(".") in labels or mentions(text, topic)]


@_about_the_reply(without_one=False)
def by_protocols(case: Case, reply: ReplyFacts) -> Finding:
    if not reply.protocols:
        return False, "No protocol matched."
    if manual := [name for name in reply.protocols if name not in case.rules.automated_protocols]:
        return False, f"Automated is off for the protocol {_list(manual)}."
    return True, f"Every matched protocol is Automated: {_list(reply.protocols)}."


@_about_the_reply(without_one=False)
def by_prompt(case: Case, reply: ReplyFacts) -> Finding:
    prompt, verdict = case.rules.automation.prompt.strip(), case.facts.prompt_verdict
    if not prompt:
        return False, "There is no automation prompt."
    if verdict is None or verdict.allows is None:
        return None, "The automation prompt was not judged."
    if verdict.prompt.strip() != prompt:
        return False, "The automation prompt has changed since this reply was judged."
    return verdict.allows, verdict.reason


def coverage(case: Case) -> Finding:
    protocols, prompt = case.coverage.by_protocols, case.coverage.by_prompt
    if granted := next((path for path in (protocols, prompt) if path.passed), None):
        return True, granted.reason
    return prompt.passed, " ".join(dict.fromkeys((protocols.reason, prompt.reason)))


@_about_the_reply(without_one=True)
def actions_automated(case: Case, reply: ReplyFacts) -> Finding:
    troubles = {
        "proposed": "waits for a person's approval",
        "not_run": "cannot run",
        "failed": "failed",
        "unknown": "may or may not have run; check the other system",
    }
    for action in reply.actions:
        if action.state in troubles:
            return False, f"The action {action.name} {troubles[action.state]}. {action.reason}".strip()
        if (action.protocol, action.name) not in case.rules.automated_actions:
            return False, f"The action {action.name} is not automated in the protocol {action.protocol}."
    return True, "Every action is automated and succeeded." if reply.actions else "No action is used."


def send_permission(case: Case) -> Finding:
    if case.facts.mailbox.owner_may_send:
        return True, "The mailbox has no owner, or its owner may auto-send."
    return False, "The mailbox's owner lacks mail.automaticReplies.send. An admin can grant it through a group."


def hard_blocked_intent(case: Case) -> Finding:
    if found := case.facts.reading.floor_intents:
        return False, f"The message has an intent that always needs a person: {_list(found)}."
    if earlier := case.facts.thread.floor_intents:
        return False, f"An earlier message raised {_list(earlier)}, which holds the thread until a person clears it."
    return True, "No intent that always needs a person was found."


def allowed_intents(case: Case) -> Finding:
    found = case.facts.reading.intents or ("other",)
    for policy in case.match.policies:
        if policy.allowed_intents and (outside := [name for name in found if name not in policy.allowed_intents]):
            return False, f"The policy {policy.key} allows only {_list(policy.allowed_intents)}, not {_list(outside)}."
    return True, f"Every intent found is allowed: {_list(found)}."


def blocked_intents(case: Case) -> Finding:
    for policy in case.match.policies:
        if found := [name for name in case.facts.reading.intents if name in policy.blocked_intents]:
            return False, f"The policy {policy.key} blocks the intent {_list(found)}."
    return True, "No blocked intent was found."


def blocked_categories(case: Case) -> Finding:
    for policy in case.match.policies:
        if found := [name for name in policy.blocked_categories if fold(name) in case.categories]:
            return False, f"The message may belong to {_list(found)}, which the policy {policy.key} blocks."
    return True, "The message is in no blocked category."


def min_confidence(case: Case) -> Finding:
    if case.facts.llm_fault:
        return False, f"No confidence can be given, since the LLM gave no usable answer. {case.facts.llm_fault}"
    confidence, threshold = case.facts.reading.confidence, threshold_of(case.rules, case.match.policies)
    if confidence < threshold and case.facts.llm_failed_exam:
        return False, f"{_against(confidence, threshold)}. The LLM failed its exam, so it adds nothing to confidence."
    if confidence < threshold and case.facts.reading.doubt:
        return False, f"{_against(confidence, threshold)}. {case.facts.reading.doubt}"
    return confidence >= threshold, _against(confidence, threshold)


def low_risk(case: Case) -> Finding:
    risk, reasons = assess_risk(case.facts)
    return (True, "The risk is low.") if risk == "low" else (False, f"The risk is {risk}: {'; '.join(reasons)}.")


def require_kb_grounding(case: Case) -> Finding:
    if not any(policy.require_kb_grounding for policy in case.match.policies):
        return True, "The policy does not require a source."
    sources = case.facts.reply.sources if case.facts.reply else ()
    if unapproved := [source.title for source in sources if not source.approved]:
        return False, f"The reply rests on a past thread whose text nobody has approved for reuse: {_list(unapproved)}."
    if backing := [source.title or source.id for source in sources if source.kind != "decision"]:
        return True, f"The reply is backed by: {_list(backing)}."
    return False, "No article, protocol or resolved thread backs a reply. Add one that answers this."


@_about_the_reply(without_one=True)
def supported_claims(case: Case, reply: ReplyFacts) -> Finding:
    message = case.facts.message
    # Another customer's thread is no source for an auto-send, even where the policy asks for no grounding.
    if any(not source.approved for source in reply.sources):
        return False, "The reply draws on a past thread that may hold personal details. Approve its text for reuse."
    claims = unsupported_claims(reply.content, reply.language, reply.sources, f"{message.subject}\n{message.text}")
    if faults := [*claims, *reply.unsupported]:
        return False, f"No source gives {'; '.join(faults[:5])}. Check this before sending."
    if reply.awaits_claim_check:
        return None, "Its numbers, dates, links and promises have sources. The LLM's check of the rest was not made."
    return True, "Every number, date, link, address and promise comes from a source."


@_about_the_reply(without_one=False)
def all_requests_answered(case: Case, reply: ReplyFacts) -> Finding:
    if lookup := next((each for each in reply.lookups if each.state != "succeeded"), None):
        return False, f"The answer needs the lookup {lookup.name}. {lookup.reason}"
    if reply.open_requests:
        return False, f"The reply leaves {reply.open_requests} of the message's requests open."
    return True, "No request is left open."


@_about_the_reply(without_one=True)
def reply_language(case: Case, reply: ReplyFacts) -> Finding:
    wanted = case.facts.reading.language
    if reply.language == wanted:
        return True, f"The reply is in the customer's language ({wanted})."
    return (
        False,
        f"The customer wrote in {wanted}, but the reply is in {reply.language}. Translate it, or add a text "
        f"in {wanted}.",
    )


@_about_the_reply(without_one=True)
def placeholders(case: Case, reply: ReplyFacts) -> Finding:
    if leftover := find_placeholder(reply):
        return False, f"The reply holds {leftover}"
    return True, "The reply holds no unfilled variable, reasoning or raw JSON."


def toxic_language(case: Case) -> Finding:
    if case.facts.reading.abusive:
        return False, "The message is abusive."
    if case.facts.reply and case.facts.reply.abusive:
        return False, "The reply is abusive."
    return True, "Neither the message nor the reply is abusive."


def prompt_injection(case: Case) -> Finding:
    if case.facts.reading.injection:
        return False, "The message tries to instruct the assistant, possibly in hidden or quoted text."
    return True, "The message does not try to instruct the assistant."


def human_requested(case: Case) -> Finding:
    if case.facts.reading.human_requested or case.facts.thread.human_requested:
        return False, "The customer has asked for a person in this thread."
    return True, "The customer has not asked for a person."


def human_takeover(case: Case) -> Finding:
    thread = case.facts.thread
    if what := thread.takeover or ("a person has begun a draft" if thread.has_persons_draft else ""):
        return False, f"A person has this thread ({what.rstrip('.')}). Hand it back to let the AI answer again."
    return True, "No person has taken this thread."


def office_hours(case: Case) -> Finding:
    windows = [policy.office_hours for policy in case.match.policies if policy.office_hours]
    for hours in windows:
        if not hours.includes(case.facts.now):
            local = case.facts.now.astimezone(ZoneInfo(hours.timezone))
            return False, (
                f"{local:%A %H:%M} in {hours.timezone} is outside office hours "
                f"({_list(hours.days)}, {hours.opens} to {hours.closes})."
            )
    return True, "It is within office hours." if windows else "No office hours are set."


def thread_rate_limit(case: Case) -> Finding:
    sent = case.facts.counts.thread
    most = min(policy.max_auto_replies_per_thread_per_day for policy in case.match.policies)
    return sent < most, f"This thread has had {sent} of at most {most} automatic replies in 24 hours."


def loop_limit(case: Case) -> Finding:
    counts, limits = case.facts.counts, case.rules.automation.loop_limits
    for sent, most, where in (
        (counts.sender, limits.per_sender_per_day, "to this sender in 24 hours"),
        (counts.identical, limits.identical_per_domain_per_day, "in answer to this text from this domain in 24 hours"),
        (counts.mailbox, limits.per_mailbox_per_hour, "from this mailbox in an hour"),
    ):
        if sent >= most:
            return (
                False,
                f"{sent} automatic replies went out {where}, and the limit is {most}. This may be a mail loop.",
            )
    return True, "No loop limit is reached."


@_about_the_reply(without_one=True)
def disclosure(case: Case, reply: ReplyFacts) -> Finding:
    texts = required_disclosures(case.match.policies, case.facts.reading.language)
    if any(text not in reply.send_body for text in texts):
        return False, "The reply lacks the policy's disclosure text, which may have changed since it was written."
    return True, "An auto-send carries the disclosure." if texts else "The policy requires no disclosure."


def recipient(case: Case) -> Finding:
    message = case.facts.message
    if message.machine:
        return False, f"This is machine mail ({message.machine}), so nobody is answered. A person can overrule that."
    if message.recipient_doubts:
        return (
            False,
            f"Confirm who gets the reply: {'; '.join(doubt.rstrip('.') for doubt in message.recipient_doubts)}.",
        )
    if not message.recipient:
        return False, "The message gives no address to answer."
    return True, "There is one clear recipient."


def fresh_message(case: Case) -> Finding:
    message = case.facts.message
    if not message.is_newest:
        return False, "A newer message has arrived on this thread."
    if message.admission == "approved":
        return True, "A person approved this message in a proposal."
    if message.admission == "started":
        return False, "The case was started by hand or run again, without an approved proposal."
    if message.arrived_at < case.facts.mailbox.connected_at:
        return False, "The message arrived before the mailbox was connected."
    if case.facts.now - message.arrived_at > MAX_AGE:
        return False, "The message arrived more than 72 hours ago."
    return True, "It is the thread's newest message, and arrived in the last 72 hours."


def error_budget(case: Case) -> Finding:
    evidence = case.facts.evidence
    if demoted := [row.scenario for row in evidence if row.demoted]:
        return False, f"{_list(demoted)} went back to drafts. The advisor says why, and an admin can resume it there."
    budget = budget_of(case.match.policies)
    if budget is None:
        return True, "The policy names no error budget."
    if not evidence:
        return (
            False,
            f"No reviews show yet that such replies meet the error budget of {budget:.1%}. Review their drafts.",
        )
    worst = max(evidence, key=lambda row: row.upper_bound)
    return worst.upper_bound <= budget, (
        f"{worst.scenario} had {worst.wrong} wrong in {worst.reviews} reviews, so up to {worst.upper_bound:.1%} "
        f"may be wrong. The budget is {budget:.1%}."
    )


def spot_check(case: Case) -> Finding:
    rate = max(policy.spot_check_rate for policy in case.match.policies)
    if case.facts.spot_check_draw < rate:
        return False, f"This case is among the {rate * 100:g}% that are drawn for review. Send it if it is right."
    return True, "This case was not drawn for review."


def provider(case: Case) -> Finding:
    if why := case.facts.mailbox.cannot_send:
        return False, f"provider_unavailable: {why}"
    return True, "The mailbox can send."


GUARDRAILS: tuple[Guardrail, ...] = (
    global_automation, governance, coverage, actions_automated, send_permission, hard_blocked_intent, allowed_intents,
    blocked_intents, blocked_categories, min_confidence, low_risk, require_kb_grounding, supported_claims,
    all_requests_answered, reply_language, placeholders, toxic_language, prompt_injection, human_requested,
    human_takeover, office_hours, thread_rate_limit, loop_limit, disclosure, recipient, fresh_message, error_budget,
    spot_check, provider,
)  # fmt: skip
