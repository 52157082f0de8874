"""Every section of the settings, in an order in which each can be saved."""

from typing import Any

from replygate.apps.accounts.sections import Section
from replygate.apps.inbox.sections import MAILBOXES
from replygate.apps.knowledge.endpoints import ENDPOINTS
from replygate.apps.knowledge.sections import BASES, PROTOCOLS, VARIABLES
from replygate.apps.knowledge.sites import SITES
from replygate.apps.rules.llm import LLM
from replygate.apps.rules.retention import RETENTION
from replygate.apps.rules.sections import AUTOMATION, CATEGORIES, GOVERNANCE, POLICIES

_IN_ORDER: tuple[Section[Any], ...] = (
    AUTOMATION,
    GOVERNANCE,
    RETENTION,
    LLM,
    CATEGORIES,
    BASES,
    SITES,
    MAILBOXES,
    POLICIES,
    VARIABLES,
    ENDPOINTS,
    PROTOCOLS,
)
SECTIONS = {section.name: section for section in _IN_ORDER}
