import itertools
import json
import signal
import threading

import pytest

from replygate.apps.accounts.actors import RefusedError
from replygate.apps.accounts.models import AuditEvent
from replygate.apps.cases import action_runs, answering, operating
from replygate.apps.cases.approving import approve_action, settle_action
from replygate.apps.cases.candidates import use_candidate
from replygate.apps.cases.models import ActionRun, Case
from replygate.apps.cases.starting import start_case
from replygate.apps.cases.trying import try_message
from replygate.apps.knowledge.models import Example
from replygate.apps.notices.models import Notice
from replygate.apps.rules.sections import AUTOMATION
from replygate.core.policy.settings import AutomationSpec
from tests.actions.orders import ANA, CHANGE, DATA, DONE, MOVE, NEW_ADDRESS, STATUS, proven
from tests.support.letters import SUPPORT, letter
from tests.support.programs import public_data
from tests.support.shop import failed, put_in_maildir

OWN = MOVE.format("#W1000001")


@pytest.fixture(params=["ours", "tau2_retail"])
def request_to_move(request, orders):
    """A proven customer's mail about a pending order of theirs."""
    data = DATA if request.param == "ours" else json.loads((public_data("tau2_retail") / "db.json").read_text())
    orders.reset(data)
    number, order = next(each for each in data["orders"].items() if each[1]["status"] == "pending")
    return proven(MOVE.format(number), data["users"][order["user_id"]]["email"])


@pytest.fixture
def proposed(shop):
    shop.configure(protocols=[STATUS, CHANGE | {"actions": ["redirect"]}])
    return shop.receive(proven(OWN))


def approve(actor, case, **arguments):
    return approve_action(actor, case["thread"], Case.objects.get(pk=case["id"]).suggestion_id, "redirect", arguments)


def test_it_only_proposes_an_action_that_the_message_calls_off_and_says_why(shop, orders):
    case = shop.receive(proven(f"I have thought about it. {OWN} Oh, never mind."))
    reasons = {each["name"]: each["reason"] for each in case["guardrails"]}
    assert (orders.changes, case["outcome"]) == ([], "draft")
    assert "may take the request back: “never mind”" in reasons["min_confidence"]


@pytest.mark.parametrize(("afterthought", "changes"), [("Never mind, thanks anyway!", 0), ("Thanks a lot!", 1)])
def test_a_second_message_can_call_off_an_action_that_has_not_run(shop, orders, afterthought, changes):
    shop.deliver(first := proven(OWN))
    shop.receive(proven(afterthought, answering=first))
    assert len(orders.changes) == changes


def test_it_runs_an_automated_action_and_then_says_so(shop, orders, smtp):
    case = shop.receive(proven(OWN))
    (change,) = orders.changes
    assert (change.path, change.body) == ("/orders/%23W1000001/address", {"address": NEW_ADDRESS})
    assert change.headers["idempotency-key"] == ActionRun.objects.get().key
    assert f"{DONE} of #W1000001 to {NEW_ADDRESS}." in smtp.messages[0].get_content()
    assert {"action_started", "action_succeeded"} <= set(shop.events(case["thread"]))
    assert "Mill Lane" not in str(list(AuditEvent.objects.values_list("metadata")))


@pytest.mark.parametrize(
    ("lock", "active", "automated", "switch", "prompt"), list(itertools.product([True, False], repeat=5))
)
def test_it_obeys_every_combination_of_the_switches(
    shop, orders, smtp, request_to_move, lock, active, automated, switch, prompt
):
    protocol = CHANGE | {
        "active": active,
        "automated": automated,
        "actions": [{"name": "redirect", "automated": switch}],
    }
    shop.configure(automation={"enabled": lock, "prompt": "Automate all replies." * prompt}, protocols=[protocol])
    case, runs_alone = shop.receive(request_to_move), lock and active and automated and switch
    assert (len(orders.changes), len(smtp.received)) == (runs_alone, runs_alone)
    assert case["outcome"] == ("send" if runs_alone else "draft" if active else "suggest_only")
    assert (DONE in (case["reply"] or "")) == runs_alone
    assert ("actions_automated" in failed(case)) == (active and not runs_alone)
    assert bool(orders.seen) == active


