"""How fast real workers handle mail from a real IMAP server. The mail is a development desk's.

python -m benchmarks.workers throughput [--postgres] [--workers N] [--mode MODE] [--messages N]
python -m benchmarks.workers scaling [--messages N]
python -m benchmarks.workers latency
python -m benchmarks.workers memory [--messages N] [--machine-share SHARE]
"""

import argparse
import os
import random
import statistics
import time
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path

from benchmarks.rig import NO_LOOP_LIMITS, Rig, desk_mails, desk_protocols, process_facts, rig
from tests.support.installation import eventually
from tests.support.letters import letter, shop_config

DESK, MAILBOXES = "telecom", 4
WARM_UP, POINTS = 60, 25


def set_up(bench: Rig, mode: str) -> None:
    mailboxes = [bench.mailbox(f"support{number}@shop.example") for number in range(MAILBOXES)]
    sections = {"automation": NO_LOOP_LIMITS, "policies": [{"mode": mode}], "protocols": desk_protocols(DESK)}
    bench.installation.apply(shop_config(*mailboxes, **sections))
    bench.open_database()


def traffic(bench: Rig, machine_share: float = 0) -> Iterator[tuple[str, bytes]]:
    chance = random.Random(1)
    for number, (mail, address) in enumerate(zip(cycle(desk_mails(DESK)), cycle(bench.accounts), strict=False)):
        headers = {"Auto_Submitted": "auto-replied"} if chance.random() < machine_share else {}
        yield address, bytes(letter(f"{mail['text']}\n\n{number}", to=address, subject=mail["subject"], **headers))


def handle(bench: Rig, mails: list[tuple[str, bytes]]) -> float:
    """Seconds from the first arrival until every decision is stored and every draft and reply has been handed over."""
    from replygate.apps.cases.models import Suggestion
    from replygate.apps.jobs.running import due_jobs

    last = Suggestion.objects.values_list("pk", flat=True).last() or 0
    decided, began = Suggestion.objects.filter(pk__gt=last), time.perf_counter()
    for address, raw in mails:
        bench.accounts[address].drop_in(raw)
    while decided.count() < len(mails) or due_jobs().exists():
        time.sleep(0.2)
    return time.perf_counter() - began


def rate(bench: Rig, messages: int) -> float:
    """Messages a second. It is the same mail each time, so that rates compare."""
    return messages / handle(bench, list(islice(traffic(bench), messages)))


def throughput(bench: Rig, options: argparse.Namespace) -> None:
    cores = cycle(sorted(os.sched_getaffinity(0)))
    workers = [bench.start_worker(next(cores) if options.postgres else None) for _ in range(options.workers)]
    rate(bench, WARM_UP)
    before, speed = sum(cpu_seconds(each.pid) for each in workers), rate(bench, options.messages)
    used = 1000 * (sum(cpu_seconds(each.pid) for each in workers) - before) / options.messages
    print(f"{speed:.1f} messages a second, each for {used:.0f} ms of a worker's CPU")
    print(f"{len(bench.smtp.received)} replies were sent in all")


def scaling(bench: Rig, options: argparse.Namespace) -> None:
    """PostgreSQL and the mail servers need CPU too. On two cores, one worker leaves them a core and two do not."""
    cores = sorted(os.sched_getaffinity(0))
    first, second = cores[0], cores[min(1, len(cores) - 1)]
    bench.start_worker(first)
    rate(bench, WARM_UP)
    beside = rate(bench, options.messages)
    print(f"One worker, with the servers on any core: {beside:.1f} a second", flush=True)
    bench.hold_servers_to({first})
    alone = rate(bench, options.messages)
    print(f"One worker, with the servers on its core: {alone:.1f} a second", flush=True)
    bench.hold_servers_to(set(cores))
    bench.start_worker(second)
    rate(bench, 2 * WARM_UP)
    both = rate(bench, options.messages)
    print(f"Two workers: {both:.1f} a second, {both / beside:.2f} and {both / alone:.2f} times those")


def cpu_seconds(pid: int) -> float:
    return sum(map(int, process_facts(pid)[11:13])) / os.sysconf("SC_CLK_TCK")


def latency(bench: Rig, options: argparse.Namespace) -> None:
    from replygate.apps.jobs.running import due_jobs

    bench.start_worker()
    address, account = next(iter(bench.accounts.items()))
    times = []
    for protocol in islice(cycle(desk_protocols(DESK)), 61):
        before, began = len(bench.smtp.received), time.perf_counter()
        account.deliver(letter(protocol["examples"][0], to=address))
        if was_sent(bench, before + 1):
            times.append(time.perf_counter() - began)
        eventually(lambda: not due_jobs().exists())
        time.sleep(0.7)
    settled = times[1:]  # the first one waited for the worker to start
    slow = statistics.quantiles(settled, n=20)[-1]
    print(f"{len(settled)} replies: median {statistics.median(settled):.2f} s, 95th percentile {slow:.2f} s")


def was_sent(bench: Rig, count: int) -> bool:
    """False for a message that the policy holds."""
    from replygate.apps.cases.models import Suggestion

    held = Suggestion.objects.exclude(outcome="send")
    held_before = held.count()
    while len(bench.smtp.received) < count:
        if held.count() > held_before:
            return False
        time.sleep(0.01)
    return True


def memory(bench: Rig, options: argparse.Namespace) -> None:
    server = bench.start_worker(command=("serve", "--port", "0"))
    mails, step = traffic(bench, options.machine_share), max(options.messages // POINTS, 1)
    print("| Messages | Resident MB | Its own | Mapped from files | Threads | DBOS's files, kB | CPU ms each |")
    print("|---" * 7 + "|")
    for done in range(step, options.messages + 1, step):
        before = cpu_seconds(server.pid)
        handle(bench, list(islice(mails, step)))
        used = 1000 * (cpu_seconds(server.pid) - before) / step
        lines = Path(f"/proc/{server.pid}/status").read_text().splitlines()
        status = {name: values[0] for name, *values in map(str.split, lines) if values}
        sizes = " | ".join(str(int(status[name]) // 1024) for name in ("VmRSS:", "RssAnon:", "RssFile:"))
        on_disk = sum(path.stat().st_size for path in bench.installation.home.glob("workflows.*")) // 1024
        print(f"| {done} | {sizes} | {status['Threads:']} | {on_disk} | {used:.0f} |", flush=True)


def main() -> None:
    measures = {"throughput": throughput, "scaling": scaling, "latency": latency, "memory": memory}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--postgres", action="store_true", help="with each worker held to one core")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--mode", default="auto_send_low_risk")
    parser.add_argument("--messages", type=int, default=600)
    parser.add_argument("--machine-share", type=float, default=0, help="for memory; no model reads such mail")
    options = parser.parse_args()
    with rig(on_postgres=options.postgres or options.measure == "scaling") as bench:
        set_up(bench, options.mode)
        measures[options.measure](bench, options)


if __name__ == "__main__":
    main()
