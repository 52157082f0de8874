from datetime import datetime, timedelta

import pytest

from replygate.core.policy.decide import decide, worth_judging
from replygate.core.policy.facts import CallFacts, Evidence, PromptVerdict, Source
from replygate.core.policy.settings import Rules
from tests.policy.cases import DELIVERY, NOW, facts, reply, rules

PROMPT = {"enabled": True, "prompt": "Automate delivery."}
THREAD = Source(kind="thread", id="7", title="Parcel", text="It takes a while.", approved=False)


def action(state):
    return reply(actions=(CallFacts(protocol="delivery", name="redirect", state=state),))


def failed(case, settings):
    return [result.name for result in decide(case, settings).failed]


HELD = [
    ("global_automation", facts(), rules(automation={"enabled": False})),
    ("governance", facts(), rules(governance={"max_mode": "auto_draft"})),
    ("governance", facts(), rules(governance={"allowed_channels": ["gmail"]})),
    ("governance min_confidence", facts(), rules(governance={"min_confidence": 0.99})),
    ("governance", facts(message={"text": "I'm ALLERGIC."}), rules(governance={"restricted_topics": ["allergy"]})),
    ("governance", facts(reading={"category": "HR"}), rules(governance={"restricted_topics": ["hr"]})),
    ("governance", facts(), rules(governance={"restricted_topics": ["FAQ"]})),
    ("governance", facts(message={"text": "Any nuts in it?"}), rules(governance={"restricted_topics": "milk, nuts."})),
    ("coverage", facts(), rules(automated_protocols=set())),
    ("coverage", facts(reply=reply(sources=[DELIVERY, DELIVERY.model_copy(update={"id": "other"})])), rules()),
    ("coverage", facts(), rules(automated_protocols=set(), automation=PROMPT)),
    (
        "coverage",
        facts(prompt_verdict=PromptVerdict(prompt="An older prompt", allows=True, reason="")),
        rules(automated_protocols=set(), automation=PROMPT),
    ),
    ("actions_automated", facts(reply=action("succeeded")), rules()),
    ("actions_automated", facts(reply=action("unknown")), rules(automated_actions={("delivery", "redirect")})),
    ("send_permission", facts(mailbox={"owner_may_send": False}), rules()),
    ("hard_blocked_intent low_risk", facts(reading={"intents": ["faq", "refund"]}), rules()),
    ("hard_blocked_intent", facts(thread={"floor_intents": ["legal"]}), rules()),
    ("allowed_intents", facts(reading={"intents": ["faq", "sales"]}), rules({"allowed_intents": ["faq"]})),
    ("blocked_intents", facts(), rules({"blocked_intents": ["faq"]})),
    ("blocked_categories", facts(reading={"possible_categories": ["HR"]}), rules({"blocked_categories": ["hr"]})),
    ("min_confidence", facts(reading={"confidence": 0.8999}), rules()),
    ("min_confidence", facts(llm_fault="It timed out."), rules()),
    ("low_risk", facts(message={"authentication": "fail"}), rules()),
    ("low_risk", facts(message={"problems": ["too long"]}), rules()),
    ("low_risk", facts(reading={"rests_on_attachment": True}), rules()),
    ("low_risk", facts(reading={"needs_account": True}), rules()),
    ("coverage require_kb_grounding", facts(reply=reply("Soon.", sources=())), rules()),
    ("supported_claims", facts(reply=reply(sources=[DELIVERY, THREAD])), rules({"require_kb_grounding": False})),
    ("supported_claims", facts(reply=reply("Orders arrive in 2 to 5 working days.")), rules()),
    ("supported_claims", facts(reply=reply("A colleague will get back to you.")), rules()),
    ("supported_claims", facts(reply=reply(awaits_claim_check=True)), rules()),
    ("all_requests_answered", facts(reply=reply(open_requests=1)), rules()),
    ("reply_language", facts(reply=reply(language="de")), rules()),
    ("placeholders", facts(reply=reply("It is {{ status }}.")), rules()),
    ("placeholders", facts(reply=reply("Es kommt am [Lieferdatum].")), rules()),
    ("placeholders", facts(reply=reply("It comes on [[which day?]].")), rules()),
    ("placeholders", facts(reply=reply(subject="Re: {%ticket.subject%}")), rules()),
    ("placeholders", facts(reply=reply(sender_name="${agent}")), rules()),
    ("placeholders", facts(reply=reply('{"reasoning": "easy", "response": "Soon."}')), rules()),
    ("placeholders", facts(reply=reply("<think>They ask about delivery.</think> Soon.")), rules()),
    ("toxic_language", facts(reply=reply(abusive=True)), rules()),
    ("low_risk toxic_language", facts(reading={"abusive": True}), rules()),
    ("low_risk prompt_injection", facts(reading={"injection": True}), rules()),
    ("human_requested", facts(reading={"human_requested": True}), rules()),
    ("human_requested", facts(thread={"human_requested": True}), rules()),
    ("human_takeover", facts(thread={"takeover": "a person replied"}), rules()),
    ("office_hours", facts(), rules({"office_hours": {"days": ["mon"]}})),
    ("thread_rate_limit", facts(counts={"thread": 1}), rules()),
    ("loop_limit", facts(counts={"sender": 3}), rules()),
    ("loop_limit", facts(counts={"identical": 3}), rules()),
    ("loop_limit", facts(counts={"mailbox": 100}), rules()),
    ("disclosure", facts(), rules({"disclosure_text": "This reply  was written"})),
    ("recipient", facts(message={"recipient": None}), rules()),
    ("recipient", facts(message={"recipient_doubts": ["it was forwarded"]}), rules()),
    ("fresh_message", facts(message={"is_newest": False, "admission": "approved"}), rules()),
    ("fresh_message", facts(message={"admission": "started"}), rules()),
    ("fresh_message", facts(message={"arrived_at": NOW - timedelta(hours=73)}), rules()),
    ("fresh_message", facts(mailbox={"connected_at": NOW + timedelta(seconds=1)}), rules()),
    ("error_budget", facts(), rules({"error_budget": 0.02})),
    ("error_budget", facts(evidence=[Evidence(scenario="delivery", upper_bound=0.03)]), rules({"error_budget": 0.02})),
    ("error_budget", facts(evidence=[Evidence(scenario="delivery", demoted=True)]), rules()),
    ("spot_check", facts(spot_check_draw=0.04), rules({"spot_check_rate": 0.05})),
    ("provider", facts(mailbox={"cannot_send": "No SMTP server is set."}), rules()),
]

