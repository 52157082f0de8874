"""Protocols for the questions that the team keeps answering by hand, for a person to approve."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.knowledge.models import Example, Protocol
from replygate.apps.knowledge.sections import PROTOCOLS, ProtocolSpec
from replygate.apps.knowledge.vectors import cached_vectors
from replygate.apps.learning.forgetting import mark_covered
from replygate.apps.learning.models import Exchange
from replygate.apps.learning.topics import FREQUENT, by_typicality, groups_of, likeness
from replygate.apps.rules.sections import CATEGORIES
from replygate.core.policy.words import fold, word_set
from replygate.core.reading.encoder import Floats
from replygate.core.writing.sameness import numbers_in

NEWEST_EXCHANGES = 2000
MOST_PROPOSALS = 40
MOST_EXAMPLES = 8
ANSWER_WEIGHT = 0.6  # two questions are one scenario when they get one answer
SAME_SCENARIO = 0.62  # the mean of the weighed cosines within a group
_FILLERS = word_set(
    "the you your can could would how what when where which does are for and there any have has with that this from "
    "will much many long please possible way get know like about want wondering tell offer our not out"
)


@dataclass(frozen=True)
class ProposedProtocol:
    spec: ProtocolSpec
    exchanges: tuple[int, ...]
    customers: int
    threads: tuple[int, ...]  # a few, to check it against
    other_answers: tuple[str, ...]  # where the team has said something else too


def proposed_protocols(actor: Actor, address: str | None = None) -> list[ProposedProtocol]:
    """The most frequent first."""
    actor.require(Permission.KNOWLEDGE)
    rows = _open_exchanges(actor).select_related("thread").order_by("-answer_message__arrived_at")
    exchanges = list((rows.filter(thread__mailbox__address=address) if address else rows)[:NEWEST_EXCHANGES])
    if len(exchanges) < FREQUENT:
        return []
    questions, answers = (_cosines(actor, exchanges, field) for field in ("question", "answer"))
    taken = set(Protocol.objects.filter(organization=actor.organization).values_list("name", flat=True))
    categories = {category.name for category in CATEGORIES.load(actor.organization)}
    proposals: list[ProposedProtocol] = []
    for group in groups_of(ANSWER_WEIGHT * answers + (1 - ANSWER_WEIGHT) * questions, SAME_SCENARIO):
        asked, answered = ([exchanges[at] for at in by_typicality(each, group)] for each in (questions, answers))
        if len({each.thread.customer for each in asked}) >= FREQUENT and len(proposals) < MOST_PROPOSALS:
            proposals.append(_proposal(asked, answered, taken, categories))
            taken.add(proposals[-1].spec.name)
    return proposals


@transaction.atomic
def approve_protocol(actor: Actor, spec: ProtocolSpec, exchange_ids: Collection[int]) -> None:
    """It is Active and not Automated. The questions that it was made from become its lessons."""
    if PROTOCOLS.find(actor.organization, spec.name):
        raise RefusedError(f"The protocol {spec.name} already exists. Give this one another name.")
    PROTOCOLS.save(actor, spec.model_copy(update={"automated": False}))
    exchanges = _open_exchanges(actor).filter(pk__in=exchange_ids)
    lessons = Example.objects.filter(
        organization=actor.organization,
        message_id__in=exchanges.values("question_message"),
        source_kind__in=["", "thread"],
    )
    lessons.exclude(request="").update(source_kind="protocol", source_id=spec.name)
    mark_covered(actor.organization.pk, list(exchanges.values_list("pk", flat=True)))


@transaction.atomic
def dismiss_proposal(actor: Actor, exchange_ids: Collection[int]) -> None:
    actor.require(Permission.KNOWLEDGE)
    count = _open_exchanges(actor).filter(pk__in=exchange_ids).update(is_dismissed=True)
    audit.record(actor, "proposed_protocol_dismissed", threads=count)


def _open_exchanges(actor: Actor) -> QuerySet[Exchange]:
    exchanges = Exchange.objects.filter(thread__mailbox__in=visible_mailboxes(actor), thread__is_off=False)
    return exchanges.filter(is_covered=False, is_dismissed=False).exclude(answer="")


def _cosines(actor: Actor, exchanges: Sequence[Exchange], field: str) -> Floats:
    vectors = cached_vectors(actor.organization.pk, [getattr(each, field) for each in exchanges])
    return likeness(vectors, vectors)


def _proposal(
    asked: list[Exchange], answered: list[Exchange], taken: set[str], categories: set[str]
) -> ProposedProtocol:
    """Both lists hold the same exchanges, the most typical first."""
    examples = list(dict.fromkeys(each.question for each in asked if each.is_question_general))[:MOST_EXAMPLES]
    replies: dict[str, str] = {}
    for exchange in answered:
        replies.setdefault(exchange.language, exchange.answer)
    usual = numbers_in(answered[0].answer)
    others = (text for text in dict.fromkeys(each.answer for each in answered) if numbers_in(text) != usual)
    category, votes = Counter(each.category for each in asked).most_common(1)[0]
    spec = ProtocolSpec(
        name=_name(examples or [answered[0].answer], answered[0].answer, taken),
        description=min(examples[:3], key=len, default="")[:200],
        category=category if category in categories and 2 * votes > len(asked) else None,
        examples=tuple(examples),
        replies=replies,
    )
    return ProposedProtocol(
        spec=spec,
        exchanges=tuple(each.pk for each in asked),
        customers=len({each.thread.customer for each in asked}),
        threads=tuple(each.thread_id for each in answered[:3]),
        other_answers=tuple(islice(others, 2)),
    )


def _name(texts: Sequence[str], answer: str, taken: set[str]) -> str:
    words = [word for text in (*texts, answer) for word in dict.fromkeys(re.findall(r"[^\W\d_]{3,}", fold(text)))]
    name = "_".join(word for word, _ in Counter(word for word in words if word not in _FILLERS).most_common(2))
    numbered = (f"{name or 'answer'}_{number}" for number in range(2, len(taken) + 3))
    return name if name and name not in taken else next(each for each in numbered if each not in taken)
