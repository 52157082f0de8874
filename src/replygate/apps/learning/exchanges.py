"""Reads a paired question and answer. It teaches the matcher a source that exists, or becomes one."""

from collections.abc import Sequence
from functools import lru_cache

from django.db import transaction
from django.utils.functional import cached_property

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.cases.models import Suggestion, Verdict
from replygate.apps.cases.modes import Modes
from replygate.apps.inbox.models import Mailbox
from replygate.apps.knowledge.library import library_for
from replygate.apps.knowledge.models import Article, Edition, PastReply, Protocol
from replygate.apps.knowledge.past_replies import screening_of
from replygate.apps.knowledge.vectors import cached_vectors
from replygate.apps.learning.attribution import Attribution, Key
from replygate.apps.learning.forgetting import forget_thread
from replygate.apps.learning.lessons import example_of, teach
from replygate.apps.learning.models import Exchange
from replygate.apps.learning.pairing import stock_words, was_told_to_others
from replygate.core.policy.words import sentences
from replygate.core.reading.language import detect_language
from replygate.core.reading.local import read_locally
from replygate.core.reading.types import Reading, Request
from replygate.core.writing import personal_details
from replygate.core.writing.personal_details import Customer, general_text, holds_detail
from replygate.core.writing.sameness import answer_alone, stems

MOST_REQUESTS = 3
FEWEST_STEMS = 2  # less is no answer
PROBABLY_COVERED = 0.7  # a match's score


class Student:
    """Made for one batch of a mailbox's exchanges, since it keeps the library and the rules as they were."""

    def __init__(self, mailbox: Mailbox) -> None:
        self.mailbox, self.organization = mailbox, mailbox.organization
        self.screening, self.modes = screening_of(self.organization), Modes(mailbox)
        self.library = library_for(self.organization, mailbox.spec.bases, mailbox.pk)

    def study(self, exchange: Exchange) -> None:
        if self.modes.is_off(exchange.thread):
            forget_thread(exchange.thread)
            return
        exchange.screening = self.screening
        if not exchange.is_read:
            self._read(exchange)
        with transaction.atomic():
            exchange.save()
            replies = PastReply.objects.filter(thread=exchange.thread).exclude(screening=self.screening)
            if replies.update(screening=self.screening):
                Edition.note_lesson(self.organization.pk)

    def _read(self, exchange: Exchange) -> None:
        message, exchange.is_read = exchange.question_message, True
        suggestion = Suggestion.objects.filter(case__message=message).last()
        reading = (
            suggestion.facts.reading if suggestion else read_locally(message.mail, self.library.index, load_encoder())
        )
        if (
            reading.injection
            or reading.abusive
            or reading.floor_intents
            or not 0 < len(reading.requests) <= MOST_REQUESTS
        ):
            return
        written = Attribution(answer_alone(exchange.answer_message.text), reading.requests, self.library)
        sources = [written.source_of(request) for request in reading.requests]
        exchange.is_covered = _went_out_as_suggested(suggestion) or all(
            _is_covered(*pair, written) for pair in zip(reading.requests, sources, strict=True)
        )
        if not exchange.is_covered:
            self._describe(exchange, reading, written.answer)
        if exchange.answer:
            exchange.past_reply = self._past_reply(exchange, sources)
            # Embedded now, so that the page of proposals does not wait for it.
            cached_vectors(self.organization.pk, [exchange.question, exchange.answer])
        if not Verdict.objects.filter(suggestion__case__message=message).exists():
            own: Key | None = ("thread", str(exchange.past_reply.thread_id)) if exchange.past_reply else None
            taught = [(request, source or own) for request, source in zip(reading.requests, sources, strict=True)]
            teach(
                message, [example_of(request, source) for request, source in taught if source and not request.personal]
            )

    def _describe(self, exchange: Exchange, reading: Reading, answer: str) -> None:
        customer = _customer(exchange, reading.requests)
        exchange.language = detect_language(answer, likely=(reading.language,))
        exchange.category = reading.category or ""
        exchange.question = " ".join(" ".join(request.text for request in reading.requests).split())
        is_personal = reading.rests_on_attachment or any(request.personal for request in reading.requests)
        exchange.is_question_general = not is_personal and not any(
            holds_detail(each, customer, self._public, reading.language) for each in sentences(exchange.question)
        )

        def is_general(sentence: str, goes_on: bool) -> bool:
            if personal_details.tells_of_one_case(sentence):
                return False
            return was_told_to_others(self.mailbox.pk, sentence, exchange.question_message) or (
                not is_personal
                and (goes_on or personal_details.is_on_topic(sentence, exchange.question, self._public))
                and not holds_detail(sentence, customer, self._public, exchange.language)
                and not personal_details.is_about_customer(sentence, customer, self._public)
            )

        general = general_text(answer, is_general, customer)
        exchange.answer = general if len(stems(general)) >= FEWEST_STEMS else ""

    def _past_reply(self, exchange: Exchange, sources: Sequence[Key | None]) -> PastReply:
        """One source for one answer, however often it was given, so that copies do not split the match."""
        replies = PastReply.objects.filter(thread__mailbox=self.mailbox)
        alike = [int(source[1]) for source in sources if source and source[0] == "thread"]
        if found := (replies.filter(thread__in=alike) | replies.filter(answer=exchange.answer)).order_by("pk").first():
            return found
        fields = ("organization_id", "question_message", "answer_message", "question", "answer", "screening")
        reply, _ = PastReply.objects.get_or_create(
            thread=exchange.thread, defaults={name: getattr(exchange, name) for name in fields}
        )
        Edition.note_lesson(self.organization.pk)
        return reply

    @cached_property
    def _public(self) -> frozenset[str]:
        spec = self.mailbox.spec
        domain = spec.address.partition("@")[2]
        own = [spec.address, *spec.aliases, spec.display_name, self.organization.name, domain, f"www.{domain}"]
        stamp = Edition.objects.filter(organization=self.organization).values_list("stamp", flat=True).first()
        return (
            _published(self.organization.pk, stamp) | personal_details.public_words(own) | stock_words(self.mailbox.pk)
        )


