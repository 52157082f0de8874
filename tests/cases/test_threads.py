"""Which thread a message joins, and when a thread stops waiting."""

from datetime import timedelta

import pytest
from django.utils import timezone

from replygate.apps.cases.starting import unanswered_messages
from replygate.apps.inbox.models import Mailbox, Thread
from tests.support.letters import ANSWER, REFUND, SUPPORT, letter
from tests.support.shop import failed

ANA, BEN, CLEO = "ana@customer.example", "ben@other.example", "cleo@shop.example"
PAYING = "Which payment methods do you accept?"


def minutes_ago(minutes):
    return timezone.now() - timedelta(minutes=minutes)


def forward_of(mail):
    return letter("Can you take this one?", sender=SUPPORT, to=CLEO, subject="Fwd: Question", answering=mail)


def test_a_forward_to_a_colleague_leaves_the_customer_waiting(shop):
    shop.receive(first := letter(REFUND, sender=ANA))
    shop.deliver(forward_of(first), ".Sent")
    shop.run()
    assert Thread.objects.get().state == "ai_drafted" and len(shop.drafts()) == 1
    assert [each.author for each in unanswered_messages(shop.mailbox)] == [ANA]

    shop.deliver(letter("Refunded.", sender=SUPPORT, to=ANA, answering=first), ".Sent")
    shop.run()
    assert Thread.objects.get().state == "answered" and not shop.drafts() and not unanswered_messages(shop.mailbox)


def test_thanking_that_colleague_does_not_answer_the_customer(shop):
    shop.receive(first := letter(REFUND, sender=ANA))
    shop.deliver(forward := forward_of(first), ".Sent")
    shop.receive(advice := letter("Pay her back.", sender=CLEO, answering=forward))
    shop.deliver(letter("Thanks.", sender=SUPPORT, to=CLEO, answering=advice), ".Sent")
    shop.run()
    assert Thread.objects.get().state in ("open", "ai_drafted")


def test_a_forward_holds_the_reply_as_a_draft(shop):
    shop.deliver(first := letter(sender=ANA))
    shop.deliver(forward_of(first), ".Sent")
    shop.run()
    assert failed(shop.cases()[0]) == {"human_takeover"} and len(shop.drafts()) == 1 and not shop.smtp.messages


def test_an_old_thread_that_ends_in_a_forward_belongs_to_who_began_it(shop):
    shop.deliver(forward_of(first := letter(sender=ANA)), ".Sent", minutes_ago(5))
    shop.run()
    Mailbox.objects.update(history_cursor={}, history_done=False, cursor={})
    shop.deliver(first, arrived_at=minutes_ago(10))
    shop.run()
    assert Thread.objects.get().customer == ANA


@pytest.fixture
def out_of_order(shop):
    """The second of two messages is there. The first is for the test to deliver."""
    Mailbox.objects.update(connected_at=minutes_ago(60), history_before=minutes_ago(60))
    shop.run()
    shop.deliver(letter(sender=ANA, answering=(first := letter(PAYING, sender=ANA))))
    return first


@pytest.mark.parametrize("first_job", ["deliver", "message_stored"])
def test_an_older_message_that_is_synced_late_leaves_one_draft_for_both(shop, out_of_order, first_job):
    shop.run("message_stored")
    shop.deliver(out_of_order, arrived_at=minutes_ago(1))
    shop.run(first_job)
    shop.run()
    [draft] = shop.drafts()
    assert ANSWER in draft.get_content() and "PayPal" in draft.get_content() and not shop.smtp.messages


def test_an_older_message_that_is_synced_after_the_reply_left_reopens_the_thread(shop, out_of_order):
    shop.run()
    shop.deliver(out_of_order, arrived_at=minutes_ago(1))
    shop.run()
    assert Thread.objects.get().state == "open" and len(shop.smtp.messages) == 1


@pytest.mark.parametrize(
    "addressing",
    [{"to": "undisclosed-recipients:;"}, {"to": SUPPORT}, {"to": "dora@third.example", "Bcc": f"{ANA}, {BEN}"}],
)
def test_those_who_answer_a_mailing_by_bcc_each_get_their_own_thread(shop, addressing):
    shop.deliver(mailing := letter("Our spring sale has begun.", sender=SUPPORT, **addressing), ".Sent")
    shop.run()
    anas = shop.receive(first := letter(sender=ANA, answering=mailing))["thread"]
    assert shop.receive(sender=BEN, answering=mailing)["thread"] != anas
    assert shop.receive(sender=ANA, answering=first)["thread"] == anas


def test_an_answer_from_a_colleague_of_the_addressee_stays_on_the_thread(shop):
    shop.deliver(ours := letter("Here is our offer.", sender=SUPPORT, to=ANA, Bcc="crm@shop.example"), ".Sent")
    shop.run()
    assert "recipient" in failed(shop.receive(sender="bo@customer.example", answering=ours))
    assert Thread.objects.count() == 1
