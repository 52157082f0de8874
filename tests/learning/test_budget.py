"""The error budget, spot checks and demotion, through the real pipeline."""

import pytest

from replygate.apps.accounts.actors import ForbiddenError, NotFoundError
from replygate.apps.cases.models import Demotion, Reply, Suggestion
from replygate.apps.jobs.queue import enqueue
from replygate.apps.knowledge.models import Example
from replygate.apps.learning.advisor import advice_as_json
from replygate.apps.learning.demotions import resume
from replygate.apps.learning.reviews import TEXT_AT_FAULT, mark_wrong
from replygate.apps.notices.models import Notice
from tests.learning.helpers import add_reviews, send
from tests.support.letters import DELIVERY, PAYMENT, SEND_POLICY, letter
from tests.support.llm import ScriptedLlm
from tests.support.shop import failed, run_jobs

# A low threshold, so that the budget alone holds a reply, whatever the calibration learns.
POLICY = SEND_POLICY | {"error_budget": 0.02, "min_confidence": 0.5}
ENOUGH = 224


@pytest.fixture
def certified(shop, admin):
    shop.configure(policies=[POLICY])
    shop.receive()
    add_reviews(shop, ENOUGH)
    assert shop.receive()["delivery"] == "sent"
    return shop


@pytest.fixture(autouse=True)
def earlier_right_replies(shop):
    """With wrong ones alone to learn from, the confidence would fall below any threshold."""
    Example.objects.bulk_create(
        Example(organization=shop.organization, estimate=0.99, was_right=True) for _ in range(5)
    )


def mark(actor, case):
    mark_wrong(actor, case["thread"], Reply.objects.get(thread=case["thread"]).pk, TEXT_AT_FAULT)


def look_at_settings():
    enqueue("notice_changed_settings", None)
    run_jobs("notice_changed_settings")


def alerts():
    return list(Notice.objects.filter(kind="alert").values_list("text", flat=True))


def test_it_sends_only_where_and_once_reviews_show_the_budget_met(shop, operator):
    shop.configure(policies=[POLICY])
    shop.receive()
    add_reviews(shop, ENOUGH - 1)
    held = shop.receive()
    assert failed(held) == {"error_budget"}
    send(shop, operator, held)
    assert shop.receive()["outcome"] == "send"
    assert failed(shop.receive("Can I pay by PayPal?")) == {"error_budget"}
    assert shop.cases()[0]["delivery"] is None


def test_it_counts_no_review_of_a_reply_that_could_not_have_gone_alone(shop, operator):
    shop.configure(policies=[POLICY])
    send(
        shop, operator, shop.receive("How long does delivery take? And I want my money back."), "We will look into it."
    )
    shop.receive()
    assert Suggestion.objects.latest("pk").facts.evidence[0].reviews == 0


def test_it_holds_a_spot_check_and_counts_its_review(shop, operator):
    shop.configure(policies=[SEND_POLICY | {"spot_check_rate": 1}])
    case = shop.receive()
    assert failed(case) == {"spot_check"}
    send(shop, operator, case)
    assert advice_as_json(operator)["protocols"][0]["reviews"] == 1


def test_it_demotes_after_wrong_sends_stops_the_queue_and_waits_for_a_person(certified, admin, operator, smtp):
    shop = certified
    add_reviews(shop, 500)
    sent = [shop.receive() for _ in range(4)]
    shop.deliver(letter())
    shop.run("message_stored")
    assert shop.cases()[-1]["delivery"] == "queued"
    for case in sent:
        assert not alerts()
        mark(operator, case)
    shop.run()
    assert (failed(shop.cases()[-1]), len(smtp.messages)) == ({"error_budget"}, 5)
    assert alerts() == ["delivery_time went back to drafts. 4 of 4 recently reviewed replies were wrong."]

    demotion = Demotion.objects.get()
    with pytest.raises(ForbiddenError):
        resume(operator, demotion.pk)
    resume(admin, demotion.pk)
    assert failed(shop.receive()) == {"error_budget"}, "the reviews from before it turned no longer count"
    add_reviews(shop, ENOUGH)
    assert shop.receive()["outcome"] == "send"


def test_it_demotes_without_a_budget_too(shop, admin):
    shop.configure(policies=[SEND_POLICY | {"min_confidence": 0.5}])
    for case in [shop.receive() for _ in range(4)]:
        mark(admin, case)
    assert failed(shop.receive()) == {"error_budget"}
    resume(admin, Demotion.objects.get().pk)
    assert shop.receive()["outcome"] == "send"


def test_it_starts_again_when_the_text_changes_and_never_resumes_by_itself(certified, admin):
    shop = certified
    shop.configure(protocols=[DELIVERY | {"replies": {"en": "Orders arrive in 9 working days."}}, PAYMENT])
    assert failed(shop.receive()) == {"error_budget"}
    look_at_settings()
    look_at_settings()
    assert len(alerts()) == 1
    assert "text has changed" in alerts()[0]
    add_reviews(shop, ENOUGH, version=2)
    assert failed(shop.receive()) == {"error_budget"}
    resume(admin, Demotion.objects.get().pk)
    look_at_settings()
    assert shop.receive()["outcome"] == "send"


def test_it_starts_again_when_the_model_changes(certified):
    with ScriptedLlm() as llm:
        certified.configure(llm=llm.config())
        look_at_settings()
    assert "model has changed" in alerts()[0]
    assert advice_as_json(certified.actor)["protocols"][0]["reviews"] == 0


def test_it_lets_a_text_change_where_no_budget_is_named(shop, admin):
    shop.receive()
    shop.configure(protocols=[DELIVERY | {"replies": {"en": "Orders arrive in 9 working days."}}, PAYMENT])
    look_at_settings()
    assert (shop.receive()["outcome"], alerts()) == ("send", [])


def test_it_lets_only_an_operator_of_the_organization_mark_a_reply(shop, viewer, outsider):
    case = shop.receive()
    with pytest.raises(ForbiddenError):
        mark(viewer, case)
    with pytest.raises(NotFoundError):
        mark(outsider, case)
