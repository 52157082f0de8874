"""Checks each part that Replygate depends on, and says how to mend it."""

from collections.abc import Iterator

from django.conf import settings
from django.db import connection

from replygate.adapters.encoders.local import ModelError, load_encoder
from replygate.adapters.providers.base import CheckStep
from replygate.apps.accounts.actors import Actor, RefusedError
from replygate.apps.cases.models import Case, Reply
from replygate.apps.inbox.connections import check_connection
from replygate.apps.inbox.models import Mailbox
from replygate.apps.rules import llm_exam
from replygate.apps.rules.llm import LLM


def examine(actor: Actor) -> Iterator[tuple[str, CheckStep]]:
    """Yields what each step is about, and the step."""
    where = settings.HOME if connection.vendor == "sqlite" else connection.settings_dict["NAME"]
    yield "Database", CheckStep(connection.display_name, True, f"Open and up to date: {where}")
    yield "Models", _check_models()
    mailboxes = Mailbox.objects.filter(organization=actor.organization, is_connected=True).order_by("address")
    if not mailboxes:
        yield "Mailboxes", CheckStep("None", True, "Add one with `replygate apply`, or in the web app.")
    for mailbox in mailboxes:
        yield from ((mailbox.address, step) for step in _check_mailbox(mailbox))
        if mailbox.paused_because:
            yield mailbox.address, CheckStep("Auto-sending", False, mailbox.paused_because)
    yield from (("LLM", step) for step in _check_llm(actor))
    yield "Work", _check_work(actor)


def _check_models() -> CheckStep:
    try:
        return CheckStep("Local reader", True, f"Version {load_encoder().version}")
    except ModelError as error:
        return CheckStep("Local reader", False, str(error))


def _check_mailbox(mailbox: Mailbox) -> Iterator[CheckStep]:
    try:
        yield from check_connection(mailbox)
    except RefusedError as error:
        yield CheckStep("Secrets", False, str(error))


def _check_llm(actor: Actor) -> Iterator[CheckStep]:
    spec = LLM.find(actor.organization)
    if spec is None:
        yield CheckStep("None", True, "The local reader works alone, and no mail leaves this machine.")
        return
    try:
        yield CheckStep("Connection", True, llm_exam.check_connection(actor, spec))
        exam = llm_exam.exam_result(actor.organization) or llm_exam.sit_exam(actor)
    except RefusedError as error:
        yield CheckStep("Connection", False, str(error))
    else:
        yield CheckStep("Exam", exam.passed, exam.summary)


def _check_work(actor: Actor) -> CheckStep:
    unsettled = Reply.objects.filter(organization=actor.organization, state__in=["unknown", "failed"]).count()
    parked = Case.objects.filter(organization=actor.organization, state=Case.State.PARKED, thread__state="open").count()
    if unsettled or parked:
        detail = f"{unsettled} sends failed or are unknown, and {parked} cases are parked. Settle them in the inbox."
        return CheckStep("Stuck", False, detail)
    return CheckStep("Stuck", True, "Nothing.")
