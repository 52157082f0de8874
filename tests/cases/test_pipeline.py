from contextlib import suppress
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import OperationalError
from django.utils import timezone

from replygate.apps.accounts.models import AuditEvent
from replygate.apps.cases import operating
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.jobs.models import Job
from replygate.apps.jobs.running import bury, run_job
from tests.support.letters import ANSWER, DELIVERY, PAYMENT, QUESTION, REFUND, SEND_POLICY, SUPPORT, letter
from tests.support.shop import failed, put_in_maildir

ANA = "Ana Lind <ana@customer.example>"
ROOMY = [SEND_POLICY | {"max_auto_replies_per_thread_per_day": 9}]


def test_it_answers_a_plain_question_once_in_its_thread(shop):
    question = letter(sender=ANA)
    case = shop.receive(question)
    shop.run_delayed()
    [reply] = shop.smtp.messages
    assert (case["outcome"], case["delivery"]) == ("send", "sent")
    assert (reply["To"], reply["In-Reply-To"]) == ("ana@customer.example", question["Message-ID"])
    assert reply["Auto-Submitted"] == "auto-replied"
    assert reply.get_content().split() == case["reply"].split()
    assert len(shop.sent()) == 1 and shop.drafts() == []
    assert Thread.objects.get().state == "auto_sent"
    assert shop.events(case["thread"]) == ["ai_suggestion_created", "ai_policy_matched", "ai_auto_reply_sent"]


def test_it_drafts_a_refund_request_and_keeps_its_words_out_of_the_audit(shop):
    case = shop.receive(REFUND, Cc="ben@customer.example")
    [draft] = shop.drafts()
    assert case["outcome"] == "draft" and "hard_blocked_intent" in failed(case)
    assert ANSWER in draft.get_content() and draft["Cc"] == "ben@customer.example" and draft["Auto-Submitted"] is None
    assert Thread.objects.get().state == "ai_drafted" and not shop.smtp.messages
    assert "money" not in str(list(AuditEvent.objects.values_list("metadata")))


def test_a_floor_intent_holds_its_thread_until_a_person_clears_it(shop, operator):
    first = letter(REFUND, sender=ANA)
    thread = shop.receive(first)["thread"]
    shop.deliver(letter("We are on it.", sender=SUPPORT, to=ANA, answering=first), ".Sent")
    shop.run()
    operating.hand_back(operator, thread)
    second = letter(sender=ANA, answering=first)
    assert failed(shop.receive(second)) == {"hard_blocked_intent"}
    operating.clear_floor(operator, thread)
    assert shop.receive(sender=ANA, answering=second)["delivery"] == "sent"


@pytest.mark.parametrize(
    ("mode", "outcome", "drafts"), [("off", None, 0), ("suggest_only",) * 2 + (0,), ("auto_draft", "draft", 1)]
)
def test_each_mode_does_no_more_than_it_says(shop, mode, outcome, drafts):
    shop.configure(policies=[{"mode": mode}])
    case = shop.receive()
    assert (case["outcome"], len(shop.drafts()), shop.smtp.messages) == (outcome, drafts, [])
    assert (case["reply"] is None) == (mode == "off")


def test_off_sticks_to_the_thread(shop):
    shop.configure(policies=[{"mode": "off"}])
    shop.receive(first := letter(sender=ANA))
    shop.configure(policies=[SEND_POLICY])
    assert shop.receive(sender=ANA, answering=first)["mode"] == "off"
    assert shop.receive()["delivery"] == "sent"


