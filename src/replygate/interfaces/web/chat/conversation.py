"""The chat's pages."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases import proposals
from replygate.apps.cases.questions import open_questions
from replygate.apps.cases.starting import unanswered_messages
from replygate.apps.chat import conversations
from replygate.apps.chat.authorizing import own_mailboxes, require_standing, requirements
from replygate.apps.chat.calls import MOST_MESSAGES
from replygate.apps.chat.conversations import LONGEST_MESSAGE, Said
from replygate.apps.chat.models import Conversation
from replygate.apps.chat.operations import TOOLS
from replygate.apps.inbox.access import access_mailbox
from replygate.apps.inbox.models import Mailbox
from replygate.apps.rules.llm import llm_setting
from replygate.interfaces.web.access import PageRequest, ids_in, member_page, page, page_before
from replygate.interfaces.web.chat.cards import load_mail, show_turns

START_WORDS = "Start automatic replies for these messages"
SHOWN_TURNS = 20
LISTED_CONVERSATIONS = 100
LISTED_AT_FIRST = 5


@member_page
def begin(request: PageRequest) -> HttpResponse:
    mailboxes = list(own_mailboxes(request.actor))
    needed = requirements(request.actor)
    if not (mailboxes and all(each.is_met for each in needed)):
        return render(request, "chat/closed.html", {"needed": needed, "mailboxes": mailboxes})
    mailbox = next((each for each in mailboxes if each.address == request.GET.get("mailbox")), mailboxes[0])
    ticked = ids_in(request.GET, "message")[:MOST_MESSAGES]
    asked = open_questions(mailbox.organization_id).filter(case__thread__mailbox=mailbox).order_by("-pk")
    asking = list(asked.values_list("case__message", flat=True)[:LISTED_AT_FIRST])
    waiting = unanswered_messages(mailbox).filter(case=None, thread__closed_at=None, thread__is_off=False)
    listed = ticked or list(waiting.values_list("pk", flat=True)[:LISTED_AT_FIRST])
    mail = load_mail(mailbox, [*asking, *listed])
    context = {
        "mailboxes": mailboxes,
        "ticked": ticked,
        "asking": [] if ticked else [mail[pk] for pk in asking if pk in mail],
        "unanswered": [mail[pk] for pk in listed if pk in mail],
    }
    return render(request, "chat/begin.html", _frame(request, mailbox, None) | context)


@page(Permission.CHAT)
def show(request: PageRequest, conversation_id: int) -> HttpResponse:
    conversation = conversations.access_conversation(request.actor, conversation_id)
    require_standing(request.actor, conversation.mailbox)
    newest = conversation.turns.reverse()
    turns = list(newest if "whole" in request.GET else newest[:SHOWN_TURNS])[::-1]
    context = {
        "turns": show_turns(request.actor, conversation.mailbox, turns),
        "has_earlier": conversation.turns.count() > len(turns),
    }
    return render(request, "chat/conversation.html", _frame(request, conversation.mailbox, conversation) | context)


@member_page
@require_POST
def post_message(request: PageRequest, conversation_id: int | None = None) -> HttpResponse:
    actor, form = request.actor, request.POST
    if conversation_id:
        conversation = conversations.access_conversation(actor, conversation_id)
    else:
        conversation = conversations.new_conversation(actor, access_mailbox(actor, form.get("mailbox", "")))
    question_ids = ids_in(form, "question")
    selected = [] if question_ids else ids_in(form, "message")
    conversations.say(actor, conversation, Said(form.get("text", ""), form.getlist("tool"), selected, question_ids))
    return redirect("conversation", conversation.pk)


@member_page
@require_POST
def delete(request: PageRequest, conversation_id: int) -> HttpResponse:
    conversations.access_conversation(request.actor, conversation_id).delete()
    messages.success(request, "The conversation is deleted.")
    return redirect("chat")


@member_page
@require_POST
def approve(request: PageRequest, proposal_id: int) -> HttpResponse:
    conversations.approve_proposal(request.actor, proposal_id)
    return redirect(page_before(request))


@member_page
@require_POST
def decline(request: PageRequest, proposal_id: int) -> HttpResponse:
    proposals.decline(request.actor, conversations.access_proposal(request.actor, proposal_id))
    return redirect(page_before(request))


def _frame(request: PageRequest, mailbox: Mailbox, conversation: Conversation | None) -> dict[str, Any]:
    last = conversation.turns.last() if conversation and not conversation.is_from_inbox else None
    tools = [
        {
            "tool": tool,
            "is_selected": last is None or tool.name in last.tools,
            "lacks": [each.name for each in requirements(request.actor, tool) if not each.is_met],
        }
        for tool in TOOLS
    ]
    return {
        "mailbox": mailbox,
        "conversation": conversation,
        "conversations": conversations.own_conversations(request.actor)[:LISTED_CONVERSATIONS],
        "tools": tools,
        "has_llm": llm_setting(request.actor.organization) is not None,
        "start_words": START_WORDS,
        "longest": LONGEST_MESSAGE,
    }
