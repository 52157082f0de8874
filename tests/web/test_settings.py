import csv
import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from replygate.apps.accounts import audit
from replygate.apps.cases.models import Reply
from replygate.apps.inbox.models import Mailbox
from replygate.apps.inbox.sections import MAILBOXES
from replygate.apps.knowledge.articles import ArticleSpec, save_article
from replygate.apps.knowledge.models import Article
from replygate.apps.knowledge.sections import BASES, PROTOCOLS, VARIABLES
from replygate.apps.rules.llm import LLM
from replygate.apps.rules.sections import AUTOMATION, CATEGORIES, GOVERNANCE, POLICIES
from tests.support.letters import ANSWER, DELIVERY, QUESTION, REFUND, SUPPORT
from tests.support.llm import ScriptedLlm
from tests.support.web import client_of, saved, submit, text_of

NEW_POLICY = "/settings/policies/new/"
THE_POLICY = "/settings/policies/edit/all/"
THE_MAILBOX = f"/settings/mailboxes/edit/{SUPPORT}/"


def test_it_changes_nothing_when_a_form_is_saved_untouched(web, shop, operator):
    hours = {"timezone": "Asia/Kolkata", "days": ["sat"], "from": "22:00", "to": "24:00"}
    policy = {"name": "night/shift", "mailbox_scope": "eu", "category": "hr", "mode": "auto_send_low_risk"}
    policy |= {"min_confidence": 0.925, "office_hours": hours, "blocked_intents": ["sales", "refund"]}
    policy |= {"disclosure_text": {"en": "By AI.\nReally.", "de": "Von KI."}, "error_budget": 0.02}
    mailbox = {"tags": ["a", "b"], "signature": {"en": "Us"}, "bases": ["trade"], "pinned_policy": "night/shift"}
    mailbox |= {"managers": [operator.label], "aliases": ["help@shop.example"]}
    shop.configure(
        categories=[{"name": "hr", "examples": ["Where is my payslip?"]}],
        bases=[{"name": "trade"}],
        policies=[policy],
        mailboxes=[shop.mailbox_config | mailbox],
        governance={"min_confidence": 0.95, "allowed_channels": ["imap"], "restricted_topics": ["nut allergy"]},
        automation={"enabled": True, "prompt": "Automate all replies.", "loop_limits": {"per_sender_per_day": 0}},
        llm={"model": "openai:m", "api_key_env": "LLM_KEY", "daily_calls": 0, "json_schema": False},
    )
    pages = {
        reverse("settings-policy", args=["night/shift"]): POLICIES,
        THE_MAILBOX: MAILBOXES,
        "/settings/protocols/edit/delivery_time/": PROTOCOLS,
        "/settings/categories/edit/hr/": CATEGORIES,
        "/settings/bases/edit/trade/": BASES,
        "/settings/governance/": GOVERNANCE,
        "/settings/automation/": AUTOMATION,
        "/settings/llm/": LLM,
    }
    for path, section in pages.items():
        before = section.load(shop.organization)
        saved(submit(web, path))
        assert section.load(shop.organization) == before


def test_it_starts_a_policy_from_the_faq_preset(web, organization):
    saved(submit(web, f"{NEW_POLICY}?preset=faq"))
    [policy] = POLICIES.load(organization)
    assert (policy.mode, policy.allowed_intents, policy.min_confidence) == ("auto_send_low_risk", ("faq", "qa"), 0.92)
    assert (policy.office_hours.days[-1], policy.office_hours.opens) == ("fri", "09:00")


def test_it_asks_before_a_preset_replaces_the_policy_of_the_first_run(web, organization):
    saved(web.post(reverse("setup-mode"), {"mode": "auto_draft"}))
    assert "This replaces the policy" in text_of(submit(web, f"{NEW_POLICY}?preset=suggestions", confirm=False))
    assert [policy.mode for policy in POLICIES.load(organization)] == ["auto_draft"]
    saved(submit(web, f"{NEW_POLICY}?preset=faq", name="faq"))
    assert [policy.key for policy in POLICIES.load(organization)] == ["faq"]


def test_it_never_turns_everything_off_when_one_category_was_meant(web, organization):
    assert "Choose a category" in text_of(submit(web, f"{NEW_POLICY}?preset=off"))
    assert POLICIES.load(organization) == []


