"""The LLM's part in a case: one call to read and write, and up to two more before an auto-send."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from replygate.adapters.llm.endpoint import LlmError
from replygate.apps.cases.calling import Caller
from replygate.apps.cases.evidence import with_evidence
from replygate.apps.cases.facts import Situation
from replygate.apps.cases.llm_briefing import briefing_for
from replygate.apps.cases.llm_confidence import reviewed_confidence
from replygate.apps.cases.local_drafting import finished, judged_locally, letterhead_for, write_locally
from replygate.apps.knowledge.library import Library
from replygate.apps.rules.llm_calls import Llm
from replygate.apps.rules.llm_exam import has_passed_exam
from replygate.core.policy.facts import Facts, Source
from replygate.core.policy.matching import match_policies
from replygate.core.policy.risk import assess_risk
from replygate.core.policy.settings import Rules
from replygate.core.writing.llm.combining import UNCONFIRMED, combine_readings
from replygate.core.writing.llm.composing import write_llm_reply
from replygate.core.writing.llm.questions import Conversation, LlmReading, reading_question
from replygate.core.writing.llm.reviewing import Ask, check_claims, judge_prompt

Review = Callable[[Facts, Rules, Conversation, Ask], Facts]


def write_with_llm(
    llm: Llm, situation: Situation, facts: Facts, rules: Rules, library: Library, known: Sequence[Source]
) -> Facts:
    caller = Caller(situation, facts, library)
    looked_up = caller.look_ahead()
    shown = list(dict.fromkeys([*known, *(source for sources in looked_up.values() for source in sources)]))
    briefing = briefing_for(situation, facts, rules, library, shown, caller.wanted_arguments())
    try:
        answer = _crediting_protocols(llm.ask(reading_question(briefing)), looked_up)
    except LlmError as error:
        return write_locally(situation, _at_fault(facts, error), rules, library, known)
    try:
        passed = has_passed_exam(llm.setting)
        facts = facts.model_copy(update={"llm_failed_exam": not passed})
    except LlmError as error:
        passed, facts = False, _at_fault(facts, error)
    reading = combine_readings(facts.reading, answer, briefing, passed_exam=passed)
    policies = match_policies(rules, facts.mailbox, reading).policies
    reply = write_llm_reply(reading, answer, briefing, library.protocols, letterhead_for(situation), policies, shown)
    if reply is None and not passed:
        local = reading.model_copy(update={"requests": facts.reading.requests})
        facts = facts.model_copy(update={"reading": local, "llm_fault": facts.llm_fault or "The model wrote nothing."})
        return write_locally(situation, facts, rules, library, known)
    facts = facts.model_copy(update={"reading": reading, "reply": reply and finished(reply, library)})
    facts = with_evidence(facts, situation.mailbox.organization, rules)
    if not passed:
        return caller.complete(judged_locally(facts, rules), rules, partial(judged_locally, rules=rules))
    judge = partial(_asked, judge_prompt, llm, rules, briefing.conversation)
    picked = [(each.name, each.value) for each in answer.arguments]
    facts = caller.complete(_calibrated(facts, llm.setting.organization_id), rules, judge, picked)
    facts = _asked(check_claims, llm, rules, briefing.conversation, facts)
    return facts if facts.prompt_verdict else judge(facts)


def _crediting_protocols(answer: LlmReading, looked_up: Mapping[str, Sequence[Source]]) -> LlmReading:
    """An answer from a lookup is its protocol's answer, and is covered only as that protocol is."""
    labels = {f"lookup:{each.id}": f"protocol:{name}" for name in reversed(list(looked_up)) for each in looked_up[name]}
    requests = (each.model_copy(update={"source": labels.get(each.source, each.source)}) for each in answer.requests)
    return answer.model_copy(update={"requests": tuple(requests)})


def _calibrated(facts: Facts, organization_id: int) -> Facts:
    agreement = facts.reading.confidence
    # What a person does with a risky message says nothing about replies that could go out alone.
    if agreement <= UNCONFIRMED or assess_risk(facts)[0] != "low":
        return facts
    reading = facts.reading.model_copy(update={"confidence": reviewed_confidence(organization_id, agreement)})
    return facts.model_copy(update={"reading": reading, "llm_agreement": agreement})


def _asked(review: Review, llm: Llm, rules: Rules, conversation: Conversation, facts: Facts) -> Facts:
    try:
        return review(facts, rules, conversation, llm.ask)
    except LlmError as error:
        return _at_fault(facts, error)


def _at_fault(facts: Facts, error: LlmError) -> Facts:
    return facts.model_copy(update={"llm_fault": str(error)})
