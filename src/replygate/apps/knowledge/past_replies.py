"""The team's past replies as sources."""

import hashlib

from django.db.models import Exists, OuterRef, Q, QuerySet

from replygate.apps.accounts.models import Organization
from replygate.apps.knowledge.models import PastReply
from replygate.apps.rules.sections import CATEGORIES, POLICIES
from replygate.core.reading.types import Entry

# A subject or a question may hold personal details, and a title is shown to an LLM.
UNAPPROVED_TITLE = "A similar past thread"


def screening_of(organization: Organization) -> str:
    """Changes with whatever decides which mail is off. Empty while none is."""
    policies = POLICIES.load(organization)
    if all(policy.mode != "off" for policy in policies):
        return ""
    places = sorted((each.key, each.mailbox_scope, each.category or "", each.mode == "off") for each in policies)
    return hashlib.blake2b(repr((places, CATEGORIES.load(organization))).encode(), digest_size=16).hexdigest()


def has_past_replies(organization: Organization, mailbox_id: int) -> bool:
    """Every message asks this. Given a join, SQLite would walk all the mailbox's threads."""
    in_mailbox = PastReply.objects.filter(pk=OuterRef("pk"), thread__mailbox=mailbox_id)
    return PastReply.objects.filter(Exists(in_mailbox), organization=organization).exists()


def usable_replies(organization: Organization, mailbox_id: int | None, screening: str) -> QuerySet[PastReply]:
    """After a change to what is off, a thread is no source until it has been read again."""
    replies = PastReply.objects.filter(organization=organization, thread__is_off=False, is_dismissed=False)
    replies = replies.filter(Q(thread__mailbox=mailbox_id or 0) | Q(is_shared=True, approved_at__isnull=False))
    return (replies.filter(screening=screening) if screening else replies).exclude(answer="")


def entry_for(reply: PastReply) -> Entry:
    title = reply.question if reply.approved_at else UNAPPROVED_TITLE
    return Entry(kind="thread", id=str(reply.thread_id), title=title, answer=reply.answer, examples=(reply.question,))
