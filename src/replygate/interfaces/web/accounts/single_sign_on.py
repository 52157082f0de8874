"""OpenID Connect lets in members and those who are invited, by the address that the identity provider vouches for."""

from typing import Any

from allauth.socialaccount import views
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.providers.openid_connect import views as openid
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import path

from replygate.apps.accounts import invitations
from replygate.apps.jobs.running import log_failure
from replygate.interfaces.web.access import public


class SingleSignOnAdapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return False

    def authenticate_by_email(self, sociallogin: Any) -> Any:
        vouched_for = [address.email.lower() for address in sociallogin.email_addresses if address.verified]
        for invitation in invitations.open_invitations().filter(email__in=vouched_for):
            if invitations.is_still_backed(invitation) and not User.objects.filter(username=invitation.email).exists():
                invitations.accept_as_newcomer(invitation, sociallogin.user.get_full_name()[:150], None)
        return super().authenticate_by_email(sociallogin)


@public
def begin(request: HttpRequest, provider_id: str) -> HttpResponse:
    try:
        response: HttpResponse = openid.login(request, provider_id)
    except OSError as error:  # which all of the requests library's errors are
        log_failure("Asking REPLYGATE_OIDC_ISSUER for its configuration", error)
        return render(request, "socialaccount/authentication_error.html", {"is_unreachable": True}, status=502)
    return response


urlpatterns = [
    path("oidc/<provider_id>/login/", begin, name="openid_connect_login"),
    path("oidc/<provider_id>/login/callback/", public(openid.callback), name="openid_connect_callback"),
    path("oidc/cancelled/", public(views.login_cancelled), name="socialaccount_login_cancelled"),
    path("oidc/error/", public(views.login_error), name="socialaccount_login_error"),
]
