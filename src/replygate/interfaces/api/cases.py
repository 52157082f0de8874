"""Cases, drafts, verdicts, the audit, and the dry run."""

from typing import Any, Self

from django.db.models import F
from ninja import Query, Router
from pydantic import AwareDatetime, Base64Bytes, Field, model_validator

from replygate.apps.accounts.actors import NotFoundError
from replygate.apps.accounts.audit import event_as_json
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.describing import case_json, visible_cases
from replygate.apps.cases.models import Reply, Verdict
from replygate.apps.cases.trying import TYPED_SENDER, try_message, try_text
from replygate.apps.inbox.access import visible_events, visible_mailboxes
from replygate.apps.inbox.specs import EmailAddress
from replygate.core.policy.facts import Outcome
from replygate.interfaces.api import shapes
from replygate.interfaces.api.base import ApiRequest, Input, Page, Paging, page_of

router = Router(tags=["Cases"], by_alias=True)


class CaseFilter(Paging):
    outcome: Outcome | None = None


class EventFilter(Paging):
    thread: int | None = Field(None, ge=0, lt=2**63)


class PostedMessage(Input):
    raw: Base64Bytes | None = Field(None, description="A whole message, as in an .eml file.")
    text: str | None = None
    subject: str = ""
    sender: EmailAddress = Field(TYPED_SENDER, alias="from")
    mailbox: str | None = None
    at: AwareDatetime | None = None

    @model_validator(mode="after")
    def _has_one_message(self) -> Self:
        if (self.raw is None) == (self.text is None):
            raise ValueError("give either raw or text")
        return self


@router.post("/try", response=shapes.Trial)
def dry_run(request: ApiRequest, message: PostedMessage) -> dict[str, Any]:
    """The full decision for a message, as if it alone had just arrived. Nothing is stored or sent."""
    actor, mailbox, at = request.auth, message.mailbox, message.at
    if message.raw is not None:
        return try_message(actor, message.raw, mailbox, at).as_json()
    return try_text(actor, message.text or "", mailbox, at, sender=message.sender, subject=message.subject).as_json()


@router.get("/cases", response=Page[shapes.Case])
def list_cases(request: ApiRequest, wanted: Query[CaseFilter]) -> dict[str, Any]:
    request.auth.require(Permission.READ)
    cases = visible_cases(request.auth)
    return page_of(cases.filter(suggestion__outcome=wanted.outcome) if wanted.outcome else cases, wanted, case_json)


@router.get("/cases/{int:case_id}", response=shapes.Case)
def get_case(request: ApiRequest, case_id: int) -> dict[str, Any]:
    if case := visible_cases(request.auth).filter(pk=case_id).first():
        return case_json(case)
    raise NotFoundError("case")


@router.get("/drafts", response=Page[shapes.Reply])
def list_drafts(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    request.auth.require(Permission.READ)
    drafts = Reply.objects.filter(mailbox__in=visible_mailboxes(request.auth), state=Reply.State.DRAFT)
    return page_of(drafts, paging, shapes.Reply.model_validate)


@router.get("/verdicts", response=Page[shapes.Verdict])
def list_verdicts(request: ApiRequest, paging: Query[Paging]) -> dict[str, Any]:
    """A verdict is given by replying to a thread, or by rejecting its suggestion."""
    request.auth.require(Permission.READ)
    verdicts = Verdict.objects.filter(
        organization=request.auth.organization, suggestion__case__thread__mailbox__in=visible_mailboxes(request.auth)
    )
    return page_of(verdicts.annotate(case=F("suggestion__case")), paging, shapes.Verdict.model_validate)


@router.get("/audit", response=Page[shapes.Event], tags=["Audit"])
def list_events(request: ApiRequest, wanted: Query[EventFilter]) -> dict[str, Any]:
    events = visible_events(request.auth)
    chosen = events if wanted.thread is None else events.filter(thread_id=wanted.thread)
    return page_of(chosen, wanted, lambda event: event_as_json(event) | {"id": event.pk})
