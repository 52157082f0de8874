"""Pages and decisions with 50,000 stored messages, and again once the same inbox has grown to 500,000.

python -m benchmarks.pages [--messages 500000] [--postgres]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from replygate.startup import open_installation
from tests.support.letters import QUESTION, REFUND, letter
from tests.support.smtp import SmtpServer

if TYPE_CHECKING:
    from django.test import Client

    from replygate.apps.accounts.models import Member

REQUESTS, DECISIONS, GROWTH = 60, 20, 10


class Timing(NamedTuple):
    """In milliseconds."""

    median: float
    slow: float  # the 95th percentile
    cpu: float  # the median of this thread's, which other processes do not disturb
    queries: int


def timed(actions: Sequence[Callable[[], object]]) -> Timing:
    """The first action warms the caches, and its queries are counted."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    with CaptureQueriesContext(connection) as queries:
        actions[0]()
    count, times, used = len(queries), [], []
    for action in actions[1:]:
        start, before = time.perf_counter(), time.thread_time()
        action()
        times.append(1000 * (time.perf_counter() - start))
        used.append(1000 * (time.thread_time() - before))
    return Timing(np.median(times), np.percentile(times, 95), np.median(used), count)


def get(client: "Client", path: str) -> None:
    if (status := client.get(path).status_code) != 200:
        raise SystemExit(f"{path} answered {status}")


def time_pages(member: "Member") -> dict[str, Timing]:
    from django.test import Client

    from benchmarks.large_inbox import WORDS, read_threads
    from replygate.interfaces.web.inbox.folders import FOLDERS

    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(member.user)
    filters = ("mailbox=sales@shop.example", "category=billing", f"assignee={member.pk}", "page=20")
    pages = {
        "Queue, each folder": [f"/?folder={folder.name}" for folder in FOLDERS],
        "Queue, filtered": [f"/?folder={folder}&{each}" for folder in ("inbox", "all") for each in filters],
        "Thread, beside the queue": [f"/threads/{pk}/" for pk in read_threads()],
        "Search, one of the 20 commonest words": [f"/?q={word}" for word in WORDS[:20]],
        "Search, two words": [f"/?q={WORDS[n]}+{WORDS[7 * n + 1]}" for n in range(REQUESTS)],
        "Search, a rare word": [f"/?q={word}" for word in WORDS[5000:]],
        "Search, an address": [f"/?q=customer{100 + 7 * n}@mail.example" for n in range(REQUESTS)],
    }
    return {
        name: timed([partial(get, client, paths[number % len(paths)]) for number in range(REQUESTS)])
        for name, paths in pages.items()
    }


def time_decisions(home: Path) -> dict[str, Timing]:
    from replygate.apps.inbox.models import Mailbox
    from replygate.apps.inbox.sync import sync_mailbox
    from tests.support.shop import put_in_maildir, run_jobs

    def handle(text: str, **headers: str) -> None:
        put_in_maildir(home / "support", letter(text, **headers))
        sync_mailbox(Mailbox.objects.earliest("pk"))
        run_jobs()

    handle(QUESTION)
    kinds = {
        "Arrival to a reply sent": partial(handle, QUESTION),
        "Arrival to a draft saved": partial(handle, REFUND),
        "Arrival of machine mail, which no model reads": partial(handle, QUESTION, Auto_Submitted="auto-replied"),
    }
    return {name: timed([action] * DECISIONS) for name, action in kinds.items()}


def run(home: Path, smtp: SmtpServer, messages: int) -> None:
    from benchmarks.large_inbox import add_mail, open_shop

    member, few, timings = open_shop(home, smtp.config()), messages // GROWTH, []
    for added in (few, messages - few):
        began = time.perf_counter()
        add_mail(member, added)
        print(f"Added {added:,} messages in {time.perf_counter() - began:.0f} s", flush=True)
        timings.append(time_pages(member) | time_decisions(home))
    print(f"{len(smtp.received)} replies were sent.\n")
    print(f"| | Median ms at {few:,} | At {messages:,} | Ratio | Ratio of CPU | 95% at {messages:,} | Queries |")
    print("|---" * 7 + "|")
    for name, before in timings[0].items():
        after = timings[1][name]
        ratios = f"{after.median / before.median:.2f} | {after.cpu / before.cpu:.2f}"
        print(f"| {name} | {before.median:.0f} | {after.median:.0f} | {ratios} | {after.slow:.0f} | {after.queries} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=500_000)
    parser.add_argument("--postgres", action="store_true", help="on a PostgreSQL that it starts")
    options = parser.parse_args()
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        os.environ.update(REPLYGATE_HOME=home, REPLYGATE_DATABASE_URL="")
        if options.postgres:
            from tests.support.postgres import Postgres

            os.environ["REPLYGATE_DATABASE_URL"] = stack.enter_context(Postgres()).url()
        open_installation()
        run(Path(home), stack.enter_context(SmtpServer()), options.messages)


if __name__ == "__main__":
    main()
