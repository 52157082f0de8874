"""Figures on how mail was handled, by mailbox and by day in UTC. A message counts on the day that it arrived."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time, timedelta
from statistics import median

from django.db.models import DateField, Exists, F, Min, OuterRef, Q, QuerySet
from django.db.models.functions import Cast
from django.utils import timezone

from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.models import AuditEvent
from replygate.apps.accounts.permissions import Permission
from replygate.apps.cases.models import Case, Reply, Suggestion
from replygate.apps.inbox.access import access_mailbox, visible_mailboxes
from replygate.apps.inbox.models import Thread

OUTCOMES = ("auto_sent", "drafted", "suggested", "not_handled", "machine")
VERDICTS = ("sent", "edited", "replaced", "rejected")
_OUTCOME_OF = {"send": "drafted", "draft": "drafted", "suggest_only": "suggested", "blocked": "machine"}


@dataclass
class Figures:
    outcomes: Counter[str] = field(default_factory=Counter)
    verdicts: Counter[str] = field(default_factory=Counter)
    holds: Counter[str] = field(default_factory=Counter)  # by guardrail; one reply may fail several
    waits: list[float] = field(default_factory=list)  # seconds to each thread's first reply
    llm_calls: int = 0
    llm_tokens: int = 0

    @property
    def messages(self) -> int:
        return self.outcomes.total()

    @property
    def automation(self) -> float | None:
        """The share of people's mail that was answered alone."""
        by_people = self.messages - self.outcomes["machine"]
        return self.outcomes["auto_sent"] / by_people if by_people else None

    @property
    def reviews(self) -> int:
        return self.verdicts.total()

    @property
    def acceptance(self) -> float | None:
        """The share of reviewed replies that went out as they were, or edited."""
        return (self.verdicts["sent"] + self.verdicts["edited"]) / self.reviews if self.verdicts else None

    @property
    def median_wait(self) -> float | None:
        return median(self.waits) if self.waits else None


@dataclass(frozen=True)
class Insights:
    first_day: date
    last_day: date
    mailboxes: list[str]
    cells: dict[tuple[date, str], Figures]  # by day and mailbox

    def total(self, mailbox: str | None = None) -> Figures:
        return _sum(figures for (_, address), figures in self.cells.items() if mailbox in (None, address))

    def over_time(self, step: int) -> list[tuple[date, Figures]]:
        """In periods of so many days, each named by its first."""
        periods = defaultdict(list)
        for (day, _), figures in self.cells.items():
            periods[(day - self.first_day).days // step].append(figures)
        count = (self.last_day - self.first_day).days // step + 1
        return [(self.first_day + timedelta(place * step), _sum(periods[place])) for place in range(count)]


def insights(actor: Actor, days: int, address: str | None = None) -> Insights:
    actor.require(Permission.READ)
    mailboxes = [access_mailbox(actor, address)] if address else list(visible_mailboxes(actor))
    today = timezone.now().date()
    since = datetime.combine(today - timedelta(days - 1), time.min, UTC)
    cells: dict[tuple[date, str], Figures] = defaultdict(Figures)
    for mailbox in mailboxes:
        by_day: dict[date, Figures] = defaultdict(Figures)
        threads = mailbox.threads.filter(organization=actor.organization, last_at__gte=since)
        cases = Case.objects.filter(thread__in=threads, message__arrived_at__gte=since)
        _count_cases(cases, _holds(threads, since), by_day)
        _count_llm_use(cases, by_day)
        for asked_at, seconds in _first_replies(threads, since):
            by_day[asked_at.date()].waits.append(seconds)
        cells |= {(day, mailbox.address): figures for day, figures in by_day.items() if day <= today}
    return Insights(since.date(), today, [each.address for each in mailboxes], dict(sorted(cells.items())))


def _count_cases(cases: QuerySet[Case], holds: dict[int, list[str]], by_day: dict[date, Figures]) -> None:
    sent_alone = Reply.objects.filter(parent=OuterRef("message"), is_automatic=True, state=Reply.State.SENT)
    # A cast is in UTC on both databases. TruncDate would call back into Python for each row on SQLite.
    rows = cases.annotate(day=Cast("message__arrived_at", DateField()), was_sent=Exists(sent_alone)).values_list(
        "pk", "day", "was_sent", "suggestion__outcome", "suggestion__verdict__kind", "suggestion__confidence"
    )
    for case, day, was_sent, outcome, verdict, confidence in rows:
        figures = by_day[day]
        for reason in holds.get(case, ()):
            figures.holds[reason] += 1
        figures.outcomes["auto_sent" if was_sent else _OUTCOME_OF.get(outcome or "", "not_handled")] += 1
        if verdict and (confidence or verdict != "replaced"):  # otherwise there was no reply to replace
            figures.verdicts[verdict] += 1


def _count_llm_use(cases: QuerySet[Case], by_day: dict[date, Figures]) -> None:
    asked = Suggestion.objects.filter(case__in=cases, llm_calls__gt=0)
    for arrived_at, usage in asked.values_list("case__message__arrived_at", "stored_facts__llm_usage"):
        by_day[arrived_at.date()].llm_calls += usage["calls"]
        by_day[arrived_at.date()].llm_tokens += usage["input_tokens"] + usage["output_tokens"]


def _holds(threads: QuerySet[Thread], since: datetime) -> dict[int, list[str]]:
    """By case. From the audit, whose events are far smaller than stored decisions. A case's last hold counts."""
    events = AuditEvent.objects.filter(thread_id__in=threads.values("pk"), event="ai_auto_send_blocked", at__gte=since)
    return {each["case"]: each["reasons"] for each in events.order_by("pk").values_list("metadata", flat=True)}


def _first_replies(threads: QuerySet[Thread], since: datetime) -> Iterator[tuple[datetime, float]]:
    # By id, or SQLite groups along an index of all threads.
    timed = Thread.objects.filter(pk__in=threads).annotate(
        asked_at=Min(
            "messages__arrived_at",
            filter=Q(messages__is_inbound=True, messages__machine="", messages__is_history=False),
        ),
        answered_at=Min(
            "messages__arrived_at", filter=Q(messages__is_inbound=False, messages__recipients__icontains=F("customer"))
        ),
    )
    for asked_at, answered_at in timed.values_list("asked_at", "answered_at"):
        if asked_at and answered_at and since <= asked_at <= answered_at:
            yield asked_at, (answered_at - asked_at).total_seconds()


def _sum(parts: Iterable[Figures]) -> Figures:
    total = Figures()
    for part in parts:
        total.outcomes += part.outcomes
        total.verdicts += part.verdicts
        total.holds += part.holds
        total.waits += part.waits
        total.llm_calls += part.llm_calls
        total.llm_tokens += part.llm_tokens
    return total
