"""One customer passes through every feature. Then nothing of her may be left, in any table or file."""

import io
import json
import zipfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from sqlite3 import connect

import pytest
from django.db import connection
from django.utils import timezone

from replygate.apps.accounts.actors import ForbiddenError
from replygate.apps.cases import answering, operating
from replygate.apps.cases.deciding import like_questions
from replygate.apps.chat.models import Conversation, Turn
from replygate.apps.inbox.models import Mailbox, Message, SeenId, Thread
from replygate.apps.jobs.queue import schedule_periodic_jobs
from replygate.apps.knowledge.models import Embedding, Example, PastReply
from replygate.apps.knowledge.vectors import cached_vectors, digest_of
from replygate.apps.learning.lessons import teach
from replygate.apps.ops.personal_data import erase_customer, export_customer
from tests.actions.orders import ANA, DATA, MOVE, Orders, proven
from tests.chat.desk import Desk
from tests.learning.helpers import WRAPPING_ANSWER, import_history, send
from tests.support.letters import DELIVERY, QUESTION, SUPPORT, letter, shop_config
from tests.support.shop import put_in_maildir

ZELDA, BEN = "zelda@quokka.example", "ben@other.example"
SENDER = "Zelda Quokka <Zelda@Quokka.example>"
SIGNS = ("zelda", "quokka", "wombat")


def tables_that_know_her():
    """By SQL, so that the search index and tables without a model count too."""
    found = set()
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f'SELECT * FROM "{table}"')
            values = [bytes(each) if isinstance(each, memoryview) else each for row in cursor for each in row]
            found |= {table for sign in SIGNS if sign in str(values).lower()}
    return found


def bounce_for(address, **options):
    text = f"Your message could not be delivered to <{address}>: no such user."
    return letter(text, "MAILER-DAEMON@mx.shop.example", subject="Undelivered Mail", **options)


def run_upkeep(shop):
    schedule_periodic_jobs()
    shop.run_delayed()


@pytest.fixture
def desk(shop):
    desk = Desk(shop)
    with Orders() as orders:
        orders.reset(json.loads(json.dumps(DATA).replace(ANA, ZELDA).replace("Tent", "Wombat tent")))
        shop.configure(**orders.config(shop.mailbox_config))
        shop.receive(proven(MOVE.format("#W1000001").replace("Mill", "Wombat"), ZELDA))
        assert orders.changes
    shop.configure(endpoints=[], protocols=shop_config()["protocols"], policies=[{"mode": "auto_draft"}])
    return desk


@pytest.fixture
def her_vectors(desk, shop):
    """Her own threads, with all that people and learning do to them. Returns the digests of her words' vectors."""
    actor = desk.actor
    first = shop.receive(f"{QUESTION} I live at Wombat Lane.", sender=SENDER, subject="Wombat")
    operating.add_note(actor, first["thread"], "Zelda called too.")
    answering.save_draft(actor, first["thread"], answering.Answer("Dear Zelda, a draft."))
    send(shop, actor, first, "Dear Zelda, Wombat Lane takes a week.")
    shop.receive(bounce_for(ZELDA, answering=shop.smtp.messages[-1]))
    shop.receive(bounce_for(ZELDA))
    rejected = shop.receive("Can I pay by PayPal for the wombat?", sender=SENDER)
    answering.reject_suggestion(actor, rejected["thread"], "Zelda pays cash.")
    shop.run()
    lessons = set(Example.objects.exclude(request="").values_list("request", flat=True))
    teach(Message.objects.get(case=rejected["id"]), [])  # as a later verdict may

    asked = [
        desk.question(f"Hello. Could I borrow a {what} for our wombat trip?", sender=SENDER)
        for what in ("tent", "stove")
    ]
    assert like_questions(asked[0])
    desk.say("Yes, Zelda may borrow one.", deciding=asked[:1])
    desk.say("Zelda Quokka")
    desk.say(f"Did {ZELDA} ever order a kayak?")
    past = letter("Do you offer gift wrapping for a wombat?", SENDER)
    import_history(shop, [past, letter(f"Hi Zelda,\n\n{WRAPPING_ANSWER}", SUPPORT, SENDER, answering=past)])
    assert PastReply.objects.exists()
    shop.run_delayed()
    words = {*lessons, *(each.topic for each in asked), *PastReply.objects.values_list("question", flat=True)}
    vectors = Embedding.objects.filter(digest__in=[digest_of(each) for each in words])
    assert vectors.count() >= 4
    return vectors


