"""Taking back what was learned."""

from django.db import transaction

from replygate.apps.cases.models import Suggestion
from replygate.apps.inbox.models import Thread
from replygate.apps.knowledge.changes import announce_change
from replygate.apps.knowledge.models import Edition, Embedding, Example, PastReply
from replygate.apps.knowledge.past_replies import entry_for
from replygate.apps.knowledge.vectors import cached_vectors, digest_of
from replygate.apps.learning.models import Exchange
from replygate.apps.learning.topics import likeness

NEWEST_RECONSIDERED = 5000
NEAR_AN_EXAMPLE, SAME_AS_AN_EXAMPLE = 0.7, 0.85  # cosines


@transaction.atomic
def forget_thread(thread: Thread) -> None:
    """Its lessons, its use as a source and their vectors. For a thread that is off, or about to be erased."""
    organization_id = thread.organization_id
    examples = Example.objects.filter(message_id__in=thread.messages.values("pk"))
    exchanges, replies = Exchange.objects.filter(thread=thread), list(PastReply.objects.filter(thread=thread))
    texts = [*examples.values_list("request", flat=True), *exchanges.values_list("question", flat=True)]
    texts += [*exchanges.values_list("answer", flat=True), *(entry_for(reply).as_text for reply in replies)]
    # The advisor embeds requests that taught nothing.
    asked = [
        request.text
        for each in Suggestion.objects.filter(case__thread=thread)
        for request in each.facts.reading.requests
    ]
    Embedding.objects.filter(organization_id=organization_id, digest__in=[*map(digest_of, texts + asked)]).delete()
    if not texts:
        return
    examples.delete()
    exchanges.delete()
    Edition.renew(organization_id)
    for reply in replies:
        reply.delete()
        announce_change(organization_id, "thread", str(thread.pk))


def make_room_for(organization_id: int, protocol: str, examples: list[str]) -> None:
    """What had no answer before this protocol must not compete with it, nor an article for its very examples."""
    ours = cached_vectors(organization_id, examples)

    def near(rows: list[tuple[int, str]], least: float = NEAR_AN_EXAMPLE) -> list[int]:
        if not rows:
            return []
        cosines = likeness(cached_vectors(organization_id, [text for _, text in rows]), ours).max(axis=1)
        return [pk for (pk, _), cosine in zip(rows, cosines, strict=True) if cosine >= least]

    lessons = Example.objects.filter(organization_id=organization_id).exclude(request="").exclude(instead_of=protocol)
    newest = lessons.order_by("-pk").values_list("pk", "request")
    exchanges = Exchange.objects.filter(organization_id=organization_id, is_covered=False).exclude(question="")
    outdated = near(list(newest.filter(source_kind="")[:NEWEST_RECONSIDERED]))
    outdated += near(list(newest.filter(source_kind="article")[:NEWEST_RECONSIDERED]), SAME_AS_AN_EXAMPLE)
    covered = near(list(exchanges.order_by("-pk").values_list("pk", "question")[:NEWEST_RECONSIDERED]))
    with transaction.atomic():
        Example.objects.filter(pk__in=outdated).delete()
        mark_covered(organization_id, covered)


def mark_covered(organization_id: int, exchange_ids: list[int]) -> None:
    exchanges = Exchange.objects.filter(organization_id=organization_id, pk__in=exchange_ids)
    exchanges.update(is_covered=True)
    PastReply.objects.filter(thread__in=exchanges.values("thread"), approved_at=None).delete()
    Edition.renew(organization_id)
