"""try, cases and audit."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from replygate.interfaces.cli.printing import print_case, print_event
from replygate.interfaces.cli.session import JsonOption, OrgOption, errors, open_as

if TYPE_CHECKING:
    from replygate.apps.accounts.actors import Actor

Row = dict[str, Any]


def _moment(text: str) -> datetime:
    try:
        return datetime.fromisoformat(text).astimezone()
    except ValueError:
        raise typer.BadParameter("write a time such as 2027-01-04T09:30:00+01:00") from None


def try_messages(
    paths: Annotated[list[Path] | None, typer.Argument(help=".eml files, folders of them, or mbox files.")] = None,
    text: Annotated[str | None, typer.Option(help="Try a typed question.")] = None,
    mailbox: Annotated[str | None, typer.Option(help="The address that it arrives at.")] = None,
    at: Annotated[datetime | None, typer.Option(parser=_moment, metavar="ISO_TIME", help="When it arrives.")] = None,
    as_json: JsonOption = False,
    org: OrgOption = None,
) -> None:
    """Show what would happen to each message. Nothing is stored or sent."""
    if not paths and not text:
        raise typer.BadParameter('give a path, or --text "a question"')
    if missing := [path for path in paths or () if not path.exists()]:
        raise typer.BadParameter(f"{missing[0]} does not exist")
    actor = open_as(org)
    from replygate.apps.cases.trying import try_text

    unreadable: list[Path] = []
    if text:
        _print([try_text(actor, text, mailbox, at).as_json()], print_case, as_json)
    _print(_trials(actor, paths or [], mailbox, at, unreadable), print_case, as_json)
    raise typer.Exit(1 if unreadable else 0)


def list_cases(as_json: JsonOption = False, org: OrgOption = None) -> None:
    """List cases, oldest first."""
    actor = open_as(org)
    from replygate.apps.cases.describing import case_json, visible_cases

    if not _print(map(case_json, visible_cases(actor).iterator(chunk_size=100)), print_case, as_json):
        errors.print(
            "No cases yet. Mail that arrives after a mailbox is connected gets one: run `replygate run --once`."
        )


def list_audit(as_json: JsonOption = False, org: OrgOption = None) -> None:
    """List audit events, oldest first."""
    actor = open_as(org)
    from replygate.apps.accounts.audit import event_as_json
    from replygate.apps.accounts.models import AuditEvent

    events = AuditEvent.objects.filter(organization=actor.organization).order_by("pk")
    _print(map(event_as_json, events.iterator()), print_event, as_json)


def _trials(
    actor: "Actor", paths: list[Path], mailbox: str | None, at: datetime | None, unreadable: list[Path]
) -> Iterator[Row]:
    from replygate.adapters.mail_files import MailFileError, read_mail_files
    from replygate.apps.cases.describing import blank_json
    from replygate.apps.cases.trying import try_message

    for path in paths:
        try:
            for label, raw in read_mail_files(path):
                yield try_message(actor, raw, mailbox, at).as_json() | {"file": label}
        except MailFileError as error:
            unreadable.append(path)
            yield blank_json() | {"file": str(path), "error": str(error)}


def _print(rows: Iterable[Row], for_a_person: Callable[[Row], None], as_json: bool) -> int:
    count = 0
    for row in rows:
        if as_json:
            sys.stdout.write(json.dumps(row) + "\n")
        else:
            for_a_person(row)
        count += 1
    return count
