"""Starting chosen messages. Under a send-mode policy they wait in a proposal until the member approves it."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Max, QuerySet

from replygate.apps.accounts import audit
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.accounts.models import AuditEvent, Member
from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.sections import lock_organization
from replygate.apps.cases.models import Case, Proposal, Reply
from replygate.apps.cases.modes import Modes
from replygate.apps.cases.replies import LEAVING
from replygate.apps.cases.rulebook import rules_of
from replygate.apps.cases.starting import is_being_answered, refusal_under_off, start_case, unanswered_messages
from replygate.apps.inbox.models import Binding, Mailbox, Message
from replygate.apps.knowledge.models import Article, Protocol
from replygate.apps.rules.models import Setting
from replygate.core.policy.settings import PolicySpec, Rules

State = Proposal.State
RULE_SECTIONS = {
    "policies": "A policy",
    "automation": "Global automation or its prompt",
    "governance": "Governance",
    "categories": "A category",
    "llm": "The language model",
    "protocols": "A protocol",
}


@dataclass
class Start:
    started: list[Message] = field(default_factory=list)
    proposal: Proposal | None = None
    left_out: list[tuple[Message, RefusedError]] = field(default_factory=list)


def start_or_propose(actor: Actor, member: Member, mailbox: Mailbox, messages: Sequence[Message]) -> Start:
    """The caller has checked that the actor may. Refused only if none of the messages can be started."""
    # Taken before the rules are read, so that a change in between voids the proposal.
    digests = _rule_digests(mailbox)
    modes, start = Modes(mailbox), Start()
    proposed: dict[Message, tuple[PolicySpec, ...]] = {}
    for message in messages:
        if refusal := _why_it_cannot_start(message, modes):
            start.left_out.append((message, refusal))
        elif (match := modes.match(message)).mode == "auto_send_low_risk":
            proposed[message] = match.policies
        else:
            start.started.append(message)
    if not (start.started or proposed):
        raise start.left_out[0][1]
    with transaction.atomic():
        for message in start.started:
            start_case(actor, message)
        if proposed:
            ids = [message.pk for message in proposed]
            start.proposal = Proposal.objects.create(
                organization=actor.organization,
                member=member,
                mailbox=mailbox,
                message_ids=ids,
                shown_rules=_shown_rules(modes.rules, [policy for each in proposed.values() for policy in each]),
                digests=digests | _message_digests(ids),
            )
            audit.record(actor, "proposal_made", proposal=start.proposal.pk, messages=ids)
    return start


def proposed_messages(proposal: Proposal) -> QuerySet[Message]:
    return Message.objects.filter(mailbox=proposal.mailbox_id, pk__in=proposal.message_ids).select_related("thread")


def void_if_changed(proposal: Proposal) -> None:
    if proposal.state != State.PENDING:
        return
    now = _rule_digests(Mailbox.objects.get(pk=proposal.mailbox_id)) | _message_digests(proposal.message_ids)
    if changed := next((what for what, digest in now.items() if proposal.digests.get(what) != digest), None):
        _settle(Actor(proposal.organization), proposal, State.VOID, f"{changed} has changed since it was made.")


def approve(actor: Actor, proposal: Proposal) -> None:
    """The caller has checked that the actor may start cases. Guardrails still judge each reply."""
    with transaction.atomic():
        lock_organization(proposal.organization_id)
        proposal.refresh_from_db()
        void_if_changed(proposal)
        if proposal.state == State.PENDING:
            if obstacles := obstacles_to_approval(actor, proposal.mailbox):
                raise obstacles[0]
            if _settle(actor, proposal, State.APPROVED):
                for message in proposed_messages(proposal):
                    start_case(actor, message, "approved")
                return
    if proposal.state == State.VOID:
        raise RefusedError(f"This proposal is void. {proposal.void_because}", "AUTOMATIC_REPLY_PROPOSAL_VOID")
    raise RefusedError(f"This proposal has already been {proposal.state}.", "AUTOMATIC_REPLY_PROPOSAL_SETTLED")


def decline(actor: Actor, proposal: Proposal) -> None:
    _settle(actor, proposal, State.DECLINED)


def obstacles_to_approval(actor: Actor, mailbox: Mailbox) -> list[RefusedError]:
    provider, allowed = mailbox.spec.provider, rules_of(actor.organization).governance.proposal_providers
    is_own, is_verified = _binding(actor, mailbox)
    checks = {
        "SEND_PERMISSION_REQUIRED": (
            actor.may(Permission.SEND),
            f"Approving needs the permission {Permission.SEND}. An admin can grant it through a group.",
        ),
        "PROVIDER_NOT_ALLOWED": (
            provider in allowed,
            f"Proposals cannot be approved for {provider} mailboxes. An admin can allow that provider under "
            "Governance → Customer Communication.",
        ),
        "BINDING_INACTIVE": (
            mailbox.is_connected and not mailbox.needs_reconnect,
            f"{mailbox.address} must be reconnected before you can approve.",
        ),
        "BINDING_UNVERIFIED": (is_verified, f"The provider has not yet confirmed the sign-in to {mailbox.address}."),
        "BINDING_NOT_OWN": (
            is_own or not is_verified,
            f"{mailbox.address} is not connected with your own sign-in. Connect it yourself to approve.",
        ),
    }
    return [RefusedError(text, f"AUTOMATIC_REPLY_{code}") for code, (holds, text) in checks.items() if not holds]


def _binding(actor: Actor, mailbox: Mailbox) -> tuple[bool, bool]:
    """Whether it is the actor's own, and whether it is verified. A password is verified by a sync with it."""
    if mailbox.spec.needs_consent:
        binding = Binding.objects.filter(mailbox=mailbox).first()
        return binding is not None and binding.member == actor.member, binding is not None
    is_own = actor.member in mailbox.owners() and mailbox.spec.oauth_or_default.access != "app"
    return is_own, mailbox.synced_at is not None


