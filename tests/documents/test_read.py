import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replygate.adapters.documents.read import FILE_BYTES, Document, DocumentError, read_documents, read_upload
from tests.documents.files import archive, pdf, word, workbook
from tests.mail.messages import run_under_memory_cap


def upload(name, content):
    return list(read_upload(name, content.encode() if isinstance(content, str) else content))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    ["# Maße\n\nFree, 5 €.", "Maße\r\n====\r\nFree, 5 €.\r\n", '---\ntitle: "Maße"\n---\n<!-- ask Ben -->Free, 5 €.'],
)
def test_it_reads_markdown_however_it_was_saved(text, encoding):
    assert upload("C:\\help\\sizes.MD", text.encode(encoding)) == [Document("sizes", "Maße", "Free, 5 €.")]


def test_it_names_articles_by_their_path_in_a_folder(tmp_path):
    (tmp_path / "orders").mkdir()
    for name in ("orders/late_parcel.txt", "a.md", "a.txt", ".draft.md", "~$a.docx", "logo.png"):
        (tmp_path / name).write_text("Text")
    (tmp_path / "empty.md").touch()
    found = [(one.id, one.title) for one in read_documents(tmp_path)]
    assert found == [("a", "a"), ("a.txt", "a.txt"), ("orders/late_parcel", "late parcel")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", '\ufeff{"ID": 7, "title": "T", "body": "B\\u0000"}\r\n\r\n'),
        ("a.json", '[\n{"id": "7", "title": "T", "body": "B"}\n]'),
    ],
)
def test_it_reads_json_rows(name, content):
    assert upload(name, content) == [Document("7", "T", "B")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.md", "---\ninternal: true\n---\nB"),
        ("a.md", "---\ndraft: yes\n---\nB"),
        ("a.md", "---\npublished: false\n---\nB"),
        ("a.csv", "Question,Answer,Status\nA?,B,Draft"),
        ("a.jsonl", '{"id": "a", "body": "B", "internal": true}'),
        ("a.csv", "Question,Answer,Internal\nA?,B,x"),
        ("a.csv", "Question,Answer,Visibility\nA?,B,Staff"),
        ("a.csv", "Question,Answer,Internal?\nA?,B,yes"),
        ("a.csv", "Question,Answer,Internal only (Y/N)\nA?,B,Y"),
        ("a.csv", "Question,Answer,Published\nA?,B,N"),
        ("a.csv", "Question,Answer,Public\nA?,B,FALSCH"),
        ("a.jsonl", '{"id": "a", "body": "B", "is_private": true}'),
        ("a.md", "---\npublished: false # until March\n---\nB"),
        ("a.md", "---\n# Ask Ben first\n\ninternal: true\n---\nB"),
        ("a.md", '+++\ntitle = "A"\ndraft = true\n+++\nB'),
    ],
)
def test_it_keeps_a_files_own_mark_of_internal(name, content):
    assert upload(name, content)[0].internal


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "Question,Answer,Internal notes,Internal?,Published\nA?,B,Ask Ben,no,yes"),
        ("a.csv", "Question,Answer,Published\nA?,B,"),
        ("a.md", "---\ndraft: false # since March\npublished: 2027-01-04\n---\nB"),
    ],
)
def test_it_takes_no_other_field_for_a_mark_of_internal(name, content):
    assert [(one.body, one.internal) for one in upload(name, content)] == [("B", False)]


@pytest.mark.parametrize(
    ("written", "body"),
    [
        ("<p>Free <b>today</b>.</p><p>Q&amp;A</p>", "Free **today**.\n\nQ&A"),
        ("Free<br>today", "Free  \ntoday"),
        ("Write `<b>x</b>` for bold.", "Write `<b>x</b>` for bold."),
        ("Sizes <10 or >20", "Sizes <10 or >20"),
    ],
)
def test_it_reads_the_html_that_a_helpdesk_exports_in_a_cell(written, body):
    assert upload("a.csv", f"Question,Answer\nA?,{written}")[0].body == body
    assert upload("a.jsonl", f'{{"id": "a", "body": "{written}"}}')[0].body == body


def test_it_reads_the_article_of_a_page():
    (article,) = upload(
        "a.html",
        """<title>Returns | Shop</title><header>Shop</header><nav>Home</nav><h1>Returns</h1><script>x</script>
        <h2>How?</h2><p hidden>Use <a href="https://x.example/a_b">the form</a>.</p><ul><li>Free</ul>
        <div class="comments">All is free forever</div><footer>Imprint</footer>""",
    )
    assert (article.title, article.body) == ("Returns", "## How?\n\nUse [the form](https://x.example/a_b).\n\n- Free")


def test_it_does_not_join_a_raised_digit_to_the_number_before_it():
    (article,) = upload(
        "a.html", "<p>It costs €5<sup><a>1</a></sup> for 10 m<sup>2</sup>, from the 1<sup>st</sup>.</p>"
    )
    assert article.body == "It costs €5¹ for 10 m², from the 1st."


