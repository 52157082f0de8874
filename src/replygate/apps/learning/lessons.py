"""What verdicts teach the matcher and the calibration."""

from collections.abc import Sequence

from django.db import transaction

from replygate.apps.cases.facts import persons_replies
from replygate.apps.cases.models import Verdict
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.knowledge.library import Library
from replygate.apps.knowledge.models import Edition, Example
from replygate.apps.knowledge.vectors import cached_vectors
from replygate.apps.learning.attribution import Attribution, Key
from replygate.apps.learning.models import Exchange
from replygate.apps.learning.reviews import NOT_ABOUT_THE_MATCH
from replygate.core.policy.facts import Facts
from replygate.core.reading.types import Request
from replygate.core.writing.sameness import answer_alone

_TAUGHT = ("request", "source_kind", "source_id", "estimate", "was_right", "instead_of")


def learn_from_verdict(verdict: Verdict, library: Library) -> None:
    facts, message = verdict.suggestion.facts, verdict.suggestion.case.message
    if facts.reading.injection:
        return
    written = Attribution(answer_alone(verdict.final_body or _later_reply(message)), facts.reading.requests, library)
    examples = [_example(verdict, request, written) for request in facts.reading.requests]
    teach(message, [*filter(None, examples), *_calibration(verdict, facts)])


def example_of(request: Request, source: Key | None) -> Example:
    suggested = request.answer.id if request.answer and request.answer.kind == "protocol" else ""
    kind, key = source or ("", "")
    instead_of = "" if source == ("protocol", suggested) else suggested
    return Example(request=request.in_context or request.text, source_kind=kind, source_id=key, instead_of=instead_of)


def teach(message: Message, examples: Sequence[Example]) -> None:
    """In place of what this message taught before."""
    stored = Example.objects.filter(message_id=message.pk).order_by("pk")
    if list(stored.values_list(*_TAUGHT)) == [tuple(getattr(each, name) for name in _TAUGHT) for each in examples]:
        return
    # Embedded now, so that no decision waits for it.
    cached_vectors(message.organization_id, [each.request for each in examples if each.request])
    for example in examples:
        example.organization_id, example.message_id = message.organization_id, message.pk
    with transaction.atomic():
        # No foreign key ties an example to its message, which may have been erased meanwhile.
        thread = Thread.objects.select_for_update(no_key=True).filter(pk=message.thread_id)
        if not (thread.exists() and Message.objects.filter(pk=message.pk).exists()):
            return
        stored.delete()
        Example.objects.bulk_create(examples)
        Edition.note_lesson(message.organization_id)


def _example(verdict: Verdict, request: Request, written: Attribution) -> Example | None:
    facts = verdict.suggestion.facts
    if request.answer and verdict.kind == Verdict.Kind.SENT:
        return example_of(request, (request.answer.kind, request.answer.id))
    if source := written.source_of(request):
        return example_of(request, source)
    # Such a reply is changed for reasons that say nothing about the match.
    beside_the_point = (
        verdict.suggestion.decision.risk != "low"
        or verdict.kind in (Verdict.Kind.SENT, Verdict.Kind.EDITED)
        or verdict.reason.startswith(NOT_ABOUT_THE_MATCH)
        or (facts.reply is not None and facts.reply.language != facts.reading.language)
        or (facts.reply is not None and facts.reply.lacks_a_result)
    )
    # A rejection does not say which of several answers was wrong.
    is_ambiguous = not written.answer and len(facts.reading.requests) > 1
    if beside_the_point or is_ambiguous or written.is_near(request):
        return None
    return example_of(request, _own_thread(verdict.suggestion.case.message))


def _own_thread(message: Message) -> Key | None:
    """The person's answer may have become a source. If not, the lesson is "none of these"."""
    exchanges = Exchange.objects.filter(question_message=message, past_reply__is_dismissed=False)
    thread_id = exchanges.values_list("past_reply__thread", flat=True).first()
    return ("thread", str(thread_id)) if thread_id else None


def _calibration(verdict: Verdict, facts: Facts) -> list[Example]:
    is_local = facts.reply is not None and not facts.llm_usage.calls and facts.reply.writer == "fixed"
    is_whole = facts.reply is not None and not facts.reply.lacks_a_result
    if is_local and is_whole and facts.reading.estimate and verdict.suggestion.decision.risk == "low":
        return [Example(request="", estimate=facts.reading.estimate, was_right=verdict.kind == Verdict.Kind.SENT)]
    return []


def _later_reply(message: Message) -> str:
    """What a person answered after rejecting the suggestion, unless the customer has written again."""
    later = message.thread.messages.filter(machine="", arrived_at__gte=message.arrived_at).exclude(pk=message.pk)
    by_person = set(persons_replies(message.thread).values_list("pk", flat=True))
    following = next((each for each in later if each.is_inbound or each.pk in by_person), None)
    return following.text if following and message.author in following.recipients and not following.is_inbound else ""
