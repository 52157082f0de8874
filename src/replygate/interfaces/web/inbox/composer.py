"""What the reply box starts with."""

from collections.abc import Sequence
from dataclasses import dataclass

from replygate.apps.cases.answering import current_draft, files_of, open_suggestion
from replygate.apps.cases.models import Reply
from replygate.apps.inbox.connections import why_it_cannot_send
from replygate.apps.inbox.envelopes import envelope_of
from replygate.apps.inbox.models import Message, Thread
from replygate.core.mail.types import Attachment
from replygate.interfaces.web.inbox.conversation import cached_mail
from replygate.interfaces.web.inbox.explanation import Explanation, explain


@dataclass(frozen=True)
class Composer:
    to: str
    cc: Sequence[str]
    body: str
    draft: Reply | None
    by_ai: Explanation | None  # set while the text is an open suggestion's, untouched
    cannot_send: str
    files: Sequence[Attachment] = ()


def composer_for(thread: Thread, message: Message) -> Composer:
    draft, suggestion = current_draft(thread), open_suggestion(thread)
    is_sending = thread.state == Thread.State.SENDING
    written = suggestion.facts.reply if suggestion and not is_sending and not thread.closed_at else None
    is_untouched = draft is None or not draft.is_edited
    by_ai = explain(suggestion.facts, suggestion.decision) if suggestion and written and is_untouched else None
    cannot_send = why_it_cannot_send(thread.mailbox)
    if draft:
        return Composer(draft.to, draft.cc, draft.body, draft, by_ai, cannot_send, files_of(draft))
    envelope = envelope_of(thread.mailbox, cached_mail(message), overrule_machine=True)
    to, cc = envelope.author.email if envelope.author else "", [each.email for each in envelope.cc]
    return Composer(to, cc, written.body if written else "", None, by_ai, cannot_send)
