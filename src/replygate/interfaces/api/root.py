"""The REST API."""

from django.core.exceptions import RequestDataTooBig
from django.http import HttpRequest, HttpResponse
from ninja import NinjaAPI
from ninja.errors import AuthenticationError, HttpError, ValidationError

from replygate.apps.accounts.actors import RefusedError
from replygate.interfaces.api import cases, settings, threads
from replygate.interfaces.api.base import Token

STATUS_BY_CODE = {"FORBIDDEN": 403, "NOT_FOUND": 404, "CONFLICT": 409}

# No docs page, which would load scripts from another site.
api = NinjaAPI(title="Replygate", version="1", auth=Token(), docs_url=None, urls_namespace="api")
api.add_router("/threads", threads.router)
api.add_router("", cases.router)
api.add_router("", settings.router)


def _refusal(request: HttpRequest, status: int, code: str, message: str) -> HttpResponse:
    return api.create_response(request, {"code": code, "message": message}, status=status)


@api.exception_handler(RefusedError)
def refused(request: HttpRequest, error: RefusedError) -> HttpResponse:
    return _refusal(request, STATUS_BY_CODE.get(error.code, 422), error.code, str(error))


@api.exception_handler(AuthenticationError)
def unknown_token(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    return _refusal(request, 401, "UNAUTHORIZED", "Send a valid API token as `Authorization: Bearer TOKEN`.")


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    faults = (f"{'.'.join(map(str, each['loc'][2:] or each['loc']))}: {each['msg']}" for each in error.errors)
    return _refusal(request, 422, "INVALID", "; ".join(faults))


@api.exception_handler(HttpError)
def unreadable(request: HttpRequest, error: HttpError) -> HttpResponse:
    return _refusal(request, 422, "INVALID", "The body is not valid JSON.")


@api.exception_handler(RequestDataTooBig)
def too_large(request: HttpRequest, error: RequestDataTooBig) -> HttpResponse:
    return _refusal(request, 413, "TOO_LARGE", "The request is larger than 25 MB.")
