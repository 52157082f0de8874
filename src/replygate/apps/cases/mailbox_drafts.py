"""Our drafts in the mailbox's own Drafts, and what people do to them there."""

import hashlib

from django.db import transaction

from replygate.adapters.providers.base import Parent, Provider
from replygate.apps.cases import replies
from replygate.apps.cases.facts import mailbox_facts
from replygate.apps.cases.models import Reply
from replygate.apps.cases.rulebook import policies_of, rules_of
from replygate.apps.cases.thread_state import lock_thread, refresh_state
from replygate.apps.inbox.connections import connection
from replygate.apps.inbox.models import Thread
from replygate.core.mail.compose import ComposeError
from replygate.core.mail.parse import parse_mail
from replygate.core.policy.decide import decide
from replygate.core.policy.matching import match_policies

Copy, State = Reply.Copy, Reply.State
BEGAN_DRAFT = "A person has begun a draft in their mail client."
MOVED_MESSAGE = "A person has moved or deleted the message."


def parent_of(reply: Reply) -> Parent:
    return Parent(reply.parent.provider_id, reply.parent.provider_thread_id, reply.parent.header_id)


def tend_drafts(thread_id: int) -> None:
    """Makes the mailbox's Drafts agree with the thread. What a person has touched there is left alone."""
    copies = Reply.objects.filter(thread_id=thread_id, mailbox__is_connected=True, copy__in=[Copy.WANTED, Copy.SAVED])
    tended = list(copies.select_related("organization", "mailbox", "thread", "parent", "suggestion"))
    if not tended:
        return
    with connection(tended[0].mailbox) as provider:
        for reply in tended:
            if reply.copy == Copy.SAVED:
                _check_copy(reply, provider)
            else:
                _save_copy(reply, provider)


def notice_persons_work(reply: Reply, provider: Provider) -> None:
    """Looks for the signs of a takeover that only the mailbox shows."""
    for saved in reply.thread.replies.filter(copy=Copy.SAVED):
        _check_copy(saved, provider)
    if not provider.is_in_inbox(reply.parent.provider_id):
        _note_takeover(reply.thread_id, MOVED_MESSAGE)
    elif _has_persons_draft(reply, provider):
        _note_takeover(reply.thread_id, BEGAN_DRAFT)


def _check_copy(reply: Reply, provider: Provider) -> None:
    raw = provider.read_draft(reply.copy_id)
    if raw is None:
        _set_copy(reply, Copy.DELETED)
    elif _digest(raw) != reply.copy_digest:
        _set_copy(reply, Copy.EDITED)
        _note_takeover(reply.thread_id, BEGAN_DRAFT)
    elif reply.state != State.DRAFT or reply.is_edited:
        provider.delete_draft(reply.copy_id)
        _set_copy(reply, Copy.REMOVED)


def _save_copy(reply: Reply, provider: Provider) -> None:
    # A crash may have come between saving it and recording that.
    copy_id = provider.find_draft(reply.marker, parent_of(reply))
    is_recovered = copy_id is not None
    if copy_id is None:
        if not _is_wanted(reply):
            _set_copy(reply, Copy.NONE)
            return
        if _has_persons_draft(reply, provider):
            _give_way(reply)
            return
        try:
            copy_id = provider.put_draft(replies.compose_reply(reply, reply.body), parent_of(reply))
        except ComposeError:
            _set_copy(reply, Copy.NONE)
            return
    # As the provider wrote it, which may not be our bytes.
    saved = provider.read_draft(copy_id) or b""
    if is_recovered and saved and parse_mail(saved).text.split() != reply.body.split():
        _set_copy(reply, Copy.EDITED, copy_id=copy_id)
        _note_takeover(reply.thread_id, BEGAN_DRAFT)
        return
    with transaction.atomic():
        lock_thread(reply.thread_id)
        _set_copy(reply, Copy.SAVED, copy_id=copy_id, copy_digest=_digest(saved))
        if not Reply.objects.filter(pk=reply.pk, state=State.DRAFT, is_edited=False).exists():
            replies.tend_drafts(reply.thread)


def _is_wanted(reply: Reply) -> bool:
    """Since the draft was written, the mode may have been lowered, or a person may have deleted its forerunner."""
    if reply.parent.replies.filter(copy=Copy.DELETED).exists():
        return False
    if reply.state != State.DRAFT or reply.is_edited or reply.suggestion is None or reply.thread.is_off:
        return False
    rules = policies_of(reply.organization)
    match = match_policies(rules, mailbox_facts(reply.mailbox), reply.suggestion.facts.reading)
    return match.mode in ("auto_draft", "auto_send_low_risk")


def _has_persons_draft(reply: Reply, provider: Provider) -> bool:
    header_ids = list(reply.thread.messages.exclude(header_id="").values_list("header_id", flat=True))
    ours = list(reply.thread.replies.filter(copy=Copy.SAVED).values_list("copy_id", flat=True))
    return provider.has_persons_draft(parent_of(reply), header_ids, ours)


@transaction.atomic
def _give_way(reply: Reply) -> None:
    """A person's own draft is there, so ours is only a suggestion."""
    _note_takeover(reply.thread_id, BEGAN_DRAFT)
    thread = lock_thread(reply.thread_id)
    _set_copy(reply, Copy.NONE)
    if replies.move(reply, State.DISCARDED) and (suggestion := reply.suggestion):
        taken = suggestion.facts.thread.model_copy(update={"takeover": BEGAN_DRAFT, "has_persons_draft": True})
        facts = suggestion.facts.model_copy(update={"thread": taken})
        suggestion.set_decision(facts, decide(facts, rules_of(reply.organization)))
        suggestion.save()
    refresh_state(thread)


def _note_takeover(thread_id: int, what: str) -> None:
    Thread.objects.filter(pk=thread_id, takeover="").update(takeover=what)


def _set_copy(reply: Reply, copy: str, **fields: str) -> None:
    reply.copy = copy
    Reply.objects.filter(pk=reply.pk).update(copy=copy, **fields)


def _digest(raw: bytes) -> str:
    mail = parse_mail(raw)
    content = (mail.subject, mail.to, mail.cc, mail.text.split(), len(mail.attachments))
    return hashlib.sha256(repr(content).encode()).hexdigest()
