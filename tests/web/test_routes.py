"""Every route of the web app and the API, walked as a stranger, an outsider, a viewer and an admin."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass
from urllib.parse import urlencode

import pytest
from django.apps import apps
from django.http import HttpResponse
from django.test import Client
from django.urls import URLResolver, get_resolver, path, reverse

from replygate.apps.accounts.invitations import invite
from replygate.apps.accounts.members import save_group
from replygate.apps.accounts.models import ApiToken, AuditEvent, Group, Invitation
from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.tokens import create_token
from replygate.apps.cases.models import Case
from replygate.apps.knowledge.articles import ArticleSpec, save_article
from replygate.apps.knowledge.models import Site
from replygate.apps.knowledge.sections import base_named
from replygate.interfaces.api.root import api
from tests.support.letters import DELIVERY, QUESTION, SUPPORT, letter
from tests.support.web import client_of

PUBLIC = {
    "metrics",
    "health",
    "welcome",
    "invitation",
    "account_login",
    "account_logout",
    "account_inactive",
    "account_reset_password",
    "account_reset_password_done",
    "account_reset_password_from_key",
    "account_reset_password_from_key_done",
    "mfa_authenticate",
}
OPEN_A_BLANK_FORM = {"advisor-gap"}  # for an id that they do not know
ONES_OWN = {"account_logout", "settings-notifications"}
API_DESCRIPTION = {"api:openapi-json", "api:api-root"}
OURS = "zanzibar"  # is in every text of the shop
MARKUP = f'"><script>{OURS}</script>'
FIELDS = {
    "address": "new@shop.example",
    "email": None,
    "kind": "action",
    "model": "openai:new",
    "url": "https://shop.example/new",
    "imap": {"host": "mail.shop.example"},
}
ALSO_NEEDED = {"ProtocolSpec": ["instructions"], "MailboxSpec": ["imap"]}


@dataclass
class Route:
    name: str
    parameters: list[str]
    view: object

    @property
    def rule(self):
        return getattr(self.view, "access_rule", None)


def routes_in(patterns, namespace="", parameters=()):
    for pattern in patterns:
        named = [*parameters, *pattern.pattern.regex.groupindex]
        if isinstance(pattern, URLResolver):
            inner = f"{namespace}{pattern.namespace}:" if pattern.namespace else namespace
            yield from routes_in(pattern.url_patterns, inner, named)
        else:
            yield Route(f"{namespace}{pattern.name}", named, pattern.callback)


def without_a_rule(routes):
    """The API's rule is its token, which the walk as a stranger holds every operation to."""
    return [route.name for route in routes if route.rule is None and not route.name.startswith("api:")]


def all_routes():
    return list(routes_in(get_resolver().url_patterns))


def pages():
    return [route for route in all_routes() if not route.name.startswith("api:")]


@pytest.fixture
def known(shop, admin, viewer):
    """For each parameter of a route, something of the shop's. All of it has markup for a name."""
    shop.configure(
        categories=[{"name": MARKUP, "description": MARKUP, "examples": [MARKUP]}],
        bases=[{"name": MARKUP, "description": MARKUP}],
        policies=[{"name": MARKUP, "mode": "auto_draft", "disclosure_text": f"</textarea>{MARKUP}"}],
        protocols=[DELIVERY, {"name": MARKUP, "description": MARKUP, "replies": {"en": f"</textarea>{MARKUP}"}}],
        automation={"prompt": f"</textarea>{MARKUP}"},
        mailboxes=[shop.mailbox_config | {"display_name": MARKUP, "tags": [MARKUP], "signature": MARKUP}],
    )
    mail = letter(f"{QUESTION}\n\n{MARKUP}", sender=f'"<script>{OURS}</script>" <ana@customer.example>', subject=MARKUP)
    mail.add_attachment(MARKUP, filename="notes.txt")
    case = Case.objects.get(pk=shop.receive(mail)["id"])
    save_article(admin, ArticleSpec(id=MARKUP, title=MARKUP, body=f"</textarea>{MARKUP}"))
    save_group(admin, None, MARKUP, [Permission.READ])
    create_token(admin, MARKUP, [Permission.READ])
    invite(admin, f"{OURS}@shop.example", [])
    admin.member.user.first_name = MARKUP
    admin.member.user.save()
    ours = {"organization": shop.organization}
    site = Site.objects.create(url=f"https://{OURS}.example/", base=base_named(shop.organization, "default"), **ours)
    return {
        "thread_id": case.thread_id,
        "message_id": case.message_id,
        "case_id": case.pk,
        "member_id": admin.member.pk,
        "group_id": Group.objects.get(name=MARKUP).pk,
        "token_id": ApiToken.objects.get(**ours).pk,
        "invitation_id": Invitation.objects.get(**ours).pk,
        "site_id": site.pk,
        "address": SUPPORT,
        "index": 0,
        "reply_id": case.message.replies.get().pk,
        "operation": "close",
    }


@pytest.fixture
def paths(known):
    def path_of(route):
        key = {"key": SUPPORT if "mailbox" in route.name else MARKUP} if route.name not in PUBLIC else {}
        return reverse(route.name, kwargs={name: (known | key).get(name, 1) for name in route.parameters})

    return [(route, path_of(route)) for route in pages()]


def sample_of(field):
    return field["enum"][0] if "enum" in field else {"integer": 1, "boolean": True}.get(field.get("type"), "new")


