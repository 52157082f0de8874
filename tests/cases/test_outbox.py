from unittest.mock import patch

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from replygate.adapters.providers.base import AuthorizationError, TemporaryError
from replygate.adapters.providers.maildir.provider import MaildirProvider
from replygate.apps.accounts.actors import ForbiddenError, NotFoundError, RefusedError
from replygate.apps.cases import answering, operating, outbox
from replygate.apps.cases.answering import Answer
from replygate.apps.cases.models import Reply, Verdict
from replygate.apps.cases.starting import unanswered_messages
from replygate.apps.inbox.models import Thread
from replygate.apps.jobs.models import Job
from replygate.apps.jobs.running import free_abandoned_jobs
from replygate.core.mail.types import OutgoingFile
from tests.support.letters import ANSWER, DELIVERY, REFUND, SUPPORT, letter
from tests.support.shop import failed, run_jobs

ANA = "ana@customer.example"
LATE_CHANGES = {
    "the lock": lambda shop, mail, path: shop.configure(automation={"enabled": False}),
    "the mode": lambda shop, mail, path: shop.configure(policies=[{"mode": "suggest_only"}]),
    "the switch": lambda shop, mail, path: shop.configure(protocols=[DELIVERY | {"automated": False}]),
    "the text": lambda shop, mail, path: shop.configure(protocols=[DELIVERY | {"replies": {"en": "In a week."}}]),
    "a deletion": lambda shop, mail, path: path.unlink(),
    "a reply": lambda shop, mail, path: shop.deliver(letter("Soon.", sender=SUPPORT, to=ANA, answering=mail), ".Sent"),
    "a draft": lambda shop, mail, path: shop.deliver(letter("So", sender=SUPPORT, to=ANA, answering=mail), ".Drafts"),
    "more mail": lambda shop, mail, path: shop.deliver(letter(REFUND, sender=ANA, answering=mail)),
    "a disconnection": lambda shop, mail, path: shop.configure(mailboxes=[]),
}


def revision():
    return answering.revision(Thread.objects.get())


@pytest.mark.parametrize("change", LATE_CHANGES)
def test_it_holds_a_queued_reply_after(shop, change):
    path = shop.deliver(mail := letter(sender=ANA))
    shop.run("message_stored")
    assert shop.cases()[0]["delivery"] == "queued"
    LATE_CHANGES[change](shop, mail, path)
    run_jobs("deliver")
    shop.run_delayed()
    assert not shop.smtp.messages and shop.cases()[0]["delivery"] is None


def test_a_line_dropped_after_the_dot_is_unknown_until_a_person_decides(shop, operator):
    shop.smtp.drop()
    case = shop.receive()
    shop.run_delayed()
    assert shop.cases()[0]["delivery"] == "unknown" and len(shop.smtp.messages) == 1
    assert Thread.objects.get().state == "delivery_problem"
    answering.settle_send(operator, case["thread"], Reply.objects.get().pk, went_out=True)
    shop.run_delayed()
    assert shop.cases()[0]["delivery"] == "sent" and len(shop.smtp.messages) == 1


def test_an_unknown_send_is_settled_by_its_copy_in_sent(shop):
    shop.smtp.drop()
    shop.receive()
    shop.deliver(shop.smtp.messages[0], ".Sent")
    shop.run()
    assert shop.cases()[0]["delivery"] == "sent" and len(shop.sent()) == 1


def test_a_crash_after_the_server_accepted_leaves_nothing_unknown(shop):
    with patch.object(outbox, "record_sent", side_effect=SystemExit), pytest.raises(SystemExit):
        shop.receive()
    free_abandoned_jobs()
    shop.run()
    assert shop.cases()[0]["delivery"] == "sent" and len(shop.smtp.messages) == len(shop.sent()) == 1


def test_a_crash_while_signing_in_to_the_server_only_delays_the_reply(shop):
    with patch("smtplib.SMTP.ehlo", side_effect=SystemExit), pytest.raises(SystemExit):
        shop.receive()
    free_abandoned_jobs()
    shop.run()
    assert shop.cases()[0]["delivery"] == "sent" and len(shop.smtp.messages) == 1


@pytest.mark.parametrize("change", [{"state": "draft"}, {"to": "ben@customer.example"}, {"raw": b"Other words"}])
def test_a_reply_that_changes_while_the_server_is_greeted_does_not_leave_as_it_was(shop, change):
    shop.deliver(letter())
    shop.run("message_stored")
    sending = MaildirProvider.sending

    def changed_meanwhile(*arguments):
        Reply.objects.update(**change)
        return sending(*arguments)

    with patch.object(MaildirProvider, "sending", changed_meanwhile):
        run_jobs("deliver")
    assert not shop.smtp.messages


def test_a_definite_refusal_is_tried_again(shop):
    shop.smtp.answer("451 Later")
    assert shop.receive()["delivery"] == "queued"
    shop.run_delayed()
    assert shop.cases()[0]["delivery"] == "sent" and len(shop.smtp.messages) == 1


def test_a_permanent_refusal_is_shown_and_not_repeated(shop):
    shop.smtp.answer("550 No such user", at="RCPT")
    shop.receive()
    shop.run_delayed()
    assert shop.cases()[0]["delivery"] == "failed" and not shop.smtp.messages


def test_a_failure_to_file_the_copy_repeats_only_the_filing(shop):
    with patch(
        "replygate.adapters.providers.maildir.provider.MaildirProvider.file_sent", side_effect=TemporaryError("No")
    ):
        shop.receive()
        shop.run_delayed()
    shop.run_delayed()
    assert len(shop.smtp.messages) == 1 and len(shop.sent()) == 1


