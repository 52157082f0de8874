"""Properties of the small parsers. Those of mail, tables, claims, prompts and masking are beside their own tests."""

import json
import re
from contextlib import suppress
from datetime import date

from hypothesis import given
from hypothesis import strategies as st

from replygate.adapters.documents.read import DocumentError, read_upload
from replygate.adapters.documents.site import web_address
from replygate.adapters.mail_files import read_mail_files
from replygate.apps.config.files import parse_config
from replygate.apps.config.sections import SECTIONS
from replygate.apps.inbox.models import Thread
from replygate.apps.inbox.search import search_threads
from replygate.apps.rules.sections import stored_form
from replygate.core.calling.answers import Answer
from replygate.core.calling.arguments import CustomerWords, find_argument
from replygate.core.calling.endpoint import ArgumentSpec
from replygate.core.policy import spelling
from replygate.core.writing.personal_details import customer_of, general_text, holds_detail
from replygate.core.writing.plain_text import plain_text
from replygate.core.writing.sameness import answer_alone
from replygate.interfaces.web.settings.keys import KeyConverter
from tests.support.letters import letter
from tests.support.strategies import soup

words = st.lists(st.sampled_from(["Returns", "are", "free", "für", "30", "days"]), min_size=1, max_size=8).map(" ".join)
texts = soup("all", "off", "9:00", "a@b.example", "http://", "[")
leaves = st.none() | st.booleans() | st.integers() | st.floats() | texts
documents = st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(soup("a", "en"), inner))


@given(st.lists(st.lists(st.sampled_from(["From me", ">From x", "", "From", "a: b", "é"])), min_size=1, max_size=4))
def test_an_mbox_gives_back_the_messages_that_were_put_in(tmp_path_factory, bodies):
    messages = ["\n".join(["Subject: Hi", "", *lines, ""]).encode() for lines in bodies]
    entries = (b"From a@b Mon Jan  4 10:02:00 2027\n" + re.sub(rb"(?m)^(>*From )", rb">\1", each) for each in messages)
    path = tmp_path_factory.getbasetemp() / "property.mbox"
    path.write_bytes(b"\n".join([*entries, b""]))
    assert [raw for _, raw in read_mail_files(path)] == messages


@given(
    st.sampled_from([".md", ".html", ".csv", ".jsonl"]),
    soup(
        *'\n,;"#=[]', "---\n", "title: a", "<!--", "-->", "```", "<p>", "</p>", "<h1>", "<table><td>|",
        "<a href='//['>", "Question,Answer\n", '{"id": 1, "body": "', '"}', "\\ud800",
    ),
)  # fmt: skip
def test_any_document_gives_storable_articles_or_names_its_fault(suffix, text):
    try:
        found = list(read_upload(f"a{suffix}", text.encode()))
    except DocumentError as error:
        assert "damaged" not in str(error)
    else:
        assert all(each.id and b"\0" not in f"{each.id}{each.title}{each.body}".encode() for each in found)


@given(soup(*"/:@?#[]&=% ", "https://", "HTTP://", "Shop.example", "utm_a=1", ":80", "é"))
def test_a_web_address_has_one_spelling(text):
    assert web_address(web_address(text)) == web_address(text)


@given(st.data(), st.sampled_from(list(SECTIONS.values())))
def test_any_config_gives_faults_or_settings_that_read_back_the_same(data, section):
    item = data.draw(st.dictionaries(st.sampled_from(list(section.spec.model_fields)), documents, max_size=4))
    config, _ = parse_config({section.name: [item] if section.is_list else item})
    for spec in config[section.name]:
        stored = json.loads(json.dumps(stored_form(spec), allow_nan=False))
        assert stored_form(section.spec.model_validate(stored)) == stored


@given(
    st.integers(0, 23), st.integers(0, 59), st.sampled_from(["{h}:{m:02}", "{h:02}h{m:02}", "{twelve}.{m:02} {half}"])
)
def test_a_time_of_day_is_the_same_in_each_spelling(hour, minute, form):
    typed = form.format(h=hour, m=minute, twelve=hour % 12 or 12, half="PM" if hour >= 12 else "a.m.")
    assert spelling.clock_time(typed) == f"{hour:02}:{minute:02}"


@given(soup("mon", "Friday", "su", "-", " to ", ",", "weekend", "."))
def test_days_are_refused_or_read_back_the_same(text):
    with suppress(ValueError):
        assert spelling.days(days := spelling.days(text)) == days


@given(documents, st.lists(st.sampled_from(["*", "0", "7", "a", "en", "", "²"]), min_size=1, max_size=4))
def test_any_answer_gives_lines_of_text_at_any_path(document, steps):
    found = Answer(200, json.dumps(document).encode()).values_at(".".join(steps))
    assert all(each == " ".join(each.split()) and b"\0" not in each.encode() for each in found)


@given(soup("Please send it to ", "4 Orchard Row", ", ", "Bath ", "BA1 2LP", "10115 ", "\n", ". ", "not ", "thanks"))
def test_an_address_is_found_only_in_the_customers_own_words(text):
    found = find_argument(ArgumentSpec(name="place", type="address"), CustomerWords(text, date(2027, 1, 4)))
    assert " ".join(re.findall(r"\w+", found)) in " ".join(re.findall(r"\w+", text))


@given(st.lists(st.tuples(st.sampled_from(["{}", "- {}", "> {}", "**{}**", "[{}](/a)", "1. {}"]), words)))
def test_markdown_loses_its_marks_and_none_of_its_words(blocks):
    text = plain_text("\n\n".join(form.format(each) for form, each in blocks))
    assert [each for each in text.split() if each not in ("-", "1.")] == " ".join(each for _, each in blocks).split()


@given(words, st.sampled_from(["", "Hello Ana,\n\n", "Guten Tag,\n"]), st.sampled_from(["", "\n\nKind regards,\nOmar"]))
def test_an_answer_is_the_same_under_any_greeting_and_closing(text, greeting, closing):
    assert answer_alone(f"{greeting}We say: {text}.{closing}") == f"We say: {text}."


@given(words, st.sampled_from(["Zelda", "zelda@quokka.example", "#1042", "+44 1225 55 01 23", "4 March"]), words)
def test_a_general_text_holds_no_detail_of_the_customer(before, detail, after):
    customer = customer_of(["Zelda Quokka"])
    kept = general_text(
        f"{before} {detail} {after}.", lambda each, _: not holds_detail(each, customer, (), "en"), customer
    )
    assert detail not in kept


@given(soup(*"./~%?", "%2F").filter(lambda key: key and "\0" not in key))
def test_any_key_survives_a_path(key):
    segment = KeyConverter().to_url(key)
    assert KeyConverter().to_python(segment) == key and segment.strip(".") and not set(segment) & set("/%?#")


def test_nothing_typed_is_read_as_query_syntax(shop):
    shop.deliver(letter())
    shop.sync()

    @given(soup(*"\"'*():&|!^-\\\0 ", "NEAR", "OR", "<->", "delivery", "\u0301", "配"))
    def search(query):
        assert not search_threads(Thread.objects.all(), f"quokka {query}")

    search()
