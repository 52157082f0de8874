"""A generated inbox: made-up words as frequent as a language's, and a few threads that the real pipeline has read."""

import random
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import islice
from pathlib import Path
from typing import Any

from django.db import connection, transaction
from django.db.models import Max, Model
from django.utils import timezone

from benchmarks.rig import NO_LOOP_LIMITS
from replygate.adapters.providers.base import Fetched, Ref
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.first_run import create_first_admin
from replygate.apps.accounts.models import AuditEvent, Member
from replygate.apps.cases.models import Case, Reply, SourceUse, Suggestion
from replygate.apps.cases.pipeline import admit, run_case
from replygate.apps.config.applying import apply_config
from replygate.apps.config.files import parse_config
from replygate.apps.inbox.models import Mailbox, Message, SeenId, Thread, ThreadKey
from replygate.apps.inbox.storing import store_message
from tests.support.letters import DELIVERY, letter, shop_config

STATES = {
    "open": 8,
    "ai_drafted": 8,
    "delivery_problem": 1,
    "auto_sent": 30,
    "machine": 13,
    "answered": 30,
    "closed": 10,
}
CATEGORIES = ("shipping", "billing", "returns", "other")
MAILBOXES = ("support", "sales", "billing")
WORDS_IN_A_MESSAGE, MESSAGES_IN_A_THREAD, READ_THREADS = 30, 5, 5
SPAN = timedelta(days=365)

_dice = random.Random(1)
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
WORDS = list(dict.fromkeys("".join(_dice.choices(_SYLLABLES, k=_dice.randint(2, 4))) for _ in range(30_000)))
_STREAM = _dice.choices(WORDS, [1 / rank for rank in range(1, len(WORDS) + 1)], k=2_000_000)


def open_shop(home: Path, smtp: dict[str, Any]) -> Member:
    """Gives its admin."""
    member = create_first_admin("ada@shop.example", "Ada", None)
    boxes = [
        {"address": f"{name}@shop.example", "provider": "maildir", "path": str(home / name), "smtp": smtp}
        for name in MAILBOXES
    ]
    settings = shop_config(*boxes, categories=[{"name": name} for name in CATEGORIES], automation=NO_LOOP_LIMITS)
    apply_config(Actor(member.organization), parse_config(settings)[0])
    return member


