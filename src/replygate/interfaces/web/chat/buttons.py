"""Start, mute and decide from the queue and from a thread. Each press is stored as the member's message."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from replygate.apps.accounts.actors import RefusedError
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.answering import message_to_answer
from replygate.apps.chat.calls import Operation
from replygate.apps.chat.conversations import Said, press
from replygate.apps.chat.operations import MUTE, RESOLVE, START, TOOLS, UNMUTE
from replygate.apps.inbox.access import access_thread
from replygate.apps.inbox.models import Thread
from replygate.interfaces.web.access import PageRequest, ids_in, page, page_before
from replygate.interfaces.web.chat.conversation import START_WORDS
from replygate.interfaces.web.inbox.actions import selected_ids


@page(Permission.READ)
@require_POST
def start_selected(request: PageRequest) -> HttpResponse:
    threads = [access_thread(request.actor, each) for each in selected_ids(request)]
    if len({thread.mailbox_id for thread in threads}) > 1:
        raise RefusedError("Start mail of one mailbox at a time. Filter the list by mailbox first.")
    said = Said(START_WORDS, [tool.name for tool in TOOLS], _messages_of(*threads))
    return redirect("conversation", press(request.actor, threads[0].mailbox, START, said).turn.conversation_id)


@page(Permission.READ)
@require_POST
def decide(request: PageRequest, thread_id: int) -> HttpResponse:
    form, thread = request.POST, access_thread(request.actor, thread_id)
    keep_as = form.get("wording", "").strip() if form.get("keep") else ""
    if form.get("keep") and not keep_as:
        raise RefusedError("Write the question under which the answer is kept.")
    if not (question_ids := ids_in(form, "question")):
        raise RefusedError("Say which question this decides.")
    said = Said(form.get("text", ""), [RESOLVE.name], question_ids=question_ids, keep_as=keep_as)
    return _pressed(request, thread, RESOLVE, said)


@page(Permission.READ)
@require_POST
def mute(request: PageRequest, thread_id: int) -> HttpResponse:
    thread = access_thread(request.actor, thread_id)
    operation = UNMUTE if request.POST.get("muted") == "no" else MUTE
    return _pressed(
        request, thread, operation, Said(f"{operation.openings[0]} this case", [MUTE.name], _messages_of(thread))
    )


def _pressed(request: PageRequest, thread: Thread, operation: Operation[Any], said: Said) -> HttpResponse:
    answer = press(request.actor, thread.mailbox, operation, said)
    if answer.refusal:
        raise answer.refusal
    messages.success(request, answer.text)
    return redirect(page_before(request))


def _messages_of(*threads: Thread) -> list[int]:
    if found := [message.pk for message in map(message_to_answer, threads) if message]:
        return found
    raise RefusedError("There is no inbound message here.")
