"""Importing history, and the protocols that are proposed from it."""

import mailbox
from datetime import timedelta

import pytest
from django.utils import timezone

from replygate.apps.accounts.actors import ForbiddenError, RefusedError
from replygate.apps.inbox.models import Message
from replygate.apps.knowledge.models import Embedding, Example, PastReply
from replygate.apps.knowledge.sections import PROTOCOLS
from replygate.apps.knowledge.vectors import digest_of
from replygate.apps.learning.forgetting import forget_thread
from replygate.apps.learning.history import learn_from_sent_mail, learned_from
from replygate.apps.learning.proposing import approve_protocol, dismiss_proposal, proposed_protocols
from tests.learning.helpers import WAYS_TO_ASK, WRAPPING, WRAPPING_ANSWER, import_history, past_thread, score, tried
from tests.support.letters import PAYMENT, SUPPORT, letter

REPAIRS = ("Do you repair tents?", "Can you mend a torn tent?", "Is there a tent repair service?")
REPAIR_ANSWER = "Our workshop repairs tents within 10 working days."


def wrapping_threads():
    return [past_thread(question) for question in WAYS_TO_ASK]


def test_it_imports_an_mbox_by_command_and_sends_nothing(installation, tmp_path, smtp):
    box = mailbox.mbox(tmp_path / "past.mbox")
    for asked, answer in wrapping_threads():
        box.add(answer)
        box.add(asked)
    box.close()
    mailbox.Maildir(tmp_path / "mail")
    config = {"address": SUPPORT, "provider": "maildir", "path": str(tmp_path / "mail"), "smtp": smtp.config()}
    installation.apply({"mailboxes": [config]})
    output = installation.run("history", "import", tmp_path / "past.mbox", "--mailbox", SUPPORT).stdout
    assert "8 stored" in output
    assert "Proposed protocols: 1" in output
    assert WRAPPING_ANSWER in installation.json("try", "--text", WRAPPING)[0]["reply"]
    assert not smtp.messages


def test_it_proposes_a_protocol_for_each_frequent_question(shop, operator, outsider):
    repairs = [past_thread(question, REPAIR_ANSWER) for question in REPAIRS]
    personal = past_thread("Can you gift wrap order 48213?", f"{WRAPPING_ANSWER} I have added it to order 48213.")
    once = past_thread("Do you have a shop in town?", "We only sell online.")
    import_history(shop, *wrapping_threads(), *repairs, personal, once)
    wrapping, repair = proposed_protocols(operator)
    assert (wrapping.spec.replies, repair.spec.replies) == ({"en": WRAPPING_ANSWER}, {"en": REPAIR_ANSWER})
    assert set(wrapping.spec.examples) == set(WAYS_TO_ASK)
    assert not proposed_protocols(outsider)
    assert len(PROTOCOLS.load(shop.organization)) == 2

    approve_protocol(operator, wrapping.spec.model_copy(update={"automated": True}), wrapping.exchanges)
    dismiss_proposal(operator, repair.exchanges)
    assert not proposed_protocols(operator)
    case = shop.receive(WRAPPING)
    assert (case["protocols"], case["outcome"]) == ([wrapping.spec.name], "draft")


def test_it_teaches_a_protocol_that_exists_and_makes_no_rival_for_it(shop, operator):
    question = "Does Bluebird work with you?"
    assert score(tried(operator, question), "payment_methods") < 0.5
    import_history(shop, past_thread(question, PAYMENT["replies"]["en"]))
    assert score(tried(operator, question), "payment_methods") > 0.5
    assert not PastReply.objects.exists()


def test_it_imports_the_same_mail_once(shop):
    threads = wrapping_threads()
    import_history(shop, *threads)
    again = import_history(shop, *threads)
    assert (again.stored, again.known, Example.objects.count()) == (0, 8, 4)


@pytest.mark.parametrize(
    "date", [None, "yesterday", "31.12.2024 10:00", "Tue, 1 Jan 2999 00:00:00 +0000", "1 Jan 2020 9:00"]
)
def test_it_pairs_a_question_whatever_its_date_says(shop, date):
    asked, answer = past_thread()
    raw = bytes(asked).replace(f"Date: {asked['Date']}\n".encode(), f"Date: {date}\n".encode() if date else b"")
    import_history(shop, [answer, raw])
    assert learned_from(shop.mailbox).paired == 1


def test_it_takes_no_automatic_reply_for_an_answer(shop):
    import_history(shop, past_thread(answer="We are away until the autumn.", Auto_Submitted="auto-replied"))
    assert learned_from(shop.mailbox).paired == 0


def test_it_leaves_new_unanswered_mail_to_the_mailbox(shop):
    new, _ = past_thread("How long does delivery take?", days_ago=-1)
    assert import_history(shop, [new], past_thread(days_ago=-1)).left_out == 1
    assert shop.receive(new)["delivery"] == "sent"
    assert len(shop.cases()) == 1


def test_it_says_so_when_the_files_hold_no_sent_mail(shop):
    with pytest.raises(RefusedError, match="add that to its aliases"):
        import_history(shop, past_thread(mailbox="help@old-name.example"))
    assert not Message.objects.exists()


def test_it_learns_from_a_connected_mailbox_when_asked(shop, operator, viewer, smtp):
    long_ago = timezone.now() - timedelta(days=30)
    for asked, answer in wrapping_threads():
        shop.deliver(asked, "", long_ago)
        shop.deliver(answer, ".Sent", long_ago + timedelta(hours=1))
    shop.run()
    assert not proposed_protocols(operator)
    with pytest.raises(ForbiddenError):
        learn_from_sent_mail(viewer, SUPPORT)
    learn_from_sent_mail(operator, SUPPORT)
    shop.run()
    assert [each.customers for each in proposed_protocols(operator)] == [4]
    assert shop.mailbox.study.finished_at
    assert not smtp.messages


def test_it_proposes_nothing_from_a_mailbox_that_is_private_to_another(shop, admin, operator):
    shop.configure_mailbox(owner="omar@shop.example")
    import_history(shop, *wrapping_threads())
    assert (len(proposed_protocols(operator)), len(proposed_protocols(admin))) == (1, 0)


def test_it_forgets_all_that_a_thread_taught(shop, operator):
    import_history(shop, past_thread(), [letter("Hello")])
    forget_thread(PastReply.objects.get().thread)
    assert not (Example.objects.exists() or PastReply.objects.exists())
    assert not Embedding.objects.filter(digest=digest_of(WRAPPING)).exists()
    assert WRAPPING_ANSWER not in (tried(operator, WRAPPING)["reply"] or "")
