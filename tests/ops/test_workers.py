"""Real workers, which share themselves out between organizations and take over from each other."""

import threading

import pytest
from django.utils import timezone

from replygate.apps.inbox.models import Mailbox
from replygate.apps.jobs.models import Worker
from replygate.apps.jobs.running import THIS_WORKER, beat
from replygate.interfaces.worker.watching import Watchers
from tests.support.installation import eventually
from tests.support.letters import DELIVERY, letter, shop_config
from tests.support.llm import ScriptedLlm, answered, reading
from tests.support.shop import put_in_maildir

FLOOD = 300
MORE_THAN_ALL_SLOTS = 12


class SlowLlm(ScriptedLlm):
    """It keeps every reading waiting until `released` is set."""

    def __init__(self):
        super().__init__()
        self.released = threading.Event()
        self.script["read"] = self._read

    def _read(self, call):
        self.released.wait()
        return reading(answered(f"protocol:{DELIVERY['name']}"))


@pytest.fixture
def llm():
    with SlowLlm() as server:
        yield server
        server.released.set()


@pytest.fixture
def open_shop(installation, smtp, tmp_path):
    """Makes an organization with one mailbox, and gives the function that delivers a question to it."""

    def open_(name, **sections):
        address, path = f"{name}@shop.example", tmp_path / name
        (path / "new").mkdir(parents=True)
        mailbox = {"address": address, "provider": "maildir", "path": str(path), "smtp": smtp.config()}
        installation.add_organization(name)
        installation.apply(shop_config(mailbox, **sections), "--org", name)
        return lambda: put_in_maildir(path, letter(to=address))

    return open_


def sent_by(smtp, name):
    return sum(each.sender == f"{name}@shop.example" for each in smtp.received)


def test_one_organizations_flood_starves_no_other(installation, open_shop, smtp):
    ask_flooded, ask_quiet = open_shop("flooded"), open_shop("quiet")
    for _ in range(FLOOD):
        ask_flooded()
    installation.start("worker")
    smtp.wait_for(1, timeout=120)  # a send follows a sync, so the whole flood is stored and in line by now
    ask_quiet()
    eventually(lambda: sent_by(smtp, "quiet"))
    installation.stop()
    decided = [case for case in installation.json("cases", "--org", "flooded") if case["outcome"]]
    assert len(decided) < FLOOD * 2 / 3


def test_one_organizations_slow_llm_starves_no_other(installation, open_shop, smtp, llm):
    ask_slow, ask_quiet = open_shop("slow", llm=llm.config()), open_shop("quiet")
    for _ in range(MORE_THAN_ALL_SLOTS):
        ask_slow()
    installation.start("worker")
    eventually(lambda: len(llm.kinds) >= 3)
    for count in (1, 2):
        ask_quiet()
        eventually(lambda count=count: sent_by(smtp, "quiet") == count)
    assert len(llm.kinds) == 3 and not sent_by(smtp, "slow")
    llm.released.set()
    eventually(lambda: sent_by(smtp, "slow") == MORE_THAN_ALL_SLOTS)


def test_a_dead_workers_mailbox_and_case_move_within_a_minute(installation, open_shop, smtp, llm):
    ask = open_shop("shop", llm=llm.config())
    ask()
    doomed = installation.start("worker")
    eventually(lambda: llm.kinds)
    installation.start("worker")
    doomed.kill()
    llm.released.set()
    smtp.wait_for(1, timeout=60)
    eventually(lambda: installation.json("cases", "--org", "shop")[0]["delivery"] == "sent")
    ask()  # only now, or the sync before that send would have found it
    smtp.wait_for(2, timeout=15)
    assert len({reply["In-Reply-To"] for reply in smtp.messages}) == len(smtp.messages) == 2


@pytest.mark.parametrize(("other_watches", "mine"), [(True, 1), (False, 2)])
def test_mailboxes_are_shared_only_with_workers_that_watch_them(shop, other_watches, mine):
    shop.configure(mailboxes=[shop.mailbox_config, shop.mailbox_config | {"address": "sales@shop.example"}])
    Worker.objects.create(pk="other", seen_at=timezone.now(), watches_mailboxes=other_watches)
    beat()
    stopped = threading.Event()
    stopped.set()
    Watchers(stopped).take_fair_share()
    assert Mailbox.objects.filter(watched_by=THIS_WORKER).count() == mine
