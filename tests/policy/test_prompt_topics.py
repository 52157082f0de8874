import pytest
from hypothesis import given
from hypothesis import strategies as st

from replygate.core.policy.prompt_topics import PromptTopics, judge_by_topics, prompt_warnings, read_prompt


@pytest.mark.parametrize(
    ("prompt", "topics"),
    [
        ("Automate all replies.", PromptTopics(allow_all=True)),
        ("automate EVERYTHING", PromptTopics(allow_all=True)),
        ("Automate all replies except those about prices.", PromptTopics(allow_all=True, exclude=("prices",))),
        ("Automate all replies about delivery.", PromptTopics(allow=("delivery",))),
        (
            "Automate answers about delivery times and our returns policy.",
            PromptTopics(allow=("delivery times", "returns policy")),
        ),
        ("Only automate questions about when we open. Nothing else.", PromptTopics(allow=("when we open",))),
        (
            "Automate:\r\n- sizes\r\n- gift cards\r\n\r\nNever automate prices or stock.",
            PromptTopics(False, ("sizes", "gift cards"), ("prices", "stock")),
        ),
        (
            "Answer questions on sizes automatically, but don't answer complaints",
            PromptTopics(False, ("sizes",), ("complaints",)),
        ),
        ("Sizes can go out alone. Leave complaints to a person.", PromptTopics(False, ("sizes",), ("complaints",))),
        ("Automate sizes. Never automate anything.", PromptTopics()),
        ("Do not automate any replies.", PromptTopics()),
        ("", PromptTopics()),
    ],
)
def test_it_reads_topics_to_allow_and_to_exclude(prompt, topics):
    assert read_prompt(prompt) == topics


@pytest.mark.parametrize(
    "prompt",
    [
        "Automate all replies if the customer is polite.",
        "Automate all replies when you are sure.",
        "Automate all replies on weekends.",
        "Automate all replies to VIP customers.",
        "Automate all replies. Be careful with lawyers.",
        "Automate delivery questions for orders under 50 euros.",
        "Automate simple questions.",
        "Alles automatisieren, außer Preise.",
    ],
)
def test_it_covers_nothing_when_it_cannot_read_the_prompt_and_says_so(prompt):
    verdict = judge_by_topics(prompt, ["delivery"], lambda text, topics: [1.0] * len(topics))
    assert not verdict.allows
    assert "covers nothing" in verdict.reason


@pytest.mark.parametrize(
    ("requests", "allows"),
    [(["parcel"], True), (["parcel", "jobs"], False), (["postage"], False), (["parcel prices"], False), ([], False)],
)
def test_it_needs_every_request_allowed_and_none_possibly_excluded(requests, allows):
    def score(text, topics):
        about = {"delivery": 0.1 if text == "jobs" else 0.9, "prices": 0.3 if text == "postage" else 0.0}
        return [about[topic] for topic in topics]

    assert judge_by_topics("Automate delivery, but not prices.", requests, score).allows is allows


@given(
    st.lists(st.sampled_from(["automate", "never", "except", "and", ",", ".", "\n- ", "sizes", "about", "if", "the"]))
)
def test_it_covers_everything_only_when_the_prompt_says_all(words):
    assert not read_prompt(" ".join(words)).allow_all


def test_it_warns_about_what_the_judge_cannot_see():
    assert "lookup" in prompt_warnings("Automate replies when the order lookup succeeded.", has_llm=True)[0]
    assert prompt_warnings("Automate replies if the customer is polite.", has_llm=True) == []
    assert "covers nothing" in prompt_warnings("Automate replies if the customer is polite.", has_llm=False)[0]