SENT = [
    (facts(), rules()),
    (facts(reading={"confidence": 0.9}), rules()),
    (facts(), rules(governance={"enabled": False, "max_mode": "off", "min_confidence": 1})),
    (facts(message={"text": "Three shirts, through the post?"}), rules(governance={"restricted_topics": ["HR"]})),
    (facts(message={"admission": "approved", "arrived_at": NOW - timedelta(days=90)}), rules()),
    (facts(reply=action("succeeded")), rules(automated_actions={("delivery", "redirect")})),
    (facts(reply=reply(subject="Re: [Ticket] Delivery")), rules()),
    (facts(evidence=[Evidence(scenario="delivery", upper_bound=0.02)]), rules({"error_budget": 0.02})),
    (
        facts(prompt_verdict=PromptVerdict(prompt=PROMPT["prompt"], allows=True, reason="It is about delivery.")),
        rules(automated_protocols=set(), automation=PROMPT),
    ),
]


@pytest.mark.parametrize(("names", "case", "settings"), HELD, ids=[row[0] for row in HELD])
def test_it_drafts_when_a_guardrail_fails(names, case, settings):
    assert failed(case, settings) == names.split()
    assert decide(case, settings).outcome == "draft"


@pytest.mark.parametrize(("case", "settings"), SENT)
def test_it_sends_when_every_guardrail_passes(case, settings):
    assert (failed(case, settings), decide(case, settings).outcome) == ([], "send")


