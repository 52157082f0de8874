from hypothesis import given, settings
from hypothesis import strategies as st

from replygate.core.policy.decide import decide
from replygate.core.policy.facts import Evidence, PromptVerdict
from replygate.core.policy.settings import MODES, OfficeHours, PolicySpec, Rules
from replygate.core.reading.types import FLOOR, INTENTS
from tests.policy.cases import SEND, facts

PERMISSIVENESS = [None, "blocked", "suggest_only", "draft", "send"]
examples = settings(max_examples=150)


def mostly(usual, *others):
    """Weighted so that many cases are sent: tightening a case that is held already shows nothing."""
    return st.sampled_from([usual] * 5 * len(others) + list(others))


policies = st.builds(
    PolicySpec,
    mailbox_scope=st.sampled_from(["all", "a", "b", "none"]),
    category=st.sampled_from([None, "hr", "shipping"]),
    mode=mostly(SEND, *MODES[:3]),
    min_confidence=mostly(0.9, 0.5, 0.99),
    require_kb_grounding=st.booleans(),
    require_disclosure=st.booleans(),
    allowed_intents=mostly((), INTENTS, ("faq",)),
)
rule_sets = st.builds(
    Rules,
    automation=st.fixed_dictionaries({"enabled": mostly(True, False), "prompt": st.sampled_from(["", "All."])}),
    governance=st.fixed_dictionaries({"enabled": st.booleans(), "max_mode": mostly(SEND, *MODES[:3])}),
    policies=st.lists(policies, max_size=5).map(
        lambda rows: list({row.key: row for row in [PolicySpec(mode=SEND), *rows]}.values())
    ),
    automated_protocols=mostly({"delivery"}, set()),
)
cases = st.builds(
    facts,
    mailbox=st.fixed_dictionaries(
        {"tags": st.sets(st.sampled_from("ab")), "pinned_policy": st.sampled_from([None, "none", "a"])}
    ),
    message=st.fixed_dictionaries({"admission": mostly("arrived", "approved", "started")}),
    reading=st.fixed_dictionaries(
        {
            "category": st.sampled_from([None, "hr", "shipping"]),
            "possible_categories": st.sets(st.sampled_from(["hr", "shipping"])),
            "confidence": mostly(0.95, 0.6, 1.0),
        }
    ),
    prompt_verdict=st.just(PromptVerdict(prompt="All.", allows=True, reason="All.")),
    evidence=st.just([Evidence(scenario="delivery", upper_bound=0.03)]),
    spot_check_draw=st.sampled_from([0.1, 0.9]),
)


def changed(value, **changes):
    return value.model_copy(update=changes)


def tighter_policies(policy):
    yield from (changed(policy, mode=mode) for mode in MODES[: MODES.index(policy.mode)])
    yield changed(policy, min_confidence=1.0)
    yield changed(policy, require_kb_grounding=True, require_disclosure=True)
    yield changed(policy, allowed_intents=("faq",), blocked_categories=("hr",))
    yield changed(policy, blocked_intents=("faq",))
    yield changed(policy, office_hours=OfficeHours(days=["sun"]))
    yield changed(policy, max_auto_replies_per_thread_per_day=0)
    yield changed(policy, error_budget=0.02)
    yield changed(policy, spot_check_rate=0.5)


def tighter_rules(rules):
    ceiling, automation = rules.governance, rules.automation
    for mode in MODES[: MODES.index(ceiling.max_mode) + 1]:
        yield changed(rules, governance=changed(ceiling, enabled=True, max_mode=mode))
    for limit in ({"min_confidence": 0.97}, {"allowed_channels": ("gmail",)}, {"restricted_topics": ("hr",)}):
        yield changed(rules, governance=changed(ceiling, **limit))
    for limit in (
        {"enabled": False},
        {"prompt": ""},
        {"loop_limits": changed(automation.loop_limits, per_sender_per_day=0)},
    ):
        yield changed(rules, automation=changed(automation, **limit))
    yield changed(rules, automated_protocols=frozenset())
    for index, policy in enumerate(rules.policies):
        for tighter in tighter_policies(policy):
            yield changed(rules, policies=(*rules.policies[:index], tighter, *rules.policies[index + 1 :]))


def test_it_never_grows_more_permissive_when_a_setting_is_tightened():
    outcomes = []

    @examples
    @given(cases, rule_sets)
    def check(case, rules):
        outcomes.append(decide(case, rules).outcome)
        for tighter in tighter_rules(rules):
            assert PERMISSIVENESS.index(decide(case, tighter).outcome) <= PERMISSIVENESS.index(outcomes[-1])

    check()
    assert outcomes.count("send") >= 20


@examples
@given(cases, rule_sets, st.sampled_from(sorted(FLOOR)))
def test_it_sends_no_floor_intent_under_any_configuration(case, rules, intent):
    assert decide(changed(case, reading=changed(case.reading, intents=("faq", intent))), rules).outcome != "send"
    assert decide(changed(case, thread=changed(case.thread, floor_intents=(intent,))), rules).outcome != "send"


@examples
@given(cases, rule_sets)
def test_it_sends_nothing_without_both_opt_ins(case, rules):
    assert decide(case, Rules()).outcome == "suggest_only"
    assert decide(case, changed(rules, automation=Rules().automation)).outcome != "send"
    assert decide(case, changed(rules, policies=())).outcome != "send"


@examples
@given(cases, rule_sets)
def test_it_explains_every_reply_that_send_mode_holds(case, rules):
    decision = decide(case, rules)
    assert decision.mode != SEND or (decision.outcome == "send") == (not decision.failed)
