import pytest
from bs4 import BeautifulSoup
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from replygate.apps.cases import answering, pipeline
from replygate.apps.cases.models import Reply, Verdict
from replygate.apps.inbox.models import Message, Thread
from replygate.core.policy.guardrails import GUARDRAILS
from replygate.interfaces.web.inbox.explanation import GUARDRAIL_TITLES
from tests.support.letters import ANSWER, PAYMENT, REFUND, letter
from tests.support.web import client_of, values_in

ANA = "Ana Lind <ana@customer.example>"


class Page:
    """A thread as one person last loaded it."""

    def __init__(self, client, thread):
        self.client, self.path = client, f"/threads/{thread}/"
        self.reload()

    def reload(self):
        response = self.client.get(self.path)
        assert response.status_code == 200
        self.soup = BeautifulSoup(response.content, "lxml")
        return self

    def text(self, selector=".thread"):
        return " ".join(" ".join(each.get_text(" ") for each in self.soup.select(selector)).split())

    def press(self, label, **changes):
        """Returns the refusal, if there is one."""
        button = next(each for each in self.soup.select(".thread form button:not([type])") if label in each.text)
        form = button.find_parent("form")
        values = values_in(form) | ({button["name"]: button["value"]} if button.get("name") else {}) | changes
        response = self.client.post(button.get("formaction") or form["action"], values, HTTP_X_REQUESTED_WITH="fetch")
        self.reload()
        return None if response.status_code == 302 else response.json()["message"]


@pytest.fixture
def drafting(shop):
    shop.configure(policies=[{"mode": "auto_draft"}])
    return shop


@pytest.fixture
def draft(web, drafting):
    return Page(web, drafting.receive(sender=ANA)["thread"])


def test_it_names_every_guardrail_in_plain_words():
    assert set(GUARDRAIL_TITLES) == {guardrail.__name__ for guardrail in GUARDRAILS}


def test_it_explains_a_held_reply_and_highlights_the_clause(web, shop):
    page = Page(web, shop.receive(REFUND)["thread"])

    assert "Held for review" in page.text(".outcome")
    assert page.soup.select_one(".guardrail strong").text == "This always needs a person"
    assert "money back" in page.text(".message mark")
    assert "How long" not in page.text(".message mark")
    assert len(page.soup.select(".coverage-path")) == 2
    assert "Auto-send held" in page.text(".timeline")

    page.press("Clear")
    assert Thread.objects.get().floor_intents == []


@pytest.mark.parametrize("mode", ["auto_draft", "suggest_only"])
def test_it_sends_an_approved_reply_as_it_was(web, shop, smtp, mode):
    shop.configure(policies=[{"mode": mode}])
    page = Page(web, shop.receive()["thread"])
    assert "This draft was written by AI" in page.text()
    assert ("Suggestion" in page.text(".thread-link")) == (mode == "suggest_only")
    assert web.get(page.soup.select_one("a.source")["href"]).status_code == 200

    assert page.press("Approve and send") is None
    assert "Approve and send" not in page.text()
    shop.run()

    assert ANSWER in smtp.messages[0].get_content()
    assert Verdict.objects.get().kind == "sent"
    assert page.reload().text(".thread-bar .state") == "Answered"
    assert ANSWER in web.get(page.soup.select_one("a[href*=from_reply]")["href"]).content.decode()


def test_it_sends_a_persons_own_reply_with_copies_and_files(draft, drafting, smtp):
    copies = '"Berg, Bo" <Bo@partner.example>; cy@partner.example,'
    draft.press("Approve", body="It left today.", cc=copies, files=[SimpleUploadedFile("Größe.txt", b"label")])
    drafting.run()

    (sent,) = smtp.messages
    assert sent["Cc"] == "bo@partner.example, cy@partner.example"
    assert [(each.get_filename(), each.get_payload(decode=True)) for each in sent.iter_attachments()] == [
        ("Größe.txt", b"label")
    ]
    assert Verdict.objects.get().kind == "replaced"


def test_it_refuses_a_reply_that_cannot_go_and_keeps_the_draft(draft, drafting, smtp, monkeypatch):
    monkeypatch.setattr(answering, "MOST_FILE_BYTES", 4)

    assert "empty" in draft.press("Approve", body=" ")
    assert "one address" in draft.press("Approve", to="a@x.example, b@x.example")
    assert "not an email address" in draft.press("Approve", cc="bo at partner")
    assert "not an email address" in draft.press("Approve", cc="a@x.example b@x.example")
    assert "larger than" in draft.press("Approve", files=[SimpleUploadedFile("a.txt", b"12345")])
    drafting.run()

    assert smtp.messages == []
    assert ANSWER in draft.text("#reply textarea")