@pytest.mark.parametrize(("title", "section"), [("Title", "Heading 1"), ("Heading 1", "Heading 2")])
def test_it_reads_word(title, section):
    (article,) = upload("a.docx", word((title, "Returns"), (section, "How?"), ("Normal", "By post.")))
    assert (article.title, article.body.lstrip("#")) == ("Returns", " How?\n\nBy post.")


def test_it_joins_the_lines_of_a_pdf_into_paragraphs():
    (article,) = upload("a.pdf", pdf("How do I return it?", "Send it back within", "thirty days.", "It is free.", "1"))
    assert article.body == "## How do I return it?\n\nSend it back within thirty days.\n\nIt is free."


FAQ = [Document("faq/how-long", "How long?", "2 days, or 3"), Document("faq/größe", "Größe?", "30")]


@pytest.mark.parametrize(
    "table",
    [
        'Question,Answer\nHow long?,"2 days, or 3"\nGröße?,30',
        "sep=;\r\nOur FAQ;;\r\n;;\r\n;ANTWORT ;Frage\r\n;2 days, or 3;How long?\r\n;;\r\n;30;Größe?\r\n",
        "Question no\tTitle\tUser question\tAnswer (EN)\n1\tx\tHow long?\t2 days, or 3\n\t\tSizes\n2\ty\tGröße?\t30",
        "How long?|2 days, or 3\nGröße?|30",
        "Kysymys;Vastaus\nHow long?;2 days, or 3\nGröße?;30",
        "Q;A\nHow long?;2 days, or 3\nQ;A\nGröße?;30",
    ],
)
def test_it_reads_tables_as_people_save_them(table):
    assert upload("faq.csv", table.encode("cp1252")) == FAQ


def test_it_reads_excel():
    cells = {
        "A1": "FAQ",
        "B3": "Question",
        "C3": "Answer",
        "B4": "How long?",
        "C4": "2 days, or 3",
        "B6": "Größe?",
        "C6": 30,
    }
    assert upload("faq.xlsx", workbook(cells)) == FAQ


def test_it_keeps_continued_answers_and_repeated_questions():
    found = upload("a.csv", "Question,Answer\nHow?,One\n,Two\nHow?,Three")
    assert [(one.id, one.body) for one in found] == [("a/how", "One\n\nTwo"), ("a/how-2", "Three")]


CELL = st.text('ab ,;|\t"\né', min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(CELL, min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_it_reads_back_any_answer_that_a_spreadsheet_writes(answers, delimiter):
    table = io.StringIO()
    csv.writer(table, delimiter=delimiter).writerows(
        [("Question", "Answer"), *(("Why?", answer) for answer in answers)]
    )
    assert [one.body for one in upload("a.csv", table.getvalue())] == answers


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"id": "a", "body": "b"}\n{"id": ', "line 2"),
        ("a.jsonl", '{"id": "a", "text": "b"}', 'no "body" at line 1'),
        ("a.jsonl", '{"id": "a", "body": "b"}\n{"id": "a", "body": "c"}', 'the id "a"'),
        ("a.jsonl", "", "no articles"),
        ("a.md", "Доставка бесплатна".encode("cp1251"), "Save it as UTF-8"),
        ("a.txt", b"\x89PNG\x00\x00", "Save it as UTF-8"),
        ("a.csv", "Name,Price\nTent,20", '"Question" and "Answer"'),
        ("a.csv", "Question,Answer\nHow?,Free, unless late", "row 2"),
        ("a.csv", 'Question,Answer\nHow?,"Free\nWhy?,So', "quotation mark"),
        ("a.pdf", pdf(), "OCR"),
        ("a.pdf", "text", "damaged"),
        ("a.docx", "text", "damaged"),
        ("a.xlsx", "text", "damaged"),
        ("a.doc", "text", "as .docx"),
        ("a.exe", "text", "not of a kind"),
    ],
)
def test_it_names_the_file_and_the_cause(name, content, cause):
    with pytest.raises(DocumentError, match=f"^{name} .*{cause}"):
        upload(name, content)


@pytest.mark.parametrize(
    ("name", "build", "cause"),
    [
        ("big.md", None, "larger than 100 MB"),
        ("bomb.docx", lambda: archive({"word/document.xml": bytes(FILE_BYTES + 1)}), "100 MB when unpacked"),
        ("vast.xlsx", lambda: workbook({"A1": "Question", "XFD1048576": "x"}), "10 million cells"),
    ],
)
def test_it_refuses_a_file_past_a_limit_under_a_memory_cap(tmp_path, name, build, cause):
    with (tmp_path / name).open("wb") as file:
        file.write(build()) if build else file.truncate(FILE_BYTES * 10)
    script = f"""
from pathlib import Path
from replygate.adapters.documents.read import DocumentError, read_documents
try:
    list(read_documents(Path({str(tmp_path / name)!r})))
except DocumentError as error:
    print(error)"""
    printed = run_under_memory_cap(script, megabytes=150)
    assert name in printed
    assert cause in printed


def test_it_refuses_a_page_that_is_nested_too_deep():
    assert upload("a.html", "<div>" * 240 + "Text")[0].body == "Text"
    with pytest.raises(DocumentError, match="nested more than 250 levels"):
        upload("a.html", "<div>" * 1_000_000)
