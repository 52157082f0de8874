"""What would happen to a message if it alone had just arrived. Nothing is stored or sent, and no action runs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from replygate.adapters.providers.base import Fetched
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.describing import decision_json
from replygate.apps.cases.drafting import read_and_write
from replygate.apps.cases.facts import Situation, refresh_facts
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.inbox.models import Mailbox, Message
from replygate.apps.inbox.specs import MailboxSpec
from replygate.apps.inbox.storing import describe_message
from replygate.apps.rules.sections import stored_form
from replygate.core.mail.compose import typed_message
from replygate.core.mail.parse import parse_mail
from replygate.core.mail.types import ParsedMail
from replygate.core.policy.decide import decide
from replygate.core.policy.facts import Decision, Facts

TYPED_SENDER = "customer@example.com"
NO_MAILBOX = "support@example.org"


@dataclass(frozen=True)
class Trial:
    message: Message
    facts: Facts
    decision: Decision

    def as_json(self) -> dict[str, Any]:
        return decision_json(self.message, self.facts, self.decision)


def try_message(actor: Actor, raw: bytes, mailbox_address: str | None = None, at: datetime | None = None) -> Trial:
    actor.require(Permission.READ)
    now, mail = at or timezone.now(), parse_mail(raw)
    mailbox = _mailbox_for(actor, mail, mailbox_address)
    mailbox.connected_at = mailbox.history_before = now
    message = describe_message(mailbox, mail, Fetched(raw, now), is_inbound=True)
    # Whoever posts a message could have written its Authentication-Results.
    situation = Situation(message, now, is_posted=not actor.runs_the_server)
    facts = refresh_facts(read_and_write(situation), situation)
    return Trial(message, facts, decide(facts, situation.rules))


def try_text(
    actor: Actor,
    text: str,
    mailbox_address: str | None = None,
    at: datetime | None = None,
    *,
    sender: str = TYPED_SENDER,
    subject: str = "",
) -> Trial:
    to = _mailbox_for(actor, ParsedMail(), mailbox_address).address
    return try_message(actor, typed_message(text, sender=sender, to=to, subject=subject), mailbox_address, at)


def _mailbox_for(actor: Actor, mail: ParsedMail, address: str | None) -> Mailbox:
    """The named one, else the one that was written to, else the first."""
    mailboxes = list(visible_mailboxes(actor).filter(is_connected=True).order_by("pk"))
    if address:
        named = [each for each in mailboxes if address.lower() in (each.address, *each.spec.aliases)]
        if not named:
            raise RefusedError(
                f"There is no mailbox {address}. Use one of: {', '.join(each.address for each in mailboxes)}."
            )
        return named[0]
    written_to = {each.email for each in (*mail.to, *mail.cc)}
    addressed = [each for each in mailboxes if written_to & {each.address, *each.spec.aliases}]
    return next(iter(addressed or mailboxes), None) or _stand_in(actor, mail)


def _stand_in(actor: Actor, mail: ParsedMail) -> Mailbox:
    """For trying knowledge before any mailbox is connected. It cannot send."""
    spec = MailboxSpec.model_construct(address=mail.to[0].email if mail.to else NO_MAILBOX, provider="maildir")
    mailbox = Mailbox(organization=actor.organization, address=spec.address, settings=stored_form(spec))
    mailbox.spec = spec
    return mailbox
