"""The one check before any operation, from the chat, MCP or the queue."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Q, QuerySet

from replygate.apps.accounts.actors import Actor, ForbiddenError, RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.chat.calls import APPROVAL_REQUIRED, Call, Operation
from replygate.apps.inbox.models import Mailbox

_CODES = {
    Permission.CHAT: "CHAT_ACCESS_REQUIRED",
    Permission.READ: "MAIL_READ_REQUIRED",
    Permission.AUTOMATION: "AUTOMATIC_REPLY_MANAGE_REQUIRED",
    Permission.START_CASES: "AUTOMATIC_REPLY_START_PERMISSION_REQUIRED",
    Permission.MUTE_CASES: "AUTOMATIC_REPLY_MUTE_PERMISSION_REQUIRED",
    Permission.DECIDE_CASES: "AUTOMATIC_REPLY_DECIDE_PERMISSION_REQUIRED",
}


@dataclass(frozen=True)
class Requirement:
    name: str
    is_met: bool
    refusal: RefusedError


def authorize(call: Call, operation: Operation[Any]) -> None:
    if call.turn is None:
        if operation.grant:
            raise RefusedError("Only the user can do this, in Replygate itself.", APPROVAL_REQUIRED)
        call.actor.require(operation.needs)
        return
    require_standing(call.actor, call.turn.conversation.mailbox, operation)
    if operation.name not in call.turn.tools:
        raise RefusedError(f"The tool “{operation.label}” is not selected for this chat.", "CHAT_TOOL_NOT_SELECTED")
    if operation.openings and not opens_with(call.turn.text, operation.openings):
        words = " or ".join(f"“{word}”" for word in operation.openings)
        raise RefusedError(f"Nothing was done. To go ahead, begin your message with {words}.", APPROVAL_REQUIRED)
    if operation.grant and not operation.openings and not call.turn.question_ids:
        raise RefusedError(
            "Nothing was decided. Press Answer on the question, and write the decision.", APPROVAL_REQUIRED
        )


def require_standing(actor: Actor, mailbox: Mailbox, operation: Operation[Any] | None = None) -> None:
    """All that does not depend on a message. Without an operation, what the chat itself needs."""
    if unmet := [each for each in requirements(actor, operation) if not each.is_met]:
        raise unmet[0].refusal
    if not own_mailboxes(actor).filter(pk=mailbox.pk).exists():
        raise RefusedError(
            "This needs a mailbox of your own: one that you own, or a shared one that you manage.",
            "AUTOMATIC_REPLY_MAILBOX_NOT_OWNED",
        )


def requirements(actor: Actor, operation: Operation[Any] | None = None) -> list[Requirement]:
    seat = Requirement(
        "An assistant seat",
        bool(actor.member and actor.member.has_seat),
        RefusedError("This needs an assistant seat. An admin can assign one under Members.", "CHAT_SEAT_REQUIRED"),
    )
    grants = [Permission.READ, *([operation.needs] if operation else [])]
    grants += [Permission.AUTOMATION, operation.grant] if operation and operation.grant else []
    return [_granted(actor, Permission.CHAT), seat, *(_granted(actor, each) for each in dict.fromkeys(grants))]


def own_mailboxes(actor: Actor) -> QuerySet[Mailbox]:
    mailboxes = Mailbox.objects.filter(organization=actor.organization).order_by("pk")
    if actor.member is None:
        return mailboxes.none()
    return mailboxes.filter(Q(owner=actor.member) | Q(owner=None, pk__in=actor.member.managed_mailboxes.values("pk")))


def opens_with(text: str, words: Iterable[str]) -> bool:
    """As a whole word, so not as in Start-up or Mute's. Lower case first, since IGNORECASE would take ſ for s."""
    opening = "|".join(words).lower()
    return re.match(rf"\s*(?:please(?:\s*,\s*|\s+))?(?:{opening})(?!\w|[-'’]\w)", text.lower()) is not None


def _granted(actor: Actor, permission: Permission) -> Requirement:
    text = str(ForbiddenError(permission))
    return Requirement(permission, actor.may(permission), RefusedError(text, _CODES.get(permission, "FORBIDDEN")))
