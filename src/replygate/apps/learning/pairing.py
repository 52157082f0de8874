"""Pairs a thread's first question with a person's answer. Later ones lean on what went before, so they are not used."""

import hashlib
from collections import Counter

from django.db import transaction

from replygate.apps.cases.facts import persons_replies
from replygate.apps.cases.thread_state import without_asides
from replygate.apps.inbox.models import Message, Thread
from replygate.apps.learning.models import Exchange, Phrase
from replygate.core.policy.words import fold, sentences
from replygate.core.writing.personal_details import public_words, unwrapped
from replygate.core.writing.sameness import answer_alone

LONGEST_ANSWER = 5000  # characters
STOCK_SAMPLE = 200  # answers
MANY_CUSTOMERS = 4


@transaction.atomic
def pair(thread: Thread) -> Exchange | None:
    if thread.is_off:
        return None
    if exchange := Exchange.objects.filter(thread=thread).first():
        return exchange
    conversation = [
        each for each in without_asides(thread.messages.filter(machine="")) if not _is_acknowledgement(each)
    ]
    answer = next((each for each in conversation if not each.is_inbound), None)
    question = next((each for each in conversation if each.is_inbound), None)
    if not (question and answer and _answers(answer, question)):
        return None
    fields = {"organization_id": thread.organization_id, "question_message": question, "answer_message": answer}
    exchange, is_new = Exchange.objects.get_or_create(thread=thread, defaults=fields)
    if is_new:
        digests = {_digest(thread.mailbox_id, each) for each in sentences(unwrapped(answer_alone(answer.text)))}
        Phrase.objects.bulk_create(Phrase(exchange=exchange, digest=digest) for digest in digests)
    return exchange


def was_told_to_others(mailbox_id: int, sentence: str, question: Message) -> bool:
    """Word for word, to someone of another address and another name."""
    others = Phrase.objects.filter(digest=_digest(mailbox_id, sentence))
    others = others.exclude(exchange__question_message__author=question.author)
    if question.author_name:
        others = others.exclude(exchange__question_message__author_name__iexact=question.author_name)
    return others.exists()


def stock_words(mailbox_id: int) -> frozenset[str]:
    """The words and links that the team has lately used with many customers."""
    latest = Exchange.objects.filter(thread__mailbox=mailbox_id).order_by("-pk")[:STOCK_SAMPLE]
    answers = dict(latest.values_list("question_message__author", "answer_message__text"))
    uses = Counter(word for text in answers.values() for word in public_words([answer_alone(text)]))
    return frozenset(word for word, count in uses.items() if count >= MANY_CUSTOMERS)


def _answers(answer: Message, question: Message) -> bool:
    """Imported mail is ordered by its senders' clocks, so the headers count for more than the order."""
    is_reply = bool(question.header_id) and answer.mail.in_reply_to == question.header_id
    return (
        (is_reply or question.arrived_at < answer.arrived_at)
        and question.author in answer.recipients
        and 0 < len(answer.text) <= LONGEST_ANSWER
        and not (answer.mail.forwarded or answer.mail.is_auto_submitted)
        and persons_replies(answer.thread).filter(pk=answer.pk).exists()
    )


def _is_acknowledgement(message: Message) -> bool:
    """Another system's "we have your message"."""
    return not message.is_inbound and not message.marker and message.mail.is_auto_submitted


def _digest(mailbox_id: int, sentence: str) -> str:
    return hashlib.blake2b(f"{mailbox_id} {fold(sentence)}".encode(), digest_size=16).hexdigest()
