import csv
import io
from datetime import timedelta

import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from replygate.apps.accounts.models import AuditEvent
from replygate.apps.inbox.models import Mailbox, Message, Thread
from replygate.apps.rules.sections import AUTOMATION
from tests.support.letters import SUPPORT, letter
from tests.support.web import client_of, text_of

MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture
def store(shop):
    """Stores a letter without running its case."""

    def stored(*text, state=None, **options):
        shop.deliver(letter(*text, **options))
        shop.sync()
        thread = Thread.objects.latest("pk")
        Thread.objects.filter(pk=thread.pk).update(state=state or thread.state)
        return thread

    return stored


def soup(response):
    assert response.status_code == 200
    return BeautifulSoup(response.content, "lxml")


def subjects(client, **query):
    return [row.text for row in soup(client.get("/", query)).select(".what > :first-child")]


def test_it_lists_each_state_in_its_folder_with_a_count(web, store):
    for state in Thread.State:
        store(subject=state.value, state=state)

    expected = {
        "inbox": {"open", "ai_drafted", "delivery_problem"},
        "drafted": {"ai_drafted"},
        "open": {"open"},
        "problems": {"delivery_problem"},
        "auto-sent": {"auto_sent"},
        "machine": {"machine"},
    }
    page = soup(web.get("/", {"folder": "all"}))
    for folder, states in expected.items():
        assert set(subjects(web, folder=folder)) == states
        assert page.select_one(f"#folder-{folder} .count").text == str(len(states))
    assert {badge.text for badge in page.select(".thread-link .state")} == set(Thread.State.labels)


def test_it_filters_by_category_and_assignee(web, store, shop, admin):
    shop.configure(categories=[{"name": "shipping"}])
    Thread.objects.filter(pk=store(subject="Parcel").pk).update(category="shipping")
    web.post("/threads/assign/", {"thread": [store(subject="Mine").pk]})

    assert subjects(web, category="shipping") == subjects(web, assignee="-") == ["Parcel"]
    assert subjects(web, assignee=admin.member.pk) == subjects(web, folder="mine") == ["Mine"]
    assert subjects(web, category="shipping", assignee=admin.member.pk) == []


def test_it_filters_by_mailbox(web, store, shop, organization):
    store(subject="Here")
    other = Mailbox.objects.create(organization=organization, address="b@shop.example", settings=shop.mailbox.settings)
    Thread.objects.create(organization=organization, mailbox=other, subject="There", last_at=timezone.now())

    assert subjects(web, mailbox=SUPPORT) == ["Here"]
    assert subjects(web, mailbox=other.address) == ["There"]


def test_it_searches_subjects_senders_and_bodies(web, store):
    store("The blue kettle leaks, order AB-20417.", subject="Kettle", sender="Zoë Müller <zoe@river.example>")
    store("A kettle that is blue. 注文した商品が届きません", subject="Colours", state="closed")

    for query in (
        "LEAKS",
        "zoe muller",
        "Müller",
        "zoe@river.example",
        "ab-20417",
        "2041",
        '"blue kettle"',
        "“blue kettle”",
    ):
        assert subjects(web, q=query) == ["Kettle"], query
    assert subjects(web, q="blue kettle") == ["Colours", "Kettle"]
    assert subjects(web, q="blue", folder="open") == ["Kettle"]
    assert subjects(web, q="商品") == ["Colours"]
    assert subjects(web, q="blue teapot") == []


def test_it_takes_any_search_or_page_as_text(web, store):
    store("Plain words")

    for odd in (
        '"',
        "a OR",
        "NEAR(a b)",
        "text: *",
        "a & !b | c:*",
        "\\",
        "'",
        "%s %",
        "\0",
        "\u0301",
        "²",
        "9" * 5000,
    ):
        assert subjects(web, q=odd) == [], odd
        assert subjects(web, page=odd, folder=odd, assignee=odd) == ["Question"], odd


def test_it_keeps_the_search_index_in_step_with_the_messages(web, store):
    store("Walnut", subject="First")
    Message.objects.update(text="Almond")
    assert (subjects(web, q="walnut"), subjects(web, q="almond")) == ([], ["First"])

    Message.objects.all().delete()
    store("Hazel", subject="Second")
    assert subjects(web, q="almond") == []


