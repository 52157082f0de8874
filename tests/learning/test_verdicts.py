"""Verdicts change later matches, through the real pipeline."""

import pytest

from replygate.apps.cases import answering
from replygate.apps.cases.models import Review
from replygate.apps.knowledge import library
from replygate.apps.knowledge.articles import ArticleSpec, save_article
from replygate.apps.knowledge.models import Example
from replygate.apps.knowledge.sections import PROTOCOLS, ProtocolSpec
from replygate.apps.learning.advisor import shortcomings
from tests.learning.helpers import score, send, tried
from tests.support.letters import ANSWER, DELIVERY, PAYMENT, QUESTION, SUPPORT, letter

JARGON = "Is the Bluebird scheme still an option when my order arrives?"
JARGON_AGAIN = "Is the Bluebird scheme an option when the order arrives?"
NEAR_MISS = "How long does an engraving take?"
BY_PAYMENT = f"Hello Ana,\n\n{PAYMENT['replies']['en']}\n\nKind regards,\nOmar"


@pytest.fixture
def shop(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    return shop


def test_it_learns_the_protocol_that_a_person_answered_with_in_that_organization_alone(shop, operator, outsider):
    for protocol in (DELIVERY, PAYMENT):
        PROTOCOLS.save(outsider, ProtocolSpec.model_validate(protocol))
    before, elsewhere = tried(operator, JARGON_AGAIN), tried(outsider, JARGON_AGAIN)
    assert before["protocols"] != ["payment_methods"]
    for _ in range(2):
        send(shop, operator, shop.receive(JARGON), BY_PAYMENT)
    assert shop.receive(JARGON_AGAIN)["protocols"] == ["payment_methods"]
    assert tried(outsider, JARGON_AGAIN)["candidates"] == elsewhere["candidates"]


def test_it_learns_from_a_reply_written_in_a_mail_client(shop, operator):
    before, asked = score(tried(operator, JARGON_AGAIN), "payment_methods"), letter(JARGON)
    shop.receive(asked)
    shop.deliver(letter(BY_PAYMENT, SUPPORT, asked["From"], answering=asked), ".Sent")
    shop.run()
    assert score(tried(operator, JARGON_AGAIN), "payment_methods") > before + 0.1


def test_it_learns_none_of_these_from_a_rejection(shop, operator):
    case = shop.receive(text := "How long does delivery to a ship at sea take?")
    assert case["protocols"] == ["delivery_time"]
    answering.reject_suggestion(operator, case["thread"], "")
    shop.run()
    assert score(tried(operator, text), "delivery_time") < score(case, "delivery_time") - 0.1
    assert tried(operator, QUESTION)["protocols"] == ["delivery_time"]


def test_it_learns_from_the_reply_that_follows_a_rejection_and_names_the_confusion(shop, operator):
    case = shop.receive("How long does delivery take when I pay on account?")
    assert case["protocols"] == ["delivery_time"]
    answering.reject_suggestion(operator, case["thread"], "")
    send(shop, operator, case, BY_PAYMENT)
    assert list(Example.objects.exclude(request="").values_list("source_id", flat=True)) == ["payment_methods"]
    confusion, *_ = shortcomings(operator).confusions
    assert (confusion.protocols, confusion.corrections) == (("delivery_time", "payment_methods"), 1)


def test_it_lets_a_new_protocol_answer_what_none_did_before(shop, operator):
    case = shop.receive(NEAR_MISS)
    send(shop, operator, case, "I will find out for you.")
    assert Example.objects.filter(source_kind="").exclude(request="").exists()
    engraving = {"name": "engraving", "examples": [NEAR_MISS], "replies": {"en": "An engraving takes 3 days."}}
    shop.configure(protocols=[DELIVERY, PAYMENT, engraving])
    assert shop.receive(NEAR_MISS)["protocols"] == ["engraving"]
    assert not Example.objects.filter(source_kind="").exclude(request="").exists()


def test_a_new_protocol_takes_its_own_question_from_an_article_and_leaves_it_the_others(shop, operator):
    asked, other = "Can I return a jacket that does not fit?", "Who pays the postage for a return?"
    body = "You can return anything that does not fit within 30 days. We pay the postage for every return."
    save_article(shop.actor, ArticleSpec(id="returns", title="Returns", body=body))
    for question in (asked, other):
        case = shop.receive(question, subject="Returns")
        send(shop, operator, case, case["reply"])
    assert Example.objects.filter(source_kind="article").count() == 2
    returning = {"name": "returning", "examples": [asked], "replies": {"en": body}}
    shop.configure(protocols=[DELIVERY, PAYMENT, returning])
    assert shop.receive(asked, subject="Returns")["protocols"] == ["returning"]
    assert [other in each.request for each in Example.objects.filter(source_kind="article")] == [True]


def test_it_lowers_its_confidence_when_people_keep_changing_the_reply(shop, operator):
    other = "Can I pay by PayPal?"
    before = tried(operator, other)["confidence"]
    for _ in range(3):
        send(shop, operator, shop.receive(), f"{ANSWER} This week the carriers are on strike, so allow longer.")
    assert tried(operator, other)["confidence"] < before
    assert tried(operator, QUESTION)["protocols"] == ["delivery_time"]


@pytest.mark.parametrize(
    ("body", "was_wrong"),
    [
        (None, False),
        (f"Hi Ana!\n\n{ANSWER}\n\nCheers,\nOmar\n-- \nFernhill Outdoor\n+44 20 7946 0000", False),
        (ANSWER.replace("2 to 4", "5 to 8"), True),
        (f"{ANSWER}\n\nKind regards,\nOmar\n\nP.S. That does not hold for islands.", True),
    ],
)
def test_it_counts_a_changed_answer_as_wrong_but_not_a_changed_greeting(shop, operator, body, was_wrong):
    send(shop, operator, shop.receive(), body)
    assert Review.objects.get(kind="protocol").was_wrong is was_wrong


def test_it_learns_nothing_from_an_auto_send_that_nobody_reviewed(shop):
    shop.configure(policies=[{"mode": "auto_send_low_risk"}])
    assert shop.receive()["delivery"] == "sent"
    shop.run()
    assert not Example.objects.exists()
    assert not Review.objects.exists()


def test_it_takes_back_what_a_thread_taught_once_it_is_off(shop, operator):
    asked = letter()
    send(shop, operator, shop.receive(asked))
    assert Example.objects.exists()
    shop.configure(policies=[{"mode": "off"}])
    shop.receive("One more thing.", sender=asked["From"], answering=asked)
    assert not Example.objects.exists()


def test_it_builds_a_large_index_once_for_many_verdicts(shop, operator, monkeypatch):
    monkeypatch.setattr(library, "SMALL_INDEX", 0)
    monkeypatch.setattr(library, "LESSONS_WAIT", 3600)
    case = shop.receive(JARGON)
    first = library.library_for(shop.organization)
    send(shop, operator, case, BY_PAYMENT)
    assert library.library_for(shop.organization) is first
    monkeypatch.setattr(library, "LESSONS_WAIT", 0)
    assert len(library.library_for(shop.organization).index.texts) == len(first.index.texts) + 1
