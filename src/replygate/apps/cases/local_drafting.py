"""Writes a case's reply on this machine, from approved texts."""

from collections.abc import Sequence
from functools import partial

from replygate.adapters.encoders.local import load_encoder
from replygate.apps.cases.calling import Caller
from replygate.apps.cases.evidence import with_evidence
from replygate.apps.cases.facts import Situation
from replygate.apps.knowledge.library import Library
from replygate.core.mail.compose import reply_subject
from replygate.core.policy.facts import Facts, ReplyFacts, Source
from replygate.core.policy.matching import match_policies
from replygate.core.policy.prompt_topics import judge_by_topics
from replygate.core.policy.settings import Rules
from replygate.core.reading.local import is_abusive
from replygate.core.reading.topics import topic_scores
from replygate.core.writing.fixed import write_fixed_reply, write_owners_draft
from replygate.core.writing.letter import Letterhead


def write_locally(situation: Situation, facts: Facts, rules: Rules, library: Library, known: Sequence[Source]) -> Facts:
    policies, letterhead = match_policies(rules, facts.mailbox, facts.reading).policies, letterhead_for(situation)
    reply = write_fixed_reply(
        facts.reading, library.protocols, letterhead, policies, approved_threads=library.approved_threads
    )
    if decision := next((source for source in known if source.kind == "decision"), None):
        reply = write_owners_draft(decision, reply, facts.reading.language, letterhead, policies)
    facts = facts.model_copy(update={"reply": reply and finished(reply, library)})
    if library.calls:  # an action is weighed before the decision, which gathers the evidence anew
        facts = with_evidence(facts, situation.mailbox.organization, rules)
    judge = partial(judged_locally, rules=rules)
    return Caller(situation, facts, library).complete(judge(facts), rules, judge)


def judged_locally(facts: Facts, rules: Rules) -> Facts:
    if not (facts.reply and rules.automation.prompt):
        return facts
    texts = [f"{each.text} {each.answer.title if each.answer else ''}" for each in facts.reading.requests]
    verdict = judge_by_topics(rules.automation.prompt, texts, partial(topic_scores, encoder=load_encoder()))
    return facts.model_copy(update={"prompt_verdict": verdict})


def letterhead_for(situation: Situation) -> Letterhead:
    spec, author = situation.mailbox.spec, situation.envelope.author
    return Letterhead(
        customer_name=author.name if author else "",
        sender_name=spec.display_name,
        signature=spec.signature,
        subject=reply_subject(situation.message.subject),
    )


def finished(reply: ReplyFacts, library: Library) -> ReplyFacts:
    """With the versions of its articles and threads, and the local reader's opinion of its tone."""
    sources = tuple(
        source.model_copy(update={"version": library.versions.get((source.kind, source.id), source.version)})
        for source in reply.sources
    )
    return reply.model_copy(
        update={"sources": sources, "abusive": reply.abusive or is_abusive(reply.content, load_encoder())}
    )
