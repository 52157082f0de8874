"""Erased mail stays erased, though the server still holds it and may list it anew."""

from django.db.models import QuerySet

from replygate.apps.inbox.models import ErasedMark, Message
from replygate.apps.inbox.threads import digest_in


def mark_erased(messages: QuerySet[Message]) -> None:
    ErasedMark.objects.bulk_create(
        ErasedMark(mailbox_id=message.mailbox_id, digest=digest)
        for message in messages.defer("text")
        for digest in _digests(message)
    )


def was_erased(message: Message) -> bool:
    """What arrives after the erasure is new mail, however alike."""
    marks = ErasedMark.objects.filter(digest__in=_digests(message))
    return (marks if message.is_history else marks.filter(erased_at__gte=message.arrived_at)).exists()


def _digests(message: Message) -> list[str]:
    # A provider may rewrite the copy of what we sent.
    of_sent = () if message.is_inbound else (message.marker, message.header_id)
    return [digest_in(message.mailbox_id, sign) for sign in (message.fingerprint, *of_sent) if sign]
