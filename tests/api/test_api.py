import base64

import pytest
from django.test import Client

from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.tokens import create_token
from replygate.apps.inbox.models import Message
from tests.support.letters import ANSWER, QUESTION, REFUND, letter


def api_for(actor, scopes=None):
    token = create_token(actor, "test", scopes or [Permission(each) for each in actor.permissions])
    client = Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {token}"})

    def call(method, path, body=None):
        return getattr(client, method)(f"/api/v1{path}", body, **({"content_type": "application/json"} if body else {}))

    return call


@pytest.fixture
def api(admin):
    return api_for(admin)


def test_a_case_has_the_shape_that_the_command_line_prints(api, shop):
    case = shop.receive(REFUND)
    assert api("get", "/cases").json() == {"items": [case], "next": None}
    assert api("get", f"/cases/{case['id']}").json() == case


def test_it_pages_by_id(api, shop):
    ids = [shop.receive(REFUND)["id"] for _ in range(3)]
    first = api("get", "/cases?limit=2").json()
    rest = api("get", f"/cases?limit=2&after={first['next']}").json()
    assert [case["id"] for case in first["items"] + rest["items"]] == ids and rest["next"] is None


def test_a_repeated_reply_sends_once(api, shop):
    path = f"/threads/{shop.receive(REFUND)['thread']}"
    assert ANSWER in api("get", "/drafts").json()["items"][0]["body"]
    assert len(api("get", "/threads?state=ai_drafted&search=money").json()["items"]) == 1
    sending = {"revision": api("get", path).json()["revision"]}
    assert [api("post", f"{path}/reply", sending).status_code for _ in range(2)] == [202, 409]
    shop.run()
    assert len(shop.smtp.messages) == 1
    assert [verdict["kind"] for verdict in api("get", "/verdicts").json()["items"]] == ["sent"]
    assert "ai_suggestion_accepted" in [event["event"] for event in api("get", "/audit").json()["items"]]


def test_it_rejects_and_closes(api, shop):
    path = f"/threads/{shop.receive(REFUND)['thread']}"
    assert api("post", f"{path}/reject", {"reason": "No"}).status_code == 204
    assert api("post", f"{path}/do/close").status_code == 204
    assert api("put", f"{path}/assignee", {"email": "ada@shop.example"}).status_code == 204
    assert [api("get", path).json()[key] for key in ("state", "assignee")] == ["closed", "ada@shop.example"]


def test_a_dry_run_decides_and_stores_nothing(api, shop):
    assert api("post", "/try", {"text": QUESTION}).json()["outcome"] == "send"
    assert api("post", "/try", {"raw": base64.b64encode(bytes(letter(REFUND))).decode()}).json()["outcome"] == "draft"
    assert api("post", "/try", {"subject": "Nothing"}).status_code == 422
    assert not Message.objects.exists() and not shop.smtp.messages


def test_settings_change_through_the_same_checks(api, shop):
    assert api("put", "/settings/policies", {"mailbox_scope": "sales", "mode": "off"}).status_code == 200
    assert [policy["mode"] for policy in api("get", "/settings/policies").json()] == ["auto_send_low_risk", "off"]
    assert api("delete", "/settings/policies?key=sales").status_code == 204
    assert "min_confidence" in api("put", "/settings/policies", {"min_confidence": 0.1}).json()["message"]
    reaching = api("put", "/settings/mailboxes", {"address": "x@shop.example", "provider": "maildir", "path": "/var"})
    assert reaching.status_code == 422 and "config file" in reaching.json()["message"]


def test_a_password_is_never_returned(api):
    mailbox = {"address": "x@shop.example", "imap": {"host": "mail.shop.example", "password": "hunter2"}}
    assert "hunter2" not in api("put", "/settings/mailboxes", mailbox).text + api("get", "/settings/mailboxes").text
    assert api("get", "/settings/mailboxes").json()[0]["imap"]["host"] == "mail.shop.example"


def test_a_token_does_no_more_than_its_scopes_and_its_organization_allow(admin, outsider, shop):
    path = f"/threads/{shop.receive(REFUND)['thread']}"
    reader = api_for(admin, [Permission.READ])
    assert (reader("get", path).status_code, reader("post", f"{path}/do/close").status_code) == (200, 403)
    assert api_for(outsider)("get", path).status_code == 404
    assert Client().get(f"/api/v1{path}").status_code == 401


def test_it_describes_itself(api):
    assert "/api/v1/settings/protocols" in api("get", "/openapi.json").json()["paths"]


def test_a_pinned_policy_cannot_be_removed(api, shop):
    shop.configure_mailbox(pinned_policy="all")
    assert "still in use" in api("delete", "/settings/policies?key=all").json()["message"]
    assert len(api("get", "/settings/policies").json()) == 1


def test_it_stores_text_without_what_no_database_can_hold(api, shop):
    thread = shop.receive(REFUND)["thread"]
    category = {"name": "gifts", "description": "Wr\0ap", "examples": ["A\0"]}
    assert api("put", "/settings/categories", category).status_code == 200
    assert api("get", "/settings/categories").json() == [{"name": "gifts", "description": "Wrap", "examples": ["A"]}]
    assert api("post", f"/threads/{thread}/notes", {"text": "Called\0 \ud83d"}).status_code == 204


@pytest.mark.parametrize(("kilobytes", "status"), [(4_000, 202), (18_500, 422), (20_000, 413)])
def test_it_takes_files_up_to_the_limit_of_the_reply_box(api, shop, kilobytes, status):
    thread = api("get", f"/threads/{shop.receive(REFUND)['thread']}").json()
    file = {"filename": "photo.jpg", "content": base64.b64encode(bytes(kilobytes * 1024)).decode()}
    answer = api("post", f"/threads/{thread['id']}/reply", {"revision": thread["revision"], "files": [file]})
    assert answer.status_code == status and (status == 202 or "larger than" in answer.json()["message"])


def test_it_names_a_body_that_is_not_json(api):
    assert api("post", "/try", "{text").json() == {"code": "INVALID", "message": "The body is not valid JSON."}