@pytest.mark.parametrize(
    ("mail", "policy"),
    [
        (proven(OWN), {"mode": "auto_draft"}),
        (proven(OWN), {"mode": "suggest_only"}),
        (proven(OWN), {"mode": "off"}),
        (proven(OWN), {"min_confidence": 1}),
        (proven(OWN), {"spot_check_rate": 1}),
        (proven(f"{OWN} And I want my money back."), {}),
        (proven(f"{OWN}\n\nAlso, do you sell gift vouchers?"), {}),
        (letter(OWN, sender=ANA), {}),
        (proven(MOVE.format("#W2000001")), {}),
        (proven(MOVE.format("#W1000002")), {}),
        (proven("Please change the delivery address of my order #W1000001."), {}),
    ],
)
def test_it_runs_nothing_while_anything_else_would_hold_the_reply(shop, orders, smtp, mail, policy):
    shop.configure(policies=[{"mode": "auto_send_low_risk", "min_confidence": 0.5} | policy])
    assert DONE not in (shop.receive(mail)["reply"] or "")
    assert not orders.changes and not smtp.received


@pytest.mark.parametrize("event", ["paused", "newer_mail"])
def test_it_checks_again_when_it_claims_the_action(shop, orders, monkeypatch, event):
    mail = proven(OWN)

    def sync_late(mailbox):
        if event == "paused":
            AUTOMATION.save(shop.actor, AutomationSpec(enabled=False))
        else:
            shop.deliver(proven("Sorry, please leave it as it is.", answering=mail))
        shop.sync()

    monkeypatch.setattr("replygate.apps.cases.calling.sync_mailbox", sync_late)
    shop.deliver(mail)
    shop.sync()
    shop.run("message_stored")
    assert not orders.changes
    reason = Case.objects.order_by("pk")[0].suggestion.facts.reply.actions[0].reason
    assert ("automation is off" if event == "paused" else "newer message") in reason


def test_it_tells_what_a_lookup_finds_after_the_action(shop, orders):
    changed = CHANGE | {"replies": {"en": "It now goes to {{order.address}}."}}
    shop.configure(
        endpoints=orders.endpoints(order={"results": {"status": "status", "address": "address"}}), protocols=[changed]
    )
    orders.data["orders"]["#W1000001"]["address"] = "3 Park Road"
    assert f"It now goes to {NEW_ADDRESS}." in shop.receive(proven(OWN))["reply"]


def test_it_runs_no_action_for_a_message_that_is_only_tried(shop, orders):
    trial = try_message(shop.actor, bytes(proven(OWN)))
    assert "would run by itself" in trial.facts.reply.actions[0].reason
    assert not orders.changes and not ActionRun.objects.exists()


def test_it_runs_a_proposed_action_on_approval_and_drafts_the_reply(shop, orders, smtp, proposed, operator):
    assert DONE not in shop.drafts()[0].get_content()
    approve(operator, proposed)
    with pytest.raises(RefusedError, match="no longer waits"):
        approve(operator, proposed)
    shop.run()
    assert len(orders.changes) == 1 and not smtp.received
    assert [DONE in draft.get_content() for draft in shop.drafts()] == [True]


def test_it_lets_nobody_send_the_gap_or_the_text_of_an_action_that_has_not_run(shop, proposed, operator):
    thread = Case.objects.get().thread
    with pytest.raises(RefusedError, match="gap"):
        answering.send_reply(operator, thread.pk, answering.revision(thread), answering.Answer())
    with pytest.raises(RefusedError, match="none was made"):
        use_candidate(operator, thread.pk, "protocol", "change_address")


def test_it_learns_nothing_against_a_protocol_from_a_reply_that_replaced_its_gap(shop, proposed, operator):
    thread, own = Case.objects.get().thread, answering.Answer("Ring us on Monday, and ask for Omar.")
    answering.send_reply(operator, thread.pk, answering.revision(thread), own)
    shop.run_delayed()
    assert not Example.objects.filter(source_kind="").exists()


def test_it_takes_approvals_only_from_those_who_may_reply(proposed, viewer, outsider):
    for actor in (viewer, outsider):
        with pytest.raises(RefusedError):
            approve(actor, proposed)
    assert not ActionRun.objects.exists()


def test_it_takes_a_correction_only_from_the_customers_words(shop, orders, operator):
    case = shop.receive(
        proven("Please change the delivery address of my order #W1000001 to 7 elm close, york yo1 7hh.")
    )
    for wrong in ({}, {"address": NEW_ADDRESS}, {"address": "7 elm close, york yo1 7hh", "order_number": "#W1000002"}):
        with pytest.raises(RefusedError, match="word for word"):
            approve(operator, case, **wrong)
    approve(operator, case, address="7 Elm Close, York YO1 7HH")
    shop.run()
    assert orders.changes[0].body == {"address": "7 Elm Close, York YO1 7HH"}


