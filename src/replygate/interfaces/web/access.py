"""Who may open a page. Every route has one of these rules, and a test walks them all."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal

from django.contrib import messages
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, JsonResponse, QueryDict
from django.shortcuts import redirect, render
from django.urls import resolve, reverse
from django.utils.cache import add_never_cache_headers
from django.utils.http import url_has_allowed_host_and_scheme

from replygate.apps.accounts.actors import Actor, NotFoundError, RefusedError
from replygate.apps.accounts.models import Member
from replygate.apps.accounts.permissions import Permission

View = Callable[..., HttpResponseBase]

CURRENT_ORGANIZATION = "organization"
STATUS_BY_CODE = {"FORBIDDEN": 403, "NOT_FOUND": 404}


class PageRequest(HttpRequest):
    actor: Actor
    member: Member  # the actor's, which on a page is never None
    memberships: list[Member]


@dataclass(frozen=True)
class AccessRule:
    who: Literal["anyone", "user", "member"]
    permissions: tuple[Permission, ...] = ()


def page(permission: Permission, *more: Permission) -> Callable[[View], View]:
    """For members who hold all these permissions."""
    return lambda view: _guarded(view, AccessRule("member", (permission, *more)))


def member_page(view: View) -> View:
    """For every member, whatever their groups."""
    return _guarded(view, AccessRule("member"))


def signed_in(view: View) -> View:
    """For a person's own account. They may belong to no organization, so there may be no actor."""
    return _guarded(view, AccessRule("user"))


def public(view: View) -> View:
    return _guarded(view, AccessRule("anyone"))


def may_open(actor: Actor, route: str) -> bool:
    rule: AccessRule = resolve(reverse(route)).func.access_rule  # type: ignore[attr-defined]
    return all(map(actor.may, rule.permissions))


def _guarded(view: View, rule: AccessRule) -> View:
    @wraps(view)
    def guarded(request: PageRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:
        if rule.who != "anyone" and not request.user.is_authenticated:
            return _ask_to_sign_in(request)
        try:
            if rule.who != "anyone":
                _admit(request, rule)
            response = view(request, *args, **kwargs)
        except RefusedError as error:
            response = refusal(request, error)
        if not response.has_header("Cache-Control"):
            add_never_cache_headers(response)
        return response

    guarded.access_rule = rule  # type: ignore[attr-defined]
    return guarded


def _admit(request: PageRequest, rule: AccessRule) -> None:
    active = Member.objects.filter(user_id=request.user.pk or 0, is_active=True)
    request.memberships = list(active.select_related("organization", "user").order_by("pk"))
    if request.memberships:
        chosen = request.session.get(CURRENT_ORGANIZATION)
        request.member = next((m for m in request.memberships if m.organization_id == chosen), request.memberships[0])
        request.actor = Actor(request.member.organization, request.member, "web")
    elif rule.who == "member":
        raise RefusedError("You are not a member of any organization. Ask an admin for an invitation.", "FORBIDDEN")
    for permission in rule.permissions:
        request.actor.require(permission)


def _is_from_a_script(request: HttpRequest) -> bool:
    return request.headers.get("X-Requested-With") == "fetch" or request.headers.get("Accept") == "application/json"


def _ask_to_sign_in(request: HttpRequest) -> HttpResponse:
    if _is_from_a_script(request):
        return JsonResponse({"code": "UNAUTHENTICATED", "message": "Sign in again to go on."}, status=401)
    return redirect_to_login(request.get_full_path() if request.method == "GET" else page_before(request))


def page_before(request: HttpRequest) -> str:
    referrer = request.headers.get("Referer", "")
    return referrer if url_has_allowed_host_and_scheme(referrer, {request.get_host()}) else "/"


def refusal(request: HttpRequest, error: RefusedError) -> HttpResponse:
    status = STATUS_BY_CODE.get(error.code, 409)
    if _is_from_a_script(request):
        return JsonResponse({"code": error.code, "message": str(error)}, status=status)
    if status == 409 and request.method == "POST":
        messages.error(request, str(error))
        return redirect(page_before(request))
    return render(request, "accounts/refused.html", {"status": status, "reason": str(error)}, status=status)


def template_context(request: HttpRequest) -> dict[str, Any]:
    """Gives templates `actor`, `memberships` and `may`, as in {% if may.REPLY %}."""
    if (actor := getattr(request, "actor", None)) is None:
        return {}
    may = {permission.name: actor.may(permission) for permission in Permission}
    return {"actor": actor, "may": may, "memberships": getattr(request, "memberships", [])}


def typed_id(typed: str, what: str = "item") -> int:
    if not (typed.isdecimal() and len(typed) < 18):
        raise NotFoundError(what)
    return int(typed)


def ids_in(form: QueryDict, name: str) -> list[int]:
    return list(dict.fromkeys(typed_id(each, name) for each in form.getlist(name) if each))
