import pytest
from hypothesis import given
from hypothesis import strategies as st

from replygate.core.policy.facts import Source
from replygate.core.writing.llm.masking import MASK, mask_secrets
from replygate.core.writing.llm.questions import Conversation, claims_question
from tests.policy.cases import reply


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("My card is {}, thanks", "4111 1111 1111 1111"),
        ("order 20931 {} 12 27", "5555-5555-5555-4444"),
        ("I paid with the card {} on Monday", "4111 1111\n1111 1111"),
        ("> card {}\n> Thanks", "4111 1111 1111 \n> 1111"),
        ("carte {}", "4111\u202f1111\u202f1111\u202f1111"),
        ("card\t{}", "4111\t1111\t1111\t1111"),
        ("amex {}.", "378282246310005"),
        ("CVV: {}", "737"),
        ("My PIN is {}.", "4821"),
        ("Password: {}\nThanks", "sunshine"),
        ("password={}", "sunshine"),
        ("My password is {} and it fails", "hunter2"),
        ("my password is {}", "sunshine"),
        ("I changed the password to {} yesterday", "Blue$ky"),
        ("The password for my account is {} I think", '"correct horse battery"'),
        ("Mein Passwort lautet {} und geht nicht", "Sommer2024!"),
        ("Mot de passe : {}", "soleil"),
        ("mi contraseña es {} pero", "Gato_99"),
        ("Wachtwoord:\n{}", "fiets"),
        ("I use {} as my key", "sk-proj-" + "aB3x" * 6),
        ("id {}", "AKIA" + "EXAMPLE0" * 2),
        ("hash {} fails", "9f86d081884c7d659a2feaa0c55ad015"),
        ("Authorization: Bearer {}", "abcdefghijklmnopqrst"),
        ("https://shop.example/reset?token={}&lang=en", "abc123"),
        ("ftp://ana:{}@host.example", "sunshine"),
        ("key\n{}\nbye", "-----BEGIN RSA PRIVATE KEY-----\nMIIB\n-----END RSA PRIVATE KEY-----"),
    ],
)
def test_it_hides_a_secret_and_nothing_around_it(template, secret):
    assert mask_secrets(template.format(secret)) == template.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "My password is not accepted. How do I reset my password? Thanks, Ana",
        "It says that my password is wrong.",
        "Ich habe mein Passwort vergessen.",
        "Order FH-491554, parcel 00340434161094042557, phone +49 170 1234567.",
        "Orders:\n41111111\n11111111",
        "Customer number 4111 1111 1111 1112",
        "Where is the Kraftfahrzeughaftpflichtversicherungsbescheinigung?",
    ],
)
def test_it_leaves_ordinary_text_alone(text):
    assert mask_secrets(text) == text


@given(st.text(), st.sampled_from(["", " ", "-", "."]), st.text())
def test_it_hides_a_card_number_in_any_text(before, separator, after):
    card = separator.join(["4012", "8888", "8888", "1881"])
    assert card not in mask_secrets(f"{before}\n{card}\n{after}")


def test_it_hides_a_secret_in_a_past_threads_subject_from_the_claim_check():
    thread = Source(kind="thread", id="7", title="Card 4111 1111 1111 1111 declined", text="Please try again.")
    material = claims_question(Conversation("Declined", "Why?"), reply(sources=[thread])).material
    assert f"Card {MASK} declined" in material