@pytest.mark.parametrize(("mode", "outcome"), [("suggest_only", "suggest_only"), ("auto_draft", "draft")])
def test_it_evaluates_every_guardrail_in_every_mode(mode, outcome):
    decision = decide(facts(), rules({"mode": mode}))
    assert decision.outcome == outcome
    assert {result.name for result in decision.guardrails} == {name for row in HELD for name in row[0].split()}
    assert all(result.reason for result in decision.guardrails)


def test_it_only_suggests_with_no_policy():
    decision = decide(facts(), Rules())
    assert (decision.mode, decision.outcome, decision.policies) == ("suggest_only", "suggest_only", ())


@pytest.mark.parametrize("case", [facts(reply=None), facts(thread={"has_persons_draft": True})])
def test_it_only_suggests_when_a_draft_is_impossible(case):
    assert decide(case, rules()).outcome == "suggest_only"


def test_it_gives_no_outcome_under_off_which_sticks_to_the_thread():
    assert decide(facts(), rules({"mode": "off"})).outcome is None
    assert decide(facts(thread={"off": True}), rules()).outcome is None
    assert not worth_judging(facts(thread={"off": True}), rules())


def test_it_blocks_machine_mail_and_says_why():
    decision = decide(facts(message={"machine": "bounce"}), rules())
    assert decision.outcome == "blocked"
    assert "bounce" in decision.failed[0].reason


def test_it_skips_the_checks_that_cost_a_call_when_the_reply_is_held_anyway():
    settings = rules(automated_protocols=set(), automation=PROMPT)
    unchecked = reply(awaits_claim_check=True)
    assert worth_judging(facts(reply=unchecked), settings)
    held = facts(reply=unchecked, counts={"thread": 1})
    assert not worth_judging(held, settings)
    skipped = [result.name for result in decide(held, settings).guardrails if result.passed is None]
    assert skipped == ["coverage", "supported_claims"]


@pytest.mark.parametrize(
    ("case", "step"),
    [
        (facts(), "answer"),
        (facts(reading={"intents": ["refund"]}), "hand_over"),
        (facts(reading={"intents": ["thanks"]}, reply=None), "no_reply"),
        (facts(reply=reply(asks_follow_up=True)), "ask_follow_up"),
        (facts(reply=None), "ask_owner"),
    ],
)
def test_it_suggests_a_next_step(case, step):
    assert decide(case, rules()).next_step == step


def is_open(moment, **hours):
    case = facts(now=datetime.fromisoformat(moment))
    return "office_hours" not in failed(case, rules({"office_hours": {"timezone": "Europe/Amsterdam"} | hours}))


@pytest.mark.parametrize(
    ("day", "opening_in_utc"), [("2026-03-28", 8), ("2026-03-29", 7), ("2026-10-24", 7), ("2026-10-25", 8)]
)
def test_it_follows_both_daylight_saving_transitions(day, opening_in_utc):
    assert is_open(f"{day}T0{opening_in_utc}:00Z", opens="09:00", closes="17:00")
    assert not is_open(f"{day}T0{opening_in_utc - 1}:59Z", opens="09:00", closes="17:00")


@pytest.mark.parametrize(
    ("moment", "expected"),
    [
        ("06T20:59", False),
        ("06T21:00", True),
        ("07T01:59", True),
        ("07T02:00", False),
        ("06T01:00", False),
        ("07T22:00", False),
    ],
)
def test_it_gives_an_overnight_window_to_the_day_on_which_it_opens(moment, expected):
    assert is_open(f"2026-03-{moment}+01:00", days=["fri"], opens="21:00", closes="02:00") is expected
