"""What every request passes through, beside Django's own middleware."""

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest, HttpResponseBadRequest, HttpResponseBase
from django.middleware.common import CommonMiddleware


class KnownHostMiddleware(CommonMiddleware):
    """Says how to mend an unknown host name, and spares health probes, which call the machine by its address."""

    def process_request(self, request: HttpRequest) -> HttpResponseBase | None:  # type: ignore[override]
        if request.path in ("/healthz", "/metrics"):
            return None
        try:
            return super().process_request(request)
        except DisallowedHost:
            advice = f"Replygate is set up for {settings.BASE_URL}. To use another address, set REPLYGATE_URL to it.\n"
            return HttpResponseBadRequest(advice, content_type="text/plain")