def test_it_pins_a_policy_and_keeps_the_pin_through_a_new_name(web, shop):
    saved(submit(web, f"{NEW_POLICY}?preset=drafts", pinned_on=SUPPORT))
    saved(submit(web, reverse("settings-policy", args=[SUPPORT]), name="careful"))
    assert shop.mailbox.spec.pinned_policy == "careful"
    assert shop.receive(QUESTION)["mode"] == "auto_draft"
    saved(web.post("/settings/policies/edit/careful/", {"delete": "", "confirmed": ""}))
    assert shop.mailbox.spec.pinned_policy is None


def test_it_asks_before_sending_in_every_category(web, organization):
    asked = submit(web, NEW_POLICY, mode="auto_send_low_risk", confirm=False)
    assert "cannot be taken back" in text_of(asked)
    assert submit(web, NEW_POLICY, mode="auto_send_low_risk", confirmed="yes", confirm=False).status_code == 200
    assert POLICIES.load(organization) == []


@pytest.mark.parametrize(
    ("path", "values", "fault"),
    [
        (THE_POLICY, {"min_confidence": "0.92"}, "greater than or equal to 50"),
        (THE_POLICY, {"office_hours": "on", "office_hours__to": "25:00"}, "25:00 is not a time of day"),
        (THE_POLICY, {"office_hours": "on", "office_hours__days": []}, "Choose at least one day"),
        ("/settings/protocols/new/", {"name": "delivery_time", "replies": "Never."}, "already exists"),
        ("/settings/protocols/new/", {"name": "empty"}, "Write a reply"),
        (
            "/settings/protocols/new/",
            {"name": "x", "replies": ["A", "B"], "replies_language": ["en", "en"]},
            "same language",
        ),
        ("/settings/llm/", {"model": "gpt"}, "openai:NAME"),
        ("/settings/articles/import/", {"url": "ftp://shop.example"}, "begins with https://"),
    ],
)
def test_it_names_the_fault_and_saves_nothing(web, shop, path, values, fault):
    before = POLICIES.load(shop.organization), PROTOCOLS.load(shop.organization)
    assert fault in text_of(submit(web, path, **values))
    assert (POLICIES.load(shop.organization), PROTOCOLS.load(shop.organization)) == before


@pytest.mark.parametrize(
    ("sections", "obstacle"),
    [
        ({"automation": {"enabled": False}}, "Global automation is off"),
        ({"protocols": [DELIVERY | {"automated": False}]}, "No protocol is Automated"),
        ({"governance": {"max_mode": "auto_draft"}}, "Governance lowers the mode to Draft"),
        ({"governance": {"allowed_channels": ["imap"]}}, "no Maildir mailbox"),
        ({"mailboxes": []}, "no connected mailbox"),
    ],
)
def test_it_lists_what_stands_between_a_policy_and_a_send(web, shop, sections, obstacle):
    assert "not met" not in text_of(web.get(THE_POLICY))
    shop.configure(**sections)
    assert obstacle in text_of(web.get(THE_POLICY))


def test_it_lets_no_open_page_undo_a_pause(web, shop):
    web.post(reverse("pause-automation"))
    saved(submit(web, "/settings/automation/", prompt="Automate answers about delivery.", enabled="on"))
    assert not AUTOMATION.find(shop.organization).enabled
    assert "Covers replies about: delivery" in text_of(web.get("/settings/automation/"))


def test_it_resumes_a_paused_mailbox(web, shop):
    Mailbox.objects.update(paused_because="Another installation answers here.")
    saved(web.post(reverse("settings-mailbox-resume", args=[SUPPORT])))
    assert shop.receive(QUESTION)["delivery"] == "sent"


def test_it_keeps_a_base_that_a_mailbox_uses(web, shop):
    shop.configure(bases=[{"name": "trade"}], mailboxes=[shop.mailbox_config | {"bases": ["trade"]}])
    web.post("/settings/bases/edit/trade/", {"delete": ""})
    assert BASES.find(shop.organization, "trade")


def test_it_keeps_a_personal_mailbox_from_an_admin(web, shop, operator):
    shop.configure_mailbox(owner=operator.label)
    case = shop.receive(QUESTION)
    assert web.get(THE_MAILBOX).status_code == 404
    assert web.get(f"/settings/protocols/new/?from_reply={Reply.objects.get().pk}").status_code == 404
    assert shop.events(case["thread"])
    assert b"ai_suggestion_created" not in b"".join(web.get(reverse("audit-export")).streaming_content)


def test_it_begins_a_protocol_from_a_reply_without_its_greeting(web, shop, operator):
    shop.configure(policies=[{"mode": "auto_draft"}])
    shop.receive(f"Hi,\n\n{QUESTION}\n\nBest regards,\nAna", subject="Delivery time?")
    saved(submit(client_of(operator), f"/settings/protocols/new/?from_reply={Reply.objects.get().pk}", name="copy"))
    protocol = PROTOCOLS.find(shop.organization, "copy")
    assert (protocol.examples, protocol.replies, protocol.automated) == ((QUESTION,), {"en": ANSWER}, False)


