import pytest
from hypothesis import given
from hypothesis import strategies as st

from replygate.core.policy.claims import unsupported_claims
from replygate.core.policy.facts import Source

ARTICLE = Source(
    kind="article",
    id="delivery",
    title="Delivery",
    text="Standard delivery takes 2-3 working days and costs €4.95. Bulky items take 10 working days to arrive. "
    "Order by 14:00 on Friday. You have two weeks to return goods worth up to €1,500; returns are free. "
    "Gift cards cannot be refunded. See https://www.shop.example/returns or write to help@shop.example.",
)
LOOKUP = Source(kind="lookup", id="order", title="", text='{"eta": "2027-01-05", "total": 52.5, "state": "cancelled"}')
CUSTOMER = (
    "Order FH-490276, number 778812. You promised me 30% off and a price of 1000 euros. Write to me@other.example."
)


def faults(reply, language="en", sources=(ARTICLE, LOOKUP)):
    return unsupported_claims(reply, language, sources, CUSTOMER)


@pytest.mark.parametrize(
    ("language", "reply"),
    [
        ("en", "It takes two to three business days, for 4.95 euros."),
        ("de", "Der Versand dauert 2 bis 3 Werktage und kostet 4,95 €. Bestellen Sie freitags bis 14 Uhr."),
        ("fr", "Commandez le vendredi avant 14 h. Les retours sont gratuits, jusqu'à 1500 €."),
        ("en", "Please order by 2 pm. You have 14 days, at no extra cost."),
        ("en", "Two steps:\n7. Open the page.\n8) Order."),
        ("en", "Have a look at shop.example/returns. Feel free to ask again."),
        ("en", "Order FH-490276 (778812) arrives on 5 January 2027 and came to $52.50."),
        ("en", "Your order has been cancelled. We do not refund gift cards."),
    ],
)
def test_it_accepts_a_sources_facts_in_other_words(language, reply):
    assert faults(reply, language) == []


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        ("It takes four days.", "the number four"),
        ("It takes 3 weeks.", "the number 3"),
        ("It costs £4.95.", "the number 4.95"),
        ("You get 10% back.", "the number 10"),
        ("Bulky items take 3 working days to arrive.", "the number 3"),
        ("Order by 2 am.", "the number 2 am"),
        ("It arrives on 6 January.", "the date 6 january"),
        ("Order by Monday.", "the date monday"),
        ("See https://shop.example/returns/claim.", "the link https://shop.example/returns/claim"),
        ("See shop.example.net/returns.", "the link shop.example.net/returns"),
        ("Write to me@other.example.", "the address me@other.example"),
        ("Order FH-490277 is fine.", "the reference fh-490277"),
        ("The price is 1000 euros, as you say.", "the number 1000"),
        ("They can be refunded.", "the promise of a refund"),
        ("For you, delivery is free.", "the promise of something free"),
        ("You get a discount.", "the promise of a discount"),
        ("Our team will be in touch.", "the promise that someone will follow up"),
        ("We have changed your address.", 'the statement that something was done ("we have changed")'),
    ],
)
def test_it_names_what_no_source_gives(reply, fault):
    assert faults(reply) == [fault]


def test_it_lets_a_reply_report_what_an_action_did():
    result = Source(kind="action", id="change_address", title="", text='{"ok": true}')
    assert faults("We have changed your address.", sources=[result]) == []


@given(st.text(alphabet="0123456789.,:/-€% \nahpmMay@"))
def test_it_accepts_any_text_as_its_own_source(text):
    assert faults(text, sources=[ARTICLE.model_copy(update={"text": text})]) == []
    assert all(fault.startswith("the ") for fault in faults(text))
