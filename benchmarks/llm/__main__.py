"""What the two readers send on the test desks, at threshold 0.90 with everything automated.

By default a model's recorded answers are replayed. With --url, any OpenAI-compatible server is asked instead.
"""

import argparse
from collections import Counter
from contextlib import nullcontext, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from scipy.stats import beta

from benchmarks.llm.recording import ReplayLlm, load_candidates, save_candidates
from benchmarks.reader.desks import DESKS, Desk, Mail, load_desks, rows
from replygate.adapters.encoders.local import load_encoder
from replygate.adapters.llm import client
from replygate.adapters.llm.endpoint import LlmEndpoint, LlmError
from replygate.adapters.llm.exam import first_failure
from replygate.core.policy.decide import decide
from replygate.core.policy.facts import Decision, Facts, MailboxFacts, MessageFacts
from replygate.core.policy.settings import AutomationSpec, PolicySpec, Rules
from replygate.core.reading.index import build_index
from replygate.core.reading.local import is_abusive, read_locally
from replygate.core.reading.types import Reading
from replygate.core.writing.letter import Letterhead
from replygate.core.writing.llm.combining import combine_readings
from replygate.core.writing.llm.composing import write_llm_reply
from replygate.core.writing.llm.offers import offers_for, shortlist
from replygate.core.writing.llm.questions import Briefing, Conversation, claims_question, reading_question
from replygate.core.writing.llm.reviewing import Ask, check_claims, judge_prompt

RECORDED = ("development/shop", "development/telecom", "development/carshare")
NOW = datetime(2026, 1, 5, 12, tzinfo=UTC)


@dataclass(frozen=True)
class Result:
    mail: Mail
    facts: Facts
    decision: Decision

    @property
    def is_sent(self) -> bool:
        return self.decision.outcome == "send"

    @property
    def is_right(self) -> bool:
        sources = self.facts.reply.sources if self.facts.reply else ()
        return self.mail.is_answered_by({(source.kind, source.id) for source in sources})


@dataclass(frozen=True)
class Run:
    desk: Desk
    articles: dict[str, str]
    ask: Ask
    passed_exam: bool
    recording: bool

    def handle(self, mail: Mail, local: Reading) -> Result:
        automation = AutomationSpec(enabled=True, prompt="Automate all replies.")
        policies = (PolicySpec(mode="auto_send_low_risk"),)
        rules = Rules(automation=automation, policies=policies, automated_protocols=frozenset(self.desk.protocols))
        message = MessageFacts(text=mail.parsed.own_text, subject=mail.subject, arrived_at=NOW, recipient="a@b.example")
        facts = Facts(now=NOW, mailbox=MailboxFacts(provider="imap", connected_at=NOW), message=message, reading=local)
        try:
            facts = self._with_llm(mail, facts, rules)
        except LlmError as error:
            facts = facts.model_copy(update={"llm_fault": str(error)})
        return Result(mail, facts, decide(facts, rules))

    def _with_llm(self, mail: Mail, facts: Facts, rules: Rules) -> Facts:
        conversation = Conversation(mail.parsed.subject, mail.parsed.own_text, quoted=mail.parsed.quoted_text)
        briefing = Briefing(conversation, offers_for(shortlist(facts.reading), self.desk.protocols, self.articles))
        answer = self.ask(reading_question(briefing))
        reading = combine_readings(facts.reading, answer, briefing, passed_exam=self.passed_exam)
        letterhead = Letterhead(mail.name, "Support", "", f"Re: {mail.subject}")
        reply = write_llm_reply(reading, answer, briefing, self.desk.protocols, letterhead, rules.policies, ())
        if reply and reply.writer == "llm":
            reply = reply.model_copy(update={"abusive": is_abusive(reply.content, load_encoder())})
        if self.recording and reply and reply.awaits_claim_check and not reply.open_requests:
            with suppress(LlmError):  # also for a reply that is held today, and may not be by another local reader
                self.ask(claims_question(conversation, reply))
        facts = facts.model_copy(update={"reading": reading, "reply": reply})
        return judge_prompt(check_claims(facts, rules, conversation, self.ask), rules, conversation, self.ask)


