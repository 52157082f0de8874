"""A development desk's protocols, articles and mail, repeated to any size and written as the files that users bring."""

import csv
import json
from email.message import EmailMessage
from itertools import cycle, islice
from mailbox import mbox
from pathlib import Path
from typing import Any

from benchmarks.rig import DESKS, desk_mails, desk_protocols
from tests.documents import files, sites
from tests.support.letters import SUPPORT, letter

Article = dict[str, str]


def protocols(count: int) -> list[dict[str, Any]]:
    """The copies differ only in name, so their vectors are computed once."""
    own = [each | {"category": None} for each in desk_protocols("shop")]
    copies = (each | {"name": f"{each['name']}_{number}"} for number, each in enumerate(cycle(own)))
    return [*own, *islice(copies, count - len(own))]


def articles(count: int) -> list[Article]:
    own = map(json.loads, (DESKS / "shop" / "articles.jsonl").read_text().splitlines())
    return [each | {"id": f"article{number}"} for number, each in enumerate(islice(cycle(own), count))]


def questions(count: int) -> list[tuple[EmailMessage, dict[str, Any]]]:
    """Each with the protocol that answers it, or with any if none does."""
    named = {each["name"]: each for each in desk_protocols("shop")}
    mails = desk_mails("shop")
    return [
        (letter(mail["text"], subject=mail["subject"]), named[next(iter(mail["protocols"] or named))])
        for mail in mails[:: len(mails) // count][:count]
    ]


def write_mbox(path: Path, count: int, *, with_answers: bool = False) -> Path:
    box = mbox(path)
    for question, protocol in questions(count):
        box.add(question)
        if with_answers:
            box.add(letter(protocol["replies"]["en"], SUPPORT, question["From"], answering=question))
    box.close()
    return path


def write_knowledge(folder: Path, count: int) -> dict[str, Path]:
    """The same articles as each kind of file."""
    found = distinct_articles(count)
    rows = [("Question", "Answer"), *((each["title"], each["body"]) for each in found)]
    cells = {f"{column}{at}": text for at, row in enumerate(rows, 1) for column, text in zip("AB", row, strict=True)}
    (folder / "faq.xlsx").write_bytes(files.workbook(cells))
    with (folder / "faq.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return {
        "JSON Lines": write_lines(folder / "articles.jsonl", found),
        "CSV": folder / "faq.csv",
        "Excel": folder / "faq.xlsx",
        "Markdown": _write_each(folder, "md", [f"# {each['title']}\n\n{each['body']}".encode() for each in found]),
        "HTML": _write_each(folder, "html", [_page(each).encode() for each in found]),
        "Word": _write_each(folder, "docx", [files.word(("Title", a), ("Normal", b)) for a, b in rows[1:]]),
        "PDF": _write_each(folder, "pdf", [files.pdf(*each["body"].split(". ")) for each in found]),
    }


def distinct_articles(count: int) -> list[Article]:
    """The title is part of each passage's text, so no vector is found in the cache."""
    return [each | {"title": f"{each['title']} {number}"} for number, each in enumerate(articles(count))]


def write_lines(path: Path, found: list[Article]) -> Path:
    path.write_text("\n".join(map(json.dumps, found)))
    return path


def help_centre(count: int) -> dict[str, str]:
    pages = {f"/help/{each['id']}": _page(each) for each in distinct_articles(count)}
    return pages | {"/help/": sites.page("Help", "", pages)}


def _page(article: Article) -> str:
    return sites.page(article["title"], "".join(f"<p>{line}</p>" for line in article["body"].splitlines()))


def _write_each(parent: Path, suffix: str, contents: list[bytes]) -> Path:
    (folder := parent / suffix).mkdir()
    for number, content in enumerate(contents):
        (folder / f"{suffix}{number}.{suffix}").write_bytes(content)
    return folder
