"""Mails a member the notices that still matter: one email for each mailbox, and one for the rest."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import timedelta

from django.utils import timezone

from replygate.adapters.providers.base import SentCopy
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.models import Member
from replygate.apps.cases.models import Case
from replygate.apps.cases.questions import open_questions
from replygate.apps.inbox.access import visible_mailboxes
from replygate.apps.inbox.connections import connection, why_it_cannot_send
from replygate.apps.inbox.models import Mailbox, Thread
from replygate.apps.notices.bundles import Route, installations_route, mail_bundle
from replygate.apps.notices.models import Notice
from replygate.apps.notices.notify import HEADINGS, wanted_kinds

STALE_AFTER = timedelta(days=2)


def mail_notices(member_id: int) -> None:
    member = Member.objects.select_related("user", "organization").filter(pk=member_id).first()
    if member is None:
        return
    waiting = list(member.notices.filter(bundle=None).order_by("-pk"))
    groups = _by_mailbox(member, waiting)
    kept = {notice.pk for notices in groups.values() for notice in notices}
    Notice.objects.filter(pk__in=[each.pk for each in waiting if each.pk not in kept]).delete()
    for mailbox, notices in groups.items():
        if route := route_to(member, mailbox):
            mail_bundle(member, notices, route, mailbox.address if mailbox else "")


def route_to(member: Member, about: Mailbox | None = None) -> Route | None:
    """A notice quotes mail, so it never passes through a mailbox that others can read but the one that it is about."""
    if route := installations_route():
        return route
    visible = visible_mailboxes(Actor(member.organization, member))
    usable = [about] if about else [each for each in visible if each.owner_id in (None, member.pk)]
    mailbox = next((each for each in usable if not why_it_cannot_send(each)), None)
    if mailbox is None:
        return None

    def send(raw: bytes, sender: str, recipients: list[str]) -> SentCopy:
        with connection(mailbox) as provider, provider.sending(raw, sender, recipients, None) as hand_over:
            return hand_over()

    return Route(mailbox.address, send)


def _by_mailbox(member: Member, notices: Iterable[Notice]) -> dict[Mailbox | None, list[Notice]]:
    """Each case is named once, for the most pressing reason."""
    wanted, oldest = wanted_kinds(member), timezone.now() - STALE_AFTER
    fresh = [each for each in notices if each.kind in wanted and each.created_at > oldest]
    visible = visible_mailboxes(Actor(member.organization, member))
    unnamed = Case.objects.filter(thread__mailbox__in=visible, is_muted=False).select_related("thread__mailbox")
    cases = unnamed.in_bulk([each.case_id for each in fresh if each.case_id])
    groups: dict[Mailbox | None, list[Notice]] = defaultdict(list)
    for notice in sorted(fresh, key=lambda each: list(map(str, HEADINGS)).index(each.kind)):
        if notice.case_id is None:
            groups[None].append(notice)
        elif notice.case_id in cases and _still_waits(cases[notice.case_id], notice.kind):
            groups[cases.pop(notice.case_id).thread.mailbox].append(notice)
    return groups


def _still_waits(case: Case, kind: str) -> bool:
    if kind == "question":
        return open_questions(case.organization_id).filter(case=case).exists()
    if kind == "delivery":
        return case.thread.state == Thread.State.DELIVERY_PROBLEM
    return case.thread.state in (Thread.State.OPEN, Thread.State.AI_DRAFTED) and case.admission != "started"
