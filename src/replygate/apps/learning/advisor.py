"""Where to automate, what to write and what to tell apart. It only reads."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import F, QuerySet
from django.utils import timezone

from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.models import Suggestion
from replygate.apps.cases.modes import Modes
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.inbox.models import Thread
from replygate.apps.knowledge.models import Example, Protocol
from replygate.apps.knowledge.vectors import cached_vectors
from replygate.apps.learning.standing import Standing, Standings
from replygate.apps.learning.topics import FREQUENT, groups_of, likeness
from replygate.core.reading.types import Reading, Request

LOOKS_BACK = timedelta(days=90)
NEWEST_CASES = 1000
MOST_OPEN_QUESTIONS = 300
MOST_SHOWN = 10
UNANSWERED_BELOW = 0.5  # a match's score
SAME_TOPIC = 0.45  # the mean cosine between the questions of a gap
ANSWERED_SINCE = 0.8  # the mean cosine to the nearest example of a protocol
CLOSE_CALL = 0.5  # the runner-up's score, as a share of the best one's


@dataclass(frozen=True)
class Asked:
    thread: int
    customer: str
    request: Request
    was_covered: bool | None  # by what a person answered, if anyone did


@dataclass(frozen=True)
class Gap:
    """A frequent question that nothing answers."""

    customers: int
    examples: tuple[Asked, ...]  # the most typical first


@dataclass(frozen=True)
class Confusion:
    protocols: tuple[str, str]
    corrections: int  # a person answered with the other one
    close_calls: int


@dataclass(frozen=True)
class Shortcomings:
    gaps: list[Gap]
    confusions: list[Confusion]


def shortcomings(actor: Actor) -> Shortcomings:
    """Quoted questions come only from mailboxes that the actor sees."""
    actor.require(Permission.READ)
    asked = _recent_requests(actor)
    return Shortcomings(_gaps(actor, asked), _confusions(actor, asked))


def advice_as_json(actor: Actor) -> dict[str, Any]:
    """For a tool that an LLM reads, so a quoted question is checked against today's rules for what is off."""
    found, standings = shortcomings(actor), Standings(actor.organization)
    return {
        "error_budget": standings.budget,
        "protocols": list(map(_standing_json, standings.protocols())),
        "categories": list(map(_standing_json, standings.categories())),
        "other_sources": list(map(_standing_json, standings.other_sources())),
        "unanswered_questions": [
            {
                "question": gap.examples[0].request.text[:300],
                "customers": gap.customers,
                "thread": gap.examples[0].thread,
            }
            for gap in found.gaps
            if not _is_off(gap.examples[0].thread)
        ],
        "confused_protocols": [vars(each) for each in found.confusions],
    }


def current_suggestions(actor: Actor) -> QuerySet[Suggestion]:
    """The one that stands for each case, in the mailboxes that the actor sees."""
    suggestions = Suggestion.objects.filter(organization=actor.organization, case__suggestion=F("pk"))
    return suggestions.filter(case__thread__mailbox__in=visible_mailboxes(actor))


def _is_off(thread_id: int) -> bool:
    thread = Thread.objects.get(pk=thread_id)
    return Modes(thread.mailbox).is_off(thread)


def _standing_json(standing: Standing) -> dict[str, Any]:
    return {
        "name": standing.scenario.key or standing.title,
        "status": standing.status,
        "automated": standing.is_automated,
        "reviews": standing.reviews,
        "wrong": standing.wrong,
        "error_rate_at_most": round(standing.upper_bound, 4),
        "more_reviews_needed": standing.more_reviews,
        "demoted_because": standing.demotion.reason if standing.demotion else None,
    }


def _recent_requests(actor: Actor) -> list[Asked]:
    """Newest first. Those about the sender's own account, and those that always need a person, are left out."""
    recent = current_suggestions(actor).filter(created_at__gt=timezone.now() - LOOKS_BACK, case__thread__is_off=False)
    rows = recent.exclude(outcome__in=["", "blocked"]).order_by("-created_at", "-pk")
    fields = ("case__thread", "case__thread__customer", "case__thread__exchange__is_covered", "stored_facts__reading")
    return [
        Asked(thread, customer, request, was_covered)
        for thread, customer, was_covered, stored in rows.values_list(*fields)[:NEWEST_CASES]
        for reading in [Reading.model_validate(stored)]
        if not (reading.floor_intents or reading.injection or reading.abusive)
        for request in reading.requests
        if not request.personal
    ]


def _gaps(actor: Actor, asked: Sequence[Asked]) -> list[Gap]:
    unanswered = [each for each in asked if _is_unanswered(each)][:MOST_OPEN_QUESTIONS]
    if len(unanswered) < FREQUENT:
        return []
    vectors = cached_vectors(actor.organization.pk, [each.request.text for each in unanswered])
    specs = Protocol.objects.filter(organization=actor.organization, spec__active=True)
    examples = [text for each in specs.values_list("spec__examples", flat=True) for text in each]
    known = cached_vectors(actor.organization.pk, examples) if examples else None
    gaps = []
    for group in groups_of(likeness(vectors, vectors), SAME_TOPIC):
        customers = len({unanswered[at].customer for at in group})
        # A protocol may have been written for it since.
        if customers >= FREQUENT and (
            known is None or likeness(vectors[group], known).max(axis=1).mean() < ANSWERED_SINCE
        ):
            distinct = {unanswered[at].request.text: unanswered[at] for at in group}
            gaps.append(Gap(customers, tuple(distinct.values())[:4]))
    return sorted(gaps, key=lambda gap: -gap.customers)[:MOST_SHOWN]


def _is_unanswered(asked: Asked) -> bool:
    if asked.was_covered is not None:
        return not asked.was_covered
    best = asked.request.answer
    return best is None or best.kind == "thread" or best.score < UNANSWERED_BELOW


def _confusions(actor: Actor, asked: Sequence[Asked]) -> list[Confusion]:
    corrected = Example.objects.filter(organization=actor.organization, source_kind="protocol").exclude(instead_of="")
    corrections = Counter(
        map(frozenset, corrected.order_by("-pk").values_list("source_id", "instead_of")[:NEWEST_CASES])
    )
    close_calls = Counter(filter(None, (_close_call(each.request) for each in asked)))
    names = set(Protocol.objects.filter(organization=actor.organization).values_list("name", flat=True))
    found = [
        Confusion((min(pair), max(pair)), corrections[pair], close_calls[pair])
        for pair in corrections | close_calls
        if len(pair) == 2 and pair <= names and (corrections[pair] or close_calls[pair] >= FREQUENT)
    ]
    return sorted(found, key=lambda each: (-each.corrections, -each.close_calls))[:MOST_SHOWN]


def _close_call(request: Request) -> frozenset[str] | None:
    best = request.candidates[:2]
    if (
        request.answer
        and [each.kind for each in best] == ["protocol"] * 2
        and best[1].score >= CLOSE_CALL * best[0].score
    ):
        return frozenset(each.id for each in best)
    return None
