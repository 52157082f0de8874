"""The operations that only read."""

from collections.abc import Sequence
from datetime import UTC, date, datetime, time
from heapq import nlargest
from itertools import islice
from typing import Any, Literal

from django.conf import settings
from django.db.models import QuerySet
from django.template.defaultfilters import pluralize
from pydantic import Field

from replygate.apps.accounts.actors import RefusedError
from replygate.apps.cases.describing import case_json
from replygate.apps.cases.models import Case
from replygate.apps.cases.questions import open_questions
from replygate.apps.cases.starting import unanswered_among
from replygate.apps.cases.trying import try_text
from replygate.apps.chat.calls import MOST_MESSAGES, Arguments, Call, Card, Id, Result
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.inbox.search import search_threads
from replygate.apps.learning.advisor import advice_as_json
from replygate.core.writing.llm.masking import mask_secrets

MOST_EXAMINED = 200
SNIPPET = 300

Standing = Literal["waiting", "question", "drafted", "sent", "problem", "any"]
_STATES = {
    "waiting": [Thread.State.OPEN, Thread.State.AI_DRAFTED, Thread.State.DELIVERY_PROBLEM],
    "question": [Thread.State.OPEN, Thread.State.AI_DRAFTED],
    "drafted": [Thread.State.AI_DRAFTED],
    "sent": [Thread.State.AUTO_SENT],
    "problem": [Thread.State.DELIVERY_PROBLEM],
}


class Search(Arguments):
    query: str = Field("", max_length=200, description="Words that must all occur in the sender, subject or text.")
    since: date | None = Field(None, description="Only mail that arrived on or after this day (UTC).")
    limit: int = Field(10, ge=1, le=MOST_MESSAGES)


class MessageSearch(Search):
    unanswered_only: bool = False


class CaseSearch(Search):
    state: Standing = Field("waiting", description="waiting: for a person. question: for the owner's decision.")


class OneCase(Arguments):
    case_id: Id


class TypedMessage(Arguments):
    text: str = Field(min_length=1, max_length=20_000)
    subject: str = Field("", max_length=500)
    mailbox: str | None = Field(None, description="The address that it is written to.")


def find_messages(call: Call, search: MessageSearch) -> Result:
    messages = Message.objects.filter(is_inbound=True, machine="")
    if search.unanswered_only:
        messages = unanswered_among(messages).filter(thread__closed_at=None)
    return _found(call, messages, search, "unanswered message" if search.unanswered_only else "message")


def find_cases(call: Call, search: CaseSearch) -> Result:
    messages = Message.objects.filter(case__isnull=False, is_inbound=True, machine="")
    if search.state == "question":
        messages = messages.filter(case__in=open_questions(call.actor.organization.pk).values("case"))
    noun = "open question" if search.state == "question" else "case"
    return _found(call, messages, search, noun, _STATES.get(search.state, ()))


def explain_outcome(call: Call, asked: OneCase) -> Result:
    message = call.message(case=asked.case_id)
    told = case_json(message.case)
    guardrails = told.pop("guardrails")
    told["failed_guardrails"] = [each for each in guardrails if each["passed"] is False]
    told["passed_guardrails"] = [each["name"] for each in guardrails if each["passed"]]
    for internal in ("file", "id", "message_id", "candidates", "llm_calls"):
        del told[internal]
    return Result(
        "Here is what happened, and why.", describe(message) | told, (Card(kind="explanation", id=message.pk),)
    )


def try_a_message(call: Call, typed: TypedMessage) -> Result:
    address = call.turn.conversation.mailbox.address if call.turn else typed.mailbox
    trial = try_text(call.actor, typed.text, address, subject=typed.subject)
    if trial.decision.mode == "off":
        raise RefusedError("AI is off for a message like this, so it would get no reply.", "AUTOMATIC_REPLY_MODE_OFF")
    return Result("Nothing was stored or sent.", trial.as_json())


def advise(call: Call, _: Arguments) -> Result:
    advice = advice_as_json(call.actor)
    gaps = advice["unanswered_questions"]
    threads = Thread.objects.filter(mailbox__in=call.mailboxes()).in_bulk([gap["thread"] for gap in gaps])
    shown = [gap for gap in gaps if gap["thread"] in threads and call.may_show(threads[gap["thread"]])]
    return Result("This is advice alone. Nothing was changed.", advice | {"unanswered_questions": shown})


def describe(message: Message) -> dict[str, Any]:
    case = Case.objects.filter(message=message).select_related("suggestion").first()
    question = open_questions(message.organization_id).filter(case=case).first() if case else None
    return {
        "message_id": message.pk,
        "case_id": case.pk if case else None,
        "from": f"{message.author_name} <{message.author}>".strip(),
        "subject": message.subject,
        "arrived_at": message.arrived_at.isoformat(timespec="minutes"),
        # Masked before it is cut, or half a card number would get through.
        "text": mask_secrets(message.text[: SNIPPET + 500])[:SNIPPET],
        "thread_state": message.thread.state,
        "outcome": case.suggestion.outcome if case and case.suggestion else None,
        "question_for_owner": question.text if question else None,
        "is_muted": bool(case and case.is_muted),
        "link": f"{settings.BASE_URL}/threads/{message.thread_id}/",
    }


def _found(call: Call, messages: QuerySet[Message], search: Search, noun: str, states: Sequence[str] = ()) -> Result:
    if search.since:
        messages = messages.filter(arrived_at__gte=datetime.combine(search.since, time.min, UTC))
    newest = _newest(_within_reach(call, messages, search.query, states))
    found = list(islice((each for each in newest if call.may_show(each.thread)), search.limit + 1))
    shown, has_more = found[: search.limit], len(found) > search.limit
    counted = f"{len(shown) or 'no'} {noun}{pluralize(len(shown))}"
    return Result(
        f"Here are the newest {counted}." if has_more else f"I found {counted}.",
        {"results": [describe(each) for each in shown], "has_more": has_more},
        tuple(Card(kind="mail", id=each.pk) for each in shown),
    )


def _within_reach(
    call: Call, messages: QuerySet[Message], query: str, states: Sequence[str]
) -> list[QuerySet[Message]]:
    """In parts, for each of which the database has an index."""
    if not (query.strip() or states):
        return [messages.filter(mailbox=each) for each in call.mailboxes()]
    threads = Thread.objects.filter(organization=call.actor.organization, mailbox__in=call.mailboxes())
    threads = search_threads(threads, query) if query.strip() else threads
    return [messages.filter(thread__in=threads.filter(state__in=states) if states else threads)]


def _newest(parts: list[QuerySet[Message]]) -> QuerySet[Message]:
    order = ("-arrived_at", "-pk")
    rows = (row for part in parts for row in part.order_by(*order).values_list("arrived_at", "pk")[:MOST_EXAMINED])
    ids = [pk for _, pk in nlargest(MOST_EXAMINED, rows)]
    return Message.objects.filter(pk__in=ids).select_related("thread").order_by(*order)
