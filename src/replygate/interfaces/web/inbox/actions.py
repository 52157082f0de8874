"""The thread's buttons. Each calls one action, and returns what to tell the operator."""

from collections.abc import Callable
from email.utils import getaddresses
from functools import wraps

from django.contrib import messages
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect
from django.template.defaultfilters import pluralize
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_POST

from replygate.apps.accounts.actors import NotFoundError, RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases import answering, operating
from replygate.apps.cases.candidates import use_candidate
from replygate.apps.cases.starting import start_case
from replygate.apps.inbox.access import access_thread
from replygate.apps.inbox.models import Thread
from replygate.core.mail.characters import storable
from replygate.core.mail.types import OutgoingFile
from replygate.interfaces.web.access import PageRequest, View, ids_in, page, page_before, typed_id


def thread_action(act: Callable[..., str]) -> View:
    @page(Permission.REPLY)
    @require_POST
    @wraps(act)
    def view(request: PageRequest, **ids: int) -> HttpResponse:
        messages.success(request, act(request, **ids))
        then = request.POST.get("then", "")
        is_ours = then.startswith("/") and url_has_allowed_host_and_scheme(then, None)
        return redirect(then if is_ours else page_before(request))

    return view


@thread_action
def send(request: PageRequest, thread_id: int) -> str:
    reply = answering.send_reply(request.actor, thread_id, _text(request, "revision"), _answer(request))
    return f"Sending the reply to {reply.to}."


@thread_action
def save_draft(request: PageRequest, thread_id: int) -> str:
    if request.FILES:
        raise RefusedError("A draft cannot keep files. Remove them to save it, or send it now.")
    answering.save_draft(request.actor, thread_id, _answer(request))
    return "The draft is saved."


@thread_action
def discard_draft(request: PageRequest, thread_id: int) -> str:
    answering.discard_draft(request.actor, thread_id)
    return "The draft is discarded."


@thread_action
@transaction.atomic
def reject(request: PageRequest, thread_id: int) -> str:
    _require_unchanged(request, thread_id)
    reason = ": ".join(filter(None, (_text(request, "reason"), _text(request, "detail").strip())))
    answering.reject_suggestion(request.actor, thread_id, reason)
    return "The suggestion is rejected."


@thread_action
def pick_candidate(request: PageRequest, thread_id: int) -> str:
    kind, _, key = _text(request, "candidate").partition(":")
    use_candidate(request.actor, thread_id, kind, key)
    return "The draft now answers from that source."


@thread_action
def settle(request: PageRequest, thread_id: int) -> str:
    went_out = request.POST.get("went_out") == "yes"
    answering.settle_send(request.actor, thread_id, typed_id(_text(request, "reply")), went_out=went_out)
    return "The reply is marked as sent." if went_out else "The reply is a draft again."


@thread_action
def add_note(request: PageRequest, thread_id: int) -> str:
    operating.add_note(request.actor, thread_id, _text(request, "text"))
    return "The note is added."


@thread_action
def assign(request: PageRequest, thread_id: int) -> str:
    member = _text(request, "member")
    operating.assign(request.actor, thread_id, typed_id(member) if member else None)
    return "The thread is assigned." if member else "The thread is unassigned."


@thread_action
def take_over(request: PageRequest, thread_id: int) -> str:
    operating.take_over(request.actor, thread_id)
    return "The thread is yours. Nothing is auto-sent on it."


@thread_action
def hand_back(request: PageRequest, thread_id: int) -> str:
    operating.hand_back(request.actor, thread_id)
    return "The AI may answer the next message."


@thread_action
def clear_floor(request: PageRequest, thread_id: int) -> str:
    operating.clear_floor(request.actor, thread_id)
    return "The hold is cleared for later messages."


@thread_action
@transaction.atomic
def close(request: PageRequest, thread_id: int) -> str:
    _require_unchanged(request, thread_id)
    _close(request, thread_id)
    return "The thread is closed."


@thread_action
def reopen(request: PageRequest, thread_id: int) -> str:
    operating.reopen(request.actor, thread_id)
    return "The thread is open again."


@thread_action
@transaction.atomic
def suggest(request: PageRequest, thread_id: int) -> str:
    message = answering.message_to_answer(operating.open_for_work(request.actor, thread_id))
    if message is None:
        raise NotFoundError("message to answer")
    start_case(request.actor, message)
    return "The AI is reading the message. It will not send by itself."


@thread_action
def overrule_machine(request: PageRequest, message_id: int) -> str:
    operating.overrule_machine(request.actor, message_id, for_sender=request.POST.get("scope") == "sender")
    return "It is treated as a person's mail."


@thread_action
@transaction.atomic
def close_selected(request: PageRequest) -> str:
    for thread_id in (selected := selected_ids(request)):
        _close(request, thread_id)
    return f"Closed {len(selected)} thread{pluralize(len(selected))}."


@thread_action
@transaction.atomic
def assign_selected(request: PageRequest) -> str:
    for thread_id in (selected := selected_ids(request)):
        operating.assign(request.actor, thread_id, request.member.pk)
    return f"Assigned {len(selected)} thread{pluralize(len(selected))} to you."


def selected_ids(request: PageRequest) -> list[int]:
    """In order, so that two selections lock their threads without a deadlock."""
    if selected := sorted(ids_in(request.POST, "thread")):
        return selected
    raise RefusedError("Select a thread first.")


def _close(request: PageRequest, thread_id: int) -> None:
    operating.close(request.actor, thread_id)
    if (thread := access_thread(request.actor, thread_id)).state == Thread.State.DELIVERY_PROBLEM:
        raise RefusedError(f"Say whether the reply to {thread.customer} went out before you close that thread.")


def _require_unchanged(request: PageRequest, thread_id: int) -> None:
    if _text(request, "revision") != answering.revision(operating.open_for_work(request.actor, thread_id)):
        raise RefusedError("This thread has changed since you opened it. Look at it again first.", "CONFLICT")


def _answer(request: PageRequest) -> answering.Answer:
    uploads = request.FILES.getlist("files")
    answering.refuse_large_files(upload.size or 0 for upload in uploads)  # before they are read
    to = _addresses(_text(request, "to"))
    if len(to) != 1:
        raise RefusedError("Write one address under To, and any others under Cc.")
    files = [OutgoingFile(upload.name or "", upload.content_type or "", upload.read()) for upload in uploads]
    kept_files = ids_in(request.POST, "kept_file")
    return answering.Answer(_text(request, "body"), to[0], _addresses(_text(request, "cc")), files, kept_files)


def _addresses(typed: str) -> list[str]:
    """What cannot be read as a list is passed on whole, so that the refusal names it."""
    tidy = ", ".join(filter(None, map(str.strip, typed.replace(";", ",").split(","))))
    found = [address for _, address in getaddresses([tidy]) if address]
    return found if len(found) >= max(tidy.count("@"), bool(tidy)) else [tidy]


def _text(request: PageRequest, name: str) -> str:
    return storable(request.POST.get(name, ""))