def test_it_lets_only_one_of_two_operators_send(draft, drafting, operator, smtp):
    colleague = Page(client_of(operator), Thread.objects.get().pk)
    colleague.client.post(f"{draft.path}presence/", {"state": "typing"})
    assert "omar@shop.example is writing a reply" in draft.reload().text(".notices")

    assert draft.press("Approve") is None
    assert "has changed" in colleague.press("Approve")
    drafting.run()

    assert len(smtp.messages) == 1
    colleague.client.post(f"{draft.path}presence/", {"state": "left"})
    assert draft.reload().text(".notices") == ""


@pytest.mark.parametrize("label", ["Approve", "Close", "Reject"])
def test_it_refuses_to_act_on_a_thread_with_unseen_mail(web, drafting, label):
    first = letter(sender=ANA)
    page = Page(web, drafting.receive(first)["thread"])
    drafting.receive("Can I pay by PayPal?", sender=ANA, answering=first)

    assert "has changed" in page.press(label)


def test_it_rejects_with_a_reason(draft):
    draft.press("Reject", reason="Out of date", detail="It takes a week now")

    assert "Out of date: It takes a week now" in draft.text(".inspector")
    assert draft.text("#reply textarea") == ""
    assert draft.text(".thread-bar .state") == "Open"


def test_it_uses_another_candidate_in_one_click(draft, drafting, smtp):
    draft.press("Use")
    drafting.run()

    assert PAYMENT["replies"]["en"] in draft.text("#reply textarea")
    assert "written by AI" not in draft.text()
    assert smtp.messages == []


def test_it_shares_a_saved_draft_with_the_team(draft, operator, viewer):
    draft.press("Save as a draft", body="Half done")

    for colleague in (operator, viewer):
        assert "Half done" in Page(client_of(colleague), Thread.objects.get().pk).text(".composer")
    assert not Page(client_of(viewer), Thread.objects.get().pk).soup.select(".thread button, .thread textarea")
    draft.press("Discard the draft")
    assert "Half done" not in draft.text()


def test_it_takes_over_hands_back_closes_and_reopens(operator, draft):
    draft.press("Take over")
    assert "taken over" in draft.text(".notices")
    draft.press("Hand back")
    draft.press("omar@shop.example")
    draft.press("Add the note", text="Ask the courier")
    draft.press("Close")
    assert draft.text(".thread-bar .state") == "Closed"
    draft.press("Reopen")

    thread = Thread.objects.get()
    assert (thread.takeover, thread.assignee, thread.state) == ("", operator.member, "open")
    assert "Ask the courier" in draft.text(".is-note")


def test_it_offers_only_those_who_can_answer_as_assignees(operator, viewer, draft, drafting, admin):
    assert "omar@" in draft.text(".thread-actions") and "vera@" not in draft.text(".thread-actions")

    drafting.configure_mailbox(owner=admin.member.user.email)

    assert "omar@" not in draft.reload().text(".thread-actions")


@pytest.mark.parametrize(("label", "state"), [("It went out", "sent"), ("It did not", "draft")])
def test_it_leaves_a_send_of_unknown_result_to_a_person(web, shop, smtp, label, state):
    smtp.drop()
    page = Page(web, shop.receive()["thread"])
    assert "may or may not have gone out" in page.text()
    assert Reply.objects.get().marker in page.text()
    assert "Say whether" in page.press("Close")

    page.press(label)
    shop.run()

    assert Reply.objects.get().state == state


def test_it_lets_a_person_overrule_machine_mail(web, shop, smtp):
    page = Page(web, shop.receive(Auto_Submitted="auto-generated")["thread"])
    assert page.text(".thread-bar .state") == "Machine mail"

    page.press("A person wrote this")
    shop.run()

    assert ANSWER in page.reload().text("#reply textarea")
    assert smtp.messages == []


def test_it_folds_history_and_opens_a_long_thread_with_a_constant_number_of_queries(web, shop):
    first = letter("One", sender=ANA)

    def queries_after(count):
        for _ in range(count):
            shop.deliver(letter("More\n\nOn Monday, Ana <ana@customer.example> wrote:\n> One", ANA, answering=first))
        shop.sync()
        with CaptureQueriesContext(connection) as captured:
            Page(web, Thread.objects.get().pk)
        return len(captured)

    shop.deliver(first)
    assert queries_after(1) == queries_after(24)
    page = Page(web, Thread.objects.get().pk)
    assert "Show 6 earlier messages" in page.text()
    assert "One" in page.text("details:not([open]) blockquote")
    assert web.get(page.path, {"whole": 1}).content.count(b"<article") == 26


