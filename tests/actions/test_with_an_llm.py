import pytest

from tests.actions.orders import CHANGE, DONE, MOVE, NEW_ADDRESS, STATUS, WHERE, proven
from tests.support.letters import DELIVERY, QUESTION
from tests.support.llm import Raw, answered, reading
from tests.support.shop import failed

OWN = MOVE.format("#W1000001")
INSTRUCTED = STATUS | {"replies": {}, "instructions": "Tell them the status of their order."}


@pytest.fixture
def llm(llm, shop):
    shop.configure(llm=llm.config())
    return llm


def moving(*requests, **arguments):
    given = [{"name": name, "value": value} for name, value in arguments.items()]
    return reading(answered("protocol:change_address"), *requests, arguments=given)


@pytest.mark.parametrize("source", ["protocol:order_status", "lookup:order"])
def test_it_shows_the_llm_the_lookup_that_it_writes_from(shop, llm, orders, source):
    shop.configure(protocols=[INSTRUCTED])
    llm.script["read"] = reading(answered(source, "Your order is still pending.", ["order.status: pending"]))
    case = shop.receive(proven(WHERE.format("#W1000001")))
    assert (case["outcome"], llm.kinds, len(orders.seen)) == ("send", ["read", "check"], 2), failed(case)
    assert "order.status: pending" in llm.calls[0].text


def test_it_shows_the_llm_nothing_of_another_customers_order(shop, llm):
    shop.configure(protocols=[INSTRUCTED])
    llm.script["read"] = reading(answered("protocol:order_status", "It is on its way.", ["status of their order"]))
    case = shop.receive(proven(WHERE.format("#W2000001")))
    assert case["outcome"] == "draft" and "on its way" not in case["reply"]
    assert not [call for call in llm.calls if "Kayak" in call.text]


def test_it_uses_a_value_that_the_llm_copied_from_the_message(shop, llm, orders):
    llm.script["read"] = moving(address=NEW_ADDRESS.lower())
    assert shop.receive(proven(OWN.replace(NEW_ADDRESS, NEW_ADDRESS.lower())))["outcome"] == "send"
    assert orders.changes[0].body == {"address": NEW_ADDRESS.lower()}


def test_it_drops_values_that_the_llm_invents(shop, llm, orders):
    llm.script["read"] = moving(order_number="#W1000001", address=NEW_ADDRESS)
    assert shop.receive(proven("Can you send my order to another address?"))["outcome"] == "draft"
    assert not orders.changes


def test_it_withholds_the_llms_word_that_something_was_done(shop, llm):
    shop.configure(protocols=[CHANGE | {"instructions": "Confirm the change.", "actions": ["redirect"]}])
    llm.script["read"] = reading(answered("protocol:change_address", "All sorted for you.", ["Confirm the change"]))
    assert "sorted" not in shop.receive(proven(OWN))["reply"]


def test_it_runs_no_action_when_the_llm_fails(shop, llm, orders):
    llm.script["read"] = Raw(400)
    assert DONE not in shop.receive(proven(OWN))["reply"] and not orders.changes


@pytest.mark.parametrize("allows", [True, False])
def test_it_asks_the_prompts_judge_once_and_before_the_action(shop, llm, orders, allows):
    automation = {"enabled": True, "prompt": "Automate delivery questions."}
    shop.configure(automation=automation, protocols=[CHANGE, DELIVERY | {"automated": False}])
    llm.script.update(read=moving(answered("protocol:delivery_time")), judge={"reason": "So.", "allows": allows})
    case = shop.receive(proven(f"{OWN} {QUESTION}"))
    assert (case["outcome"] == "send", len(orders.changes), llm.kinds) == (allows, allows, ["read", "judge"])
    assert "pending" not in llm.calls[-1].text
