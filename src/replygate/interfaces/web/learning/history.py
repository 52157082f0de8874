"""Learning from sent mail: the proposed protocols, and the past threads that wait for approval."""

from dataclasses import dataclass

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.modes import Modes
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.learning.history import Learned, learn_from_sent_mail, learned_from
from replygate.apps.learning.models import Study
from replygate.apps.learning.past_threads import access_past_reply, approve_past_reply, dismiss_past_reply, past_replies
from replygate.apps.learning.proposing import ProposedProtocol, approve_protocol, dismiss_proposal, proposed_protocols
from replygate.apps.rules.sections import stored_form
from replygate.interfaces.web.access import PageRequest, page, typed_id
from replygate.interfaces.web.settings import fields
from replygate.interfaces.web.settings.editing import ActorForm, Values, posted
from replygate.interfaces.web.settings.protocols import ProtocolForm
from replygate.interfaces.web.setup.steps import next_step, show_step

PAGE_SIZE = 25


@dataclass(frozen=True)
class MailboxRow:
    address: str
    study: Study | None
    learned: Learned

    @property
    def is_running(self) -> bool:
        return self.study is not None and self.study.finished_at is None


class ProposalForm(ProtocolForm):
    """A protocol's form, without the switches: what is approved here is Active, and never Automated."""

    def prepare(self) -> None:
        super().prepare()
        self.fields = {name: self.fields[name] for name in ("name", "description", "category", "examples", "replies")}

    def adjust(self, values: Values) -> None:
        if not values["replies"]:
            self.add_error("replies", "Write a reply.")

    def store(self) -> None:
        approve_protocol(self.actor, self.spec, _exchange_ids(self.data.get("exchanges", "")))


class PastReplyForm(ActorForm):
    question = fields.Text("Question", "As any customer might ask it.", rows=2, required=True)
    answer = fields.Text("Answer", "Leave out the greeting and signature: Replygate adds them.", rows=5, required=True)
    shared = fields.switch("Share with other mailboxes", "Otherwise only this mailbox answers from it.")


@page(Permission.KNOWLEDGE)
def proposals(request: PageRequest) -> HttpResponse:
    actor, answered = request.actor, None
    exchange_ids = _exchange_ids(request.POST.get("exchanges", ""))
    if "dismiss" in request.POST:
        dismiss_proposal(actor, exchange_ids)
        messages.success(request, "The proposal is dismissed.")
        return redirect("advisor-proposed")
    if request.method == "POST":
        answered = _proposal_form(actor, "posted", request.POST)
        if answered.save():
            messages.success(request, f"The protocol {answered.spec.name} is Active. It is not Automated.")
            return redirect("advisor-proposed")
    rows = [
        (each, answered if answered and each.exchanges[0] in exchange_ids else _form_for(actor, each))
        for each in proposed_protocols(actor)
    ]
    return render(request, "learning/proposals.html", {"rows": rows, **_studies(actor)})


@page(Permission.KNOWLEDGE)
def past_threads(request: PageRequest) -> HttpResponse:
    shows_approved = request.GET.get("show") == "approved"
    replies = past_replies(request.actor).filter(approved_at__isnull=not shows_approved)
    context = {"page": Paginator(replies, PAGE_SIZE).get_page(request.GET.get("page")), "approved": shows_approved}
    return render(request, "learning/past_threads.html", context)


@page(Permission.KNOWLEDGE)
def past_thread(request: PageRequest, thread_id: int) -> HttpResponse:
    actor = request.actor
    reply = access_past_reply(actor, thread_id)
    if "dismiss" in request.POST:
        dismiss_past_reply(actor, thread_id)
        messages.success(request, "That thread is no longer a source.")
        return redirect("advisor-threads")
    initial = {"question": reply.question, "answer": reply.answer, "shared": reply.is_shared}
    form = PastReplyForm(actor, posted(request), initial=initial)
    if form.is_valid():
        with form.showing_refusals():
            approve_past_reply(actor, thread_id, **form.cleaned_data)
            messages.success(request, "Its text is approved.")
            return redirect("advisor-threads")
    return render(request, "learning/past_thread.html", {"reply": reply, "form": form})


@page(Permission.KNOWLEDGE)
@require_POST
def learn(request: PageRequest) -> HttpResponse:
    learn_from_sent_mail(request.actor, request.POST.get("mailbox", ""))
    return redirect("advisor-proposed")


@page(Permission.MAILBOXES, Permission.KNOWLEDGE)
def setup_step(request: PageRequest) -> HttpResponse:
    if request.method != "POST":
        return show_step(request, "learning/setup.html", **_studies(request.actor))
    for address in request.POST.getlist("mailbox"):
        learn_from_sent_mail(request.actor, address)
        messages.success(request, f"Replygate is learning from {address}. Its proposals appear under Advisor.")
    return next_step(request)


def _studies(actor: Actor) -> dict[str, object]:
    rows = [
        MailboxRow(mailbox.address, Study.objects.filter(mailbox=mailbox).first(), learned_from(mailbox))
        for mailbox in visible_mailboxes(actor)
        if not Modes(mailbox).is_always_off
    ]
    return {"mailboxes": rows, "is_running": any(row.is_running for row in rows)}


def _form_for(actor: Actor, proposal: ProposedProtocol) -> ProposalForm:
    return _proposal_form(actor, f"proposal-{proposal.exchanges[0]}", None, stored_form(proposal.spec))


def _proposal_form(
    actor: Actor, name: str, data: QueryDict | None, start: dict[str, object] | None = None
) -> ProposalForm:
    form = ProposalForm(actor, None, data, start)
    form.auto_id = f"{name}-%s"
    return form


def _exchange_ids(text: str) -> list[int]:
    return [typed_id(each) for each in text.split(",") if each]
