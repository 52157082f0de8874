"""Finding arguments in a message, and keeping them text in a request."""

import json
from datetime import date
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replygate.core.calling.arguments import CustomerWords, find_argument
from replygate.core.calling.endpoint import ArgumentSpec, EndpointSpec
from replygate.core.calling.requests import CallError, build_request

MILL = "12 Mill Lane, Leeds LS1 4AB"
ORDER = {"examples": ["#W1234567"]}
ADDRESS = {"type": "address"}


def found(argument, text, picked=(), earlier=()):
    return find_argument(ArgumentSpec(name="it", **argument), CustomerWords(text, date(2027, 6, 1), earlier), picked)


@pytest.mark.parametrize(
    ("argument", "text", "value"),
    [
        (ORDER, "order w2611340, please", "#W2611340"),
        (ORDER, "#W2611340 (that is W2611340)", "#W2611340"),
        (ORDER, "#W2611340 or #W2611341", ""),
        (ORDER, "#W26113409 or https://shop.example/W2611340", ""),
        ({"examples": "#1042"}, "I paid 1299.00 for order 2210 on 2027-01-05.", "#2210"),
        ({"examples": "K7X9QP"}, "Please cancel booking ab12cd", "AB12CD"),
        ({"type": "number", "after": "quantity"}, "Order 1042, quantity: 3", "3"),
        ({"type": "number"}, "Make it 2, not 3", ""),
        ({"type": "date"}, "Move it to 5 March.", "2028-03-05"),
        ({"type": "date"}, "Bitte am 03.04.2028", "2028-04-03"),
        ({"type": "date"}, "Move it to 3/4/2028.", ""),
        ({"type": "choice", "choices": "red, blue"}, "I ordered the BLUE one", "blue"),
        ({"type": "choice", "choices": "red, blue"}, "Blue instead of red", ""),
        ({"type": "text", "after": "note"}, 'Add this note: "Happy birthday"\nThanks', "Happy birthday"),
        (ADDRESS, f"Please send it to {MILL}. Thanks!", MILL),
        (ADDRESS, f"Could you ship it to {MILL} instead?", MILL),
        (ADDRESS, "My new address is:\n\n12 Mill Lane\nLeeds LS1 4AB\nKind regards\nAna", MILL),
        (ADDRESS, f"Change it from 3 Park Road, York YO1 7HH to {MILL}.", MILL),
        (ADDRESS, f"It is going to 3 Park Road, York YO1 7HH. Please send it to {MILL}.", MILL),
        (
            ADDRESS,
            "Send it to 986 Sunset Dr., Suite 259, Denver, CO 80279",
            "986 Sunset Dr., Suite 259, Denver, CO 80279",
        ),
        (ADDRESS, "Bitte ändern Sie die Adresse auf Hauptstr. 5, 10115 Berlin.", "Hauptstr. 5, 10115 Berlin"),
        (ADDRESS, "Ma nouvelle adresse est 8 rue de la Paix, 75002 Paris.", "8 rue de la Paix, 75002 Paris"),
        (ADDRESS, f"Please change the address. It is currently {MILL}.", ""),
        (ADDRESS, f"Please change it, my old address is {MILL}.", ""),
        (ADDRESS, f"Please don't send it to {MILL}.", ""),
        (ADDRESS, f"Send it to {MILL} or send it to 3 Park Road, York YO1 7HH.", ""),
        (ADDRESS, f"Send it to {MILL} or 3 Park Road, York YO1 7HH.", ""),
        (ADDRESS, f"Send it to {MILL} (flat 2, top bell).", ""),
        (ADDRESS, f"Send it to {MILL}, second floor.", ""),
        (ADDRESS, "Please send it to 12 Mill Lane.", ""),
    ],
)
def test_it_finds_one_clear_value_or_none(argument, text, value):
    assert found(argument, text) == value


def test_it_takes_only_a_reference_from_earlier_mail():
    earlier = [f"Please send #W2611340 to {MILL}."]
    assert (found(ORDER, "Any news?", earlier=earlier), found(ADDRESS, "Again", [MILL], earlier)) == ("#W2611340", "")


@settings(max_examples=200)
@given(st.text(max_size=30), st.sampled_from([ORDER, ADDRESS, {"type": "text"}, {"type": "number"}, {"type": "date"}]))
def test_it_takes_nothing_from_an_llm_that_the_customer_did_not_write(picked, argument):
    assert found(argument, "Hello", [picked]).casefold() in ("", "hello")


ENDPOINT = EndpointSpec(
    name="note",
    kind="action",
    url="https://shop.example/notes/{{text}}/add?text={{text}}&mode=safe",
    headers={"X-Note": "{{text}}"},
    body={"note": ["{{text}}"], "count": "{{count}}", "mode": "safe"},
    arguments=[{"name": "text", "type": "text"}, {"name": "count", "type": "number"}],
)
AWKWARD = st.sampled_from(
    ["/", "..", "?", "&mode=x", "#", '", "mode": "x', "\r\n", "{{secret}}", "%2F", "\\", "é", " "]
)


@settings(max_examples=300)
@given(st.lists(AWKWARD | st.text(min_size=1, max_size=3), min_size=1, max_size=5).map("".join))
def test_it_keeps_a_value_text_in_the_url_a_header_and_the_body(text):
    values = {"text": text, "count": "2", "secret": "hush"}
    if text in (".", "..") or not text.isprintable():
        with pytest.raises(CallError):
            build_request(ENDPOINT, values)
        return
    request = build_request(ENDPOINT, values)
    url = urlsplit(request.url)
    assert (url.netloc, [unquote(part) for part in url.path.split("/")]) == ("shop.example", ["", "notes", text, "add"])
    assert parse_qs(url.query) == {"text": [text], "mode": ["safe"]}
    assert json.loads(request.body) == {"note": [text], "count": 2, "mode": "safe"}
    assert request.headers["x-note"] == text
