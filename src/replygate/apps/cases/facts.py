"""Gathers the facts of a case: for the decision, for the check at sending, and for trying a message."""

import hashlib
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import takewhile

from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.evidence import with_evidence
from replygate.apps.cases.models import Case, Reply
from replygate.apps.cases.rulebook import rules_of
from replygate.apps.cases.thread_state import in_answering_order, without_asides
from replygate.apps.inbox.connections import why_auto_sends_wait, why_it_cannot_send
from replygate.apps.inbox.envelopes import envelope_of
from replygate.apps.inbox.models import Mailbox, Message, Thread
from replygate.apps.knowledge.changes import outdated_sources
from replygate.core.mail.parse import with_answers_in_history
from replygate.core.mail.types import Envelope, ParsedMail
from replygate.core.policy.facts import Facts, MailboxFacts, MessageFacts, SendCounts, ThreadFacts
from replygate.core.policy.settings import Rules
from replygate.core.reading.types import Reading

MOST_UNANSWERED = 5


@dataclass
class Situation:
    """A message and its surroundings. A message that is only tried is unsaved, and has no thread or case."""

    message: Message
    now: datetime
    case: Case | None = None
    is_posted: bool = False

    @property
    def mailbox(self) -> Mailbox:
        return self.message.mailbox

    @property
    def thread(self) -> Thread | None:
        return self.case.thread if self.case else None

    @cached_property
    def rules(self) -> Rules:
        return rules_of(self.mailbox.organization)

    @cached_property
    def replies(self) -> list[Reply]:
        return list(self.thread.replies.defer("raw")) if self.thread else []

    @cached_property
    def thread_mail(self) -> list[Message]:
        return in_answering_order(self.thread, self.thread.messages.all()) if self.thread else [self.message]

    @cached_property
    def conversation(self) -> list[Message]:
        """The thread's mail by people, oldest first, this message included."""
        if self.thread is None:
            return [self.message]
        return [each for each in without_asides(self.thread_mail) if not each.machine]

    @cached_property
    def earlier(self) -> list[Message]:
        before = takewhile(lambda each: each != self.message, without_asides(self.thread_mail))
        return [each for each in before if not each.machine]

    @cached_property
    def unanswered(self) -> list[Message]:
        """Earlier inbound mail since our last reply, which this case's reply must cover too."""
        last_reply = max((at for at, each in enumerate(self.earlier) if not each.is_inbound), default=-1)
        return [each for each in self.earlier[last_reply + 1 :] if each.fingerprint != self.message.fingerprint]

    @cached_property
    def mail(self) -> ParsedMail:
        mail = self.message.mail
        parent = next((each for each in self.earlier if each.header_id and each.header_id == mail.in_reply_to), None)
        return with_answers_in_history(mail, parent.mail) if parent else mail

    @cached_property
    def envelope(self) -> Envelope:
        envelope = envelope_of(self.mailbox, self.message.mail, overrule_machine=not self.message.machine)
        unproven = self.is_posted and envelope.authentication == "pass"
        return replace(envelope, authentication="unknown") if unproven else envelope

    @cached_property
    def is_participant(self) -> bool:
        """Whether the author began the thread or was written to in it. If not, its history is not theirs to see."""
        author = self.message.author
        began = not self.earlier or self.earlier[0].author == author
        return began or any(author in each.recipients for each in self.earlier if not each.is_inbound)

    @property
    def repeat_key(self) -> str:
        text = " ".join(self.message.text.casefold().split()) or self.message.subject
        return hashlib.sha256(f"{self.message.author.rpartition('@')[2]}\0{text}".encode()).hexdigest()


def gather_facts(situation: Situation, reading: Reading) -> Facts:
    """Enough to write from. What is decided, or costs an LLM call, takes refresh_facts first."""
    return Facts(reading=reading, **_surroundings(situation))


def refresh_facts(facts: Facts, situation: Situation) -> Facts:
    """The stored reading and reply, in today's surroundings."""
    refreshed = facts.model_copy(update={**_surroundings(situation), "counts": _send_counts(situation)})
    return with_evidence(refreshed, situation.mailbox.organization, situation.rules)


def with_late_changes(facts: Facts, situation: Situation, last_read_id: int) -> Facts:
    changes: dict[str, object] = {}
    if any(each.is_inbound and not each.is_history and each.pk > last_read_id for each in situation.conversation):
        changes["message"] = facts.message.model_copy(update={"is_newest": False})
    if facts.reply and (outdated := outdated_sources(situation.message.organization_id, facts.reply.sources)):
        faults = tuple(f"The source “{source.title}” has changed since the reply was written" for source in outdated)
        changes["reply"] = facts.reply.model_copy(update={"unsupported": facts.reply.unsupported + faults})
    return facts.model_copy(update=changes)


def mailbox_facts(mailbox: Mailbox) -> MailboxFacts:
    return MailboxFacts(
        provider=mailbox.spec.provider,
        tags=mailbox.spec.tags,
        pinned_policy=mailbox.spec.pinned_policy,
        connected_at=mailbox.connected_at,
        owner_may_send=mailbox.owner is None or Permission.SEND in mailbox.owner.granted(),
        cannot_send=why_it_cannot_send(mailbox) or why_auto_sends_wait(mailbox),
    )