def test_no_draft_is_saved_once_the_mode_is_lowered(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    shop.deliver(letter())
    shop.run("message_stored")
    shop.configure(policies=[{"mode": "suggest_only"}])
    shop.run()
    assert shop.drafts() == []


def test_mail_from_before_the_connection_is_history(shop):
    shop.deliver(letter(), arrived_at=timezone.now() - timedelta(minutes=5))
    shop.run()
    assert shop.cases() == [] and Thread.objects.get().state == "history"


def test_one_reply_covers_two_quick_messages(shop):
    shop.deliver(first := letter(sender=ANA))
    shop.deliver(letter("Which payment methods do you accept?", sender=ANA, answering=first))
    shop.run()
    [reply] = shop.smtp.messages
    assert ANSWER in reply.get_content() and "PayPal" in reply.get_content()


def test_a_newer_message_replaces_the_draft(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    shop.receive(first := letter(sender=ANA))
    shop.receive("Which payment methods do you accept?", sender=ANA, answering=first)
    [draft] = shop.drafts()
    assert ANSWER in draft.get_content() and "PayPal" in draft.get_content()


def test_a_draft_that_a_person_edited_is_never_replaced(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    shop.receive(first := letter(sender=ANA))
    [path] = (shop.path / ".Drafts").glob("*/*")
    path.write_bytes(path.read_bytes().replace(b"2 to 4", b"3 to 5"))
    case = shop.receive(sender=ANA, answering=first)
    [draft] = shop.drafts()
    assert "3 to 5" in draft.get_content() and case["outcome"] == "suggest_only"


def test_a_changed_protocol_rewrites_the_draft_but_not_one_that_was_deleted(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    shop.receive(sender="gone@customer.example")
    next((shop.path / ".Drafts").glob("*/*")).unlink()
    shop.receive(sender=ANA)
    shop.configure(
        policies=[SEND_POLICY], protocols=[DELIVERY | {"replies": {"en": "Orders now take a week."}}, PAYMENT]
    )
    shop.run()
    [draft] = shop.drafts()
    assert draft["To"] == "ana@customer.example" and "a week" in draft.get_content() and not shop.smtp.messages


def test_loosening_a_setting_releases_nothing(shop):
    shop.configure(automation={"enabled": False})
    assert failed(shop.receive()) == {"global_automation"}
    shop.configure(automation={"enabled": True})
    shop.run_delayed()
    assert not shop.smtp.messages


def test_a_persons_reply_in_sent_takes_the_thread_and_removes_our_draft(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    thread = shop.receive(first := letter(sender=ANA))["thread"]
    shop.deliver(letter("Tomorrow, I promise.", sender=SUPPORT, to=ANA, answering=first), ".Sent")
    shop.configure(policies=[SEND_POLICY])
    shop.run()
    assert shop.drafts() == [] and "ai_suggestion_rejected" in shop.events(thread)
    assert failed(shop.receive(sender=ANA, answering=first)) == {"human_takeover"}


def test_our_draft_sent_from_a_mail_client_counts_as_accepted(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    thread = shop.receive()["thread"]
    shop.deliver(shop.drafts()[0], ".Sent")
    shop.run()
    assert shop.events(thread)[-1] == "ai_suggestion_accepted" and shop.drafts() == [] and not shop.smtp.messages


def test_our_own_reply_is_no_takeover_but_counts_against_the_thread(shop):
    shop.receive(sender=ANA)
    assert failed(shop.receive(sender=ANA, answering=shop.smtp.messages[0])) == {"thread_rate_limit"}


def test_a_third_party_on_the_thread_gets_no_auto_send(shop):
    shop.configure(policies=ROOMY)
    shop.receive(first := letter(sender=ANA))
    assert failed(shop.receive(sender="ben@other.example", answering=first)) == {"recipient"}


@pytest.mark.parametrize("senders", [[ANA] * 4, [f"robot{number}@one.example" for number in range(4)]])
def test_a_robot_without_headers_is_answered_three_times_at_most(shop, senders):
    cases = [shop.receive(sender=sender) for sender in senders]
    assert len(shop.smtp.messages) == 3 and failed(cases[-1]) == {"loop_limit"}


def test_a_bounce_is_shown_on_its_thread_and_never_answered(shop):
    thread = shop.receive()["thread"]
    bounce = letter("Not delivered.", sender="MAILER-DAEMON@mx.example", answering=shop.smtp.messages[0])
    case = shop.receive(bounce)
    assert (case["outcome"], case["machine"], case["thread"]) == ("blocked", "bounce", thread)
    assert Thread.objects.get().state == "delivery_problem" and len(shop.smtp.messages) == 1


def test_a_person_can_overrule_machine_mail_for_a_sender(shop, operator):
    assert shop.receive(sender=ANA, Precedence="bulk")["outcome"] == "blocked"
    operating.overrule_machine(operator, Message.objects.get().pk, for_sender=True)
    shop.run()
    assert shop.cases()[0]["outcome"] == "draft"
    assert shop.receive(sender=ANA, Precedence="bulk")["machine"] is None


def test_one_message_to_two_mailboxes_is_stored_twice_and_answered_once(shop, tmp_path):
    mail = letter(to=f"{SUPPORT}, sales@shop.example")
    sales = shop.mailbox_config | {"address": "sales@shop.example", "path": str(tmp_path / "sales")}
    shop.configure(mailboxes=[shop.mailbox_config, sales])
    put_in_maildir(tmp_path / "sales", mail)
    shop.receive(mail)
    assert len(shop.cases()) == 2 and len(shop.smtp.messages) == 1


@pytest.mark.parametrize("message_id", [b"", b"Message-ID: <>\n", b"Message-ID: <1@localhost>\n"])
def test_empty_and_reused_ids_join_no_threads(shop, message_id):
    for name in (b"ana", b"ben"):
        shop.deliver(message_id + b"From: %s@%s.example\nTo: support@shop.example\nSubject: Hi\n\nHello" % (name, name))
    shop.run()
    assert Thread.objects.count() == 2


def test_a_burst_with_broken_mail_in_it_loses_nothing(shop):
    broken = [b"\xff\xfe\x00\x00", b"From: a@\nSubject: \xff\x00\nContent-Type: text/plain; charset=x-none\n\n\xc3("]
    for mail in [*broken, *(letter() for _ in range(12))]:
        shop.deliver(mail)
    shop.run()
    assert len(shop.cases()) == 14 and len(shop.smtp.messages) == 12
    assert {bytes(message.raw.content) for message in Message.objects.all()} >= set(broken)


def test_a_message_that_keeps_failing_is_parked_and_shown(shop):
    shop.deliver(letter(QUESTION))
    shop.sync()
    with patch("replygate.apps.cases.pipeline.read_and_write", side_effect=RuntimeError):
        while job := Job.objects.filter(name="message_stored").first():
            run_job(job.pk)
    [case] = shop.cases()
    assert "waits for a person" in case["error"] and Thread.objects.get().state == "open"


@pytest.mark.parametrize(("deaths", "state"), [(4, "decided"), (5, "parked")])
def test_a_message_is_parked_only_once_many_workers_have_died_with_it(shop, deaths, state):
    shop.deliver(letter(QUESTION))
    shop.sync()
    for _ in range(deaths):
        Job.objects.filter(name="message_stored").update(running_on="gone")
        bury(["gone"])
    shop.run()
    assert Message.objects.get(is_inbound=True).case.state == state


@pytest.mark.parametrize("folder", ["", ".Sent"])
def test_a_passing_database_fault_does_not_make_a_message_unreadable(shop, folder):
    shop.deliver(letter(), folder)
    with (
        patch("replygate.apps.inbox.storing.remember_ids", side_effect=[OperationalError("locked"), None]),
        suppress(OperationalError),
    ):
        shop.sync()
    shop.sync()
    assert Message.objects.get().text.strip() == QUESTION


def test_customers_who_answer_the_same_mailing_each_get_their_own_thread(shop):
    mailing = letter("Our spring sale has begun.", sender="news@mailer.example", to="customers@mailer.example")
    for sender in (ANA, "ben@other.example"):
        shop.deliver(letter(sender=sender, answering=mailing))
    shop.run("fetch_history")
    shop.run()
    assert sorted(reply["To"] for reply in shop.smtp.messages) == ["ana@customer.example", "ben@other.example"]


def test_a_persons_reply_that_only_reaches_us_as_a_copy_takes_the_thread(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    shop.receive(first := letter(sender=ANA))
    shop.configure(policies=[SEND_POLICY])
    shop.receive("Tomorrow, I promise.", sender=SUPPORT, to=ANA, Cc=SUPPORT, answering=first)
    assert failed(shop.receive(sender=ANA, answering=first)) == {"human_takeover"}


def test_off_holds_a_thread_whose_private_message_had_no_case(shop):
    sick = "I am ill and need to report sick leave."
    shop.configure(categories=[{"name": "hr", "examples": [sick]}], policies=[{"category": "hr", "mode": "off"}])
    before = timezone.now() - timedelta(days=2)
    shop.deliver(first := letter(sick, sender=ANA), arrived_at=before)
    shop.deliver(letter("Get well.", sender=SUPPORT, to=ANA, answering=first), ".Sent", before + timedelta(hours=1))
    shop.run()
    assert shop.receive(sender=ANA, answering=first)["mode"] == "off"


def test_machine_mail_does_not_switch_its_thread_off(shop):
    shop.configure(
        categories=[{"name": "shipping", "examples": [QUESTION]}],
        policies=[{"mode": "off"}, SEND_POLICY | {"category": "shipping"}],
    )
    shop.receive(sender=ANA)
    shop.receive("I am away.", sender=ANA, answering=shop.smtp.messages[0], Auto_Submitted="auto-replied")
    assert shop.receive(sender=ANA, answering=shop.smtp.messages[0])["outcome"] == "draft"


def test_a_second_question_on_the_same_matter_is_not_left_unanswered(shop):
    case = shop.receive(f"{QUESTION} And how much does it cost?")
    assert case["outcome"] == "draft" and not shop.smtp.messages
