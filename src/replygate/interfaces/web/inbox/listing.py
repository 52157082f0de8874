"""The threads that an address asks for: a folder, filters, a search and a page."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from urllib.parse import urlencode

from django.db.models import F, QuerySet
from django.utils import timezone

from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.models import Case
from replygate.apps.inbox.access import visible_mailboxes, visible_threads
from replygate.apps.inbox.models import Thread
from replygate.apps.inbox.search import MOST_MATCHES, search_threads
from replygate.interfaces.web.access import PageRequest
from replygate.interfaces.web.inbox.filters import FILTERS, Choice, Filter
from replygate.interfaces.web.inbox.folders import EVERYTHING, FOLDERS, INBOX

PAGE_SIZE = 50
QUERY_LENGTH = 200
RECENTLY = timedelta(hours=1)


@dataclass(frozen=True)
class BulkAction:
    """A button for the selected threads. Its route is sent their ids as `thread`."""

    label: str
    icon: str
    route: str
    permission: Permission


BULK_ACTIONS = [
    BulkAction("Start", "play", "threads-start", Permission.START_CASES),
    BulkAction("Assign to me", "user", "threads-assign", Permission.REPLY),
    BulkAction("Close", "check", "threads-close", Permission.REPLY),
]


@dataclass(frozen=True)
class OfferedFilter:
    filter: Filter
    choices: list[Choice]
    chosen: Choice | None


class Listing:
    most_matches = MOST_MATCHES

    def __init__(self, request: PageRequest) -> None:
        self.actor, self.asked = request.actor, request.GET
        self.query = self.asked.get("q", "").strip()[:QUERY_LENGTH]
        default = EVERYTHING if self.query else INBOX
        self.folder = next((each for each in FOLDERS if each.name == self.asked.get("folder")), default)
        page = self.asked.get("page", "")
        self.page = max(1, int(page)) if page.isdecimal() and len(page) < 7 else 1

    @cached_property
    def filters(self) -> list[OfferedFilter]:
        return [offer for offer in map(self._offer, FILTERS) if offer.chosen or len(offer.choices) > 1]

    def _offer(self, filter: Filter) -> OfferedFilter:
        choices = filter.choices(self.actor)
        chosen = next((choice for choice in choices if choice.value == self.asked.get(filter.name)), None)
        return OfferedFilter(filter, choices, chosen)

    @cached_property
    def chosen(self) -> dict[str, Choice]:
        return {offer.filter.name: offer.chosen for offer in self.filters if offer.chosen}

    def threads(self) -> QuerySet[Thread]:
        filtered = visible_threads(self.actor).filter(*(choice.condition for choice in self.chosen.values()))
        threads = self.folder.narrow(filtered, self.actor)
        return (search_threads(threads, self.query) if self.query else threads).order_by("-last_at", "pk")

    @cached_property
    def _ids(self) -> list[int]:
        """Those of the page, and one more if there is a next page. Sorting ids alone needs only an index."""
        start = (self.page - 1) * PAGE_SIZE
        return list(self.threads().values_list("pk", flat=True)[start : start + PAGE_SIZE + 1])

    @cached_property
    def rows(self) -> list[Thread]:
        threads = Thread.objects.filter(pk__in=self._ids[:PAGE_SIZE]).select_related("assignee__user")
        return list(threads.order_by("-last_at", "pk"))

    @cached_property
    def suggested(self) -> set[int]:
        """Open threads whose newest message has a suggested reply that nobody has judged."""
        cases = Case.objects.filter(
            thread__in=[row.pk for row in self.rows if row.state == Thread.State.OPEN],
            message__arrived_at=F("thread__last_at"),
            suggestion__outcome="suggest_only",
            suggestion__stored_facts__reply__has_key="body",
            suggestion__verdict=None,
        )
        return set(cases.values_list("thread_id", flat=True))

    def is_reading(self) -> bool:
        """Older mail joins the inbox only once it is read."""
        recent = Case.objects.filter(organization=self.actor.organization, created_at__gt=timezone.now() - RECENTLY)
        return recent.filter(state=Case.State.PENDING, thread__mailbox__in=visible_mailboxes(self.actor)).exists()

    @property
    def has_more(self) -> bool:
        return len(self._ids) > PAGE_SIZE

    @cached_property
    def bulk_actions(self) -> list[BulkAction]:
        return [action for action in BULK_ACTIONS if self.actor.may(action.permission)]

    @cached_property
    def suffix(self) -> str:
        """Added to a link, it keeps the same list beside the thread."""
        kept = {name: self.asked[name] for name in ("folder", "q", "page", *self.chosen) if self.asked.get(name)}
        return f"?{urlencode(kept)}" if kept else ""