def persons_replies(thread: Thread) -> QuerySet[Message]:
    """Sent mail that no automatic reply claims is a person's."""
    automatic = thread.replies.filter(is_automatic=True, claimed_at__isnull=False)
    ours = Q(marker__in=automatic.values("marker")) | Q(
        pk__in=automatic.exclude(sent_message=None).values("sent_message")
    )
    return thread.messages.filter(is_inbound=False).exclude(ours)


def _surroundings(situation: Situation) -> dict[str, object]:
    case = situation.case
    return {
        "now": situation.now,
        "mailbox": mailbox_facts(situation.mailbox),
        "message": _message_facts(situation),
        "thread": _thread_facts(case.thread, situation) if case else ThreadFacts(),
        "spot_check_draw": case.spot_check_draw if case else 1.0,
    }


def _message_facts(situation: Situation) -> MessageFacts:
    message, envelope = situation.message, situation.envelope
    later = situation.conversation[len(situation.earlier) + 1 :]
    problems = situation.mail.problems
    if len(situation.unanswered) > MOST_UNANSWERED:
        problems += (f"More than {MOST_UNANSWERED} earlier messages on the thread are unanswered.",)
    return MessageFacts(
        subject=message.subject,
        text=situation.mail.own_text,
        machine=message.machine or None,
        arrived_at=message.arrived_at,
        admission=situation.case.admission if situation.case else "arrived",
        is_newest=not any(each.is_inbound for each in later),
        authentication=envelope.authentication,
        recipient=envelope.author.email if envelope.author else None,
        recipient_doubts=envelope.doubts + (_thread_doubts(situation) if situation.case else ()),
        problems=problems,
    )


def _thread_doubts(situation: Situation) -> tuple[str, ...]:
    message = situation.message
    parent_unknown = bool(message.mail.in_reply_to) and not situation.earlier
    doubts = {
        "The sender neither began this thread nor was written to in it.": not situation.is_participant,
        "Another copy of this message has already been answered.": _is_answered_elsewhere(message),
        "It continues a conversation, and the mailbox's older mail is still being fetched.": (
            parent_unknown and not situation.mailbox.history_done
        ),
    }
    return tuple(doubt for doubt, applies in doubts.items() if applies)


def _is_answered_elsewhere(message: Message) -> bool:
    # The organization is compared here. Given both conditions, SQLite may pick its index, and read all its mail.
    alike = Message.objects.filter(fingerprint=message.fingerprint).order_by()
    threads = {
        copy: thread
        for copy, thread, organization in alike.values_list("pk", "thread", "organization")
        if copy != message.pk and organization == message.organization_id
    }
    return bool(threads) and (
        Reply.objects.filter(parent__in=threads, claimed_at__isnull=False).exists()
        or Message.objects.filter(
            thread__in=set(threads.values()) - {message.thread_id}, is_inbound=False, arrived_at__gte=message.arrived_at
        ).exists()
    )


def _has_persons_reply(thread: Thread, situation: Situation) -> bool:
    by_hand = {reply.state for reply in situation.replies if not reply.is_automatic}
    if thread.handed_back_at:
        by_hand &= {Reply.State.QUEUED, Reply.State.SENDING}
    if by_hand - {Reply.State.DRAFT, Reply.State.DISCARDED}:
        return True
    sent = [each.pk for each in _since_handed_back(thread, situation) if not each.is_inbound]
    return bool(sent) and persons_replies(thread).filter(pk__in=sent).exists()


def _has_colleagues_copy(thread: Thread, situation: Situation) -> bool:
    """A colleague's reply may reach us only as a copy in the inbox."""
    markers = {reply.marker for reply in situation.replies}
    return any(
        each.author != thread.customer and each.marker not in markers and thread.customer in each.recipients
        for each in _since_handed_back(thread, situation)
        if each.machine == "own"
    )


def _since_handed_back(thread: Thread, situation: Situation) -> list[Message]:
    since = thread.handed_back_at
    return [each for each in situation.thread_mail if since is None or each.arrived_at > since]


def _thread_facts(thread: Thread, situation: Situation) -> ThreadFacts:
    has_draft = any(reply.is_edited and reply.state == Reply.State.DRAFT for reply in situation.replies)
    signs = {
        thread.takeover: bool(thread.takeover),
        "A person has replied on this thread.": _has_persons_reply(thread, situation),
        "A colleague has replied, with a copy to this mailbox.": _has_colleagues_copy(thread, situation),
        "A person has begun a draft.": has_draft,
        "A person has closed this thread.": thread.closed_at is not None,
    }
    return ThreadFacts(
        off=thread.is_off,
        floor_intents=thread.floor_intents,
        human_requested=thread.human_requested,
        takeover=next((sign for sign, applies in signs.items() if applies), ""),
        has_persons_draft=has_draft,
    )


def _send_counts(situation: Situation) -> SendCounts:
    if situation.case is None:
        return SendCounts()
    message, now = situation.message, situation.now
    a_day_ago = now - timedelta(hours=24)
    on_thread = [reply.claimed_at for reply in situation.replies if reply.is_automatic and reply.claimed_at]
    today = Reply.objects.filter(is_automatic=True, organization_id=message.organization_id, claimed_at__gt=a_day_ago)
    this_hour = Reply.objects.filter(is_automatic=True, claimed_at__gt=now - timedelta(hours=1))
    return SendCounts(
        thread=sum(claimed_at > a_day_ago for claimed_at in on_thread),
        sender=today.filter(to=message.author).count(),
        identical=today.filter(repeat_key=situation.repeat_key).count(),
        mailbox=this_hour.filter(mailbox_id=message.mailbox_id).count(),
    )
