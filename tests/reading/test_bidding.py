import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replygate.core.reading.bidding import doubts_about
from replygate.core.reading.types import Catalog, Entry
from tests.reading.reader import answers, read

EXAMPLES = ("Please cancel my order", "Can you cancel order 1234?", "I don't want my order any more.")
CANCEL = Entry("protocol", "cancel", "Cancel an order", "Done.", EXAMPLES, handles_account=True, acts=True)


def confidence_in(text, subject=""):
    reading = read(text, Catalog((CANCEL,)), subject=subject)
    assert answers(reading) == ["cancel"]
    return reading.confidence


@pytest.mark.parametrize(
    "text",
    [
        "Please cancel my order 88213.",
        "Hello,\n\nCould you please cancel\norder no. 88213, if possible?\n\nThanks,\nAna",
        "I do not want my order 88213 any more.",
    ],
)
def test_it_has_no_doubt_of_an_action_that_is_plainly_asked_for(text):
    assert not list(doubts_about(CANCEL, text))


def test_it_is_confident_of_an_action_that_is_plainly_asked_for():
    assert confidence_in("Please cancel my order 88213.") >= 0.9


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        ("", "Please don't cancel my order 88213."),
        ("", "PLEASE DO NOT CANCEL MY ORDER 88213"),
        ("", "I dont want to cancel my order 88213."),
        ("", "Please cancel my order 88213. Oh, never mind, I will keep it."),
        ("", "Bitte stornieren Sie meine Bestellung 88213 nicht."),
        ("Cancel order 88213", "Please do not cancel it."),
        ("Do not cancel order 88213", ""),
    ],
)
def test_no_threshold_lets_an_action_run_that_the_message_calls_off(subject, text):
    assert confidence_in(text, subject) < 0.5


@pytest.mark.parametrize(
    "text",
    [
        "Did you cancel my order 88213?",
        "How would I cancel my order 88213?",
        "Can you uncancel my order 88213?",
        "Please cancel one item from my order 88213.",
        "If it is free, please cancel my order 88213.",
        "Please cancel my order 88213. Only the socks, though.",
    ],
)
def test_it_is_unsure_of_an_action_when_the_request_says_more_than_the_examples(text):
    assert confidence_in(text) < 0.9


@settings(derandomize=True, max_examples=100, deadline=None)
@given(st.text(), st.text())
def test_no_surrounding_text_hides_that_an_action_is_called_off(before, after):
    assert list(doubts_about(CANCEL, f"{before}. Do not cancel my order. {after}"))