def test_it_keeps_a_personal_mailbox_out_of_lists_counts_searches_and_exports(web, store, shop, operator, outsider):
    store("Walnut", subject="Private")
    shop.configure_mailbox(owner=operator.member.user.email)

    assert subjects(client_of(operator), q="walnut") == ["Private"]
    for client in (web, client_of(outsider)):
        assert subjects(client) == subjects(client, q="walnut") == []
        assert not soup(client.get("/")).select("#folder-inbox .count")
        assert b"Private" not in client.get("/threads.csv").getvalue()


def test_it_pages_through_every_thread_with_a_constant_number_of_queries(web, store, shop, admin):
    def queries():
        with CaptureQueriesContext(connection) as captured:
            web.get("/")
        return len(captured)

    store()
    few, now = queries(), timezone.now()
    shared = {"organization": shop.organization, "mailbox": shop.mailbox, "assignee": admin.member}
    Thread.objects.bulk_create(Thread(subject=str(n), last_at=now - timedelta(n // 3), **shared) for n in range(120))

    assert queries() == few
    assert len({subject for page in (1, 2, 3) for subject in subjects(web, page=page)}) == 121


def test_it_shows_markup_as_text(web, store):
    thread = store(f'{MARKUP} https://shop.example/?a="><b>', subject=MARKUP, sender='"<b>Ana</b>" <ana@c.example>')
    web.post(f"/threads/{thread.pk}/note/", {"text": MARKUP})

    for path in ("/", f"/threads/{thread.pk}/", f"/?q={MARKUP}"):
        page = soup(web.get(path))
        assert not page.select("img, b, [onerror]")
        assert MARKUP in page.text


@pytest.mark.parametrize("formula", ["=1+1", "+1", "-1", "@SUM(A1)", "Hello;=1+1"])
def test_it_exports_formulas_as_text(web, store, formula):
    store(subject=formula)

    (row,) = csv.DictReader(io.StringIO(web.get("/threads.csv").getvalue().decode("utf-8-sig")))

    assert row["subject"].replace("'", "") == formula
    assert not any(cell[0] in "=+-@" for cell in row["subject"].split(";"))
    assert AuditEvent.objects.filter(event="threads_exported").exists()


def test_it_closes_a_selection_whole_or_not_at_all(web, store):
    first, second, _ = store(subject="One"), store(subject="Two"), store(subject="Three")

    assert web.post("/threads/close/", {"thread": [first.pk, 999_999]}).status_code == 404
    assert len(subjects(web)) == 3
    web.post("/threads/close/", {"thread": [first.pk, second.pk]})
    assert subjects(web) == ["Three"]


def test_it_pauses_all_automation_in_one_click_and_keeps_the_prompt(web, shop):
    shop.configure(automation={"enabled": True, "prompt": "Automate all replies."})

    response = web.post("/automation/pause/", follow=True)

    assert "Automation off" in text_of(response)
    assert AUTOMATION.find(shop.organization).prompt == "Automate all replies."
    assert shop.receive()["outcome"] == "draft"


def test_it_warns_on_every_page_of_a_mailbox_that_gets_no_mail(web, shop):
    Mailbox.objects.update(needs_reconnect=True)

    for path in ("/", "/settings/automation/"):
        assert SUPPORT in soup(web.get(path)).select_one(".banner.danger").text


def test_it_leads_an_admin_without_a_mailbox_to_the_guide(web, viewer):
    assert soup(web.get("/")).select_one(".empty a")["href"] == "/setup/"
    assert "Ask an admin" in text_of(client_of(viewer).get("/"))


def test_it_is_not_caught_up_while_older_mail_is_being_read(web, shop):
    shop.deliver(letter(subject="Waiting"), arrived_at=timezone.now() - timedelta(1))
    shop.run()
    assert "All caught up" in text_of(web.get("/"))

    assert "Reading your mail" in text_of(web.post("/setup/start/", follow=True))

    shop.run()
    assert subjects(web) == ["Waiting"]


def test_it_is_not_caught_up_on_a_later_page_that_has_emptied(web, store):
    store()

    page = soup(web.get("/", {"folder": "inbox", "page": 2}))

    assert "All caught up" not in page.text
    assert page.select_one(".empty a")["href"] == "/?folder=inbox"


def test_it_stops_counting_a_folder_that_only_grows(web, shop):
    shared = {"organization": shop.organization, "mailbox": shop.mailbox, "last_at": timezone.now()}
    Thread.objects.bulk_create(Thread(state=state, **shared) for state in ("open", "auto_sent") * 1000)

    assert [each.text for each in soup(web.get("/")).select("#folders .count")] == ["1,000", "1,000", "999+"]
