"""What an LLM is told about a case."""

from collections.abc import Mapping, Sequence

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.cases.facts import MOST_UNANSWERED, Situation
from replygate.apps.inbox.models import Message
from replygate.apps.knowledge.library import Library
from replygate.apps.knowledge.models import Article
from replygate.core.policy.facts import Facts, Source
from replygate.core.policy.matching import match_policies
from replygate.core.policy.settings import Rules
from replygate.core.reading.language import detect_language
from replygate.core.reading.local import read_locally
from replygate.core.writing.llm.offers import offers_for, shortlist
from replygate.core.writing.llm.questions import EARLIER_TURNS, Briefing, Conversation, Turn
from replygate.core.writing.personal_details import customer_of, general_text, holds_detail, is_about_customer
from replygate.core.writing.sameness import answer_alone

STYLE_SAMPLES = 3


def briefing_for(
    situation: Situation,
    facts: Facts,
    rules: Rules,
    library: Library,
    known: Sequence[Source],
    arguments: Mapping[str, Mapping[str, str]],
) -> Briefing:
    def may_be_shown(messages: Sequence[Message]) -> bool:
        """Mail from before the connection was never read, so it may belong to a category that is off."""
        if all(policy.mode != "off" for policy in rules.policies):
            return True
        readings = (read_locally(message.mail, library.index, load_encoder()) for message in messages)
        return all(match_policies(rules, facts.mailbox, reading).mode != "off" for reading in readings)

    waiting = situation.unanswered[-MOST_UNANSWERED:] if situation.is_participant else []
    earlier = [each for each in situation.earlier if each not in situation.unanswered][-EARLIER_TURNS:]
    shows_history = situation.is_participant and may_be_shown(earlier)
    conversation = Conversation(
        subject=situation.message.subject,
        message="\n\n".join([*(message.text for message in waiting), situation.mail.own_text]),
        earlier=[_turn(message, situation) for message in earlier] if shows_history else (),
        quoted=situation.mail.quoted_text if shows_history else "",
        attachments=[each.filename for each in situation.mail.attachments if not each.inline],
    )
    candidates = shortlist(facts.reading)
    articles = Article.objects.filter(
        organization_id=situation.mailbox.organization_id, internal=False, key__in=[each.id for each in candidates]
    )
    return Briefing(
        conversation,
        offers_for(
            candidates,
            library.protocols,
            dict(articles.values_list("key", "body")),
            approved_threads=library.approved_threads,
            arguments=arguments,
            known=known,
        ),
        tone=situation.mailbox.spec.tone,
        past_mail=[
            _as_style_sample(sample, situation)
            for sample in _own_replies(situation)
            if may_be_shown(list(sample.thread.messages.all()[:3]))
        ],
    )


def _turn(message: Message, situation: Situation) -> Turn:
    if not message.is_inbound:
        return Turn("us", message.text)
    return Turn("customer" if message.author == situation.message.author else "someone else", message.text)


def _as_style_sample(reply: Message, situation: Situation) -> str:
    """What was written to someone else is cut before the first sentence that is about them."""
    if reply.recipients == [situation.message.author]:
        return reply.text
    names = [reply.thread.customer_name, *(each.name for each in (*reply.mail.to, *reply.mail.cc))]
    told = "\n".join(reply.thread.messages.filter(is_inbound=True).values_list("text", flat=True))
    customer, language = customer_of(names, told), detect_language(reply.text)

    def is_general(sentence: str, goes_on: bool) -> bool:
        is_personal = holds_detail(sentence, customer, (), language) or is_about_customer(sentence, customer, ())
        return goes_on and not is_personal

    return general_text(answer_alone(reply.text), is_general, customer)


def _own_replies(situation: Situation) -> list[Message]:
    """What the owner of a personal mailbox wrote lately: to this sender if possible."""
    mailbox = situation.mailbox
    if mailbox.owner_id is None:
        return []
    sent = Message.objects.filter(is_inbound=False, machine="", marker="", thread__is_off=False).exclude(text="")
    sent = sent.exclude(thread=situation.thread).select_related("thread").order_by("-arrived_at", "-pk")
    theirs = mailbox.threads.filter(organization=mailbox.organization_id, customer=situation.message.author)
    # By the messages of their threads alone, or SQLite walks all that was sent.
    to_them = Message.objects.filter(thread__in=theirs)
    return list(sent.filter(pk__in=to_them)[:STYLE_SAMPLES] or sent.filter(mailbox=mailbox)[:STYLE_SAMPLES])