def add_mail(member: Member, messages: int) -> None:
    """A year's mail, with the cases, replies and audit that it would have left."""
    mailboxes = list(Mailbox.objects.order_by("pk"))
    ours = {"organization": member.organization, "mailbox": mailboxes[0]}
    last_thread, last_message = (each.objects.aggregate(last=Max("pk"))["last"] or 0 for each in (Thread, Message))
    with in_bulk():
        _insert(Thread(**ours), _threads(last_thread, messages // MESSAGES_IN_A_THREAD, mailboxes, member))
        added = Thread.objects.filter(pk__gt=last_thread).order_by("pk")
        threads = list(added.values_list("pk", "mailbox_id", "customer", "subject", "last_at"))
        _insert(Message(**ours, is_inbound=True), _messages(threads))
        _add_traces(ours, f"inbox_message m WHERE m.id > {last_message}")


def read_threads() -> list[int]:
    """New threads that have a draft and its explanation."""
    return [_read_thread(Mailbox.objects.earliest("pk")) for _ in range(READ_THREADS)]


@contextmanager
def in_bulk() -> Iterator[None]:
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SET session_replication_role = replica")  # checks no foreign keys
            with transaction.atomic():
                yield
            cursor.execute("RESET session_replication_role")
            cursor.execute("VACUUM ANALYZE")  # as autovacuum would have by now
            return
        cursor.execute("PRAGMA cache_size = -2000000")
        with connection.constraint_checks_disabled(), transaction.atomic():
            yield
    connection.close()  # so that what is measured has the usual cache


def _add_traces(ours: dict[str, Any], added: str) -> None:
    organization = {"organization": ours["organization"]}
    inbound, on_thread = f"{added} AND m.is_inbound", {"thread_id": "m.thread_id"}
    derive(SeenId(folder="inbox"), added, mailbox_id="m.mailbox_id", provider_id="m.digest")
    derive(ThreadKey(is_stored=True), added, **on_thread, digest="substr(m.digest, 1, 32)")
    derive(AuditEvent(**organization, event="ai_policy_matched"), added, **on_thread, at="m.arrived_at")
    derive(Case(**organization, state="decided"), inbound, **on_thread, message_id="m.id", created_at="m.arrived_at")
    cases = f"cases_case c, {inbound} AND c.message_id = m.id"
    suggestion = Suggestion(**organization, stored_facts={}, stored_decision={}, outcome="send")
    derive(suggestion, cases, case_id="c.id", created_at="m.arrived_at")
    suggestions = f"cases_suggestion s, {cases} AND s.case_id = c.id"
    derive(SourceUse(**organization, kind="protocol", key=DELIVERY["name"]), suggestions, suggestion_id="s.id")
    derive(
        Reply(**ours, state="sent", is_automatic=True),
        f"{added} AND NOT m.is_inbound",
        **on_thread,
        **dict.fromkeys(("marker", "to", "repeat_key"), "m.digest"),
        mailbox_id="m.mailbox_id",
        parent_id="m.id - 1",
        sent_message_id="m.id",
        claimed_at="m.arrived_at",
    )


def _text(length: int) -> str:
    start = _dice.randrange(len(_STREAM) - length)
    return " ".join(_STREAM[start : start + length])


def _threads(first: int, count: int, mailboxes: list[Mailbox], member: Member) -> Iterator[dict[str, Any]]:
    now = timezone.now()
    for number, state in enumerate(_dice.choices(list(STATES), list(STATES.values()), k=count), first):
        yield {
            "mailbox_id": _dice.choice(mailboxes).pk,
            "state": state,
            "subject": _text(5),
            "snippet": _text(20),
            "customer": f"customer{number}@mail.example",
            "category": _dice.choice(CATEGORIES),
            "assignee_id": member.pk if _dice.random() < 0.1 else None,
            "last_at": connection.ops.adapt_datetimefield_value(now - SPAN * (first + count - number) / count),
        }


def _messages(threads: list[tuple[Any, ...]]) -> Iterator[dict[str, Any]]:
    for thread_id, mailbox_id, customer, subject, last_at in threads:
        arrived_at = connection.ops.adapt_datetimefield_value(last_at)
        for place in range(MESSAGES_IN_A_THREAD):
            digest = _dice.randbytes(32).hex()
            yield {
                "thread_id": thread_id,
                "mailbox_id": mailbox_id,
                "is_inbound": place % 2 == 0,
                "author": customer,
                "subject": subject,
                "text": _text(WORDS_IN_A_MESSAGE),
                "digest": digest,
                "fingerprint": digest,
                "marker": digest if place % 2 else "",
                "arrived_at": arrived_at,
            }


def _columns(template: Model) -> dict[str, Any]:
    fields = [field for field in template._meta.concrete_fields if not field.primary_key]
    return {field.column: field.get_db_prep_save(getattr(template, field.attname), connection) for field in fields}


def _into(template: Model, columns: Iterable[str]) -> str:
    return f"INSERT INTO {template._meta.db_table} ({', '.join(map(connection.ops.quote_name, columns))})"


def _insert(template: Model, rows: Iterable[dict[str, Any]]) -> None:
    """The template gives what a row leaves out. bulk_create would take several minutes."""
    defaults, rows = _columns(template), iter(rows)
    marks = f"({', '.join(['%s'] * len(defaults))})"
    with connection.cursor() as cursor:
        while batch := list(islice(rows, 1000)):
            statement = f"{_into(template, defaults)} VALUES {', '.join([marks] * len(batch))}"
            cursor.execute(statement, [value for row in batch for value in (defaults | row).values()])


def derive(template: Model, source: str, **expressions: str) -> None:
    """A row for each row of the source. The template gives the columns that have no SQL expression."""
    defaults = {column: value for column, value in _columns(template).items() if column not in expressions}
    selected = ", ".join([*expressions.values(), *["%s"] * len(defaults)])
    with connection.cursor() as cursor:
        cursor.execute(
            f"{_into(template, [*expressions, *defaults])} SELECT {selected} FROM {source}", list(defaults.values())
        )


def _read_thread(mailbox: Mailbox) -> int:
    """Five messages, the last of which gets a draft."""
    first = letter(_text(60))
    later = [letter(text, first["From"], answering=first) for text in (_text(60), _text(60), _text(60))]
    for mail in (first, *later, letter(sender=first["From"], answering=first)):
        message = store_message(mailbox, Ref(mail["Message-ID"], "inbox"), Fetched(bytes(mail), timezone.now()))
    run_case(admit(message).pk)
    return message.thread_id
