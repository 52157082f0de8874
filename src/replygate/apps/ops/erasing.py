"""Removes a thread, or one author's part in it, with all that was drawn from it."""

from django.db.models import Q

from replygate.apps.cases.models import Case, Suggestion
from replygate.apps.cases.thread_state import refresh_state
from replygate.apps.chat.models import Conversation, Turn
from replygate.apps.inbox.models import Thread
from replygate.apps.learning.forgetting import forget_thread
from replygate.apps.notices.models import EmailedAnswer, Notice


def erase_thread(thread: Thread) -> None:
    _erase_traces(thread)
    thread.delete()


def erase_part(thread: Thread, author: str) -> None:
    _erase_traces(thread)
    theirs = thread.messages.filter(author=author, is_inbound=True)
    first = min(theirs.values_list("pk", flat=True))
    # A later reading may cover their requests too.
    Suggestion.objects.filter(case__thread=thread, last_message_id__gte=first).delete()
    theirs.delete()
    Thread.objects.filter(pk=thread.pk).update(snippet="")
    refresh_state(thread)


def _erase_traces(thread: Thread) -> None:
    """What is drawn from a thread, but would not go with it."""
    forget_thread(thread)
    cases = list(Case.objects.filter(thread=thread).values_list("pk", flat=True))
    EmailedAnswer.objects.filter(bundle__notices__case_id__in=cases).delete()
    Notice.objects.filter(Q(case_id__in=cases) | Q(path=f"/threads/{thread.pk}")).delete()
    conversations = list(Conversation.objects.filter(turns__threads=thread).values_list("pk", flat=True))
    Turn.objects.filter(threads=thread).delete()
    Conversation.objects.filter(pk__in=conversations, turns=None).delete()
    Conversation.objects.filter(pk__in=conversations).update(title="Conversation")