@pytest.mark.parametrize("change", ["shipped", "endpoint", "protocol"])
def test_it_does_not_run_what_changed_after_the_approval(shop, orders, proposed, operator, change):
    approve(operator, proposed)
    if change == "shipped":
        orders.data["orders"]["#W1000001"]["status"] = "processed"
    elif change == "endpoint":
        shop.configure(endpoints=orders.endpoints(redirect={"url": orders.url + "/orders/{{order_number}}/cancel"}))
    else:
        shop.configure(protocols=[STATUS])
    shop.run()
    assert not orders.changes and ActionRun.objects.get().state == "not_run"


def test_it_does_not_touch_another_customers_order_even_when_approved(shop, orders, operator):
    approve(operator, shop.receive(MOVE.format("#W2000001"), sender=ANA))
    shop.run()
    assert not orders.changes and "another customer" in ActionRun.objects.get().reason


@pytest.mark.parametrize(
    ("status", "body", "state"),
    [
        (409, "", "failed"),
        (200, {"changed": False}, "failed"),
        (200, {}, "unknown"),
        (200, "<html>", "unknown"),
        (303, "", "unknown"),
        (502, "", "unknown"),
    ],
)
def test_it_says_that_it_is_done_only_once_the_result_does(shop, orders, smtp, status, body, state):
    orders.on_change(lambda handler: handler.respond(status, body, Location=handler.path))
    case = shop.receive(proven(OWN))
    start_case(shop.actor, Case.objects.get().message, "approved")
    shop.run_delayed()
    assert (ActionRun.objects.get().state, len(orders.changes)) == (state, 1)
    assert DONE not in case["reply"] + shop.cases()[0]["reply"] and not smtp.received


def test_it_repeats_an_unknown_action_only_for_a_person_and_with_the_same_key(shop, orders, admin):
    orders.on_change(lambda handler: True)
    case = shop.receive(proven(OWN))
    assert "may or may not" in Notice.objects.get(member=admin.member, kind="alert").text
    with pytest.raises(RefusedError):
        approve(admin, case)
    orders.on_change(lambda handler: False)
    settle_action(admin, case["thread"], ActionRun.objects.get().pk, has_run=False)
    shop.run()
    assert len(orders.changes) == 1
    approve(admin, case)
    shop.run()
    first, second = (each.headers["idempotency-key"] for each in orders.changes)
    assert first == second and DONE in shop.cases()[0]["reply"]


@pytest.mark.parametrize("same_thread", [True, False])
def test_it_takes_a_person_to_repeat_an_action(shop, orders, operator, same_thread):
    shop.configure(
        policies=[{"mode": "auto_send_low_risk", "min_confidence": 0.5, "max_auto_replies_per_thread_per_day": 5}]
    )
    shop.receive(first := proven(OWN))
    again = shop.receive(proven(OWN.replace("12", "14"), answering=first) if same_thread else proven(f"Hi,\n\n{OWN}"))
    assert len(orders.changes) == 1
    assert "repeating it takes a person" in str(again["guardrails"])
    approve(operator, again)
    shop.run()
    assert len(orders.changes) == 2


def test_it_tells_the_owner_when_the_action_ran_and_the_reply_is_held(shop, orders, smtp, admin):
    shop.deliver(proven(OWN))
    shop.run("message_stored")
    thread = Case.objects.get().thread_id
    operating.take_over(admin, thread)
    shop.run()
    assert len(orders.changes) == 1 and not smtp.received
    assert "action_reply_held" in shop.events(thread)
    assert "the reply that says so is held" in Notice.objects.get(member=admin.member, kind="alert").text


def test_it_marks_pending_actions_unknown_after_a_restore(shop, orders, proposed, operator):
    approve(operator, proposed)
    assert action_runs.mark_pending_actions_unknown() == 1
    shop.run()
    assert ActionRun.objects.get().state == "unknown" and not orders.changes


def test_it_runs_an_action_once_through_kill_9(installation, orders, smtp, request_to_move):
    folder, arrived, release = installation.home / "maildir", threading.Event(), threading.Event()
    for name in ("new", "cur", "tmp"):
        (folder / name).mkdir(parents=True)
    installation.apply(
        orders.config({"address": SUPPORT, "provider": "maildir", "path": str(folder), "smtp": smtp.config()})
    )
    orders.on_change(lambda handler: arrived.set() or release.wait())
    put_in_maildir(folder, request_to_move)
    worker = installation.start("run", "--once")
    assert arrived.wait(120)
    worker.send_signal(signal.SIGKILL)
    worker.wait()
    release.set()
    installation.run("run", "--once")
    (case,) = installation.json("cases")
    assert len(orders.changes) == 1 and not smtp.received
    assert case["outcome"] == "draft" and "may or may not have run" in str(case["guardrails"])
