import pytest
from hypothesis import given
from hypothesis import strategies as st

from replygate.core.writing import personal_details as details
from replygate.core.writing.sameness import answer_alone

CUSTOMER = details.customer_of(["Ana Lind"])
PUBLIC = details.public_words(["Returns start at https://shop.example/returns. We take PayPal."])


def reusable(text, language="en"):
    def is_general(sentence, goes_on):
        return (
            (goes_on or details.is_on_topic(sentence, "How do returns work?", PUBLIC))
            and not details.holds_detail(sentence, CUSTOMER, PUBLIC, language)
            and not details.is_about_customer(sentence, CUSTOMER, PUBLIC)
        )

    return details.general_text(answer_alone(text), is_general, CUSTOMER)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("Hi Ana, returns are free.\n\nTom", "Returns are free."),
        ("Dear Ms Lind,\n\nYes, Ana, returns are free.\n\nThanks,\nTom\nShop Ltd", "Yes, returns are free."),
        ("Start at https://shop.example/returns. We refund by PayPal.",) * 2,
        ("There are two ways:\n- by post, for 4.50\n- in a shop",) * 2,
        ("If your order is late, returns are free for 30 days.",) * 2,
        (
            "Returns are free, whatever the reason and wherever you\nlive.",
            "Returns are free, whatever the reason and wherever you live.",
        ),
        ("Returns are free.\n\nThe custody hearing changes nothing.", "Returns are free."),
        ("Returns are free. We have refunded you. It takes a week.", "Returns are free."),
    ],
)
def test_it_keeps_what_holds_for_everyone(written, kept):
    assert reusable(written) == kept


@pytest.mark.parametrize(
    "sentence",
    ["Das Paket liegt bei Familie Kranich.", "Es geht an den Kranichweg 12.", "Ihr Guthaben beträgt 20 Euro."],
)
def test_it_leaves_out_details_where_every_noun_has_a_capital(sentence):
    general = "Sie können die Ware binnen 30 Tagen zurückschicken."
    assert reusable(f"{general} {sentence}", "de") == general


@given(
    st.text("abAB .,!\n-:", max_size=80),
    st.sampled_from(["48213", "Lind", "ana@past.example"]),
    st.text("ab .\n", max_size=40),
)
def test_it_never_keeps_a_name_a_number_or_an_address_wherever_it_stands(before, detail, after):
    assert detail not in reusable(f"{before} {detail} {after}")
