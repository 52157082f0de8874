"""A desk that has been in use for a year. Its decisions are copies of a few that the real pipeline made."""

from itertools import cycle, islice
from pathlib import Path
from typing import Any

from django.db.models import F, Max, OuterRef, QuerySet, Subquery
from django.db.models.functions import JSONArray
from django.utils import timezone

from benchmarks.features.inputs import articles, protocols, questions
from benchmarks.large_inbox import add_mail, derive, in_bulk, open_shop
from replygate.adapters.providers.base import Fetched, Ref
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.models import AuditEvent, Member
from replygate.apps.accounts.organizations import ensure_member
from replygate.apps.cases.evidence import current_models
from replygate.apps.cases.models import Case, Reply, Review, SourceUse, Suggestion, Verdict
from replygate.apps.config.applying import apply_config
from replygate.apps.config.files import parse_config
from replygate.apps.inbox.models import Mailbox, Message, RawMessage, Thread
from replygate.apps.inbox.storing import store_message
from replygate.apps.knowledge.articles import ArticleSpec, save_article
from replygate.apps.knowledge.models import Article, Example, PastReply, Protocol
from replygate.apps.learning.models import Exchange
from tests.support.letters import letter
from tests.support.shop import run_jobs

MESSAGES, PROTOCOLS, ARTICLES, PAST_THREADS, MEMBERS = 5000, 24, 100, 200, 10
DESCRIPTION = (
    f"{MESSAGES:,} messages, {PROTOCOLS} protocols, {ARTICLES} articles, {PAST_THREADS} past threads "
    f"and {MEMBERS} members"
)
SAMPLES = 40
REVIEWED, WRONG = 5, 100  # one case in so many
PERSONAL = "billing@shop.example"


def open_desk(home: Path, smtp: dict[str, Any]) -> Member:
    """Gives its admin, who has a seat in the chat and owns one of the mailboxes."""
    member = open_shop(home, smtp)
    member.has_seat = True
    member.save()
    Mailbox.objects.filter(address=PERSONAL).update(owner=member)
    configure(member, protocols=protocols(PROTOCOLS), governance={"proposal_providers": ["maildir"]})
    for question, _ in questions(SAMPLES):
        arrival = Fetched(bytes(question), timezone.now())
        store_message(Mailbox.objects.earliest("pk"), Ref(question["Message-ID"], "inbox"), arrival)
    run_jobs("message_stored")
    return member


def configure(member: Member, **sections: object) -> None:
    apply_config(Actor(member.organization), parse_config(sections)[0], force=True)


def any_customer() -> str:
    """One of the generated threads', which is still there."""
    return Thread.objects.latest("pk").customer


def grow(member: Member, times: int) -> None:
    """By so many times the usual size."""
    last = Message.objects.aggregate(last=Max("pk"))["last"]
    add_mail(member, times * MESSAGES)
    with in_bulk():
        _fill_in_mail(last)
        _fill_in_cases(member, last)
        _add_past_threads(Message.objects.filter(pk__gt=last), times * PAST_THREADS)
        _add_settings(member, times)


def _fill_in_mail(last: int) -> None:
    Message.objects.filter(pk__gt=last, is_inbound=False).update(recipients=JSONArray(F("author")), author=PERSONAL)
    derive(RawMessage(content=bytes(letter())), f"inbox_message m WHERE m.id > {last}", message_id="m.id")


def _fill_in_cases(member: Member, last: int) -> None:
    ours, added = {"organization": member.organization}, Suggestion.objects.filter(case__message__gt=last)
    own = Suggestion.objects.filter(case=OuterRef("pk")).values("pk")
    Case.objects.filter(message__gt=last).update(suggestion=Subquery(own))
    answered = Case.objects.filter(message=OuterRef("parent")).values("suggestion")
    Reply.objects.filter(parent__gt=last).update(suggestion=Subquery(answered))
    SourceUse.objects.filter(version=None).update(version=1)
    ids, copied = list(added.values_list("pk", flat=True)), ("stored_facts", "stored_decision", "outcome", "confidence")
    for place, sample in enumerate(Suggestion.objects.order_by("pk").values(*copied)[:SAMPLES]):
        Suggestion.objects.filter(pk__in=ids[place::SAMPLES]).update(**sample)
    rows = list(added.values_list("pk", "case", "case__thread", "created_at", "outcome", named=True))
    AuditEvent.objects.bulk_create(
        AuditEvent(
            **ours,
            event="ai_auto_send_blocked",
            actor="system",
            thread_id=row.case__thread,
            at=row.created_at,
            metadata={"case": row.case, "reasons": ["confidence"]},
        )
        for row in rows
        if row.outcome == "draft"
    )
    _add_reviews(member, ids[::REVIEWED])


def _add_reviews(member: Member, suggestions: list[int]) -> None:
    ours = {"organization": member.organization}
    alike = {"version": 1, "models_used": current_models(member.organization), "confidence": 1, "was_sendable": True}
    reviewed = list(zip(suggestions, cycle(protocols(PROTOCOLS))))
    Verdict.objects.bulk_create(Verdict(**ours, suggestion_id=pk, kind="sent") for pk in suggestions)
    Review.objects.bulk_create(
        Review(**ours, **alike, suggestion_id=pk, kind="protocol", key=each["name"], was_wrong=not pk % WRONG)
        for pk, each in reviewed
    )
    Example.objects.bulk_create(
        Example(**ours, request=each["examples"][0], source_kind="protocol", source_id=each["name"])
        for _, each in reviewed
    )


def _add_past_threads(messages: QuerySet[Message], count: int) -> None:
    answers = messages.filter(is_inbound=False).order_by("pk")[: 2 * count : 2]
    for answer, (_, protocol) in zip(answers, cycle(questions(SAMPLES)), strict=False):
        pair = {
            "organization_id": answer.organization_id,
            "thread_id": answer.thread_id,
            "question_message_id": answer.pk - 1,
            "answer_message_id": answer.pk,
            "question": protocol["examples"][0],
            "answer": protocol["replies"]["en"],
        }
        Exchange.objects.create(**pair, is_read=True, language="en", past_reply=PastReply.objects.create(**pair))


def _add_settings(member: Member, times: int) -> None:
    actor, members, stored = Actor(member.organization), Member.objects.count(), Article.objects.count()
    configure(member, protocols=protocols(times * PROTOCOLS + (Protocol.objects.count() if stored else 0)))
    for article in islice(articles(stored + times * ARTICLES), stored, None):
        save_article(actor, ArticleSpec(**article))
    for number in range(members, members + times * MEMBERS):
        ensure_member(member.organization, f"member{number}@shop.example", "operator")
