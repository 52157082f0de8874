"""Pages, the API, MCP and the chat: the server's part of each request, with the jobs that the user waits for."""

from collections.abc import Iterator
from functools import partial
from itertools import count
from typing import Any

from django.conf import settings
from django.test import Client
from django.urls import reverse
from starlette.testclient import TestClient

from benchmarks.features import inputs, stock
from benchmarks.features.timing import Feature
from benchmarks.large_inbox import WORDS
from replygate.apps.accounts.actors import Actor
from replygate.apps.accounts.models import Member
from replygate.apps.accounts.permissions import Permission
from replygate.apps.accounts.tokens import create_token
from replygate.apps.cases.models import Case, Reply
from replygate.apps.cases.starting import unanswered_messages
from replygate.apps.chat.models import Turn
from replygate.apps.chat.operations import TOOLS
from replygate.apps.inbox.models import Mailbox, Thread
from replygate.apps.knowledge.models import Article
from replygate.apps.ops.metrics import metrics_text
from replygate.apps.ops.retention import RETENTION_BATCH, erase_expired
from replygate.core.policy.settings import PolicySpec
from replygate.interfaces.web.server import asgi_application
from tests.chat.desk import calling, refusals, script_chat
from tests.support.letters import QUESTION, SEND_POLICY
from tests.support.llm import ScriptedLlm
from tests.support.shop import run_jobs
from tests.support.web import saved, submit

HOST = "127.0.0.1"
STARTED = 10
PAGES = {
    "Settings overview": "/settings/",
    "Mailboxes": "/settings/mailboxes/",
    "Policies": "/settings/policies/",
    "Automation": "/settings/automation/",
    "Protocols": "/settings/protocols/",
    "One protocol": "/settings/protocols/edit/delivery_time/",
    "Articles": "/settings/articles/",
    "Search articles": "/settings/articles/?q=vinegar",
    "One article": "/settings/articles/edit/article1/",
    "Members": "/settings/members/",
    "Groups": "/settings/groups/",
    "Look up a customer": "/settings/privacy/?customer=customer500@mail.example",
    "Audit": "/settings/audit/",
    "Audit, one rare event": "/settings/audit/?event=token_created",
    "Audit, a month as CSV": "/settings/audit/export/?days=30",
    "Advisor, readiness": "/advisor",
    "Advisor, gaps": "/advisor/gaps",
    "Advisor, proposals": "/advisor/proposed",
    "Advisor, past threads": "/advisor/threads",
    "Insights, a month": "/insights",
    "Insights, a year": "/insights?days=364",
    "Open the chat": f"/chat/?mailbox={stock.PERSONAL}",
}
LISTS = {
    "List threads": "threads",
    "List threads in one state": "threads?state=open",
    "Search threads": f"threads?search={WORDS[50]}",
    "List cases": "cases",
    "List cases with a rare outcome": "cases?outcome=blocked",
    "List drafts": "drafts",
    "List verdicts": "verdicts",
    "Audit": "audit",
    "Audit of one thread": "audit?thread=1",
    "Articles": "articles",
    "Protocols": "settings/protocols",
}
_edits = count()


def features(member: Member, llm: ScriptedLlm) -> Iterator[Feature]:
    browser = Client(headers={"host": HOST})
    browser.force_login(member.user)
    token = create_token(Actor(member.organization, member, "web"), "Benchmark", list(Permission))
    bearer = {"authorization": f"Bearer {token}"}
    api = Client(headers={"host": HOST} | bearer)
    yield from _pages(browser)
    yield from _api(api)
    with TestClient(asgi_application(), f"http://{HOST}", headers=bearer | {"accept": "application/json"}) as mcp:
        yield from (Feature(name, "MCP", partial(_call_tool, mcp, *call)) for name, call in _tool_calls().items())
    yield from _with_an_llm(member, browser, api, llm)
    yield Feature("Metrics", "Prometheus", metrics_text)
    stock.configure(member, retention={"days": 7})
    expire = partial(erase_expired, member.organization)
    yield Feature(f"Retention, one batch of {RETENTION_BATCH} threads", "Worker", expire, runs=1)
    stock.configure(member, retention=None)


def _ask(client: Client, method: str, path: str, data: object = None) -> None:
    options = {"content_type": "application/json"} if path.startswith("/api/") and data else {}
    response = getattr(client, method)(path, data, **options)
    if response.status_code >= 400:
        raise SystemExit(f"{path} answered {response.status_code}")
    response.getvalue()