@lru_cache(maxsize=8)
def _published(organization_id: int, stamp: object) -> frozenset[str]:
    articles = Article.objects.filter(organization_id=organization_id, internal=False).values_list("body", flat=True)
    replies = Protocol.objects.filter(organization_id=organization_id).values_list("spec__replies", flat=True)
    return personal_details.public_words([*articles, *(text for each in replies for text in each.values())])


def _went_out_as_suggested(suggestion: Suggestion | None) -> bool:
    """An LLM's wording of a source is no new source."""
    reply = suggestion.facts.reply if suggestion else None
    is_sourced = reply and not reply.open_requests and {each.kind for each in reply.sources} & {"protocol", "article"}
    return bool(is_sourced) and Verdict.objects.filter(suggestion=suggestion, kind=Verdict.Kind.SENT).exists()


def _is_covered(request: Request, source: Key | None, written: Attribution) -> bool:
    """A team that says in its own words what a protocol says should not get a rival source for it."""
    if source:
        return source[0] != "thread"
    best = request.answer
    return best is not None and best.kind != "thread" and best.score >= PROBABLY_COVERED and written.is_near(request)


def _customer(exchange: Exchange, requests: Sequence[Request]) -> Customer:
    theirs = list(exchange.thread.messages.filter(is_inbound=True, machine=""))
    mail = exchange.question_message.mail
    people = [*mail.senders, *mail.reply_to, *mail.cc, *exchange.answer_message.mail.to]
    identities = [*(each.name for each in people), *(each.author_name for each in theirs)]
    told = "\n".join(each.text for each in theirs)
    return personal_details.customer_of(identities, told, (request.text for request in requests))
