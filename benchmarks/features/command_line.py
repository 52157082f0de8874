"""The commands, each as a process of its own. So every figure includes its start."""

import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.features import inputs, stock
from benchmarks.features.timing import Feature
from replygate.apps.jobs.models import Job
from tests.documents.sites import serving
from tests.support.installation import Installation
from tests.support.letters import QUESTION, SUPPORT, shop_config
from tests.support.postgres import new_database

READ, EMBEDDED, MAILS = 50, 10, 10


def features(installation: Installation, scale: int) -> Iterator[Feature]:
    (folder := installation.home / f"files-{scale}").mkdir()
    yield from _on_stored_mail(installation, folder, scale)
    yield from _upkeep(installation, folder)
    yield from _setting_up(_new_beside(installation, folder / "new"), folder, scale)


def _command(name: str, installation: Installation, *arguments: object) -> Feature:
    return Feature(name, "Command", partial(installation.run, *arguments), runs=1)


def _new_beside(installation: Installation, home: Path) -> Installation:
    """Migrated, empty, and with the same key."""
    url = installation.environment["REPLYGATE_DATABASE_URL"]
    home.mkdir()
    shutil.copy(installation.home / "secret.key", home)
    new = Installation(home, url and new_database(url))
    new.run("cases")
    return new


def _on_stored_mail(installation: Installation, folder: Path, scale: int) -> Iterator[Feature]:
    yield _command("Export the configuration", installation, "export")
    yield _command("List every article", installation, "knowledge", "list")
    yield _command("List every case", installation, "cases")
    yield _command("List every case as JSON", installation, "cases", "--json")
    yield _command("List the whole audit", installation, "audit")
    yield _command("List the whole audit as JSON", installation, "audit", "--json")
    yield _command("Try a question", installation, "try", "--text", QUESTION)
    mail = inputs.write_mbox(folder / "inbox.mbox", scale * MAILS)
    yield _command(f"Try an mbox of {MAILS} messages", installation, "try", mail)


def _upkeep(installation: Installation, folder: Path) -> Iterator[Feature]:
    customer = stock.any_customer()
    yield Feature("Doctor", "Command", partial(installation.run, "doctor", check=False), runs=1)
    Job.objects.all().delete()  # what filling the installation left
    yield Feature("Run once, with no new mail", "Command", partial(installation.run, "run", "--once"))
    yield _command("Export a customer", installation, "customer", "export", customer, folder / "customer.zip")
    yield _command("Erase a customer", installation, "customer", "erase", customer, "--yes")
    yield _command("Back up", installation, "backup", folder / "backup.zip")
    restored = _new_beside(installation, folder / "restored")
    yield _command("Restore", restored, "restore", folder / "backup.zip")
    yield _command("Rotate the key", restored, "rotate-key")


def _setting_up(new: Installation, folder: Path, scale: int) -> Iterator[Feature]:
    mailbox = {"address": SUPPORT, "provider": "maildir", "path": str(folder)}
    new.apply(shop_config(mailbox, protocols=[]))
    history = inputs.write_mbox(folder / "history.mbox", scale * MAILS, with_answers=True)
    yield _command(f"Learn from an mbox of {MAILS} threads", new, "history", "import", history, "--mailbox", SUPPORT)
    apply = partial(new.apply, {"protocols": inputs.protocols(scale * stock.PROTOCOLS)})
    yield Feature(f"Apply {stock.PROTOCOLS} protocols", "Command", apply, runs=1)
    load = ("knowledge", "import")
    embedded = inputs.write_lines(folder / "embedded.jsonl", inputs.distinct_articles(scale * EMBEDDED))
    yield _command(f"Import and embed {EMBEDDED} articles", new, *load, embedded)
    # Internal articles are not embedded, which would hide what the kind of file costs.
    new.run("knowledge", "remove", *(each["id"] for each in inputs.articles(scale * EMBEDDED)))
    for kind, path in inputs.write_knowledge(folder, scale * READ).items():
        yield _command(f"Import {READ} internal articles from {kind}", new, *load, "--internal", path)
    with serving(inputs.help_centre(scale * READ)) as site:
        yield _command(f"Import {READ} internal articles from a site", new, *load, "--internal", f"{site}/help/")
