"""Prometheus metrics. They are read from the database, so any one process gives those of all."""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Count, Min, Q, QuerySet, Sum
from django.db.models.functions import Now
from django.utils import timezone
from prometheus_client import CollectorRegistry, ProcessCollector, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from replygate.apps.accounts.models import Organization
from replygate.apps.cases.models import Case, Reply, Suggestion
from replygate.apps.inbox.models import Mailbox
from replygate.apps.jobs.models import Job, Worker
from replygate.apps.jobs.running import PRESUMED_DEAD_AFTER, due_jobs
from replygate.apps.rules.models import LlmDay


class _Installation(Collector):
    def collect(self) -> Iterator[GaugeMetricFamily]:
        now = timezone.now()
        oldest_job = due_jobs().aggregate(at=Min("due_at"))["at"] or now
        connected = Mailbox.objects.filter(is_connected=True)
        stalest = connected.aggregate(at=Min("synced_at"))["at"] or now
        llm = LlmDay.objects.filter(day=now.date()).aggregate(calls=Sum("calls"), tokens=Sum("tokens"))
        # The indexes begin with the organization.
        everyones = Q(organization__in=Organization.objects.all())
        parked = Case.objects.filter(everyones, state=Case.State.PARKED)
        gauges = {
            "workers": ("Workers alive.", living_workers().count()),
            "oldest_job_seconds": ("How long the oldest due job has waited.", (now - oldest_job).total_seconds()),
            "jobs_retrying": (
                "Jobs that have failed and wait for another try.",
                Job.objects.exclude(failures=0).count(),
            ),
            "cases_parked": ("Cases that kept failing.", parked.count()),
            "mailboxes": ("Connected mailboxes.", connected.count()),
            "mailboxes_failing": ("Mailboxes whose last sync failed.", connected.exclude(sync_error="").count()),
            "stalest_sync_seconds": ("The longest time since a mailbox was synced.", (now - stalest).total_seconds()),
            "llm_calls_today": ("LLM calls since midnight UTC.", llm["calls"] or 0),
            "llm_tokens_today": ("LLM tokens since midnight UTC.", llm["tokens"] or 0),
        }
        for name, (meaning, value) in gauges.items():
            yield GaugeMetricFamily(f"replygate_{name}", meaning, value)
        yield _counted("jobs_due", "Jobs that are due.", due_jobs(), "name")
        yield _counted("replies", "Replies in the outbox or with a problem.", _unsettled_replies(), "state")
        recent = Suggestion.objects.filter(everyones, created_at__gt=now - timedelta(hours=1))
        yield _counted("decisions_last_hour", "Decisions of the last hour.", recent, "outcome")


def metrics_text() -> bytes:
    registry = CollectorRegistry()
    registry.register(_Installation())
    ProcessCollector(registry=registry)
    return generate_latest(registry)


def living_workers() -> QuerySet[Worker]:
    return Worker.objects.filter(seen_at__gt=Now() - PRESUMED_DEAD_AFTER)


def _unsettled_replies() -> QuerySet[Reply]:
    return Reply.objects.filter(
        state__in=[Reply.State.QUEUED, Reply.State.SENDING, Reply.State.FAILED, Reply.State.UNKNOWN]
    )


def _counted(name: str, meaning: str, rows: QuerySet[Any], label: str) -> GaugeMetricFamily:
    family = GaugeMetricFamily(f"replygate_{name}", meaning, labels=[label])
    for value, count in rows.order_by().values_list(label).annotate(Count("pk")):
        family.add_metric([value or "off"], count)
    return family
