from dataclasses import replace

import pytest

from replygate.core.policy.decide import decide
from replygate.core.policy.disclosure import BUILT_IN
from replygate.core.policy.settings import PolicySpec
from replygate.core.reading.types import Candidate, Reading, Request
from replygate.core.writing.fixed import ProtocolText, write_fixed_reply
from tests.policy.cases import LETTERHEAD, facts, rules

PROTOCOLS = {
    "delivery": ProtocolText("delivery", replies={"en": "It takes 3 days.", "de-DE": "Es dauert 3 Tage."}, version=4),
    "status": ProtocolText("status", replies={"en": "Hi {{ first_name }},\n\nIt is {{order.status}}.\n\nCheers,\nBo"}),
    "advice": ProtocolText("advice", instructions="Recommend a tent."),
}


def write(*answers, language="en", letterhead=LETTERHEAD, policy=(), **options):
    candidates = [
        Candidate(kind="protocol", id=answer, title="", score=1) if isinstance(answer, str) else answer
        for answer in answers
    ]
    reading = Reading(language=language, requests=[Request(text="?", answer=answer) for answer in candidates])
    return write_fixed_reply(reading, PROTOCOLS, letterhead, [PolicySpec(**dict(policy))], **options)


def test_it_writes_the_whole_letter_in_the_customers_language():
    reply = write("delivery", language="de", letterhead=replace(LETTERHEAD, signature={"en": "Team", "de": "Ihr Team"}))
    assert reply.body == "Guten Tag Ana Lima,\n\nEs dauert 3 Tage.\n\nFreundliche Grüße\nIhr Team"
    assert reply.send_body == f"{reply.body}\n\n{BUILT_IN['de']}"
    assert (reply.language, reply.protocols, reply.sources[0].version) == ("de", ("delivery",), 4)


@pytest.mark.parametrize(
    ("policy", "footer"),
    [
        ({"disclosure_text": " A  robot.\n"}, "\n\n A  robot.\n"),
        ({"disclosure_text": {"de": "Ein Roboter."}}, f"\n\n{BUILT_IN['en']}"),
        ({"require_disclosure": False}, ""),
    ],
)
def test_it_adds_the_disclosure_exactly_and_to_auto_sends_only(policy, footer):
    reply = write("delivery", policy=policy)
    assert reply.send_body == reply.body + footer


@pytest.mark.parametrize(
    ("name", "greeting"),
    [
        ("O'Neil, Zoë", "Hello Zoë O'Neil,"),
        ("JAN DE VRIES", "Hello Jan De Vries,"),
        ("", "Hello,"),
        ("ana@customer.example", "Hello,"),
        ("Your Refund Is Approved", "Hello,"),
        ("Visit evil.example", "Hello,"),
        ("{{ order.status }}", "Hello,"),
    ],
)
def test_it_greets_by_name_only_what_looks_like_a_name(name, greeting):
    assert write("delivery", letterhead=replace(LETTERHEAD, customer_name=name)).body.splitlines()[0] == greeting


def test_it_answers_several_requests_once_each_and_counts_the_open_ones():
    passage = "## Care\nUse **cold** water, as [the guide](https://shop.example/care) says:\n\n1. Rinse\n2. Dry"
    article = Candidate(kind="article", id="care", title="Care", score=1, passage=passage)
    reply = write("delivery", article, "delivery", None, "advice")
    assert reply.content == (
        "It takes 3 days.\n\nUse cold water, as the guide (https://shop.example/care) says:\n\n1. Rinse\n2. Dry"
    )
    assert ([source.id for source in reply.sources], reply.open_requests) == (["delivery", "care"], 2)


@pytest.mark.parametrize(
    ("passage", "content"),
    [
        ("Up to 30*40*20 cm (L*W*H).", "Up to 30*40*20 cm (L*W*H)."),
        ("Take 2*3 or *just* 4*5, `1*2*3`.", "Take 2*3 or just 4*5, 1*2*3."),
        ("It is **30** cm, *not* **40**cm.", "It is 30 cm, not 40cm."),
    ],
)
def test_it_keeps_a_multiplication_sign_that_markdown_takes_for_emphasis(passage, content):
    assert write(Candidate(kind="article", id="size", title="Size", score=1, passage=passage)).content == content


def test_it_drops_html_that_only_formats_an_article_and_keeps_other_angle_brackets():
    passage = "<p>Press <b><Enter></b>.<br/>Then wait.<!-- ask Ben --></p>"
    reply = write(Candidate(kind="article", id="keys", title="Keys", score=1, passage=passage))
    assert reply.content == "Press <Enter>.\nThen wait."


def test_it_fills_variables_and_holds_a_reply_with_an_empty_one():
    filled = write("status", letterhead=replace(LETTERHEAD, signature=""))
    assert filled.body == "Hi Ana,\n\nIt is {{order.status}}.\n\nCheers,\nBo"
    decision = decide(facts(reply=write("status")), rules(automated_protocols={"status"}))
    assert [result.name for result in decision.failed] == ["placeholders"]


def test_it_holds_a_reply_that_exists_only_in_another_language():
    decision = decide(facts(reading={"language": "fr"}, reply=write("delivery", language="fr")), rules())
    assert [result.name for result in decision.failed] == ["reply_language"]


def test_it_marks_a_past_thread_as_unapproved_unless_a_person_approved_it():
    thread = Candidate(kind="thread", id="7", title="Parcel", score=1, passage="It takes a while.")
    assert not write(thread).sources[0].approved
    assert write(thread, approved_threads={"7"}).sources[0].approved


def test_it_writes_nothing_with_nothing_to_answer_with():
    assert write() is write(None) is write("advice") is write("deleted") is None
