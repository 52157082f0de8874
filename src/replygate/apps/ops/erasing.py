"""Removes a thread, or one customer's part in it, with all that was drawn from it."""

from django.db.models import Q, QuerySet

from replygate.apps.cases.models import Case, OwnerQuestion, Reply, Suggestion
from replygate.apps.cases.pipeline import run_again
from replygate.apps.cases.replies import move
from replygate.apps.cases.thread_state import refresh_state
from replygate.apps.chat.models import Conversation, Turn
from replygate.apps.inbox.models import Thread
from replygate.apps.learning.forgetting import forget_thread
from replygate.apps.notices.models import EmailedAnswer, Notice


def erase_thread(thread: Thread) -> None:
    _erase_traces(thread)
    thread.delete()


def erase_part(thread: Thread, address: str, message_ids: list[int]) -> None:
    _erase_traces(thread)
    thread.replies.filter(to__iexact=address).delete()
    thread.messages.filter(pk__in=message_ids).delete()
    _read_again_from(thread, min(message_ids))
    Thread.objects.filter(pk=thread.pk).update(snippet="")
    refresh_state(thread)


def erase_turns(turns: QuerySet[Turn]) -> None:
    """A conversation is named after its first turn, so the title goes too."""
    conversations = Conversation.objects.filter(pk__in=set(turns.values_list("conversation", flat=True)))
    turns.delete()
    conversations.filter(turns=None).delete()
    conversations.filter(is_from_inbox=False).update(title="Conversation")


def _read_again_from(thread: Thread, message_id: int) -> None:
    """A later reading, and the reply written from it, may cover the erased requests too."""
    readings = Suggestion.objects.filter(case__thread=thread, last_message_id__gte=message_id)
    cases = list(Case.objects.filter(suggestion__in=readings))
    unsent = thread.replies.filter(suggestion__in=readings, is_edited=False)
    for reply in unsent.filter(Q(state=Reply.State.DRAFT) | Q(state=Reply.State.QUEUED, is_automatic=True)):
        move(reply, Reply.State.DISCARDED)
    unsent.filter(state=Reply.State.DISCARDED).update(body="", raw=None)
    OwnerQuestion.objects.filter(case__suggestions__in=readings).delete()
    readings.delete()
    for case in cases:
        run_again(case)


def _erase_traces(thread: Thread) -> None:
    """What is drawn from a thread, but would not go with it."""
    forget_thread(thread)
    cases = list(Case.objects.filter(thread=thread).values_list("pk", flat=True))
    EmailedAnswer.objects.filter(bundle__notices__case_id__in=cases).delete()
    Notice.objects.filter(Q(case_id__in=cases) | Q(path=f"/threads/{thread.pk}")).delete()
    erase_turns(Turn.objects.filter(threads=thread))