def _why_it_cannot_start(message: Message, modes: Modes) -> RefusedError | None:
    if modes.is_off(message.thread):
        return refusal_under_off()
    if message.machine or not message.is_inbound:
        return RefusedError("This is machine mail or your own, which gets no reply.", "AUTOMATIC_REPLY_NOT_ANSWERABLE")
    is_last = unanswered_messages(modes.mailbox).filter(pk=message.pk).exists()
    if not is_last or is_being_answered(message):
        return RefusedError(
            "This message has been answered, or a newer one follows it.", "AUTOMATIC_REPLY_ALREADY_ANSWERED"
        )
    return None


def _settle(actor: Actor, proposal: Proposal, state: str, because: str = "") -> bool:
    pending = Proposal.objects.filter(pk=proposal.pk, state=State.PENDING)
    if is_first := bool(pending.update(state=state, void_because=because)):
        audit.record(actor, f"proposal_{state}", proposal=proposal.pk)
    proposal.refresh_from_db(fields=["state", "void_because"])
    return is_first


def _shown_rules(rules: Rules, policies: Sequence[PolicySpec]) -> dict[str, object]:
    return {
        "automation": rules.automation.enabled,
        "prompt": rules.automation.prompt,
        "policies": {policy.key: policy.model_dump(mode="json") for policy in policies},
        "protocols": sorted(rules.automated_protocols),
        "governance": rules.governance.model_dump(mode="json") if rules.governance.enabled else None,
    }


def _rule_digests(mailbox: Mailbox) -> dict[str, str]:
    """With the last change of each section, so that a change that was undone counts too."""
    ours = {"organization_id": mailbox.organization_id}
    changes = AuditEvent.objects.filter(**ours, thread_id=None, event__in=["settings_changed", "settings_removed"])
    last_change = dict(changes.values_list("metadata__section").annotate(Max("pk")))
    digests = {}
    for section, label in RULE_SECTIONS.items():
        rows = Protocol.objects.all() if section == "protocols" else Setting.objects.filter(section=section)
        digests[label] = _digest(last_change.get(section), *rows.filter(**ours).order_by("pk").values_list("spec"))
    articles = Article.objects.filter(**ours).order_by("pk").values_list("key", "version")
    return digests | {"An article": _digest(*articles), "The mailbox": _digest(mailbox.settings, mailbox.connected_at)}


def _message_digests(message_ids: Sequence[int]) -> dict[str, str]:
    messages = Message.objects.filter(pk__in=message_ids).order_by("pk")
    threads = messages.values("thread")
    by_people_or_leaving = Reply.objects.filter(is_edited=True) | Reply.objects.filter(
        state__in=[*LEAVING, Reply.State.QUEUED]
    )
    digest = _digest(
        *messages.values_list("pk", "subject", "text", "thread__is_off", "thread__closed_at", "thread__takeover"),
        *Message.objects.filter(thread__in=threads).order_by("pk").values_list("digest", "machine"),
        *Case.objects.filter(message__in=message_ids).order_by("pk").values_list("pk", "run"),
        *by_people_or_leaving.filter(thread__in=threads).values_list("pk", "state"),
    )
    return {"A message or its thread": digest}


def _digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()
