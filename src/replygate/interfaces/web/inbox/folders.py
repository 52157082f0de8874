"""The queue's folders, which the sidebar lists with their counts."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, QuerySet

from replygate.apps.accounts.actors import Actor
from replygate.apps.cases.questions import open_questions
from replygate.apps.inbox.access import visible_threads
from replygate.apps.inbox.models import Thread

State = Thread.State
WAITING = (State.OPEN, State.AI_DRAFTED, State.DELIVERY_PROBLEM)
MOST_COUNTED = 999  # in a folder that only ever grows, since every page shows its count


@dataclass(frozen=True)
class Folder:
    name: str
    label: str
    icon: str
    when_empty: str
    states: tuple[Thread.State, ...] = ()  # none for all
    is_personal: bool = False
    is_counted: bool = True
    tone: str = ""  # of its count
    has_questions: bool = False

    def narrow(self, threads: QuerySet[Thread], actor: Actor) -> QuerySet[Thread]:
        if self.has_questions:
            # From the few questions to their threads, or SQLite would go through every thread.
            asked = open_questions(actor.organization.pk).filter(Exists(threads.filter(pk=OuterRef("case__thread"))))
            return Thread.objects.filter(pk__in=asked.values("case__thread"))
        threads = threads.filter(state__in=self.states) if self.states else threads
        return threads.filter(assignee=actor.member) if self.is_personal else threads


INBOX = Folder("inbox", "Inbox", "inbox", "Nothing is waiting for a person.", WAITING)
EVERYTHING = Folder("all", "All mail", "layers", "Mail appears here as it arrives.", is_counted=False)
FOLDERS = [
    INBOX,
    Folder("drafted", "AI drafted", "sparkle", "No draft is waiting for review.", (State.AI_DRAFTED,)),
    Folder("open", "Open", "mail", "No thread is waiting without a draft.", (State.OPEN,)),
    Folder("questions", "Questions", "help", "No case is waiting for an owner's decision.", has_questions=True),
    Folder("mine", "Assigned to me", "user", "Nothing that is assigned to you is waiting.", WAITING, is_personal=True),
    Folder(
        "problems", "Delivery problems", "alert", "No reply has failed or bounced.", (State.DELIVERY_PROBLEM,),
        tone="danger",
    ),
    Folder("auto-sent", "Auto-sent", "bolt", "Replies that went out by themselves appear here.", (State.AUTO_SENT,)),
    Folder("machine", "Machine mail", "robot", "Newsletters and automatic replies appear here.", (State.MACHINE,)),
    Folder(
        "done", "Done", "check-circle", "Threads that a person answered or closed appear here.",
        (State.SENDING, State.ANSWERED, State.CLOSED), is_counted=False,
    ),
    EVERYTHING,
]  # fmt: skip


def counted_folders(actor: Actor) -> list[tuple[Folder, str]]:
    threads = visible_threads(actor)
    everyones, own = _count_waiting(threads), _count_waiting(threads.filter(assignee=actor.member))

    def count(folder: Folder) -> str:
        if folder.has_questions:
            found = folder.narrow(threads, actor).count()
        elif not folder.is_counted:
            found = 0
        elif set(folder.states) <= set(WAITING):
            found = sum((own if folder.is_personal else everyones)[state] for state in folder.states)
        elif (found := folder.narrow(threads, actor)[: MOST_COUNTED + 1].count()) > MOST_COUNTED:
            return f"{MOST_COUNTED}+"
        return f"{found:,}" if found else ""

    return [(folder, count(folder)) for folder in FOLDERS]


def _count_waiting(threads: QuerySet[Thread]) -> Counter[str]:
    return Counter(dict(threads.filter(state__in=WAITING).values_list("state").annotate(count=Count("*"))))
