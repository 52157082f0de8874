"""An installation with real mail servers, for benchmarks that run real workers."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from tests.support.dovecot import Account, Dovecot
from tests.support.installation import Installation
from tests.support.postgres import Postgres
from tests.support.smtp import SmtpServer

DESKS = Path(__file__).parent / "desks" / "development"
NO_LOOP_LIMITS = {"enabled": True, "loop_limits": {"per_mailbox_per_hour": 1_000_000}}


@dataclass
class Rig:
    installation: Installation
    dovecot: Dovecot
    smtp: SmtpServer
    postgres: Postgres | None
    accounts: dict[str, Account] = field(default_factory=dict)

    def mailbox(self, address: str) -> dict[str, Any]:
        self.accounts[address] = account = self.dovecot.account()
        self.installation.environment["MAIL_PASSWORD"] = account.password
        return {"address": address, "imap": account.config(), "smtp": self.smtp.config()}

    def start_worker(self, core: int | None = None, command: tuple[str, ...] = ("worker",)) -> "subprocess.Popen[str]":
        pinned = None if core is None else lambda: os.sched_setaffinity(0, {core})
        with (self.installation.home / "workers.log").open("a") as log:
            return self.installation.start(*command, stdout=log, stderr=log, preexec_fn=pinned)

    def hold_servers_to(self, cores: set[int]) -> None:
        """This process, PostgreSQL and all that they have started, apart from the workers."""
        parents = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                parents[int(folder.name)] = int(process_facts(int(folder.name))[1])
        postmaster = int((self.postgres.folder / "data" / "postmaster.pid").read_text().split()[0])
        servers, workers = [os.getpid(), postmaster], {process.pid for process in self.installation.processes}
        for server in servers:
            servers += [pid for pid, parent in parents.items() if parent == server and pid not in workers]
            with suppress(OSError):
                for thread in Path(f"/proc/{server}/task").iterdir():
                    os.sched_setaffinity(int(thread.name), cores)

    def open_database(self) -> None:
        """Lets this process use the installation's models. A process can open only one."""
        from replygate.startup import open_installation

        os.environ.update(self.installation.environment)
        open_installation()


@contextmanager
def rig(*, on_postgres: bool) -> Iterator[Rig]:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # so that a run that is cut short stops its servers
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(prefix="replygate-benchmark-"))
        postgres = stack.enter_context(Postgres(durable=True)) if on_postgres else None
        dovecot = stack.enter_context(Dovecot())
        installation = Installation(home, postgres.url() if postgres else "")
        smtp = stack.enter_context(SmtpServer())
        stack.callback(installation.stop)
        yield Rig(installation, dovecot, smtp, postgres)


def process_facts(pid: int) -> list[str]:
    """The fields of /proc/PID/stat, from the state on."""
    return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()


def desk_protocols(desk: str) -> list[dict[str, Any]]:
    return [protocol | {"automated": True} for protocol in json.loads((DESKS / desk / "protocols.json").read_text())]


def desk_mails(desk: str) -> list[dict[str, Any]]:
    return [json.loads(line) for line in (DESKS / desk / "mails.jsonl").read_text().splitlines()]
