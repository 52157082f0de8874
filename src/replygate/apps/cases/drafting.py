"""Reads a message and writes its reply. Nothing is stored or sent here."""

from functools import partial

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.cases.facts import MOST_UNANSWERED, Situation, gather_facts, refresh_facts
from replygate.apps.cases.llm_drafting import write_with_llm
from replygate.apps.cases.local_drafting import write_locally
from replygate.apps.knowledge.library import Library, library_for
from replygate.apps.rules.llm_calls import llm_for
from replygate.core.policy.facts import Facts, Source
from replygate.core.policy.matching import match_policies
from replygate.core.reading.local import read_locally
from replygate.core.reading.several import covering
from replygate.core.reading.types import Reading


def read_and_write(situation: Situation) -> Facts:
    if situation.message.machine:
        return gather_facts(situation, Reading(language=""))
    library = library_for(situation.mailbox.organization, situation.mailbox.spec.bases, situation.mailbox.pk)
    facts, rules = gather_facts(situation, _read(situation, library)), situation.rules
    if facts.thread.off or match_policies(rules, facts.mailbox, facts.reading).mode == "off":
        return facts
    known = _owners_decision(situation)
    if llm := llm_for(situation.mailbox.organization):
        facts = refresh_facts(facts, situation)
        return write_with_llm(llm, situation, facts, rules, library, known).model_copy(update={"llm_usage": llm.usage})
    return write_locally(situation, facts, rules, library, known)


def _owners_decision(situation: Situation) -> list[Source]:
    words = situation.case.owner_decision if situation.case else ""
    return [Source(kind="decision", id="owner", title="The owner's decision", text=words)] if words else []


def _read(situation: Situation, library: Library) -> Reading:
    read = partial(read_locally, index=library.index, encoder=load_encoder())
    earlier = situation.unanswered[-MOST_UNANSWERED:] if situation.is_participant else []
    return covering(read(situation.mail), [read(message.mail) for message in earlier])
