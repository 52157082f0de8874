"""What probes and monitoring call."""

from django.conf import settings
from django.db import DatabaseError, connection
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare

from replygate.apps.ops.metrics import metrics_text
from replygate.interfaces.web.access import public


@public
def report_health(request: HttpRequest) -> HttpResponse:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return HttpResponse("The database cannot be reached.\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")


@public
def report_metrics(request: HttpRequest) -> HttpResponse:
    given, token = request.headers.get("Authorization", ""), settings.METRICS_TOKEN
    if not (token and constant_time_compare(given, f"Bearer {token}")):
        return HttpResponse("Send REPLYGATE_METRICS_TOKEN as a bearer token.\n", status=404, content_type="text/plain")
    return HttpResponse(metrics_text(), content_type="text/plain; version=0.0.4")