@pytest.fixture
def bens_thread(desk, shop):
    """She joins it and is answered. She writes again, and then Ben does."""
    shop.receive(bens := letter(sender=BEN))
    hers = shop.receive("Can I pay by PayPal at Wombat Lane?", sender=SENDER, answering=bens)
    send(shop, desk.actor, hers, "Dear Zelda, at Wombat Lane you can.")
    shop.receive(bounce_for(ZELDA, answering=shop.smtp.messages[-1]))
    shop.receive("Could I borrow a tent for my wombat?", sender=SENDER, answering=bens)
    return shop.receive("Do you take credit cards?", sender=BEN, answering=bens)["thread"]


def test_it_exports_all_of_one_customer_and_erases_it_for_good(
    her_vectors, bens_thread, shop, admin, operator, outsider
):
    shop.receive(bounce_for("gri" + BEN))
    with pytest.raises(ForbiddenError):
        export_customer(operator, ZELDA, io.BytesIO())
    count = export_customer(admin, ZELDA.upper(), file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    assert {case["from"] for case in json.loads(archive.read("cases.json"))} == {ZELDA, "mailer-daemon@mx.shop.example"}
    assert b"Zelda pays cash" in archive.read("verdicts.json") and b"Zelda may borrow" in archive.read("questions.json")
    assert count == len([name for name in archive.namelist() if name.endswith(".eml")]) == Message.objects.count() - 3
    cached_vectors(shop.organization.pk, [example := DELIVERY["examples"][-1]])
    knowledge = Embedding.objects.filter(digest=digest_of(example))

    assert erase_customer(outsider, ZELDA) == 0
    assert erase_customer(admin, f" {SENDER} ") == count
    assert not tables_that_know_her() and not her_vectors.exists() and knowledge.exists()
    assert [case["from"] for case in shop.cases()] == [BEN, BEN, "mailer-daemon@mx.shop.example"]

    shop.configure(mailboxes=[])
    shop.configure_mailbox()
    shop.run_delayed()
    assert shop.mailbox.history_done and not tables_that_know_her()
    assert shop.cases()[1]["reply"] and Message.objects.count() == 3
    assert erase_customer(admin, BEN) == 2
    assert shop.receive(sender=ZELDA)["from"] == ZELDA


def test_retention_erases_only_what_is_quiet_and_it_stays_erased(her_vectors, shop):
    long_ago = timezone.now() - timedelta(days=31)
    Thread.objects.update(last_at=long_ago)
    Turn.objects.update(created_at=long_ago)
    recent = shop.receive()["thread"]
    run_upkeep(shop)
    assert tables_that_know_her() and her_vectors.exists()

    shop.configure(retention={"days": 30})
    run_upkeep(shop)
    run_upkeep(shop)
    assert not tables_that_know_her() and not her_vectors.exists() and not Conversation.objects.exists()

    SeenId.objects.all().delete()  # as when the server numbers its mail anew
    Mailbox.objects.update(cursor={}, history_cursor={}, history_done=False)
    shop.run()
    assert list(Thread.objects.values_list("pk", flat=True)) == [recent]


def test_a_lesson_that_was_under_way_is_not_kept(shop, admin):
    message = Message.objects.get(case=shop.receive(sender=SENDER)["id"])
    erase_customer(admin, ZELDA)
    teach(message, [Example(request="A tent for my wombat?")])
    assert not tables_that_know_her()


def test_erasure_reaches_the_files_while_another_process_has_them_open(installation, tmp_path):
    installation.environment["REPLYGATE_DATABASE_URL"] = ""
    (tmp_path / "mail/new").mkdir(parents=True)
    installation.apply(shop_config({"address": SUPPORT, "provider": "maildir", "path": str(tmp_path / "mail")}))
    put_in_maildir(tmp_path / "mail", letter(f"{QUESTION} I live at Wombat Lane.", SENDER))

    def files_that_know_her():
        return [path for path in Path(installation.home).iterdir() if b"wombat" in path.read_bytes().lower()]

    with closing(connect(installation.home / "replygate.sqlite3")) as other:
        other.execute("SELECT * FROM inbox_thread").fetchall()
        installation.run("run", "--once")
        assert installation.run("customer", "erase", ZELDA, "--yes").stdout == "Erased 1 messages.\n"
        assert not files_that_know_her()