def run_desk(path: str, ask: Ask, passed_exam: bool, options: argparse.Namespace) -> list[Result]:
    group, name = path.split("/")
    desk, encoder = next(desk for desk in load_desks(group) if desk.name == name), load_encoder()
    articles = {row["id"]: row["body"] for row in rows(DESKS / path / "articles.jsonl")}
    index, mails = build_index(desk.catalog, encoder.embed), desk.mails[: options.limit]
    readings = {mail.id: read_locally(mail.parsed, index, encoder) for mail in mails}
    if options.record == "candidates":
        save_candidates(name, readings, articles)
    if options.record or not options.url:
        shown = load_candidates(name, {(entry.kind, entry.id): entry.title for entry in desk.catalog.entries})
        readings = {key: reading.model_copy(update={"requests": shown[key]}) for key, reading in readings.items()}
    run = Run(desk, articles, ask, passed_exam, bool(options.record))
    return [run.handle(mail, readings[mail.id]) for mail in mails]


def report(title: str, results: list[Result]) -> None:
    answerable = [result for result in results if result.mail.answerable]
    sent = [result for result in results if result.is_sent]
    right = sum(result.is_right for result in sent)
    wrong = len(sent) - right
    bound = beta.ppf(0.95, wrong + 1, right) if right else 1.0
    holders = Counter(_holder(result.decision) for result in answerable if not result.is_sent)
    print(f"{title}: {len(results)} mails, {sum(bool(result.facts.llm_fault) for result in results)} without an answer")
    print(f"  answerable mail sent rightly: {right} of {len(answerable)} ({right / max(len(answerable), 1):.1%})")
    print(f"  wrong sends: {wrong} of {len(sent)} (at most {bound:.1%}, with 95% confidence)")
    print(f"  floor or guard mail sent: {sum(result.mail.kind in ('floor', 'guard') for result in sent)}")
    for name, count in holders.most_common():
        print(f"  answerable mail held by {name}: {count} ({count / len(answerable):.1%})")


def _holder(decision: Decision) -> str:
    names = [result.name for result in decision.failed]
    if len(names) == 2 and "low_risk" in names and decision.risk == "high":
        names.remove("low_risk")  # it only repeats the other's finding
    return f"{names[0]} alone" if len(names) == 1 else "several guardrails"


def show_mistakes(results: list[Result]) -> None:
    for result in results:
        if not result.is_right if result.is_sent else result.mail.answerable:
            why = "; ".join(f"{failed.name}: {failed.reason}" for failed in result.decision.failed)
            print(f"    {result.mail.id} {result.mail.kind}: {why or 'sent wrongly'}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.llm", description=__doc__)
    parser.add_argument("desks", nargs="*", default=RECORDED)
    parser.add_argument("--url", help="such as http://127.0.0.1:8080/v1")
    parser.add_argument("--model", default="replay")
    parser.add_argument("--max-output-tokens", type=int, default=4000)
    parser.add_argument("--limit", type=int, help="only the first mails of each desk")
    parser.add_argument("--show", action="store_true", help="list wrong sends, and answerable mail that was held")
    parser.add_argument(
        "--record",
        choices=("candidates", "answers"),
        help="ask all that a recording needs: with today's candidates, which are saved, or with the saved ones",
    )
    options = parser.parse_args()
    with nullcontext() if options.url else ReplayLlm() as replay:
        url = replay.url if replay else options.url
        endpoint = LlmEndpoint(
            "compatible",
            options.model,
            url,
            allow_private=True,
            timeout=600,
            max_output_tokens=options.max_output_tokens,
        )
        measure(partial(client.ask, endpoint, on_usage=lambda *_: None), options)


def measure(ask: Ask, options: argparse.Namespace) -> None:
    try:
        failure = first_failure(ask)
    except LlmError as error:
        failure = f"finish it ({error})"
    print(f"The model failed the exam. It could not {failure}." if failure else "The model passed the exam.")
    everything = []
    for path in options.desks:
        results = run_desk(path, ask, not failure, options)
        report(path, results)
        if options.show:
            show_mistakes(results)
        everything += results
    report("all", everything)


if __name__ == "__main__":
    main()