def _pages(browser: Client) -> Iterator[Feature]:
    def save_protocol() -> None:
        saved(submit(browser, PAGES["One protocol"], description=f"Delivery {next(_edits)}"))

    def replay() -> None:
        policy = reverse("settings-policy", args=[PolicySpec(**SEND_POLICY).key])
        if b"confirmed" not in submit(browser, policy, confirm=False, mode="auto_draft").content:
            raise SystemExit("The replay found no change")

    def erase() -> None:
        _ask(browser, "post", f"/settings/privacy/erase/?customer={stock.any_customer()}")

    def mark_wrong() -> None:
        post("/threads/{}/wrong/{}".format(*next(unreviewed)))

    def upload() -> None:
        with inputs.write_lines(
            settings.HOME / "upload.jsonl", inputs.articles(Article.objects.count())
        ).open() as file:
            saved(browser.post("/settings/articles/import/", {"uploads": file, "base": "default"}))

    sent = Reply.objects.filter(state="sent", is_automatic=True, suggestion__verdict=None).order_by("-pk")
    unreviewed = iter(sent.values_list("thread", "pk")[:10])
    post = partial(_ask, browser, "post")
    yield from (Feature(name, "Page", partial(_ask, browser, "get", path)) for name, path in PAGES.items())
    yield Feature("Open and save a protocol", "Page", save_protocol)
    yield Feature("Replay a change of settings", "Page", replay)
    yield Feature("Try a question", "Page", partial(post, "/settings/playground/", {"text": QUESTION}))
    yield Feature("Mark a reply wrong", "Page", mark_wrong)
    yield Feature("Upload all articles again", "Page", upload, runs=1)
    customer = {"customer": stock.any_customer()}
    yield Feature("Export a customer", "Page", partial(post, "/settings/privacy/export/", customer))
    yield Feature("Erase a customer", "Page", erase)


def _api(api: Client) -> Iterator[Feature]:
    def ask(method: str, path: str, data: object = None) -> None:
        _ask(api, method, f"/api/v1/{path}", data)

    def save_article() -> None:
        ask("put", "articles", inputs.articles(1)[0] | {"url": f"https://shop.example/{next(_edits)}"})

    def reply() -> None:
        thread = f"threads/{next(waiting)}"
        revision = api.get(f"/api/v1/{thread}").json()["revision"]
        ask("post", f"{thread}/reply", {"revision": revision, "body": "We will look into it."})

    waiting = iter(Thread.objects.filter(state="ai_drafted").order_by("pk").values_list("pk", flat=True))
    yield from (Feature(name, "API", partial(ask, "get", path)) for name, path in LISTS.items())
    yield Feature("One thread", "API", partial(ask, "get", f"threads/{Thread.objects.latest('pk').pk}"))
    yield Feature("Read a thread and reply", "API", reply)
    yield Feature("Save an article and redo its drafts", "API", lambda: (save_article(), run_jobs("source_changed")))
    try_one = partial(ask, "post", "try", {"text": QUESTION})
    yield Feature("Save an article, then try a question", "API", lambda: (save_article(), try_one()))
    yield Feature("Try a question", "API", try_one)


def _tool_calls() -> dict[str, tuple[str, dict[str, Any]]]:
    case = Case.objects.filter(thread__mailbox__address=stock.PERSONAL).latest("pk")
    return {
        "Find messages by a word": ("findMessages", {"query": WORDS[50]}),
        "Find unanswered messages": ("findMessages", {"unanswered_only": True}),
        "Find waiting cases": ("findCases", {}),
        "Explain a case": ("explainOutcome", {"case_id": case.pk}),
        "Try a question": ("tryMessage", {"text": QUESTION}),
        "Get advice": ("getAdvice", {}),
    }


def _call_tool(mcp: TestClient, name: str, arguments: dict[str, Any]) -> None:
    asked = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
    if (result := mcp.post("/mcp", json=asked).json()["result"])["isError"]:
        raise SystemExit(f"{name} answered {result}")


def _with_an_llm(member: Member, browser: Client, api: Client, llm: ScriptedLlm) -> Iterator[Feature]:
    """The scripted model answers at once, so a real one's time comes on top."""

    def say(text: str, name: str, arguments: dict[str, Any]) -> None:
        script_chat(llm, calling(name, **arguments))
        said = {"mailbox": stock.PERSONAL, "text": text, "tool": [each.name for each in TOOLS]}
        _ask(browser, "post", "/chat/say/", said)
        run_jobs("answer_turn")
        if refused := refusals(turn := Turn.objects.latest("pk")):
            raise SystemExit(f"{name} was refused: {refused}")
        _ask(browser, "get", f"/chat/{turn.conversation_id}/")

    stock.configure(member, llm=llm.config())
    calls = _tool_calls()
    yield from (Feature(name, "Chat", partial(say, name, *call)) for name, call in calls.items())
    yield Feature("Mute a case", "Chat", partial(say, "Mute it", "muteAutomaticReplyCase", calls["Explain a case"][1]))
    unanswered = unanswered_messages(Mailbox.objects.get(address=stock.PERSONAL)).values_list("pk", flat=True)
    chosen = {"message_ids": list(unanswered[:STARTED])}
    yield Feature(
        f"Propose to start {STARTED} cases", "Chat", partial(say, "Start", "startAutomaticReplyCases", chosen)
    )
    question = {"text": "Do you repair zips?", "mailbox": stock.PERSONAL}
    yield Feature(
        "Try a question in a personal mailbox, with an LLM", "API", partial(_ask, api, "post", "/api/v1/try", question)
    )
    stock.configure(member, llm=None)
