import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from replygate.core.reading.passages import PASSAGE_CHARACTERS, split_article

ARTICLE = "# Tents\n\nAll about tents.\n\n## Drying\n\nDry it in the shade.\n\nCleaning\n--------\nUse a sponge.\n"


def parts(body):
    return [(entry.heading, entry.answer) for entry in split_article("tents", "Tents", body)]


@pytest.mark.parametrize(
    "body", [ARTICLE, ARTICLE.replace("\n", "\r\n"), "\ufeff" + ARTICLE, "---\ntitle: Tents\n---\n" + ARTICLE]
)
def test_it_cuts_at_headings(body):
    assert parts(body) == [("", "All about tents."), ("Drying", "Dry it in the shade."), ("Cleaning", "Use a sponge.")]


def test_it_keeps_steps_with_their_introduction():
    steps = "To pitch it:\n\n" + "\n\n".join(
        f"{number}. {'Pull the line tight. ' * 9}Peg it." for number in range(1, 7)
    )
    assert parts("Tents are fun. " * 50 + "\n\n" + steps)[-1] == ("", steps)


def test_it_takes_a_comment_in_code_for_no_heading():
    assert len(parts("Run this:\n\n```\n# as root\nmake\n```\n")) == 1


@pytest.mark.parametrize("sentences", [50, 300])
def test_it_cuts_a_wall_of_text_between_sentences(sentences):
    passages = [answer for _, answer in parts("This is one sentence of many. " * sentences)]
    assert " ".join(passages).count("many.") >= sentences
    assert all(len(passage) <= PASSAGE_CHARACTERS + 2 and passage.endswith("many.") for passage in passages)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(["word ", "end. ", "\n", "\n\n", "* item\n", "note:\n\n", "long " * 200])))
def test_it_loses_no_words(pieces):
    body = "".join(pieces)
    assert " ".join(answer for _, answer in parts(body)).split() == body.split()
