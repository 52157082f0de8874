"""What shows a few rows does no more work when there are many."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from replygate.apps.accounts.models import AuditEvent
from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.tokens import create_token
from replygate.apps.cases.evidence import current_models
from replygate.apps.cases.jobs import source_changed
from replygate.apps.cases.models import Case, Reply, Suggestion, Verdict
from replygate.apps.chat.calls import Call
from replygate.apps.chat.looking import MOST_EXAMINED
from replygate.apps.chat.operations import perform
from replygate.apps.inbox.models import Mailbox, Message, Thread
from replygate.apps.knowledge.articles import ArticleSpec, save_article
from replygate.apps.knowledge.sections import PROTOCOLS, ProtocolSpec
from replygate.apps.ops.metrics import metrics_text
from tests.support.letters import DELIVERY, QUESTION
from tests.support.llm import ScriptedLlm
from tests.support.web import client_of

ROWS = MOST_EXAMINED + 50


def add_old_mail(mailbox, count):
    """Threads with a reviewed case, every other one of them answered by hand."""
    ours, first = {"organization": mailbox.organization}, Thread.objects.count()
    long_ago = timezone.now() - timedelta(days=200)
    threads = Thread.objects.bulk_create(
        Thread(
            **ours, mailbox=mailbox, state="closed", customer=f"c{n}@old.example", last_at=long_ago + timedelta(0, n)
        )
        for n in range(first, first + 2 * count)
    )

    def message(thread, **fields):
        return Message(**ours, mailbox=mailbox, thread=thread, arrived_at=thread.last_at, digest=thread.pk, **fields)

    asked = Message.objects.bulk_create(message(each, is_inbound=True, author=each.customer) for each in threads)
    Message.objects.bulk_create(
        message(each, is_inbound=False, text="Yes.", recipients=["customer@example.com"]) for each in threads[::2]
    )
    cases = Case.objects.bulk_create(Case(**ours, message=each, thread=each.thread) for each in asked)
    suggestions = Suggestion.objects.bulk_create(
        Suggestion(**ours, case=each, stored_facts={}, stored_decision={}, created_at=long_ago) for each in cases
    )
    Verdict.objects.bulk_create(Verdict(**ours, suggestion=each, kind="sent") for each in suggestions)
    Reply.objects.bulk_create(
        Reply(**ours, mailbox=mailbox, thread=each.thread, parent=each, state="sent") for each in asked
    )
    AuditEvent.objects.bulk_create(
        AuditEvent(**ours, event="ai_auto_reply_sent", actor="system", thread_id=each.pk, at=long_ago)
        for each in threads
    )


def steps_of(action):
    """SQLite's own count of what its queries did, which no clock disturbs."""
    steps = []
    action()
    connection.connection.set_progress_handler(lambda: steps.append(1), 10)
    try:
        action()
    finally:
        connection.connection.set_progress_handler(None, 0)
    return len(steps)


def queries_of(action):
    with CaptureQueriesContext(connection) as queries:
        action()
    return len(queries)


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts the steps of SQLite's virtual machine")
def test_it_reads_no_more_rows_as_old_mail_piles_up(shop, admin):
    browser, token = client_of(admin), create_token(admin, "Test", list(Permission))
    api = Client(headers={"authorization": f"Bearer {token}"})

    def get(client, path):
        assert client.get(path).status_code == 200

    actions = {
        "audit": lambda: get(browser, "/settings/audit/"),
        "rare event": lambda: get(browser, "/settings/audit/?event=token_created"),
        "insights": lambda: get(browser, "/insights"),
        "customer": lambda: get(browser, "/settings/privacy/?customer=c7@old.example"),
        "verdicts": lambda: get(api, "/api/v1/verdicts"),
        "messages": lambda: perform(Call(admin), "findMessages", {}),
        "unanswered": lambda: perform(Call(admin), "findMessages", {"unanswered_only": True}),
        "waiting": lambda: perform(Call(admin), "findCases", {}),
        "article": lambda: get(browser, "/settings/articles/edit/zips/"),
        "changed source": lambda: source_changed(shop.organization.pk, "article", "zips"),
        "metrics": metrics_text,
        "style samples": lambda: perform(Call(admin), "tryMessage", {"text": "Do you repair zips?"}),
    }
    save_article(admin, ArticleSpec(id="zips", title="Zips", body="We repair them."))
    with ScriptedLlm() as llm:
        shop.configure(llm=llm.config())
        Mailbox.objects.update(owner=admin.member)
        add_old_mail(shop.mailbox, ROWS)
        few = {name: steps_of(action) for name, action in actions.items()}
        add_old_mail(shop.mailbox, 3 * ROWS)
        growth = {name: steps_of(action) / few[name] for name, action in actions.items()}
        assert "Yes." in llm.calls[-1].text
    assert {name: times for name, times in growth.items() if times > 1.3} == {}


def test_it_makes_no_more_queries_for_more_protocols_and_reviewed_articles(shop, admin):
    shop.configure(categories=[{"name": "shipping"}])
    suggestion, browser = Case.objects.get(pk=shop.receive(QUESTION)["id"]).suggestion, client_of(admin)
    review = {"version": 1, "models_used": current_models(shop.organization), "confidence": 1, "was_wrong": False}

    def queries_with(numbers):
        for name in (f"source_{number}" for number in numbers):
            spec = ProtocolSpec(**DELIVERY | {"name": name, "category": "shipping"})
            PROTOCOLS.save(admin, spec)
            save_article(admin, ArticleSpec(id=name, title=f"Title of {name}", body="Text"))
            suggestion.reviews.create(
                organization=shop.organization, kind="article", key=name, was_sendable=True, **review
            )
        assert f"Title of {name}" in browser.get("/advisor").text
        return queries_of(lambda: browser.get("/advisor")), queries_of(lambda: PROTOCOLS.save(admin, spec))

    assert queries_with(range(2)) == queries_with(range(2, 9))