@pytest.fixture
def calls(known):
    """A valid request for each operation of the API, so that none is refused for its form alone."""
    schema = api.get_openapi_schema()

    def body_for(operation):
        content = operation.get("requestBody", {}).get("content", {}).get("application/json")
        model = schema["components"]["schemas"][content["schema"]["$ref"].split("/")[-1]] if content else {}
        names = [*model.get("required", ()), *ALSO_NEEDED.get(model.get("title"), ())]
        return {name: FIELDS.get(name, sample_of(model["properties"][name])) for name in names}

    def url_for(template):
        query = urlencode({"key": SUPPORT if "mailbox" in template else MARKUP, "id": MARKUP})
        return f"{template.format_map(defaultdict(lambda: 1, known))}?{query}"

    return [
        (method.upper(), template, url_for(template), json.dumps(body_for(operation)))
        for template, operations in schema["paths"].items()
        for method, operation in operations.items()
    ]


def body_of(response):
    return (b"".join(response.streaming_content) if response.streaming else response.content).decode(errors="replace")


def rows_of(organization):
    """All that the organization has, but for the walk's own tokens and the record of its downloads."""
    models = [model for model in apps.get_models() if hasattr(model, "organization")]
    rows = {model: model.objects.filter(organization=organization).order_by("pk") for model in models}
    rows[ApiToken] = rows[ApiToken].filter(name=MARKUP)
    rows[AuditEvent] = rows[AuditEvent].exclude(event__endswith="_exported")
    return {model.__name__: list(found.values()) for model, found in rows.items()}


def assert_unchanged(organization, before):
    for name, rows in rows_of(organization).items():
        assert rows == before[name], name


def walk(client, paths):
    """Whatever a form could be asked to do, with each method."""
    wishes = {
        "delete": "",
        "confirmed": "",
        "unlock": "",
        "remove": "articles",
        "thread": 1,
        "to": "ana@customer.example",
    }
    wishes |= dict.fromkeys(["body", "text", "revision", "reason"], "Hello")
    for route, url in paths:
        yield route, client.get(url)
        if route.name not in ONES_OWN:
            yield route, client.post(url, wishes)
            for method in ("PUT", "DELETE"):
                yield route, client.generic(method, url, "{}", "application/json")


def call_all(client, calls):
    for method, template, url, body in calls:
        yield f"{method} {template}", client.generic(method, url, body, "application/json")


def with_token(actor):
    client = client_of(actor)
    client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {create_token(actor, 'walk', sorted(actor.permissions))}"
    return client


def test_it_has_an_access_rule_on_every_route():
    assert without_a_rule(all_routes()) == []
    assert {route.name for route in pages() if route.rule.who == "anyone"} == PUBLIC


def test_it_notices_a_new_route_without_a_rule():
    forgotten = path("forgotten/", lambda request: HttpResponse(), name="forgotten")
    assert without_a_rule(routes_in([*get_resolver().url_patterns, forgotten])) == ["forgotten"]


def test_it_asks_a_stranger_to_sign_in(paths, calls, organization):
    before = rows_of(organization)
    assert {response.status_code for _, response in call_all(Client(), calls)} == {401}
    assert len(calls) == len(all_routes()) - len(pages()) - len(API_DESCRIPTION), "An operation is hidden from the walk"
    for route, response in walk(Client(), paths):
        assert OURS not in body_of(response), route.name
        if route.name not in PUBLIC:
            asks = response.status_code in (401, 405) or response.get("Location", "").startswith("/accounts/login/")
            assert asks, route.name
    assert_unchanged(organization, before)


def test_it_shows_an_outsider_nothing_and_lets_them_change_nothing(paths, calls, organization, outsider):
    client, before = with_token(outsider), rows_of(organization)
    for name, response in call_all(client, calls):
        assert OURS not in body_of(response), name
        assert response.status_code == 404 or "{" not in name, name
    for route, response in walk(client, paths):
        assert OURS not in body_of(response), route.name
        if route.parameters and route.name not in PUBLIC | OPEN_A_BLANK_FORM:
            assert response.status_code in (404, 405), route.name
    assert_unchanged(organization, before)


def test_it_lets_a_viewer_change_nothing(paths, calls, organization, viewer):
    client, before = with_token(viewer), rows_of(organization)
    for name, response in call_all(client, calls):
        may = (name.startswith("GET") and not re.search("settings|audit|articles", name)) or name.endswith("/try")
        assert may or response.status_code == 403, (name, body_of(response))
    for route, response in walk(client, paths):
        assert response.status_code < 500, route.name
        if set(route.rule.permissions) - viewer.permissions:
            assert response.status_code == 403, route.name
    assert_unchanged(organization, before)


def test_it_keeps_markup_as_text_under_a_strict_policy_on_every_page(paths, admin):
    client, escaped = with_token(admin), set()
    for route, url in paths:
        response = client.get(url)
        assert response.status_code < 500, route.name
        if "html" in response["Content-Type"] and not route.name.startswith("message-html"):
            body, policy = body_of(response), response["Content-Security-Policy"]
            assert "<script>" not in body, route.name
            assert not re.search(r"<style|<\w[^<>]*\s(?:style|on[a-z]+)=", body), route.name
            assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy, route.name
            escaped |= {route.name} if f"&lt;script&gt;{OURS}" in body else set()
    assert escaped >= {"queue", "thread", "audit", "settings-article", "settings-protocol", "settings-mailbox"}
