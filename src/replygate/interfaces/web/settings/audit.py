"""The audit trail, to read and to export."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone

from replygate.apps.accounts.models import AuditEvent
from replygate.apps.accounts.permissions import Permission
from replygate.apps.inbox.access import visible_events
from replygate.interfaces.web.access import PageRequest, page
from replygate.interfaces.web.inbox.timeline import TITLES
from replygate.interfaces.web.settings import fields
from replygate.interfaces.web.spreadsheets import csv_response

PAGE_SIZE = 100
ROW_IDS = ("case", "suggestion", "reply")  # of use in the export only
PERIODS = {"": "Any time", "1": "Last 24 hours", "7": "Last 7 days", "30": "Last 30 days"}
TONES = {"ai_auto_reply_sent": "success", "ai_auto_send_blocked": "warning", "ai_suggestion_rejected": "danger"}
WEEK = {
    "ai_auto_reply_sent": "Auto-sent",
    "ai_auto_send_blocked": "Held",
    "ai_suggestion_accepted": "Accepted",
    "ai_suggestion_rejected": "Rejected",
}


class Filters(forms.Form):
    event = forms.CharField(required=False)
    actor = forms.CharField(required=False)
    days = fields.select("Period", choices=PERIODS.items())
    before = forms.IntegerField(required=False)


def _filtered(request: PageRequest) -> QuerySet[AuditEvent]:
    filters = Filters(request.GET)
    filters.is_valid()
    chosen = filters.cleaned_data
    since = timezone.now() - timedelta(days=int(chosen["days"])) if chosen.get("days") else None
    lookups = {
        "event": chosen.get("event"),
        "actor": chosen.get("actor"),
        "at__gte": since,
        "pk__lt": chosen.get("before"),
    }
    return visible_events(request.actor).filter(**{name: value for name, value in lookups.items() if value})


def _label(event: str) -> str:
    return TITLES.get(event) or event.replace("_", " ").capitalize().replace("Llm", "LLM")


def _details(metadata: dict[str, Any]) -> list[tuple[str, str]]:
    def shown(value: Any) -> str:
        return ", ".join(str(item).replace("_", " ") for item in value) if isinstance(value, list) else str(value)

    told = {name: value for name, value in metadata.items() if name not in ROW_IDS and value not in (None, "", [])}
    return [(name.replace("_", " "), shown(value)) for name, value in told.items()]


def _distinct(events: QuerySet[AuditEvent], field: str) -> Iterator[str]:
    """From one value to the next along the index, where DISTINCT would read every event."""
    values = events.order_by(field).values_list(field, flat=True)
    value = values.first()
    while value is not None:
        yield value
        value = values.filter(**{f"{field}__gt": value}).first()


@page(Permission.AUDIT)
def audit(request: PageRequest) -> HttpResponse:
    events, everything = list(_filtered(request).order_by("-pk")[: PAGE_SIZE + 1]), visible_events(request.actor)
    week = everything.filter(at__gte=timezone.now() - timedelta(days=7))
    counts = week.aggregate(**{event: Count("pk", filter=Q(event=event)) for event in WEEK})
    context = {
        "rows": [
            (event, _label(event.event), TONES.get(event.event, ""), _details(event.metadata))
            for event in events[:PAGE_SIZE]
        ],
        "older": events[PAGE_SIZE - 1].pk if len(events) > PAGE_SIZE else None,
        "week": [(event, label, counts[event]) for event, label in WEEK.items()],
        "events": sorted((_label(name), name) for name in _distinct(everything, "event")),
        "actors": list(_distinct(everything, "actor")),
        "periods": PERIODS,
    }
    return render(request, "settings/audit.html", context)


@page(Permission.AUDIT)
def export(request: PageRequest) -> StreamingHttpResponse:
    rows = (
        (
            event.at.isoformat(),
            event.event,
            event.thread_id,
            event.actor,
            json.dumps(event.metadata, ensure_ascii=False),
        )
        for event in _filtered(request).order_by("pk").iterator()
    )
    return csv_response("replygate-audit.csv", ("at", "event", "thread", "actor", "metadata"), rows)
