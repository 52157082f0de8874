"""Mail through three workers on PostgreSQL while things break, counted at the receiving SMTP server.

python -m benchmarks.faults [--messages 5000] [--kills 100] [--seed 1]
"""

import argparse
import json
import random
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from benchmarks.rig import NO_LOOP_LIMITS, Rig, rig
from tests.support.letters import DELIVERY, QUESTION, REFUND, letter, shop_config
from tests.support.llm import Call, Raw, ScriptedLlm, answered, reading

WORKERS, MAILBOXES = 3, 6
WITH_LLM = "llm@shop.example"
LLM_FAILS = "LLM down"
FROZEN_SECONDS = 26  # long enough to be presumed dead
PROGRESS_SECONDS = 30
TRACE_SECONDS = 10  # how long after its claim a send may still be under way
# What each kind of mail says, its headers, its share, and whether it is to be answered.
KINDS = {
    "plain": (QUESTION, {}, 0.75, True),
    "refund": (REFUND, {}, 0.10, False),
    "machine": (QUESTION, {"Auto_Submitted": "auto-replied"}, 0.05, False),
    "read by the LLM": (QUESTION, {}, 0.05, True),
    "LLM fails": (QUESTION, {"subject": LLM_FAILS}, 0.05, False),
}


@dataclass
class Chaos:
    bench: Rig
    chance: random.Random
    workers: list = field(default_factory=list)
    struck: list[tuple[str, float, int | None]] = field(default_factory=list)  # what, when, and whom; None is all
    counts: Counter = field(default_factory=Counter)
    frozen_until: dict[int, float] = field(default_factory=dict)

    def kill(self) -> None:
        awake = [at for at, worker in enumerate(self.workers) if worker.pid not in self.frozen_until]
        at = self.chance.choice(awake)
        self.workers[at].kill()
        self.workers[at].wait()
        self._note("kills", self.workers[at].pid)
        self.workers[at] = self.bench.start_worker()

    def freeze(self) -> None:
        if not self.frozen_until:
            worker = self.chance.choice(self.workers)
            worker.send_signal(signal.SIGSTOP)
            self.frozen_until[worker.pid] = time.time() + FROZEN_SECONDS
            self._note("freezes", worker.pid)

    def restart_database(self) -> None:
        self._note("database restarts", None)
        self.bench.postgres.restart()
        self.struck.append(("database restarts", time.time(), None))

    def drop_connections(self) -> None:
        self.bench.smtp.drop()
        self.bench.smtp.drop(at="RCPT")
        self.bench.smtp.answer("451 Later")
        self.bench.dovecot.disconnect_everyone()
        self.counts["rounds of dropped IMAP and SMTP lines"] += 1

    def tend(self) -> None:
        """Wakes the frozen, and restarts a worker that could not start, as a service manager would."""
        for at, worker in enumerate(self.workers):
            if self.frozen_until.get(worker.pid, float("inf")) < time.time():
                worker.send_signal(signal.SIGCONT)
                del self.frozen_until[worker.pid]
            if worker.poll() is not None:
                self.workers[at] = self.bench.start_worker()
                self.counts["workers that exited by themselves"] += 1

    def cause_of(self, claimed_at: float, pid: int) -> str | None:
        """The first fault that struck the claimant while its send was under way."""
        during = (each for each in self.struck if -1 <= each[1] - claimed_at <= TRACE_SECONDS)
        return next((fault for fault, _, whom in during if whom in (pid, None)), None)

    def _note(self, fault: str, pid: int | None) -> None:
        self.struck.append((fault, time.time(), pid))
        self.counts[fault] += 1


def set_up(bench: Rig, llm: ScriptedLlm, chance: random.Random) -> None:
    def read(call: Call) -> object:
        faults = [Raw(500), Raw(429), "not JSON"]
        return chance.choice(faults) if LLM_FAILS in call.text else reading(answered(f"protocol:{DELIVERY['name']}"))

    llm.script["read"] = read
    bench.installation.environment["REPLYGATE_LOG_LEVEL"] = "info"
    plain = [bench.mailbox(f"support{number}@shop.example") for number in range(MAILBOXES - 1)]
    second = shop_config(bench.mailbox(WITH_LLM), automation=NO_LOOP_LIMITS, llm=llm.config())
    bench.installation.apply(shop_config(*plain, automation=NO_LOOP_LIMITS), "--org", "local")
    bench.installation.add_organization("with an LLM")
    bench.installation.apply(second, "--org", "with an LLM")
    bench.open_database()


def feed(bench: Rig, kinds: list[str], seconds: float, delivered: dict[str, str]) -> None:
    """Straight into Dovecot's store, as a mail server does, so that dropped IMAP lines do not touch it."""
    began, plain = time.time(), [address for address in bench.accounts if address != WITH_LLM]
    for number, kind in enumerate(kinds):
        text, headers, *_ = KINDS[kind]
        address = WITH_LLM if "LLM" in kind else plain[number % len(plain)]
        mail = letter(text, to=address, **headers)
        bench.accounts[address].drop_in(bytes(mail))
        delivered[mail["Message-ID"]] = kind
        time.sleep(max(began + seconds * number / len(kinds) - time.time(), 0))