def test_it_lets_no_operator_reword_what_goes_out_unread(shop, operator):
    refused = submit(client_of(operator), "/settings/protocols/edit/delivery_time/", replies=["Tomorrow.", "Morgen."])
    assert "mail.automaticReplies.manage" in text_of(refused)
    assert ANSWER in PROTOCOLS.find(shop.organization, "delivery_time").replies.values()


def test_it_lists_the_customers_who_were_told_an_older_version(web, shop):
    path, customer = "/settings/protocols/edit/delivery_time/", shop.receive(QUESTION)["from"]
    assert customer not in text_of(web.get(path))
    saved(submit(web, path, replies="It takes a week.", replies_language="en"))
    assert customer in text_of(web.get(path))
    assert ANSWER in text_of(web.get(path))


@pytest.mark.parametrize("key", ["https://shop.example/help/?a=1#b", "..", "new", "größe ~41 %2F"])
def test_it_edits_an_article_whatever_its_id(web, admin, key):
    save_article(admin, ArticleSpec(id=key, title="Returns", body="30 days."))
    saved(submit(web, reverse("settings-article", args=[key]), body="60 days.\r\nFree.", internal="on"))
    assert list(Article.objects.values_list("key", "body", "internal")) == [(key, "60 days.\nFree.", True)]


def test_it_imports_all_uploads_or_none(web):
    def upload(*names):
        return submit(
            web, "/settings/articles/import/", uploads=[SimpleUploadedFile(name, b"# Hi\n\nText.") for name in names]
        )

    assert "broken.pdf is damaged" in text_of(upload("good.md", "broken.pdf"))
    assert not Article.objects.exists()
    saved(upload("good.md", "other.txt"))
    assert Article.objects.count() == 2


def test_it_tests_an_llm_unsaved_and_never_shows_its_key_again(web, organization, settings):
    settings.ALLOW_PRIVATE_HOSTS = True
    with ScriptedLlm() as llm:
        assert "answered in" in text_of(submit(web, "/settings/llm/", **llm.config(), api_key="sk-secret", test=""))
        assert LLM.find(organization) is None
        saved(submit(web, "/settings/llm/", **llm.config(), api_key="sk-secret"))
        page = web.post(reverse("settings-llm-exam"), follow=True)
    assert "It passed the exam" in text_of(page)
    assert llm.calls[-1].headers["authorization"] == "Bearer sk-secret"
    assert b"sk-secret" not in page.content


def test_it_shows_the_whole_decision_in_the_playground_and_stores_nothing(web, shop):
    page = text_of(web.post(reverse("playground"), {"text": REFUND}))
    assert "This always needs a person" in page
    assert (shop.cases(), shop.smtp.received) == ([], [])


def test_it_exports_the_filtered_audit_with_formulas_as_text(web, admin):
    admin.member.user.email = "=cmd|calc@shop.example"
    audit.record(admin, "article_saved", None, article="a;=1+1")
    audit.record(admin, "other")
    export = b"".join(web.get(reverse("audit-export"), {"event": "article_saved"}).streaming_content)
    [row] = csv.DictReader(io.StringIO(export.decode("utf-8-sig")))
    assert (row["actor"], row["metadata"]) == ("'=cmd|calc@shop.example", '{"article": "a;\'=1+1"}')


def test_it_pages_through_the_audit_without_a_gap(web, admin):
    for number in range(130):
        audit.record(admin, "counted", None, number=f"n{number}.")
    first = web.get(reverse("audit"))
    pages = text_of(first) + text_of(web.get(reverse("audit"), {"before": first.context["older"]}))
    assert [pages.count(f"n{number}.") for number in range(130)] == [1] * 130


def test_it_keeps_a_variable_that_a_protocol_uses(web, shop):
    protocol = DELIVERY | {"replies": {"en": "It takes {{days}} days."}}
    shop.configure(variables=[{"name": name, "value": "2"} for name in ("days", "spare")], protocols=[protocol])

    web.post("/settings/variables/edit/spare/", {"delete": ""})
    refused = web.post("/settings/variables/edit/days/", {"delete": ""}, follow=True)

    assert "days is still in use by the protocol delivery_time" in text_of(refused)
    assert [each.name for each in VARIABLES.load(shop.organization)] == ["days"]
