"""Which policy governs stored mail today. It is found on this machine, also for mail that has no case."""

from collections.abc import Iterable

from django.utils.functional import cached_property

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.cases.facts import mailbox_facts
from replygate.apps.cases.rulebook import rules_of
from replygate.apps.inbox.models import Mailbox, Message, Thread
from replygate.apps.knowledge.library import library_for
from replygate.core.policy.matching import Match, match_policies
from replygate.core.reading.local import read_locally
from replygate.core.reading.types import Reading


class Modes:
    """Made for one request, since it remembers the rules and what it has read."""

    def __init__(self, mailbox: Mailbox) -> None:
        self.mailbox = mailbox
        self.rules = rules_of(mailbox.organization)
        self._is_off: dict[int, bool] = {}

    def match(self, message: Message) -> Match:
        reading = self._read(message) if self._depends_on_category else Reading(language="")
        return match_policies(self.rules, mailbox_facts(self.mailbox), reading)

    def is_off(self, thread: Thread) -> bool:
        """One message under off is enough, whether or not a case has marked the thread yet."""
        if thread.pk not in self._is_off:
            self._is_off[thread.pk] = self.any_is_off(thread.messages.filter(is_inbound=True))
        return thread.is_off or self._is_off[thread.pk]

    def any_is_off(self, messages: Iterable[Message]) -> bool:
        return self._has_off and any(self.match(each).mode == "off" for each in messages)

    @property
    def is_always_off(self) -> bool:
        readings = (
            Reading(language="", category=each) for each in (None, *(row.category for row in self.rules.policies))
        )
        return all(match_policies(self.rules, mailbox_facts(self.mailbox), each).mode == "off" for each in readings)

    @cached_property
    def _has_off(self) -> bool:
        governance = self.rules.governance
        ceiling_is_off = governance.enabled and governance.max_mode == "off"
        return ceiling_is_off or any(policy.mode == "off" for policy in self.rules.policies)

    @cached_property
    def _depends_on_category(self) -> bool:
        return any(policy.category for policy in self.rules.policies)

    def _read(self, message: Message) -> Reading:
        library = library_for(self.mailbox.organization, self.mailbox.spec.bases, self.mailbox.pk)
        return read_locally(message.mail, index=library.index, encoder=load_encoder())