def test_another_installations_replies_pause_the_mailbox(shop):
    headers = {"X_Replygate_Installation": "someone-else", "Auto_Submitted": "auto-replied"}
    shop.deliver(letter("Hello", sender=SUPPORT, to="x@customer.example", **headers), ".Sent")
    assert failed(shop.receive()) == {"provider"}


def test_of_two_operators_only_the_first_sends_the_draft(shop, operator, admin):
    thread, seen = shop.receive(REFUND)["thread"], revision()
    answering.send_reply(operator, thread, seen, Answer())
    with pytest.raises(RefusedError, match="has changed"):
        answering.send_reply(admin, thread, seen, Answer("Mine"))
    shop.run()
    [reply] = shop.smtp.messages
    assert ANSWER in reply.get_content() and reply["Auto-Submitted"] is None
    assert Verdict.objects.get().kind == "sent" and shop.drafts() == [] and Thread.objects.get().state == "answered"


def test_an_operator_sends_their_own_words_with_cc_and_a_file(shop, operator):
    thread = shop.receive(REFUND, sender=ANA)["thread"]
    label = OutgoingFile("label.pdf", "application/pdf", b"%PDF")
    answering.send_reply(operator, thread, revision(), Answer("Refunded.", cc=["ben@customer.example"], files=[label]))
    shop.run()
    [reply] = shop.smtp.messages
    assert [part.get_filename() for part in reply.iter_attachments()] == ["label.pdf"]
    assert reply["Cc"] == "ben@customer.example" and Verdict.objects.get().kind == "replaced"


@pytest.mark.parametrize(("kept", "names"), [(None, ["label.pdf", "map.pdf"]), ({1}, ["map.pdf"])])
def test_a_refused_reply_keeps_its_files_for_the_next_try(shop, operator, kept, names):
    thread = shop.receive(REFUND, sender=ANA)["thread"]
    files = [OutgoingFile(name, "application/pdf", name.encode()) for name in ("label.pdf", "map.pdf")]
    shop.smtp.answer("550 No such user", at="RCPT")
    refused = answering.send_reply(operator, thread, revision(), Answer("Refunded.", files=files))
    shop.run()
    answering.settle_send(operator, thread, refused.pk, went_out=False)
    answering.send_reply(operator, thread, revision(), Answer(kept_files=kept))
    shop.run()
    [reply] = shop.smtp.messages
    assert [part.get_content().decode() for part in reply.iter_attachments()] == names


def test_only_those_who_may_reply_can(shop, viewer, outsider):
    thread = shop.receive(REFUND)["thread"]
    with pytest.raises(ForbiddenError):
        answering.send_reply(viewer, thread, revision(), Answer())
    with pytest.raises(NotFoundError):
        operating.close(outsider, thread)


def test_a_rejected_draft_leaves_the_mailbox(shop, operator):
    answering.reject_suggestion(operator, shop.receive(REFUND)["thread"], "Wrong")
    shop.run()
    assert shop.drafts() == [] and Thread.objects.get().state == "open"


def test_a_message_that_crosses_our_reply_is_not_taken_for_answered(shop):
    shop.receive(first := letter(sender=ANA))
    just_before_it_left = Reply.objects.get().claimed_at
    shop.deliver(letter(REFUND, sender=ANA, answering=first), arrived_at=just_before_it_left)
    shop.run()
    assert Thread.objects.get().state == "ai_drafted" and len(shop.drafts()) == 1
    assert unanswered_messages(shop.mailbox).get().text.strip() == REFUND


def test_settling_an_old_send_leaves_later_mail_open(shop, operator):
    shop.smtp.drop()
    thread = shop.receive(first := letter(sender=ANA))["thread"]
    shop.configure(policies=[{"mode": "suggest_only"}])
    shop.receive(REFUND, sender=ANA, answering=first)
    answering.settle_send(operator, thread, Reply.objects.get().pk, went_out=True)
    assert Thread.objects.get().state == "open"


@pytest.mark.parametrize("off", [{"enabled": False}, None])
def test_turning_the_lock_on_again_does_not_release_what_was_queued(shop, off):
    shop.smtp.answer("451 Later")
    assert shop.receive()["delivery"] == "queued"
    shop.configure(automation=off)
    shop.configure(automation={"enabled": True})
    shop.run_delayed()
    assert not shop.smtp.messages and failed(shop.cases()[0]) == {"global_automation"}
    assert shop.receive()["delivery"] == "sent"


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one lock for everything")
def test_it_locks_the_mailbox_before_the_thread_as_a_sync_does(shop, operator):
    shop.smtp.drop()
    thread = shop.receive()["thread"]
    with CaptureQueriesContext(connection) as queries:
        answering.settle_send(operator, thread, Reply.objects.get().pk, went_out=True)
    assert 'FROM "inbox_mailbox"' in next(each["sql"] for each in queries if "FOR NO KEY UPDATE" in each["sql"])


def test_a_reply_does_not_wait_unseen_for_a_mailbox_that_lost_its_sign_in(shop, operator):
    thread = shop.receive(REFUND)["thread"]
    answering.send_reply(operator, thread, revision(), Answer())
    with patch.object(MaildirProvider, "changes", side_effect=AuthorizationError("Refused.")):
        run_jobs()
        Job.objects.update(due_at=timezone.now())
        run_jobs()
    assert shop.cases()[0]["delivery"] == "failed" and Thread.objects.get().state == "delivery_problem"


def test_a_discarded_draft_does_not_come_back_when_its_source_changes(shop, operator):
    answering.discard_draft(operator, shop.receive(REFUND)["thread"])
    shop.configure(protocols=[DELIVERY | {"replies": {"en": "In a week."}}])
    shop.run()
    assert shop.drafts() == [] and not Reply.objects.filter(state="draft").exists()