def report_progress(chaos: Chaos, delivered: dict[str, str], done: threading.Event) -> None:
    from django.db import DatabaseError, connection

    from replygate.apps.cases.models import Case, Reply

    began = time.time()
    while not done.wait(PROGRESS_SECONDS):
        with suppress(DatabaseError):
            decided = Case.objects.exclude(state="pending").count()
            states = Counter(Reply.objects.values_list("state", flat=True))
            replies = ", ".join(f"{states[state]} {state}" for state in ("queued", "sending", "sent", "unknown"))
            so_far = f"{chaos.counts['kills']} kills, {len(delivered)} arrived, {decided} decided; replies {replies}"
            print(f"{time.time() - began:4.0f} s: {so_far}", flush=True)
        connection.close()


def wait_until_done(chaos: Chaos, messages: int, seconds: float) -> None:
    from django.db import DatabaseError, connection

    from replygate.apps.cases.models import Case, Reply

    deadline = time.time() + seconds
    while time.time() < deadline:
        chaos.tend()
        try:
            busy = Reply.objects.filter(state__in=["queued", "sending"]).exists()
            if Case.objects.exclude(state="pending").count() >= messages and not busy and not chaos.frozen_until:
                return
        except DatabaseError:
            connection.close()
        time.sleep(1)


def trace(chaos: Chaos, unknown: dict) -> Counter:
    """How many unknown sends each kind of fault explains. Those under None have no explanation."""
    dropped = {each.message["In-Reply-To"] for each in chaos.bench.smtp.dropped}
    return Counter(
        "SMTP lines dropped after the final dot"
        if message_id in dropped
        else chaos.cause_of(reply.claimed_at.timestamp(), int(reply.claimed_by.partition("-")[0]))
        for message_id, reply in unknown.items()
    )


def report_takeovers(bench: Rig) -> None:
    """Shows how near the run came to parking a message."""
    lines = (bench.installation.home / "workers.log").read_text().splitlines()
    done = (json.loads(line) for line in lines if line.startswith("{") and '"message_stored"' in line)
    deaths = Counter(each["crashes"] for each in done if each.get("crashes"))
    print("Messages taken over: " + ", ".join(f"{count} after {n} deaths" for n, count in sorted(deaths.items())))


def judge(chaos: Chaos, delivered: dict[str, str]) -> dict[str, int]:
    from replygate.apps.cases.models import Case, Reply

    received = Counter(reply["In-Reply-To"] for reply in chaos.bench.smtp.messages)
    eligible = {message_id for message_id, kind in delivered.items() if KINDS[kind][3]}
    handled = set(Case.objects.exclude(state="pending").values_list("message__header_id", flat=True))
    unknown = {reply.parent.header_id: reply for reply in Reply.objects.filter(state="unknown")}
    causes = trace(chaos, unknown)
    missing = eligible - set(received) - set(unknown)
    for case in Case.objects.filter(message__header_id__in=missing)[:10]:
        held_by = [each.reason for each in case.suggestion.decision.failed] if case.suggestion else case.state
        print(f"Not answered: case {case.pk}, {held_by}, {list(case.message.replies.values_list('state', 'error'))}")
    print(f"{len(delivered)} messages, {len(eligible)} eligible, {received.total()} replies received")
    print(f"{len(unknown)} unknown sends, of which {len(unknown.keys() & set(received))} did arrive")
    for cause, count in causes.most_common():
        print(f"  {count} traced to {cause or 'nothing'}")
    return {
        "unknown sends not shown as a delivery problem": sum(
            reply.thread.state != "delivery_problem" for reply in unknown.values()
        ),
        "unknown sends not traced to a fault": causes[None],
        "messages lost": len(delivered.keys() - handled),
        "replies sent twice": sum(count > 1 for count in received.values()),
        "sent against policy": len(received.keys() - eligible),
        "eligible, but neither delivered nor shown as unknown": len(missing),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=5000)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--pause", type=float, default=6, help="the mean time between kills, in seconds")
    options = parser.parse_args()
    chance, delivered, began = random.Random(options.seed), {}, time.time()
    kinds = chance.choices(list(KINDS), [kind[2] for kind in KINDS.values()], k=options.messages)
    with rig(on_postgres=True) as bench, ScriptedLlm() as llm:
        set_up(bench, llm, random.Random(options.seed))
        chaos = Chaos(bench, chance, [bench.start_worker() for _ in range(WORKERS)])
        feeder = threading.Thread(target=feed, args=(bench, kinds, options.kills * options.pause, delivered))
        feeder.start()
        done = threading.Event()
        threading.Thread(target=report_progress, args=(chaos, delivered, done), daemon=True).start()
        bench.smtp.wait_for(1, timeout=120)
        for number in range(options.kills):
            time.sleep(chance.uniform(0, 2 * options.pause))
            chaos.tend()
            chaos.kill()
            for fault, every, first in (
                (chaos.drop_connections, 5, 0),
                (chaos.freeze, 10, 1),
                (chaos.restart_database, 20, 2),
            ):
                if number % every == first:
                    fault()
        feeder.join()
        wait_until_done(chaos, options.messages, 180 + options.messages / 4)
        done.set()
        report_takeovers(bench)
        failures = judge(chaos, delivered)
        if any(failures.values()):
            lines = (bench.installation.home / "workers.log").read_text().splitlines()
            print("\n".join(line for line in lines if "Job done" not in line)[-6000:], file=sys.stderr)
    print(f"In {time.time() - began:.0f} s: " + ", ".join(f"{count} {name}" for name, count in chaos.counts.items()))
    print("\n".join(f"{count} {name}" for name, count in failures.items()))
    sys.exit(any(failures.values()))


if __name__ == "__main__":
    main()