def test_it_serves_html_without_scripts_and_loads_remote_images_only_on_request(web, shop):
    mail = letter()
    mail.add_alternative('<p onclick="x()">Hi</p><script>x()</script><img src="https://t.example/p.gif">', "html")
    shop.deliver(mail)
    shop.sync()
    path = f"/messages/{Message.objects.get().pk}/html/"

    plain, with_images = web.get(path), web.get(f"{path}images/")

    assert b"t.example" not in plain.content and b"t.example" in with_images.content
    assert "https:" not in plain["Content-Security-Policy"]
    for response in (plain, with_images):
        assert b"Hi" in response.content and b"x()" not in response.content
        assert "sandbox" in response["Content-Security-Policy"]
        assert "script" not in response["Content-Security-Policy"]


def test_it_shows_only_harmless_pictures_and_downloads_all_other_files(web, shop):
    mail = letter()
    for kind, name in (("image/png", "a.png"), ("image/svg+xml", 'b".svg'), ("text/html", "../c\u202e.html")):
        mail.add_attachment(b"<script>x()</script>", *kind.split("/"), filename=name)
    shop.deliver(mail)
    shop.sync()

    links = Page(web, Thread.objects.get().pk).soup.select("a.file")
    picture, *others = [web.get(link["href"]) for link in links]

    assert (picture["Content-Type"], picture["X-Content-Type-Options"]) == ("image/png", "nosniff")
    assert [each["Content-Type"] for each in others] == ["application/octet-stream"] * 2
    for each in others:
        assert each.content == b"<script>x()</script>"
        assert each["Content-Disposition"].startswith("attachment") and "/" not in each["Content-Disposition"]
        assert "sandbox" in each["Content-Security-Policy"]
    assert web.get(f"/messages/{Message.objects.get().pk}/files/99/").status_code == 404


def test_it_goes_on_only_to_its_own_pages(draft):
    def location(then):
        return draft.client.post(f"{draft.path}note/", {"text": "Hi", "then": then})["Location"]

    assert location("/?folder=open") == "/?folder=open"
    assert {location(then) for then in ("//elsewhere.example/", "https://elsewhere.example/", "queue")} == {"/"}


def test_it_names_the_files_of_a_refused_reply_and_drops_an_unticked_one_from_the_saved_draft(draft, drafting, smtp):
    smtp.answer("550 No such user", at="RCPT")
    draft.press("Approve and send", files=[SimpleUploadedFile(name, b"Hi") for name in ("wrong.txt", "right.txt")])
    drafting.run()
    assert draft.reload().text(".message.is-ours .file") == "wrong.txt right.txt"

    draft.press("Edit and try again")
    draft.press("Save as a draft", kept_file=draft.soup.select("[name=kept_file]")[1]["value"])
    assert draft.text("#reply .file") == "right.txt"
    draft.press("Send")
    drafting.run()

    assert [file.get_filename() for file in smtp.messages[0].iter_attachments()] == ["right.txt"]


def test_it_closes_no_selection_that_holds_a_send_of_unknown_result(web, shop, smtp):
    smtp.drop()
    thread = shop.receive(sender=ANA)["thread"]

    response = web.post("/threads/close/", {"thread": thread}, HTTP_X_REQUESTED_WITH="fetch")

    assert "Say whether the reply to ana@customer.example went out" in response.json()["message"]
    assert Thread.objects.get().closed_at is None


def test_it_explains_a_parked_message_and_tries_it_again(web, shop, smtp):
    shop.deliver(letter())
    shop.sync()
    pipeline.park(pipeline.admit(Message.objects.get()))
    page = Page(web, Thread.objects.get().pk)
    assert "failed several times" in page.text(".inspector")

    page.press("Try again")
    shop.run()

    assert ANSWER in page.reload().text("#reply textarea")
    assert smtp.messages == []


def test_it_stops_saying_that_a_parked_message_waits_once_it_is_answered(web, shop):
    shop.deliver(letter())
    shop.sync()
    pipeline.park(pipeline.admit(Message.objects.get()))
    page = Page(web, Thread.objects.get().pk)
    assert "waits for a person" in page.text(".notices")

    page.press("Send", body="Two days.")

    assert "waits for a person" not in page.text(".notices")


def test_it_links_to_the_settings_of_a_mailbox_that_cannot_send(draft, drafting, operator):
    drafting.configure_mailbox(smtp=None)

    assert draft.client.get(draft.reload().soup.select_one("#reply .callout a")["href"]).status_code == 200
    assert not Page(client_of(operator), Thread.objects.get().pk).soup.select("#reply .callout a")
